//! Opening an SQLite file: the lock, the settings, the schema and its version.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::store::{FORMAT, Purpose, Result, StoreError, check_format, random};

/// "BKN9", in the file's header.
const APPLICATION_ID: i32 = 0x424b_4e39;

/// The connection, and for a server the lock that keeps a second one out. No path means memory.
pub(super) fn open(path: Option<&Path>, purpose: Purpose) -> Result<(Connection, Option<File>)> {
    let Some(path) = path else {
        return Ok((prepare(Connection::open_in_memory()?, purpose)?, None));
    };
    let opened = || {
        if purpose.creates() {
            create_private(path)?;
        }
        // Every name for one file then leads to one lock, and no name is taken for a URI.
        let path = path.canonicalize()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&path, flags)?;
        // A server of the last release holds the lock too, so none runs during a migration.
        let alone = purpose == Purpose::Serve || (purpose.migrates() && format(&connection)? == 1);
        let lock = alone.then(|| lock(&path)).transpose()?;
        Ok((prepare(connection, purpose)?, lock))
    };
    opened().map_err(|error: StoreError| StoreError(format!("{}: {error}", path.display())))
}

/// Makes an empty file that only its owner can read, since a store holds every hidden card.
/// False if the file exists.
pub(super) fn create_private(path: &Path) -> Result<bool> {
    let mut options = File::options();
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(false),
        other => Ok(other.map(|_| true)?),
    }
}

/// The lock is on a file of its own, because closing any handle on the database would drop
/// SQLite's own locks. The system frees it when the process dies.
fn lock(path: &Path) -> Result<File> {
    let file = File::create(path.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError(
            "another server is using it; stop that one, or use postgres:// to run several".into(),
        )),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

fn prepare(mut connection: Connection, purpose: Purpose) -> Result<Connection> {
    connection.busy_timeout(Duration::from_secs(5))?;
    connection.set_prepared_statement_cache_capacity(64);
    let fresh = is_fresh(&connection)?;
    if fresh && !purpose.creates() {
        return Err(StoreError("it is not a Backnine store".into()));
    }
    // In WAL mode nothing below FULL syncs at every commit. EXTRA is the same there, and also
    // durable where SQLite silently keeps its old journal mode because WAL cannot be had. On
    // macOS only `fullfsync` reaches the disk.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;
         PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16384;",
    )?;
    if fresh || (purpose.migrates() && format(&connection)? < FORMAT) {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if is_fresh(&transaction)? {
            transaction.execute_batch(include_str!("format-1.sql"))?;
            transaction.execute("INSERT INTO service VALUES (?, 0, 0)", [random::<32>()])?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        if format(&transaction)? < FORMAT {
            transaction.execute_batch(include_str!("format-2.sql"))?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
        }
        transaction.commit()?;
    }
    Ok(connection)
}

pub(super) fn format(connection: &Connection) -> Result<i32> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

/// Whether the database is empty. One that is neither empty nor ours is refused, untouched.
fn is_fresh(connection: &Connection) -> Result<bool> {
    let (application, format, tables): (i32, i32, i64) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match (application, tables) {
        (APPLICATION_ID, _) => check_format(format).map(|()| false),
        (0, 0) => Ok(true),
        _ => Err(StoreError("it is another program's database, not a Backnine store".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_connection_to_a_file_syncs_its_log_at_each_commit() {
        let folder = tempfile::tempdir().unwrap();
        for purpose in [Purpose::Serve, Purpose::Revoke] {
            let (connection, _) = open(Some(&folder.path().join("test.db")), purpose).unwrap();
            let sql = "SELECT * FROM pragma_journal_mode, pragma_synchronous";
            let modes: (String, u8) = connection.query_row(sql, [], |row| row.try_into()).unwrap();
            assert_eq!(modes, ("wal".into(), 3));
        }
    }
}
