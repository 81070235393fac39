//! Why a move is refused, in words. A refusal is built from public facts alone.

use super::moves::Move;
use super::state::{Match, NextStep};
use crate::rules::Seat;
use crate::rules::spec::{AfterDiscard, TeeOffChoice};

/// Why a move was not made.
///
/// ```
/// # use backnine::{bots::*, game::*, rules::*};
/// # let mut dice = Dice::new(1);
/// # let mut game = Match::new(Catalog::built_in().find("play-nine")?, 2)?;
/// # game.advance(&mut dice, drop);
/// // `game` is two seats of Play Nine, just dealt.
/// let mut refusal = |mv| game.decide(Seat::new(0), mv, &mut dice).unwrap_err();
/// assert!(matches!(refusal(Move::DrawStock), Refusal::NotNow(_)));
/// assert_eq!(refusal(Move::Knock), Refusal::Never("play-nine has no knock".into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The move is never legal in this game.
    #[error("{0}")]
    Never(String),
    /// The move is not legal now.
    #[error("{0}")]
    NotNow(String),
}

impl Match {
    /// Explains a move that [`Match::legal`] does not list.
    #[cold]
    pub(super) fn refusal(&self, seat: Seat, mv: Move) -> Refusal {
        self.never_legal(mv).map_or_else(|| Refusal::NotNow(self.not_now(seat, mv)), Refusal::Never)
    }

    fn never_legal(&self, mv: Move) -> Option<String> {
        let (spec, name) = (self.rules.spec(), self.rules.name());
        if let Some(slot) = mv.slot().filter(|&slot| !self.rules.slots().contains(slot)) {
            return Some(format!(
                "there is no slot {slot}; slots run from 0 to {}",
                self.rules.grid_size() - 1
            ));
        }
        let chosen_tee_off =
            spec.tee_off.choose != TeeOffChoice::BottomRow && self.rules.tee_off_cards() > 0;
        match mv {
            Move::Knock if !spec.hole.knock => Some(format!("{name} has no knock")),
            Move::Flip(_) if !spec.turn.flip_only && !chosen_tee_off => {
                Some(format!("{name} has no flip"))
            }
            Move::DiscardAndFlip(_) if spec.turn.after_discard == AfterDiscard::Nothing => {
                Some(format!("{name} has no flip after a discard; just discard"))
            }
            _ => None,
        }
    }

    fn not_now(&self, seat: Seat, mv: Move) -> String {
        let (grid, legal) = (self.grid(seat), self.legal(seat));
        let face_down = grid.face_down;
        match (self.step, mv) {
            (NextStep::Ended, _) => "the match is over".into(),
            _ if !self.present.contains(seat) => format!("seat {seat} is not in the match"),
            _ if legal.is_empty() => {
                format!("seat {seat} has no decision; seats that have: {}", self.deciding())
            }
            (NextStep::TeeOff, Move::Flip(slot)) if grid.unknown.contains(slot) => {
                format!(
                    "slot {slot} is not in the column that you began; slots left: {}",
                    legal.flip
                )
            }
            (NextStep::TeeOff, Move::Flip(slot)) => {
                format!("slot {slot} is already open; slots left: {}", legal.flip)
            }
            (NextStep::TeeOff, _) => format!("tee off first: flip one of slots {}", legal.flip),
            (NextStep::Turn, Move::Swap(_) | Move::DiscardAndFlip(_) | Move::Discard) => {
                "you hold no card; draw one, or take the pile's".into()
            }
            (
                NextStep::Holding,
                Move::Flip(_) | Move::DrawStock | Move::TakeDiscard(_) | Move::Knock,
            ) => "you hold a drawn card; swap it or discard it".into(),
            (_, Move::Knock) => {
                "a seat is already out, so nobody can knock; take your last turn".into()
            }
            (_, Move::Flip(_)) if !self.rules.spec().turn.flip_only => {
                "a turn cannot be only a flip; draw a card, or take the pile's".into()
            }
            _ => match mv.slot() {
                Some(slot) if grid.slots.contains(slot) => {
                    format!("slot {slot} is already face up; face-down slots: {face_down}")
                }
                Some(slot) => format!("slot {slot} has left the grid; slots left: {}", grid.slots),
                None => format!("a discard must also turn up a card; face-down slots: {face_down}"),
            },
        }
    }
}
