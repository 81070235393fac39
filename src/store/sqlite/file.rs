//! Opening an SQLite file: the lock, the settings, the schema and its migration.

use std::fs::{File, Permissions, TryLockError};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use prost::Message;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::inspect::{APPLICATION_ID, beside, check_files};
use super::{owner, rows};
use crate::store::index::migrated_entries;
use crate::store::{FORMAT, Purpose, Result, StoreError, check_format, random};

/// How long a write waits for another process's.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// Only its owner may read a store, since it holds every hidden card.
const PRIVATE: u32 = 0o600;

/// The value of `auto_vacuum` with which free pages are given back on request.
const INCREMENTAL: i32 = 2;

pub(super) struct Opened {
    pub connection: Connection,
    /// None for a store in memory.
    pub path: Option<PathBuf>,
    /// Keeps a server out.
    pub lock: Option<File>,
}

/// No path means memory.
pub(super) fn open(path: Option<&Path>, purpose: Purpose) -> Result<Opened> {
    let Some(path) = path else {
        let mut connection = Connection::open_in_memory()?;
        configure(&connection)?;
        prepare(&mut connection, true, purpose)?;
        return Ok(Opened { connection, path: None, lock: None });
    };
    if purpose.creates() && !path.exists() {
        check_files(path)?;
        create_private(path)?;
    }
    // Every name for one file then leads to one lock, and no name is taken for a URI.
    let path = path.canonicalize()?;
    check_files(&path)?;
    // The last connection to close folds a log into the file, unless it is read-only. But one that
    // is read-only leaves an empty log behind where there was none.
    let has_log = || ["-wal", "-journal"].iter().any(|suffix| beside(&path, suffix).exists());
    let mut connection = connect(&path, purpose == Purpose::Read && has_log())?;
    let fresh = is_fresh(&connection)?;
    if fresh && !purpose.creates() {
        return Err(StoreError("it is not a Backnine store".into()));
    }
    if purpose == Purpose::Read {
        return Ok(Opened { connection, path: Some(path), lock: None });
    }
    // A server of format 1 holds the lock too, so none runs during a migration.
    let alone = purpose == Purpose::Serve || (purpose.migrates() && format(&connection)? < FORMAT);
    let lock = alone.then(|| lock(&path)).transpose()?;
    if !fresh {
        check_small_tables(&connection)?;
    } else if let Err(error) = std::fs::set_permissions(&path, Permissions::from_mode(PRIVATE)) {
        tracing::warn!(%error, "other users may be able to read the store");
    }
    prepare(&mut connection, fresh, purpose)?;
    Ok(Opened { connection, path: Some(path), lock })
}

pub(super) fn connect(path: &Path, read_only: bool) -> Result<Connection> {
    let access = match read_only {
        true => OpenFlags::SQLITE_OPEN_READ_ONLY,
        false => OpenFlags::SQLITE_OPEN_READ_WRITE,
    };
    let connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    configure(&connection).map(|()| connection)
}

/// Settings of a connection, which change nothing in the file.
fn configure(connection: &Connection) -> Result<()> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    // In WAL mode nothing below FULL syncs at every commit. EXTRA is the same there, and also
    // durable where SQLite silently keeps its old journal mode because WAL cannot be had. On
    // macOS only `fullfsync` reaches the disk.
    Ok(connection.execute_batch(
        "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
         PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 67108864;",
    )?)
}

fn create_private(path: &Path) -> Result<File> {
    Ok(File::options().mode(PRIVATE).append(true).create(true).open(path)?)
}

/// The lock is on a file of its own, because closing any handle on the database would drop
/// SQLite's own locks. The system frees it when the process dies.
fn lock(path: &Path) -> Result<File> {
    let file = create_private(&path.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError(
            "another server is using it; stop that one, or use postgres:// to run several".into(),
        )),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Damage to these would cost more than one match. `backnine check` reads all the others.
fn check_small_tables(connection: &Connection) -> Result<()> {
    for table in ["sqlite_schema", "service", "keys", "bots", "journal"] {
        let sql = format!("PRAGMA integrity_check({table})");
        if connection.query_row(&sql, [], |row| row.get::<_, String>(0))? != "ok" {
            return Err(StoreError(format!("its table `{table}` is damaged; restore a backup")));
        }
    }
    Ok(())
}

/// Makes the schema, or migrates it. Each step is one transaction, and so is safe to interrupt.
fn prepare(connection: &mut Connection, fresh: bool, purpose: Purpose) -> Result<()> {
    if fresh {
        connection.pragma_update(None, "auto_vacuum", INCREMENTAL)?;
    }
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA cache_size = -16384")?;
    if fresh || (purpose.migrates() && format(connection)? < FORMAT) {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if is_fresh(&transaction)? {
            transaction.execute_batch(include_str!("format-1.sql"))?;
            transaction.execute("INSERT INTO service VALUES (?, 0, 0)", [random::<32>()])?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        let found = format(&transaction)?;
        if found < FORMAT {
            if !fresh {
                tracing::info!("migrating the store from format {found} to format {FORMAT}");
            }
            migrate(&transaction)?;
        }
        transaction.commit()?;
    }
    // A file of format 1 must be written anew before it can shrink.
    let vacuum: i32 = connection.pragma_query_value(None, "auto_vacuum", |row| row.get(0))?;
    if purpose == Purpose::Serve && vacuum != INCREMENTAL {
        let rewrite = "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)";
        if let Err(error) = connection.execute_batch(rewrite) {
            tracing::warn!(%error, "the store cannot shrink until a later start rewrites it");
        }
    }
    Ok(())
}

fn migrate(connection: &Connection) -> Result<()> {
    let sql = "SELECT number, owner, listed, game, state, ended FROM matches WHERE state <> 0";
    let old = rows(connection, sql, [], |row| {
        let (game, ended) = (row.get_ref(3)?.as_str()?, row.get(5)?);
        let entries = migrated_entries(owner(row, 1)?, row.get(2)?, game, row.get(4)?, ended);
        Ok((row.get::<_, i64>(0)?, entries))
    })?;
    connection.execute_batch(include_str!("format-2.sql"))?;
    let mut update = connection.prepare("UPDATE matches SET entries = ? WHERE number = ?")?;
    let mut insert = connection.prepare("INSERT INTO entries VALUES (?, ?, ?)")?;
    for (number, entries) in old {
        let entries = entries?;
        update.execute((entries.encode_to_vec(), number))?;
        for entry in entries.all {
            insert.execute([entry.term, entry.end_ms, number])?;
        }
    }
    Ok(connection.pragma_update(None, "user_version", FORMAT)?)
}

pub(super) fn format(connection: &Connection) -> Result<i32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Whether the database is empty. One that is neither empty nor ours is refused, untouched.
fn is_fresh(connection: &Connection) -> Result<bool> {
    let (application, format, tables, pages): (i32, i32, i64, i64) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema), page_count
         FROM pragma_application_id, pragma_user_version, pragma_page_count",
        [],
        |row| row.try_into(),
    )?;
    match (application, tables, pages) {
        (APPLICATION_ID, ..) => check_format(format).map(|()| false),
        (0, 0, 0..=1) => Ok(true),
        _ => Err(StoreError("it is another program's database, not a Backnine store".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::super::reads::{CHANGES, SCAN};
    use super::*;

    #[test]
    fn every_connection_to_a_file_syncs_its_log_at_each_commit() {
        let folder = tempfile::tempdir().unwrap();
        for purpose in [Purpose::Serve, Purpose::Revoke] {
            let connection =
                open(Some(&folder.path().join("test.db")), purpose).unwrap().connection;
            let sql = "SELECT * FROM pragma_journal_mode, pragma_synchronous";
            let modes: (String, u8) = connection.query_row(sql, [], |row| row.try_into()).unwrap();
            assert_eq!(modes, ("wal".into(), 3));
        }
    }

    #[test]
    fn a_page_of_a_list_or_a_feed_is_one_range_of_an_index() {
        let connection = open(None, Purpose::Serve).unwrap().connection;
        for (sql, range) in [(SCAN, "(end_ms,match)<(?,?))"), (CHANGES, "(owner=? AND change>?)")] {
            let mut explain = connection.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
            let steps = explain.raw_query().mapped(|row| row.get::<_, String>(3));
            let steps: Vec<_> = steps.map(|step| step.unwrap()).collect();
            assert!(steps.len() == 1 && steps[0].ends_with(range), "{steps:?}");
        }
    }
}
