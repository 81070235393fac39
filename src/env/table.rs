//! One match, in which the bots play by themselves up to the caller's next decision.

use super::Refusal;
use super::plan::Plan;
use super::work::Work;
use crate::game::{Dice, Event, Match, Move, Seed, Seeded, Viewer};
use crate::proto::ErrorReason;
use crate::rules::Seat;

/// Reading the clock costs about as much as a quick bot's move, so it is read this seldom.
const EVENTS_PER_CHECK: u32 = 64;

/// A practice match. Its seed and the caller's actions fix all of it.
pub(super) struct Table {
    pub game: Match,
    chance: Seeded,
    bot_seed: u64,
}

impl Table {
    pub fn new(plan: &Plan, seed: u64) -> Table {
        let seed = Seed::from_number(seed);
        Table {
            game: plan.unplayed.clone(),
            chance: Seeded::without_nonces(&seed, plan.bots.len()),
            bot_seed: seed.for_bots(),
        }
    }

    /// The caller's seat that decides next. At tee-off that is the lowest that has yet to.
    #[inline]
    pub fn seat(&self) -> Option<Seat> {
        self.game.deciding().first()
    }

    /// Why the caller cannot make this move, if it cannot.
    pub fn refusal(&self, mv: Move) -> Option<crate::game::Refusal> {
        self.game.decide(self.seat()?, mv, &mut self.chance.clone()).err()
    }

    /// Makes the caller's move, if one is given, and plays on until the caller must decide or the
    /// match is over. `watch` gets each event with the game as it was just before.
    #[inline]
    pub fn play(
        &mut self,
        plan: &Plan,
        work: &Work,
        mv: Option<Move>,
        mut watch: impl FnMut(&Match, &Event),
    ) -> Result<(), Refusal> {
        let mut next = self.seat().zip(mv);
        let mut events = 0_u32;
        loop {
            let event = match next {
                Some((seat, mv)) => {
                    self.game.decide(seat, mv, &mut self.chance).map_err(|why| {
                        Refusal::new(
                            ErrorReason::Internal,
                            format!("seat {seat} cannot {mv}: {why}"),
                        )
                    })?
                }
                None => match self.game.due(&mut self.chance) {
                    Some(event) => event,
                    None => return Ok(()),
                },
            };
            watch(&self.game, &event);
            self.game.apply(&event);
            events = events.wrapping_add(1);
            if plan.slow || events.is_multiple_of(EVENTS_PER_CHECK) {
                work.check()?;
            }
            next = self.bot_move(plan);
        }
    }

    #[inline]
    fn bot_move(&self, plan: &Plan) -> Option<(Seat, Move)> {
        let seat = (self.game.deciding() - plan.callers).first()?;
        let dice = &mut Dice::for_decision(self.bot_seed, self.game.decision_id(seat));
        let bot = plan.bots[seat.index()].as_ref()?;
        Some((seat, bot.choose(&self.game.view(Viewer::Seat(seat)), dice)))
    }
}
