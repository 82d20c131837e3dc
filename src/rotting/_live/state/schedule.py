"""The events that time brings: windows close, and decisions fall due to be learned."""

import math

from rotting._live.log.events import Due, Expired
from rotting._live.state.delays import LAG
from rotting._live.state.ledger import Ledger, old_enough

# One call learns at most so many decisions from the store. It is more than the call can make.
_MOST_READ = 20_000
# Decisions are learned about so many times in each lag, so that these events stay few.
_TIMES_IN_A_LAG = 8


class Schedule:
    """It remembers when there is nothing to look for. That changes no answer."""

    def __init__(self) -> None:
        self.learned_at = 0.0  # The time of the latest `Due`.
        self.look_again()

    def look_again(self) -> None:
        self.quiet_from = self.quiet_until = -math.inf  # Between these no window closes.
        self._oldest_unlearned = math.nan  # No decision that is yet to be learned is older.

    def expiries(self, ledger: Ledger, now: float) -> list[Expired]:
        events, windows, decided = [], ledger.windows, ledger.arrays.decided
        # Decisions that are yet to be made close no sooner than this.
        since, until = now - windows[-1].terms.wait, now + windows[-1].terms.wait
        for window, _, end in windows.split(windows.first_open, decided):
            wait, first, blocks = window.terms.wait, window.open_from, window.blocks
            count, oldest = old_enough([block.time for block in blocks], wait, now)
            stop = blocks[count - 1].end if count else first
            if math.isnan(oldest):
                held = max(first, ledger.evicted)
                count, oldest = old_enough(ledger.times(held, end), wait, now)
                stop = held + count if count else stop
            if stop > first:
                events.append(Expired(now, stop, window.terms.default_reward, first=first))
            if not math.isnan(oldest):
                since, until = max(since, oldest - wait), min(until, oldest + wait)
            elif stop < end:  # Those left lie in the future, for this clock.
                until = -math.inf
        # Until the events have been applied, the same windows are still to be closed.
        self.quiet_from, self.quiet_until = since, -math.inf if events else until
        return events

    def due(self, ledger: Ledger, now: float) -> Due | None:
        arrays = ledger.arrays
        if arrays.learner.policy._learns_early:
            lag = min(arrays.delay_figures[LAG], ledger.windows[0].terms.wait)
        else:
            lag = ledger.windows[-1].terms.wait
        if -lag < now - self._oldest_unlearned < lag:
            return None
        first, end = ledger.unlearned, arrays.decided
        if first + _MOST_READ < ledger.evicted:
            end = first + _MOST_READ
        self._oldest_unlearned = oldest = next(ledger.times(first, min(end, first + 1)), now)
        is_behind = self.learned_at - oldest >= lag
        if not is_behind and abs(now - self.learned_at) < lag / _TIMES_IN_A_LAG:
            return None
        count, _ = old_enough(ledger.times(first, end), lag, now)
        return Due(now, first + count) if count else None
