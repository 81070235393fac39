//! The journal. A commit appends one row to it, however many matches it touches; a table keyed by
//! match would cost a page for each. Now and then the journal is folded into the tables, which
//! spreads each match's pages over all its moves since the fold before.
//!
//! The server also holds what is not yet folded in memory, as one *tail* for each match.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use prost::Message;
use rusqlite::{Connection, OptionalExtension, params};

use super::{blob, owner};
use crate::proto::Timestamp;
use crate::store::index::{Bookkeeping, IndexEntry, decode};
use crate::store::{Digest, MatchId, Result, StoreError, Turn};

/// A fold costs as much as a move for each match in it, so it waits until the journal has this many
/// bytes, and this many for each of its matches.
const FOLD_BYTES: usize = 1 << 20;
const FOLD_BYTES_PER_MATCH: usize = 1 << 10;

/// It waits for no more matches than this, which bounds the tails' memory.
const FOLD_MATCHES: usize = 8192;

/// A fold goes in steps of about this size, between which moves are committed.
const STEP_MATCHES: usize = 128;
const STEP_BYTES: usize = 256 << 10;

/// One append, as the journal holds it. A row is a run of these, each after its length.
#[derive(Message)]
pub(super) struct JournalEntry {
    /// The match's number.
    #[prost(int64, tag = "1")]
    pub number: i64,
    #[prost(uint32, tag = "2")]
    pub seq: u32,
    #[prost(int64, optional, tag = "3")]
    pub due: Option<i64>,
    #[prost(bytes, tag = "4")]
    pub records: Vec<u8>,
    /// These two are absent from what format 1 wrote.
    #[prost(int64, optional, tag = "5")]
    pub change: Option<i64>,
    #[prost(message, optional, tag = "6")]
    pub turn: Option<Turn>,
}

/// A match's appends since it was last folded.
pub(super) struct Tail {
    pub id: MatchId,
    pub owner: Option<Digest>,
    /// The latest of them, with the records of all.
    pub latest: JournalEntry,
    /// The entries that the index holds for its turn.
    pub indexed: Vec<IndexEntry>,
}

impl Tail {
    /// A match as the tables have it, with no appends since.
    pub fn read(connection: &Connection, id: MatchId) -> Result<Option<Tail>> {
        let sql = "SELECT number, seq, owner, turn FROM matches WHERE id = ? AND state <> 0";
        let read = |row: &rusqlite::Row<'_>| {
            let latest =
                JournalEntry { number: row.get(0)?, seq: row.get(1)?, ..Default::default() };
            let indexed = decode::<Turn>(blob(row, 3)?).entries;
            Ok(Tail { id, owner: owner(row, 2)?, latest, indexed })
        };
        Ok(connection.prepare_cached(sql)?.query_row([id.0], read).optional()?)
    }

    pub fn push(&mut self, entry: JournalEntry) {
        let mut records = std::mem::take(&mut self.latest.records);
        records.extend_from_slice(&entry.records);
        self.latest = JournalEntry { records, ..entry };
    }
}

/// What the journal holds.
#[derive(Default)]
pub(super) struct Journal {
    /// Whether the rest can be trusted. It cannot beside a server, nor after a write that failed.
    pub is_current: bool,
    /// By match number.
    pub tails: BTreeMap<i64, Tail>,
    numbers: HashMap<MatchId, i64>,
    /// The number and size of each row.
    rows: VecDeque<(i64, usize)>,
    /// The size of the rows that no fold has begun on.
    bytes: usize,
    /// What the fold that is under way has left: these tails, and then this many rows to delete.
    folding: (VecDeque<i64>, usize),
    last_change: i64,
}

impl Journal {
    pub fn read(connection: &Connection) -> Result<Journal> {
        let sql =
            "SELECT max((SELECT max(change) FROM matches WHERE owner = usage.owner)) FROM usage";
        let last_change: Option<i64> = connection.query_row(sql, [], |row| row.get(0))?;
        let mut journal = Journal {
            is_current: true,
            last_change: last_change.unwrap_or(0),
            ..Default::default()
        };
        let mut find = connection.prepare_cached("SELECT id FROM matches WHERE number = ?")?;
        let rows = each_entry(connection, |entry| {
            journal.last_change = journal.last_change.max(entry.change.unwrap_or(0));
            let id = match journal.tails.get(&entry.number) {
                Some(tail) => Some(tail.id),
                None => find.query_row([entry.number], |row| row.get(0).map(MatchId)).optional()?,
            };
            // A fold that was cut short leaves entries that the tables have too.
            if let Some(id) = id
                && let Some(tail) = journal.tail_if(connection, id, |seq| seq < entry.seq)?
            {
                tail.push(entry);
            }
            Ok(())
        })?;
        (journal.bytes, journal.rows) = (rows.iter().map(|(_, bytes)| bytes).sum(), rows);
        Ok(journal)
    }

    pub fn tail(&self, id: MatchId) -> Option<&Tail> {
        self.tails.get(self.numbers.get(&id)?)
    }

    /// The tail to append to, if the match exists and its last event passes a test.
    pub fn tail_if(
        &mut self,
        connection: &Connection,
        id: MatchId,
        test: impl Fn(u32) -> bool,
    ) -> Result<Option<&mut Tail>> {
        if let Some(number) = self.numbers.get(&id) {
            return Ok(self.tails.get_mut(number).filter(|tail| test(tail.latest.seq)));
        }
        Ok(Tail::read(connection, id)?.filter(|tail| test(tail.latest.seq)).map(|tail| {
            self.numbers.insert(id, tail.latest.number);
            self.tails.entry(tail.latest.number).or_insert(tail)
        }))
    }

    pub fn remove(&mut self, number: i64) -> Option<Tail> {
        self.tails.remove(&number).inspect(|tail| {
            self.numbers.remove(&tail.id);
        })
    }

    /// Keeps the numbers of changes ahead of the time in microseconds, so that a cursor from before
    /// a backup was restored misses nothing after.
    pub fn advance_changes(&mut self) {
        self.last_change = self.last_change.max(Timestamp::now().millis() * 1000);
    }

    /// The next place in the feeds.
    pub fn next_change(&mut self) -> i64 {
        self.last_change += 1;
        self.last_change
    }

    pub fn insert_row(&mut self, connection: &Connection, row: &[u8]) -> Result<()> {
        connection.prepare_cached("INSERT INTO journal (data) VALUES (?)")?.execute([row])?;
        self.rows.push_back((connection.last_insert_rowid(), row.len()));
        self.bytes += row.len();
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        let matches = self.tails.len();
        self.bytes >= FOLD_BYTES.max(matches * FOLD_BYTES_PER_MATCH) || matches >= FOLD_MATCHES
    }

    pub fn is_folding(&self) -> bool {
        self.folding.1 > 0
    }

    /// Marks all that the journal now holds for folding.
    pub fn begin_fold(&mut self) {
        (self.folding, self.bytes) = ((self.tails.keys().copied().collect(), self.rows.len()), 0);
    }

    /// Takes one step of the fold. To keep pace, it is at least twice the size of the last commit.
    pub fn fold_step(
        &mut self,
        connection: &Connection,
        books: &mut Bookkeeping,
        (last_writes, last_bytes): (usize, usize),
    ) -> Result<()> {
        let (mut matches, mut bytes) = (0, 0);
        let max_bytes = STEP_BYTES.max(4 * last_bytes);
        while let Some(number) = self.folding.0.pop_front() {
            bytes += self.fold_match(connection, books, number)?;
            matches += 1;
            if bytes >= max_bytes || matches >= STEP_MATCHES.max(2 * last_writes) {
                return Ok(());
            }
        }
        let mut through = 0;
        while self.is_folding()
            && bytes < max_bytes
            && let Some((row, size)) = self.rows.pop_front()
        {
            (through, bytes, self.folding.1) = (row, bytes + size, self.folding.1 - 1);
        }
        connection.prepare_cached("DELETE FROM journal WHERE number <= ?")?.execute([through])?;
        Ok(())
    }

    /// Moves a match's tail, if it has one, into the tables. Gives its size.
    pub fn fold_match(
        &mut self,
        connection: &Connection,
        books: &mut Bookkeeping,
        number: i64,
    ) -> Result<usize> {
        let Some(Tail { owner, latest, indexed, .. }) = self.remove(number) else { return Ok(0) };
        let JournalEntry { seq, due, records, change, turn, .. } = latest;
        connection
            .prepare_cached(
                "UPDATE matches SET seq = ?, due = ?, change = ?, turn = ? WHERE number = ?",
            )?
            .execute(params![seq, due, change, turn.as_ref().map(Turn::encode_to_vec), number])?;
        insert_records(connection, number, seq, &records)?;
        books.replace(number, &indexed, &turn.unwrap_or_default().entries);
        books.count(owner, records.len() as i64);
        Ok(records.len())
    }
}

pub(super) fn insert_records(
    connection: &Connection,
    number: i64,
    seq: u32,
    data: &[u8],
) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT INTO records VALUES (?, ?, ?)")?;
    Ok(insert.execute(params![number, seq, data]).map(drop)?)
}

/// Visits the journal's entries in order, and gives the number and size of each row.
pub(super) fn each_entry(
    connection: &Connection,
    mut visit: impl FnMut(JournalEntry) -> Result<()>,
) -> Result<VecDeque<(i64, usize)>> {
    let mut select =
        connection.prepare_cached("SELECT number, data FROM journal ORDER BY number")?;
    let (mut rows, mut sizes) = (select.query([])?, VecDeque::new());
    while let Some(row) = rows.next()? {
        let (number, mut data) = (row.get(0)?, blob(row, 1)?.unwrap_or_default());
        sizes.push_back((number, data.len()));
        while !data.is_empty() {
            // Nothing says whose moves a damaged row held, so passing over it could lose some
            // without a trace.
            let damaged =
                |_| StoreError(format!("row {number} of the journal is damaged; restore a backup"));
            visit(JournalEntry::decode_length_delimited(&mut data).map_err(damaged)?)?;
        }
    }
    Ok(sizes)
}
