//! The write path. A commit appends one row to the journal, however many matches it touches; a
//! table keyed by match would cost a page for each. Now and then the journal is folded into that
//! table, which spreads each match's page over all its moves since the fold before.

use std::collections::{BTreeMap, HashMap};

use prost::Message;
use rusqlite::{Connection, OptionalExtension, Params, Transaction, TransactionBehavior, params};

use super::rows;
use crate::store::{
    Append, MatchId, NewMatch, Result, StoreError, Stored, Write, tombstone_ended_ms,
};

/// A fold costs as much as a move for each match in it, so it waits until the journal has this many
/// bytes, and this many for each of its matches.
const FOLD_BYTES: usize = 1 << 20;
const FOLD_BYTES_PER_MATCH: usize = 1 << 10;

/// It waits for no more matches than this, which bounds the pause that it makes.
const FOLD_MATCHES: usize = 8192;

/// One append, as the journal holds it. A row is a run of these, each after its length.
#[derive(Message)]
struct Entry {
    /// The match's number.
    #[prost(int64, tag = "1")]
    number: i64,
    #[prost(uint32, tag = "2")]
    seq: u32,
    #[prost(int64, optional, tag = "3")]
    due: Option<i64>,
    #[prost(bytes, tag = "4")]
    records: Vec<u8>,
}

/// A connection, and what it knows of the journal.
pub(super) struct Database {
    pub connection: Connection,
    /// The number and last event of each match in the journal.
    heads: HashMap<MatchId, (i64, u32)>,
    bytes: usize,
    /// Whether `heads` can be trusted. It cannot at first, nor after a write that failed, since
    /// that write may have landed.
    sure: bool,
}

impl Database {
    pub fn new(connection: Connection) -> Database {
        Database { connection, heads: HashMap::new(), bytes: 0, sure: false }
    }

    /// Makes all the writes in one transaction, and says which of them were accepted.
    pub fn commit(&mut self, writes: impl Iterator<Item = Write>) -> Result<Vec<bool>> {
        let enough = FOLD_BYTES.max(self.heads.len() * FOLD_BYTES_PER_MATCH);
        if !self.sure || self.bytes >= enough || self.heads.len() >= FOLD_MATCHES {
            self.fold()?;
        }
        self.sure = false;
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut row = Vec::new();
        let accepted = writes.map(|write| match write {
            Write::Create(new) => create(&transaction, &new),
            Write::Append(append) => enter(&transaction, &mut self.heads, append, &mut row),
        });
        let accepted = accepted.collect::<Result<_>>()?;
        if !row.is_empty() {
            transaction.prepare_cached("INSERT INTO journal (data) VALUES (?)")?.execute([&row])?;
        }
        transaction.commit()?;
        self.bytes += row.len();
        self.sure = true;
        Ok(accepted)
    }

    /// Moves the journal into `records`, and brings each match's row up to date.
    pub fn fold(&mut self) -> Result<()> {
        if self.sure && self.bytes == 0 {
            return Ok(());
        }
        self.sure = false;
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut tails = BTreeMap::<i64, Entry>::new();
        each_entry(&transaction, |entry| {
            let tail = tails.entry(entry.number).or_default();
            tail.records.extend(entry.records);
            (tail.seq, tail.due) = (entry.seq, entry.due);
        })?;
        for (number, tail) in tails {
            let mut update = transaction
                .prepare_cached("UPDATE matches SET seq = ?, due = ? WHERE number = ?")?;
            // A match that was deleted has no row, and its number is never used again.
            if update.execute(params![tail.seq, tail.due, number])? == 1 {
                insert_records(&transaction, number, tail.seq, &tail.records)?;
            }
        }
        transaction.execute("DELETE FROM journal", [])?;
        transaction.commit()?;
        self.heads.clear();
        (self.bytes, self.sure) = (0, true);
        Ok(())
    }

    /// Needs no write, so it works on a full disk, and beside a server.
    pub fn load(&mut self, id: MatchId, after_seq: u32) -> Result<Option<Stored>> {
        let transaction = self.connection.transaction()?;
        let Some((number, _)) = find(&transaction, id)? else { return Ok(None) };
        let mut stored = Stored { config: Vec::new(), records: Vec::new() };
        let mut select = transaction.prepare_cached(
            "SELECT seq, data FROM records WHERE match = ?1 AND (seq = 0 OR seq > ?2) ORDER BY seq",
        )?;
        for row in
            select.query_map(params![number, after_seq], |row| <(u32, Vec<u8>)>::try_from(row))?
        {
            let (seq, data) = row?;
            if seq == 0 { &mut stored.config } else { &mut stored.records }.extend(data);
        }
        if !self.sure || self.heads.contains_key(&id) {
            each_entry(&transaction, |entry| {
                if entry.number == number && entry.seq > after_seq {
                    stored.records.extend(entry.records);
                }
            })?;
        }
        Ok(Some(stored))
    }

    /// Deletes the matches and tombstones that a condition picks. Each match leaves a tombstone, under a new
    /// number, so that what the journal holds for the old one goes nowhere.
    pub fn delete_where(&mut self, condition: &str, values: impl Params) -> Result<Vec<MatchId>> {
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let sql = format!("DELETE FROM matches WHERE {condition} RETURNING id, state <> 0");
        let gone = rows(&transaction, &sql, values, |row| Ok((MatchId(row.get(0)?), row.get(1)?)))?;
        let tombstone = "INSERT INTO matches (id, listed, game, state, ended, summary, seq)
                    VALUES (?, 0, '', 0, ?, x'', 0)";
        for (id, _) in gone.iter().filter(|(_, was_match)| *was_match) {
            transaction.prepare_cached(tombstone)?.execute(params![id.0, tombstone_ended_ms()])?;
            transaction.prepare_cached("DELETE FROM aliases WHERE id = ?")?.execute([id.0])?;
        }
        transaction.commit()?;
        for (id, _) in &gone {
            self.heads.remove(id);
        }
        Ok(gone.into_iter().map(|(id, _)| id).collect())
    }
}

/// A match's number, and its last event as of the last fold.
pub(super) fn find(connection: &Connection, id: MatchId) -> Result<Option<(i64, u32)>> {
    let mut select =
        connection.prepare_cached("SELECT number, seq FROM matches WHERE id = ? AND state <> 0")?;
    Ok(select.query_row([id.0], |row| row.try_into()).optional()?)
}

fn create(transaction: &Transaction<'_>, new: &NewMatch) -> Result<bool> {
    let mut insert = transaction.prepare_cached(
        "INSERT INTO matches (id, owner, listed, game, state, ended, summary, seq, due)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
    )?;
    let (owner, state, ended) =
        (new.owner.map(|owner| owner.0), i32::from(new.summary.state), new.summary.ended_ms());
    if insert.execute(params![
        new.id.0,
        owner,
        new.listed,
        new.game,
        state,
        ended,
        new.summary.encoded,
        new.seq,
        new.due
    ])? == 0
    {
        return Ok(false);
    }
    let number = transaction.last_insert_rowid();
    insert_records(transaction, number, 0, &new.config)?;
    if new.seq > 0 {
        insert_records(transaction, number, new.seq, &new.records)?;
    }
    for bot in new.bots.iter().filter(|_| ended.is_none()) {
        transaction
            .prepare_cached("INSERT INTO seatings VALUES (?, ?)")?
            .execute(params![number, bot])?;
    }
    Ok(true)
}

/// Adds an append to the journal row that is being built, if it follows the match's last event.
fn enter(
    transaction: &Transaction<'_>,
    heads: &mut HashMap<MatchId, (i64, u32)>,
    append: Append,
    row: &mut Vec<u8>,
) -> Result<bool> {
    let head = match heads.get(&append.id) {
        Some(&head) => Some(head),
        None => find(transaction, append.id)?,
    };
    let Some((number, _)) = head.filter(|&(_, seq)| seq == append.expected_seq) else {
        return Ok(false);
    };
    heads.insert(append.id, (number, append.seq));
    if let Some(summary) = append.summary {
        let ended = summary.ended_ms();
        transaction
            .prepare_cached(
                "UPDATE matches SET state = ?, ended = ?, summary = ? WHERE number = ?",
            )?
            .execute(params![i32::from(summary.state), ended, summary.encoded, number])?;
        if ended.is_some() {
            transaction
                .prepare_cached("DELETE FROM seatings WHERE match = ?")?
                .execute([number])?;
        }
    }
    let entry = Entry { number, seq: append.seq, due: append.due, records: append.records };
    entry.encode_length_delimited(row).map_err(|error| StoreError(error.to_string()))?;
    Ok(true)
}

fn insert_records(transaction: &Transaction<'_>, number: i64, seq: u32, data: &[u8]) -> Result<()> {
    transaction
        .prepare_cached("INSERT INTO records VALUES (?, ?, ?)")?
        .execute(params![number, seq, data])?;
    Ok(())
}

fn each_entry(transaction: &Transaction<'_>, mut visit: impl FnMut(Entry)) -> Result<()> {
    let mut select =
        transaction.prepare_cached("SELECT number, data FROM journal ORDER BY number")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let mut data = row.get_ref(1)?.as_blob().map_err(rusqlite::Error::from)?;
        while !data.is_empty() {
            // Nothing says whose moves a damaged row held, so passing over it could lose some
            // without a trace.
            let number: i64 = row.get(0)?;
            let damaged =
                |_| StoreError(format!("row {number} of the journal is damaged; restore a backup"));
            visit(Entry::decode_length_delimited(&mut data).map_err(damaged)?);
        }
    }
    Ok(())
}
