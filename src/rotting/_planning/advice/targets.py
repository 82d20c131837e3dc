"""Why an ad that is far from the user's target is kept as it is."""

import numpy as np

from rotting._planning.advice.actions import MOST_ACTIONS, Adviser
from rotting._planning.advice.budgets import LARGEST_MOVE, Budgets
from rotting._planning.advice.proposal import Proposal
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import NOUNS

FAR = 1.25  # Times the target, or that far under it.


def against_target(adviser: Adviser, proposal: Proposal) -> dict[int, tuple[bool, str]]:
    """For each such ad whose budget does not move: whether it misses, and a sentence."""
    situation, words = adviser.situation, Wording(adviser.situation)
    holders, found = situation.ads.holders, {}
    moved = np.isin(holders.of, [move.holder for move in proposal.moves])
    for group in situation.groups:
        if not (target := situation.target_of(group)):
            continue
        budgets, lead = Budgets(proposal, group), np.log(situation.returns.efficiency * target)
        is_far = group.arms & situation.running & ~moved & (np.abs(lead) > np.log(FAR))
        for arm in np.flatnonzero(is_far & ~situation.untracked).tolist():
            misses = bool(lead[arm] < 0)
            text = (
                f"That {'misses' if misses else 'beats'} your target of "
                f"{words.figure(arm, 1 / target)}, but {_held_back(budgets, arm, misses)}."
            )
            found[arm] = misses, text
    return found


def _held_back(budgets: Budgets, arm: int, misses: bool) -> str:
    situation = budgets.proposal.situation
    holders = situation.ads.holders
    at, (ahead, behind) = holders.of[arm], budgets.clear
    is_alone = np.count_nonzero(situation.running & (holders.of == at)) == 1
    causes = {
        "the export names no budget for it": not holders.named[at],
        "it ends this week": situation.ending[at],
        "its budget has just been changed": situation.settling[at],
        "its budget is not being spent": not misses and not situation.has_room[at],
        "its budget is the least that the platform accepts": misses
        and situation.at_least_budget[at],
        f"the budget is for its whole {NOUNS[holders.levels[at]]}, which is nearer the target": (
            not is_alone and not (behind if misses else ahead)[at]
        ),
        "it has too few results to be sure": not (behind if misses else ahead)[at],
        "it spends too little for a change to matter": budgets.smallest_share[at] > LARGEST_MOVE,
        "other changes matter more this week": len(budgets.proposal.steps) >= MOST_ACTIONS,
    }
    return next((text for text, holds in causes.items() if holds), "more spend would undo that")
