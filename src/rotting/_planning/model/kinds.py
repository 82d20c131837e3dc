"""Which ads buy the same thing, and so may be compared."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._planning.formats import first_few
from rotting._planning.model.ads import Ads
from rotting._planning.model.panel import Flags, divide
from rotting._planning.reading import LEAST_RESULTS
from rotting._tables import plain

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
    "profile": "profile visits",
}
# These are steps on the way to what is bought, and so is any result that this many clicks give.
_STEPS = {"adds to cart", "landing page views", "link clicks", "video plays", "engagements"}
_STEPS |= {"profile visits", "reach"}
PLENTIFUL = 0.25
OTHER_COST = 2.5  # Times. Campaigns this far apart, whose results are not named, buy other things.
SOME_RESULTS = 10


@dataclass(frozen=True, eq=False)
class Kind:
    arms: Flags
    name: str  # In the plural, for a sentence.
    platform: str | None
    apart: str | None  # The ad sets or campaigns whose results seem to be of their own kind.
    attribution: str | None  # Only where the same results are counted in several ways.


def kinds_of(ads: Ads) -> list[Kind]:
    """No kind spans two platforms, currencies or attribution settings."""
    return [kind for account in ads.accounts for kind in _kinds_in(ads, account)]


def _kinds_in(ads: Ads, account: Flags) -> Iterator[Kind]:
    arms = np.flatnonzero(account).tolist()
    labels = _with_blanks_filled(ads, arms)
    unnamed = np.isin(np.arange(len(account)), [arm for arm in arms if labels[arm] is None])
    apart: dict[int, str] = {}
    for rule in (_of_other_objectives, _plentiful, _without_value, _of_other_costs):
        apart |= rule(ads, unnamed)
        unnamed[list(apart)] = False
    members = defaultdict(list)
    for arm in arms:
        members[labels[arm], apart.get(arm)].append(arm)
    for (label, owner), own in members.items():
        name = f"results of {owner}" if owner else in_words(label or "results")
        settings = _by_attribution(ads, own)
        for setting, each in settings.items():
            yield Kind(
                np.isin(np.arange(len(account)), each),
                name,
                ads.labels["ad_platform"][arms[0]],
                owner,
                setting if len(settings) > 1 else None,
            )


def _by_attribution(ads: Ads, arms: list[int]) -> dict[str | None, list[int]]:
    """An ad that has not run shows no setting, and gets the commonest."""
    settings = ads.labels["attribution"]
    counts = Counter(filter(None, (settings[arm] for arm in arms))).most_common()
    spellings = {plain(setting): setting for setting, _ in reversed(counts)}
    members = defaultdict(list)
    for arm in arms:
        members[spellings[plain(settings[arm] or counts[0][0])] if counts else None].append(arm)
    return members


def in_words(kind: str) -> str:
    """ "actions:offsite_conversion.fb_pixel_purchase" as "purchases"."""
    if not re.fullmatch(r"[\w.:]*[_.:][\w.:]+", kind):
        return kind
    known = (words for part, words in _IN_WORDS.items() if part in kind.lower())
    return next(known, " ".join(re.findall(r"[^\W\d_]+", kind.split(":")[-1])).lower() or "results")


def _with_blanks_filled(ads: Ads, arms: list[int]) -> dict[int, str | None]:
    """Meta names no kind for an ad without results. It is its campaign's, or else the account's.

    But an ad that bought visits would have had some, so the account lends only a scarce kind.
    """
    labels, campaigns = {arm: ads.labels["result_kind"][arm] for arm in arms}, ads.campaigns
    results, exposure = ads.total("results"), ads.total("exposure")
    of_campaign, members = defaultdict(set), defaultdict(list)
    for arm, label in labels.items():
        if label:
            of_campaign[campaigns[arm]].add(label)
            members[label].append(arm)
    scarce = {
        label
        for label, own in members.items()
        if in_words(label).lower() not in _STEPS
        and results[own].sum() < PLENTIFUL * exposure[own].sum()
    }
    for arm in arms:
        known = (campaigns[arm] and of_campaign[campaigns[arm]]) or scarce
        if labels[arm] is None and not results[arm] and len(known) == 1:
            labels[arm] = min(known)
    return labels


def _of_other_objectives(ads: Ads, unnamed: Flags) -> dict[int, str]:
    """A campaign for reach or visits is not to be judged by the purchases of one for sales."""
    objectives = {
        arm: ads.labels["other_objective"][arm] for arm in np.flatnonzero(unnamed).tolist()
    }
    if len(set(objectives.values())) < 2:
        return {}
    names = {arm: each.lower().removeprefix("outcome_") for arm, each in objectives.items() if each}
    return {arm: f"the {name.replace('_', ' ')} campaigns" for arm, name in names.items()}


def _plentiful(ads: Ads, unnamed: Flags) -> dict[int, str]:
    """An export may not say what its results are. Where most clicks give one, as with visits or
    views, they are not what is counted where few do, as with leads or sales."""
    unnamed = unnamed & np.array([each is not False for each in ads.labels["results_differ"]])
    results, successes = (
        ads.sets.total(ads.total(each) * unnamed) for each in ("results", "exposure")
    )
    per_success = divide(results + 1, successes, np.inf)
    plentiful = (per_success > 2 * PLENTIFUL) & (results >= LEAST_RESULTS)
    if (plentiful.any() and (per_success < PLENTIFUL).any()) or (per_success[plentiful] > 2).any():
        arms = np.flatnonzero(plentiful[ads.sets.of] & unnamed).tolist()
        return {arm: name for arm in arms if (name := ads.sets.names[ads.sets.of[arm]])}
    return {}


def _without_value(ads: Ads, unnamed: Flags) -> dict[int, str]:
    """Beside campaigns that sell, results with no value, or a nominal 1, are not sales."""
    totals = _by_campaign(ads, unnamed)
    worthless = [
        name
        for name, each in totals.items()
        if each.results >= LEAST_RESULTS and each.revenue <= 1.01 * each.results
    ]
    sells = any(each.revenue > 2 * each.results >= 2 * LEAST_RESULTS for each in totals.values())
    return _together(worthless, totals) if sells else {}


def _of_other_costs(ads: Ads, unnamed: Flags) -> dict[int, str]:
    """Where each campaign counts its own thing, only those of like cost are taken to be alike."""
    differ = np.array([bool(each) for each in ads.labels["results_differ"]])
    totals = _by_campaign(ads, unnamed & differ)
    counted = {name: each for name, each in totals.items() if each.results and each.spend}
    if all(each.revenue for each in counted.values()):  # Then all are sales.
        return {}
    bands: list[list[str]] = []
    dearest = 0.0
    for name, each in sorted(counted.items(), key=lambda item: item[1].spend / item[1].results):
        # With few results, a campaign may only have been unlucky.
        if each.spend / (each.results + each.results**0.5 + 1) > OTHER_COST * dearest:
            bands.append([])
        bands[-1].append(name)
        if each.results >= SOME_RESULTS or len(bands[-1]) == 1:
            dearest = each.spend / each.results
    bands[-1] += [name for name in totals if name not in counted]  # They may be dearer still.
    bands.remove(max(bands, key=lambda band: sum(totals[name].spend for name in band)))
    return {arm: name for band in bands for arm, name in _together(band, totals).items()}


class _Totals(NamedTuple):
    arms: list[int]
    spend: float
    results: float
    revenue: float


def _by_campaign(ads: Ads, arms: Flags) -> dict[str, _Totals]:
    members, campaigns = defaultdict(list), ads.campaigns
    for arm in np.flatnonzero(arms).tolist():
        members[campaigns[arm]].append(arm)
    figures = np.array([ads.total(each) for each in ("spend", "results", "revenue")])
    return {
        name: _Totals(own, *figures[:, own].sum(axis=1)) for name, own in members.items() if name
    }


def _together(names: list[str], totals: dict[str, _Totals]) -> dict[int, str]:
    return {arm: first_few(names) for name in names for arm in totals[name].arms}
