//! The inverted index that lists are read from. A *term* is the hash of one thing that a list can
//! ask for, such as "this account's Skyjo matches that are being played". A match has an entry
//! under each term that is true of it, so a page is a range of entries, however large the store.

use std::collections::{BTreeMap, HashMap};

use prost::Message;
use sha2::{Digest as _, Sha256};

use super::id::Digest;
use super::{Result, StoreError};
use crate::proto::MatchState;

pub(super) type Term = i64;

/// The order of a term's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// The matches in one state, by creation.
    Created(MatchState),
    /// The finished matches, by their end.
    Ended,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Facet<'a> {
    Any,
    Game(&'a str),
    User(&'a str),
    ToMove(&'a str),
    Label(&'a str, &'a str),
}

impl Facet<'_> {
    /// Its term among one owner's matches, or with none among the listed ones. The hash is part of
    /// the store's format.
    pub fn term(self, owner: Option<Digest>, order: Order) -> Term {
        let (kind, key, value) = match self {
            Facet::Any => (0, "", ""),
            Facet::Game(name) => (1, name, ""),
            Facet::User(id) => (2, id, ""),
            Facet::ToMove(id) => (3, id, ""),
            Facet::Label(key, value) => (4, key, value),
        };
        let order = if let Order::Created(state) = order { state as u8 } else { 0 };
        let hash = Sha256::new()
            .chain_update(owner.map_or([0; 32], |owner| owner.0))
            .chain_update([order, kind])
            .chain_update((key.len() as u32).to_le_bytes())
            .chain_update(key)
            .chain_update(value)
            .finalize();
        i64::from_le_bytes(std::array::from_fn(|index| hash[index]))
    }
}

/// A match's entry under one term.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Message)]
pub(crate) struct IndexEntry {
    #[prost(sfixed64, tag = "1")]
    pub(super) term: Term,
    /// The time of the match's end under a term in that order, and otherwise 0.
    #[prost(int64, tag = "2")]
    pub(super) end_ms: i64,
}

impl IndexEntry {
    /// Says that this user must move.
    pub fn to_move(owner: Digest, user_id: &str) -> IndexEntry {
        let term = Facet::ToMove(user_id).term(Some(owner), Order::Created(MatchState::Playing));
        IndexEntry { term, end_ms: 0 }
    }
}

/// A match's entries, but for those of its turn. They are kept in its row too, to be removed by.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct IndexEntries {
    #[prost(message, repeated, tag = "1")]
    pub(super) all: Vec<IndexEntry>,
}

/// What lists can find a match by, apart from its turn.
pub(crate) struct Searchable<'a> {
    pub owner: Option<Digest>,
    pub listed: bool,
    pub state: MatchState,
    pub end_ms: Option<i64>,
    pub game: &'a str,
    pub user_ids: &'a [&'a str],
    pub labels: &'a BTreeMap<String, String>,
}

impl Searchable<'_> {
    pub fn entries(&self) -> IndexEntries {
        let public = [Facet::Any, Facet::Game(self.game)];
        let users = self.user_ids.iter().map(|id| Facet::User(id));
        let labels = self.labels.iter().map(|(key, value)| Facet::Label(key, value));
        let own = public.into_iter().chain(users).chain(labels).filter(|_| self.owner.is_some());
        let listed = public.into_iter().filter(|_| self.listed).map(|facet| (None, facet));
        let mut all = Vec::new();
        for (owner, facet) in own.map(|facet| (self.owner, facet)).chain(listed) {
            all.push(IndexEntry { term: facet.term(owner, Order::Created(self.state)), end_ms: 0 });
            let by_end = |end_ms| IndexEntry { term: facet.term(owner, Order::Ended), end_ms };
            all.extend(self.end_ms.map(by_end));
        }
        all.sort_unstable();
        all.dedup();
        IndexEntries { all }
    }
}

/// The entries of a row of format 1, which has no users or labels.
pub(super) fn migrated_entries(
    owner: Option<Digest>,
    listed: bool,
    game: &str,
    state: i32,
    end_ms: Option<i64>,
) -> Result<IndexEntries> {
    let state = MatchState::try_from(state)
        .map_err(|_| StoreError(format!("the store is damaged: a match has state {state}")))?;
    let (user_ids, labels) = (&[], &BTreeMap::new());
    Ok(Searchable { owner, listed, state, end_ms, game, user_ids, labels }.entries())
}

/// Where a match stands in a list. The greatest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ListPosition {
    pub end_ms: i64,
    /// The match's number, which grows with each new one.
    pub number: i64,
}

impl ListPosition {
    pub const START: ListPosition = ListPosition { end_ms: i64::MAX, number: i64::MAX };

    /// Reads what `to_string` writes.
    pub fn parse(text: &str) -> Option<ListPosition> {
        let (end_ms, number) = text.split_once(' ')?;
        Some(ListPosition { end_ms: end_ms.parse().ok()?, number: number.parse().ok()? })
    }
}

impl std::fmt::Display for ListPosition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.end_ms, self.number)
    }
}

/// Asks for a range of one term's entries, greatest first.
#[derive(Clone, Debug)]
pub(crate) struct Scan {
    pub(super) term: Term,
    /// The term says who must move.
    pub(super) of_turn: bool,
    /// For each entry, the answer says whether its match is under all of these too.
    pub(super) also: Vec<Term>,
    pub(super) before: ListPosition,
    pub(super) ended_after: i64,
    pub(super) limit: u32,
}

/// What a transaction does to the index and to the owners' totals, gathered to be written at once.
#[derive(Default)]
pub(super) struct Bookkeeping {
    /// Each with its match's number.
    pub removed: Vec<(IndexEntry, i64)>,
    pub added: Vec<(IndexEntry, i64)>,
    pub bytes: HashMap<Option<Digest>, i64>,
}

impl Bookkeeping {
    pub fn replace(&mut self, number: i64, old: &[IndexEntry], new: &[IndexEntry]) {
        self.removed.extend(old.iter().filter(|it| !new.contains(it)).map(|&it| (it, number)));
        self.added.extend(new.iter().filter(|it| !old.contains(it)).map(|&it| (it, number)));
    }

    pub fn count(&mut self, owner: Option<Digest>, bytes: i64) {
        *self.bytes.entry(owner).or_default() += bytes;
    }
}

/// Reads a turn or a match's entries. Damaged ones read as none, so that their match can still be
/// deleted; a list checks each row that the index leads it to.
pub(super) fn decode<M: Message + Default>(bytes: Option<&[u8]>) -> M {
    M::decode(bytes.unwrap_or_default()).unwrap_or_default()
}
