"""Learning from a history: showings that were not the bandit's own decisions."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats
from rotting._errors import InputError, quoted, unknown
from rotting._kernels.people.record import DAY
from rotting._kernels.people.visit import SEEN_NEWNESS, SEEN_PULLS, SEEN_WON
from rotting._live.calls import consent
from rotting._live.calls.policy import use_visits
from rotting._live.limits import LARGEST_BATCH
from rotting._live.locked import LockedBandit
from rotting._live.log.events import Learned, showing_type
from rotting._live.persons.rows import count_for_caps
from rotting._live.state.doses import Usual
from rotting._live.state.recent import FIELD_BYTES
from rotting._words import counted
from rotting.policies._fatigue.rewards import count_scale

if TYPE_CHECKING:
    from rotting._logs import Log

# An arm's mean in a history is drawn towards that of all by so many counts.
_USUAL_COUNTS = 10.0


class Showing(NamedTuple):
    """A checked row of a history."""

    time: float
    person: str | None
    arm: str
    reward: float
    context: bytes = b""  # As `context_rows` gives it.
    place: int = 0
    opted_out: bool = False  # The person did so after this showing.


class LogShowings:
    """The rows of a log that was read from a file. They can be gone through more than once."""

    def __init__(self, log: "Log") -> None:
        if log.has_hashed_persons:
            raise InputError(
                "This log is a bandit's export. Its persons are hashes, which match nobody, so "
                "their doses and caps would be lost. To go on with another policy, call "
                "change_policy. To start another bandit, first put your own ids in the column "
                "'person', by joining on 'id'."
            )
        self._log = log

    def __iter__(self) -> Iterator[Showing]:
        log = self._log
        for start in range(0, len(log), LARGEST_BATCH):
            some = slice(start, start + LARGEST_BATCH)
            columns = (log.time, log.person, log.arm, log.reward, log.place)
            times, persons, arms, rewards, places = (each[some].tolist() for each in columns)
            yield from map(
                Showing,
                times,
                [log.persons[person] if person >= 0 else None for person in persons],
                [log.arms[arm] for arm in arms],
                rewards,
                [context.tobytes() for context in log.contexts(some.start, some.stop)],
                places,
                log.unsubscribed[some].tolist(),
            )


class Outline(NamedTuple):
    known: int  # Rows that have an arm of the bandit.
    strangers: Counter[str]  # The other rows' arms.
    span: list[float]  # The first and last times of the known, and how many have the last.
    opt_outs: list[tuple[str, float]]  # Each one's person and time, whatever its arm.


def check(rows: Iterable[Showing], arms: set[str], max_reward: float, now: float) -> Outline:
    known, strangers, opt_outs = 0, Counter[str](), []
    start, end, at_end = math.inf, math.nan, 0
    for row in rows:
        if row.opted_out and row.person:
            opt_outs.append((row.person, row.time))
        if row.arm not in arms:
            strangers[row.arm] += 1
            continue
        known += 1
        start, end, at_end = min(start, row.time), row.time, at_end + 1 if row.time == end else 1
        if not abs(row.reward) <= max_reward:
            raise InputError(
                f"The history has a reward of {row.reward:g}, beyond the max_reward of "
                f"{max_reward:g}. Check its unit."
            )
        if not 0 <= row.time <= now + DAY:
            raise InputError(
                f"The history has a time {'in the future' if row.time > 0 else 'before 1970'}. "
                "Check the order of day and month, and the unit of a time that is a number."
            )
    if strangers and not known:
        error = unknown("arm", strangers.most_common(1)[0][0], sorted(arms))
        raise InputError(f"No row of the history has an arm of this bandit. {error}")
    return Outline(known, strangers, [start, end, at_end], opt_outs)


def doubts(outline: Outline, covered: int) -> list[str]:
    """What a user may not have meant to be skipped."""
    found = []
    if strangers := outline.strangers:
        arms = ", ".join(quoted(arm) for arm, _ in strangers.most_common(3))
        rows = counted(strangers.total(), "row")
        found.append(f"Skipped {rows} of arms that the bandit lacks, such as {arms}.")
    if covered:
        found.append(
            f"Skipped {counted(covered, 'row')} from a time that an earlier history covered, "
            "before the store was upgraded. If they are other showings, give this history a key."
        )
    return found


def identified(
    rows: Iterable[Showing], key: str | None, spans: list[list[Any]]
) -> Iterator[tuple[str, Showing]]:
    """Each row with the text that tells it from any other, but for those that the spans cover.

    A person's showing is the same one if its reward has come in since. Rows that are alike within
    one history are numbered, so that all count.
    """
    time, rank, alike = math.nan, 0, Counter[str]()
    for row in rows:
        if row.time != time:
            time, rank = row.time, 0
            alike.clear()
        who = (row.person,) if row.person else (float(row.reward), row.context)
        text, rank = ascii((key, round(time * 1000), row.arm, row.place, *who)), rank + 1
        alike[text] += 1
        if not any(first <= time and (time, rank) <= (last, ties) for first, last, ties in spans):
            yield f"{text}{alike[text]}", row


def opt_out(bandit: LockedBandit, part: list[tuple[str, float]]) -> None:
    """Each counts once, so that a history that is given again does not undo an `opt_in`."""
    archive = bandit.state.ledger.archive
    new = {consent.name_of_opt_out(bandit, person, time): person for person, time in part}
    for known in archive.known_hashes(list(new)):
        del new[known]
    if new:
        use_visits(bandit)
        consent.opt_out(bandit, list(new.values()), blames_last=False)
        archive.add_hashes(list(new))


def learn(bandit: LockedBandit, part: list[tuple[str, Showing]]) -> int:
    """Learn those of these rows that are new, and return how many."""
    now, archive = bandit.now(), bandit.state.ledger.archive
    rows = {bandit.key_hash.of(text): row for text, row in part}
    for known in archive.known_hashes(list(rows)):
        del rows[known]
    if any(row.person or row.context for row in rows.values()):
        use_visits(bandit)
    if rows:
        showings = _shown(bandit, list(rows.values()), now)
        left = [at for at, row in enumerate(rows.values()) if row.opted_out]
        event = Learned(now, showings.tobytes(), showings["context"].shape[1])
        bandit.record(event._replace(seen_length=showings["seen"].shape[1], opted_out=left))
        archive.add_hashes(list(rows))
        bandit.needs_snapshot = True
    return len(rows)


def _usual_by_arm(arms: list[int], rewards: Floats) -> dict[int, Usual]:
    """The policy has yet to learn these rows, so tastes are measured against each arm's mean."""
    base = 0.0 if (rewards == 0).any() else float(np.median(rewards))
    # As in live use, a wild amount must not set the scale.
    amounts = rewards - base
    most = 10 * np.median(np.abs(amounts[amounts != 0])) if amounts.any() else 0.0
    amounts = amounts.clip(-most, most)
    parts = amounts.clip(0), (-amounts).clip(0)
    scale = count_scale(*((part.mean(), (part**2).mean()) for part in parts))
    distinct, which = np.unique(arms, return_inverse=True)
    prior = _USUAL_COUNTS / max(scale * np.abs(amounts).mean(), 1e-9)  # In rows.
    gain, cost = (
        scale * (np.bincount(which, part) + prior * part.mean()) / (np.bincount(which) + prior)
        for part in parts
    )
    return {
        arm: Usual(base, float(scale), net, size)
        for arm, net, size in zip(
            distinct.tolist(), (gain - cost).tolist(), (gain + cost).tolist(), strict=True
        )
    }


def _shown(bandit: LockedBandit, rows: list[Showing], now: float) -> NDArray[np.void]:
    """Give each person their doses, in order, and note what each showing met."""
    state, arrays, keeps = bandit.state, bandit.state.ledger.arrays, bandit.state.keeps_people
    hashes = [bandit.person_hash.of(row.person) if row.person and keeps else None for row in rows]
    bandit.people.load(hashes)
    arms, seen = [state.catalogue.numbers[row.arm] for row in rows], []
    usual = sum(row.reward > 0 for row in rows) / len(rows)
    expected = _usual_by_arm(arms, np.array([row.reward for row in rows]))
    for row, arm, hashed in zip(rows, arms, hashes, strict=True):
        person = bandit.people.get(hashed, state.recovered_by) if hashed else None
        arrays.doses.load(person.record if person else b"")
        paced = b""
        if person and arrays.pacer:
            arrays.pacer.load(person.history)
            paced = arrays.pacer.add_past(row.time, row.context, row.reward, usual)
            person.history = arrays.pacer.dump()
        shown = arrays.doses.show(arm, row.time, row.place, row.reward, bool(person), expected[arm])
        seen.append(shown[: 4 * SEEN_WON] + paced + shown[4 * SEEN_NEWNESS :] if paced else shown)
        if person and hashed:
            person.record, recovered = arrays.doses.dump()
            # One who has recovered by now may yet have rows in a later part of the history.
            person.until = max(person.until, recovered, now)
            person.showings.append((row.time, state.catalogue.cap_keys[arm]))
            count_for_caps(state, person)
            bandit.people.put(hashed, person, state.recovered_by)

    width = max(len(row.context) for row in rows)
    showings = np.zeros(len(rows), showing_type(width // FIELD_BYTES, arrays.recent.seen_length))
    showings["arm"], showings["time"] = arms, [row.time for row in rows]
    showings["reward"] = [row.reward for row in rows]
    showings["seen"] = np.frombuffer(b"".join(seen), np.float32).reshape(len(rows), -1)
    showings["seen"][:, SEEN_PULLS] = 0  # So the pulls are counted as they are learned.
    contexts = b"".join([row.context.ljust(width, b"\0") for row in rows])
    showings["context"] = np.frombuffer(contexts).reshape(showings["context"].shape)
    return showings
