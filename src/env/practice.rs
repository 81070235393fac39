//! One match, in which the bots play by themselves up to the caller's next decision.

use super::{EnvError, EnvPlan, KeepGoing};
use crate::game::{Dice, Match, Move, Refusal, Seed, Seeded};
use crate::play::{MatchLoop, Observer, Players, Stop};
use crate::rules::Seat;

/// Asking whether to go on costs about as much as a quick bot's move, so it is done this seldom.
const MOVES_PER_CHECK: u32 = 64;

/// A match that its seed and the caller's actions fix entirely.
#[derive(Clone)]
pub(super) struct PracticeMatch {
    pub game: Match,
    chance: Seeded,
    bot_seed: u64,
}

impl PracticeMatch {
    pub fn new(plan: &EnvPlan, seed: u64) -> PracticeMatch {
        let sample = plan.config.position.as_ref().map(|it| it.sample(&mut Dice::new(seed)));
        let seed = Seed::from_number(seed);
        PracticeMatch {
            game: sample.unwrap_or_else(|| plan.unplayed.clone()),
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
    pub fn refusal(&self, mv: Move) -> Option<Refusal> {
        self.game.decide(self.seat()?, mv, &mut self.chance.clone()).err()
    }

    /// Makes the caller's action, if one is given, and plays on until the caller must decide or
    /// the match is over. The action must be legal.
    #[inline]
    pub fn play(
        &mut self,
        plan: &EnvPlan,
        keep_going: KeepGoing<'_>,
        action: Option<u8>,
        observer: impl Observer,
    ) -> Result<(), EnvError> {
        let (seat, bot_seats) = (self.seat(), self.game.seats() - plan.callers);
        let mut play = MatchLoop::new(&mut self.game, &mut self.chance, observer);
        if let Some((seat, action)) = seat.zip(action) {
            let mv = plan.layout.actions[usize::from(action)];
            play.play(seat, mv).expect("the action was checked against its mask");
        }
        if bot_seats.is_empty() {
            play.advance();
            return Ok(());
        }
        let mut players = Players::new(bot_seats, self.bot_seed, |seat, view, dice| {
            plan.bots[seat.index()][plan.drawn_bot(seat, self.bot_seed)].choose(view, dice)
        });
        let mut moves = 0_u32;
        let stop = play.run_while(&mut players, |_| {
            moves = moves.wrapping_add(1);
            (plan.slow_seats == 0 && !moves.is_multiple_of(MOVES_PER_CHECK)) || keep_going()
        });
        if stop == Stop::Spent { Err(EnvError::Interrupted) } else { Ok(()) }
    }
}
