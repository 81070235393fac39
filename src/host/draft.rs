//! A commit in the making: events, and the position that they lead to. Nobody sees a draft, and
//! dropping one changes nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::position::Position;
use super::record::Record;
use super::{Error, Result};
use crate::bots::{Bot, BotName, Greedy};
use crate::game::{Dice, EndReason, Event, LeaveReason, Match, Move, Seed, Viewer};
use crate::proto::{self, Timestamp, event::Kind};
use crate::rules::{Rules, Seat};
use crate::wire;

/// The most moves by quick bots in one commit, which bounds its time on an async thread.
const MAX_BOT_MOVES: u32 = 64;

/// With more groups than this to score, no bot is quick.
const MAX_QUICK_GROUPS: usize = 64;

pub(super) struct Draft {
    /// Boxed, so that waiting for a commit and then installing it copy nothing.
    pub position: Box<Position>,
    pub record: Record,
    pub moves: u32,
    seed: Seed,
    time: Timestamp,
}

impl Draft {
    pub fn new(position: Box<Position>, seed: Seed, now: i64) -> Draft {
        Draft {
            position,
            record: Record { at: now, ..Record::default() },
            moves: 0,
            seed,
            time: Timestamp::now(),
        }
    }

    pub fn join(&mut self, joined: proto::Joined) {
        self.push(Kind::Joined(joined));
    }

    /// A move by a seat that is not a built-in bot's. Its remarks are what tell it apart.
    pub fn play(&mut self, seat: Seat, mv: Move, remarks: proto::Remarks) -> Result<()> {
        self.make(seat, mv)?;
        self.remark(seat, remarks, false);
        Ok(())
    }

    /// Moves for a seat whose time is up, or takes it out if that has happened too often.
    pub fn time_out(&mut self, seat: Seat, remarks: proto::Remarks) -> Result<()> {
        if self.position.must_forfeit(seat) {
            self.leave(seat, LeaveReason::Forfeited);
        } else {
            self.make(seat, choose(&Greedy, &self.position.game, seat, &self.seed))?;
        }
        self.remark(seat, remarks, true);
        Ok(())
    }

    /// Does nothing if the seat has already left.
    pub fn leave(&mut self, seat: Seat, reason: LeaveReason) {
        self.happen(self.position.game.decide_leave(seat, reason));
    }

    /// Does nothing if the match is over.
    pub fn stop(&mut self, reason: EndReason) {
        self.happen(self.position.game.decide_stop(reason));
    }

    /// Makes a move, and all that the rules say follows from it.
    pub fn make(&mut self, seat: Seat, mv: Move) -> Result<()> {
        let event =
            self.position.game.decide(seat, mv, &mut self.position.chance).map_err(Error::from)?;
        self.moves += 1;
        self.happen(Some(event));
        Ok(())
    }

    /// Deals if everyone had joined before this draft, lets quick bots reply, and brings the
    /// position up to date. A draft takes no more events after this.
    pub fn finish(&mut self) -> Result<()> {
        if self.position.can_start() {
            self.advance();
        }
        while self.moves < MAX_BOT_MOVES
            && let Some((seat, bot)) = quick_bot(&self.position)
        {
            let game = &self.position.game;
            self.make(
                seat,
                choose(&*bot.build(game.rules(), game.seats().len()), game, seat, &self.seed),
            )?;
        }
        self.position.account(&self.record);
        Ok(())
    }

    fn happen(&mut self, event: Option<Event>) {
        if let Some(event) = event {
            self.apply(&event);
            self.advance();
        }
    }

    fn advance(&mut self) {
        while let Some(event) = self.position.game.due(&mut self.position.chance) {
            self.apply(&event);
        }
    }

    fn apply(&mut self, event: &Event) {
        self.position.game.apply(event);
        self.push(wire::event_to_proto(self.position.game.rules(), &self.seed, event));
    }

    fn push(&mut self, kind: Kind) {
        let seq = self.position.seq + self.record.events.len() as u32 + 1;
        self.record.events.push(proto::Event {
            seq,
            time: Some(self.time),
            kind: Some(kind),
            ..Default::default()
        });
    }

    /// A seat's own event comes first in its draft, unless a reshuffle does.
    fn remark(&mut self, seat: Seat, remarks: proto::Remarks, timed_out: bool) {
        let elapsed_ms = self.position.elapsed_ms(seat, self.record.at);
        if let Some(event) =
            self.record.events.iter_mut().find(|event| wire::mover(event).is_some())
        {
            (event.remarks, event.timed_out) =
                (Some(proto::Remarks { elapsed_ms, ..remarks }), timed_out);
        }
    }
}

/// A built-in bot that must decide, and can do so without a thread of its own.
pub(super) fn quick_bot(position: &Position) -> Option<(Seat, BotName)> {
    let (seat, bot) =
        position.bots_deciding().find(|(_, bot)| is_quick(bot, position.game.rules()))?;
    Some((seat, *bot))
}

fn is_quick(bot: &BotName, rules: &Rules) -> bool {
    bot.is_quick() && rules.groups().nth(MAX_QUICK_GROUPS).is_none()
}

/// A bot's move. One that panics or breaks the rules costs its seat a good move, and no more.
pub(super) fn choose(bot: &dyn Bot, game: &Match, seat: Seat, seed: &Seed) -> Move {
    let mut dice = Dice::for_decision(seed.for_bots(), game.decision_id(seat));
    let chosen =
        catch_unwind(AssertUnwindSafe(|| bot.choose(&game.view(Viewer::Seat(seat)), &mut dice)));
    let legal = game.legal(seat);
    chosen.ok().filter(|&mv| legal.contains(mv)).unwrap_or_else(|| {
        tracing::error!(%seat, "a built-in bot failed; its first legal move is played");
        legal.get(0).unwrap_or(Move::DrawStock)
    })
}
