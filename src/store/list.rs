//! Finding a page of matches in the index. The work is bounded, whatever the filters.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use futures_util::future::try_join_all;

use super::id::Digest;
use super::index::{Facet, ListPosition, Order, Scan, Term};
use super::rows::MatchRow;
use super::{Result, Store};
use crate::proto::MatchState;

/// With several terms, the entries of the rarest are tried against the others: this many in all.
const MAX_TRIED: u32 = 2048;

/// The entries of each term that are read to find the rarest.
const SAMPLE: u32 = 64;

/// Which matches to list, among the listed ones and the owner's. An empty text asks for any.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    pub owner: Option<Digest>,
    pub state: Option<MatchState>,
    pub game: String,
    pub user_id: String,
    pub to_move: bool,
    pub labels: BTreeMap<String, String>,
    pub ended_after: Option<i64>,
}

impl Filter {
    /// In the order in which a match passes through them, so that a match that moves on while they
    /// are read is found in a later one.
    fn orders(&self) -> Vec<Order> {
        let allows = |state| {
            self.state.is_none_or(|wanted| wanted == state)
                && (!self.to_move || state == MatchState::Playing)
                && (self.ended_after.is_none() || state == MatchState::Ended)
        };
        let order = |state| self.ended_after.map_or(Order::Created(state), |_| Order::Ended);
        let states = [MatchState::Waiting, MatchState::Playing, MatchState::Ended];
        states.into_iter().filter(|&state| allows(state)).map(order).collect()
    }

    /// A match passes if it is under all the terms of one of these.
    fn alternatives(&self, order: Order) -> Vec<Vec<Term>> {
        let user = if self.to_move { Facet::ToMove } else { Facet::User };
        let mut facets = Vec::from_iter((!self.user_id.is_empty()).then(|| user(&self.user_id)));
        facets.extend(self.labels.iter().map(|(key, value)| Facet::Label(key, value)));
        let listed = facets.is_empty().then_some(None);
        facets.extend((!self.game.is_empty()).then_some(Facet::Game(&self.game)));
        facets.extend(facets.is_empty().then_some(Facet::Any));
        let terms = |owner| facets.iter().map(|facet| facet.term(owner, order)).collect();
        self.owner.map(Some).into_iter().chain(listed).map(terms).collect()
    }
}

/// Up to `size` matches that come after `before`, and where the next page starts if there is one.
pub(crate) async fn list(
    store: &dyn Store,
    filter: &Filter,
    mut before: ListPosition,
    size: u32,
) -> Result<(Vec<MatchRow>, Option<ListPosition>)> {
    if filter.ended_after.is_none() {
        before.end_ms = 0;
    }
    let (ended_after, limit) = (filter.ended_after.unwrap_or(-1), size + 1);
    let scan =
        Scan { term: 0, of_turn: filter.to_move, also: Vec::new(), before, ended_after, limit };
    let (mut found, mut stopped_at, mut alternatives) = (Vec::new(), None, Vec::new());
    for order in filter.orders() {
        let these = filter.alternatives(order);
        let searches = these.iter().map(|terms| search(store, terms, scan.clone()));
        for (positions, stop) in try_join_all(searches).await? {
            found.extend(positions);
            stopped_at = stopped_at.max(stop);
        }
        alternatives.extend(these);
    }
    found.retain(|&position| Some(position) >= stopped_at);
    found.sort_unstable_by_key(|&position| Reverse(position));
    found.dedup();
    if found.len() > size as usize {
        found.truncate(size as usize);
        stopped_at = found.last().copied();
    }

    let rows = store.match_rows(found.iter().map(|position| position.number).collect()).await?;
    let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.number, row)).collect();
    let still_passes = |row: &MatchRow| {
        let entries = || row.entries.all.iter().chain(&row.turn.entries);
        let is_under = |term: &Term| entries().any(|entry| entry.term == *term);
        alternatives.iter().any(|terms| terms.iter().all(is_under))
    };
    let page = found.iter().filter_map(|position| rows.remove(&position.number));
    Ok((page.filter(still_passes).collect(), stopped_at))
}

/// The matches under all these terms, and the last entry that was read, unless that was all.
async fn search(
    store: &dyn Store,
    terms: &[Term],
    mut scan: Scan,
) -> Result<(Vec<ListPosition>, Option<ListPosition>)> {
    scan.term = terms[0];
    if terms.len() > 1 && !scan.of_turn {
        scan.term = rarest(store, terms, &scan).await?;
    }
    scan.also = terms.iter().copied().filter(|&term| term != scan.term).collect();
    let (wanted, mut found, mut tried) = (scan.limit as usize, Vec::new(), 0);
    loop {
        let entries = store.scan(scan.clone()).await?;
        found.extend(entries.iter().filter(|(_, passes)| *passes).map(|&(position, _)| position));
        let Some(&(last, _)) = entries.get(scan.limit as usize - 1) else {
            return Ok((found, None));
        };
        tried += scan.limit;
        if found.len() >= wanted || tried >= MAX_TRIED {
            return Ok((found, Some(last)));
        }
        (scan.before, scan.limit) = (last, (4 * scan.limit).min(MAX_TRIED - tried));
    }
}

/// The term whose next few entries reach furthest back.
async fn rarest(store: &dyn Store, terms: &[Term], scan: &Scan) -> Result<Term> {
    let mut best = (ListPosition::START, terms[0]);
    for &term in terms {
        let sample = store.scan(Scan { term, limit: SAMPLE, ..scan.clone() }).await?;
        let Some(&(last, _)) = sample.get(SAMPLE as usize - 1) else { return Ok(term) };
        best = best.min((last, term));
    }
    Ok(best.1)
}
