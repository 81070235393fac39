//! Ratings for the players of any finished matches, by name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::estimate::Ratio;
use super::rating::Ratings;
use crate::log::{Log, Mismatch, Replay};
use crate::proto::{self, event::Kind};

/// The most players that are rated at once. A fit takes time with the square of their number.
const MAX_PLAYERS: usize = 500;

/// Where each player of a match finished.
pub(crate) struct Placings {
    pub game: String,
    /// Matches with one commitment share their deal.
    commitment: Vec<u8>,
    /// Each named seat's name, rank, and share of the win.
    seats: Vec<(String, u32, f64)>,
}

impl Placings {
    /// None for a match that nobody won, a fork, or one without two players of different names.
    pub fn of(log: &Log) -> Result<Option<Placings>, Mismatch> {
        let mut replay = Replay::new(log)?;
        replay.run_to(u32::MAX)?;
        let Some(Kind::MatchEnded(end)) = log.events.last().and_then(|last| last.kind.as_ref())
        else {
            return Ok(None);
        };
        let share = |seat| f64::from(end.winners.contains(&seat)) / end.winners.len() as f64;
        let seats = (0..).zip(log.players()).zip(&end.ranks);
        let seats = seats.map(|((seat, player), &rank)| (player.name, rank, share(seat)));
        let seats: Vec<_> = seats.filter(|(name, ..)| !name.is_empty()).collect();
        let counts = !end.winners.is_empty()
            && log.header.fork.is_none()
            && seats.iter().any(|(name, ..)| *name != seats[0].0);
        let (game, commitment) =
            (replay.game().rules().name().into(), log.header.commitment.clone());
        Ok(counts.then_some(Placings { game, commitment, seats }))
    }
}

/// One player of a [`Ladder`].
pub(crate) struct RatedPlayer {
    pub name: String,
    /// A player with two seats in a match has played two.
    pub matches: u32,
    pub rating: proto::Estimate,
    pub win_rate: Option<proto::Estimate>,
}

/// The ratings that some matches give.
pub(crate) struct Ladder {
    /// The best first.
    pub players: Vec<RatedPlayer>,
    /// The number of groups of players that no match connects. Ratings compare only within one.
    pub groups: usize,
}

/// There are over [`MAX_PLAYERS`].
#[derive(Debug, thiserror::Error)]
#[error("the logs have {0} players, and at most {MAX_PLAYERS} can be rated at once")]
pub(crate) struct TooManyPlayers(usize);

impl Ladder {
    pub fn new(matches: &[Placings]) -> Result<Ladder, TooManyPlayers> {
        let names = matches.iter().flat_map(|played| &played.seats).map(|(name, ..)| name);
        let names: Vec<_> = names.collect::<BTreeSet<_>>().into_iter().collect();
        if names.len() > MAX_PLAYERS {
            return Err(TooManyPlayers(names.len()));
        }
        let (mut ratings, mut deals) = (Ratings::new(names.len()), HashMap::new());
        let mut groups: Vec<usize> = (0..names.len()).collect();
        // Each player's wins and matches in each deal.
        let mut wins = vec![BTreeMap::<u32, (f64, u32)>::new(); names.len()];
        for played in matches {
            let next = deals.len() as u32;
            let deal = *deals.entry(&played.commitment).or_insert(next);
            let index = |name: &String| names.partition_point(|other| *other < name);
            for (name, rank, win) in &played.seats {
                let player = index(name);
                let (won, count) = wins[player].entry(deal).or_default();
                (*won, *count) = (*won + win, *count + 1);
                for (other, other_rank, _) in played.seats.iter().filter(|seat| seat.0 > *name) {
                    ratings.add_ranks(deal, (player, *rank), (index(other), *other_rank));
                    let (from, to) = (groups[player], groups[index(other)]);
                    if from != to {
                        groups.iter_mut().filter(|it| **it == from).for_each(|it| *it = to);
                    }
                }
            }
        }
        let player = |((name, rating), deals): ((&&String, _), BTreeMap<_, (f64, u32)>)| {
            let mut share = Ratio::default();
            deals.values().for_each(|&(won, count)| share.add(0, won, count.into()));
            let matches = deals.values().map(|&(_, count)| count).sum();
            RatedPlayer { name: (*name).clone(), matches, rating, win_rate: share.share() }
        };
        let estimates = if names.is_empty() { Vec::new() } else { ratings.estimates() };
        let mut players: Vec<_> = names.iter().zip(estimates).zip(wins).map(player).collect();
        players.sort_by(|a, b| b.rating.value.total_cmp(&a.rating.value));
        Ok(Ladder { players, groups: BTreeSet::from_iter(groups).len() })
    }
}
