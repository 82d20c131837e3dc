"""The stored format. Every later release must open it: tests/live/samples keeps one."""

from sqlalchemy import (
    DDL,
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    event,
    literal_column,
    text,
)

FORMAT = 3

metadata = MetaData()

formats = Table("rotting_format", metadata, Column("version", Integer, nullable=False))

# A bandit's row is its lock.
bandits = Table(
    "rotting_bandits",
    metadata,
    Column("id", Integer, primary_key=True),
    # Sorted by code point, as SQLite and Python do.
    Column(
        "name", Text().with_variant(Text(collation="C"), "postgresql"), nullable=False, unique=True
    ),
    Column("logged", BigInteger, nullable=False),  # Events, pruned ones included.
    Column("token", Text),  # SQLite gives a deleted bandit's id to the next.
    # The snapshot's position in the log, and its first decision that is open or unlearned.
    Column("saved", BigInteger, nullable=False, server_default=text("0")),
    Column("needed_from", BigInteger, nullable=False, server_default=text("0")),
    Column("pruned", BigInteger, nullable=False, server_default=text("0")),  # The cut's position.
    # When retention last ran, and the person at which its sweep stopped.
    Column("retention_at", Double, nullable=False, server_default=text("0")),
    Column("sweep_from", BigInteger),
    # The count of decisions, by which a worker numbers a block without holding the bandit.
    Column("decided", BigInteger, nullable=False, server_default=text("0")),
)

log = Table(
    "rotting_events",
    metadata,
    Column("bandit", Integer, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("time", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("decision", BigInteger),
    Column("arm", Integer),
    Column("value", Double),
    Column("detail", Text),
    Column("person", BigInteger),
    Column("key", BigInteger),
    Column("data", LargeBinary),
    sqlite_with_rowid=False,
)

# Without the bandit, whose secret is in the hash already. A planner that has no statistics yet
# could otherwise take the primary key for as good, and read a whole log for each look-up.
for _hashed in (log.c.person, log.c.key):
    _given = _hashed.is_not(None)
    Index(f"rotting_events_{_hashed.name}", _hashed, sqlite_where=_given, postgresql_where=_given)

# Finds a decision and its outcomes. For the same reason, the sum hides the primary key.
BANDIT_OF_DECISION = log.c.bandit + literal_column("0")
_has_decision = log.c.decision.is_not(None)
by_decision = Index(
    "rotting_events_decision",
    BANDIT_OF_DECISION,
    log.c.decision,
    sqlite_where=_has_decision,
    postgresql_where=_has_decision,
)

people = Table(
    "rotting_people",
    metadata,
    Column("bandit", Integer, primary_key=True),
    Column("person", BigInteger, primary_key=True),
    Column("until", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

blocks = Table(
    "rotting_blocks",
    metadata,
    *(Column(name, Integer, primary_key=True) for name in ("bandit", "send", "part", "turn")),
    # The range of the hashes of its part.
    Column("low", BigInteger, nullable=False),
    Column("high", BigInteger, nullable=False),
    # Its event's place in the log, and its first decision. Both are set before it is committed.
    Column("position", BigInteger),
    Column("first", BigInteger),
    Column("decisions", Integer, nullable=False),
    Column("time", Double, nullable=False),
    Column("fields", Integer, nullable=False),
    Column("seen_length", Integer, nullable=False),
    Column("rest", LargeBinary, nullable=False),
    Column("rows", LargeBinary, nullable=False),
    Index("rotting_blocks_first", "bandit", "first"),
)

# The keyed hash of each row of a history that a bandit has learned, so that a repeat is known, and
# of the name of each arm that it has freed, so that the name stays retired.
learned = Table(
    "rotting_learned",
    metadata,
    Column("bandit", Integer, primary_key=True),
    Column("showing", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# Each bandit's latest snapshot. Once its log is pruned, nothing else can rebuild it.
states = Table(
    "rotting_states",
    metadata,
    Column("bandit", Integer, primary_key=True, autoincrement=False),
    Column("snapshot", LargeBinary, nullable=False),
)

_POSTGRESQL_STORAGE = (
    # Compressed, they would be slow to write, and one row could not be read without the rest.
    "ALTER TABLE rotting_blocks ALTER rows SET STORAGE EXTERNAL, ALTER rest SET STORAGE EXTERNAL",
    # A send rewrites every row. With room on its page, that leaves the index alone.
    "ALTER TABLE rotting_people SET (fillfactor = 40)",
)
for _statement in _POSTGRESQL_STORAGE:
    event.listen(metadata, "after_create", DDL(_statement).execute_if(dialect="postgresql"))  # type: ignore[no-untyped-call]
