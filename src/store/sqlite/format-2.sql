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

-- Other names for matches, which are set by compare-and-swap. The match may be yet to come.
CREATE TABLE aliases (key BLOB PRIMARY KEY, id BLOB NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX aliases_id ON aliases (id);
