"""Would a past week's plan have pointed the right way?"""

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.actions import Adviser
from rotting._planning.advice.brief import Brief, Situation
from rotting._planning.model.ads import Ads
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import Flags


def was_right(
    outlook: Outlook, account: Flags, ads: Ads, week: Flags, cost: Floats, reported: Floats
) -> bool | None:
    """Whether what the plan gave more to then did better for its cost than what it gave less.

    A pause, a halving or a raise with no counterpart is held against the rest of its kind. The
    last three arguments have the rows of `ads`. None if there is nothing to compare, or for a tie.
    """
    situation = Situation(outlook, Brief(), account)
    change = Adviser(situation).choose().multiples / situation.unchanged - 1
    for group in situation.groups:
        by_clicks = group.goal == "clicks"
        figure = {"clicks": "successes", "revenue": "revenue"}.get(group.goal)
        units = (ads.figures[figure] if figure else ads.outcomes) * week
        due = cost if by_clicks else cost * reported
        own = group.arms & situation.running & ~situation.untracked
        more, less = own & (change > 1e-9), own & (change < -1e-9)
        for sides in ((more, less), (own & ~less, less), (more, own & ~more)):
            rows = [side[ads.arm] for side in sides]
            if all(due[each].sum() > 0 for each in rows):
                favoured, other = (units[each].sum() / due[each].sum() for each in rows)
                return None if np.isclose(favoured, other, atol=0) else bool(favoured > other)
    return None
