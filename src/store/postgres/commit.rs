//! The statements that change matches, within one transaction. Each locks a match's row in `heads`
//! before its others, and none changes a row that another session's matches share.

use std::collections::{HashMap, HashSet};

use deadpool_postgres::Transaction;
use futures_util::future::try_join_all;
use prost::Message;
use tokio::sync::oneshot;
use tokio_postgres::Row;

use super::locks::Head;
use super::{Values, match_id, notices, owner};
use crate::store::index::{Bookkeeping, IndexEntries, IndexEntry, decode};
use crate::store::{
    Append, Digest, Maintenance, MatchId, NewMatch, Notice, PACK_AFTER_MS, Result, Summary, Turn,
    Write, tombstone_ended_ms,
};

pub(super) type Job = (Write, oneshot::Sender<Result<bool>>);

/// Makes a batch's writes, each to a different match, and gives the matches that took theirs.
pub(super) async fn write(
    transaction: &Transaction<'_>,
    batch: &[Job],
    heads: &HashMap<MatchId, Head>,
) -> Result<HashSet<MatchId>> {
    let (mut creates, mut appends) = (Vec::new(), Vec::new());
    for (write, _) in batch {
        match write {
            Write::Create(new) => creates.push(&**new),
            Write::Append(append) => {
                let head =
                    heads.get(&append.id).filter(|it| it.seq == i64::from(append.expected_seq));
                appends.extend(head.map(|head| (append, head)));
            }
        }
    }
    let mut writes = Statements::new(transaction);
    let mut accepted = writes.create(&creates).await?;
    writes.append(&appends).await?;
    accepted.extend(appends.iter().map(|(append, _)| append.id));
    writes.finish().await.map(|()| accepted)
}

/// [`Statements::finish`] must follow the others.
pub(super) struct Statements<'a> {
    transaction: &'a Transaction<'a>,
    pub books: Bookkeeping,
    told: Vec<Notice>,
    /// The owners whose feeds have more to tell.
    changed: HashSet<Digest>,
}

impl<'a> Statements<'a> {
    pub fn new(transaction: &'a Transaction<'a>) -> Statements<'a> {
        let (books, told, changed) = Default::default();
        Statements { transaction, books, told, changed }
    }

    async fn query(&self, sql: &str, values: Values<'_>) -> Result<Vec<Row>> {
        Ok(self.transaction.query(&self.transaction.prepare_cached(sql).await?, values).await?)
    }

    async fn create(&mut self, creates: &[&NewMatch]) -> Result<HashSet<MatchId>> {
        let sql = "
            WITH new AS (
                INSERT INTO backnine.matches (id, owner, state, ended, maintenance, summary, entries, config)
                VALUES ($1, $2, $3, $4, $4::bigint + $5, $6, $7, $8) ON CONFLICT (id) DO NOTHING RETURNING id, number),
            head AS (INSERT INTO backnine.heads SELECT id, $9::bigint, $10, number, $2, $11, backnine.unplaced() FROM new),
            record AS (INSERT INTO backnine.records SELECT id, $9, $12 FROM new WHERE $9 > 0),
            seating AS (INSERT INTO backnine.seatings SELECT id, unnest($13::text[]) FROM new)
            SELECT number FROM new";
        let (this, mut sent) = (&*self, Vec::new());
        // They are sent in order, none waiting for the answer to the one before.
        for new in creates {
            sent.push(async move {
                let summary = &new.summary;
                let values: Values<'_> = &[
                    &&new.id.0[..],
                    &new.owner.as_ref().map(|owner| &owner.0[..]),
                    &i32::from(summary.state),
                    &summary.ended_ms(),
                    &PACK_AFTER_MS,
                    &summary.encoded,
                    &summary.entries.encode_to_vec(),
                    &new.config,
                    &i64::from(new.seq),
                    &new.due,
                    &new.turn.encode_to_vec(),
                    &new.records,
                    &summary.seated_bots(),
                ];
                this.query(sql, values).await
            });
        }
        let mut accepted = HashSet::new();
        for (new, rows) in creates.iter().zip(try_join_all(sent).await?) {
            let Some(row) = rows.first() else { continue };
            self.books.replace(row.try_get(0)?, &[], &new.summary.entries.all);
            self.books.replace(row.try_get(0)?, &[], &new.turn.entries);
            self.books.count(new.owner, (new.config.len() + new.records.len()) as i64);
            let seated = new.summary.seated_bots().iter();
            self.told.extend(seated.map(|bot| Notice::Seated(new.id, bot.clone())));
            self.changed.extend(new.owner);
            accepted.insert(new.id);
        }
        Ok(accepted)
    }

    /// Each append follows on from its match's head, which is locked.
    async fn append(&mut self, appends: &[(&Append, &Head)]) -> Result<()> {
        if appends.is_empty() {
            return Ok(());
        }
        // Every row conflicts. An UPDATE would be a join, which PostgreSQL may plan in quadratic time.
        let sql = "
            WITH record AS (INSERT INTO backnine.records SELECT * FROM unnest($1::bytea[], $2::bigint[], $5::bytea[]))
            INSERT INTO backnine.heads (id, seq, due_ms, turn) SELECT * FROM unnest($1, $2, $3::bigint[], $4::bytea[])
            ON CONFLICT (id) DO UPDATE
            SET seq = excluded.seq, due_ms = excluded.due_ms, turn = excluded.turn, change = backnine.unplaced()";
        let rows = appends.iter().map(|(append, _)| {
            let (seq, turn) = (i64::from(append.seq), append.turn.encode_to_vec());
            (&append.id.0[..], seq, append.due, turn, &append.records)
        });
        let (ids, seqs, dues, turns, records): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            rows.collect();
        self.query(sql, &[&ids, &seqs, &dues, &turns, &records]).await?;

        let mut summaries = Vec::new();
        for (append, head) in appends {
            self.books.replace(head.number, &head.turn.entries, &append.turn.entries);
            self.books.count(append.owner, append.records.len() as i64);
            self.told.push(Notice::Appended(append.id, append.seq));
            self.changed.extend(append.owner);
            summaries.extend(append.summary.as_ref().map(|summary| (append.id, summary)));
        }
        self.summarise(&summaries).await
    }

    async fn summarise(&mut self, summaries: &[(MatchId, &Summary)]) -> Result<()> {
        let sql = "
            WITH updated AS (
                UPDATE backnine.matches SET state = $2, summary = $3, entries = $4,
                    ended = coalesce(ended, $5), maintenance = coalesce(ended, $5) + $6 WHERE id = $1),
            unseated AS (DELETE FROM backnine.seatings WHERE id = $1 AND bot <> ALL($7)),
            seated AS (INSERT INTO backnine.seatings SELECT $1, unnest($7::text[]) ON CONFLICT DO NOTHING RETURNING bot)
            SELECT number, entries, ARRAY(TABLE seated) FROM backnine.matches WHERE id = $1";
        let (this, mut sent) = (&*self, Vec::new());
        for (id, summary) in summaries {
            sent.push(async move {
                let values: Values<'_> = &[
                    &&id.0[..],
                    &i32::from(summary.state),
                    &summary.encoded,
                    &summary.entries.encode_to_vec(),
                    &summary.ended_ms(),
                    &PACK_AFTER_MS,
                    &summary.seated_bots(),
                ];
                this.query(sql, values).await
            });
        }
        for ((id, summary), rows) in summaries.iter().zip(try_join_all(sent).await?) {
            let Some(row) = rows.first() else { continue };
            let (old, seated): (IndexEntries, Vec<String>) =
                (decode(row.try_get(1)?), row.try_get(2)?);
            self.books.replace(row.try_get(0)?, &old.all, &summary.entries.all);
            self.told.extend(seated.into_iter().map(|bot| Notice::Seated(*id, bot)));
        }
        Ok(())
    }

    pub async fn delete(&mut self, id: MatchId) -> Result<()> {
        self.query("SELECT FROM backnine.heads WHERE id = $1 FOR UPDATE", &[&&id.0[..]]).await?;
        self.bury(&[&id.0]).await
    }

    pub async fn prune(&mut self, ended_before_ms: i64, limit: u32) -> Result<Vec<MatchId>> {
        // A tombstone of format 1 has no row in `heads`.
        let sql = "
            WITH old AS MATERIALIZED (SELECT id, state FROM backnine.matches WHERE ended < $1 ORDER BY ended LIMIT $2),
            locked AS MATERIALIZED (
                SELECT id FROM backnine.heads WHERE id = ANY(ARRAY(SELECT id FROM old)) FOR UPDATE SKIP LOCKED),
            picked AS MATERIALIZED (SELECT id, state FROM old
                WHERE id IN (TABLE locked) OR NOT EXISTS (SELECT FROM backnine.heads WHERE id = old.id)),
            lapsed AS (DELETE FROM backnine.matches WHERE id = ANY(ARRAY(SELECT id FROM picked WHERE state = 0)))
            SELECT id FROM picked";
        let rows = self.query(sql, &[&ended_before_ms, &i64::from(limit)]).await?;
        let ids = rows.iter().map(match_id).collect::<Result<Vec<_>>>()?;
        if !ids.is_empty() {
            self.bury(&ids.iter().map(|id| &id.0[..]).collect::<Vec<_>>()).await?;
        }
        Ok(ids)
    }

    /// Turns matches into tombstones. Their heads are locked, so this sees all their records.
    async fn bury(&mut self, ids: &[&[u8]]) -> Result<()> {
        let sql = "
            WITH gone AS (
                UPDATE backnine.matches SET state = 0, ended = $2, summary = '', config = '', entries = NULL, maintenance = NULL
                WHERE id = ANY($1) AND state <> 0 RETURNING id),
            head AS (UPDATE backnine.heads SET seq = -1, due_ms = NULL, turn = NULL, change = backnine.unplaced()
                WHERE id = ANY(ARRAY(TABLE gone))),
            records AS (DELETE FROM backnine.records WHERE id = ANY(ARRAY(TABLE gone)) RETURNING id, length(data)),
            aliases AS (DELETE FROM backnine.aliases WHERE id = ANY(ARRAY(TABLE gone))),
            seatings AS (DELETE FROM backnine.seatings WHERE id = ANY(ARRAY(TABLE gone)))
            SELECT number, owner, entries, (SELECT turn FROM backnine.heads WHERE id = matches.id),
                length(config) + (SELECT coalesce(sum(length), 0) FROM records WHERE id = matches.id)
            FROM backnine.matches WHERE id = ANY(ARRAY(TABLE gone))";
        for row in self.query(sql, &[&ids, &tombstone_ended_ms()]).await? {
            let (entries, turn): (IndexEntries, Turn) =
                (decode(row.try_get(2)?), decode(row.try_get(3)?));
            self.books.replace(row.try_get(0)?, &[entries.all, turn.entries].concat(), &[]);
            self.books.count(owner(&row, 1)?, -row.try_get::<_, i64>(4)?);
            self.changed.extend(owner(&row, 1)?);
        }
        Ok(())
    }

    pub async fn finish_maintenance(
        &mut self,
        id: MatchId,
        seq: u32,
        maintenance: &Maintenance,
    ) -> Result<()> {
        let (key, seq) = (&id.0[..], i64::from(seq));
        let sql = "SELECT number, owner, turn FROM backnine.heads WHERE id = $1 AND seq = $2
                   FOR NO KEY UPDATE SKIP LOCKED";
        let Some(head) = self.query(sql, &[&key, &seq]).await?.pop() else { return Ok(()) };
        match maintenance {
            Maintenance::Refresh(summary, turn) => {
                // The feed must not tell of an ending again.
                let sql = "UPDATE backnine.heads SET turn = $2,
                           change = coalesce(CASE WHEN $3 THEN change END, backnine.unplaced()) WHERE id = $1";
                self.query(sql, &[&key, &turn.encode_to_vec(), &summary.has_ended()]).await?;
                let old: Turn = decode(head.try_get(2)?);
                self.books.replace(head.try_get(0)?, &old.entries, &turn.entries);
                self.changed.extend(owner(&head, 1)?);
                self.summarise(&[(id, summary)]).await
            }
            Maintenance::Pack(records) => {
                let sql = "
                    WITH earlier AS (DELETE FROM backnine.records WHERE id = $1 AND seq < $2),
                    packed AS (UPDATE backnine.records SET data = $3 WHERE id = $1 AND seq = $2),
                    done AS (UPDATE backnine.matches SET maintenance = NULL WHERE id = $1)
                    SELECT coalesce(sum(length(data)), 0) FROM backnine.records WHERE id = $1";
                for row in self.query(sql, &[&key, &seq, records]).await? {
                    let before: i64 = row.try_get(0)?;
                    self.books.count(owner(&head, 1)?, records.len() as i64 - before);
                }
                Ok(())
            }
        }
    }

    /// Writes the index and the totals, and tells the other servers. The statements travel together.
    pub async fn finish(mut self) -> Result<()> {
        let remove = "DELETE FROM backnine.entries WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM backnine.entries WHERE (term, end_ms, number) = (old.term, old.end_ms, old.number))
            FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) old (term, end_ms, number)))";
        let add = "INSERT INTO backnine.entries
            SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) ON CONFLICT DO NOTHING";
        let count_and_tell = "
            WITH counted AS (INSERT INTO backnine.usage SELECT * FROM unnest($1::bytea[], $2::bigint[])
                ON CONFLICT (owner, session) DO UPDATE SET bytes = usage.bytes + excluded.bytes)
            SELECT pg_notify('backnine', payload) FROM unnest($3::text[]) payload";
        self.told.extend(self.changed.drain().map(Notice::Changed));
        let (owners, bytes): (Vec<&[u8]>, Vec<i64>) = (self.books.bytes.iter())
            .map(|(owner, bytes)| (owner.as_ref().map_or(&[][..], |owner| &owner.0), bytes))
            .unzip();
        let last = async {
            if !(owners.is_empty() && self.told.is_empty()) {
                self.query(count_and_tell, &[&owners, &bytes, &notices::payloads(&self.told)])
                    .await?;
            }
            Ok(())
        };
        let Bookkeeping { removed, added, .. } = &self.books;
        tokio::try_join!(self.index(remove, removed), self.index(add, added), last).map(drop)
    }

    async fn index(&self, sql: &str, entries: &[(IndexEntry, i64)]) -> Result<()> {
        if !entries.is_empty() {
            let (terms, ends, numbers): (Vec<i64>, Vec<i64>, Vec<i64>) =
                entries.iter().map(|(entry, number)| (entry.term, entry.end_ms, *number)).collect();
            self.query(sql, &[&terms, &ends, &numbers]).await?;
        }
        Ok(())
    }
}
