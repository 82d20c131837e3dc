"""The paces that pacing has been using, for the status."""

from itertools import pairwise

from rotting._live.results import Pace
from rotting.policies._pacing.model import MESSAGES_AT, PACES, SKIPS_AT, Pacing

_FEWEST_MESSAGES = 100


def paces(pacing: Pacing | None) -> tuple[Pace, ...]:
    if pacing is None:
        return ()
    found, occasions = [], pacing.paces[:, [SKIPS_AT, MESSAGES_AT]].sum()
    for (fewest, most), sums in zip(
        pairwise([*PACES.tolist(), None]), pacing.paces.tolist(), strict=True
    ):
        skips, messages, reward, opt_outs = sums
        if (its := skips + max(0.0, messages)) >= 0.5:
            is_known = messages >= _FEWEST_MESSAGES
            means = (reward / messages, opt_outs / messages) if is_known else (None, None)
            share = its / max(its, occasions.item())
            found.append(Pace(fewest or 0.0, most, share, skips / its, round(its - skips), *means))
    return tuple(found)
