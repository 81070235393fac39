//! The statements that change matches, within one transaction.

use prost::Message;
use rusqlite::{Connection, OptionalExtension, params};

use super::journal::{Journal, JournalEntry, Tail, insert_records};
use super::{blob, owner, rows};
use crate::store::index::{Bookkeeping, IndexEntries, decode};
use crate::store::{
    Append, Digest, Maintenance, MatchId, NewMatch, PACK_AFTER_MS, Result, StoreError, Summary,
    Turn, Write, tombstone_ended_ms,
};

/// A prune stops once it has deleted this many bytes, each of which it overwrites.
const PRUNE_BYTES: i64 = 1 << 20;

pub(super) struct Writes<'a> {
    pub connection: &'a Connection,
    pub journal: &'a mut Journal,
    pub books: Bookkeeping,
}

impl Writes<'_> {
    /// Says which of the writes were accepted.
    pub fn batch(&mut self, writes: Vec<Write>) -> Result<Vec<bool>> {
        let mut row = Vec::new();
        let accepted = writes.into_iter().map(|write| match write {
            Write::Create(new) => self.create(&new),
            Write::Append(append) => self.append(append, &mut row),
        });
        let accepted = accepted.collect::<Result<_>>()?;
        if !row.is_empty() {
            self.journal.insert_row(self.connection, &row)?;
        }
        Ok(accepted)
    }

    fn create(&mut self, new: &NewMatch) -> Result<bool> {
        let NewMatch { id, owner, seq, due, summary, turn, .. } = new;
        let sql = "INSERT INTO matches
                   (id, owner, seq, due, turn, change, state, summary, entries, ended, maintenance)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?10, ?10 + ?11) ON CONFLICT (id) DO NOTHING";
        let inserted = self.connection.prepare_cached(sql)?.execute(params![
            id.0,
            owner.map(|owner| owner.0),
            seq,
            due,
            turn.encode_to_vec(),
            self.journal.next_change(),
            i32::from(summary.state),
            summary.encoded,
            summary.entries.encode_to_vec(),
            summary.ended_ms(),
            PACK_AFTER_MS,
        ])?;
        if inserted == 0 {
            return Ok(false);
        }
        let number = self.connection.last_insert_rowid();
        insert_records(self.connection, number, 0, &new.config)?;
        if *seq > 0 {
            insert_records(self.connection, number, *seq, &new.records)?;
        }
        self.books.count(*owner, (new.config.len() + new.records.len()) as i64);
        self.books.replace(number, &[], &summary.entries.all);
        self.books.replace(number, &[], &turn.entries);
        self.seat(number, summary.seated_bots()).map(|()| true)
    }

    /// Adds an append to the journal row that is being built, if it follows the match's last event.
    fn append(&mut self, append: Append, row: &mut Vec<u8>) -> Result<bool> {
        let Append { id, expected_seq, seq, records, due, turn, summary, .. } = append;
        let change = Some(self.journal.next_change());
        let Some(tail) = self.journal.tail_if(self.connection, id, |seq| seq == expected_seq)?
        else {
            return Ok(false);
        };
        let number = tail.latest.number;
        let entry = JournalEntry { number, seq, due, records, change, turn: Some(turn) };
        entry.encode_length_delimited(row).map_err(|error| StoreError(error.to_string()))?;
        tail.push(entry);
        summary.map_or(Ok(()), |summary| self.summarise(number, &summary)).map(|()| true)
    }

    fn summarise(&mut self, number: i64, summary: &Summary) -> Result<()> {
        let old: IndexEntries = self
            .connection
            .prepare_cached("SELECT entries FROM matches WHERE number = ?")?
            .query_row([number], |row| blob(row, 0).map(decode))?;
        self.books.replace(number, &old.all, &summary.entries.all);
        let sql = "UPDATE matches SET state = ?2, summary = ?3, entries = ?4,
                   ended = coalesce(ended, ?5), maintenance = coalesce(ended, ?5) + ?6 WHERE number = ?1";
        self.connection.prepare_cached(sql)?.execute(params![
            number,
            i32::from(summary.state),
            summary.encoded,
            summary.entries.encode_to_vec(),
            summary.ended_ms(),
            PACK_AFTER_MS,
        ])?;
        self.unseat(number)?;
        self.seat(number, summary.seated_bots())?;
        // A match's entries can be replaced again in the same transaction.
        self.write_books()
    }

    fn seat(&self, number: i64, bots: &[String]) -> Result<()> {
        for bot in bots {
            let mut insert =
                self.connection.prepare_cached("INSERT INTO seatings VALUES (?, ?)")?;
            insert.execute(params![number, bot])?;
        }
        Ok(())
    }

    fn unseat(&self, number: i64) -> Result<()> {
        self.connection
            .prepare_cached("DELETE FROM seatings WHERE match = ?")?
            .execute([number])?;
        Ok(())
    }

    /// Deletes a match's records after this event, and gives their size.
    fn delete_records(&mut self, number: i64, owner: Option<Digest>, after: i64) -> Result<i64> {
        let sql = "DELETE FROM records WHERE match = ? AND seq > ? RETURNING length(data)";
        let sizes: Vec<i64> = rows(self.connection, sql, [number, after], |row| row.get(0))?;
        let bytes = sizes.iter().sum::<i64>();
        self.books.count(owner, -bytes);
        Ok(bytes)
    }

    /// Turns a match into a tombstone, and gives the size of what went.
    pub fn delete(&mut self, id: MatchId) -> Result<i64> {
        let sql = "SELECT number, owner, entries, turn FROM matches WHERE id = ? AND state <> 0";
        let read = |row: &rusqlite::Row<'_>| -> rusqlite::Result<(i64, _, IndexEntries, Turn)> {
            Ok((row.get(0)?, owner(row, 1)?, decode(blob(row, 2)?), decode(blob(row, 3)?)))
        };
        let found = self.connection.prepare_cached(sql)?.query_row([id.0], read).optional()?;
        let Some((number, owner, entries, turn)) = found else { return Ok(0) };
        self.journal.remove(number);
        self.books.replace(number, &[entries.all, turn.entries].concat(), &[]);
        let bytes = self.delete_records(number, owner, -1)?;
        self.delete_row(number)?;
        self.connection.prepare_cached("DELETE FROM aliases WHERE id = ?")?.execute([id.0])?;
        let tombstone = "INSERT INTO matches (id, owner, state, ended, summary, seq, change)
                         VALUES (?, ?, 0, ?, x'', 0, ?)";
        let (owner, change) = (owner.map(|owner| owner.0), self.journal.next_change());
        let values = params![id.0, owner, tombstone_ended_ms(), change];
        self.connection.prepare_cached(tombstone)?.execute(values)?;
        Ok(bytes)
    }

    fn delete_row(&self, number: i64) -> Result<()> {
        self.connection
            .prepare_cached("DELETE FROM matches WHERE number = ?")?
            .execute([number])?;
        Ok(())
    }

    pub fn prune(&mut self, ended_before_ms: i64, limit: u32) -> Result<Vec<MatchId>> {
        let sql =
            "SELECT id, number, state = 0 FROM matches WHERE ended < ? ORDER BY ended LIMIT ?";
        let old = rows(self.connection, sql, (ended_before_ms, limit), |row| row.try_into())?;
        let (mut pruned, mut bytes) = (Vec::new(), 0);
        for (id, number, is_tombstone) in old {
            match is_tombstone {
                true => self.delete_row(number)?,
                false => bytes += self.delete(MatchId(id))?,
            }
            pruned.push(MatchId(id));
            if bytes >= PRUNE_BYTES {
                break;
            }
        }
        Ok(pruned)
    }

    pub fn finish_maintenance(
        &mut self,
        id: MatchId,
        seq: u32,
        maintenance: &Maintenance,
    ) -> Result<()> {
        if let Some(number) = self.journal.tail(id).map(|tail| tail.latest.number) {
            self.journal.fold_match(self.connection, &mut self.books, number)?;
            self.write_books()?;
        }
        let Some(found) = Tail::read(self.connection, id)?.filter(|it| it.latest.seq == seq) else {
            return Ok(());
        };
        let number = found.latest.number;
        match maintenance {
            Maintenance::Refresh(summary, turn) => {
                // The feed must not tell of an ending again.
                let sql = "UPDATE matches SET turn = ?, change = coalesce(iif(?, change, NULL), ?)
                           WHERE number = ?";
                let change = self.journal.next_change();
                let values = (turn.encode_to_vec(), summary.has_ended(), change, number);
                self.connection.prepare_cached(sql)?.execute(values)?;
                self.books.replace(number, &found.indexed, &turn.entries);
                self.summarise(number, summary)
            }
            Maintenance::Pack(records) => {
                self.delete_records(number, found.owner, 0)?;
                self.books.count(found.owner, records.len() as i64);
                self.connection
                    .prepare_cached("UPDATE matches SET maintenance = NULL WHERE number = ?")?
                    .execute([number])?;
                insert_records(self.connection, number, seq, records)
            }
        }
    }

    pub fn write_books(&mut self) -> Result<()> {
        let Bookkeeping { removed, added, bytes } = std::mem::take(&mut self.books);
        // Added first, since a new match can end in the transaction that makes it.
        for (sql, entries) in [
            ("INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", added),
            ("DELETE FROM entries WHERE term = ? AND end_ms = ? AND match = ?", removed),
        ] {
            for (entry, number) in entries {
                self.connection.prepare_cached(sql)?.execute([entry.term, entry.end_ms, number])?;
            }
        }
        let sql = "INSERT INTO usage VALUES (coalesce(?, x''), ?2)
                   ON CONFLICT DO UPDATE SET bytes = bytes + ?2";
        for (owner, bytes) in bytes {
            self.connection.prepare_cached(sql)?.execute((owner.map(|owner| owner.0), bytes))?;
        }
        Ok(())
    }
}
