//! Putting a log's decisions to a bot again, and comparing its answers with the log.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::loaded_log::LoadedLog;
use super::mock_service::{BotReply, LoggedSeat, MockService};
use crate::bots::Bot;
use crate::game::{Match, Move, Viewer};
use crate::log::Replay;
use crate::play;
use crate::rules::{Seat, Seats};

/// A decision in a log.
pub(crate) struct LoggedDecision<'a> {
    /// The replay just before it.
    pub before: Replay<'a>,
    pub seat: Seat,
    /// None if the log stops here.
    pub played: Option<Move>,
}

impl<'a> LoggedDecision<'a> {
    /// These seats' first decision from event `at` on; at the end of an unfinished log, a pending one.
    pub fn find(log: &LoadedLog<'a>, at: u32, seats: Seats) -> Result<LoggedDecision<'a>> {
        // The draw after a reshuffle is the same decision as the reshuffle.
        let mut replay = log.replay_to(log.file.log.decision_of(at).saturating_sub(1))?;
        loop {
            let before = replay.clone();
            match replay.step().map_err(|mismatch| log.error(mismatch))?.map(|step| step.mv()) {
                Some(Some((seat, mv))) if seats.contains(seat) => {
                    return Ok(LoggedDecision { before, seat, played: Some(mv) });
                }
                Some(_) => {}
                None => {
                    let seat = (before.game().deciding() & seats).first().with_context(|| {
                        format!("there is no such decision at or after event {at}")
                    })?;
                    return Ok(LoggedDecision { before, seat, played: None });
                }
            }
        }
    }
}

/// What a bot answers now, beside what the log has.
pub(crate) struct Comparison {
    /// The event that the decision led to.
    pub seq: u32,
    pub hole: u32,
    pub seat: Seat,
    pub decision_id: u32,
    pub played: Option<Move>,
    pub played_note: String,
    pub reply: BotReply,
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.played.is_some_and(|played| self.reply.mv == Ok(played))
    }
}

/// The bot that is asked.
pub(crate) enum AskedBot {
    BuiltIn(Arc<dyn Bot>),
    Process(Box<MockService>),
}

impl AskedBot {
    pub fn ask(
        &mut self,
        log: &LoadedLog<'_>,
        decision: &LoggedDecision<'_>,
    ) -> Result<Comparison> {
        let LoggedDecision { before, seat, played } = decision;
        self.compare(log, before.game(), before.seq() + 1, *seat, *played)
    }

    /// Asks for the decisions after event `after` of the seats that `seats_at` gives for each event,
    /// and reports those where the bot differs. Gives the number asked. Moves that the server made
    /// at a timeout are left out.
    pub fn diff(
        &mut self,
        log: &LoadedLog<'_>,
        seats_at: impl Fn(u32) -> Seats,
        after: u32,
        mut on_difference: impl FnMut(Comparison) -> Result<()>,
    ) -> Result<usize> {
        let (mut replay, mut asked) = (log.replay_to(after)?, 0);
        while let Some(step) = replay.step().map_err(|mismatch| log.error(mismatch))? {
            let seq = step.record.seq;
            let Some((seat, played)) = step.mv().filter(|&(seat, _)| seats_at(seq).contains(seat))
            else {
                continue;
            };
            if log.file.log.timed_out(seq) {
                continue;
            }
            asked += 1;
            let comparison = self.compare(log, step.before, seq, seat, Some(played))?;
            if !comparison.is_same() {
                on_difference(comparison)?;
            }
        }
        Ok(asked)
    }

    /// `bot_seed` gives a built-in bot its random numbers.
    pub fn reply(&mut self, at: LoggedSeat<'_>, bot_seed: u64) -> Result<BotReply> {
        match self {
            AskedBot::BuiltIn(bot) => {
                let choice = play::ask(&**bot, at.game, at.seat, bot_seed);
                Ok(BotReply { mv: Ok(choice.mv), note: String::new() })
            }
            AskedBot::Process(service) => service.ask(at),
        }
    }

    /// `game` is as it was before event `seq`.
    fn compare(
        &mut self,
        loaded: &LoadedLog<'_>,
        game: &Match,
        seq: u32,
        seat: Seat,
        played: Option<Move>,
    ) -> Result<Comparison> {
        let log = &loaded.file.log;
        let at =
            LoggedSeat { header: &log.header, events: &log.events[..seq as usize - 1], game, seat };
        let reply = self.reply(at, loaded.start.seed().for_bots());
        let reply = reply.with_context(|| format!("at event {seq}"))?;
        let remarks = log.remarked(seq).and_then(|record| record.remarks.as_ref());
        Ok(Comparison {
            seq,
            hole: game.view(Viewer::Spectator).hole(),
            seat,
            decision_id: game.decision_id(seat),
            played,
            played_note: remarks.map(|remarks| remarks.note.clone()).unwrap_or_default(),
            reply,
        })
    }
}
