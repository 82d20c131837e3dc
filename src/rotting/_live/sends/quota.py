"""Who gets the messages, where there may be only so many."""

from pathlib import Path

import numpy as np

from rotting._live.persons.spans import Flags
from rotting._live.sends.worker import Weighed

_WEIGHED = np.dtype([("rank", "<u8"), ("group", "i1")])
_NOBODY = -1
_DIGIT_BITS = 16


class Quota:
    """`add` each task's findings, `settle`, and then ask who is `allowed`."""

    def __init__(self, folder: Path, most: int, holdout: float) -> None:
        self._folder, self._most, self._share = folder, most, holdout
        self._tasks = 0
        self._sent, self._waiting = np.zeros((2, 2), np.int64)  # By group, as `Weighed.sent` is.
        self._least = np.zeros(2, np.uint64)
        self._ties = [0, 0]  # How many of that very rank may still have one.

    def add(self, weighed: Weighed) -> None:
        found, bits = np.zeros(len(weighed.worth), _WEIGHED), weighed.worth.view(np.uint64)
        found["rank"] = np.where(
            np.signbit(weighed.worth), ~bits, bits | 2**63
        )  # In the floats' order.
        found["group"] = np.where(np.isnan(weighed.worth), _NOBODY, weighed.is_held_out)
        found.tofile(self._path(self._tasks))
        self._tasks += 1
        self._sent += weighed.sent
        self._waiting += np.bincount(found["group"] + 1, minlength=3)[1:]

    def settle(self) -> None:
        """The holdout gets its share, and the policy the rest. Either may use what is left."""
        left = max(0, self._most - self._sent.sum())
        share = max(0, round(self._share * self._most) - self._sent[1])
        by_policy = min(left - min(left, self._waiting[1], share), self._waiting[0])
        for group, count in enumerate((by_policy, min(left - by_policy, self._waiting[1]))):
            self._least[group], self._ties[group] = self._rank_at(group, int(count))

    def allowed(self, task: int) -> Flags:
        """Ask once for each task."""
        found = np.fromfile(self._path(task), _WEIGHED)
        least = self._least[found["group"]]
        is_allowed: Flags = (found["group"] != _NOBODY) & (found["rank"] > least)
        for group in range(2):
            tied = np.flatnonzero((found["group"] == group) & (found["rank"] == least))
            is_allowed[tied[: self._ties[group]]] = True
            self._ties[group] = max(0, self._ties[group] - len(tied))
        return is_allowed

    def _rank_at(self, group: int, count: int) -> tuple[int, int]:
        """The count-th highest rank, and how many of that rank are among them.

        It is found a few bits at a time, so that the ranks need not be held all at once.
        """
        rank = 0
        for shift in range(64 - _DIGIT_BITS, -1, -_DIGIT_BITS):
            digits = np.zeros(1 << _DIGIT_BITS, np.int64)
            for task in range(self._tasks):
                found = np.fromfile(self._path(task), _WEIGHED)
                starts = found["rank"][found["group"] == group] >> shift
                starts = starts[starts >> _DIGIT_BITS == rank] % len(digits)
                digits += np.bincount(starts.astype(np.int64), minlength=len(digits))
            above = np.cumsum(digits[::-1])
            place = int(above.searchsorted(count))
            count -= int(above[place] - digits[~place])
            rank = (rank << _DIGIT_BITS) + len(digits) - 1 - place
        return rank, count

    def _path(self, task: int) -> Path:
        return self._folder / f"ranks {task}"
