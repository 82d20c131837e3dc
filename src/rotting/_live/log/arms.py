"""How events change a bandit's arms, for its state and for an export alike."""

from rotting._live.log.events import ArmReset, ArmsAdded, ArmSet
from rotting._live.results import ArmState


def changed_arms(
    names: list[str], states: list[ArmState], event: ArmsAdded | ArmSet | ArmReset
) -> tuple[list[str], list[ArmState]]:
    """New lists, by the arms' numbers."""
    names, states = list(names), list(states)
    match event:
        case ArmsAdded():
            names += event.names
            states += ["active"] * len(event.names)
        case ArmSet():
            states[event.arm] = event.state
        case ArmReset():
            names.append(names[event.arm])
            states.append(states[event.arm])
            states[event.arm] = "retired"
    return names, states
