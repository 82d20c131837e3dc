"""Which ads buy the same thing, and so may be compared."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from rotting._planning.model.ads import Ads
from rotting._planning.model.panel import Flags, divide
from rotting._planning.reading import LEAST_RESULTS

# Found in the names that Meta's API gives to kinds of result. The first that fits wins.
_IN_WORDS = {
    "purchase": "purchases",
    "lead": "leads",
    "add_to_cart": "adds to cart",
    "checkout": "checkouts",
    "registration": "registrations",
    "messaging": "conversations",
    "landing_page": "landing page views",
    "link_click": "link clicks",
    "install": "app installs",
    "thruplay": "video plays",
    "video": "video plays",
    "engagement": "engagements",
    "custom": "custom conversions",
    "profile_visit": "profile visits",
}


@dataclass(frozen=True, eq=False)
class Kind:
    arms: Flags
    name: str  # In the plural, for a sentence.
    platform: str | None
    apart: str | None  # The ad set or campaign whose results seem to be of their own kind.


def kinds_of(ads: Ads) -> list[Kind]:
    """Platforms count results in their own ways, so no kind spans two."""
    labels = _with_blanks_filled(ads)
    apart = _of_another_kind(ads, np.array([label is None for label in labels]))
    members = defaultdict(list)
    for arm, (platform, label) in enumerate(zip(ads.labels["ad_platform"], labels, strict=True)):
        members[platform, label, None if label else apart.get(ads.sets.of[arm])].append(arm)
    kinds = []
    for (platform, label, owner), arms in members.items():
        name = f"results of {owner}" if owner else in_words(label or "results")
        kinds.append(Kind(np.isin(np.arange(len(labels)), arms), name, platform, owner))
    return kinds


def in_words(kind: str) -> str:
    """ "actions:offsite_conversion.fb_pixel_purchase" as "purchases"."""
    if not re.fullmatch(r"[\w.:]*[_.:][\w.:]+", kind):
        return kind
    known = (words for part, words in _IN_WORDS.items() if part in kind.lower())
    return next(known, " ".join(re.findall(r"[^\W\d_]+", kind.split(":")[-1])).lower() or "results")


def _with_blanks_filled(ads: Ads) -> list[str | None]:
    """Meta names no kind for an ad without results. It is its campaign's, or else the account's."""
    labels, results = list(ads.labels["result_kind"]), ads.total("results")
    platforms = ads.labels["ad_platform"]
    for places in (list(zip(platforms, ads.campaigns, strict=True)), platforms):
        seen: dict[object, set[str]] = defaultdict(set)
        for place, label in zip(places, labels, strict=True):
            seen[place] |= {label} if label else set()
        for arm, place in enumerate(places):
            if labels[arm] is None and not results[arm] and len(seen[place]) == 1:
                labels[arm] = min(seen[place])
    return labels


def _of_another_kind(ads: Ads, unnamed: Flags) -> dict[int, str | None]:
    """An export may not say what its results are. Where most clicks give one, as with visits or
    views, they are not what is counted where few do, as with leads or sales."""
    results, successes = (
        ads.sets.total(ads.total(each) * unnamed) for each in ("results", "successes")
    )
    per_success = divide(results + 1, successes, np.inf)
    plentiful = (per_success > 0.5) & (results >= LEAST_RESULTS)
    if (plentiful.any() and (per_success < 0.25).any()) or (per_success[plentiful] > 2).any():
        return {at: ads.sets.names[at] for at in np.flatnonzero(plentiful).tolist()}
    return {}
