//! What the statistics need to know of a match that was played.

use super::plan::{ArenaDeal, ArenaPlan};
use crate::game::{Event, HoleScore, LeaveReason, Match, Standings, Viewer};
use crate::log::{Log, Replay};
use crate::play::leads;
use crate::wire::{self, Malformed};

/// A deal, with the match of each rotation.
pub(crate) struct PlayedDeal {
    pub deal: ArenaDeal,
    pub matches: Vec<Played>,
}

/// One match.
pub(crate) struct Played {
    pub seats: Vec<SeatResult>,
    /// The log file, if the plan keeps logs.
    pub log: Option<Vec<u8>>,
}

/// How one seat did in one match. Playoff holes count toward the win alone.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SeatResult {
    /// Its share of the win.
    pub win: f64,
    pub rank: u32,
    pub holes: u32,
    pub capped_holes: u32,
    pub strokes: i64,
    /// Its [lead](leads), over all holes.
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

    /// Reads a match that a server played, as far as `keep_going` allows.
    pub fn from_log(
        plan: &ArenaPlan,
        log: &Log,
        keep_going: impl Fn() -> bool,
    ) -> Result<Played, Malformed> {
        let damaged = |error| Malformed(format!("a match's log does not replay: {error}"));
        let (mut played, mut replay) =
            (Played::new(plan.seats()), Replay::new(log).map_err(damaged)?);
        while keep_going()
            && let Some(step) = replay.step().map_err(damaged)?
        {
            let Some(event) = &step.event else { continue };
            played.note_with_luck(plan, step.before, event);
            let Some(seat) = wire::mover(step.record) else { continue };
            let result = &mut played.seats[seat as usize];
            // A bot that declines its seat has made no decision. A forfeit stands in for a move.
            if matches!(event, Event::Left { reason: LeaveReason::Resigned, .. }) {
                continue;
            }
            let timed_out = step.record.timed_out || matches!(event, Event::Left { .. });
            // Only a tee-off with nothing to choose gives a seat's event without a decision.
            let automatic = step.mv().is_none() && matches!(event, Event::Looked { .. });
            result.decisions += u32::from(!automatic);
            result.timeouts += u32::from(timed_out);
            if let Some(remarks) = &step.record.remarks {
                result.illegal_moves += remarks.refused_count;
                result.timed += 1;
                result.seconds += f64::from(remarks.elapsed_ms) / 1000.0;
            }
        }
        played.log = plan.logs.then(|| log.to_bytes());
        Ok(played)
    }

    /// `before` is the game that the event is about to change.
    pub fn note_with_luck(&mut self, plan: &ArenaPlan, before: &Match, event: &Event) {
        self.note(event);
        let playoff = match event {
            Event::Dealt(deal) => deal.playoff,
            _ => before.view(Viewer::Spectator).is_playoff(),
        };
        if let Some(analyst) = plan.luck.as_ref().filter(|_| !playoff) {
            for (result, luck) in self.seats.iter_mut().zip(analyst.luck(before, event)) {
                result.luck += luck;
            }
        }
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
        for (score, (_, lead)) in hole.scores.iter().zip(leads(hole)) {
            let result = &mut self.seats[score.seat.index()];
            result.holes += 1;
            result.capped_holes += u32::from(hole.capped);
            result.strokes += i64::from(score.strokes);
            result.lead += lead;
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
