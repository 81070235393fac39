//! Copying a store to a new file, which gets its name only once it is whole and on disk.

use std::fs::File;
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use rusqlite::Connection;

use super::inspect::beside;
use crate::store::{Result, StoreError};

/// One sync of a large file would hold up the server's own syncs, so it is synced as it grows.
const SYNC_EVERY: Duration = Duration::from_millis(10);

pub(super) fn backup(connection: &Connection, to: &Path) -> Result<()> {
    if to.symlink_metadata().is_ok() {
        return Err(StoreError("it exists; name a new file".into()));
    }
    if let Some(log) = ["-wal", "-journal"].map(|it| beside(to, it)).iter().find(|it| it.exists()) {
        return Err(StoreError(format!("{} is in the way; name a new file", log.display())));
    }
    let to = std::path::absolute(to)?;
    let (folder, name) = (to.with_file_name("."), to.file_name().unwrap_or_default());
    let prefix = beside(name.as_ref(), ".");
    let partial =
        tempfile::Builder::new().prefix(&prefix).suffix(".partial").tempfile_in(&folder)?;
    let (file, (copying, done)) = (partial.as_file(), channel::<()>());
    std::thread::scope(|scope| -> Result<()> {
        let syncing = scope.spawn(move || {
            while done.recv_timeout(SYNC_EVERY) == Err(RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            file.sync_all()
        });
        // VACUUM INTO reads one snapshot, where the backup API starts again at every write.
        let copied = connection.execute("VACUUM INTO ?", [partial.path().to_string_lossy()]);
        drop(copying);
        let synced = syncing.join().expect("syncing does not panic");
        copied?;
        Ok(synced?)
    })?;
    partial.persist_noclobber(&to).map_err(|error| error.error)?;
    // The new name is not durable until its folder is.
    Ok(File::open(folder)?.sync_all()?)
}
