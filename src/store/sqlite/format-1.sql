CREATE TABLE service (
    secret BLOB NOT NULL,
    -- Wall time of the last beat, and the service time then.
    beat INTEGER NOT NULL,
    time INTEGER NOT NULL
) STRICT;

CREATE TABLE matches (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id BLOB NOT NULL UNIQUE,
    owner BLOB,
    listed INTEGER NOT NULL,
    game TEXT NOT NULL,
    -- A MatchState, or 0 for the stub of a deleted match.
    state INTEGER NOT NULL,
    ended INTEGER,
    summary BLOB NOT NULL,
    -- These two are as of the last fold; the journal may be ahead.
    seq INTEGER NOT NULL,
    due INTEGER
) STRICT;
CREATE INDEX matches_listed ON matches (number) WHERE listed;
CREATE INDEX matches_listed_live ON matches (number) WHERE listed AND ended IS NULL;
CREATE INDEX matches_owned ON matches (owner, number) WHERE owner IS NOT NULL;
CREATE INDEX matches_live ON matches (owner, number) WHERE ended IS NULL;
CREATE INDEX matches_ended ON matches (ended) WHERE ended IS NOT NULL;
CREATE INDEX matches_due ON matches (due) WHERE due IS NOT NULL;

-- A match's records up to event `seq`, from the row before. The row with seq 0 is its charter.
CREATE TABLE records (
    match INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (match, seq)
) STRICT;

-- One row for each commit, holding all its appends, until they are folded into `records`.
CREATE TABLE journal (number INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

-- Remote bots' seats in unfinished matches.
CREATE TABLE seatings (
    match INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
    bot TEXT NOT NULL,
    PRIMARY KEY (match, bot)
) STRICT, WITHOUT ROWID;
CREATE INDEX seatings_bot ON seatings (bot);

CREATE TABLE bots (
    name TEXT PRIMARY KEY,
    owner BLOB NOT NULL,
    -- Names of games, one a line.
    games TEXT NOT NULL,
    stream INTEGER NOT NULL,
    seen INTEGER NOT NULL
) STRICT;

CREATE TABLE keys (
    name TEXT PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    created INTEGER NOT NULL,
    revoked INTEGER NOT NULL
) STRICT;
