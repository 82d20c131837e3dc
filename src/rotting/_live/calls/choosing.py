"""From a request to its decisions."""

from collections.abc import Iterable

from rotting._errors import InputError, quoted
from rotting._kernels.people.record import DAY
from rotting._live.agent import Agent
from rotting._live.calls.requests import Checked, Request, check, request_of
from rotting._live.errors import CappedError, ConflictError
from rotting._live.limits import of_item
from rotting._live.log.events import Decided, Requested
from rotting._live.log.ids import decision_id
from rotting._live.persons.caps import Allowance
from rotting._live.persons.lookup import Keyed, packed, unpacked
from rotting._live.persons.rows import counted
from rotting._live.results import Decision
from rotting._live.state.holdout import REMEMBERED_DAYS

ANY = Request()
_new = tuple.__new__  # Makes an event in half the time that its class takes.
_PLAIN = tuple(Decided._field_defaults.values())


def choose(agent: Agent, request: Request = ANY) -> list[Decision]:
    now = agent.now()
    checked = check(agent, request)
    if checked.key:
        agent.lookup.load_keys([checked.key])
        if earlier := _earlier(agent, request, checked):
            return _answer_again(agent, earlier)
    if checked.person and agent.state.keeps_people:
        agent.lookup.load([checked.person])
    if checked.eligible or checked.slate or not agent.state.active_arms:
        _refuse_without_arms(agent, checked)
    agent.unanswered = agent.make_way(checked.decisions, now)
    decisions = _decide(agent, checked, now)
    agent.unanswered = None
    if not decisions:
        few = "no arm" if checked.slate or checked.decisions == 1 else "too few showings"
        raise CappedError(
            f"The caps of {quoted(agent.name)} leave {few} for this person now. Show nothing, or "
            "ask again later."
        )
    return decisions


def choose_any(agent: Agent) -> Decision:
    """`choose` for the request that asks nothing, in a third of the time."""
    now, state = agent.now(), agent.state
    if state.arrays.recent.has_persons or not state.active_arms:
        return choose(agent)[0]
    agent.unanswered = number = agent.make_way(1, now)
    arm, chance = state.decide(1, now)
    if agent.unwritten is not None:
        agent.unwritten.append(Decided(now, number, arm, chance))
    id = decision_id(state.origin.token, number, arm, now)
    decision, agent.unanswered = Decision(id, state.names[arm], chance), None
    return decision


def choose_each(agent: Agent, items: Iterable[object]) -> list[Decision | None]:
    """One decision for each item, or None where the caps leave no arm."""
    now, requests, checks = agent.now(), [], []
    for position, item in enumerate(items, 1):
        try:
            requests.append(request := request_of(item))
            checks.append(check(agent, request))
        except InputError as error:
            raise of_item(position, error) from None
    agent.lookup.load_keys([checked.key for checked in checks])
    repeats, checksums = [], dict[int, int]()
    for position, (request, checked) in enumerate(zip(requests, checks, strict=True), 1):
        try:
            if not (earlier := _earlier(agent, request, checked)):
                _refuse_without_arms(agent, checked)
            key, checksum = checked.key, checked.checksum
            if key and checksums.setdefault(key, checksum) != checksum:
                raise _key_in_use(request)
        except InputError as error:
            raise of_item(position, error) from None
        repeats.append(earlier and _answer_again(agent, earlier))
    new = [checked for checked, repeat in zip(checks, repeats, strict=True) if not repeat]
    if agent.state.keeps_people:
        agent.lookup.load([checked.person for checked in new])
    agent.unanswered = agent.make_way(len(new), now)
    answers: list[Decision | None] = []
    by_key: dict[int | None, list[Decision]] = {}
    for checked, repeat in zip(checks, repeats, strict=True):
        decisions = repeat or by_key.get(checked.key) or _decide(agent, checked, now)
        if checked.key:
            by_key[checked.key] = decisions
        answers.append(decisions[0] if decisions else None)
    agent.unanswered = None
    return answers


def _earlier(agent: Agent, request: Request, checked: Checked) -> Keyed | None:
    earlier = agent.lookup.keys.get(checked.key) if checked.key else None
    if earlier is None or earlier.first < agent.state.arrays.first:
        return None
    if earlier.checksum != checked.checksum:
        raise _key_in_use(request)
    return earlier


def _key_in_use(request: Request) -> ConflictError:
    return ConflictError(
        f"The key {quoted(request.key)} was used for a different request. Give each its own key."
    )


def _answer_again(agent: Agent, earlier: Keyed) -> list[Decision]:
    return _as_answers(agent, range(earlier.first, earlier.first + earlier.decisions))


def _as_answers(agent: Agent, numbers: range) -> list[Decision]:
    state, decisions = agent.state, []
    recent, token = state.arrays.recent, state.origin.token
    for number in numbers:
        arm = recent.arm[slot := number & recent.mask]
        id = decision_id(token, number, arm, recent.time[slot])
        decisions.append(Decision(id, state.names[arm], recent.probability[slot]))
    return decisions


def _open_arms(agent: Agent, checked: Checked) -> list[int]:
    if checked.eligible is None:
        return agent.state.active_arms
    return [arm for arm in checked.eligible if agent.state.states[arm] == "active"]


def _refuse_without_arms(agent: Agent, checked: Checked) -> None:
    if (arms := len(_open_arms(agent, checked))) >= (checked.decisions if checked.slate else 1):
        return
    which = "arm" if checked.eligible is None else "eligible arm"
    raise ConflictError(
        f"A slate of {checked.decisions:,} needs as many arms, and {quoted(agent.name)} has "
        f"{arms:,} to choose from. Ask for fewer places."
        if arms
        else f"Every {which} of {quoted(agent.name)} is paused or retired. Resume one, or add one."
    )


def _allowed(agent: Agent, checked: Checked, allowance: Allowance) -> tuple[int, list[int]]:
    """How many decisions the caps allow, and the arms they rule out. Only a slate is cut short."""
    firsts, arms = agent.state.first_numbers, _open_arms(agent, checked)
    spent = {arm for arm, left in allowance.of_arm.items() if left <= 0}
    without = [arm for arm in arms if firsts[arm] in spent] if spent else []
    count, free = checked.decisions, len(arms) - len(without)
    if checked.slate or count == 1:
        return int(min(count, free, allowance.in_all)), without
    room = min(allowance.in_all, sum(allowance.left(firsts[arm]) for arm in arms))
    return (count if room >= count else 0), without


def _decide(agent: Agent, checked: Checked, now: float) -> list[Decision]:
    """Make the decisions of a request that has passed every check. None if it is capped."""
    arrays = agent.state.arrays
    if arrays.recent.has_persons or checked.person or checked.context or checked.slate:
        decisions = _decide_for_visitor(agent, checked, now)
    else:
        decisions = _decide_for_anyone(agent, checked, now)
    if checked.key and decisions:
        keyed = Keyed(arrays.decided - len(decisions), checked.checksum, len(decisions))
        agent.lookup.put_key(checked.key, keyed, arrays.first)
    return decisions


def _decide_for_anyone(agent: Agent, checked: Checked, now: float) -> list[Decision]:
    count, eligible, key, checksum = checked[:4]
    state = agent.state
    numbers = range(state.arrays.decided, state.arrays.decided + count)
    if eligible is not None:
        agent.record(Requested(now, count, eligible))
        state.offer(eligible)
    state.decide(count, now)
    if eligible is not None:
        state.offer()
    if agent.unwritten is not None:
        recent = state.arrays.recent
        arms, chances, mask = recent.arm, recent.probability, recent.mask
        events = [
            _new(Decided, (now, n, arms[n & mask], chances[n & mask], *_PLAIN)) for n in numbers
        ]
        if key:
            events[0] = events[0]._replace(key=key, keyed=(checksum, count))
        agent.unwritten += events
    return _as_answers(agent, numbers)


def _decide_for_visitor(agent: Agent, checked: Checked, now: float) -> list[Decision]:
    """With all that depends on who is looking: their doses, caps, context and slate."""
    count, eligible, key, checksum, person, context, slate, bucket, held_out = checked
    state, lookup, allowance = agent.state, agent.lookup, None
    arrays, settings = state.arrays, state.settings
    has_doses = person is not None and (state.is_personal or held_out)
    has_caps = person is not None and bool(settings.caps)
    without: list[int] = []
    has_row = has_doses or has_caps or bucket is not None
    row = lookup.person(person) if person and has_row else None
    until, record, showings, compared = unpacked(row, now)
    if has_caps:
        allowance = Allowance(settings.caps, showings, now)
        count, without = _allowed(agent, checked, allowance)
        if not count:
            agent.capped += 1
            return []
    if has_doses:
        arrays.doses.load(record)  # It refuses a damaged one, so it comes before any change.
    if eligible is not None:
        agent.record(Requested(now, count, eligible))
    first, decisions = arrays.decided, list[Decision]()
    keyed = (checksum, count) if key else None
    if narrowed := eligible is not None or bool(without):
        state.offer(eligible, without)
    for number in range(first, first + count):
        place, seen = number - first if slate else None, None
        if has_doses or state.is_personal:
            doses = arrays.doses  # Another, once the arrays have grown.
            if has_doses and decisions:
                doses.load(record)
            doses.recall(now, place or 0, has_doses)
            arm, chance = (
                doses.rotate()
                if held_out
                else arrays.select_seen(settings.min_share, context.rows if context else b"")
            )
            seen = doses.show(arm, now, has_doses)
            if has_doses:
                record, recovered = doses.dump()
                until = max(until, recovered)
        else:
            arm, chance = arrays.select(settings.min_share)
        event = now, number, arm, chance, person, key, seen, keyed, context, without or None, place
        newcomer = bucket is not None and not compared
        agent.record(_new(Decided, (*event, bucket, held_out, newcomer)))
        key, keyed, compared = None, None, compared or newcomer
        id = decision_id(state.origin.token, number, arm, now)
        decisions.append(Decision(id, state.names[arm], chance))
        if allowance:
            showings.append((now, state.first_numbers[arm]))
        if len(decisions) < count:
            is_spent = allowance and not allowance.spend(state.first_numbers[arm])
            if slate or is_spent:
                without, narrowed = [*without, arm], True
                arrays.learner.tally.eligible[arm] = 0
    if narrowed:
        state.offer()
    if person is not None and has_row:
        if bucket is not None:
            until = max(until, now + REMEMBERED_DAYS * DAY)
        if has_caps or showings:
            showings, counts_until = counted(state, showings, now)
            until = max(until, counts_until)
        lookup.put_person(person, packed(until, record, showings, compared), now)
    return decisions
