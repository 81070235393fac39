//! Queries on matches. Each sees the tables and the journal as of one moment.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use parking_lot::RwLock;
use rusqlite::{Connection, OptionalExtension, Transaction, params};

use super::journal::{Journal, JournalEntry, Tail, each_entry};
use super::{blob, owner, rows};
use crate::store::index::decode;
use crate::store::{
    Digest, ListPosition, MatchId, MatchRow, Result, Scan, StoreError, Stored, Turn,
};

pub(super) const SCAN: &str = "
    SELECT end_ms, match FROM entries WHERE term = ?1 AND (end_ms, match) < (?2, ?3) AND end_ms > ?4
    ORDER BY end_ms DESC, match DESC LIMIT ?5";

pub(super) const CHANGES: &str =
    "SELECT change, number FROM matches WHERE owner = ? AND change > ? ORDER BY change LIMIT ?";

pub(super) struct Reads<'a> {
    pub connection: &'a Connection,
    pub journal: &'a RwLock<Journal>,
}

impl<'a> Reads<'a> {
    /// Begins a transaction, and takes what is needed from the journal as it is at that moment.
    /// The writer waits meanwhile, so `take` must be brief.
    fn begin<T>(&self, take: impl FnOnce(&Journal) -> T) -> Result<(Transaction<'a>, Option<T>)> {
        let (transaction, journal) =
            (self.connection.unchecked_transaction()?, self.journal.read());
        transaction.prepare_cached("SELECT 1 FROM service")?.exists([])?;
        Ok((transaction, journal.is_current.then(|| take(&journal))))
    }

    fn begin_on_server<T>(&self, take: impl FnOnce(&Journal) -> T) -> Result<(Transaction<'a>, T)> {
        let (transaction, taken) = self.begin(take)?;
        Ok((transaction, taken.ok_or_else(|| StoreError("the journal cannot be read".into()))?))
    }

    /// It works beside a server too, and on a store of format 1.
    pub fn load(&self, id: MatchId, after_seq: u32) -> Result<Option<Stored>> {
        let unfolded =
            |tail: &Tail| (tail.latest.seq > after_seq).then(|| tail.latest.records.clone());
        let (transaction, tail) = self.begin(|journal| journal.tail(id).and_then(unfolded))?;
        let Some((number, folded)) = find(&transaction, id)? else { return Ok(None) };
        let mut stored = Stored { config: Vec::new(), records: Vec::new() };
        let mut select = transaction.prepare_cached(
            "SELECT seq, data FROM records WHERE match = ?1 AND (seq = 0 OR seq > ?2) ORDER BY seq",
        )?;
        let mut rows = select.query(params![number, after_seq])?;
        while let Some(row) = rows.next()? {
            let part =
                if row.get::<_, i64>(0)? == 0 { &mut stored.config } else { &mut stored.records };
            part.extend_from_slice(blob(row, 1)?.unwrap_or_default());
        }
        match tail {
            Some(tail) => stored.records.extend(tail.unwrap_or_default()),
            None => drop(each_entry(&transaction, |entry| {
                if entry.number == number && entry.seq > after_seq.max(folded) {
                    stored.records.extend(entry.records);
                }
                Ok(())
            })?),
        }
        Ok(Some(stored))
    }

    pub fn last_seq(&self, id: MatchId) -> Result<Option<u32>> {
        let (transaction, tail) = self.begin_on_server(|it| Some(it.tail(id)?.latest.seq))?;
        Ok(tail.or(find(&transaction, id)?.map(|(_, seq)| seq)))
    }

    pub fn scan(&self, scan: &Scan) -> Result<Vec<(ListPosition, bool)>> {
        let Scan { term, before, ended_after, limit, .. } = *scan;
        // The matches that have come under the term since they were folded, and that have left it.
        let (transaction, (mut found, left)) = self.begin_on_server(|journal| {
            let (mut come, mut left) = (Vec::new(), HashSet::new());
            let tails = journal.tails.range(..before.number).take_while(|_| scan.of_turn);
            for (&number, Tail { latest, indexed, .. }) in tails {
                let now = latest.turn.iter().flat_map(|it| &it.entries).any(|it| it.term == term);
                match (indexed.iter().any(|entry| entry.term == term), now) {
                    (false, true) => come.push(ListPosition { end_ms: 0, number }),
                    (true, false) => drop(left.insert(number)),
                    _ => {}
                }
            }
            (come, left)
        })?;
        let values = (term, before.end_ms, before.number, ended_after, limit + left.len() as u32);
        let read =
            |row: &rusqlite::Row<'_>| Ok(ListPosition { end_ms: row.get(0)?, number: row.get(1)? });
        found.extend(rows(&transaction, SCAN, values, read)?);
        found.retain(|position| !left.contains(&position.number));
        found.sort_unstable_by_key(|&position| Reverse(position));
        found.truncate(limit as usize);

        let mut is_under = transaction
            .prepare_cached("SELECT 1 FROM entries WHERE term = ? AND end_ms = ? AND match = ?")?;
        let test = |position: ListPosition| {
            for &term in &scan.also {
                if !is_under.exists([term, position.end_ms, position.number])? {
                    return Ok((position, false));
                }
            }
            Ok((position, true))
        };
        found.into_iter().map(test).collect()
    }

    pub fn rows(&self, numbers: &[i64]) -> Result<Vec<MatchRow>> {
        let (transaction, turns) = self.begin_on_server(|journal| {
            let turn = |number| Some((number, journal.tails.get(&number)?.latest.turn.clone()?));
            numbers.iter().copied().filter_map(turn).collect()
        })?;
        read_rows(&transaction, numbers.iter().copied(), turns)
    }

    pub fn changes(&self, owner: Digest, after: i64, limit: u32) -> Result<(Vec<MatchRow>, i64)> {
        let (transaction, (mut changed, turns)) = self.begin_on_server(|journal| {
            let (mut changed, mut turns) = (Vec::new(), HashMap::new());
            for tail in journal.tails.values().filter(|tail| tail.owner == Some(owner)) {
                if let JournalEntry { number, change: Some(change), turn: Some(turn), .. } =
                    &tail.latest
                    && *change > after
                {
                    changed.push((*change, *number));
                    turns.insert(*number, turn.clone());
                }
            }
            (changed, turns)
        })?;
        let values = (owner.0, after, limit + changed.len() as u32);
        let folded: Vec<(i64, i64)> = rows(&transaction, CHANGES, values, |row| row.try_into())?;
        changed.extend(folded.into_iter().filter(|(_, number)| !turns.contains_key(number)));
        changed.sort_unstable();
        changed.truncate(limit as usize);
        let rows = read_rows(&transaction, changed.iter().map(|&(_, number)| number), turns)?;
        Ok((rows, changed.last().map_or(after, |&(change, _)| change)))
    }
}

/// A match's number, and its last event as of the last fold.
fn find(connection: &Connection, id: MatchId) -> Result<Option<(i64, u32)>> {
    let mut select =
        connection.prepare_cached("SELECT number, seq FROM matches WHERE id = ? AND state <> 0")?;
    Ok(select.query_row([id.0], |row| row.try_into()).optional()?)
}

/// `turns` has those that are newer than the table's.
fn read_rows(
    connection: &Connection,
    numbers: impl Iterator<Item = i64>,
    mut turns: HashMap<i64, Turn>,
) -> Result<Vec<MatchRow>> {
    let sql = "SELECT id, owner, iif(state <> 0, summary, NULL), entries, turn FROM matches WHERE number = ?";
    let (mut select, mut rows) = (connection.prepare_cached(sql)?, Vec::new());
    for number in numbers {
        let read = |row: &rusqlite::Row<'_>| {
            Ok(MatchRow {
                number,
                id: MatchId(row.get(0)?),
                owner: owner(row, 1)?,
                summary: row.get(2)?,
                entries: decode(blob(row, 3)?),
                turn: turns.remove(&number).unwrap_or(decode(blob(row, 4)?)),
            })
        };
        rows.extend(select.query_row([number], read).optional()?);
    }
    Ok(rows)
}
