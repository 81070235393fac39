//! The one thread that writes. It commits together all the writes that arrived during the commit
//! before, and does all other work in short steps between commits.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use parking_lot::RwLock;
use prometheus_client::metrics::histogram::Histogram;
use rusqlite::{Connection, TransactionBehavior};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::checkpoints::Checkpoints;
use super::journal::Journal;
use super::rows;
use super::writes::Writes;
use crate::proto::Timestamp;
use crate::store::batch::{BatchRoom, MAX_BATCH};
use crate::store::{DOWNTIME_MS, Result, Write};

/// After a commit of this many writes, the next waits this long for more. A sync costs as much CPU
/// as several moves, so under load fewer are faster; a lone match never waits.
const CROWD: usize = 4;
const GATHER: Duration = Duration::from_micros(150);

/// Other work runs for this long, or for one step, before the writes that wait are committed.
const OTHER_WORK: Duration = Duration::from_micros(500);

/// After a failure, moves are taken again once this much can be written.
const ROOM_BYTES: u32 = 1 << 20;

/// The file is left this many free pages, and gives back this many in one step.
const SPARE_PAGES: u32 = 8;
const SHRINK_PAGES: u32 = 256;

type Reply = oneshot::Sender<Result<bool>>;

#[expect(clippy::large_enum_variant, reason = "nearly every job is a write")]
pub(super) enum WriterJob {
    Write(Write, Reply),
    Run(Box<dyn FnOnce(&mut Writer) + Send>),
    Close(oneshot::Sender<()>),
}

pub(super) struct Writer {
    /// It is dropped first, so that `connection` is the last to close, and removes the log.
    checkpoints: Option<Checkpoints>,
    pub connection: Connection,
    /// Locked for the whole of each transaction, so that it and the tables change as one.
    pub journal: Arc<RwLock<Journal>>,
    /// A write has failed, and the disk may be full.
    failed: bool,
    /// The service time at the last beat.
    time: i64,
    /// Something has been deleted since the log was last emptied.
    pub must_erase: bool,
    /// There has been a commit since the last call of `wants_tidying`.
    busy: bool,
}

impl Writer {
    pub fn new(connection: Connection, checkpoints: Option<Checkpoints>, time: i64) -> Writer {
        let (journal, failed, must_erase, busy) = Default::default();
        let mut writer =
            Writer { checkpoints, connection, journal, failed, time, must_erase, busy };
        writer.checkpoint(Checkpoints::copy_all);
        writer
    }

    /// Works until it is closed, and gives whoever asked for that.
    pub fn work(
        mut self,
        queue: &Receiver<WriterJob>,
        commit_sizes: &Histogram,
        runtime: &Handle,
    ) -> Option<oneshot::Sender<()>> {
        let (mut waiting, mut closer, mut crowded) = (Vec::new(), None, false);
        let mut other_work = VecDeque::new();
        loop {
            let idle = waiting.is_empty() && other_work.is_empty();
            if idle && closer.is_some() {
                break;
            }
            let first = if idle { Some(queue.recv().ok()?) } else { None };
            if crowded {
                std::thread::sleep(GATHER);
            }
            for job in first.into_iter().chain(queue.try_iter()).take(MAX_BATCH) {
                match job {
                    WriterJob::Write(write, reply) => waiting.push((write, reply)),
                    WriterJob::Run(work) => other_work.push_back(work),
                    WriterJob::Close(reply) => closer = Some(reply),
                }
            }
            let mut room = BatchRoom::default();
            let (writes, replies): (Vec<Write>, Vec<Reply>) =
                waiting.extract_if(.., |(write, _)| room.admits(write)).unzip();
            crowded = writes.len() >= CROWD;
            if !writes.is_empty() {
                commit_sizes.observe(writes.len() as f64);
                let size = (writes.len(), writes.iter().map(Write::size).sum());
                let outcome = self.check_room().and_then(|()| self.write(|it| it.batch(writes)));
                answer(replies, outcome, runtime);
                self.busy = true;
                // The next commit reports a failure here.
                let _ = self.fold_if_due(size);
            }
            let began = Instant::now();
            while let Some(work) = other_work.pop_front() {
                work(&mut self);
                if began.elapsed() >= OTHER_WORK {
                    break;
                }
            }
            self.checkpoint(Checkpoints::keep_up);
        }
        // What was deleted must not stay behind in the journal.
        let _ = self.fold_all();
        closer
    }

    /// Runs one transaction.
    pub fn write<T>(&mut self, work: impl FnOnce(&mut Writes<'_>) -> Result<T>) -> Result<T> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate);
        let (transaction, mut journal) = (transaction?, self.journal.write());
        let outcome = (|| {
            if !journal.is_current {
                *journal = Journal::read(&transaction)?;
            }
            journal.advance_changes();
            let mut writes = Writes {
                connection: &transaction,
                journal: &mut journal,
                books: Default::default(),
            };
            let value = work(&mut writes)?;
            writes.write_books()?;
            transaction.commit()?;
            Ok(value)
        })();
        if outcome.is_err() {
            self.failed = true;
            *journal = Journal::read(&self.connection).unwrap_or_default();
        }
        outcome
    }

    /// After a failure, fails until there is room for far more than one page. Otherwise a full disk
    /// would take the heartbeat, and so run the clocks, while it refused every move.
    pub fn check_room(&mut self) -> Result<()> {
        if self.failed {
            let transaction = self.connection.transaction()?;
            transaction.execute("INSERT INTO journal VALUES (-1, zeroblob(?))", [ROOM_BYTES])?;
            transaction.execute("DELETE FROM journal WHERE number = -1", [])?;
            transaction.commit()?;
            self.fold_all()?;
            self.failed = false;
        }
        Ok(())
    }

    /// Runs a transaction that deletes. On a full disk, it reuses the log's space if it can.
    pub fn delete<T>(&mut self, work: impl FnOnce(&mut Writes<'_>) -> Result<T>) -> Result<T> {
        if self.failed {
            self.checkpoint(Checkpoints::copy_all);
        }
        self.write(work)
    }

    pub fn heartbeat(&mut self, resumed: bool) -> Result<i64> {
        let sql = "UPDATE service SET beat = ?1, checkpointed = max(checkpointed, ?4),
                   time = time + iif(NOT ?2 AND ?1 - beat BETWEEN 0 AND ?3, ?1 - beat, 0) RETURNING time";
        let checkpointed = self.checkpoints.as_ref().map_or(0, |it| it.complete_at);
        let values = (Timestamp::now().millis(), resumed, DOWNTIME_MS, checkpointed);
        self.time = self.write(|it| {
            Ok(it.connection.prepare_cached(sql)?.query_row(values, |row| row.get(0))?)
        })?;
        Ok(self.time)
    }

    fn fold_if_due(&mut self, last_commit: (usize, usize)) -> Result<bool> {
        let mut journal = self.journal.write();
        if !journal.is_folding() && journal.is_full() {
            journal.begin_fold();
        }
        drop(journal);
        if self.failed { Ok(false) } else { self.fold_step(last_commit) }
    }

    /// Takes a step of the fold that is under way, if one is, and says whether more are left.
    pub fn fold_step(&mut self, last_commit: (usize, usize)) -> Result<bool> {
        if self.journal.read().is_folding() {
            self.write(|it| it.journal.fold_step(it.connection, &mut it.books, last_commit))?;
        }
        Ok(self.journal.read().is_folding())
    }

    fn fold_all(&mut self) -> Result<()> {
        self.journal.write().begin_fold();
        while self.fold_step((0, 0))? {}
        Ok(())
    }

    /// The last server may have been killed between deleting a match and erasing its bytes.
    pub fn erase_leftovers(&mut self) {
        self.must_erase = !(self.fold_all().is_ok() && self.empty_log());
    }

    /// Whether to give free pages back now. A busy server would soon need them again.
    pub fn wants_tidying(&mut self) -> Result<bool> {
        let idle = !std::mem::take(&mut self.busy) && !self.failed;
        Ok(self.must_erase || (idle && self.free_pages()? > SPARE_PAGES))
    }

    fn free_pages(&self) -> Result<u32> {
        Ok(self.connection.pragma_query_value(None, "freelist_count", |row| row.get(0))?)
    }

    /// Gives some free pages back, and says whether to go on.
    pub fn shrink_step(&mut self) -> Result<bool> {
        let (before, sql) =
            (self.free_pages()?, format!("PRAGMA incremental_vacuum({SHRINK_PAGES})"));
        self.delete(|it| rows(it.connection, &sql, [], |_| Ok(())))?;
        Ok((1..before).contains(&self.free_pages()?))
    }

    /// Empties the log, which holds old copies of pages. False if a reader still needs it.
    pub fn empty_log(&mut self) -> bool {
        self.checkpoints.is_none() || self.checkpoint(Checkpoints::truncate)
    }

    /// A checkpoint that fails loses nothing, and a later one makes up for it.
    fn checkpoint(&mut self, kind: fn(&Checkpoints, &Connection) -> Result<bool>) -> bool {
        let Some(checkpoints) = &mut self.checkpoints else { return false };
        let complete = kind(checkpoints, &self.connection).unwrap_or(false);
        if complete {
            checkpoints.complete_at = self.time;
        }
        complete
    }
}

fn answer(replies: Vec<Reply>, outcome: Result<Vec<bool>>, runtime: &Handle) {
    let alone = replies.len() == 1;
    let answer = move || {
        for (index, reply) in replies.into_iter().enumerate() {
            let accepted = outcome.as_ref().map(|accepted| accepted[index]);
            let _ = reply.send(accepted.map_err(Clone::clone));
        }
    };
    // From this thread, each reply could have to wake the runtime anew.
    if alone { answer() } else { drop(runtime.spawn(async { answer() })) }
}
