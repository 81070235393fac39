-- From format 1 to format 2. A new store is made by format-1.sql and then this.

-- Logical replication needs a key on every table.
ALTER TABLE backnine.service ADD PRIMARY KEY (secret);

ALTER TABLE backnine.keys
    DROP CONSTRAINT keys_pkey,
    DROP CONSTRAINT keys_digest_key,
    ADD PRIMARY KEY (digest),
    -- The digest of the account's first key; NULL in that key's own row.
    ADD account bytea,
    -- The wall time at which a replaced key stops.
    ADD expires bigint;
CREATE UNIQUE INDEX ON backnine.keys (name) WHERE account IS NULL;

-- The moves that a bot can make, of those that only some rules have.
ALTER TABLE backnine.bots ADD moves text[] NOT NULL DEFAULT '{}';

-- Other names for matches, which are set by compare-and-swap. The match may be yet to come.
CREATE TABLE backnine.aliases (key bytea PRIMARY KEY, id bytea NOT NULL);
CREATE INDEX ON backnine.aliases (id);

-- Every write of a node of format 1 names one of these columns, and so fails from here on.
ALTER TABLE backnine.service RENAME beat TO beat_ms;
ALTER TABLE backnine.matches RENAME charter TO config;
ALTER TABLE backnine.heads RENAME due TO due_ms;
ALTER TABLE backnine.bots RENAME seen TO seen_ms;

DROP INDEX backnine.matches_owner_number_idx;
ALTER TABLE backnine.matches
    DROP listed,
    DROP game,
    -- Its rows in `entries`, but for those of its turn.
    ADD entries bytea,
    -- When its row is due to be rewritten, or its records to be packed.
    ADD maintenance bigint;
CREATE UNIQUE INDEX ON backnine.matches (number);
CREATE INDEX ON backnine.matches (maintenance) WHERE maintenance IS NOT NULL;

-- A tombstone keeps its row here, with seq -1, for its place in the feed.
ALTER TABLE backnine.heads
    ADD number bigint,
    ADD owner bytea,
    -- These two are NULL until a migrated match has had its maintenance.
    ADD turn bytea,
    -- Its place in its owner's feed; or a negative number, if it has changed since it was given one.
    ADD change bigint;
UPDATE backnine.heads SET number = matches.number, owner = matches.owner
    FROM backnine.matches WHERE matches.id = heads.id;
CREATE INDEX ON backnine.heads (owner, change) WHERE owner IS NOT NULL;

CREATE FUNCTION backnine.microseconds() RETURNS bigint LANGUAGE sql
    AS $$ SELECT (date_part('epoch', clock_timestamp()) * 1000000)::bigint $$;

-- What a write sets `change` to. It is negative, and grows with time.
CREATE FUNCTION backnine.unplaced() RETURNS bigint LANGUAGE sql
    AS $$ SELECT backnine.microseconds() - (1::bigint << 62) $$;

-- The last place that was given in each owner's feed. Neither its matches nor the clock can say:
-- a match loses its place when it changes, and a clock can go back.
CREATE TABLE backnine.feeds (owner bytea PRIMARY KEY, last_place bigint NOT NULL);

-- Gives places to an owner's earliest changes that have none. It sees only what has been committed,
-- and one call follows another, so no place appears behind a cursor. Places are ahead of the time
-- in microseconds, so that a cursor from before a restore misses nothing after.
CREATE FUNCTION backnine.place_changes(whose bytea, most bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    ids bytea[];
    latest bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(1, hashtext(whose::text));
    ids := ARRAY(SELECT id FROM backnine.heads WHERE owner = whose AND change < 0
                 ORDER BY change LIMIT (SELECT most) FOR NO KEY UPDATE SKIP LOCKED);
    IF cardinality(ids) = 0 THEN RETURN; END IF;
    INSERT INTO backnine.feeds VALUES (whose, backnine.microseconds() + cardinality(ids))
        ON CONFLICT (owner) DO UPDATE
        SET last_place = greatest(excluded.last_place, feeds.last_place + cardinality(ids))
        RETURNING last_place - cardinality(ids) INTO latest;
    UPDATE backnine.heads SET change = latest + array_position(ids, id) WHERE id = ANY(ids);
END $$;

-- The index of lists: see index.rs.
CREATE TABLE backnine.entries (
    term bigint NOT NULL,
    end_ms bigint NOT NULL,
    number bigint NOT NULL,
    PRIMARY KEY (term, end_ms, number)
);

-- An owner's bytes of records and bots are the sum of its rows. Each session has its own, so that
-- none waits for another. Matches with no owner count under ''.
CREATE TABLE backnine.usage (
    owner bytea NOT NULL,
    bytes bigint NOT NULL,
    session integer NOT NULL DEFAULT pg_backend_pid(),
    PRIMARY KEY (owner, session)
) WITH (fillfactor = 20);

CREATE FUNCTION backnine.bot_bytes(name text, games text[]) RETURNS bigint LANGUAGE sql
    AS $$ SELECT coalesce(100 + octet_length(name || array_to_string(games, ' ')), 0)::bigint $$;

INSERT INTO backnine.usage SELECT coalesce(owner, ''), sum(bytes) FROM (
    SELECT owner, length(config) AS bytes FROM backnine.matches
    UNION ALL SELECT owner, length(data) FROM backnine.heads JOIN backnine.records USING (id)
    UNION ALL SELECT owner, backnine.bot_bytes(name, games) FROM backnine.bots
) sizes GROUP BY 1;

CREATE FUNCTION backnine.count_bot() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO backnine.usage
    VALUES (NEW.owner, backnine.bot_bytes(NEW.name, NEW.games) - backnine.bot_bytes(OLD.name, OLD.games))
    ON CONFLICT (owner, session) DO UPDATE SET bytes = usage.bytes + excluded.bytes;
    RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER INSERT OR UPDATE OF games ON backnine.bots
    FOR EACH ROW EXECUTE FUNCTION backnine.count_bot();
