"""From a request to its decisions."""

from rotting._errors import InputError, quoted
from rotting._kernels.people.record import DAY
from rotting._kernels.tally import DECIDED
from rotting._live.calls import managing
from rotting._live.calls.requests import Request, warn_that_visits_are_not_learned
from rotting._live.errors import CappedError, ConflictError
from rotting._live.limits import of_item
from rotting._live.locked import LockedBandit
from rotting._live.log.archive import Keyed
from rotting._live.log.events import Decided, Requested, encode_decisions
from rotting._live.persons.caps import Allowance
from rotting._live.persons.people import Person
from rotting._live.persons.rows import count_for_caps
from rotting._live.results import Decision
from rotting._live.state.holdout import REMEMBERED_DAYS
from rotting._live.state.state import BanditState


def choose(bandit: LockedBandit, request: Request) -> list[Decision]:
    """A request by itself, which is refused where it cannot be met."""
    now, state = bandit.now(), bandit.state
    if request.has_terms or not state.active_arms:
        request.identify(bandit)
        if earlier := _answer_again(state, request, now):
            return earlier
        if len(_open_arms(state, request)) < (request.count if request.slate else 1):
            raise _too_few_arms(bandit, request)
        _expect_visits(bandit, [request])
    if due := state.schedule.due(state.ledger, now):
        bandit.record(due)
    decisions = _decide(bandit, request, now)
    bandit.unanswered = None
    if not decisions:
        few = "no arm" if request.slate or request.count == 1 else "too few showings"
        raise CappedError(
            f"The caps of {quoted(bandit.name)} leave {few} for this person now. Show nothing, or "
            "ask again later."
        )
    return decisions


def choose_each(bandit: LockedBandit, requests: list[Request]) -> list[Decision | None]:
    """One decision for each, or None where no arm is left. A key need only keep its person."""
    now, state = bandit.now(), bandit.state
    for position, request in enumerate(requests, 1):
        try:
            request.identify(bandit)
        except InputError as error:
            raise of_item(position, error) from None
    state.ledger.archive.load_keys([request.key for request in requests])
    persons, known = dict[int, int | None](), dict[int | None, Keyed]()
    for position, request in enumerate(requests, 1):
        if key := request.key:
            if earlier := _earlier(state, key, now):
                known[key] = earlier
            person = earlier.person if earlier else persons.setdefault(key, request.person)
            if person != request.person or (earlier and earlier.decisions > 1):
                raise of_item(position, _key_in_use(request))
    state.ledger.load(keyed.first for keyed in known.values())
    made = {key: state.answers(keyed.first, 1)[0] for key, keyed in known.items()}
    _expect_visits(bandit, [request for request in requests if request.key not in made])
    if due := state.schedule.due(state.ledger, now):
        bandit.record(due)
    answers: list[Decision | None] = []
    for request in requests:
        answer = made.get(request.key)
        if not answer and _open_arms(state, request) and (new := _decide(bandit, request, now)):
            answer = new[0]
            if request.key:
                made[request.key] = answer
        answers.append(answer)
    bandit.unanswered = None
    return answers


def _earlier(state: BanditState, key: int, now: float) -> Keyed | None:
    keyed = state.ledger.archive.keys.get(key)
    return keyed if keyed and state.ledger.remembers(keyed, now) else None


def _answer_again(state: BanditState, request: Request, now: float) -> list[Decision] | None:
    if not request.key:
        return None
    state.ledger.archive.load_keys([request.key])
    if not (earlier := _earlier(state, request.key, now)):
        return None
    if earlier.checksum != request.checksum:
        raise _key_in_use(request)
    state.ledger.load(range(earlier.first, earlier.first + earlier.decisions))
    return state.answers(earlier.first, earlier.decisions)


def _key_in_use(request: Request) -> ConflictError:
    return ConflictError(
        f"The key {quoted(request.key_text)} was used for a different request. Give each its own "
        "key."
    )


def _open_arms(state: BanditState, request: Request) -> list[int]:
    if request.eligible is None:
        return state.active_arms
    return [arm for arm in request.eligible if state.states[arm] == "active"]


def _too_few_arms(bandit: LockedBandit, request: Request) -> InputError:
    if request.eligible == []:
        return InputError("eligible is empty. List at least one arm, or leave it out.")
    arms = len(_open_arms(bandit.state, request))
    which = "arm" if request.eligible is None else "eligible arm"
    return ConflictError(
        f"A slate of {request.count:,} needs as many arms, and {quoted(bandit.name)} has "
        f"{arms:,} to choose from. Ask for fewer places."
        if arms
        else f"Every {which} of {quoted(bandit.name)} is paused or retired. Resume one, or add one."
    )


def _expect_visits(bandit: LockedBandit, requests: list[Request]) -> None:
    """For requests that have passed every check."""
    if any(request.person or request.context for request in requests):
        managing.use_visits(bandit)
        if not bandit.state.reads_visits:
            warn_that_visits_are_not_learned(bandit)
        if bandit.state.keeps_people:
            bandit.people.load(request.person for request in requests)


def _decide(bandit: LockedBandit, request: Request, now: float) -> list[Decision]:
    """Empty if the caps leave too few."""
    state, count, person, allowance = bandit.state, request.count, None, None
    has_doses = is_new = False
    without: list[int] = []
    if request.person and state.keeps_people:
        person = bandit.people.get(request.person, state.recovered_by)
        if state.settings.caps:
            allowance = Allowance(state.settings.caps, person.showings, now - bandit.behind_by)
            count, without = _allowed(state, request, allowance)
            if not count:
                bandit.capped += 1
                return []
        if has_doses := state.reads_visits or request.holdout:
            state.ledger.arrays.doses.load(person.record)  # It may refuse, so it precedes changes.
        is_new = request.bucket is not None and not person.compared
    first = state.ledger.arrays.totals[DECIDED]
    if bandit.unanswered is None:
        bandit.unanswered = first
    if request.eligible is not None:
        bandit.record(Requested(now, count, request.eligible))
    # Where one decision narrows the next, they are made one at a time.
    made, run = 0, 1 if allowance or request.slate else count
    is_narrowed = run < count or without or request.eligible is not None
    while made < count:
        if is_narrowed:
            state.offer(request.eligible, without)
        state.decide(run, now, request, made if request.slate else 0, has_doses, is_new)
        if bandit.unwritten is not None:
            event = _event(request, now, first, made, count, without, is_new)
            bandit.unwritten += encode_decisions(event, state.choices(run, has_doses))
        if allowance or request.slate:
            ((arm, _, _),) = state.choices(1, False)
            is_spent = allowance and not allowance.spend(state.first_numbers[arm], now)
            without = [*without, arm] if request.slate or is_spent else without
        made, is_new = made + run, False
    if is_narrowed:
        state.offer()
    if person and request.person:
        _update(state, person, has_doses, request.bucket is not None, now)
        bandit.people.put(request.person, person, state.recovered_by)
    if request.key:
        keyed = Keyed(first, now, request.person, request.checksum, count)
        state.ledger.archive.put_key(request.key, keyed)
    return state.answers(first, count)


def _allowed(state: BanditState, request: Request, allowance: Allowance) -> tuple[int, list[int]]:
    """How many decisions the caps allow, and the arms they rule out. Only a slate is cut short."""
    firsts, arms = state.first_numbers, _open_arms(state, request)
    spent = {arm for arm, left in allowance.of_arm.items() if left <= 0}
    without = [arm for arm in arms if firsts[arm] in spent] if spent else []
    count, free = request.count, len(arms) - len(without)
    if request.slate or count == 1:
        return int(min(count, free, allowance.in_all)), without
    room = min(allowance.in_all, sum(allowance.left(firsts[arm]) for arm in arms))
    return (count if room >= count else 0), without


def _event(
    request: Request, now: float, first: int, made: int, count: int, without: list[int], new: bool
) -> Decided:
    """What the request's next decision has for the log, but for the choice itself."""
    key = None if made else request.key
    return Decided(
        time=now,
        decision=first + made,
        arm=0,
        probability=0.0,
        person=request.person,
        key=key,
        keyed=(request.checksum, count) if key else None,
        context=request.context,
        without=without or None,
        place=made if request.slate else None,
        bucket=request.bucket,
        holdout=request.holdout,
        newcomer=new,
    )


def _update(
    state: BanditState, person: Person, has_doses: bool, is_compared: bool, now: float
) -> None:
    if has_doses:
        person.record, recovered = state.ledger.arrays.doses.dump()
        person.until = max(person.until, recovered)
    if is_compared:
        person.compared, person.until = True, max(person.until, now + REMEMBERED_DAYS * DAY)
    if person.showings:
        count_for_caps(state, person)
