//! The SQLite store, on a file or in memory. One thread writes. A server reads a file through other
//! connections, so no query holds up a move.

mod backup;
mod checkpoints;
mod file;
mod inspect;
mod journal;
mod methods;
mod reads;
mod writer;
mod writes;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use parking_lot::{Mutex, RwLock};
use prometheus_client::metrics::histogram::Histogram;
use rusqlite::{Connection, ErrorCode, Params, Row};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

use self::checkpoints::Checkpoints;
use self::journal::Journal;
use self::reads::Reads;
use self::writer::{Writer, WriterJob};
use self::writes::Writes;
use super::{Digest, Purpose, Result, StoreError};

/// The connections through which a server reads.
const READERS: u32 = 4;

pub(super) struct Sqlite {
    /// Unbounded, since each match has at most one write under way, and each caller one query.
    jobs: Sender<WriterJob>,
    /// Without them, the writer reads too.
    readers: Option<Arc<Readers>>,
    secret: [u8; 32],
}

struct Readers {
    idle: Mutex<Vec<Connection>>,
    /// One for each idle connection.
    permits: Arc<Semaphore>,
    journal: Arc<RwLock<Journal>>,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> StoreError {
        StoreError(match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt) => {
                format!("it is damaged ({error}); restore a backup")
            }
            _ => error.to_string(),
        })
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> StoreError {
        StoreError(error.to_string())
    }
}

fn closed<E>(_: E) -> StoreError {
    StoreError("the store is closed".into())
}

impl Sqlite {
    pub fn open(path: Option<&Path>, purpose: Purpose, commit_sizes: Histogram) -> Result<Sqlite> {
        let file::Opened { connection, path, lock } = file::open(path, purpose)?;
        let (secret, time) =
            connection.query_row("SELECT secret, time FROM service", [], |row| row.try_into())?;
        let served = path.as_deref().filter(|_| purpose == Purpose::Serve);
        let checkpoints = |path| Checkpoints::new(&connection, file::connect(path, false)?);
        let checkpoints = served.map(checkpoints).transpose()?;
        let mut writer = Writer::new(connection, checkpoints, time);
        if purpose == Purpose::Serve {
            *writer.journal.write() = Journal::read(&writer.connection)?;
            writer.erase_leftovers();
        }
        let readers = |path| -> Result<_> {
            let idle = (0..READERS).map(|_| file::connect(path, true)).collect::<Result<_>>()?;
            let permits = Arc::new(Semaphore::new(READERS as usize));
            Ok(Arc::new(Readers {
                idle: Mutex::new(idle),
                permits,
                journal: writer.journal.clone(),
            }))
        };
        let readers = served.map(readers).transpose()?;
        let ((jobs, queue), runtime) = (channel(), Handle::current());
        std::thread::Builder::new().name("sqlite".into()).spawn(move || {
            let closer = writer.work(&queue, &commit_sizes, &runtime);
            // Whoever asked to close may open the file again as soon as it hears.
            drop(lock);
            drop(closer);
        })?;
        Ok(Sqlite { jobs, readers, secret })
    }

    async fn ask<T>(&self, job: impl FnOnce(oneshot::Sender<Result<T>>) -> WriterJob) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        // If the thread is gone, so is the job, and `answer` says so.
        let _ = self.jobs.send(job(reply));
        answer.await.map_err(closed)?
    }

    /// Does brief work on the writer's thread, between two commits.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(|reply| WriterJob::Run(Box::new(|writer| drop(reply.send(work(writer)))))).await
    }

    /// Runs a brief transaction of a server's.
    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writes<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(|writer| writer.write(work)).await
    }

    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(Reads<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let Some(readers) = self.readers.clone() else {
            let read =
                |it: &mut Writer| query(Reads { connection: &it.connection, journal: &it.journal });
            return self.run(read).await;
        };
        let permit = readers.permits.clone().acquire_owned().await.map_err(closed)?;
        let read = move || {
            let connection = readers.idle.lock().pop().ok_or(()).map_err(closed)?;
            let answer = query(Reads { connection: &connection, journal: &readers.journal });
            readers.idle.lock().push(connection);
            drop(permit);
            answer
        };
        tokio::task::spawn_blocking(read).await.map_err(closed)?
    }

    async fn select<T: Send + 'static>(
        &self,
        sql: &'static str,
        values: impl Params + Send + 'static,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.read(move |it| rows(it.connection, sql, values, read)).await
    }

    /// Folds all that the journal holds now, with moves committed between the steps.
    async fn fold(&self) -> Result<()> {
        let begin = |writer: &mut Writer| {
            writer.journal.write().begin_fold();
            writer.fold_step((0, 0))
        };
        let mut more = self.run(begin).await?;
        while more {
            more = self.run(|writer| writer.fold_step((0, 0))).await?;
        }
        Ok(())
    }
}

/// Every row of a statement. One that writes commits as its last row is read, so a commit that
/// fails is an error here.
fn rows<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
}

fn blob<'a>(row: &'a Row<'_>, column: usize) -> rusqlite::Result<Option<&'a [u8]>> {
    Ok(row.get_ref(column)?.as_blob_or_null()?)
}

fn owner(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<Digest>> {
    Ok(blob(row, column)?.and_then(Digest::from_slice))
}
