//! Locking a batch's matches, without waiting for another session.

use std::collections::{HashMap, HashSet};

use deadpool_postgres::Transaction;

use super::commit::Job;
use super::match_id;
use crate::store::index::decode;
use crate::store::{MatchId, Result, Turn};

#[derive(Default)]
pub(super) struct Locks {
    /// The stored matches that this transaction now holds.
    pub heads: HashMap<MatchId, Head>,
    /// The matches that another session holds.
    pub busy: HashSet<MatchId>,
}

/// A match's row in `heads`.
pub(super) struct Head {
    pub seq: i64,
    pub number: i64,
    pub turn: Turn,
}

/// A new match has no row to lock, so it takes an advisory lock on its id.
pub(super) async fn try_lock(transaction: &Transaction<'_>, batch: &[Job]) -> Result<Locks> {
    let sql = "
        WITH locked AS MATERIALIZED (
            SELECT id, seq, number, turn FROM backnine.heads WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED)
        TABLE locked
        UNION ALL SELECT id, NULL, NULL, NULL FROM backnine.heads
            WHERE id = ANY(ARRAY(SELECT unnest($1::bytea[]) EXCEPT SELECT id FROM locked))
        UNION ALL SELECT id, NULL, NULL, NULL FROM unnest($2::bytea[]) id
            WHERE NOT pg_try_advisory_xact_lock(hashtextextended(id::text, 0))";
    let ids = |creates: bool| -> Vec<Vec<u8>> {
        let writes = batch.iter().filter(|(write, _)| write.is_create() == creates);
        writes.map(|(write, _)| write.id().0.into()).collect()
    };
    let (statement, mut locks) = (transaction.prepare_cached(sql).await?, Locks::default());
    for row in transaction.query(&statement, &[&ids(false), &ids(true)]).await? {
        if let Some(seq) = row.try_get(1)? {
            let head = Head { seq, number: row.try_get(2)?, turn: decode(row.try_get(3)?) };
            locks.heads.insert(match_id(&row)?, head);
        } else {
            locks.busy.insert(match_id(&row)?);
        }
    }
    Ok(locks)
}
