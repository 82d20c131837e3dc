"""The events that time brings: windows close, and decisions fall due to be learned."""

import math

from rotting._live.log.events import Due, Expired
from rotting._live.state.delays import LAG, lag_before_a_send
from rotting._live.state.ledger import Ledger
from rotting._live.state.windows import Window

# One call learns at most so many decisions from the store. It is more than the call can make.
_MOST_READ = 20_000
# For so many seconds after a block, a send is taken to be under way, and a call learns fewer.
_SECONDS_OF_SENDING, _MOST_READ_WHILE_SENDING = 60.0, 500
# So that these events stay few, they come about so many times in each lag, and in each window.
# A reward is taken or refused by its decision's own age all the same.
_TIMES_IN_A_LAG, _TIMES_IN_A_WINDOW = 8, 256


class Schedule:
    """It remembers when there is nothing to look for. That changes no answer."""

    def __init__(self) -> None:
        self.learned_at = 0.0  # The time of the latest `Due`.
        self.sent_at = -math.inf  # And of the latest block.
        self.look_again()

    def look_again(self) -> None:
        """Due when the policy or the settings have changed."""
        self.quiet_from = self.quiet_until = -math.inf  # Between these no window need be closed.
        self._oldest_unlearned = math.nan  # No decision that is yet to be learned is older.

    def expiries(self, ledger: Ledger, now: float, *, promptly: bool) -> list[Expired]:
        """A policy that learns only at the end of a window gets them promptly in any case."""
        events, windows, arrays = [], ledger.windows, ledger.arrays
        leeway = arrays.learner.policy._learns_early / _TIMES_IN_A_WINDOW
        # Decisions that are yet to be made close no sooner than this.
        since, until = now - windows[-1].terms.wait, now + windows[-1].terms.wait
        for window, _, end in windows.split(windows.first_open, arrays.decided):
            wait = window.terms.wait
            stop, oldest = _closed_before(ledger, window, end, wait * (1 + leeway), now)
            if leeway and (promptly or stop > window.open_from):
                stop, oldest = _closed_before(ledger, window, end, wait, now)
            if stop > (first := window.open_from):
                events.append(Expired(now, stop, window.terms.default_reward, first=first))
            elif not math.isnan(oldest):
                since, until = max(since, oldest - wait), min(until, oldest + wait * (1 + leeway))
            elif stop < end:  # Those left lie in the future, for this clock.
                until = -math.inf
        # Until the events have been applied, the same windows are still to be closed.
        self.quiet_from, self.quiet_until = since, -math.inf if events else until
        return events

    def due(self, ledger: Ledger, now: float, *, in_full: bool = False) -> Due | None:
        """`in_full` is for a table's send, which decides for all at once."""
        figures = ledger.arrays.delay_figures
        lag = lag_before_a_send(figures, now) if in_full else figures[LAG]
        is_quiet = -lag < now - self._oldest_unlearned < lag or self._may_rest(lag, now)
        if is_quiet and not ledger.has_stored_news:
            return None
        first, end = ledger.unlearned, ledger.arrays.decided
        is_sending = not in_full and abs(now - self.sent_at) < _SECONDS_OF_SENDING
        if (
            first + (most := _MOST_READ_WHILE_SENDING if is_sending else _MOST_READ)
            < ledger.evicted
        ):
            end = first + most
        stop = ledger.final_before(end) if ledger.has_stored_news else first
        ledger.has_stored_news = stop > first
        if not ledger.arrays.learner.policy._learns_early:
            end = next(
                (at for its, at, _ in ledger.windows.split(first, end) if not its.terms.is_early),
                end,
            )
        self._oldest_unlearned = ledger.time_of(first) if first < end else now
        if not self._may_rest(lag, now):
            stop = max(stop, ledger.older_than(lag, first, end, now)[0])
        return Due(now, stop) if stop > first else None

    def _may_rest(self, lag: float, now: float) -> bool:
        """Whether the latest `Due` is recent, and left nothing behind."""
        is_recent = abs(now - self.learned_at) < lag / _TIMES_IN_A_LAG
        return is_recent and self.learned_at - self._oldest_unlearned < lag


def _closed_before(
    ledger: Ledger, window: Window, end: int, wait: float, now: float
) -> tuple[int, float]:
    """As `Ledger.older_than`, for the window's open decisions, of which blocks come first."""
    stop = window.open_from
    for block in window.blocks:
        if now - block.time >= wait:
            stop = block.end
        elif now - block.time > -wait:
            return stop, block.time
    held = max(window.open_from, ledger.evicted)
    in_ring, oldest = ledger.older_than(wait, held, end, now)
    return in_ring if in_ring > held else stop, oldest
