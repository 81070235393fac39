//! Making the schema, or migrating it. Either is one transaction, and so is safe to interrupt.

use deadpool_postgres::Transaction;
use prost::Message;
use tokio_postgres::error::SqlState;

use super::commit::Statements;
use super::connect::Pool;
use super::{bytes, owner};
use crate::store::index::migrated_entries;
use crate::store::{FORMAT, Purpose, Result, StoreError, check_format, random};

/// The advisory lock under which the schema changes: "backnine" in ASCII.
const SCHEMA_LOCK: i64 = 0x6261_636b_6e69_6e65;

/// Gives the store's format and its secret.
pub(super) async fn prepare(pool: &Pool, purpose: Purpose) -> Result<(i32, [u8; 32])> {
    let mut client = pool.get().await?;
    let mut transaction = client.transaction().await?;
    // A large store takes a while to migrate, here or on the node that this one waits for.
    transaction
        .batch_execute("SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0")
        .await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&SCHEMA_LOCK]).await?;
    let sql = "SELECT FROM pg_tables WHERE schemaname = 'backnine' AND tablename = 'service'";
    let fresh = transaction.query_opt(sql, &[]).await?.is_none();
    if fresh {
        if !purpose.creates() {
            return Err(StoreError("the database holds no Backnine store".into()));
        }
        create(&transaction).await?;
    }
    let service = transaction.query_one("SELECT secret, format FROM backnine.service", &[]).await?;
    let mut format = service.try_get(1)?;
    check_format(format)?;
    if format < FORMAT && (fresh || purpose.migrates()) {
        if !fresh {
            tracing::info!("migrating the store from format {format} to format {FORMAT}");
        }
        lock_tables(&mut transaction).await?;
        migrate(&transaction).await?;
        format = FORMAT;
    }
    if purpose == Purpose::Serve {
        advance_match_numbers(&transaction).await?;
    }
    transaction.commit().await?;
    Ok((format, bytes(&service, 0)?))
}

async fn create(transaction: &Transaction<'_>) -> Result<()> {
    // IF NOT EXISTS would ask for the right to make a schema, even where one has been made.
    let sql = "SELECT FROM pg_namespace WHERE nspname = 'backnine'";
    if transaction.query_opt(sql, &[]).await?.is_none() {
        transaction.batch_execute("CREATE SCHEMA backnine").await.map_err(|error| {
            StoreError(format!("cannot create the schema backnine: {}", StoreError::from(error)))
        })?;
    }
    transaction.batch_execute(include_str!("format-1.sql")).await?;
    let sql = "INSERT INTO backnine.service VALUES (1, $1, 0, 0)";
    transaction.execute(sql, &[&&random::<32>()[..]]).await?;
    Ok(())
}

/// Logical replication copies rows but no sequence, so a subscriber would give out numbers again.
async fn advance_match_numbers(transaction: &Transaction<'_>) -> Result<()> {
    let sql = "SELECT setval('backnine.matches_number_seq', max(number)) FROM backnine.matches
               HAVING max(number) > coalesce(pg_sequence_last_value('backnine.matches_number_seq'), 0)";
    Ok(transaction.batch_execute(sql).await?)
}

/// Nodes of format 1 may still be writing, and they take these in more than one order.
async fn lock_tables(transaction: &mut Transaction<'_>) -> Result<()> {
    let sql = "LOCK backnine.heads, backnine.matches, backnine.records, backnine.seatings,
               backnine.bots, backnine.keys, backnine.service";
    loop {
        let attempt = transaction.transaction().await?;
        match attempt.batch_execute(sql).await {
            Ok(()) => return Ok(attempt.commit().await?),
            Err(error) if error.code() == Some(&SqlState::T_R_DEADLOCK_DETECTED) => {
                attempt.rollback().await?;
            }
            Err(error) => return Err(error.into()),
        }
    }
}

async fn migrate(transaction: &Transaction<'_>) -> Result<()> {
    transaction.batch_execute("SET LOCAL idle_in_transaction_session_timeout = '60s'").await?;
    let sql =
        "SELECT number, owner, listed, game, state, ended FROM backnine.matches WHERE state <> 0";
    let old = transaction.query(sql, &[]).await?;
    transaction.batch_execute(include_str!("format-2.sql")).await?;
    // Migrated rows have their maintenance first, newest first.
    let sql = "UPDATE backnine.matches SET entries = new.entries, maintenance = -new.number
               FROM unnest($1::bigint[], $2::bytea[]) new (number, entries) WHERE matches.number = new.number";
    for rows in old.chunks(10_000) {
        let (mut numbers, mut encoded, mut statements) =
            (Vec::new(), Vec::new(), Statements::new(transaction));
        for row in rows {
            let (number, listed, game): (i64, _, _) =
                (row.try_get(0)?, row.try_get(2)?, row.try_get(3)?);
            let entries =
                migrated_entries(owner(row, 1)?, listed, game, row.try_get(4)?, row.try_get(5)?)?;
            statements.books.replace(number, &[], &entries.all);
            numbers.push(number);
            encoded.push(entries.encode_to_vec());
        }
        transaction.execute(sql, &[&numbers, &encoded]).await?;
        statements.finish().await?;
    }
    transaction.execute("UPDATE backnine.service SET format = $1", &[&FORMAT]).await?;
    Ok(())
}
