"""How events change a bandit's arms, for its state and for an export alike."""

from collections.abc import Sequence
from typing import Literal

from rotting._live.log.events import ArmReset, ArmsAdded, ArmSet
from rotting._live.results import ArmState

# An arm that was reset is "replaced". A number that no arm has is "free".
NumberState = ArmState | Literal["replaced", "free"]


def change_arms(
    names: list[str], states: list[NumberState], event: ArmsAdded | ArmSet | ArmReset
) -> list[int]:
    """Change the lists, which are by the arms' numbers. Returns the arms that are added or set."""

    def place(new: list[str], state: NumberState, reused: Sequence[int]) -> list[int]:
        arms = [*reused, *range(len(names), len(names) + len(new) - len(reused))]
        for arm, name in zip(arms, new, strict=True):
            names[arm : arm + 1], states[arm : arm + 1] = [name], [state]
        return arms

    match event:
        case ArmsAdded():
            return place(event.names, "active", event.reused)
        case ArmReset():
            state, states[event.arm] = states[event.arm], "replaced"
            return place([names[event.arm]], state, event.reused)
        case ArmSet():
            for arm in (arms := [event.arm, *event.others]):
                states[arm] = event.state
            return arms
