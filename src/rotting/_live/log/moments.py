"""The times that users give, as Unix seconds."""

from contextlib import suppress
from datetime import UTC, date, datetime, time

from rotting._errors import InputError, quoted
from rotting._live.log.outcomes import Period

Moment = datetime | date | str


def check_moment(name: str, moment: object) -> float:
    """A date means its first instant. What has no time zone is in UTC, as the log is."""
    parsed = moment
    if isinstance(moment, str):
        with suppress(ValueError):
            parsed = datetime.fromisoformat(moment)
    if not isinstance(parsed, date) or parsed != parsed:  # pandas' NaT is a datetime.
        raise InputError(
            f"{name} must be a date or a time, such as 2026-03-01 or 2026-03-01T12:00:00Z, "
            f"not {quoted(moment)}. In a URL, write + as %2B."
        )
    whole = parsed if isinstance(parsed, datetime) else datetime.combine(parsed, time())
    return (whole if whole.tzinfo else whole.replace(tzinfo=UTC)).timestamp()


def check_period(since: Moment | None, until: Moment | None) -> Period:
    first = None if since is None else check_moment("since", since)
    end = None if until is None else check_moment("until", until)
    if first is not None and end is not None and first >= end:
        raise InputError(
            f"since ({since}) must be before until ({until}), which is left out. "
            "For one day, give the next day as until."
        )
    return first, end
