-- From format 1 to format 2. A new store is made by format-1.sql and then this.

CREATE TABLE new_keys (
    -- The account's name.
    name TEXT NOT NULL,
    digest BLOB PRIMARY KEY,
    created INTEGER NOT NULL,
    revoked INTEGER NOT NULL,
    -- The digest of the account's first key; NULL in that key's own row.
    account BLOB,
    -- The wall time at which a replaced key stops.
    expires INTEGER
) STRICT;
INSERT INTO new_keys SELECT name, digest, created, revoked, NULL, NULL FROM keys;
DROP TABLE keys;
ALTER TABLE new_keys RENAME TO keys;
CREATE UNIQUE INDEX keys_first ON keys (name) WHERE account IS NULL;

-- The moves that a bot can make, of those that only some rules have, one to a line.
ALTER TABLE bots ADD moves TEXT NOT NULL DEFAULT '';

-- Other names for matches, which are set by compare-and-swap. The match may be yet to come.
CREATE TABLE aliases (key BLOB PRIMARY KEY, id BLOB NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX aliases_id ON aliases (id);

-- The service time as of the last checkpoint, by which another file's -wal is told from this one's.
ALTER TABLE service ADD checkpointed INTEGER NOT NULL DEFAULT 0;

DROP INDEX matches_listed;
DROP INDEX matches_listed_live;
DROP INDEX matches_owned;
ALTER TABLE matches DROP listed;
ALTER TABLE matches DROP game;
-- Its rows in `entries`, but for those of its turn.
ALTER TABLE matches ADD entries BLOB;
-- These two are as of the last fold. Both are NULL until a migrated match has had its maintenance.
ALTER TABLE matches ADD turn BLOB;
ALTER TABLE matches ADD change INTEGER;
-- When its row is due to be rewritten, or its records to be packed. Migrated rows go first, newest first.
ALTER TABLE matches ADD maintenance INTEGER;
UPDATE matches SET maintenance = -number WHERE state <> 0;
CREATE INDEX matches_changed ON matches (owner, change) WHERE owner IS NOT NULL;
CREATE INDEX matches_maintenance ON matches (maintenance) WHERE maintenance IS NOT NULL;

-- The index of lists: see index.rs.
CREATE TABLE entries (
    term INTEGER NOT NULL,
    end_ms INTEGER NOT NULL,
    match INTEGER NOT NULL,
    PRIMARY KEY (term, end_ms, match)
) STRICT, WITHOUT ROWID;

-- The bytes of each owner's records and bots. Matches with no owner count under x''.
CREATE TABLE usage (owner BLOB PRIMARY KEY, bytes INTEGER NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO usage SELECT coalesce(owner, x''), sum(bytes) FROM (
    SELECT owner, length(data) AS bytes FROM matches JOIN records ON match = number
    UNION ALL SELECT owner, 100 + octet_length(name || games) FROM bots
) GROUP BY 1;
CREATE TRIGGER bot_added AFTER INSERT ON bots BEGIN
    INSERT INTO usage VALUES (new.owner, 100 + octet_length(new.name || new.games))
    ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes;
END;
CREATE TRIGGER bot_changed AFTER UPDATE OF games ON bots BEGIN
    UPDATE usage SET bytes = bytes + octet_length(new.games) - octet_length(old.games)
    WHERE owner = new.owner;
END;
