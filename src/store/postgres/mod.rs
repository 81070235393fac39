//! The PostgreSQL store, which any number of servers can share.

mod commit;
mod connect;
mod notices;
mod parameters;
mod queue;
mod schema;
mod target;

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::{mpsc, oneshot};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use self::connect::{Connector, Object, Pool};
use super::rows::keys_sql;
use super::{
    Append, BotRow, DOWNTIME_MS, Digest, Filter, KeyRow, MatchId, NewMatch, Notice, Purpose,
    Result, Store, StoreError, Stored, Write, tombstone_ended_ms,
};

/// A database that takes longer than this is unavailable.
const PATIENCE: Duration = Duration::from_secs(10);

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
    async fn changes(&self, sql: &str, values: Values<'_>) -> Result<bool> {
        Ok(!self.rows(sql, values, |_| Ok(())).await?.is_empty())
    }

    /// Turns the matches that a clause picks into tombstones that end at `$1`, and deletes the tombstones
    /// that it picks.
    async fn delete_where(&self, clause: &str, values: Values<'_>) -> Result<Vec<MatchId>> {
        let sql = format!(
            "WITH picked AS MATERIALIZED (SELECT id, state FROM backnine.matches WHERE {clause}),
             lapsed AS (DELETE FROM backnine.matches WHERE id = ANY(ARRAY(SELECT id FROM picked WHERE state = 0))),
             gone AS (UPDATE backnine.matches
                 SET owner = NULL, listed = false, game = '', state = 0, ended = $1, summary = '', charter = ''
                 WHERE id = ANY(ARRAY(SELECT id FROM picked WHERE state <> 0)) RETURNING id),
             heads AS (DELETE FROM backnine.heads WHERE id = ANY(ARRAY(TABLE gone))),
             records AS (DELETE FROM backnine.records WHERE id = ANY(ARRAY(TABLE gone))),
             aliases AS (DELETE FROM backnine.aliases WHERE id = ANY(ARRAY(TABLE gone))),
             seatings AS (DELETE FROM backnine.seatings WHERE id = ANY(ARRAY(TABLE gone)))
             SELECT id FROM picked"
        );
        self.rows(&sql, values, match_id).await
    }
}

async fn query(pool: &Pool, sql: &str, values: Values<'_>) -> Result<Vec<Row>> {
    let client = pool.get().await?;
    let rows = async { Ok(client.query(&client.prepare_cached(sql).await?, values).await?) };
    let rows = tokio::time::timeout(PATIENCE, rows).await;
    settle(client, rows)
}

/// A connection that ran out of time may still be in the middle of its work, so it is dropped.
fn settle<T>(
    client: Object,
    outcome: std::result::Result<Result<T>, tokio::time::error::Elapsed>,
) -> Result<T> {
    outcome.unwrap_or_else(|_| {
        drop(Object::take(client));
        Err(StoreError(format!("PostgreSQL did not answer in {} seconds", PATIENCE.as_secs())))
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

fn pair<A, B>(row: &Row) -> Result<(A, B)>
where
    A: tokio_postgres::types::FromSqlOwned,
    B: tokio_postgres::types::FromSqlOwned,
{
    Ok((row.try_get(0)?, row.try_get(1)?))
}

#[async_trait]
impl Store for Postgres {
    fn is_shared(&self) -> bool {
        true
    }

    fn secret(&self) -> [u8; 32] {
        self.secret
    }

    async fn create(&self, new: NewMatch) -> Result<bool> {
        self.write(Write::Create(Box::new(new))).await
    }

    async fn append(&self, append: Append) -> Result<bool> {
        self.write(Write::Append(append)).await
    }

    async fn load(&self, id: MatchId, after_seq: u32) -> Result<Option<Stored>> {
        let sql = "SELECT charter, coalesce((SELECT string_agg(data, '' ORDER BY seq) FROM backnine.records
                   WHERE id = $1 AND seq > $2), '') FROM backnine.matches WHERE id = $1 AND state <> 0";
        let mut rows = self.rows(sql, &[&&id.0[..], &i64::from(after_seq)], pair).await?;
        Ok(rows.pop().map(|(config, records)| Stored { config, records }))
    }

    async fn last_seqs(&self, ids: Vec<MatchId>) -> Result<Vec<(MatchId, u32)>> {
        let ids: Vec<_> = ids.iter().map(|id| &id.0[..]).collect();
        let read = |row: &Row| Ok((match_id(row)?, row.try_get::<_, i64>(1)? as u32));
        self.rows("SELECT id, seq FROM backnine.heads WHERE id = ANY($1)", &[&ids], read).await
    }

    async fn list(&self, filter: Filter) -> Result<Vec<(i64, Vec<u8>)>> {
        let state = filter.state_sql();
        let page = |whose| {
            format!(
                "(SELECT number, summary FROM backnine.matches WHERE {whose} AND {state}
                 AND number < $2 AND ($3::text IS NULL OR game = $3) ORDER BY number DESC LIMIT $4)"
            )
        };
        let sql = format!(
            "{} UNION {} ORDER BY number DESC LIMIT $4",
            page(filter.shown_sql()),
            page("owner = $1")
        );
        let owner = filter.owner.as_ref().map(|owner| &owner.0[..]);
        self.rows(&sql, &[&owner, &filter.before, &filter.game, &i64::from(filter.limit)], pair)
            .await
    }

    async fn count_live(&self) -> Result<Vec<(Option<Digest>, u32)>> {
        let sql = "SELECT owner, count(*) FROM backnine.matches WHERE ended IS NULL GROUP BY owner";
        let read = |row: &Row| {
            let (owner, count): (Option<Vec<u8>>, i64) = pair(row)?;
            Ok((owner.as_deref().and_then(Digest::from_slice), count as u32))
        };
        self.rows(sql, &[], read).await
    }

    async fn delete(&self, id: MatchId) -> Result<()> {
        let one = "id = $2 AND state <> 0 FOR UPDATE";
        self.delete_where(one, &[&tombstone_ended_ms(), &&id.0[..]]).await.map(drop)
    }

    async fn prune(&self, ended_before_ms: i64, limit: u32) -> Result<Vec<MatchId>> {
        let old = "ended < $2 LIMIT $3 FOR UPDATE SKIP LOCKED";
        self.delete_where(old, &[&tombstone_ended_ms(), &ended_before_ms, &i64::from(limit)]).await
    }

    async fn claim_due(&self, due_by: i64, until: i64, limit: u32) -> Result<Vec<MatchId>> {
        let sql = "UPDATE backnine.heads SET due = $1 WHERE id = ANY(ARRAY(
                   SELECT id FROM backnine.heads WHERE due <= $2 ORDER BY due LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED)) RETURNING id";
        self.rows(sql, &[&until, &due_by, &i64::from(limit)], match_id).await
    }

    async fn heartbeat(&self, resumed: bool) -> Result<i64> {
        // A beat that waited for another's lock can be the earlier of the two, hence `greatest`.
        let sql = "UPDATE backnine.service
                   SET time = time + CASE WHEN NOT $1 AND now - beat BETWEEN 0 AND $2 THEN now - beat ELSE 0 END,
                       beat = CASE WHEN beat - now > $2 THEN now ELSE greatest(beat, now) END
                   FROM (SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now) clock RETURNING time";
        let row = query(&self.vital, sql, &[&resumed, &DOWNTIME_MS]).await?.pop();
        Ok(row.ok_or_else(|| StoreError("the table `service` is empty".into()))?.try_get(0)?)
    }

    async fn advance_time(&self, ms: i64) -> Result<()> {
        query(&self.vital, "UPDATE backnine.service SET time = time + $1", &[&ms]).await.map(drop)
    }

    async fn alias(&self, key: Digest) -> Result<Option<MatchId>> {
        let sql = "SELECT id FROM backnine.aliases WHERE key = $1";
        Ok(self.rows(sql, &[&&key.0[..]], match_id).await?.pop())
    }

    async fn swap_alias(
        &self,
        key: Digest,
        expected: Option<MatchId>,
        new: MatchId,
    ) -> Result<Option<MatchId>> {
        let sql = "INSERT INTO backnine.aliases VALUES ($1, $3) ON CONFLICT (key) DO UPDATE
                   SET id = CASE WHEN aliases.id = $2 THEN $3 ELSE aliases.id END RETURNING id";
        let expected = expected.as_ref().map(|id| &id.0[..]);
        Ok(self.rows(sql, &[&&key.0[..], &expected, &&new.0[..]], match_id).await?.pop())
    }

    async fn claim_bot(&self, bot: BotRow) -> Result<bool> {
        let sql = "INSERT INTO backnine.bots VALUES ($1, $2, $3, $4, $5) ON CONFLICT (name)
                   DO UPDATE SET games = $3, stream = $4, seen = $5 WHERE bots.owner = $2 RETURNING 1";
        self.changes(sql, &[&bot.name, &&bot.owner.0[..], &bot.games, &bot.stream, &bot.seen]).await
    }

    async fn touch_bots(
        &self,
        streams: Vec<(String, i64)>,
        seen: i64,
    ) -> Result<Vec<(String, i64)>> {
        let sql = "UPDATE backnine.bots SET seen = $1
                   WHERE (name, stream) IN (SELECT * FROM unnest($2::text[], $3::bigint[])) RETURNING name, stream";
        let (names, streams): (Vec<_>, Vec<_>) = streams.into_iter().unzip();
        self.rows(sql, &[&seen, &names, &streams], pair).await
    }

    async fn bots(&self, from: String, limit: u32) -> Result<Vec<BotRow>> {
        let sql = "SELECT name, games, owner, stream, seen FROM backnine.bots WHERE name >= $1 ORDER BY name LIMIT $2";
        let read = |row: &Row| {
            let (name, games) = pair(row)?;
            Ok(BotRow {
                name,
                games,
                owner: Digest(bytes(row, 2)?),
                stream: row.try_get(3)?,
                seen: row.try_get(4)?,
            })
        };
        self.rows(sql, &[&from, &i64::from(limit)], read).await
    }

    async fn seatings(&self, bot: String) -> Result<Vec<MatchId>> {
        self.rows("SELECT id FROM backnine.seatings WHERE bot = $1", &[&bot], match_id).await
    }

    async fn stored_bytes(&self) -> Result<Vec<(Option<Digest>, u64)>> {
        let sql = "SELECT owner, sum(bytes)::bigint FROM (
                   SELECT owner, length(charter) AS bytes FROM backnine.matches
                   UNION ALL SELECT owner, length(data) FROM backnine.matches JOIN backnine.records USING (id)
                   UNION ALL SELECT owner, octet_length(name || array_to_string(games, ' ')) FROM backnine.bots
                   ) sizes GROUP BY owner";
        let read = |row: &Row| {
            let (owner, bytes): (Option<Vec<u8>>, i64) = pair(row)?;
            Ok((owner.as_deref().and_then(Digest::from_slice), bytes as u64))
        };
        self.rows(sql, &[], read).await
    }

    async fn add_account(&self, name: String, key: Digest, now_ms: i64) -> Result<bool> {
        let sql = "INSERT INTO backnine.keys VALUES ($1, $2, $3, false) ON CONFLICT DO NOTHING RETURNING 1";
        self.changes(sql, &[&name, &&key.0[..], &now_ms]).await
    }

    async fn rotate_key(
        &self,
        name: String,
        key: Digest,
        now_ms: i64,
        expires_ms: i64,
    ) -> Result<bool> {
        let sql = "WITH replaced AS (UPDATE backnine.keys SET expires = least(expires, $4) WHERE name = $1)
                   INSERT INTO backnine.keys SELECT name, $2, $3, false, digest FROM backnine.keys
                   WHERE name = $1 AND account IS NULL RETURNING 1";
        self.changes(sql, &[&name, &&key.0[..], &now_ms, &expires_ms]).await
    }

    async fn revoke_keys(&self, name: String) -> Result<bool> {
        let sql = "UPDATE backnine.keys SET revoked = TRUE WHERE name = $1 RETURNING 1";
        self.changes(sql, &[&name]).await
    }

    async fn keys(&self) -> Result<Vec<KeyRow>> {
        let read = |row: &Row| {
            let (name, created_ms) = pair(row)?;
            Ok(KeyRow {
                name,
                created_ms,
                digest: Digest(bytes(row, 2)?),
                account: Digest(bytes(row, 3)?),
                expires_ms: row.try_get(4)?,
                revoked: row.try_get(5)?,
            })
        };
        self.rows(&keys_sql("backnine.keys", self.format), &[], read).await
    }

    async fn backup(&self, _: &Path) -> Result<()> {
        Err(StoreError(
            "PostgreSQL has its own tool, which is safe while serving: pg_dump --schema backnine"
                .into(),
        ))
    }

    fn listen(&self) -> Option<mpsc::Receiver<Notice>> {
        Some(notices::listen(self.connector.clone()))
    }

    async fn close(&self) {
        self.pool.close();
        self.vital.close();
    }
}
