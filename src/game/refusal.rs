//! Why a move is refused, in words. A refusal is built from what its seat knows alone.

use super::choices::KnockBar;
use super::moves::Move;
use super::state::{Match, NextStep};
use crate::rules::spec::{AfterDiscard, KnockTime, TeeOffChoice};
use crate::rules::{Seat, counted};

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
            Move::Pass if !self.rules.has_pass() => Some(format!("{name} has no pass")),
            Move::Choose(..) if !self.rules.has_choose() => {
                Some(format!("{name} has no power and no swap of several cards to choose for"))
            }
            Move::Choose(owner, _) if !self.seats.contains(owner) => {
                Some(format!("there is no seat {owner}; the seats are {}", self.seats))
            }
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
        let instead = || Vec::from_iter(legal.iter().map(|mv| mv.to_string())).join(", ");
        match (self.step, mv) {
            (NextStep::Ended, _) => "the match is over".into(),
            _ if !self.present.contains(seat) => format!("seat {seat} is not in the match"),
            _ if legal.is_empty() => {
                format!("seat {seat} has no decision; seats that have: {}", self.deciding())
            }
            (NextStep::TeeOff, Move::Flip(slot)) if grid.unknown.contains(slot) => {
                let problem = match self.rules.spec().tee_off.choose {
                    TeeOffChoice::Column => "is not in the column that you began",
                    _ => "is in a row or column where you may open no more",
                };
                format!("slot {slot} {problem}; slots left: {}", legal.flip)
            }
            (NextStep::TeeOff, Move::Flip(slot)) => {
                format!("slot {slot} is already open; slots left: {}", legal.flip)
            }
            (NextStep::TeeOff, _) => format!("tee off first: flip one of slots {}", legal.flip),
            (NextStep::Power, _) => format!("you are using a power; your moves: {}", instead()),
            _ if self.chosen.is_some() => {
                format!("you have chosen cards to swap; your moves: {}", instead())
            }
            (NextStep::Turn | NextStep::TurnEnd, Move::Knock) => self.no_knock(),
            (NextStep::TurnEnd, _) => format!("your turn is over; your moves: {}", instead()),
            (_, Move::Pass | Move::Choose(..)) => {
                format!("you cannot {mv} now; your moves: {}", instead())
            }
            (NextStep::Turn, Move::Swap(_) | Move::DiscardAndFlip(_) | Move::Discard) => {
                "you hold no card; draw one, or take the pile's".into()
            }
            (
                NextStep::Holding,
                Move::Flip(_) | Move::DrawStock | Move::TakeDiscard(_) | Move::Knock,
            ) => "you hold a drawn card; swap it or discard it".into(),
            (_, Move::Flip(_)) if !self.rules.spec().turn.flip_only => {
                "a turn cannot be only a flip; draw a card, or take the pile's".into()
            }
            (_, Move::TakeDiscard(slot) | Move::Swap(slot)) if grid.slots.contains(slot) => {
                format!("slot {slot} is face up, and so locked; face-down slots: {face_down}")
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

    fn no_knock(&self) -> String {
        if self.went_out.is_some() {
            return "a seat is already out, so nobody can knock; take your last turn".into();
        }
        let too_soon =
            self.step == NextStep::Turn && self.rules.spec().knocking.at == KnockTime::TurnEnd;
        let needs = match self.knock_bar().filter(|_| !too_soon) {
            None => return "a knock comes after a turn; draw a card, or take the pile's".into(),
            Some(KnockBar::Turns(turns)) => {
                format!("every seat has had {}", counted(turns, "turn"))
            }
            Some(KnockBar::FaceDown(most)) => {
                format!("you have at most {} face down", counted(most, "card"))
            }
            Some(KnockBar::Unknown(most)) => {
                format!("you have at most {} that you do not know", counted(most, "card"))
            }
            Some(KnockBar::Strokes(most)) => {
                format!("the cards that you know score {most} or less")
            }
        };
        format!("you may knock only once {needs}")
    }
}
