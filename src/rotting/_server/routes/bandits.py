"""The routes that make, change and describe bandits."""

import hashlib
import re
from dataclasses import MISSING, fields
from typing import Annotated, Any

from fastapi import Query, Request, Response

from rotting._live import Cap, LockedBandit, Status, limits
from rotting._live.calls import arms
from rotting._live.calls.history import Showing
from rotting._live.calls.requests import check_person
from rotting._live.log.moments import check_moment
from rotting._live.persons.contexts import checked_context
from rotting._live.results import RowsLearned
from rotting._live.state.status import required_lift
from rotting._server import schemas
from rotting._server.routes.answering import BANDIT, BanditName, as_json, committer_of, new_router

router = new_router()


def _in_use(result: Any) -> dict[str, Any]:
    """Without optional fields at their defaults: some clients refuse a key that is new to them."""
    return {
        field.name: value
        for field in fields(result)
        if (value := getattr(result, field.name)) != field.default or field.default is MISSING
    }


def _as_answer(status: Status) -> Response:
    answer = _in_use(status) | {"arms": [_in_use(arm) for arm in status.arms]}
    if status.caps:
        answer["caps"] = [_in_use(cap) | {"per": cap.per} for cap in status.caps]
    return as_json(answer)


@router.put(BANDIT, response_model=Status)
async def open_bandit(request: Request, name: BanditName, body: schemas.Opening) -> Response:
    """Make a bandit, or add arms and change settings. No arm is ever removed or reset."""
    settings = dict(body)
    if body.caps:
        settings["caps"] = [Cap(**dict(cap)) for cap in body.caps]
    await committer_of(request).alone(lambda store: store.open(name, **settings))
    return await get_bandit(request, name)


@router.get(BANDIT, response_model=Status)
async def get_bandit(request: Request, name: BanditName) -> Response:
    """The bandit's settings and counts, and what is known of each arm."""
    return _as_answer(await committer_of(request).together(name, LockedBandit.status))


@router.get(f"{BANDIT}/lift", response_model=schemas.Lift)
async def get_lift(request: Request, name: BanditName) -> Response:
    """What the policy earns over the holdout, with an interval that may be watched daily."""
    return as_json(
        required_lift(name, await committer_of(request).together(name, LockedBandit.lift))
    )


@router.put(f"{BANDIT}/policy", response_model=Status)
async def change_policy(request: Request, name: BanditName, body: schemas.PolicyChange) -> Response:
    """Go on with another policy, which first learns from the log. All else stays."""
    await committer_of(request).alone(lambda store: store.change_policy(name, body.policy))
    return await get_bandit(request, name)


@router.patch(f"{BANDIT}/arms", response_model=Status)
async def change_arm(request: Request, name: BanditName, body: schemas.ArmChange) -> Response:
    """Pause, resume or retire an arm. A retired one comes back only by being added."""

    def change(bandit: LockedBandit) -> Status:
        arms.set_arms(bandit, limits.check_names([body.name]), body.state)
        return bandit.status()

    return _as_answer(await committer_of(request).together(name, change))


@router.patch(f"{BANDIT}/arms/batch", response_model=schemas.Changed)
async def change_arms(request: Request, name: BanditName, body: schemas.ArmsChange) -> Response:
    """Pause, resume or retire several arms. If one is refused, none is changed."""
    names = limits.check_names(body.names)
    changed = await committer_of(request).together(
        name, lambda bandit: arms.set_arms(bandit, names, body.state), size=len(names)
    )
    return as_json({"arms": changed})


@router.post(f"{BANDIT}/arms", response_model=schemas.Changed)
async def add_arms(request: Request, name: BanditName, body: schemas.NewArms) -> Response:
    """Add arms, bring back retired ones, or give arms other features. Sending it again is safe."""
    added = await committer_of(request).alone(
        lambda store: store.run(name, arms.add_arms, limits.check_arms(body.arms))
    )
    return as_json({"arms": added})


@router.post(f"{BANDIT}/resets", response_model=Status)
async def reset_arm(request: Request, name: BanditName, body: schemas.Reset) -> Response:
    """Treat an arm as new, as when its creative was replaced."""

    def reset(bandit: LockedBandit) -> Status:
        arms.reset_arm(bandit, body.name)
        return bandit.status()

    return _as_answer(await committer_of(request).together(name, reset))


@router.post(f"{BANDIT}/history", response_model=RowsLearned)
async def learn_from(request: Request, name: BanditName, body: schemas.History) -> Response:
    """Learn from showings that were not this bandit's decisions. Sending them again is safe."""
    rows = [
        Showing(
            check_moment("A row's time", row.time),
            None if row.person is None else check_person(row.person),
            row.arm,
            row.reward,
            checked_context(row.context or {}).rows,
            row.place - 1,
            row.opted_out,
        )
        for row in body.rows
    ]
    rows.sort(key=lambda row: (row.time, row.person or ""))
    # As store format 2 knew a history that had no key.
    digest = hashlib.sha256(re.sub(r", opted_out=\w+\)", ")", ascii(rows)).encode()).hexdigest()
    learned, _ = await committer_of(request).alone(
        lambda store: store.learn(name, rows, body.key, digest)
    )
    return as_json(learned)


@router.get("/v1/bandits")
async def list_bandits(
    request: Request,
    after: Annotated[str, Query(max_length=limits.LONGEST_NAME)] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> schemas.Listing:
    """The bandits' names, in order, a page at a time."""
    names = await committer_of(request).alone(lambda store: store.names(after, limit + 1))
    return schemas.Listing(names=names[:limit], next=names[limit - 1] if names[limit:] else None)
