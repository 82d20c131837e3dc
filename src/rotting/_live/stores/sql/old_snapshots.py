"""Snapshots of earlier formats, each as the next would have stored it."""

from typing import Any

import numpy as np

from rotting._kernels.buffer import NO_DECISION, SETTLED
from rotting._kernels.people.record import DAY
from rotting._live.limits import KEY_LIFE
from rotting._live.log.ids import id_checksum
from rotting._live.log.packing import Named
from rotting._live.state.arrays import new_queues
from rotting._live.state.catalogue import Catalogue
from rotting._live.state.counts import ACCEPTED, TIMED_OUT
from rotting._live.state.delays import new_delays
from rotting._live.state.recent import REWARDED
from rotting._live.stores.sql.old_memories import convert_memory
from rotting.policies._learner import memory_of


def from_version_1(facts: dict[str, Any], old: Named, secret: str) -> tuple[dict[str, Any], Named]:
    first, decided = facts["first"], int(old["tally.totals"][0])
    arrays = {f"policy.{name}": a for name, a in old.items() if name.startswith(("state", "tally"))}
    held = np.arange(first, decided) % len(old["buffer.arm"])
    for name in ("arm", "status", "reward", "following"):
        arrays[f"recent.{name}"] = old[f"buffer.{name}"][held]
    arrays["recent.time"] = old["books.made_at"][held]
    # It is asked for only to answer a request again.
    arrays["recent.probability"] = np.ones(len(held))
    for _, (start, _, probabilities) in facts.pop("keys"):
        arrays["recent.probability"][start - first :][: len(probabilities)] = probabilities
    arrays["queues"] = np.vstack([old["buffer.oldest"], old["buffer.newest"]])
    made = old["tally.pulls"] + old["books.outcomes"][1]
    arrays["counts.by_arm"] = np.vstack([old["books.outcomes"], made, old["tally.received"]])
    for name in "reward_sum decision_bins decision_shift bin_time reward_bins reward_shift".split():  # noqa: SIM905
        arrays[f"counts.{name}"] = old[f"books.{name}"]
    arrays["counts.latest"] = np.zeros((len(made), 2), np.int64)
    facts["origin"]["secret"] = secret
    new = {"memory_version": 1, "taught": 0, "learned_spans": [], "held_out": 0, "ended_early": 0}
    return facts | new, arrays


def _catalogue(names: list[str], states: list[Any], retired_by: float) -> dict[str, Any]:
    """An arm that was reset had several numbers, of which the last counted."""
    catalogue = Catalogue(names)
    firsts = {name: arm for arm, name in reversed(list(enumerate(names)))}
    catalogue.cap_keys = [firsts[name] for name in names]
    for arm, (name, state) in enumerate(zip(names, states, strict=True)):
        catalogue.states[arm] = state if catalogue.numbers[name] == arm else "replaced"
        if state == "retired":
            catalogue.retired_at[arm] = retired_by
    return catalogue.to_record()


def from_version_2(facts: dict[str, Any], old: Named) -> tuple[dict[str, Any], Named]:
    first, settings = facts.pop("first"), facts["settings"]
    decided, arms = first + len(old["recent.arm"]), len(facts["arms"])
    queues = new_queues(arms)
    queues.oldest[:], queues.newest[:] = old.pop("queues")
    queues.learned_before[:] = np.where(queues.oldest == NO_DECISION, decided, queues.oldest)
    queues.unlearned[0] = queues.learned_before.min()
    empty = {"compared": np.zeros((0, 0)), "parts": np.zeros(0)}
    arrays = (
        empty | old | dict([*memory_of(queues, "queues"), *memory_of(new_delays(arms), "delays")])
    )
    if "recent.row" in arrays:
        arrays["recent.group"] = arrays.pop("recent.row")
    is_rewarded = arrays["recent.status"] == SETTLED
    arrays["recent.reward"] = np.where(is_rewarded, arrays["recent.reward"], 0.0)
    for decision, _, reward in arrays["parts"].tolist():
        arrays["recent.reward"][decision - first] += reward
        is_rewarded[decision - first] = True
    arrays["recent.answers"] = (REWARDED * is_rewarded).astype(np.int8)
    made = arrays["recent.arm"].tolist(), arrays["recent.time"].tolist()
    arrays["recent.checksum"] = np.fromiter(map(id_checksum, *made), np.uint32)
    wait = settings["wait"]
    terms = [wait, max(KEY_LIFE, wait), settings["default_reward"], settings.get("holdout", 0.0)]
    last_decided = arrays["counts.bin_time"][(decided - 1) >> arrays["counts.decision_shift"][0]]
    convert_memory(facts, arrays, max(0.0, last_decided - arrays["counts.bin_time"][0]) / DAY)
    arrays["counts.in_all"] = arrays["counts.by_arm"][: TIMED_OUT + 1].sum(1)
    arrays["counts.in_all"][ACCEPTED] = 0
    new = _catalogue(facts["arms"], facts["states"], float(last_decided)) | {
        "windows": [[first, terms, first, []]],
        "timeline": [[[float(last_decided), decided]], []],
        "rows_held": [0.0, 0.0],
        "learned_at": 0.0,
        "too_late": 0,
    }
    return facts | new, arrays
