//! The checks that make a position playable. Each relies on those before it.

use super::{Position, PositionError, PositionSetup, SlotSetup};
use crate::game::Match;
use crate::rules::spec::{AfterDiscard, TeeOffChoice};
use crate::rules::{Card, Counts, Seats, Slots, counted};

/// The greatest size of a total. Two of them can still be subtracted.
const MAX_TOTAL: u32 = 1_000_000_000;

type Checked = Result<(), PositionError>;

/// Refuses the position with this message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds = $condition;
        if !holds {
            return Err(PositionError(format!($($message)+)));
        }
    };
}

impl PositionSetup {
    /// The position, if the rules allow it. If no seat is said to be out, but one must be, it is.
    pub fn check(mut self) -> Result<Position, PositionError> {
        self.check_seats()?;
        self.check_grids()?;
        self.check_cards()?;
        self.check_pools()?;
        self.check_match()?;
        if self.teeing_off().is_empty() {
            self.infer_went_out();
            self.check_turn()?;
        } else {
            self.check_tee_off()?;
        }
        Ok(self.build())
    }

    fn check_seats(&self) -> Checked {
        let table = Match::new(self.rules.clone(), self.grids.len());
        let seats = table.map_err(|error| PositionError(error.to_string()))?.seats();
        let pooled = self.pools.iter().flat_map(|pool| &pool.slots).map(|&(seat, _)| seat);
        let named = [self.seat, self.dealer].into_iter().chain(self.went_out).chain(pooled);
        for seat in named.chain(self.went_out_before) {
            require!(seats.contains(seat), "there is no seat {seat}; the seats are {seats}");
        }
        let (seat, playing) = (self.seat, self.playing());
        require!(
            playing.contains(seat),
            "seat {seat} does not play this hole, so it cannot decide"
        );
        require!(playing.len() > 1, "seat {seat} is alone in this hole, so the match is over");
        let idle = self.seats(|grid| grid.slots.is_empty() && !grid.left);
        require!(
            self.playoff || idle.is_empty(),
            "seat {idle} has no grid, but only a seat that left or missed a playoff has none"
        );
        Ok(())
    }

    fn check_grids(&self) -> Checked {
        let (rules, name) = (&self.rules, self.rules.name());
        let (tee_off, turn) = (rules.spec().tee_off, rules.spec().turn);
        let turns_up = (!tee_off.private && rules.tee_off_cards() > 0)
            || !turn.swap_face_down
            || turn.flip_only
            || turn.after_discard != AfterDiscard::Nothing;
        for seat in self.seats(|grid| !grid.slots.is_empty()).iter() {
            let (grid, size) = (self.grid(seat), rules.grid_size());
            let found = counted(grid.slots.len(), "card");
            require!(
                grid.slots.len() == size,
                "seat {seat} has {found}; a grid of {name} has {size}"
            );
            let gaps = rules.check_gaps(&grid.hand());
            gaps.map_err(|error| PositionError(format!("seat {seat}: {error}")))?;
            for (slot, &holds) in grid.slots.iter().enumerate() {
                let problem = match holds {
                    SlotSetup::FaceUp(_) if !turns_up => {
                        format!("cards of {name} stay face down; write one that is known as [7]")
                    }
                    SlotSetup::Private(_) if !tee_off.private && !turn.swap_face_down => {
                        format!("nobody knows a face-down card of {name}; write ?")
                    }
                    SlotSetup::Public(_) if !turn.swap_face_down => {
                        format!("no card of {name} is shown and then laid face down")
                    }
                    SlotSetup::Private(card) if card.is_real() != (seat == self.seat) => {
                        format!("seat {} knows its own cards in brackets, and no others", self.seat)
                    }
                    _ => continue,
                };
                return Err(PositionError(format!("seat {seat}, slot {slot}: {problem}")));
            }
        }
        Ok(())
    }

    fn check_cards(&self) -> Checked {
        require!(!self.pile.is_empty(), "the pile is never empty; give its top card, as in pile 5");
        let deck = self.rules.deck(self.grids.len());
        let pooled = || self.pools.iter().flat_map(|pool| pool.cards.iter().copied());
        let (listed, size) = (self.seen().chain(pooled()).count(), deck.len());
        require!(listed <= size, "it names {listed} cards, but the deck holds only {size}");
        let deck: Counts = deck.iter().copied().collect();
        for (card, copies) in self.seen().chain(pooled()).collect::<Counts>().iter() {
            let (name, most) = (self.rules.card_name(card), deck[card]);
            require!(
                copies <= most,
                "it has {copies} of the card {name}, but the deck holds only {most}"
            );
        }
        Ok(())
    }

    fn check_pools(&self) -> Checked {
        let unseen = self.rules.deck(self.grids.len()).len() - self.seen().count();
        let slots = self.grids.iter().flat_map(|grid| &grid.slots);
        let hidden = slots.filter(|slot| slot.card() == Card::UNKNOWN).count();
        require!(hidden <= unseen, "only {unseen} cards are unseen, for {hidden} hidden slots");
        let mut free = Vec::from_iter(
            (self.grids.iter())
                .map(|grid| grid.those(|it| it == SlotSetup::Private(Card::UNKNOWN))),
        );
        for pool in &self.pools {
            for &(seat, slot) in &pool.slots {
                require!(
                    free[seat.index()].contains(slot),
                    "a pool lies in {seat}.{slot}, which must be [?] and in no other pool"
                );
                free[seat.index()] -= Slots::only(slot);
            }
            let places = pool.slots.len() + if pool.stock { unseen - hidden } else { 0 };
            let cards = counted(pool.cards.len(), "card");
            require!(pool.cards.len() == places, "a pool has {cards}, for {places} places");
            require!(places > 0, "a pool needs at least one card");
        }
        let stocks = self.pools.iter().filter(|pool| pool.stock).count();
        require!(stocks < 2, "the stock is in {stocks} pools, but can be in only one");
        Ok(())
    }

    fn check_match(&self) -> Checked {
        let (rule, name, hole) = (self.rules.spec().r#match, self.rules.name(), self.hole);
        require!(rule.playoff || !self.playoff, "{name} has no playoff");
        let last = rule.holes.filter(|_| !self.playoff).unwrap_or(rule.max_holes);
        require!((1..=last).contains(&hole), "there is no hole {hole}; they run from 1 to {last}");
        let cap = self.rules.spec().hole.max_turns;
        for (seat, grid) in self.grids.iter().enumerate() {
            let (total, turns) = (grid.total, grid.turns);
            require!(total.unsigned_abs() <= MAX_TOTAL, "a total is at most {MAX_TOTAL} in size");
            require!(total == 0 || hole > 1, "totals are 0 in hole 1; say which hole this is");
            if let Some(target) = rule.target.filter(|_| !self.playoff) {
                require!(total < target, "seat {seat} has {total}, but the match ends at {target}");
            }
            // The cap never takes away a last turn.
            let decides = seat == self.seat.index();
            let most = cap + u32::from(self.went_out.is_some()) - u32::from(decides);
            require!(turns <= most, "seat {seat} has had {turns} turns, but the cap is {cap}");
        }
        Ok(())
    }

    fn check_tee_off(&self) -> Checked {
        let (rules, own, pending) = (&self.rules, self.seat, self.teeing_off());
        let (tee_off, cards) = (rules.spec().tee_off, counted(rules.tee_off_cards(), "card"));
        let first = pending.first().unwrap_or(own);
        let because = format!("seat {first} has yet to open its {cards}");
        require!(tee_off.choose != TeeOffChoice::BottomRow, "{because}, which takes no decision");
        require!(pending.contains(own), "{because}, so seat {own} must wait");
        let begun = self.held.is_some() || self.went_out.is_some() || self.pile.len() > 1;
        let begun = begun || !self.pools.is_empty() || self.grids.iter().any(|it| it.turns > 0);
        require!(!begun, "{because}, so no turn can have begun");
        for seat in self.playing().iter() {
            let (grid, opened) = (self.grid(seat), self.grid(seat).opened());
            let usual = grid.those(|slot| match slot {
                SlotSetup::FaceUp(_) => !tee_off.private,
                SlotSetup::Private(_) => tee_off.private,
                _ => false,
            });
            let column = opened.first().filter(|_| tee_off.choose == TeeOffChoice::Column);
            let within = column.map_or(rules.slots(), |slot| rules.column_of(slot));
            require!(
                opened == usual & within && opened.len() <= rules.tee_off_cards(),
                "{because}, but no tee-off gives the grid of seat {seat}"
            );
        }
        Ok(())
    }

    /// The seats that show every card, where that puts a seat out.
    fn finished(&self) -> Seats {
        let ends = self.rules.spec().hole.all_face_up;
        self.playing() & self.seats(|grid| ends && grid.face_down().is_empty())
    }

    fn infer_went_out(&mut self) {
        let others = self.finished() - Seats::only(self.seat);
        if self.went_out.is_none() && !others.is_empty() {
            self.went_out = Some(others.left_of(self.seat));
        }
    }

    fn check_turn(&self) -> Checked {
        let (rule, name, own) = (self.rules.spec().hole, self.rules.name(), self.seat);
        for seat in self.playing().iter() {
            let grid = self.grid(seat);
            let face_up = grid.those(|slot| matches!(slot, SlotSetup::FaceUp(_)));
            if let Some((slots, _)) = self.rules.removable(&grid.hand(), face_up) {
                let problem = format!("slots {slots} of seat {seat} would have left the grid");
                return Err(PositionError(format!("{problem}; write _ for each")));
            }
        }
        let waiting = self.went_out.map_or(Seats::only(own), |out| self.last_turns(out));
        let early = self.finished() & waiting;
        require!(early.is_empty(), "seat {early} has no face-down card, so it has no turn to come");
        let Some(out) = self.went_out else { return Ok(()) };
        require!(out != own, "seat {out} is out, so it has no turn to come");
        require!(rule.last_turn, "seat {out} is out, which ends a hole of {name} at once");
        let grid = self.grid(out);
        require!(!grid.slots.is_empty(), "seat {out} has no grid, so it cannot be out");
        require!(
            rule.knock || grid.face_down().is_empty(),
            "seat {out} has a face-down card, so it cannot be out"
        );
        Ok(())
    }
}
