//! The methods of [`Store`], as statements for PostgreSQL.

use std::path::Path;

use async_trait::async_trait;
use tokio::sync::mpsc;
use tokio_postgres::Row;

use super::{Postgres, bytes, match_id, notices, owner, query};
use crate::store::index::decode;
use crate::store::rows::keys_sql;
use crate::store::{
    Append, BotRow, DOWNTIME_MS, Digest, KeyRow, ListPosition, Maintenance, MatchId, MatchRow,
    NewMatch, Notice, Result, Scan, Store, StoreError, Stored, Write,
};

/// A query for [`match_row`], of `heads` and `matches`.
const ROW: &str = "SELECT matches.id, matches.number, matches.owner, CASE WHEN state <> 0 THEN summary END, entries, turn";

fn match_row(row: &Row) -> Result<MatchRow> {
    Ok(MatchRow {
        id: match_id(row)?,
        number: row.try_get(1)?,
        owner: owner(row, 2)?,
        summary: row.try_get(3)?,
        entries: decode(row.try_get(4)?),
        turn: decode(row.try_get(5)?),
    })
}

fn service_time(mut rows: Vec<Row>) -> Result<i64> {
    Ok(rows.pop().ok_or_else(|| StoreError("the table `service` is empty".into()))?.try_get(0)?)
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
        let config = if self.format == 1 { "charter" } else { "config" };
        let sql = format!(
            "SELECT {config}, coalesce((SELECT string_agg(data, '' ORDER BY seq) FROM backnine.records
             WHERE id = $1 AND seq > $2), '') FROM backnine.matches WHERE id = $1 AND state <> 0"
        );
        let mut rows = self.rows(&sql, &[&&id.0[..], &i64::from(after_seq)], pair).await?;
        Ok(rows.pop().map(|(config, records)| Stored { config, records }))
    }

    async fn last_seqs(&self, ids: Vec<MatchId>) -> Result<Vec<(MatchId, u32)>> {
        let ids: Vec<_> = ids.iter().map(|id| &id.0[..]).collect();
        let read = |row: &Row| Ok((match_id(row)?, row.try_get::<_, i64>(1)? as u32));
        self.rows(
            "SELECT id, seq FROM backnine.heads WHERE id = ANY($1) AND seq >= 0",
            &[&ids],
            read,
        )
        .await
    }

    async fn owner(&self, id: MatchId) -> Result<Option<Digest>> {
        let sql = "SELECT owner FROM backnine.matches WHERE id = $1";
        Ok(self.rows(sql, &[&&id.0[..]], |row| owner(row, 0)).await?.pop().flatten())
    }

    async fn scan(&self, scan: Scan) -> Result<Vec<(ListPosition, bool)>> {
        // A planner that does not know the limit reads the index in order, and sorts nothing.
        let sql = "SELECT end_ms, number, NOT EXISTS (SELECT FROM unnest($6::bigint[]) also WHERE (
                       SELECT 1 FROM backnine.entries WHERE term = also AND end_ms = found.end_ms AND number = found.number) IS NULL)
                   FROM (SELECT end_ms, number FROM backnine.entries WHERE term = $1 AND (end_ms, number) < ($2, $3) AND end_ms > $4
                       ORDER BY end_ms DESC, number DESC LIMIT (SELECT $5::bigint)) found
                   ORDER BY end_ms DESC, number DESC";
        let Scan { term, also, before, ended_after, limit, .. } = scan;
        let read = |row: &Row| {
            let (end_ms, number) = pair(row)?;
            Ok((ListPosition { end_ms, number }, row.try_get(2)?))
        };
        let limit = i64::from(limit);
        self.rows(sql, &[&term, &before.end_ms, &before.number, &ended_after, &limit, &also], read)
            .await
    }

    async fn match_rows(&self, numbers: Vec<i64>) -> Result<Vec<MatchRow>> {
        let sql = format!(
            "{ROW} FROM backnine.matches, LATERAL (SELECT turn FROM backnine.heads WHERE id = matches.id LIMIT 1) head
             WHERE number = ANY($1)"
        );
        self.rows(&sql, &[&numbers], match_row).await
    }

    async fn changes(&self, owner: Digest, after: i64, limit: u32) -> Result<(Vec<MatchRow>, i64)> {
        let (owner, limit) = (&owner.0[..], i64::from(limit));
        query(&self.pool, "SELECT backnine.place_changes($1, $2)", &[&owner, &limit]).await?;
        let sql = format!(
            "{ROW}, change FROM (SELECT id, turn, change FROM backnine.heads WHERE owner = $1 AND change > $2
                 ORDER BY change LIMIT (SELECT $3::bigint)) head,
             LATERAL (SELECT * FROM backnine.matches WHERE id = head.id LIMIT 1) matches ORDER BY change"
        );
        let rows = query(&self.pool, &sql, &[&owner, &after, &limit]).await?;
        let last = rows.last().map_or(Ok(after), |row| row.try_get(6))?;
        Ok((rows.iter().map(match_row).collect::<Result<_>>()?, last))
    }

    async fn match_ids(&self, only_ended: bool) -> Result<Vec<MatchId>> {
        let sql = "SELECT id FROM backnine.matches WHERE state <> 0 AND (NOT $1 OR ended IS NOT NULL) ORDER BY number";
        self.rows(sql, &[&only_ended], match_id).await
    }

    async fn count_live(&self) -> Result<Vec<(Option<Digest>, u32)>> {
        let sql = "SELECT owner, count(*) FROM backnine.matches WHERE ended IS NULL GROUP BY owner";
        let read = |row: &Row| Ok((owner(row, 0)?, row.try_get::<_, i64>(1)? as u32));
        self.rows(sql, &[], read).await
    }

    async fn delete(&self, id: MatchId) -> Result<()> {
        self.transact(|statements| Box::pin(statements.delete(id))).await
    }

    async fn prune(&self, ended_before_ms: i64, limit: u32) -> Result<Vec<MatchId>> {
        self.transact(|statements| Box::pin(statements.prune(ended_before_ms, limit))).await
    }

    async fn claim_due(&self, due_by: i64, until: i64, limit: u32) -> Result<Vec<MatchId>> {
        let sql = "UPDATE backnine.heads SET due_ms = $1 WHERE id = ANY(ARRAY(
                   SELECT id FROM backnine.heads WHERE due_ms <= $2 ORDER BY due_ms LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED)) RETURNING id";
        self.rows(sql, &[&until, &due_by, &i64::from(limit)], match_id).await
    }

    async fn claim_maintenance(
        &self,
        due_by_ms: i64,
        until_ms: i64,
        limit: u32,
    ) -> Result<Vec<(MatchId, bool)>> {
        let sql = "UPDATE backnine.matches SET maintenance = $1 WHERE id = ANY(ARRAY(
                   SELECT id FROM backnine.matches WHERE maintenance <= $2 ORDER BY maintenance LIMIT $3 FOR NO KEY UPDATE SKIP LOCKED))
                   RETURNING id, NOT EXISTS (SELECT FROM backnine.heads WHERE id = matches.id AND turn IS NOT NULL)";
        let read = |row: &Row| Ok((match_id(row)?, row.try_get(1)?));
        self.rows(sql, &[&until_ms, &due_by_ms, &i64::from(limit)], read).await
    }

    async fn finish_maintenance(&self, done: Vec<(MatchId, u32, Maintenance)>) -> Result<()> {
        self.transact(|statements| {
            Box::pin(async move {
                for (id, seq, maintenance) in done {
                    statements.finish_maintenance(id, seq, &maintenance).await?;
                }
                Ok(())
            })
        })
        .await
    }

    async fn set_aside(&self, id: MatchId, until: i64) -> Result<()> {
        let sql = "UPDATE backnine.heads SET due_ms = $2 WHERE id = $1 AND due_ms IS NOT NULL";
        query(&self.pool, sql, &[&&id.0[..], &until]).await?;
        let sql = "UPDATE backnine.matches SET maintenance = NULL WHERE id = $1";
        query(&self.pool, sql, &[&&id.0[..]]).await.map(drop)
    }

    async fn tidy(&self) -> Result<()> {
        let sql = "WITH ended AS (DELETE FROM backnine.usage WHERE ctid = ANY(ARRAY(
                       SELECT ctid FROM backnine.usage WHERE session NOT IN (SELECT pid FROM pg_stat_activity)
                       FOR UPDATE SKIP LOCKED)) RETURNING owner, bytes)
                   INSERT INTO backnine.usage SELECT owner, sum(bytes) FROM ended GROUP BY owner
                   ON CONFLICT (owner, session) DO UPDATE SET bytes = usage.bytes + excluded.bytes";
        query(&self.pool, sql, &[]).await.map(drop)
    }

    async fn probe(&self, after_failure: bool) -> Result<()> {
        // It takes the locks that a move takes on tables. No match has an id of one byte.
        let sql = "WITH heads AS (DELETE FROM backnine.heads WHERE false), matches AS (DELETE FROM backnine.matches WHERE false),
                   entries AS (DELETE FROM backnine.entries WHERE false), usage AS (DELETE FROM backnine.usage WHERE false)
                   INSERT INTO backnine.records SELECT '-', seq, repeat('-', 1000)::bytea
                   FROM generate_series(1, $1::integer) seq ON CONFLICT DO NOTHING";
        query(&self.vital, sql, &[&if after_failure { 256 } else { 0 }]).await?;
        if after_failure {
            query(&self.vital, "DELETE FROM backnine.records WHERE id = '-'", &[]).await?;
        }
        Ok(())
    }

    async fn time(&self) -> Result<i64> {
        service_time(query(&self.vital, "SELECT time FROM backnine.service", &[]).await?)
    }

    async fn heartbeat(&self, resumed: bool) -> Result<i64> {
        // A beat that waited for another's lock can be the earlier of the two, hence `greatest`.
        let sql = "UPDATE backnine.service
                   SET time = time + CASE WHEN NOT $1 AND now - beat_ms BETWEEN 0 AND $2 THEN now - beat_ms ELSE 0 END,
                       beat_ms = CASE WHEN beat_ms - now > $2 THEN now ELSE greatest(beat_ms, now) END
                   FROM (SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now) clock RETURNING time";
        service_time(query(&self.vital, sql, &[&resumed, &DOWNTIME_MS]).await?)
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
        let sql = "INSERT INTO backnine.bots VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (name)
                   DO UPDATE SET games = $3, stream = $4, seen_ms = $5, moves = $6 WHERE bots.owner = $2 RETURNING 1";
        let BotRow { name, owner, games, moves, stream, seen } = &bot;
        self.changes_any(sql, &[name, &&owner.0[..], games, stream, seen, moves]).await
    }

    async fn touch_bots(
        &self,
        streams: Vec<(String, i64)>,
        seen: i64,
    ) -> Result<Vec<(String, i64)>> {
        let sql = "UPDATE backnine.bots SET seen_ms = $1
                   WHERE (name, stream) IN (SELECT * FROM unnest($2::text[], $3::bigint[])) RETURNING name, stream";
        let (names, streams): (Vec<_>, Vec<_>) = streams.into_iter().unzip();
        self.rows(sql, &[&seen, &names, &streams], pair).await
    }

    async fn bots(&self, from: String, limit: u32) -> Result<Vec<BotRow>> {
        let sql = "SELECT name, games, owner, stream, seen_ms, moves FROM backnine.bots WHERE name >= $1 ORDER BY name LIMIT $2";
        let read = |row: &Row| {
            let (name, games) = pair(row)?;
            Ok(BotRow {
                name,
                games,
                owner: Digest(bytes(row, 2)?),
                stream: row.try_get(3)?,
                seen: row.try_get(4)?,
                moves: row.try_get(5)?,
            })
        };
        self.rows(sql, &[&from, &i64::from(limit)], read).await
    }

    async fn seatings(&self, bot: String) -> Result<Vec<MatchId>> {
        self.rows("SELECT id FROM backnine.seatings WHERE bot = $1", &[&bot], match_id).await
    }

    async fn stored_bytes(&self) -> Result<Vec<(Option<Digest>, u64)>> {
        let sql = "SELECT owner, sum(bytes)::bigint FROM backnine.usage GROUP BY owner HAVING sum(bytes) > 0";
        self.rows(sql, &[], |row| Ok((owner(row, 0)?, row.try_get::<_, i64>(1)? as u64))).await
    }

    async fn add_account(&self, name: String, key: Digest, now_ms: i64) -> Result<bool> {
        let sql = "INSERT INTO backnine.keys VALUES ($1, $2, $3, false) ON CONFLICT DO NOTHING RETURNING 1";
        self.changes_any(sql, &[&name, &&key.0[..], &now_ms]).await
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
        self.changes_any(sql, &[&name, &&key.0[..], &now_ms, &expires_ms]).await
    }

    async fn revoke_keys(&self, name: String) -> Result<bool> {
        let sql = "UPDATE backnine.keys SET revoked = TRUE WHERE name = $1 RETURNING 1";
        self.changes_any(sql, &[&name]).await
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

    async fn check(&self) -> Result<Vec<String>> {
        // Its pages are for PostgreSQL's own pg_amcheck.
        let sql = "SELECT 'match ' || encode(id, 'hex') || ' has no row in heads' FROM backnine.matches
                   WHERE state <> 0 AND NOT EXISTS (SELECT FROM backnine.heads WHERE id = matches.id)";
        self.rows(sql, &[], |row| Ok(row.try_get(0)?)).await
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
