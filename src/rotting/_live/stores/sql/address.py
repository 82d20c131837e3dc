"""What a store's address means. No message repeats one, because it may hold a password."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from rotting._errors import InputError, import_extra, quoted

_FORMS = "Give the path of a SQLite file, or postgresql://user@host/database."
_POSTGRESQL_DEFAULTS = {
    "client_encoding": "utf8",
    "connect_timeout": "10",
    "target_session_attrs": "read-write",  # Of several hosts, the primary.
    "tcp_user_timeout": "60000",
}
# A pooler such as PgBouncer gives each transaction another session, without its statements.
_UNPREPARED = {"prepare_threshold": None}
_KEYWORDS = re.compile(
    r"\s*(host|hostaddr|port|dbname|user|service|server|sslmode)\s*=|.*\b(password|pwd)\s*=", re.I
)
_SEVERAL_HOSTS = re.compile(
    r"postgres(ql)?(\+\w+)?://(?P<rest>([^/]*@)?[^/@?]*,[^/@?]*([/?][^@]*)?)$"
)
_MISSPELT_URL = re.compile(r"postgres(ql)?(\+\w+)?:", re.I)


class Target(NamedTuple):
    url: URL
    options: dict[str, Any]  # For the driver.
    shown: str
    file: Path | None = None


def target_of(address: str | os.PathLike[str]) -> Target:
    if not isinstance(address, str | os.PathLike) or "\0" in (text := os.fsdecode(address)):
        raise InputError(f"{quoted(address)} is not a store. {_FORMS}")
    if several := _SEVERAL_HOSTS.match(text):
        return _read_by_libpq(f"postgresql://{several['rest']}")
    if "://" in text:
        try:
            url = make_url(text)
        except (ArgumentError, ValueError):
            raise InputError(f"Cannot read the store's URL. {_FORMS}") from None
        if (kind := url.get_backend_name().lower()) in ("postgres", "postgresql"):
            _driver()
            shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
            url = url.set(drivername="postgresql+psycopg", query=_POSTGRESQL_DEFAULTS | url.query)
            return Target(url, _UNPREPARED, str(shown))
        if kind != "sqlite":
            raise InputError(f"A store cannot be in {quoted(kind)}. {_FORMS}")
        text = url.database or ""
    elif not os.path.isfile(text):  # noqa: PTH113, for Path raises where a name is too long.
        if _KEYWORDS.match(text):
            return _read_by_libpq(text)
        if _MISSPELT_URL.match(text):
            raise InputError(f"Cannot read the store's URL. {_FORMS}")
    if text.strip() in ("", ":memory:"):
        raise InputError(f"The store's address names no file. {_FORMS}")
    file = Path(text).expanduser().absolute()
    return Target(
        URL.create("sqlite", database=str(file)), {"check_same_thread": False}, str(file), file
    )


def _driver() -> Any:
    return import_extra("psycopg", extra="postgres", feature="A PostgreSQL store")


def _read_by_libpq(text: str) -> Target:
    psycopg = _driver()
    try:
        given = psycopg.conninfo.conninfo_to_dict(text)
    except psycopg.Error:
        given = None
    # libpq would take all of "host=db;password=secret" for the host's name.
    if given is None or any(
        "=" in given.get(key, "") for key in ("host", "port", "user", "dbname")
    ):
        raise InputError(f"Cannot read the store's connection string. {_FORMS}")
    safe = (f"{key}={given[key]}" for key in ("host", "port", "dbname", "service") if key in given)
    shown = f"PostgreSQL ({' '.join(safe)})"
    return Target(
        URL.create("postgresql+psycopg"), _POSTGRESQL_DEFAULTS | given | _UNPREPARED, shown
    )
