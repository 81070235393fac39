//! The statements of a transaction, for a batch from the queue.

use std::collections::HashSet;

use deadpool_postgres::Transaction;
use futures_util::future::try_join_all;
use tokio::sync::oneshot;

use super::{bytes, notices};
use crate::store::{Append, MatchId, NewMatch, Notice, Result, StoreError, Summary, Write};

pub(super) type Job = (Write, oneshot::Sender<Result<bool>>);

pub(super) async fn write(
    transaction: &Transaction<'_>,
    batch: &[Job],
) -> Result<HashSet<MatchId>> {
    let (mut creates, mut appends) = (Vec::new(), Vec::new());
    for (write, _) in batch {
        match write {
            Write::Create(new) => creates.push(&**new),
            Write::Append(append) => appends.push(append),
        }
    }
    // Every server takes its locks in the same order, so none waits in a circle.
    creates.sort_by_key(|new| new.id);
    let mut accepted = create(transaction, &creates).await?;
    accepted.extend(append(transaction, &appends).await?);

    let mut told = Vec::new();
    for new in creates.iter().filter(|new| accepted.contains(&new.id)) {
        told.extend(new.bots.iter().map(|bot| Notice::Seated(new.id, bot.clone())));
    }
    for append in appends.iter().filter(|append| accepted.contains(&append.id)) {
        told.push(Notice::Appended(append.id, append.seq));
        if let Some(summary) = &append.summary {
            summarise(transaction, append.id, summary).await?;
        }
    }
    if !told.is_empty() {
        let notify = transaction
            .prepare_cached("SELECT pg_notify('backnine', payload) FROM unnest($1::text[]) payload")
            .await?;
        transaction.execute(&notify, &[&notices::payloads(&told)]).await?;
    }
    Ok(accepted)
}

async fn create(transaction: &Transaction<'_>, creates: &[&NewMatch]) -> Result<HashSet<MatchId>> {
    let sql = "
        WITH new AS (
            INSERT INTO backnine.matches (id, owner, listed, game, state, ended, summary, charter)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO NOTHING RETURNING id, ended),
        head AS (INSERT INTO backnine.heads SELECT id, $9::bigint, $10 FROM new),
        record AS (INSERT INTO backnine.records SELECT id, $9, $11 FROM new WHERE $9 > 0),
        seating AS (INSERT INTO backnine.seatings SELECT id, unnest($12::text[]) FROM new WHERE ended IS NULL)
        SELECT id FROM new";
    let insert = &transaction.prepare_cached(sql).await?;
    // They are sent in order, none waiting for the answer to the one before.
    let mut sent = Vec::new();
    for new in creates {
        sent.push(async move {
            let (owner, summary) = (new.owner.as_ref().map(|owner| &owner.0[..]), &new.summary);
            let (state, ended, seq) =
                (i32::from(summary.state), summary.ended_ms(), i64::from(new.seq));
            let values: super::Values<'_> = &[
                &&new.id.0[..],
                &owner,
                &new.listed,
                &new.game,
                &state,
                &ended,
                &summary.encoded,
                &new.config,
                &seq,
                &new.due,
                &new.records,
                &new.bots,
            ];
            Ok::<_, StoreError>(transaction.query_opt(insert, values).await?.map(|_| new.id))
        });
    }
    Ok(try_join_all(sent).await?.into_iter().flatten().collect())
}

async fn append(transaction: &Transaction<'_>, appends: &[&Append]) -> Result<Vec<MatchId>> {
    if appends.is_empty() {
        return Ok(Vec::new());
    }
    let sql = "
        WITH locked AS MATERIALIZED (SELECT id, seq FROM backnine.heads WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE),
        moved AS (
            UPDATE backnine.heads SET seq = new.seq, due = new.due
            FROM locked JOIN unnest($1::bytea[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bytea[])
                AS new (id, expected, seq, due, data) ON new.id = locked.id AND new.expected = locked.seq
            WHERE heads.id = new.id AND heads.id = ANY($1) RETURNING new.id, new.seq, new.data)
        INSERT INTO backnine.records SELECT * FROM moved RETURNING id";
    let ids: Vec<_> = appends.iter().map(|append| &append.id.0[..]).collect();
    let expected: Vec<_> = appends.iter().map(|append| i64::from(append.expected_seq)).collect();
    let seqs: Vec<_> = appends.iter().map(|append| i64::from(append.seq)).collect();
    let dues: Vec<_> = appends.iter().map(|append| append.due).collect();
    let records: Vec<_> = appends.iter().map(|append| &append.records).collect();
    let rows = transaction
        .query(&transaction.prepare_cached(sql).await?, &[&ids, &expected, &seqs, &dues, &records])
        .await?;
    rows.iter().map(|row| bytes(row, 0).map(MatchId)).collect()
}

/// A match that ends also has its records joined into one row.
async fn summarise(transaction: &Transaction<'_>, id: MatchId, summary: &Summary) -> Result<()> {
    let (id, ended) = (&id.0[..], summary.ended_ms());
    let update = transaction
        .prepare_cached(
            "UPDATE backnine.matches SET state = $2, ended = $3, summary = $4 WHERE id = $1",
        )
        .await?;
    transaction
        .execute(&update, &[&id, &i32::from(summary.state), &ended, &summary.encoded])
        .await?;
    if ended.is_some() {
        let sql = "
            WITH unseated AS (DELETE FROM backnine.seatings WHERE id = $1),
            head AS (SELECT seq FROM backnine.heads WHERE id = $1),
            earlier AS (DELETE FROM backnine.records WHERE id = $1 AND seq < (TABLE head) RETURNING seq, data)
            UPDATE backnine.records SET data = coalesce((SELECT string_agg(data, '' ORDER BY seq) FROM earlier), '') || data
            WHERE id = $1 AND seq = (TABLE head)";
        transaction.execute(&transaction.prepare_cached(sql).await?, &[&id]).await?;
    }
    Ok(())
}
