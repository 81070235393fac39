//! What the statistics need to know of a match that was played.

use super::plan::Deal;
use crate::game::{Event, HoleScore, Standings};

/// A deal, with the match of each rotation.
pub(super) struct PlayedDeal {
    pub deal: Deal,
    pub matches: Vec<Played>,
}

/// One match.
pub(super) struct Played {
    pub seats: Vec<SeatResult>,
    /// The log file, if the plan keeps logs.
    pub log: Option<Vec<u8>>,
}

/// How one seat did in one match. Playoff holes count toward the win alone.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SeatResult {
    /// Its share of the win.
    pub win: f64,
    pub rank: u32,
    pub holes: u32,
    pub capped_holes: u32,
    pub strokes: i64,
    /// The mean of the other seats' strokes, less its own.
    pub lead: f64,
    /// The part of `lead` that the cards gave it.
    pub luck: f64,
    pub decisions: u32,
    /// The decisions that were timed, which took `seconds` in all.
    pub timed: u32,
    pub seconds: f64,
    pub timeouts: u32,
    pub illegal_moves: u32,
    pub forfeited: bool,
}

impl Played {
    pub fn new(seats: usize) -> Played {
        Played { seats: vec![SeatResult::default(); seats], log: None }
    }

    #[inline]
    pub fn note(&mut self, event: &Event) {
        match event {
            Event::HoleScored(hole) if !hole.playoff => self.scored(hole),
            Event::Left { seat, .. } => self.seats[seat.index()].forfeited = true,
            Event::MatchEnded(standings) => self.ended(standings),
            _ => {}
        }
    }

    fn scored(&mut self, hole: &HoleScore) {
        let all: i32 = hole.scores.iter().map(|score| score.strokes).sum();
        let others = (hole.scores.len() - 1) as f64;
        for score in &hole.scores {
            let result = &mut self.seats[score.seat.index()];
            result.holes += 1;
            result.capped_holes += u32::from(hole.capped);
            result.strokes += i64::from(score.strokes);
            result.lead += f64::from(all - score.strokes) / others - f64::from(score.strokes);
        }
    }

    fn ended(&mut self, standings: &Standings) {
        for (result, &rank) in self.seats.iter_mut().zip(&standings.ranks) {
            result.rank = rank;
        }
        for winner in standings.winners.iter() {
            self.seats[winner.index()].win = 1.0 / standings.winners.len() as f64;
        }
    }
}
