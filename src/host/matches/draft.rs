//! A commit in the making: events, and the snapshot that they lead to. Nobody sees a draft, and
//! dropping one changes nothing.

use super::record::CommitRecord;
use super::snapshot::Snapshot;
use crate::bots::{Bot, BotName, Greedy};
use crate::game::{EndReason, LeaveReason, Match, Move, Phase, Seed, Seeded};
use crate::host::error::Result;
use crate::host::games::is_large;
use crate::log::Recorder;
use crate::play::{self, MatchLoop, Players};
use crate::proto::{self, SeatChange, SeatChangeCause, Timestamp, event::Kind};
use crate::rules::{Rules, Seat, Seats, limits};
use crate::wire;

/// The most moves by quick bots in one commit, which bounds its time on an async thread.
const MAX_BOT_MOVES: u32 = 64;

pub(in crate::host) struct Draft {
    /// Boxed, so that waiting for a commit and then installing it copy nothing.
    pub snapshot: Box<Snapshot>,
    pub record: CommitRecord,
    pub moves: u32,
    pub timeout: Option<Box<Timeout>>,
    seed: Seed,
    time: Timestamp,
}

/// A seat whose time ran out, for the server's log.
pub(in crate::host) struct Timeout {
    pub seat: Seat,
    pub bot: Option<String>,
    pub forfeited: bool,
}

impl Draft {
    pub fn new(snapshot: Box<Snapshot>, seed: Seed, now: i64) -> Draft {
        Draft {
            snapshot,
            record: CommitRecord { at: now, ..CommitRecord::default() },
            moves: 0,
            timeout: None,
            seed,
            time: Timestamp::now(),
        }
    }

    /// Adds an event about players or clocks. It takes its secret and its user from the record, so
    /// set those first.
    pub fn push(&mut self, kind: Kind) -> Result<()> {
        Recorder::live(&mut self.record.events, &self.seed, self.snapshot.seq, self.time)
            .push(kind);
        Ok(self.snapshot.follow(&self.record.events[self.record.events.len() - 1], &self.record)?)
    }

    pub fn change_seat(
        &mut self,
        seat: Seat,
        change: SeatChange,
        name: &str,
        cause: SeatChangeCause,
    ) -> Result<()> {
        let (seat, change, name, cause) =
            (Some(seat.into()), change.into(), name.into(), cause.into());
        self.push(Kind::SeatChanged(proto::SeatChanged { seat, change, name, cause }))
    }

    /// A move by a seat that is not a built-in bot's. Only such moves have remarks.
    pub fn play(&mut self, seat: Seat, mv: Move, remarks: proto::Remarks) -> Result<()> {
        self.make(seat, mv)?;
        self.remark(seat, remarks, false);
        Ok(())
    }

    /// Moves for a seat whose time is up. If that has happened too often, the seat goes to the
    /// match's timeout bot, or else forfeits.
    pub fn time_out(&mut self, seat: Seat, remarks: proto::Remarks) -> Result<()> {
        let must_forfeit = self.snapshot.must_forfeit(seat);
        let forfeited = must_forfeit && self.snapshot.roster.timeout_bot.is_none();
        let bot = self.snapshot.player(seat).bot_name().map(Into::into);
        self.timeout = Some(Box::new(Timeout { seat, bot, forfeited }));
        if !must_forfeit {
            return self.move_for(seat, remarks);
        }
        if let Some(bot) = self.snapshot.roster.timeout_bot.clone() {
            let change = self.snapshot.player(seat).change_to_bot();
            self.change_seat(seat, change, &bot, SeatChangeCause::Timeout)?;
            self.record.events[0].timed_out = true;
        } else {
            self.leave(seat, LeaveReason::Forfeited);
            self.remark(seat, remarks, true);
        }
        Ok(())
    }

    /// Only the first move has remarks, and so counts as a timeout.
    fn move_for(&mut self, seat: Seat, remarks: proto::Remarks) -> Result<()> {
        let finishes = self.snapshot.clock.is_some_and(|clock| clock.finish_turn);
        let began_in = self.snapshot.game.phase();
        self.make(seat, choose(&Greedy, &self.snapshot.game, seat, &self.seed))?;
        self.remark(seat, remarks, true);
        let goes_on = |game: &Match| {
            let teeing_off = began_in == Phase::TeeOff && game.phase() == Phase::TeeOff;
            let in_turn = matches!(game.phase(), Phase::Holding | Phase::Power | Phase::TurnEnd);
            game.deciding().contains(seat) && (teeing_off || in_turn)
        };
        while finishes && goes_on(&self.snapshot.game) {
            let next = self.record.events.len();
            self.make(seat, choose(&Greedy, &self.snapshot.game, seat, &self.seed))?;
            self.record.events[next].timed_out = true;
        }
        Ok(())
    }

    /// Does nothing if the seat has already left.
    pub fn leave(&mut self, seat: Seat, reason: LeaveReason) {
        if let Some(event) = self.snapshot.game.decide_leave(seat, reason) {
            self.match_loop().apply(&event);
        }
    }

    /// Does nothing if the match is over.
    pub fn stop(&mut self, reason: EndReason) {
        if let Some(event) = self.snapshot.game.decide_stop(reason) {
            self.match_loop().apply(&event);
        }
    }

    /// Makes a move, and all that the rules say follows from it.
    pub fn make(&mut self, seat: Seat, mv: Move) -> Result<()> {
        self.match_loop().play(seat, mv)?;
        self.moves += 1;
        Ok(())
    }

    /// Deals if everyone has come, lets quick bots reply, and brings the snapshot up to date. A
    /// draft takes no more events after this.
    pub fn finish(&mut self) -> Result<()> {
        if self.snapshot.can_start() {
            self.match_loop().advance();
        }
        if has_quick_bot(&self.snapshot) {
            self.play_quick_bots();
        }
        Ok(self.snapshot.track(&self.record)?)
    }

    fn play_quick_bots(&mut self) {
        let (game, mut bots) = (&self.snapshot.game, [const { None }; limits::SEATS]);
        let seats: Seats = quick_bots(&self.snapshot).map(|(seat, _)| seat).collect();
        for (seat, bot) in quick_bots(&self.snapshot) {
            bots[seat.index()] = Some(bot.build(game.rules(), game.seats().len()));
        }
        let mut players = Players::new(seats, self.seed.for_bots(), |seat, view, dice| {
            bots[seat.index()].as_ref().expect("each of these seats has a bot").choose(view, dice)
        });
        let mut moves = self.moves;
        self.match_loop().run_while(&mut players, |_| {
            let may_move = moves < MAX_BOT_MOVES;
            moves += u32::from(may_move);
            may_move
        });
        self.moves = moves;
        players.failed().iter().for_each(log_failure);
    }

    fn match_loop(&mut self) -> MatchLoop<'_, Seeded, Recorder<'_>> {
        let Snapshot { game, chance, seq, .. } = &mut *self.snapshot;
        let recorder = Recorder::live(&mut self.record.events, &self.seed, *seq, self.time);
        MatchLoop::new(game, chance, recorder)
    }

    /// A seat's own event comes first in its draft, unless a reshuffle does.
    fn remark(&mut self, seat: Seat, remarks: proto::Remarks, timed_out: bool) {
        let elapsed_ms = self.snapshot.elapsed_ms(seat, self.record.at);
        if let Some(event) =
            self.record.events.iter_mut().find(|event| wire::mover(event).is_some())
        {
            (event.remarks, event.timed_out) =
                (Some(proto::Remarks { elapsed_ms, ..remarks }), timed_out);
        }
    }
}

/// Whether a built-in bot must decide, and can do so without a thread of its own.
pub(super) fn has_quick_bot(snapshot: &Snapshot) -> bool {
    snapshot.bots_deciding().any(|(_, bot)| is_quick(bot, snapshot.game.rules()))
}

fn quick_bots(snapshot: &Snapshot) -> impl Iterator<Item = (Seat, &BotName)> {
    snapshot.bots(snapshot.game.seats()).filter(|(_, bot)| is_quick(bot, snapshot.game.rules()))
}

fn is_quick(bot: &BotName, rules: &Rules) -> bool {
    bot.is_quick() && !is_large(rules)
}

/// A bot's move, which is always legal.
pub(super) fn choose(bot: &dyn Bot, game: &Match, seat: Seat, seed: &Seed) -> Move {
    let choice = play::ask(bot, game, seat, seed.for_bots());
    if choice.failed {
        log_failure(seat);
    }
    choice.mv
}

fn log_failure(seat: Seat) {
    tracing::error!(%seat, "a built-in bot failed; its first legal move is played");
}
