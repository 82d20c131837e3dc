"""Bits of text that several parts of the package write."""

# What a spreadsheet would run as a formula, unless an apostrophe comes first.
# Text that already has one there gets another, so that a reader can always take one off.
FORMULA = r"^('*\s*[=+\-@])"


def counted(number: float, noun: str, plural: str | None = None) -> str:
    return f"{number:,.0f} {noun if round(number) == 1 else plural or noun + 's'}"
