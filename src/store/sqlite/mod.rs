//! The SQLite store, on a file or in memory. One thread owns the connection, and commits together
//! all the writes that arrived during the commit before.

mod file;
mod journal;

use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};

use async_trait::async_trait;
use prometheus_client::metrics::histogram::Histogram;
use rusqlite::{Connection, Params, Row, params};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use self::journal::Database;
use super::rows::keys_sql;
use super::{
    Append, BotRow, DOWNTIME_MS, Digest, Filter, KeyRow, MAX_BATCH, MatchId, NewMatch, Notice,
    Purpose, Result, Store, StoreError, Stored, Write,
};
use crate::proto::Timestamp;

/// After a commit of this many writes, the next waits this long for more. A sync costs as much CPU
/// as several moves, so under load fewer are faster; a lone match never waits.
const CROWD: usize = 4;
const GATHER: std::time::Duration = std::time::Duration::from_micros(150);

/// Queries run for this long, or for one query, before the writes that wait are committed.
const QUERY_TIME: std::time::Duration = std::time::Duration::from_micros(500);

pub(super) struct Sqlite {
    /// Unbounded, since each match has at most one write under way, and each caller one query.
    jobs: Sender<Job>,
    secret: [u8; 32],
}

enum Job {
    Write(Write, oneshot::Sender<Result<bool>>),
    Run(Box<dyn FnOnce(&mut Database) + Send>),
    Close(oneshot::Sender<()>),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> StoreError {
        StoreError(error.to_string())
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> StoreError {
        StoreError(error.to_string())
    }
}

impl Sqlite {
    pub fn open(path: Option<&Path>, purpose: Purpose, commit_sizes: Histogram) -> Result<Sqlite> {
        let (connection, lock) = file::open(path, purpose)?;
        let secret = connection.query_row("SELECT secret FROM service", [], |row| row.get(0))?;
        let ((jobs, queue), runtime) = (channel(), Handle::current());
        std::thread::Builder::new().name("sqlite".into()).spawn(move || {
            let closer = work(Database::new(connection), &queue, &commit_sizes, &runtime);
            // Whoever asked to close may open the file again as soon as it hears.
            drop(lock);
            drop(closer);
        })?;
        Ok(Sqlite { jobs, secret })
    }

    async fn ask<T>(&self, job: impl FnOnce(oneshot::Sender<Result<T>>) -> Job) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        // If the thread is gone, so is the job, and `answer` says so.
        let _ = self.jobs.send(job(reply));
        answer.await.unwrap_or_else(|_| Err(StoreError("the store is closed".into())))
    }

    async fn run<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(|reply| Job::Run(Box::new(|database| drop(reply.send(query(database)))))).await
    }
}

fn work(
    mut database: Database,
    queue: &Receiver<Job>,
    commit_sizes: &Histogram,
    runtime: &Handle,
) -> Option<oneshot::Sender<()>> {
    let (mut writes, mut replies, mut closer) = (Vec::new(), Vec::new(), None);
    let (mut crowded, mut queries) = (false, std::collections::VecDeque::new());
    while closer.is_none() || !queries.is_empty() {
        let first = if queries.is_empty() { Some(queue.recv().ok()?) } else { None };
        if crowded {
            std::thread::sleep(GATHER);
        }
        for job in first.into_iter().chain(queue.try_iter()).take(MAX_BATCH) {
            match job {
                Job::Write(write, reply) => {
                    writes.push(write);
                    replies.push(reply);
                }
                Job::Run(query) => queries.push_back(query),
                Job::Close(reply) => closer = Some(reply),
            }
        }
        crowded = writes.len() >= CROWD;
        if !writes.is_empty() {
            commit_sizes.observe(writes.len() as f64);
            let outcome = database.commit(writes.drain(..));
            let (alone, replies) = (replies.len() == 1, std::mem::take(&mut replies));
            let answer = move || {
                for (index, reply) in replies.into_iter().enumerate() {
                    let accepted = outcome.as_ref().map(|accepted| accepted[index]);
                    let _ = reply.send(accepted.map_err(Clone::clone));
                }
            };
            // From this thread, each reply could have to wake the runtime anew.
            if alone { answer() } else { drop(runtime.spawn(async { answer() })) }
        }
        let began = std::time::Instant::now();
        while let Some(query) = queries.pop_front() {
            query(&mut database);
            if began.elapsed() >= QUERY_TIME {
                break;
            }
        }
    }
    closer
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

fn match_id(row: &Row<'_>) -> rusqlite::Result<MatchId> {
    row.get(0).map(MatchId)
}

#[async_trait]
impl Store for Sqlite {
    fn is_shared(&self) -> bool {
        false
    }

    fn secret(&self) -> [u8; 32] {
        self.secret
    }

    async fn create(&self, new: NewMatch) -> Result<bool> {
        self.ask(|reply| Job::Write(Write::Create(Box::new(new)), reply)).await
    }

    async fn append(&self, append: Append) -> Result<bool> {
        self.ask(|reply| Job::Write(Write::Append(append), reply)).await
    }

    async fn load(&self, id: MatchId, after_seq: u32) -> Result<Option<Stored>> {
        self.run(move |database| database.load(id, after_seq)).await
    }

    async fn last_seqs(&self, ids: Vec<MatchId>) -> Result<Vec<(MatchId, u32)>> {
        self.run(move |database| {
            database.fold()?;
            let last = |id| Ok(journal::find(&database.connection, id)?.map(|(_, seq)| (id, seq)));
            ids.into_iter().map(last).filter_map(Result::transpose).collect()
        })
        .await
    }

    async fn list(&self, filter: Filter) -> Result<Vec<(i64, Vec<u8>)>> {
        let state = filter.state_sql();
        let page = |whose| {
            format!(
                "SELECT * FROM (SELECT number, summary FROM matches WHERE {whose} AND {state}
                 AND number < ?2 AND (?3 IS NULL OR game = ?3) ORDER BY number DESC LIMIT ?4)"
            )
        };
        let sql = format!(
            "{} UNION {} ORDER BY number DESC LIMIT ?4",
            page(filter.shown_sql()),
            page("owner = ?1")
        );
        let values = (filter.owner.map(|owner| owner.0), filter.before, filter.game, filter.limit);
        self.run(move |database| rows(&database.connection, &sql, values, |row| row.try_into()))
            .await
    }

    async fn count_live(&self) -> Result<Vec<(Option<Digest>, u32)>> {
        let sql = "SELECT owner, count(*) FROM matches WHERE ended IS NULL GROUP BY owner";
        let read = |row: &Row<'_>| Ok((row.get::<_, Option<_>>(0)?.map(Digest), row.get(1)?));
        self.run(move |database| rows(&database.connection, sql, [], read)).await
    }

    async fn delete(&self, id: MatchId) -> Result<()> {
        self.run(move |database| database.delete_where("id = ? AND state <> 0", [id.0]).map(drop))
            .await
    }

    async fn prune(&self, ended_before_ms: i64, limit: u32) -> Result<Vec<MatchId>> {
        let old = "number IN (SELECT number FROM matches WHERE ended < ? LIMIT ?)";
        self.run(move |database| database.delete_where(old, (ended_before_ms, limit))).await
    }

    async fn claim_due(&self, due_by: i64, until: i64, limit: u32) -> Result<Vec<MatchId>> {
        let sql = "UPDATE matches SET due = ? WHERE number IN
                   (SELECT number FROM matches WHERE due <= ? ORDER BY due LIMIT ?) RETURNING id";
        self.run(move |database| {
            database.fold()?;
            rows(&database.connection, sql, (until, due_by, limit), match_id)
        })
        .await
    }

    async fn heartbeat(&self, resumed: bool) -> Result<i64> {
        let sql = "UPDATE service SET time = time + iif(NOT ?2 AND ?1 - beat BETWEEN 0 AND ?3, ?1 - beat, 0), beat = ?1 RETURNING time";
        self.run(move |database| {
            let times = rows(
                &database.connection,
                sql,
                (Timestamp::now().millis(), resumed, DOWNTIME_MS),
                |row| row.get(0),
            )?;
            times.first().copied().ok_or_else(|| StoreError("the table `service` is empty".into()))
        })
        .await
    }

    async fn advance_time(&self, ms: i64) -> Result<()> {
        let sql = "UPDATE service SET time = time + ?";
        self.run(move |database| Ok(database.connection.execute(sql, [ms]).map(drop)?)).await
    }

    async fn alias(&self, key: Digest) -> Result<Option<MatchId>> {
        let sql = "SELECT id FROM aliases WHERE key = ?";
        self.run(move |database| Ok(rows(&database.connection, sql, [key.0], match_id)?.pop()))
            .await
    }

    async fn swap_alias(
        &self,
        key: Digest,
        expected: Option<MatchId>,
        new: MatchId,
    ) -> Result<Option<MatchId>> {
        let sql = "INSERT INTO aliases VALUES (?1, ?3)
                   ON CONFLICT (key) DO UPDATE SET id = iif(id = ?2, ?3, id) RETURNING id";
        let values = (key.0, expected.map(|id| id.0), new.0);
        self.run(move |database| Ok(rows(&database.connection, sql, values, match_id)?.pop())).await
    }

    async fn claim_bot(&self, bot: BotRow) -> Result<bool> {
        let sql = "INSERT INTO bots VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (name) DO UPDATE SET games = ?3, stream = ?4, seen = ?5 WHERE owner = ?2";
        let values = (bot.name, bot.owner.0, bot.games.join("\n"), bot.stream, bot.seen);
        self.run(move |database| Ok(database.connection.execute(sql, values)? == 1)).await
    }

    async fn touch_bots(
        &self,
        streams: Vec<(String, i64)>,
        seen: i64,
    ) -> Result<Vec<(String, i64)>> {
        self.run(move |database| {
            let transaction = database.connection.transaction()?;
            let mut current = Vec::new();
            for (name, stream) in streams {
                let mut touch = transaction
                    .prepare_cached("UPDATE bots SET seen = ? WHERE name = ? AND stream = ?")?;
                if touch.execute(params![seen, name, stream])? == 1 {
                    current.push((name, stream));
                }
            }
            transaction.commit()?;
            Ok(current)
        })
        .await
    }

    async fn bots(&self, from: String, limit: u32) -> Result<Vec<BotRow>> {
        let sql = "SELECT name, owner, games, stream, seen FROM bots WHERE name >= ? ORDER BY name LIMIT ?";
        let read = |row: &Row<'_>| {
            let (name, owner, games, stream, seen): (_, _, String, _, _) = row.try_into()?;
            Ok(BotRow {
                name,
                owner: Digest(owner),
                games: games.lines().map(Into::into).collect(),
                stream,
                seen,
            })
        };
        self.run(move |database| rows(&database.connection, sql, (from, limit), read)).await
    }

    async fn seatings(&self, bot: String) -> Result<Vec<MatchId>> {
        let sql =
            "SELECT id FROM seatings JOIN matches ON number = match WHERE bot = ? ORDER BY match";
        self.run(move |database| rows(&database.connection, sql, [bot], match_id)).await
    }

    async fn stored_bytes(&self) -> Result<Vec<(Option<Digest>, u64)>> {
        let sql = "SELECT owner, sum(bytes) FROM (
                   SELECT owner, length(data) AS bytes FROM matches JOIN records ON match = number
                   UNION ALL SELECT owner, octet_length(name || games) FROM bots) GROUP BY owner";
        let read = |row: &Row<'_>| {
            Ok((row.get::<_, Option<_>>(0)?.map(Digest), row.get::<_, i64>(1)? as u64))
        };
        self.run(move |database| rows(&database.connection, sql, [], read)).await
    }

    async fn add_account(&self, name: String, key: Digest, now_ms: i64) -> Result<bool> {
        let sql = "INSERT INTO keys (name, digest, created, revoked) VALUES (?, ?, ?, FALSE)
                   ON CONFLICT DO NOTHING";
        self.run(move |database| Ok(database.connection.execute(sql, (name, key.0, now_ms))? == 1))
            .await
    }

    async fn rotate_key(
        &self,
        name: String,
        key: Digest,
        now_ms: i64,
        expires_ms: i64,
    ) -> Result<bool> {
        let replace = "UPDATE keys SET expires = min(coalesce(expires, ?2), ?2) WHERE name = ?1";
        let add = "INSERT INTO keys SELECT name, ?2, ?3, FALSE, digest, NULL FROM keys
                   WHERE name = ?1 AND account IS NULL";
        self.run(move |database| {
            let transaction = database.connection.transaction()?;
            transaction.execute(replace, (&name, expires_ms))?;
            let added = transaction.execute(add, (&name, key.0, now_ms))?;
            transaction.commit()?;
            Ok(added == 1)
        })
        .await
    }

    async fn revoke_keys(&self, name: String) -> Result<bool> {
        let sql = "UPDATE keys SET revoked = TRUE WHERE name = ?";
        self.run(move |database| Ok(database.connection.execute(sql, [name])? > 0)).await
    }

    async fn keys(&self) -> Result<Vec<KeyRow>> {
        let read = |row: &Row<'_>| {
            let (name, created_ms, digest, account, expires_ms, revoked) = row.try_into()?;
            let (digest, account) = (Digest(digest), Digest(account));
            Ok(KeyRow { name, digest, account, created_ms, expires_ms, revoked })
        };
        self.run(move |database| {
            let sql = keys_sql("keys", file::format(&database.connection)?);
            rows(&database.connection, &sql, [], read)
        })
        .await
    }

    async fn backup(&self, to: &Path) -> Result<()> {
        let to = to.to_owned();
        self.run(move |database| {
            let failed = |error| StoreError(format!("{}: {error}", to.display()));
            if !file::create_private(&to).map_err(failed)? {
                return Err(failed(StoreError("it exists; name a new file".into())));
            }
            // VACUUM INTO reads one snapshot, where the backup API starts again at every write.
            let copy = || {
                let to = to.canonicalize()?;
                database.connection.execute("VACUUM INTO ?", [to.to_string_lossy()])?;
                std::fs::File::options().write(true).open(&to)?.sync_all()?;
                // The new file's name is not durable until its folder is.
                std::fs::File::open(to.with_file_name("."))?.sync_all()?;
                Ok(())
            };
            copy().inspect_err(|_| drop(std::fs::remove_file(&to))).map_err(failed)
        })
        .await
    }

    fn listen(&self) -> Option<mpsc::Receiver<Notice>> {
        None
    }

    async fn close(&self) {
        let (reply, closed) = oneshot::channel();
        let _ = self.jobs.send(Job::Close(reply));
        let _ = closed.await;
    }
}
