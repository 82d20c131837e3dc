"""Figures as text, with no more digits than they deserve."""

import math

NONE = "–"
_SMALLEST_P = 1e-5


def figure(number: float) -> str:
    """Three significant digits, but every digit of a whole part."""
    return _rounded_like(number, number)


def total(number: float) -> str:
    """A sum, which is exact: a whole one in full, and any other to hundredths at least."""
    if float(number).is_integer():
        return f"{number:,.0f}"
    return f"{number:,.2f}" if abs(number) >= 1 else figure(number)


def with_margin(mean: float, margin: float) -> str:
    """`mean ± margin`, both to the same place. A single run has no margin."""
    if math.isnan(margin):
        return figure(mean)
    return f"{figure(mean)} ± {_rounded_like(margin, mean or margin)}"


def margin_note(runs: int) -> str:
    """A sentence to follow another. A single run has no interval, and gets none."""
    return " ± gives a 95% interval." if runs > 1 else ""


def with_95(spreads: str, runs: int) -> str:
    """A clause such as ", with 95% bands", where there are runs enough to have them."""
    return f", with 95% {spreads}" if runs > 1 else ""


def _rounded_like(number: float, model: float) -> str:
    if not math.isfinite(number):
        return NONE
    if not 1e-3 <= abs(model) < 1e9:
        return f"{number:.3g}"
    places = max(0, 2 - math.floor(math.log10(abs(float(f"{model:.3g}")))))
    return f"{number:,.{places}f}"


def p_text(p_value: float) -> str:
    if math.isnan(p_value):
        return NONE
    if p_value < _SMALLEST_P:
        return f"<{_SMALLEST_P:.5f}"
    return f"{p_value:.2g}" if p_value >= 1e-4 else f"{p_value:.5f}"
