//! The queue of writes: all that arrived during the commit before share one transaction.
//!
//! A transaction never waits for a match that another node is writing, since that node may have
//! frozen. The match's write stays in the queue, and the others go ahead.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::commit::{Job, write};
use super::connect::Pool;
use super::locks::try_lock;
use super::{TIMEOUT, settle};
use crate::store::batch::{BatchRoom, MAX_BATCH};
use crate::store::{MatchId, Result, StoreError};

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
            let fits = (creates < MAX_CREATES || !write.is_create())
                && room.admits(write)
                && seen.insert(write.id());
            creates += usize::from(fits && write.is_create());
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

/// Commits the batch, but for the writes that it moves to `held`. Gives the matches that took theirs.
async fn commit(
    pool: &Pool,
    batch: &mut Vec<Job>,
    held: &mut Vec<Job>,
) -> Result<HashSet<MatchId>> {
    let mut client = pool.get().await?;
    let committed = async {
        let transaction = client.transaction().await?;
        let locks = try_lock(&transaction, batch).await?;
        held.extend(batch.extract_if(.., |(write, _)| locks.busy.contains(&write.id())));
        let accepted = write(&transaction, batch, &locks.heads).await?;
        transaction.commit().await?;
        Ok(accepted)
    };
    let outcome = timeout(TIMEOUT, committed).await;
    settle(client, outcome)
}
