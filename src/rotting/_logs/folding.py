"""From a row for each event to a row for each send, with what came of it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from rotting._errors import InputError, quoted
from rotting._logs.cells import named, read_amounts
from rotting._logs.columns import SPARE_ARM, LogLayout, has_own_rewards
from rotting._logs.events import (
    DELIVERED,
    FAILED,
    OPT_OUT,
    ORDER,
    OTHER,
    RESPONSES,
    SENT,
    event_of_file,
    kinds_of,
)
from rotting._tables import ChoiceError, Note, Question, Table, as_text, plain
from rotting._tables.headers import listed
from rotting._words import counted

REVENUE = "revenue"
# A response that names no send and no arm, as an order often does, goes to a send so recent.
_LONGEST_CREDIT = timedelta(days=7)
_MOST_NAMES = 1_000
_ARM = "arm from "
_KIND, _SEND = pl.col("kind"), pl.col("of")
Read = tuple[Table, pl.DataFrame]


class Choices(NamedTuple):
    send: str | None
    reward: str | None


class Folded(NamedTuple):
    sends: list[pl.DataFrame]  # By table: its rows that are sends, with reward and unsubscribed.
    reward: str  # What was taken for it.
    others_unsubscribed: list[str]
    notes: list[Note]


def _names(table: Table, rows: pl.DataFrame) -> pl.Series:
    if "event" in rows.columns:
        return as_text(rows["event"])
    name = None if has_own_rewards(table.header) else event_of_file(table.source)
    return pl.repeat(name, rows.height, dtype=pl.String, eager=True)


def are_events(read: Sequence[Read], layout: LogLayout, choices: Choices) -> bool:
    """A column named like "event" may also be the context of rows that are showings."""
    if any(choices) or "event" in layout.named:
        return True
    columns = {plain(table.headers["event"]) for table, _ in read if "event" in table.headers}
    if columns & set(map(plain, layout.context or ())):
        return False
    kinds: set[str] = set()
    for table, rows in read:
        names = _names(table, rows)
        kind_of = kinds_of(names.unique().drop_nulls().head(_MOST_NAMES))
        kinds |= set(kind_of.values()) - {OTHER}
        if "reward" in rows.columns:
            # Sends that carry their own rewards are showings. Other events may have amounts.
            is_amount = table.positions["reward"] == table.positions.get("amount")
            own = [SENT, DELIVERED] if is_amount else [SENT, DELIVERED, OTHER]
            is_own = names.replace_strict(kind_of, default=OTHER, return_dtype=pl.String).is_in(own)
            cells = as_text(rows["reward"].filter(is_own))
            if cells.replace(["0", "0.0", "0.00"], None).n_unique() > 1:
                return False
    if all("reward" in rows.columns for _, rows in read):
        return len(kinds) > 1 and not kinds.isdisjoint(RESPONSES)
    # Files' names alone must show two kinds of event.
    return any("event" in name for name in columns) or len(kinds) > (not columns)


def fold(read: Sequence[Read], layout: LogLayout, choices: Choices) -> Folded:
    source, notes = read[0][0].source, list[Note]()
    by_amount = "reward" in layout.named or plain(choices.reward or "") == REVENUE
    each = [_events(table, rows, at, layout, by_amount) for at, (table, rows) in enumerate(read)]
    events = pl.concat(each, how="diagonal")
    names = events["name"].drop_nulls().value_counts().sort("count", "name", descending=True)
    kinds = _with_sends(kinds_of(names["name"].head(_MOST_NAMES)), choices.send, source)
    events = events.with_columns(kind=pl.col("name").replace_strict(kinds, default=OTHER))
    events = _with_arms(events)
    if robots := events.filter("robot", _KIND.is_in(RESPONSES)).height:
        notes.append(Note(f"Left out {counted(robots, 'event')} that the sender put down to bots."))
        events = events.filter(~(pl.col("robot") & _KIND.is_in(RESPONSES)))
    events = _once_each(_with_useful_ids(events)).sort("time", maintain_order=True)

    sends = events.filter(_KIND == SENT)
    deliveries = _matched(events.filter(_KIND == DELIVERED), sends)
    sends = pl.concat([sends, deliveries.filter(_SEND.is_null()).drop("of")]).sort("time")
    others = _matched(events.filter(~_KIND.is_in([SENT, DELIVERED])), sends)
    rewards, taken = rewarding_events(others, kinds, choices.reward, by_amount, source)
    if (lost := rewards["of"].null_count()) > rewards.height / 2:
        raise InputError(
            f"{source}: {lost:,} of the {rewards.height:,} events of {taken} follow no send to "
            "that person. Export the sends too, with the same ids of people and of messages."
        )
    if lost:
        notes.append(Note(f"Left out {counted(lost, 'response')} to no send in the log."))

    def has(some: pl.DataFrame) -> pl.Expr:
        return pl.col("number").is_in(some["of"].drop_nulls().implode())

    amounts = rewards.group_by(number="of").agg(reward=pl.col("amount").sum() if by_amount else 1.0)
    failures, opt_outs = others.filter(_KIND == FAILED), others.filter(_KIND == OPT_OUT)
    reached = has(deliveries) | has(others.filter(_KIND.is_in([*RESPONSES, OPT_OUT])))
    sends = sends.join(amounts, "number", "left").with_columns(
        pl.col("reward").fill_null(0.0), unsubscribed=has(opt_outs)
    )
    if (arrived := sends.filter(~has(failures) | reached)).height < sends.height:
        notes.append(
            Note(f"Left out {counted(sends.height - arrived.height, 'send')} that failed.")
        )
    if (kept := arrived.filter(pl.col("arm").is_not_null())).is_empty():
        raise layout.lacks("arm", read[0][0].header, source)
    if nameless := arrived.height - kept.height:
        notes.append(Note(f"Left out {counted(nameless, 'send')} with no arm.", doubtful=True))
    offers = [
        name for name, kind in kinds.items() if kind not in (SENT, DELIVERED, FAILED, OPT_OUT)
    ]
    offers += [REVENUE] * any("amount" in rows.columns for _, rows in read)
    notes.insert(0, _summary(events.height, kept.height, taken, offers, choices))
    gone = opt_outs.filter(~_SEND.is_in(kept["number"].implode()).fill_null(False))["person"]
    results = kept.select("table", "line", "arm", "reward", "unsubscribed")
    return Folded(
        [
            rows.drop("arm", "reward", "unsubscribed", strict=False).join(
                results.filter(table=at).drop("table"), "line", maintain_order="left"
            )
            for at, (_, rows) in enumerate(read)
        ],
        taken,
        gone.drop_nulls().unique().sort().to_list(),
        notes,
    )


def _events(
    table: Table, rows: pl.DataFrame, at: int, layout: LogLayout, by_amount: bool
) -> pl.DataFrame:
    def text(role: str) -> pl.Series | pl.Expr:
        return named(as_text(rows[role])) if role in rows.columns else pl.lit(None, pl.String)

    amount = "reward" if "reward" in layout.named else "amount"
    arms = [role for role in table.headers if role == "arm" or role.startswith(SPARE_ARM)]
    events = rows.select(
        "time",
        "person",
        "line",
        *(named(as_text(rows[role])).alias(_ARM + table.headers[role]) for role in arms),
        table=at,
        name=_names(table, rows),
        send=text("send"),
        robot=text("robot"),
        amount=read_amounts(table, rows, amount) if by_amount and amount in rows.columns else 0.0,
    )
    if plain(table.headers.get("send", "")) == "sgmessageid":  # Its tail changes on the way.
        events = events.with_columns(pl.col("send").str.replace(r"\.(?:filter|recvd).*", ""))
    return events.with_columns(robot=is_robot(events["robot"]))


def is_robot(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().is_in(["true", "t", "1", "yes"]).fill_null(False)


def _with_sends(kinds: dict[str, str], chosen: str | None, source: str) -> dict[str, str]:
    if chosen is not None:
        name = _event_named(chosen, list(kinds), "send_event", source)
        return {
            each: OTHER if kind in (SENT, DELIVERED) else kind for each, kind in kinds.items()
        } | {name: SENT}
    if not kinds:
        raise ChoiceError(
            f"{source}: no column names each row's event.",
            "If one does, name it with --event-column.",
            Question("event_column", ()),
        )
    if not {SENT, DELIVERED} & set(kinds.values()):
        raise ChoiceError(
            f"{source} has no sends, only the events {listed(list(kinds))}. Without the messages "
            "that earned nothing, no rate can be told. Export the sends too.",
            "If one of these is a send, name it with --send-event.",
            Question("send_event", tuple(kinds)),
        )
    return kinds


def _event_named(given: str, names: list[str], option: str, source: str) -> str:
    alike = [name for name in names if plain(name) == plain(given)]
    if not alike:
        raise ChoiceError(
            f"{source} has no event {quoted(given)}. Its events are {listed(names)}.",
            f"Give one of them to --{option.replace('_', '-')}.",
            Question(option, tuple(names)),
        )
    return given if given in alike else alike[0]


def _with_arms(events: pl.DataFrame) -> pl.DataFrame:
    """From the columns that sends use. An order's "variant" is of the product."""
    sends, names = events.filter(_KIND.is_in([SENT, DELIVERED])), pl.selectors.starts_with(_ARM)
    used = [each.name for each in sends.select(names) if each.null_count() < len(each)]
    return events.with_columns(arm=pl.coalesce(*used, pl.lit(None, pl.String))).drop(names)


def _with_useful_ids(events: pl.DataFrame) -> pl.DataFrame:
    """An id that no response shares with a send is the event's own, as Segment's messageId is."""
    is_send = _KIND.is_in([SENT, DELIVERED])
    ids, of_sends = events.filter(~is_send)["send"], events.filter(is_send)["send"]
    is_shared = ids.drop_nulls().is_in(of_sends.drop_nulls().implode()).any()
    return events.with_columns(own_id="send", send=pl.when(is_shared).then("send"))


def _once_each(events: pl.DataFrame) -> pl.DataFrame:
    """Webhooks are sent again, and files overlap. Within a file a date is too little to tell by."""
    same = ["time", "person", "arm", "name", "own_id", "amount"]
    is_date = pl.col("time") == pl.col("time").dt.truncate("1d")
    is_vague = pl.col("own_id").is_null() & (is_date | pl.col("person").is_null())
    if events.select(is_vague.any()).item():
        events = events.with_columns(rank=is_vague * pl.int_range(pl.len()).over(*same, "table"))
        same.append("rank")
    return events.unique(same, keep="first", maintain_order=True).with_row_index("number")


def _matched(events: pl.DataFrame, sends: pl.DataFrame) -> pl.DataFrame:
    """With `of`, the number of the latest send that fits all that the event says of it."""
    has = {key: pl.col(key).is_not_null() for key in ("send", "person", "arm")}
    # An id that is not in the log is of an earlier send, unless sends have no ids at all.
    lacks_id = ~has["send"] | (sends["send"].null_count() > 0)
    ways = [
        (["send", "person", "arm"], pl.lit(True), "backward", None),
        (["send", "person"], pl.lit(True), "backward", None),
        (["send", "person"], pl.lit(True), "nearest", None),  # Two systems' clocks may differ.
        (["send"], ~has["person"], "nearest", None),
        (["person", "arm"], lacks_id, "backward", None),
        (["person"], _KIND == OPT_OUT, "backward", None),
        (["person"], lacks_id & ~has["arm"], "backward", _LONGEST_CREDIT),
    ]
    events = events.with_columns(of=pl.lit(None, pl.UInt32))
    for keys, applies, strategy, within in ways:
        left = events.filter(_SEND.is_null(), applies, *map(has.__getitem__, keys))
        if left.height:
            found = left.select("number", "time", *keys).join_asof(
                sends.select("time", *keys, found="number"),
                on="time",
                by=keys,
                strategy=strategy,  # type: ignore[arg-type]
                tolerance=within,
                check_sortedness=False,
            )
            events = events.join(
                found.select("number", "found"), "number", "left", maintain_order="left"
            )
            events = events.with_columns(_SEND.fill_null(pl.col("found"))).drop("found")
    return events


def rewarding_events(
    events: pl.DataFrame, kinds: dict[str, str], chosen: str | None, by_amount: bool, source: str
) -> tuple[pl.DataFrame, str]:
    """The events that earn, and what to call them."""
    names = [name for name, kind in kinds.items() if kind not in (SENT, DELIVERED)]
    if chosen is None or plain(chosen) == REVENUE:
        if by_amount:
            events = events.filter(pl.col("amount") != 0)
            names = events["name"].unique(maintain_order=True).drop_nulls().to_list()
        # A cart and its order both have an amount, and only the order is revenue.
        wanted = [ORDER] if by_amount else RESPONSES
        by_kind = ([name for name in names if kinds.get(name) == kind] for kind in wanted)
        taken = next(filter(None, by_kind), names * by_amount)
    else:
        taken = [name for name in names if kinds[name] == kinds_of([chosen])[chosen] != OTHER]
        if plain(chosen) in map(plain, names) or not taken or len(chosen.split()) > 1:
            taken = [_event_named(chosen, names, "reward_event", source)]
    if not taken:
        lacks = "has an amount" if by_amount else "is a click, an order or an open"
        raise ChoiceError(
            f"{source}: no event {lacks}: found {listed(list(kinds))}.",
            "Export those too, or name the reward with --reward-event.",
            Question("reward_event", tuple(name for name in kinds if kinds[name] == OTHER)),
        )
    called = ("the amounts of " if by_amount else "") + " and ".join(map(quoted, taken[:4]))
    return events.filter(pl.col("name").is_in(taken)), called


def _summary(events: int, sends: int, taken: str, offers: list[str], choices: Choices) -> Note:
    cause = f"Folded {counted(events, 'event')} into {counted(sends, 'send')}."
    cause += f" Took {taken} as the reward."
    if len(offers) < 2:
        return Note(cause)
    remedy = "" if choices.reward else f"--reward-event takes any of {listed(offers, 8)}."
    return Note(cause, not choices.reward, remedy, Question("reward_event", tuple(offers)))
