//! The legal moves under rules that limit a turn or lengthen it: locked cards, conditions on a
//! knock, swaps of several cards, and powers.

use super::dice::Dice;
use super::legal::Legal;
use super::moves::Move;
use super::state::{Match, NextStep};
use super::targets::Targets;
use crate::rules::spec::{KnockTime, PowerStep, TeeOffChoice};
use crate::rules::{Seat, Seats, Slot, Slots};

/// Why a seat may not knock, though nobody is out.
pub(super) enum KnockBar {
    Turns(u32),
    FaceDown(u32),
    Unknown(u32),
    Strokes(i32),
}

impl Match {
    /// The cards that a seat may open next.
    #[inline]
    pub(super) fn openable(&self, seat: Seat) -> Slots {
        let rule = &self.rules.spec().tee_off;
        let limited = rule.max_per_row.is_some() || rule.max_per_column.is_some();
        if limited || rule.choose == TeeOffChoice::Column {
            return self.openable_under_limits(seat);
        }
        self.grid(seat).unknown
    }

    fn openable_under_limits(&self, seat: Seat) -> Slots {
        let (rule, grid) = (self.rules.spec().tee_off, self.grid(seat));
        let opened = grid.slots - grid.unknown;
        if let (TeeOffChoice::Column, Some(first)) = (rule.choose, opened.first()) {
            return grid.unknown & self.rules.column_of(first);
        }
        let has_room = |line: Slots, most: Option<u32>| {
            most.is_none_or(|most| (line & opened).len() < most as usize)
        };
        let fits = |&slot: &Slot| {
            has_room(self.rules.row_of(slot), rule.max_per_row)
                && has_room(self.rules.column_of(slot), rule.max_per_column)
        };
        grid.unknown.iter().filter(fits).collect()
    }

    /// The moves that a seat may make now, under any rules.
    #[inline(never)]
    pub(super) fn legal_under_limits(&self, seat: Seat) -> Legal {
        if self.step == NextStep::TeeOff || !self.deciding().contains(seat) {
            return self.plain_legal(seat);
        }
        let (spec, none) = (self.rules.spec(), Legal::default());
        let chosen = self.chosen.map_or(Slots::NONE, |(_, slots)| slots);
        let (slots, face_down) = (self.movable(seat) - chosen, self.grid(seat).face_down);
        // One card must be left for the swap itself to name.
        let several = spec.turn.swap_several && slots.len() > 1;
        let choose =
            Targets::new(self.rules.grid_size(), several.then_some((seat, slots)).into_iter());
        let knock = || self.went_out.is_none() && self.knock_bar().is_none();
        match self.step {
            NextStep::Power => Legal { pass: true, choose: self.power_targets(), ..none },
            NextStep::TurnEnd => Legal { pass: true, knock: knock(), ..none },
            NextStep::Holding if chosen.is_empty() => {
                Legal { choose, ..Legal::holding(spec, slots, face_down) }
            }
            NextStep::Holding => Legal { swap: slots, choose, ..none },
            _ if chosen.is_empty() => {
                let knock = spec.knocking.at != KnockTime::TurnEnd && knock();
                Legal { choose, ..Legal::beginning(spec, slots, face_down, knock) }
            }
            _ => Legal { take_discard: slots, choose, ..none },
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn random_move_under_limits(&self, seat: Seat, dice: &mut Dice) -> Option<Move> {
        self.legal_under_limits(seat).pick(dice)
    }

    /// The cards that a swap or an exchange may take from a seat's grid.
    pub(super) fn movable(&self, seat: Seat) -> Slots {
        let grid = self.grid(seat);
        if self.rules.spec().turn.lock_face_up { grid.face_down } else { grid.slots }
    }

    /// The first condition on a knock that the seat whose turn it is does not meet. Only the last
    /// kind depends on what the other seats do not know.
    pub(super) fn knock_bar(&self) -> Option<KnockBar> {
        let (rule, seat, grid) = (self.rules.spec().knocking, self.turn, self.grid(self.turn));
        let finishing = |one| one == seat && self.step == NextStep::TurnEnd;
        let turns = |one| u32::from(self.grid(one).turns) + u32::from(finishing(one));
        let past =
            |most: Option<u32>, slots: Slots| most.filter(|&most| slots.len() > most as usize);
        let known = || self.rules.strokes(&self.hand_hiding(seat, grid.unknown));
        let early = self.playing.iter().any(|one| turns(one) < rule.min_turns);
        (early.then_some(KnockBar::Turns(rule.min_turns)))
            .or_else(|| past(rule.max_face_down, grid.face_down).map(KnockBar::FaceDown))
            .or_else(|| past(rule.max_unknown, grid.unknown).map(KnockBar::Unknown))
            .or_else(|| rule.max_strokes.filter(|&most| known() > most).map(KnockBar::Strokes))
    }

    /// The step that has been reached of the power of the pile's top card.
    pub(super) fn next_power_step(&self) -> Option<PowerStep> {
        self.rules.power(*self.pile().last()?)?.steps.get(usize::from(self.power_step)).copied()
    }

    /// The cards that this step may be used on.
    pub(super) fn power_targets(&self) -> Targets {
        let Some(step) = self.next_power_step() else { return Targets::default() };
        let safe = self.went_out.filter(|_| self.rules.spec().hole.protect_out);
        let slots =
            |seat| if step.exchanges() { self.movable(seat) } else { self.grid(seat).face_down };
        let has_any = |&seat: &Seat| Some(seat) != safe && !slots(seat).is_empty();
        let all: Seats = self.playing.iter().filter(has_any).collect();
        let own = all & Seats::only(self.turn);
        let seats = match (step, self.chosen) {
            (_, Some((first, _))) => all - Seats::only(first),
            (PowerStep::LookOwn, _) => own,
            (PowerStep::LookOther, _) => all - own,
            (PowerStep::LookAny, _) => all,
            // An exchange needs cards in two grids.
            _ if all.len() < 2 => Seats::NONE,
            (PowerStep::Exchange, _) => own,
            (PowerStep::ExchangeAny, _) => all,
        };
        Targets::new(self.rules.grid_size(), seats.iter().map(|seat| (seat, slots(seat))))
    }
}
