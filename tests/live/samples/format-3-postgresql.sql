CREATE TABLE rotting_bandits (
    id SERIAL NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    logged BIGINT NOT NULL,
    token TEXT,
    saved BIGINT DEFAULT 0 NOT NULL,
    needed_from BIGINT DEFAULT 0 NOT NULL,
    pruned BIGINT DEFAULT 0 NOT NULL,
    retention_at DOUBLE PRECISION DEFAULT 0 NOT NULL,
    sweep_from BIGINT,
    decided BIGINT DEFAULT 0 NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (name)
);
CREATE TABLE rotting_events (
    bandit INTEGER NOT NULL,
    position BIGINT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    kind TEXT NOT NULL,
    decision BIGINT,
    arm INTEGER,
    value DOUBLE PRECISION,
    detail TEXT,
    person BIGINT,
    key BIGINT,
    data BYTEA,
    PRIMARY KEY (bandit, position)
);
CREATE INDEX rotting_events_decision ON rotting_events ((bandit + 0), decision) WHERE decision IS NOT NULL;
CREATE INDEX rotting_events_key ON rotting_events (key) WHERE key IS NOT NULL;
CREATE INDEX rotting_events_person ON rotting_events (person) WHERE person IS NOT NULL;
CREATE TABLE rotting_format (
    version INTEGER NOT NULL
);
CREATE TABLE rotting_learned (
    bandit INTEGER NOT NULL,
    showing BIGINT NOT NULL,
    PRIMARY KEY (bandit, showing)
);
CREATE TABLE rotting_people (
    bandit INTEGER NOT NULL,
    person BIGINT NOT NULL,
    until DOUBLE PRECISION NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (bandit, person)
);
CREATE TABLE rotting_states (
    bandit INTEGER NOT NULL,
    snapshot BYTEA NOT NULL,
    PRIMARY KEY (bandit)
);
CREATE TABLE rotting_blocks (
    bandit INTEGER NOT NULL,
    send INTEGER NOT NULL,
    part INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    low BIGINT NOT NULL,
    high BIGINT NOT NULL,
    position BIGINT,
    first BIGINT,
    decisions INTEGER NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    fields INTEGER NOT NULL,
    seen_length INTEGER NOT NULL,
    rest BYTEA NOT NULL,
    rows BYTEA NOT NULL,
    PRIMARY KEY (bandit, send, part, turn)
);
CREATE INDEX rotting_blocks_first ON rotting_blocks (bandit, first);
ALTER TABLE rotting_blocks ALTER rows SET STORAGE EXTERNAL, ALTER rest SET STORAGE EXTERNAL;
ALTER TABLE rotting_people SET (fillfactor = 40);
