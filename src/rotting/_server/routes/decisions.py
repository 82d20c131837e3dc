"""The routes that make decisions and take their outcomes. The decision token opens these alone."""

from collections.abc import Iterable
from typing import Any

from fastapi import Request, Response
from pydantic import ValidationError

from rotting._errors import InputError
from rotting._live import limits
from rotting._live.calls import choosing, consent, requests, rewarding, scoring
from rotting._live.results import Decision
from rotting._server import metrics, schemas
from rotting._server.problems import first_fault, type_of
from rotting._server.routes.answering import (
    BANDIT,
    DONE,
    BanditName,
    as_json,
    committer_of,
    new_router,
)

_KEY = "Idempotency-Key"
_TAKES_KEY = {
    "parameters": [
        {
            "name": _KEY,
            "in": "header",
            "description": "A retry with the same key gets the same answer, and pulls no arm.",
            "schema": {"type": "string", "minLength": 1, "maxLength": limits.LONGEST_NAME},
        }
    ]
}

router = new_router()


async def _decide(
    request: Request, name: str, body: schemas.Choice, count: int, *, slate: bool = False
) -> list[Decision]:
    key = request.headers.get(_KEY)
    asked = requests.Request(count, body.eligible, key, body.person, body.context, slate)
    return await committer_of(request).together(
        name, lambda bandit: choosing.choose(bandit, asked), size=count
    )


def _count_rewards(request: Request, name: str, statuses: Iterable[str]) -> None:
    metrics.count_rewards(request.app.state.store, name, statuses)


@router.post(f"{BANDIT}/decisions", response_model=schemas.Decision, openapi_extra=_TAKES_KEY)
async def choose(request: Request, name: BanditName, body: schemas.Choice) -> Response:
    """Choose an arm. It counts as pulled from now on. 409 means send nothing."""
    return as_json((await _decide(request, name, body, 1))[0])


@router.post(f"{BANDIT}/rewards", response_model=schemas.Receipt)
async def reward(request: Request, name: BanditName, body: schemas.Reward) -> Response:
    """Report a decision's reward. Sending it again is safe."""
    status = await committer_of(request).together(
        name, lambda bandit: rewarding.reward(bandit, (body.id, body.reward, body.key))
    )
    _count_rewards(request, name, [status])
    return as_json({"status": status})


@router.post(
    f"{BANDIT}/decisions/batch", response_model=schemas.Decisions, openapi_extra=_TAKES_KEY
)
async def choose_batch(request: Request, name: BanditName, body: schemas.Choices) -> Response:
    """Make several decisions, each knowing of those before it."""
    return as_json({"decisions": await _decide(request, name, body, body.count)})


@router.post(f"{BANDIT}/decisions/each", response_model=schemas.DecisionsOrNone)
async def choose_each(request: Request, name: BanditName, body: schemas.Items) -> Response:
    """Make a decision for each item. If one is refused, none is made."""
    if _KEY in request.headers:
        raise InputError(f"This route takes no {_KEY}. Give each item a key of its own.")
    items = requests.requests_of(map(vars, body.items))
    decisions = await committer_of(request).together(
        name, lambda bandit: choosing.choose_each(bandit, items), size=len(items)
    )
    return as_json({"decisions": decisions})


@router.post(
    f"{BANDIT}/decisions/slate", response_model=schemas.Decisions, openapi_extra=_TAKES_KEY
)
async def choose_slate(request: Request, name: BanditName, body: schemas.Slate) -> Response:
    """Make decisions on different arms, best place first. With too few arms it is shorter."""
    return as_json({"decisions": await _decide(request, name, body, body.size, slate=True)})


@router.post(f"{BANDIT}/scores", response_model=schemas.Scores)
async def get_scores(request: Request, name: BanditName, body: schemas.Choice) -> Response:
    """The reward to expect of each active arm now, for this person. It decides nothing."""
    asked = requests.Request(1, body.eligible, None, body.person, body.context)
    scores = await committer_of(request).together(
        name, lambda bandit: scoring.scores(bandit, asked)
    )
    return as_json({"scores": scores})


@router.post(f"{BANDIT}/rewards/batch", response_model=schemas.Receipts)
async def reward_batch(request: Request, name: BanditName, body: schemas.Rewards) -> Response:
    """Report several rewards. If one is refused, none is applied."""
    rewards = [(item.id, item.reward, item.key) for item in body.rewards]
    statuses = await committer_of(request).together(
        name, lambda bandit: rewarding.reward_many(bandit, rewards), size=len(rewards)
    )
    _count_rewards(request, name, statuses)
    return as_json({"statuses": statuses})


@router.post(f"{BANDIT}/rewards/each", response_model=schemas.ReceiptsAndRefusals)
async def reward_each(
    request: Request, name: BanditName, body: schemas.UncheckedRewards
) -> Response:
    """Report several rewards. The good ones are applied, and the bad ones are named."""
    rewards = [_reward_or_error(item) for item in body.rewards]
    answers = await committer_of(request).together(
        name, lambda bandit: rewarding.reward_each(bandit, rewards), size=len(rewards)
    )
    statuses = [answer if isinstance(answer, str) else "refused" for answer in answers]
    refused = [
        {"index": index, "type": type_of(answer), "detail": str(answer)}
        for index, answer in enumerate(answers)
        if isinstance(answer, InputError)
    ]
    _count_rewards(request, name, statuses)
    return as_json({"statuses": statuses, "refused": refused})


def _reward_or_error(item: Any) -> tuple[str, float, str | None] | InputError:
    try:
        checked = schemas.Reward.model_validate(item)
    except ValidationError as error:
        if not isinstance(item, dict):
            return InputError("An item must be a JSON object, with an id and a reward.")
        return InputError(first_fault(error.errors(), fields=schemas.Reward.model_fields))
    return checked.id, checked.reward, checked.key


@router.post(f"{BANDIT}/cancellations", response_model=schemas.Receipt)
async def cancel(request: Request, name: BanditName, body: schemas.Cancellation) -> Response:
    """Take back a decision that was never shown."""
    status = await committer_of(request).together(
        name, lambda bandit: rewarding.cancel(bandit, body.id)
    )
    return as_json({"status": status})


@router.post(f"{BANDIT}/cancellations/batch", response_model=schemas.Receipts)
async def cancel_batch(request: Request, name: BanditName, body: schemas.Cancellations) -> Response:
    """Take back several decisions. If one is refused, none is taken back."""
    statuses = await committer_of(request).together(
        name, lambda bandit: rewarding.cancel_many(bandit, body.ids), size=len(body.ids)
    )
    return as_json({"statuses": statuses})


@router.post(f"{BANDIT}/opt-outs", response_model=schemas.Done)
async def opt_out(request: Request, name: BanditName, body: schemas.OnePerson) -> Response:
    """Make no decision for this person until they opt in. Sending it again is safe."""
    return await opt_out_batch(request, name, schemas.Persons(persons=[body.person]))


@router.post(f"{BANDIT}/opt-outs/batch", response_model=schemas.Done)
async def opt_out_batch(request: Request, name: BanditName, body: schemas.Persons) -> Response:
    """Opt several persons out."""
    persons = consent.checked_persons(body.persons)
    await committer_of(request).together(
        name, lambda bandit: consent.opt_out(bandit, persons), size=len(persons)
    )
    return as_json(DONE)
