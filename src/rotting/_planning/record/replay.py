"""Would a past week's plan have pointed the right way?"""

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.actions import Adviser
from rotting._planning.advice.brief import Brief, Situation
from rotting._planning.model.ads import Ads
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import Flags


def was_right(
    outlook: Outlook, ads: Ads, week: Flags, cost: Floats, reported: Floats
) -> bool | None:
    """Whether what the plan gave more to then did better for its cost than what it gave less.

    The last three arguments have the rows of `ads`. None if there is no such pair, or for a tie.
    """
    situation = Situation(outlook, Brief())
    multiples = Adviser(situation).choose().multiples
    for group in situation.groups:
        by_clicks = group.goal == "clicks"
        units = (ads.figures["successes"] if by_clicks else ads.outcomes) * week
        due = cost if by_clicks else cost * reported
        sides = [
            (group.arms & side)[ads.arm] for side in (multiples > 1 + 1e-9, multiples < 1 - 1e-9)
        ]
        if all(due[rows].sum() > 0 for rows in sides):
            raised, cut = (units[rows].sum() / due[rows].sum() for rows in sides)
            return None if np.isclose(raised, cut, atol=0) else bool(raised > cut)
    return None
