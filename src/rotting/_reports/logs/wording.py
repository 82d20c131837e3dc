"""Shares and intervals in words."""

from rotting.policies._policy import Interval


def percent(share: float, sign: str = "") -> str:
    return f"{round(100 * share):{sign},d}%".replace("-", "−").replace("+0%", "0%")


def with_span(change: Interval) -> str:
    return (
        f"{percent(change.value, '+')} ({percent(change.low, '+')} to {percent(change.high, '+')})"
    )


def as_change(loss: Interval) -> Interval:
    return Interval(-loss.value, -loss.high, -loss.low)


def more_or_less(change: Interval) -> str:
    """As in "34% less (28% to 40%)"."""
    word, (size, low, high) = "more", change
    if change.value < 0:
        word, (size, low, high) = "less", as_change(change)
    if round(100 * low) >= 0:
        return f"{percent(size)} {word} ({percent(low)} to {percent(high)})"
    span = f"from {percent(-change.low)} less to {percent(change.high)} more"
    return f"{percent(size)} {word} ({span})" if round(100 * size) else f"the same ({span})"


def counts(least: int, most: int | None) -> str:
    if most is None:
        return f"{least}+"
    return str(least) if most == least else f"{least}–{most}"
