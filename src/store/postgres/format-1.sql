CREATE TABLE backnine.service (
    format integer NOT NULL,
    secret bytea NOT NULL,
    -- Wall time of the last beat, by the database's clock, and the service time then.
    beat bigint NOT NULL,
    time bigint NOT NULL
);

CREATE TABLE backnine.matches (
    id bytea PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY,
    owner bytea,
    listed boolean NOT NULL,
    game text NOT NULL,
    -- A MatchState, or 0 for the stub of a deleted match.
    state integer NOT NULL,
    ended bigint,
    summary bytea NOT NULL,
    charter bytea NOT NULL
);
CREATE INDEX ON backnine.matches (number) WHERE listed;
CREATE INDEX ON backnine.matches (number) WHERE listed AND ended IS NULL;
CREATE INDEX ON backnine.matches (owner, number) WHERE owner IS NOT NULL;
CREATE INDEX ON backnine.matches (owner, number) WHERE ended IS NULL;
CREATE INDEX ON backnine.matches (ended) WHERE ended IS NOT NULL;

-- What every move rewrites, in a narrow row of its own.
CREATE TABLE backnine.heads (
    id bytea PRIMARY KEY REFERENCES backnine.matches ON DELETE CASCADE,
    seq bigint NOT NULL,
    due bigint
) WITH (fillfactor = 50);
CREATE INDEX ON backnine.heads (due) WHERE due IS NOT NULL;

-- A match's records up to event `seq`, from the row before. A foreign key would lock the match's
-- row at every move, so deleting a match deletes these by hand.
CREATE TABLE backnine.records (
    id bytea NOT NULL,
    seq bigint NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (id, seq)
);

-- Remote bots' seats in unfinished matches.
CREATE TABLE backnine.seatings (
    id bytea NOT NULL REFERENCES backnine.matches ON DELETE CASCADE,
    bot text NOT NULL,
    PRIMARY KEY (id, bot)
);
CREATE INDEX ON backnine.seatings (bot);

CREATE TABLE backnine.bots (
    name text COLLATE "C" PRIMARY KEY,
    owner bytea NOT NULL,
    games text[] NOT NULL,
    stream bigint NOT NULL,
    seen bigint NOT NULL
);

CREATE TABLE backnine.keys (
    name text COLLATE "C" PRIMARY KEY,
    digest bytea NOT NULL UNIQUE,
    created bigint NOT NULL,
    revoked boolean NOT NULL
);
