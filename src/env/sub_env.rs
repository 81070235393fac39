//! One index of an environment, at which a new match starts whenever the last one ends.

use std::iter::repeat_n;
use std::mem;

use super::practice::PracticeMatch;
use super::reward::{Done, Rewards};
use super::{EnvBatch, EnvError, EnvPlan, KeepGoing};
use crate::game::{Event, Match, Viewer};
use crate::rules::{Seat, Seats};

/// Odd rules can end a match before the caller has a move. After this many in a row, give up.
const MAX_SKIPPED: u32 = 100;

#[derive(Clone)]
pub(super) struct SubEnv {
    index: usize,
    pub practice: PracticeMatch,
    pub running: ActionHistory,
    /// The last episode that ended.
    pub ended: Option<EndedEpisode>,
    rewards: Rewards,
    /// With next-step autoreset: an episode has ended, and the next has yet to be shown.
    pub resetting: bool,
}

/// All that it takes to play a match again.
#[derive(Clone, Default)]
pub(super) struct ActionHistory {
    /// How many matches came before it at its index.
    pub match_number: u64,
    pub actions: Vec<u8>,
    /// There were more actions than a match remembers.
    pub cut_short: bool,
}

#[derive(Clone)]
pub(super) struct EndedEpisode {
    /// Its last hole.
    pub hole: u32,
    /// Its match, unless that is still the running one.
    pub history: Option<ActionHistory>,
}

impl SubEnv {
    /// Nothing is dealt until the first [`SubEnv::step`], which takes no action.
    pub fn new(plan: &EnvPlan, index: usize, match_number: u64) -> SubEnv {
        SubEnv {
            index,
            practice: PracticeMatch::new(plan, plan.match_seed(index, match_number)),
            running: ActionHistory { match_number, ..ActionHistory::default() },
            ended: None,
            rewards: Rewards::default(),
            resetting: false,
        }
    }

    /// The running match's, and then the last episode's if that was in an earlier match.
    pub fn histories(&self) -> impl Iterator<Item = &ActionHistory> {
        let earlier = self.ended.as_ref().and_then(|ended| ended.history.as_ref());
        [&self.running].into_iter().chain(earlier)
    }

    /// Reads the memory that a step needs; see [`Match::prefetch`].
    #[inline]
    pub fn prefetch(&self) {
        self.practice.game.prefetch();
        std::hint::black_box((self.rewards.earned[0], self.running.actions.last().copied()));
    }

    /// Makes a legal action, plays on to the caller's next decision, and appends a row to each
    /// array.
    #[inline]
    pub fn step(
        &mut self,
        plan: &EnvPlan,
        keep_going: KeepGoing<'_>,
        action: Option<u8>,
        out: &mut EnvBatch,
    ) -> Result<(), EnvError> {
        let (acting, action) = (self.practice.seat(), action.filter(|_| !self.resetting));
        let (seat, done) = self.play(plan, keep_going, action, out)?;
        out.terminated.push((done == Some(Done::Terminated)).into());
        out.truncated.push((done == Some(Done::Truncated)).into());
        self.resetting = done.is_some() && plan.config.next_step_autoreset;
        match acting.filter(|_| self.resetting) {
            Some(acting) => observe_end(plan, acting, out),
            None => self.observe(plan, seat, out),
        }
        Ok(())
    }

    /// Gives the seat that decides next, and how any episode ended. It appends only the rewards
    /// and the last observations. An episode in which the caller never decides is skipped.
    #[inline]
    pub fn play(
        &mut self,
        plan: &EnvPlan,
        keep_going: KeepGoing<'_>,
        mut action: Option<u8>,
        out: &mut EnvBatch,
    ) -> Result<(Seat, Option<Done>), EnvError> {
        self.remember(plan, action);
        let (config, mut open, mut done) = (&plan.config, action.is_some(), None);
        for _ in 0..MAX_SKIPPED {
            let (rewards, ended, mut start_again) = (&mut self.rewards, &mut self.ended, false);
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
                    start_again = config.position.is_some();
                },
            )?;
            let Some(seat) = self.practice.seat().filter(|_| !start_again) else {
                self.next_match(plan);
                continue;
            };
            match (done, open) {
                (Some(_), _) => {}
                (None, true) => self.rewards.drain_into(config, &mut out.rewards),
                (None, false) => Rewards::default().drain_into(config, &mut out.rewards),
            }
            return Ok((seat, done));
        }
        Err(EnvError::invalid(format!(
            "{MAX_SKIPPED} matches in a row ended before the caller could move; \
             take another seat, or play more holes"
        )))
    }

    fn remember(&mut self, plan: &EnvPlan, action: Option<u8>) {
        if self.running.actions.len() < plan.max_remembered {
            self.running.actions.extend(action);
        } else if action.is_some() {
            self.running.cut_short = true;
        }
    }

    fn next_match(&mut self, plan: &EnvPlan) {
        let match_number = self.running.match_number.wrapping_add(1);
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
        if let Some(teacher) = &plan.teacher {
            plan.actions.costs(teacher, &view, &mut out.action_costs);
        }
    }
}

/// Shows the episode that has just ended. The next action is ignored, so any will do, at no cost.
#[cold]
fn observe_end(plan: &EnvPlan, seat: Seat, out: &mut EnvBatch) {
    let (size, actions) = (plan.layout.observation_size, plan.actions.count());
    let last = &out.final_observations[out.final_observations.len() - plan.callers.len() * size..];
    let row = (plan.callers & Seats::below(seat.index())).len();
    out.seats.push(seat.index() as u8);
    out.observations.extend(&last[row * size..][..size]);
    out.action_masks.extend(repeat_n(1, actions));
    if plan.config.observe_all {
        out.seat_observations.extend(last);
    }
    if plan.teacher.is_some() {
        out.action_costs.extend(repeat_n(0.0, actions));
    }
}

fn observe_callers(plan: &EnvPlan, game: &Match, out: &mut Vec<u8>) {
    plan.callers.iter().for_each(|seat| plan.encoder.encode(&game.view(Viewer::Seat(seat)), out));
}
