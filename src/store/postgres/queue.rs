//! The queue of writes: all that arrived during the commit before share one transaction.
//!
//! A transaction never waits for a match that another node is writing, since that node may have
//! frozen. The match's write stays in the queue, and the others go ahead.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use deadpool_postgres::Transaction;
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::commit::{Job, write};
use super::connect::Pool;
use super::{TIMEOUT, match_id, settle};
use crate::store::batch::{BatchRoom, MAX_BATCH};
use crate::store::{MatchId, Result, StoreError, Write};

/// How soon a match that another node holds is tried again.
const RETRY: Duration = Duration::from_millis(10);

/// The most new matches in one transaction. Each takes a place in the database's table of locks.
const MAX_CREATES: usize = 256;

pub(super) async fn work(
    pool: Pool,
    mut queue: mpsc::UnboundedReceiver<Job>,
    commit_sizes: Histogram,
) {
    let (mut jobs, mut held) = (Vec::new(), Vec::new());
    let mut held_since: HashMap<MatchId, Instant> = HashMap::new();
    loop {
        let room = MAX_BATCH.saturating_sub(held.len()).max(1);
        if jobs.is_empty() && !held.is_empty() {
            let _ = timeout(RETRY, queue.recv_many(&mut jobs, room)).await;
        } else if jobs.is_empty() && queue.recv_many(&mut jobs, room).await == 0 {
            return;
        }
        jobs.extend(std::iter::from_fn(|| queue.try_recv().ok()));
        jobs.splice(..0, held.drain(..));
        // A statement writes to a match once, so a second write waits for the next transaction.
        let (mut seen, mut creates, mut room) = (HashSet::new(), 0, BatchRoom::default());
        let fits = |(write, _): &mut Job| {
            let fits = (creates < MAX_CREATES || !is_create(write))
                && room.admits(write)
                && seen.insert(write.id());
            creates += usize::from(fits && is_create(write));
            fits
        };
        let mut batch: Vec<Job> = jobs.extract_if(.., fits).collect();
        let outcome = commit(&pool, &mut batch, &mut held).await;
        if !batch.is_empty() {
            commit_sizes.observe(batch.len() as f64);
        }
        for (write, reply) in batch {
            let accepted = outcome.as_ref().map(|accepted| accepted.contains(&write.id()));
            let _ = reply.send(accepted.map_err(Clone::clone));
        }

        let since = |id| (id, held_since.get(&id).copied().unwrap_or_else(Instant::now));
        held_since = held.iter().map(|(write, _)| since(write.id())).collect();
        let is_late = |(write, _): &mut Job| held_since[&write.id()].elapsed() > TIMEOUT;
        for (write, reply) in held.extract_if(.., is_late) {
            let error = format!("another session of PostgreSQL keeps match {} locked", write.id());
            let _ = reply.send(Err(StoreError(error)));
        }
    }
}

fn is_create(write: &Write) -> bool {
    matches!(write, Write::Create(_))
}

/// Commits the batch, but for the writes that it moves to `held`. Gives the matches that took theirs.
async fn commit(
    pool: &Pool,
    batch: &mut Vec<Job>,
    held: &mut Vec<Job>,
) -> Result<HashSet<MatchId>> {
    let mut client = pool.get().await?;
    let committed = async {
        let transaction = client.transaction().await?;
        let busy = try_lock(&transaction, batch).await?;
        held.extend(batch.extract_if(.., |(write, _)| busy.contains(&write.id())));
        let accepted = write(&transaction, batch).await?;
        transaction.commit().await?;
        Ok(accepted)
    };
    let outcome = timeout(TIMEOUT, committed).await;
    settle(client, outcome)
}

/// Locks the batch's matches, and gives those that another session holds. A new match has no row to
/// lock, so it takes an advisory lock on its id.
async fn try_lock(transaction: &Transaction<'_>, batch: &[Job]) -> Result<HashSet<MatchId>> {
    let sql = "
        WITH locked AS MATERIALIZED (
            SELECT id FROM backnine.heads WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED)
        SELECT id FROM backnine.heads
            WHERE id = ANY(ARRAY(SELECT unnest($1::bytea[]) EXCEPT TABLE locked))
        UNION ALL SELECT id FROM unnest($2::bytea[]) id
            WHERE NOT pg_try_advisory_xact_lock(hashtextextended(id::text, 0))";
    let ids = |creates: bool| -> Vec<Vec<u8>> {
        let writes = batch.iter().filter(|(write, _)| is_create(write) == creates);
        writes.map(|(write, _)| write.id().0.into()).collect()
    };
    let statement = transaction.prepare_cached(sql).await?;
    transaction.query(&statement, &[&ids(false), &ids(true)]).await?.iter().map(match_id).collect()
}
