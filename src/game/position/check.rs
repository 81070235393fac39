//! The checks that make a position playable. Each relies on those before it.

use super::{Position, PositionError, PositionSetup, SlotSetup};
use crate::game::Match;
use crate::game::state::NextStep;
use crate::rules::spec::{AfterDiscard, PowerStep, TeeOffChoice};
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
        self.check_stage()?;
        if self.teeing_off().is_empty() {
            self.infer_went_out();
            self.check_turn()?;
        } else {
            self.check_tee_off()?;
        }
        let position = self.build();
        check_choices(&position.game)?;
        Ok(position)
    }

    fn check_seats(&self) -> Checked {
        let table = Match::new(self.rules.clone(), self.grids.len());
        let seats = table.map_err(|error| PositionError(error.to_string()))?.seats();
        let pooled = self.pools.iter().flat_map(|pool| &pool.slots).map(|&(seat, _)| seat);
        let named = [self.seat, self.dealer].into_iter().chain(self.went_out).chain(pooled);
        for seat in
            named.chain(self.went_out_before).chain(self.chosen.iter().map(|&(seat, _)| seat))
        {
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
            || turn.face_up_if.is_some()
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
                    SlotSetup::Private(_) if !rules.has_secrets() => {
                        format!("nobody knows a face-down card of {name}; write ?")
                    }
                    SlotSetup::Public(_) if !turn.swap_face_down && !rules.has_choose() => {
                        format!("no card of {name} is shown and then laid face down")
                    }
                    SlotSetup::Private(card) if card.is_real() != (seat == self.seat) => {
                        format!("seat {} knows its own cards in brackets, and no others", self.seat)
                    }
                    SlotSetup::Spied(..) if rules.spec().powers.is_empty() => {
                        format!("{name} has no power by which another seat could know a card")
                    }
                    SlotSetup::Spied(_, knowers) if (knowers - Seats::only(seat)).is_empty() => {
                        "only its own seat knows it, so it needs no @".into()
                    }
                    SlotSetup::Spied(_, knowers)
                        if !(knowers - Seats::below(self.grids.len())).is_empty() =>
                    {
                        format!("not all of seats {knowers} are at the table")
                    }
                    SlotSetup::Spied(card, knowers)
                        if card.is_real() != knowers.contains(self.seat) =>
                    {
                        format!("its card is written just if seat {} knows it", self.seat)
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
        let drawn = |slot: SlotSetup| slot.card() == Card::UNKNOWN && slot != SlotSetup::Unseen;
        let mut free = Vec::from_iter(self.grids.iter().map(|grid| grid.those(drawn)));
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
            let mut nths = self.rules.counters();
            require!(
                grid.times_met
                    .iter()
                    .all(|&times| nths.next().is_some_and(|nth| u32::from(times) <= nth)),
                "met of seat {seat} goes past the adjustments that have an nth"
            );
            // The cap never takes away a last turn.
            let decides = seat == self.seat.index();
            let most = cap + u32::from(self.went_out.is_some()) - u32::from(decides);
            require!(turns <= most, "seat {seat} has had {turns} turns, but the cap is {cap}");
        }
        Ok(())
    }

    /// Whether the turn can have come as far as it is said to.
    fn check_stage(&self) -> Checked {
        let stages = [self.held.is_some(), self.power_step.is_some(), self.turn_end];
        require!(
            stages.iter().filter(|&&given| given).count() < 2,
            "give only one of held, power and turn-end"
        );
        if let Some((step, &top)) = self.power_step.zip(self.pile.last()) {
            let steps = self.rules.power(top).map_or(0, |power| power.steps.len());
            let (name, has) = (self.rules.card_name(top), counted(steps, "step"));
            require!(step < steps, "the pile's {name} has {has} of power, which count from 0");
        }
        for &(seat, slot) in &self.chosen {
            let holds = self.grid(seat).slots.get(slot.index());
            require!(
                holds.is_some_and(|&it| it != SlotSetup::Gone),
                "{seat}.{slot} holds no card to choose"
            );
            require!(seat == self.chosen[0].0, "chosen cards are all of one seat");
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
        let begun = begun || self.power_step.is_some() || self.turn_end || !self.chosen.is_empty();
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
        // A seat whose last face-down card is exchanged away goes out only after its next turn.
        let ends = self.rules.spec().hole.all_face_up && !self.rules.has_exchanges();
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
        // Cards leave, and a seat goes out, only once its power is over.
        let mid_turn = self.power_step.is_some();
        for seat in self.playing().iter().filter(|_| !mid_turn) {
            let grid = self.grid(seat);
            let face_up = grid.those(|slot| matches!(slot, SlotSetup::FaceUp(_)));
            if let Some((slots, _)) = self.rules.removable(&grid.hand(), face_up) {
                let problem = format!("slots {slots} of seat {seat} would have left the grid");
                return Err(PositionError(format!("{problem}; write _ for each")));
            }
        }
        let waiting = self.went_out.map_or(Seats::only(own), |out| self.last_turns(out));
        let early =
            self.finished() & (waiting - if mid_turn { Seats::only(own) } else { Seats::NONE });
        require!(early.is_empty(), "seat {early} has no face-down card, so it has no turn to come");
        let Some(out) = self.went_out else { return Ok(()) };
        require!(out != own, "seat {out} is out, so it has no turn to come");
        require!(rule.last_turn, "seat {out} is out, which ends a hole of {name} at once");
        let grid = self.grid(out);
        require!(!grid.slots.is_empty(), "seat {out} has no grid, so it cannot be out");
        require!(
            rule.knock || self.rules.has_exchanges() || grid.face_down().is_empty(),
            "seat {out} has a face-down card, so it cannot be out"
        );
        Ok(())
    }
}

/// The checks that need the engine's own word on what may be chosen.
fn check_choices(game: &Match) -> Checked {
    let (rules, own) = (game.rules(), game.turn);
    require!(
        game.step != NextStep::TurnEnd || game.offers_knock(),
        "seat {own} may not knock after this turn, so it has no turn-end"
    );
    require!(
        game.step != NextStep::Turn || !game.is_out_of_stock(),
        "the stock is empty, which ends a hole of {}",
        rules.name()
    );
    let Some((seat, slots)) = game.chosen else { return Ok(()) };
    let (movable, step) = (game.movable(seat), game.next_power_step());
    let fits = match game.step {
        NextStep::Power if step == Some(PowerStep::Exchange) => seat == own && slots.len() == 1,
        NextStep::Power => step == Some(PowerStep::ExchangeAny) && slots.len() == 1,
        NextStep::TurnEnd => false,
        _ => rules.spec().turn.swap_several && seat == own && slots != movable,
    };
    require!(
        fits && (slots - movable).is_empty(),
        "no swap or exchange is under way for which slots {slots} of seat {seat} could be chosen"
    );
    Ok(())
}
