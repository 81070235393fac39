//! Reviewing a whole log, event by event.

use std::collections::HashMap;

use crate::bots::Analyst;
use crate::game::{Event, HoleScore, Viewer};
use crate::log::{Log, Mismatch, Replay, ReplayStep};
use crate::play::leads;
use crate::proto;
use crate::rules::{Seat, limits};

/// The most mistakes that are listed.
const MISTAKES: usize = 10;
/// A smaller cost is within the analyst's own error, and so is no mistake.
pub(super) const NOTICEABLE: f64 = 0.25;

/// Why a log was not reviewed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum ReviewError {
    #[error(transparent)]
    Log(#[from] Mismatch),
    #[error("there is no seat {seat}; the seats run from 0 to {last}")]
    Seat { seat: u32, last: usize },
    #[error(
        "the log has {events} events, and a server reviews at most {max_events} under its rules; \
         `backnine review` has no limit"
    )]
    TooLong { events: usize, max_events: usize },
}

/// Reviews a log, listing the decisions of one seat or of all. It takes about as long as `expert`
/// would take to play every seat.
///
/// # Errors
///
/// If the log is wrong, it has no such seat, or it has over `max_events` events. Rules that are
/// larger than usual allow fewer events than that.
pub fn review(
    log: &Log,
    seat: Option<u32>,
    max_events: Option<usize>,
) -> Result<proto::ReviewMatchResponse, ReviewError> {
    review_while(log, seat, max_events, || true)
}

/// Reviews only as far as `keep_going` allows.
pub(crate) fn review_while(
    log: &Log,
    seat: Option<u32>,
    max_events: Option<usize>,
    keep_going: impl Fn() -> bool,
) -> Result<proto::ReviewMatchResponse, ReviewError> {
    let mut replay = Replay::new(log)?;
    let (rules, seats) = (replay.game().rules(), replay.game().seats().len());
    if let Some(seat) = seat.filter(|&seat| replay.game().seat(seat).is_none()) {
        return Err(ReviewError::Seat { seat, last: seats - 1 });
    }
    let analyst = Analyst::new(rules, seats);
    if let Some(max_events) = max_events
        .map(|max_events| max_events / analyst.effort())
        .filter(|&max_events| log.events.len() > max_events)
    {
        return Err(ReviewError::TooLong { events: log.events.len(), max_events });
    }
    let named = |(seat, player): (u32, proto::Player)| proto::SeatReview {
        seat: Some(seat),
        name: player.name,
        ..Default::default()
    };
    let review = proto::ReviewMatchResponse {
        seats: (0..).zip(log.players()).map(named).collect(),
        judge: analyst.judge().into(),
        ..Default::default()
    };
    let mut reviewer =
        Reviewer { analyst, review, players: HashMap::new(), luck: [0.0; _], inherited: false };
    while keep_going()
        && let Some(step) = replay.step()?
    {
        // A fork's first moves were made by the players of another match.
        if step.record.seq > log.inherited() {
            reviewer.decision(&step, log.timed_out(step.record.seq));
        } else if step.mv().is_some() {
            reviewer.inherited = true;
        }
        reviewer.outcome(&step);
    }

    let mut review = reviewer.review;
    review.decisions.retain(|decision| seat.is_none() || decision.seat == seat);
    let is_mistake = |one: &&proto::DecisionReview| {
        one.cost >= NOTICEABLE && !review.players[one.player as usize].timed_out
    };
    review.mistakes = review.decisions.iter().filter(is_mistake).copied().collect();
    review.mistakes.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    review.mistakes.truncate(MISTAKES);
    review.seats.iter_mut().for_each(|seat| seat.skill = seat.lead - seat.luck);
    Ok(review)
}

struct Reviewer {
    analyst: Analyst,
    review: proto::ReviewMatchResponse,
    /// The index of each of the review's players, by seat, name and `timed_out`.
    players: HashMap<(Seat, String, bool), usize>,
    /// Each seat's luck in this hole. Like its strokes, it counts once the hole is scored.
    luck: [f64; limits::SEATS],
    /// Other players began this hole, so its result is not these players' doing.
    inherited: bool,
}

impl Reviewer {
    fn decision(&mut self, step: &ReplayStep<'_, '_>, timed_out: bool) {
        let Some((seat, played)) = step.mv() else { return };
        let view = step.before.view(Viewer::Seat(seat));
        let (cost, best) = self.analyst.cost_of(&view, played);
        let name = if timed_out { "greedy" } else { &step.players[seat.index()].name };
        let players = &mut self.review.players;
        let player = *self.players.entry((seat, name.into(), timed_out)).or_insert_with(|| {
            let (seat, name) = (Some(seat.into()), name.into());
            players.push(proto::PlayerReview { seat, name, timed_out, ..Default::default() });
            players.len() - 1
        });
        players[player].cost += cost;
        players[player].decisions += 1;
        self.review.decisions.push(proto::DecisionReview {
            seq: step.record.seq,
            seat: Some(seat.into()),
            hole: view.hole(),
            played: Some(played.into()),
            best: Some(best.into()),
            cost,
            player: player as u32,
        });
        let total = &mut self.review.seats[seat.index()];
        total.cost += cost;
        total.decisions += 1;
    }

    fn outcome(&mut self, step: &ReplayStep<'_, '_>) {
        let Some(event) = &step.event else { return };
        let luck = self.analyst.luck(step.before, event);
        self.luck.iter_mut().zip(luck).for_each(|(sum, luck)| *sum += luck);
        let seats = step.after.seats();
        if let Event::HoleScored(hole) = event {
            self.scored(hole);
        }
        let chances = match event {
            Event::MatchEnded(end) if !end.winners.is_empty() => {
                let share = |seat| f64::from(end.winners.contains(seat)) / end.winners.len() as f64;
                Some(seats.iter().map(share).collect())
            }
            _ => self.analyst.chances(step.after).map(|chances| chances[..seats.len()].into()),
        };
        let seq = step.record.seq;
        self.review.win_chances.extend(chances.map(|chances| proto::WinChances { seq, chances }));
    }

    fn scored(&mut self, hole: &HoleScore) {
        let luck = std::mem::take(&mut self.luck);
        if std::mem::take(&mut self.inherited) || hole.playoff {
            return;
        }
        for (seat, lead) in leads(hole) {
            let total = &mut self.review.seats[seat.index()];
            total.lead += lead;
            total.luck += luck[seat.index()];
        }
    }
}
