//! The methods of [`Store`], as work for the writer or a reader.

use std::path::Path;

use async_trait::async_trait;
use rusqlite::{OptionalExtension, Row, params};
use tokio::sync::{mpsc, oneshot};

use super::writer::{Writer, WriterJob};
use super::{READERS, Sqlite, backup, file, journal, owner, rows};
use crate::store::rows::keys_sql;
use crate::store::{
    Append, BotRow, Digest, KeyRow, ListPosition, Maintenance, MatchId, MatchRow, NewMatch, Notice,
    Result, Scan, Store, StoreError, Stored, Write,
};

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
        self.ask(|reply| WriterJob::Write(Write::Create(Box::new(new)), reply)).await
    }

    async fn append(&self, append: Append) -> Result<bool> {
        self.ask(|reply| WriterJob::Write(Write::Append(append), reply)).await
    }

    async fn load(&self, id: MatchId, after_seq: u32) -> Result<Option<Stored>> {
        self.read(move |it| it.load(id, after_seq)).await
    }

    async fn last_seqs(&self, ids: Vec<MatchId>) -> Result<Vec<(MatchId, u32)>> {
        self.read(move |it| {
            let last = |id| Ok(it.last_seq(id)?.map(|seq| (id, seq)));
            ids.into_iter().map(last).filter_map(Result::transpose).collect()
        })
        .await
    }

    async fn owner(&self, id: MatchId) -> Result<Option<Digest>> {
        let sql = "SELECT owner FROM matches WHERE id = ?";
        Ok(self.select(sql, [id.0], |row| owner(row, 0)).await?.pop().flatten())
    }

    async fn scan(&self, scan: Scan) -> Result<Vec<(ListPosition, bool)>> {
        self.read(move |it| it.scan(&scan)).await
    }

    async fn match_rows(&self, numbers: Vec<i64>) -> Result<Vec<MatchRow>> {
        self.read(move |it| it.rows(&numbers)).await
    }

    async fn changes(&self, owner: Digest, after: i64, limit: u32) -> Result<(Vec<MatchRow>, i64)> {
        self.read(move |it| it.changes(owner, after, limit)).await
    }

    async fn match_ids(&self, only_ended: bool) -> Result<Vec<MatchId>> {
        let sql = "SELECT id FROM matches WHERE state <> 0 AND (NOT ? OR ended IS NOT NULL) ORDER BY number";
        self.select(sql, [only_ended], match_id).await
    }

    async fn count_live(&self) -> Result<Vec<(Option<Digest>, u32)>> {
        let sql = "SELECT owner, count(*) FROM matches INDEXED BY matches_live WHERE ended IS NULL GROUP BY owner";
        self.select(sql, (), |row| Ok((owner(row, 0)?, row.get(1)?))).await
    }

    async fn stored_bytes(&self) -> Result<Vec<(Option<Digest>, u64)>> {
        let sql = "SELECT owner, bytes FROM usage WHERE bytes > 0";
        self.select(sql, (), |row| Ok((owner(row, 0)?, row.get::<_, i64>(1)? as u64))).await
    }

    async fn delete(&self, id: MatchId) -> Result<()> {
        self.run(move |writer| {
            writer.delete(|it| it.delete(id))?;
            writer.must_erase = true;
            Ok(())
        })
        .await
    }

    async fn prune(&self, ended_before_ms: i64, limit: u32) -> Result<Vec<MatchId>> {
        self.run(move |writer| {
            let pruned = writer.delete(|it| it.prune(ended_before_ms, limit))?;
            writer.must_erase |= !pruned.is_empty();
            Ok(pruned)
        })
        .await
    }

    async fn claim_due(&self, due_by: i64, until: i64, limit: u32) -> Result<Vec<MatchId>> {
        let sql = "UPDATE matches SET due = ? WHERE number IN
                   (SELECT number FROM matches WHERE due <= ? ORDER BY due LIMIT ?) RETURNING id";
        self.fold().await?;
        self.write(move |it| rows(it.connection, sql, (until, due_by, limit), match_id)).await
    }

    async fn claim_maintenance(
        &self,
        due_by_ms: i64,
        until_ms: i64,
        limit: u32,
    ) -> Result<Vec<(MatchId, bool)>> {
        let sql = "UPDATE matches SET maintenance = ? WHERE number IN
                   (SELECT number FROM matches WHERE maintenance <= ? ORDER BY maintenance LIMIT ?)
                   RETURNING id, turn IS NULL";
        let read = |row: &Row<'_>| Ok((match_id(row)?, row.get(1)?));
        self.write(move |it| rows(it.connection, sql, (until_ms, due_by_ms, limit), read)).await
    }

    async fn finish_maintenance(&self, done: Vec<(MatchId, u32, Maintenance)>) -> Result<()> {
        self.write(move |it| {
            done.iter().try_for_each(|(id, seq, maintenance)| {
                it.finish_maintenance(*id, *seq, maintenance)
            })
        })
        .await
    }

    async fn set_aside(&self, id: MatchId, until: i64) -> Result<()> {
        let sql = "UPDATE matches SET due = max(due, ?), maintenance = NULL WHERE id = ?";
        self.write(move |it| Ok(it.connection.execute(sql, (until, id.0)).map(drop)?)).await
    }

    async fn tidy(&self) -> Result<()> {
        if !self.run(Writer::wants_tidying).await? {
            return Ok(());
        }
        // A match that is deleted from here on waits for the next call.
        let erasing = self.run(|writer| Ok(std::mem::take(&mut writer.must_erase))).await?;
        let tidied = async {
            self.fold().await?;
            while self.run(Writer::shrink_step).await? {}
            self.run(|writer| Ok(writer.empty_log())).await
        };
        let tidied = tidied.await;
        let again = erasing && !matches!(tidied, Ok(true));
        self.run(move |writer| {
            writer.must_erase |= again;
            tidied.map(drop)
        })
        .await
    }

    async fn probe(&self, _: bool) -> Result<()> {
        self.run(Writer::check_room).await
    }

    async fn heartbeat(&self, resumed: bool) -> Result<i64> {
        self.run(move |writer| writer.heartbeat(resumed)).await
    }

    async fn time(&self) -> Result<i64> {
        let sql = "SELECT time FROM service";
        self.read(move |it| Ok(it.connection.query_row(sql, [], |row| row.get(0))?)).await
    }

    async fn advance_time(&self, ms: i64) -> Result<()> {
        let sql = "UPDATE service SET time = time + ?";
        self.write(move |it| Ok(it.connection.execute(sql, [ms]).map(drop)?)).await
    }

    async fn alias(&self, key: Digest) -> Result<Option<MatchId>> {
        Ok(self.select("SELECT id FROM aliases WHERE key = ?", [key.0], match_id).await?.pop())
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
        self.write(move |it| Ok(rows(it.connection, sql, values, match_id)?.pop())).await
    }

    async fn claim_bot(&self, bot: BotRow) -> Result<bool> {
        let sql = "INSERT INTO bots VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (name) DO UPDATE SET games = ?3, stream = ?4, seen = ?5, moves = ?6 WHERE owner = ?2";
        let (games, moves) = (bot.games.join("\n"), bot.moves.join("\n"));
        let values = (bot.name, bot.owner.0, games, bot.stream, bot.seen, moves);
        self.write(move |it| Ok(it.connection.execute(sql, values)? == 1)).await
    }

    async fn touch_bots(
        &self,
        streams: Vec<(String, i64)>,
        seen: i64,
    ) -> Result<Vec<(String, i64)>> {
        let sql = "UPDATE bots SET seen = ? WHERE name = ? AND stream = ? RETURNING name, stream";
        self.write(move |it| {
            let (mut touch, mut current) = (it.connection.prepare_cached(sql)?, Vec::new());
            for (name, stream) in streams {
                let touched = touch.query_row(params![seen, name, stream], |row| row.try_into());
                current.extend(touched.optional()? as Option<(String, i64)>);
            }
            Ok(current)
        })
        .await
    }

    async fn bots(&self, from: String, limit: u32) -> Result<Vec<BotRow>> {
        let sql = "SELECT name, owner, games, stream, seen, moves FROM bots WHERE name >= ? ORDER BY name LIMIT ?";
        let read = |row: &Row<'_>| {
            let (name, owner, games, stream, seen, moves) = row.try_into()?;
            let [games, moves] =
                [games, moves].map(|it: String| it.lines().map(Into::into).collect());
            Ok(BotRow { name, owner: Digest(owner), games, moves, stream, seen })
        };
        self.select(sql, (from, limit), read).await
    }

    async fn seatings(&self, bot: String) -> Result<Vec<MatchId>> {
        let sql =
            "SELECT id FROM seatings JOIN matches ON number = match WHERE bot = ? ORDER BY match";
        self.select(sql, [bot], match_id).await
    }

    async fn add_account(&self, name: String, key: Digest, now_ms: i64) -> Result<bool> {
        let sql = "INSERT INTO keys (name, digest, created, revoked) VALUES (?, ?, ?, FALSE)
                   ON CONFLICT DO NOTHING";
        self.run(move |writer| Ok(writer.connection.execute(sql, (name, key.0, now_ms))? == 1))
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
        self.run(move |writer| {
            let transaction = writer.connection.transaction()?;
            transaction.execute(replace, (&name, expires_ms))?;
            let added = transaction.execute(add, (&name, key.0, now_ms))?;
            transaction.commit()?;
            Ok(added == 1)
        })
        .await
    }

    async fn revoke_keys(&self, name: String) -> Result<bool> {
        let sql = "UPDATE keys SET revoked = TRUE WHERE name = ?";
        self.run(move |writer| Ok(writer.connection.execute(sql, [name])? > 0)).await
    }

    async fn keys(&self) -> Result<Vec<KeyRow>> {
        let read = |row: &Row<'_>| {
            let (name, created_ms, digest, account, expires_ms, revoked) = row.try_into()?;
            let (digest, account) = (Digest(digest), Digest(account));
            Ok(KeyRow { name, digest, account, created_ms, expires_ms, revoked })
        };
        self.read(move |it| {
            let sql = keys_sql("keys", file::format(it.connection)?);
            rows(it.connection, &sql, [], read)
        })
        .await
    }

    async fn check(&self) -> Result<Vec<String>> {
        self.read(|it| {
            let sql = "SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok'";
            let mut faults: Vec<String> = rows(it.connection, sql, [], |row| row.get(0))?;
            faults
                .extend(journal::each_entry(it.connection, |_| Ok(())).err().map(|error| error.0));
            Ok(faults)
        })
        .await
    }

    async fn backup(&self, to: &Path) -> Result<()> {
        let path = to.to_owned();
        let copied = self.read(move |it| backup::backup(it.connection, &path)).await;
        copied.map_err(|error| StoreError(format!("{}: {error}", to.display())))
    }

    fn listen(&self) -> Option<mpsc::Receiver<Notice>> {
        None
    }

    async fn close(&self) {
        // The writer must be the last, to fold the log into the file.
        if let Some(readers) = &self.readers {
            let _all = readers.permits.acquire_many(READERS).await;
            readers.permits.close();
            readers.idle.lock().clear();
        }
        let (reply, closed) = oneshot::channel();
        let _ = self.jobs.send(WriterJob::Close(reply));
        let _ = closed.await;
    }
}
