//! The PostgreSQL store, which any number of servers can share: opening it, and running a statement
//! or a transaction in time.

mod commit;
mod connect;
mod locks;
mod methods;
mod notices;
mod parameters;
mod queue;
mod schema;
mod target;

use std::error::Error;
use std::time::Duration;

use futures_util::future::BoxFuture;
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::{mpsc, oneshot};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use self::commit::Statements;
use self::connect::{Connector, Object, Pool};
pub(super) use self::parameters::is_keyword_list;
use super::{Digest, MatchId, Purpose, Result, StoreError, Write};

/// A database that takes longer than this is unavailable.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The connections for everything but commits and beats.
const CONNECTIONS: usize = 8;

type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

pub(super) struct Postgres {
    connector: Connector,
    pool: Pool,
    /// A connection each for commits and beats, which must not queue behind a flood of reads.
    vital: Pool,
    /// Unbounded, since each match has at most one write under way.
    writes: mpsc::UnboundedSender<commit::Job>,
    format: i32,
    secret: [u8; 32],
}

impl From<tokio_postgres::Error> for StoreError {
    /// Leaves out the server's detail, which can quote a row, and so a hidden card.
    fn from(error: tokio_postgres::Error) -> StoreError {
        StoreError(match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => format!("PostgreSQL: {}", refusal.message()),
            (None, Some(cause)) => format!("PostgreSQL: {error}: {cause}"),
            (None, None) => format!("PostgreSQL: {error}"),
        })
    }
}

impl Postgres {
    pub async fn open(url: &str, purpose: Purpose, commit_sizes: Histogram) -> Result<Postgres> {
        let connector = Connector::new(url, purpose)?;
        let (pool, vital) = (connector.pool(CONNECTIONS)?, connector.pool(2)?);
        let (format, secret) = schema::prepare(&pool, purpose).await?;
        let (writes, queue) = mpsc::unbounded_channel();
        tokio::spawn(queue::work(vital.clone(), queue, commit_sizes));
        Ok(Postgres { connector, pool, vital, writes, format, secret })
    }

    async fn write(&self, write: Write) -> Result<bool> {
        let (reply, answer) = oneshot::channel();
        let _ = self.writes.send((write, reply));
        answer.await.unwrap_or_else(|_| Err(StoreError("the store is closed".into())))
    }

    async fn rows<T>(
        &self,
        sql: &str,
        values: Values<'_>,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        query(&self.pool, sql, values).await?.iter().map(read).collect()
    }

    /// Whether a statement that returns the rows that it changes changed any.
    async fn changes_any(&self, sql: &str, values: Values<'_>) -> Result<bool> {
        Ok(!self.rows(sql, values, |_| Ok(())).await?.is_empty())
    }

    /// Changes matches in a transaction of its own, outside the queue of moves.
    async fn transact<T>(
        &self,
        work: impl for<'a> FnOnce(&'a mut Statements<'_>) -> BoxFuture<'a, Result<T>>,
    ) -> Result<T> {
        let mut client = self.pool.get().await?;
        let committed = async {
            let transaction = client.transaction().await?;
            let mut statements = Statements::new(&transaction);
            let value = work(&mut statements).await?;
            statements.finish().await?;
            transaction.commit().await?;
            Ok(value)
        };
        let outcome = tokio::time::timeout(TIMEOUT, committed).await;
        settle(client, outcome)
    }
}

async fn query(pool: &Pool, sql: &str, values: Values<'_>) -> Result<Vec<Row>> {
    let client = pool.get().await?;
    let rows = async { Ok(client.query(&client.prepare_cached(sql).await?, values).await?) };
    let rows = tokio::time::timeout(TIMEOUT, rows).await;
    settle(client, rows)
}

/// A connection that ran out of time may still be in the middle of its work, so it is dropped.
fn settle<T>(
    client: Object,
    outcome: std::result::Result<Result<T>, tokio::time::error::Elapsed>,
) -> Result<T> {
    outcome.unwrap_or_else(|_| {
        drop(Object::take(client));
        Err(StoreError(format!("PostgreSQL did not answer in {} seconds", TIMEOUT.as_secs())))
    })
}

fn bytes<const N: usize>(row: &Row, column: usize) -> Result<[u8; N]> {
    let value: &[u8] = row.try_get(column)?;
    value
        .try_into()
        .map_err(|_| StoreError(format!("a stored value has {} bytes, not {N}", value.len())))
}

fn match_id(row: &Row) -> Result<MatchId> {
    bytes(row, 0).map(MatchId)
}

fn owner(row: &Row, column: usize) -> Result<Option<Digest>> {
    Ok(row.try_get::<_, Option<&[u8]>>(column)?.and_then(Digest::from_slice))
}
