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

-- Other names for matches, which are set by compare-and-swap. The match may be yet to come.
CREATE TABLE backnine.aliases (key bytea PRIMARY KEY, id bytea NOT NULL);
CREATE INDEX ON backnine.aliases (id);
