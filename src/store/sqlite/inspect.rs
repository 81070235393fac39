//! Looking at a store's files before SQLite may change them. It would take any log for the file's
//! own, and roll an unfinished copy back to an empty database.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

use crate::store::{Result, StoreError};

/// "BKN9", in the file's header.
pub(super) const APPLICATION_ID: i32 = 0x424b_4e39;

/// Places in SQLite's header, and its size.
const WRITE_VERSION: usize = 18;
const APPLICATION: usize = 68;
const HEADER: usize = 100;

/// A new store has one page until its first checkpoint.
const PAGE: u64 = 4096;

/// The path of one of the files that SQLite keeps beside a database.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// Refuses files that do not belong together. This process must not have the store open, since
/// closing any handle on a file drops SQLite's locks on it.
pub(super) fn check_files(path: &Path) -> Result<()> {
    // The log is looked at first, since a store's header is written before it has one.
    let (log, mut header) = (beside(path, "-wal"), Vec::new());
    let has_log = size(&log) > 0;
    if size(path) > 0 {
        File::open(path)?.take(HEADER as u64).read_to_end(&mut header)?;
    }
    let is_ours = header.get(APPLICATION..APPLICATION + 4) == Some(&APPLICATION_ID.to_be_bytes());
    if !is_ours && size(path) > PAGE && size(&beside(path, "-journal")) > 0 {
        return Err(StoreError("it is a copy that was cut short; restore another backup".into()));
    }
    if has_log && (header.get(WRITE_VERSION) != Some(&2) || !log_fits(path)?) {
        return Err(StoreError(format!(
            "{} is the log of another file, and would damage this one. If you put this file here \
             on purpose, delete that log and its -shm file; otherwise bring back the file that it \
             belongs to",
            log.display()
        )));
    }
    Ok(())
}

/// The row of `service`.
struct Stamp {
    secret: Vec<u8>,
    time: i64,
    checkpointed: i64,
}

/// The file alone must be the same store as with its log, at a time since the last checkpoint.
/// A server may be running, so the log is read before the file and again after.
fn log_fits(path: &Path) -> Result<bool> {
    let uri = format!("file:{}", percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC));
    let before = stamp(&uri);
    // The file alone has no tables before its first checkpoint, nor need it be whole during one.
    let Ok(alone) = stamp(&format!("{uri}?immutable=1")) else { return Ok(true) };
    Ok(match (before, stamp(&uri)) {
        (Ok(before), Ok(after)) => {
            alone.secret == after.secret && (before.checkpointed..=after.time).contains(&alone.time)
        }
        (_, Err(error))
            if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) =>
        {
            false
        }
        (Err(error), _) | (_, Err(error)) => return Err(error.into()),
    })
}

fn stamp(uri: &str) -> rusqlite::Result<Stamp> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(uri, flags)?.query_row("SELECT * FROM service", [], |row| {
        // Format 1 has no such column.
        let checkpointed = row.get("checkpointed").unwrap_or(0);
        Ok(Stamp { secret: row.get("secret")?, time: row.get("time")?, checkpointed })
    })
}
