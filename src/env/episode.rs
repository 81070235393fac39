//! The endless run of episodes at one index of an environment: where each ends, and what it pays.

use std::mem;

use super::Refusal;
use super::plan::Plan;
use super::table::Table;
use super::work::Work;
use crate::game::{EndReason, Event, HoleScore, Match, Viewer};
use crate::proto::{EnvBatch, RewardKind};
use crate::rules::{Seat, Seats, limits};

/// Odd rules can end a match before the caller has a say. So many in a row mean that they always do.
const MAX_SKIPPED: u32 = 100;

/// One index of an environment.
pub(super) struct Episodes {
    index: usize,
    pub table: Table,
    pub running: Record,
    /// The last episode that ended.
    pub ended: Option<Ending>,
    ledger: Ledger,
}

/// All that it takes to play a match again.
#[derive(Default)]
pub(super) struct Record {
    /// How many matches came before it at its index.
    pub number: u64,
    pub actions: Vec<u8>,
    /// There were more actions than a match remembers.
    pub cut_short: bool,
}

/// Where an episode ended.
pub(super) struct Ending {
    pub hole: u32,
    /// Its match, unless that is still the running one.
    pub record: Option<Record>,
}

/// What the seats have earned and not yet been paid.
#[derive(Default)]
struct Ledger {
    earned: [f32; limits::SEATS],
    /// The turn cap ended the last hole.
    capped: bool,
}

/// How an episode ended.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Terminated,
    Truncated,
}

impl Episodes {
    /// Nothing is dealt until the first [`Episodes::step`], which takes no action.
    pub fn new(plan: &Plan, index: usize) -> Episodes {
        let table = Table::new(plan, plan.match_seed(index, 0));
        Episodes {
            index,
            table,
            running: Record::default(),
            ended: None,
            ledger: Ledger::default(),
        }
    }

    /// Reads the memory that a step needs; see [`Match::prefetch`].
    #[inline]
    pub fn prefetch(&self) {
        self.table.game.prefetch();
        std::hint::black_box((self.ledger.earned[0], self.running.actions.last().copied()));
    }

    /// Makes a legal action, plays on to the caller's next decision, and appends a row to each
    /// array. An episode in which the caller never decides goes by untold.
    pub fn step(
        &mut self,
        plan: &Plan,
        work: &Work,
        action: Option<u8>,
        out: &mut EnvBatch,
    ) -> Result<(), Refusal> {
        self.remember(plan, action);
        let mut mv = action.map(|action| plan.moves[usize::from(action)]);
        let (mut open, mut end) = (action.is_some(), None);
        for _ in 0..MAX_SKIPPED {
            let (ledger, ended) = (&mut self.ledger, &mut self.ended);
            self.table.play(plan, work, mv.take(), |game, event| {
                let Some(how) = ledger.note(plan, event) else { return };
                if mem::take(&mut open) {
                    end = Some(how);
                    ledger.pay(plan, &mut out.rewards);
                    observe_callers(plan, game, &mut out.final_observations);
                    *ended =
                        Some(Ending { hole: game.view(Viewer::Spectator).hole(), record: None });
                }
                *ledger = Ledger::default();
            })?;
            let Some(seat) = self.table.seat() else {
                self.next_match(plan);
                continue;
            };
            match (end, open) {
                (Some(_), _) => {}
                (None, true) => self.ledger.pay(plan, &mut out.rewards),
                (None, false) => Ledger::default().pay(plan, &mut out.rewards),
            }
            out.terminated.push((end == Some(End::Terminated)).into());
            out.truncated.push((end == Some(End::Truncated)).into());
            self.show(plan, seat, out);
            return Ok(());
        }
        Err(Refusal::invalid(format!(
            "{MAX_SKIPPED} matches in a row ended before the caller could move; \
             take another seat, or play more holes"
        )))
    }

    fn remember(&mut self, plan: &Plan, action: Option<u8>) {
        if self.running.actions.len() < plan.max_remembered {
            self.running.actions.extend(action);
        } else {
            self.running.cut_short = true;
        }
    }

    fn next_match(&mut self, plan: &Plan) {
        let number = self.running.number + 1;
        let over = mem::replace(&mut self.running, Record { number, ..Record::default() });
        if let Some(ending) = &mut self.ended {
            ending.record.get_or_insert(over);
        }
        self.table = Table::new(plan, plan.match_seed(self.index, number));
    }

    fn show(&self, plan: &Plan, seat: Seat, out: &mut EnvBatch) {
        let view = self.table.game.view(Viewer::Seat(seat));
        out.seats.push(seat.index() as u8);
        plan.observer.observe(&view, &mut out.observations);
        plan.actions.mask(&view.legal(), &mut out.action_masks);
        if plan.observe_all {
            observe_callers(plan, &self.table.game, &mut out.seat_observations);
        }
    }
}

fn observe_callers(plan: &Plan, game: &Match, out: &mut Vec<u8>) {
    plan.callers.iter().for_each(|seat| plan.observer.observe(&game.view(Viewer::Seat(seat)), out));
}

impl Ledger {
    /// Books an event that is about to happen, and says if the episode ends just before it.
    #[inline]
    fn note(&mut self, plan: &Plan, event: &Event) -> Option<End> {
        let end = |capped| Some(if capped { End::Truncated } else { End::Terminated });
        match event {
            Event::HoleScored(hole) => {
                self.scored(plan, hole);
                None
            }
            Event::Dealt(deal) if deal.hole > 1 && !plan.whole_matches => end(self.capped),
            Event::MatchEnded(standings) if plan.whole_matches => {
                if plan.reward == RewardKind::Win {
                    self.won(standings.winners);
                }
                end(self.capped || standings.reason == EndReason::HoleCap)
            }
            Event::MatchEnded(_) => end(self.capped),
            _ => None,
        }
    }

    fn scored(&mut self, plan: &Plan, hole: &HoleScore) {
        self.capped = hole.capped;
        // A playoff hole adds nothing to a match's totals, and a match is not won hole by hole.
        if plan.whole_matches && (hole.playoff || plan.reward == RewardKind::Win) {
            return;
        }
        let strokes = hole.scores.iter().map(|score| score.strokes);
        if plan.reward == RewardKind::Win {
            let lowest = strokes.min();
            let winners = hole.scores.iter().filter(|score| Some(score.strokes) == lowest);
            return self.won(winners.map(|score| score.seat).collect());
        }
        let (all, others) = (strokes.sum::<i32>(), hole.scores.len() - 1);
        for score in &hole.scores {
            let par = match plan.reward {
                RewardKind::Strokes => 0.0,
                _ => (all - score.strokes) as f32 / others as f32,
            };
            self.earned[score.seat.index()] += par - score.strokes as f32;
        }
    }

    fn won(&mut self, winners: Seats) {
        winners.iter().for_each(|seat| self.earned[seat.index()] += 1.0 / winners.len() as f32);
    }

    #[inline]
    fn pay(&mut self, plan: &Plan, rewards: &mut Vec<u8>) {
        for earned in &mut self.earned[..plan.bots.len()] {
            rewards.extend(mem::take(earned).to_le_bytes());
        }
    }
}
