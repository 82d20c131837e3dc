"""What a bandit believes of the time, when any one clock may be wrong.

It keeps *marks*: the time of a change, at most one an hour. A clock far ahead cannot be told from a
long pause, so a caller is served by its own clock, but nothing is deleted on its word alone. A
caller whose clock is behind is served as of the latest mark.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple, Self

HOUR = 3600.0
# Clocks that differ by less are in step.
SKEW = 300.0
# A longer gap between marks is a *jump*. A daily job makes none, even when the clocks change.
USUAL_GAP = 26 * HOUR
# A jump is believed once so many marks have followed it.
_MARKS_TO_BELIEVE = 10
_LONGEST_ROUND = 100 * 24 * HOUR  # Of a job that runs regularly.
# A clock that is behind is believed once it has so many more marks than lie ahead of it.
_MARKS_TO_GO_BACK = 3


class Mark(NamedTuple):
    time: float
    decided: int  # The decisions made before it.


class Timeline(NamedTuple):
    marks: tuple[Mark, ...]
    behind: tuple[Mark, ...] = ()  # Those of a clock that is behind, since the last that was not.

    @classmethod
    def from_record(cls, marks: Any, behind: Any) -> Self:
        return cls(tuple(Mark(*each) for each in marks), tuple(Mark(*each) for each in behind))

    @property
    def latest(self) -> float:
        return self.marks[-1].time

    @property
    def believed(self) -> float:
        """The last mark before any jump that is still in doubt.

        A weekly job makes a jump each time, and few marks. So a jump is also believed once two
        more have followed it, or one of about its length.
        """
        gaps = [(one.time, other.time - one.time) for one, other in pairwise(self.marks)]
        jumps = [(start, length) for start, length in gaps if length > USUAL_GAP][-2:]
        if not jumps:
            return self.latest
        (start, length), (last_start, last_length) = jumps[0], jumps[-1]
        is_regular = 0.5 < length / last_length < 2.0 and length < _LONGEST_ROUND
        return last_start if is_regular else start

    @property
    def passed(self) -> float:
        """A time that has surely passed, and by which things may be deleted."""
        return self.believed - USUAL_GAP

    @property
    def unchanged(self) -> tuple[float, float]:
        """A clock between these times tells nothing new."""
        return (self.latest - SKEW, self.latest + HOUR) if not self.behind else (0.0, -math.inf)

    def after(self, time: float, decided: int) -> tuple["Timeline", int]:
        """With a clock's reading, and the first decision that is now known to have a wrong time."""
        new, marks, behind = Mark(time, decided), self.marks, self.behind
        misdated = behind[0].decided if behind else decided
        if time > self.latest - SKEW:
            later = (*marks[-_MARKS_TO_BELIEVE:], new) if time >= self.latest + HOUR else marks
            return Timeline(later), misdated
        before = tuple(mark for mark in marks if mark.time - SKEW < time)
        ahead = marks[len(before) :]
        has_jumped = before and ahead[0].time - before[-1].time > USUAL_GAP
        has_returned = has_jumped and time - before[-1].time < ahead[0].time - time
        if not behind or abs(time - behind[-1].time) >= HOUR:
            behind = (*behind, new)
        if has_returned or len(behind) >= len(ahead) + _MARKS_TO_GO_BACK:
            # Going back to before all marks leaves none to vouch for the time.
            kept = before or (Mark(time - 2 * USUAL_GAP, decided),)
            return Timeline((*kept, new)), ahead[0].decided
        return Timeline(marks, behind), decided
