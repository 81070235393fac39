//! One index of an environment, at which a new match starts whenever the last one ends.

use std::mem;

use super::practice::PracticeMatch;
use super::reward::{Done, Rewards};
use super::{EnvBatch, EnvError, EnvPlan, KeepGoing};
use crate::game::{Event, Match, Viewer};
use crate::rules::Seat;

/// Odd rules can end a match before the caller has a move. After this many in a row, give up.
const MAX_SKIPPED: u32 = 100;

pub(super) struct SubEnv {
    index: usize,
    pub practice: PracticeMatch,
    pub running: ActionHistory,
    /// The last episode that ended.
    pub ended: Option<EndedEpisode>,
    rewards: Rewards,
}

/// All that it takes to play a match again.
#[derive(Default)]
pub(super) struct ActionHistory {
    /// How many matches came before it at its index.
    pub match_number: u64,
    pub actions: Vec<u8>,
    /// There were more actions than a match remembers.
    pub cut_short: bool,
}

pub(super) struct EndedEpisode {
    /// Its last hole.
    pub hole: u32,
    /// Its match, unless that is still the running one.
    pub history: Option<ActionHistory>,
}

impl SubEnv {
    /// Nothing is dealt until the first [`SubEnv::step`], which takes no action.
    pub fn new(plan: &EnvPlan, index: usize) -> SubEnv {
        SubEnv {
            index,
            practice: PracticeMatch::new(plan, plan.match_seed(index, 0)),
            running: ActionHistory::default(),
            ended: None,
            rewards: Rewards::default(),
        }
    }

    /// Reads the memory that a step needs; see [`Match::prefetch`].
    #[inline]
    pub fn prefetch(&self) {
        self.practice.game.prefetch();
        std::hint::black_box((self.rewards.earned[0], self.running.actions.last().copied()));
    }

    /// Makes a legal action, plays on to the caller's next decision, and appends a row to each
    /// array. An episode in which the caller never decides is skipped.
    pub fn step(
        &mut self,
        plan: &EnvPlan,
        keep_going: KeepGoing<'_>,
        mut action: Option<u8>,
        out: &mut EnvBatch,
    ) -> Result<(), EnvError> {
        self.remember(plan, action);
        let (config, mut open, mut done) = (&plan.config, action.is_some(), None);
        for _ in 0..MAX_SKIPPED {
            let (rewards, ended) = (&mut self.rewards, &mut self.ended);
            self.practice.play(
                plan,
                keep_going,
                action.take(),
                |game: &Match, event: &Event| {
                    let Some(how) = rewards.note(config, event) else { return };
                    if mem::take(&mut open) {
                        done = Some(how);
                        rewards.drain_into(config, &mut out.rewards);
                        observe_callers(plan, game, &mut out.final_observations);
                        let hole = game.view(Viewer::Spectator).hole();
                        *ended = Some(EndedEpisode { hole, history: None });
                    }
                    *rewards = Rewards::default();
                },
            )?;
            let Some(seat) = self.practice.seat() else {
                self.next_match(plan);
                continue;
            };
            match (done, open) {
                (Some(_), _) => {}
                (None, true) => self.rewards.drain_into(config, &mut out.rewards),
                (None, false) => Rewards::default().drain_into(config, &mut out.rewards),
            }
            out.terminated.push((done == Some(Done::Terminated)).into());
            out.truncated.push((done == Some(Done::Truncated)).into());
            self.observe(plan, seat, out);
            return Ok(());
        }
        Err(EnvError::invalid(format!(
            "{MAX_SKIPPED} matches in a row ended before the caller could move; \
             take another seat, or play more holes"
        )))
    }

    fn remember(&mut self, plan: &EnvPlan, action: Option<u8>) {
        if self.running.actions.len() < plan.max_remembered {
            self.running.actions.extend(action);
        } else {
            self.running.cut_short = true;
        }
    }

    fn next_match(&mut self, plan: &EnvPlan) {
        let match_number = self.running.match_number + 1;
        let next = ActionHistory { match_number, ..ActionHistory::default() };
        let over = mem::replace(&mut self.running, next);
        if let Some(ended) = &mut self.ended {
            ended.history.get_or_insert(over);
        }
        self.practice = PracticeMatch::new(plan, plan.match_seed(self.index, match_number));
    }

    fn observe(&self, plan: &EnvPlan, seat: Seat, out: &mut EnvBatch) {
        let view = self.practice.game.view(Viewer::Seat(seat));
        out.seats.push(seat.index() as u8);
        plan.encoder.encode(&view, &mut out.observations);
        plan.actions.mask(&view.legal(), &mut out.action_masks);
        if plan.config.observe_all {
            observe_callers(plan, &self.practice.game, &mut out.seat_observations);
        }
    }
}

fn observe_callers(plan: &EnvPlan, game: &Match, out: &mut Vec<u8>) {
    plan.callers.iter().for_each(|seat| plan.encoder.encode(&game.view(Viewer::Seat(seat)), out));
}
