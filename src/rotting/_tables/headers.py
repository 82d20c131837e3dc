"""Finding a column by its name, and the refusals when there is none."""

import difflib
import unicodedata
from collections.abc import Sequence

from rotting._errors import quoted
from rotting._tables.notes import ChoiceError, Question, flag


def plain(text: str) -> str:
    """Only the letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:200]).casefold()))


def position_of(name: str, header: Sequence[str]) -> int | None:
    exact = [at for at, cell in enumerate(header) if cell.strip() == name.strip()]
    alike = [at for at, cell in enumerate(header) if plain(cell) == plain(name) != ""]
    return next(iter(exact + alike), None)


def which_column(option: str, header: Sequence[str]) -> Question:
    return Question(option, tuple(dict.fromkeys(name.strip() for name in header if name.strip())))


def listed(header: Sequence[str], most: int = 25) -> str:
    names = [quoted(name.strip(), 40) for name in header if name.strip()]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def not_found(option: str, name: str, header: Sequence[str], source: str) -> ChoiceError:
    """The column that the user named is not there."""
    by_letters = {plain(cell): cell for cell in header}
    nearest = [by_letters[each] for each in difflib.get_close_matches(plain(name), by_letters, n=1)]
    remedy = f"Did you mean {quoted(nearest[0])}?" if nearest else f"Choose from {listed(header)}."
    return ChoiceError(
        f"{source} has no column {quoted(name)}.",
        f"{remedy} Give it to {flag(option)}.",
        which_column(option, [*nearest, *header]),
    )


def no_column(
    option: str, what: str, header: Sequence[str], source: str, advice: str = ""
) -> ChoiceError:
    """No column has a name that is known for `what`."""
    return ChoiceError(
        f"{source}: no column holds {what}: found {listed(header)}. {advice}".strip(),
        f"If one does, name it with {flag(option)}.",
        which_column(option, header),
    )
