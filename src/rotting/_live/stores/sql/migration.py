"""Making a store's tables, and bringing those of an earlier format up to date.

Both databases undo changes to tables with the transaction, so a migration is all or nothing.
"""

import json
import secrets
from contextlib import suppress
from typing import Any

from sqlalchemy import Table, bindparam, func, inspect, select, text
from sqlalchemy.schema import CreateColumn

from rotting._live.errors import StoreError
from rotting._live.limits import KEY_LIFE
from rotting._live.log.events import to_json
from rotting._live.log.ids import KeyedHash, request_checksum
from rotting._live.log.packing import pack, unpack
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.old_snapshots import from_version_1, from_version_2
from rotting._live.stores.sql.tables import (
    FORMAT,
    bandits,
    by_decision,
    formats,
    log,
    metadata,
    states,
)

# The one release of format 1 marked its snapshots with this digest of its source.
_FORMAT_1_CODE = "92b69de79c3d8ab9"
_FORMAT_1_DETAILS = {"configure": "settings", "add": "names", "state": "state"}


def set_up(connection: Connection) -> None:
    """Due on each new connection."""

    def stored_format() -> int | None:
        has_tables = inspect(connection.connected).has_table(formats.name)
        return connection.run(select(formats)).scalar() if has_tables else None

    def bring_up_to_date() -> tuple[int, bool]:
        connection.begin_alone()
        version, had_keys = stored_format(), False  # Another process may have been first.
        if (version or 0) < FORMAT:
            connection.make_private()
        if version is None:
            metadata.create_all(connection.connected)
            connection.run(formats.insert(), {"version": FORMAT})
        elif version < FORMAT:
            if version == 1:
                had_keys = _from_format_1(connection)
            else:
                _from_format_2(connection)
            _convert_snapshots(connection)
            connection.run(formats.update(), {"version": FORMAT})
        connection.commit()
        return max(version or 0, FORMAT), had_keys

    if (version := connection.retry_while_locked(stored_format) or 0) < FORMAT:
        version, had_keys = connection.retry_while_locked(bring_up_to_date)
        if had_keys:
            connection.scrub()
    if version > FORMAT:
        raise StoreError(
            f"The store {connection.address} has format {version}, from a newer release of "
            f"rotting. This one reads format {FORMAT}. Upgrade rotting."
        )


def _from_format_2(connection: Connection) -> None:
    # First, because it waits for the old release's transactions, and makes all later ones fail.
    connection.sql("ALTER TABLE rotting_bandits RENAME COLUMN saved_first TO needed_from")
    _add_columns(connection, bandits, "decided")
    by_decision.create(connection.connected)
    metadata.create_all(connection.connected)


def _add_columns(connection: Connection, table: Table, names: str) -> None:
    for name in names.split():
        column = CreateColumn(table.c[name]).compile(connection.connected)
        connection.sql(f"ALTER TABLE {table.name} ADD COLUMN {column}")


def _convert_snapshots(connection: Connection) -> None:
    for (bandit,) in connection.rows(select(states.c.bandit)):
        its = states.c.bandit == bandit
        # A damaged bandit says so when it is opened, and must not hold back the others.
        with suppress(LookupError, TypeError, ValueError):
            if parts := unpack(connection.run(select(states.c.snapshot).where(its)).scalar_one()):
                converted = pack(*from_version_2(*parts))
                connection.run(states.update().where(its), {"snapshot": converted})


def _from_format_1(connection: Connection) -> bool:
    """Returns whether the store held idempotency keys, which format 1 kept as text."""
    # First, because it waits for the old release's transactions, and makes all later ones fail.
    connection.sql("ALTER TABLE rotting_bandits RENAME COLUMN events TO logged")
    _add_columns(
        connection, bandits, "token saved needed_from pruned retention_at sweep_from decided"
    )
    _add_columns(connection, log, "person key data")
    metadata.create_all(connection.connected)
    for index in log.indexes:
        index.create(connection.connected)
    for (bandit,) in connection.rows(select(bandits.c.id)):
        # A damaged bandit says so when it is opened, and must not hold back the others.
        connection.sql("SAVEPOINT bandit")
        try:
            _rewrite_bandit(connection, bandit)
        except (LookupError, TypeError, ValueError):
            connection.sql("ROLLBACK TO bandit")
        connection.sql("RELEASE bandit")
    connection.sql("DROP TABLE rotting_snapshots")
    find = func.instr if connection.connected.dialect.name == "sqlite" else func.strpos
    key_at, is_request = find(log.c.detail, ',"key":'), log.c.kind == "request"
    keyed = select(log.c.bandit).where(is_request, find(log.c.detail, ',"key":"') > 0).limit(1)
    had_keys = bool(connection.rows(keyed))
    without_key = func.substr(log.c.detail, 1, key_at - 1).concat("}")
    connection.run(log.update().where(is_request, key_at > 0).values(detail=without_key))
    return had_keys


def _rewrite_bandit(connection: Connection, bandit: int) -> None:
    its, secret = log.c.bandit == bandit, secrets.token_hex(16)
    rewrite = log.update().where(its, log.c.position == bindparam("at"))
    kinds = log.c.kind.in_(["create", *_FORMAT_1_DETAILS])
    for row in connection.rows(select(log).where(its, kinds)):
        old = json.loads(row.detail)
        if row.kind == "create":
            new = {"arms": old.pop("arms"), "settings": old.pop("settings")}
            new = {"origin": old | {"secret": secret}} | new
        else:
            new = {_FORMAT_1_DETAILS[row.kind]: old}
        connection.run(rewrite, {"at": row.position, "detail": to_json(new)})
    if hashed := _remembered_keys(connection, bandit, KeyedHash(secret, "key")):
        connection.run(rewrite, hashed)

    query = text("SELECT events, state FROM rotting_snapshots WHERE bandit = :at AND code = :code")
    for position, snapshot in connection.rows(query, {"at": bandit, "code": _FORMAT_1_CODE}):
        if parts := unpack(snapshot):
            converted = pack(*from_version_1(*parts, secret))
            connection.run(states.insert(), {"bandit": bandit, "snapshot": converted})
            saved = {"saved": position, "needed_from": parts[0]["first"]}
            connection.run(bandits.update().where(bandits.c.id == bandit), saved)


def _remembered_keys(
    connection: Connection, bandit: int, key_hash: KeyedHash
) -> list[dict[str, Any]]:
    """The new values of each keyed request's first decision."""
    its = log.c.bandit == bandit
    expired = select(func.max(log.c.decision)).where(its, log.c.kind == "expire")
    first = connection.run(expired).scalar() or 0
    latest = select(log.c.time).where(its).order_by(log.c.position.desc()).limit(1)
    is_recent = log.c.time > (connection.run(latest).scalar() or 0) - KEY_LIFE
    oldest = select(func.min(log.c.position)).where(
        its, log.c.kind == "decide", (log.c.decision >= first) | is_recent
    )
    if (start := connection.run(oldest).scalar()) is None:
        return []
    later = log.alias()
    decided_at = (
        select(later.c.position)
        .where(later.c.bandit == bandit, later.c.position > log.c.position)
        .where(later.c.kind == "decide")
        .order_by(later.c.position)
        .limit(1)
        .scalar_subquery()
    )
    requests = select(log.c.detail, decided_at).where(
        its, log.c.kind == "request", log.c.position >= start - 1
    )
    hashed = []
    for detail, position in connection.rows(requests):
        if (request := json.loads(detail))["key"] is not None:
            checksum = request_checksum(request["count"], request["eligible"], None, "", False)
            keyed = to_json({"keyed": [checksum, request["count"]]})
            hashed.append({"at": position, "key": key_hash.of(request["key"]), "detail": keyed})
    return hashed
