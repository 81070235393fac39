//! Where an episode ends, and what each seat earns in it.

use std::mem;

use super::{EnvConfig, EpisodeKind, RewardKind};
use crate::game::{EndReason, Event, HoleScore, lead};
use crate::rules::{Seats, limits};

/// The rewards since the last step.
#[derive(Clone, Default)]
pub(super) struct Rewards {
    pub earned: [f32; limits::SEATS],
    /// The turn cap ended the last hole.
    capped: bool,
}

/// How an episode ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Done {
    Terminated,
    Truncated,
}

impl Rewards {
    /// Counts an event that is about to happen, and says if the episode ends just before it.
    #[inline]
    pub fn note(&mut self, config: &EnvConfig, event: &Event) -> Option<Done> {
        let done = |capped| Some(if capped { Done::Truncated } else { Done::Terminated });
        match (event, config.episode) {
            (Event::HoleScored(hole), _) => {
                self.scored(config, hole);
                None
            }
            (Event::Dealt(deal), EpisodeKind::Hole) if deal.hole > 1 => done(self.capped),
            (Event::MatchEnded(_), EpisodeKind::Hole) => done(self.capped),
            (Event::MatchEnded(standings), EpisodeKind::Match) => {
                if config.reward == RewardKind::Win {
                    self.won(standings.winners);
                }
                done(self.capped || standings.reason == EndReason::HoleCap)
            }
            _ => None,
        }
    }

    /// Appends each seat's reward, and starts again from 0.
    #[inline]
    pub fn drain_into(&mut self, config: &EnvConfig, out: &mut Vec<f32>) {
        out.extend(self.earned[..config.players.len()].iter_mut().map(mem::take));
    }

    fn scored(&mut self, config: &EnvConfig, hole: &HoleScore) {
        self.capped = hole.capped;
        // A playoff hole adds nothing to a match's totals, and a match is not won hole by hole.
        let for_wins = config.reward == RewardKind::Win;
        if config.episode == EpisodeKind::Match && (hole.playoff || for_wins) {
            return;
        }
        let strokes = hole.scores.iter().map(|score| score.strokes);
        if for_wins {
            return self.won(hole.winners(&config.rules));
        }
        let all = strokes.sum::<i32>() as f32;
        for score in &hole.scores {
            let own = score.strokes as f32;
            self.earned[score.seat.index()] += match config.reward {
                RewardKind::Strokes => -own,
                _ => lead(own, all, hole.scores.len()),
            };
        }
    }

    fn won(&mut self, winners: Seats) {
        winners.iter().for_each(|seat| self.earned[seat.index()] += 1.0 / winners.len() as f32);
    }
}
