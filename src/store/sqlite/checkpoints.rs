//! Copying the write-ahead log into the file. The writer does it while there is little to copy. A
//! long reader, such as a backup, lets the log grow, and then a thread of its own does it.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::Connection;

use super::file::BUSY_TIMEOUT;
use crate::store::Result;

/// The log starts again once it has this many pages. Moves wait while they are copied.
const LOG_PAGES: i64 = 300;

/// The writer leaves more pages than this to the other thread.
const MAX_WRITER_PAGES: i64 = 2500;

const RETRY: Duration = Duration::from_millis(20);

/// Each method says whether it left the whole log in the file.
pub(super) struct Checkpoints {
    background: Option<(SyncSender<()>, JoinHandle<()>)>,
    /// The service time at the last checkpoint that did.
    pub complete_at: i64,
}

impl Checkpoints {
    pub fn new(writer: &Connection, own: Connection) -> Result<Checkpoints> {
        writer.pragma_update(None, "wal_autocheckpoint", 0)?;
        let (wake, woken) = sync_channel(0);
        let thread =
            std::thread::Builder::new().name("sqlite-checkpoint".into()).spawn(move || {
                for () in woken {
                    if !checkpoint(&own, "PASSIVE").is_ok_and(|(_, left)| left < LOG_PAGES) {
                        std::thread::sleep(RETRY);
                    }
                }
            })?;
        Ok(Checkpoints { background: Some((wake, thread)), complete_at: 0 })
    }

    pub fn keep_up(&self, writer: &Connection) -> Result<bool> {
        let (pages, left) = checkpoint(writer, "NOOP")?;
        Ok(pages >= LOG_PAGES && self.is_little(left) && self.copy_all(writer)?)
    }

    pub fn copy_all(&self, writer: &Connection) -> Result<bool> {
        Ok(checkpoint(writer, "PASSIVE")?.1 == 0)
    }

    /// Also cuts the log's file to nothing. It waits for no reader.
    pub fn truncate(&self, writer: &Connection) -> Result<bool> {
        if !self.is_little(checkpoint(writer, "NOOP")?.1) {
            return Ok(false);
        }
        writer.busy_timeout(Duration::ZERO)?;
        let outcome = checkpoint(writer, "TRUNCATE");
        writer.busy_timeout(BUSY_TIMEOUT)?;
        Ok(outcome? == (0, 0))
    }

    /// Hands the pages to the other thread if they are too many.
    fn is_little(&self, left: i64) -> bool {
        if let Some((wake, _)) = self.background.as_ref().filter(|_| left > MAX_WRITER_PAGES) {
            let _ = wake.try_send(());
        }
        left <= MAX_WRITER_PAGES
    }
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        if let Some((wake, thread)) = self.background.take() {
            drop(wake);
            let _ = thread.join();
        }
    }
}

/// The pages in the log, and how many of them are not yet in the file.
fn checkpoint(connection: &Connection, mode: &str) -> Result<(i64, i64)> {
    let (pages, copied): (i64, i64) = connection
        .prepare_cached(&format!("PRAGMA wal_checkpoint({mode})"))?
        .query_row([], |row| Ok((row.get(1)?, row.get(2)?)))?;
    // Both are -1 while another checkpoint runs.
    Ok(if pages < 0 { (0, i64::MAX) } else { (pages, pages - copied) })
}
