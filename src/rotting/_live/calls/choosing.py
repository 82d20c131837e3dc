"""From a request to its decisions."""

from typing import Any, NoReturn

from rotting._errors import InputError, quoted
from rotting._kernels.people.record import DAY
from rotting._kernels.tally import DECIDED
from rotting._live.calls.arms import include_arms
from rotting._live.calls.policy import use_visits, warn_that_visits_are_not_learned
from rotting._live.calls.requests import Request
from rotting._live.errors import CappedError, ConflictError, SkippedError
from rotting._live.limits import of_item
from rotting._live.locked import LockedBandit
from rotting._live.log.archive import Keyed, skip_of
from rotting._live.log.events import Decided, Requested, Skipped, encode_decisions
from rotting._live.persons.caps import Allowance
from rotting._live.persons.contexts import context_rows
from rotting._live.persons.people import Person
from rotting._live.persons.rows import count_for_caps
from rotting._live.results import Decision
from rotting._live.state.holdout import REMEMBERED_DAYS
from rotting._live.state.state import BanditState


def choose(bandit: LockedBandit, request: Request) -> list[Decision]:
    """A request by itself, which is refused where it cannot be met."""
    now, state = bandit.now(), bandit.state
    if request.has_terms or not state.catalogue.offered:
        request.identify(bandit)
        if _has_opted_out(bandit, request):
            raise SkippedError(
                f"This person has opted out of {quoted(bandit.name)}. Send nothing.", opted_out=True
            )
        if (earlier := _answer_again(bandit, request, now)) is not None:
            return earlier or _raise_skipped()
        request.stock(bandit)
        if not _count_open(state, request):
            raise _no_arms(bandit, request)
        _expect_visits(bandit, [request])
    if due := state.schedule.due(state.ledger, now):
        bandit.record(due)
    decisions = _decide(bandit, request, now)
    bandit.unanswered = None
    if decisions is None:
        few = "no arm" if request.slate or request.count == 1 else "too few showings"
        raise CappedError(
            f"The caps of {quoted(bandit.name)} leave {few} for this person now. Show nothing, or "
            "ask again later."
        )
    return decisions or _raise_skipped()


def _raise_skipped() -> NoReturn:
    raise SkippedError("It is better to send this person nothing now. Ask again next time.")


def choose_each(bandit: LockedBandit, requests: list[Request]) -> list[Decision | None]:
    """One decision for each, or None for no message. A key need only keep its person."""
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
    made = {key: state.answers(keyed.first, keyed.decisions) for key, keyed in known.items()}
    if state.opted_out:
        bandit.people.load(request.person for request in requests)
    unanswered = [request for request in requests if request.key not in made]
    news: dict[str, Any] = {}
    for request in unanswered:
        news |= {name: its or news.get(name, {}) for name, its in request.news.items()}
    if news:
        include_arms(bandit, news)  # All at once, so that none is added if there are too many.
    for request in unanswered:
        request.news = {}
        request.stock(bandit)
    _expect_visits(bandit, unanswered)
    if due := state.schedule.due(state.ledger, now):
        bandit.record(due)
    answers: list[Decision | None] = []
    for request in requests:
        answer = [] if _has_opted_out(bandit, request) else made.get(request.key)
        if answer is None and _count_open(state, request):
            answer = _decide(bandit, request, now)
            if answer is not None and request.key:
                made[request.key] = answer
        answers.append(answer[0] if answer else None)
    bandit.unanswered = None
    return answers


def _has_opted_out(bandit: LockedBandit, request: Request) -> bool:
    if not (bandit.state.opted_out and request.person):
        return False
    return bandit.people.get(request.person, bandit.state.recovered_by).opted_out


def _earlier(state: BanditState, key: int, now: float) -> Keyed | None:
    keyed = state.ledger.archive.keys.get(key)
    return keyed if keyed and state.ledger.remembers(keyed, now) else None


def _answer_again(bandit: LockedBandit, request: Request, now: float) -> list[Decision] | None:
    if not request.key:
        return None
    state = bandit.state
    state.ledger.archive.load_keys([request.key])
    if not (earlier := _earlier(state, request.key, now)):
        return None
    if not request.had_checksum(earlier.checksum, bandit):
        raise _key_in_use(request)
    state.ledger.load(range(earlier.first, earlier.first + earlier.decisions))
    return state.answers(earlier.first, earlier.decisions)


def _key_in_use(request: Request) -> ConflictError:
    return ConflictError(
        f"The key {quoted(request.key_text)} was used for a different request. Give each its own "
        "key."
    )


def open_arms(state: BanditState, request: Request) -> list[int]:
    return state.catalogue.active_arms if request.eligible is None else request.eligible


def _count_open(state: BanditState, request: Request) -> int:
    return state.catalogue.offered if request.eligible is None else len(request.eligible)


def _no_arms(bandit: LockedBandit, request: Request) -> InputError:
    if request.arm_names == []:
        return InputError("eligible is empty. List at least one arm, or leave it out.")
    which = "arm" if request.eligible is None else "eligible arm"
    return ConflictError(
        f"Every {which} of {quoted(bandit.name)} is paused or retired. Resume one, or add one."
    )


def _expect_visits(bandit: LockedBandit, requests: list[Request]) -> None:
    """For requests that have passed every check."""
    if any(request.person or request.context for request in requests):
        use_visits(bandit)
        if not bandit.state.keeps_doses:
            warn_that_visits_are_not_learned(bandit)
        if bandit.state.keeps_people:
            bandit.people.load(request.person for request in requests)


def _decide(bandit: LockedBandit, request: Request, now: float) -> list[Decision] | None:
    """None if the caps leave too few, and empty for a skip."""
    state, person, allowance = bandit.state, None, None
    count = min(request.count, _count_open(state, request)) if request.slate else request.count
    has_doses = is_new = False
    without: list[int] = []
    if request.person and state.keeps_people:
        person = bandit.people.get(request.person, state.recovered_by)
        if state.settings.caps:
            allowance = Allowance(state.settings.caps, person.showings, now - bandit.behind_by)
            count, without = _allowed(state, request, allowance)
            if not count:
                bandit.capped += 1
                return None
        if has_doses := state.keeps_doses or request.holdout:
            state.ledger.arrays.doses.load(person.record)  # It may refuse, so it precedes changes.
        is_new = request.bucket is not None and not person.compared
        if state.ledger.arrays.pacer and not _is_worth_sending(
            bandit, request, person, without, now
        ):
            _skip(bandit, request, person, is_new, now)
            return []
    first = state.ledger.arrays.totals[DECIDED]
    if bandit.unanswered is None:
        bandit.unanswered = first
    if request.eligible is not None or request.slate:
        bandit.record(Requested(now, count, request.eligible))
    # Where one decision narrows the next, they are made one at a time.
    made, run = 0, 1 if allowance or request.slate else count
    is_narrowed = run < count or without or request.eligible is not None
    if is_narrowed:
        state.offer(request.eligible, without)
    while made < count:
        state.decide(run, now, request, made if request.slate else 0, has_doses, is_new)
        if bandit.unwritten is not None:
            logged = [] if made and request.slate else without
            event = _event(request, now, first, made, count, logged, is_new)
            bandit.unwritten += encode_decisions(event, state.choices(run, has_doses))
        if allowance or request.slate:
            recent = state.ledger.arrays.recent
            arm = recent.arm[(first + made) & recent.mask]
            is_spent = allowance and not allowance.spend(state.catalogue.cap_keys[arm], now)
            if made + 1 < count and (request.slate or is_spent):
                state.rule_out([arm])
                without = without if request.slate else [*without, arm]
        made, is_new = made + run, False
    if is_narrowed:
        state.offer()
    if person and request.person:
        if pacer := state.ledger.arrays.pacer:
            pacer.clear_handicaps()
            person.last_decision = first
        _update(bandit, request, person, has_doses, now)
    if request.key:
        keyed = Keyed(first, now, request.person, request.checksum, count)
        state.ledger.archive.put_key(request.key, keyed)
    return state.answers(first, count)


def _is_worth_sending(
    bandit: LockedBandit, request: Request, person: Person, without: list[int], now: float
) -> bool:
    """It leaves the person's history loaded, and the arms with their handicaps."""
    state, pacer, settings = bandit.state, bandit.state.ledger.arrays.pacer, bandit.state.settings
    assert pacer and request.person_id  # noqa: PT018
    pacer.load(person.history)
    pacer.refit_if_due(now)
    if is_narrowed := without or request.eligible is not None:
        state.offer(request.eligible, without)
    may_skip, context = settings.may_skip and not request.holdout, context_rows(request.context)
    gain = pacer.advise(
        bandit.holdout_hash.of(request.person_id), now, context, settings.net_cost, may_skip
    )
    if is_narrowed:
        state.offer()
    return gain > 0 or not may_skip


def _skip(bandit: LockedBandit, request: Request, person: Person, is_new: bool, now: float) -> None:
    ledger = bandit.state.ledger
    pacer = ledger.arrays.pacer
    assert pacer
    pacer.clear_handicaps()
    event = Skipped(
        time=now,
        person=request.person,
        key=request.key,
        next_decision=ledger.arrays.decided,
        pace=pacer.pace,
        checksum=request.checksum,
        bucket=request.bucket if is_new else None,
    )
    bandit.record(event)
    _update(bandit, request, person, False, now)
    if request.key:
        ledger.archive.put_key(request.key, skip_of(event))


def _allowed(state: BanditState, request: Request, allowance: Allowance) -> tuple[int, list[int]]:
    """How many decisions the caps allow, and the arms they rule out. Only a slate is cut short."""
    keys, arms = state.catalogue.cap_keys, open_arms(state, request)
    spent = {key for key, left in allowance.of_arm.items() if left <= 0}
    without = [arm for arm in arms if keys[arm] in spent] if spent else []
    count, free = request.count, len(arms) - len(without)
    if request.slate or count == 1:
        return int(min(count, free, allowance.in_all)), without
    room = min(allowance.in_all, sum(allowance.left(keys[arm]) for arm in arms))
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
    bandit: LockedBandit, request: Request, person: Person, has_doses: bool, now: float
) -> None:
    state, arrays = bandit.state, bandit.state.ledger.arrays
    if has_doses:
        person.record, recovered = arrays.doses.dump()
        person.until = max(person.until, recovered)
    if arrays.pacer:
        person.history = arrays.pacer.dump()
    if arrays.pacer or request.bucket is not None:
        person.compared |= request.bucket is not None
        person.until = max(person.until, now + REMEMBERED_DAYS * DAY)
    if person.showings:
        count_for_caps(state, person)
    assert request.person
    bandit.people.put(request.person, person, state.recovered_by)
