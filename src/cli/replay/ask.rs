//! `replay --ask` and `--diff`: a log's decisions, put to a bot again.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, anyhow};
use serde_json::{Value, json};

use super::Reel;
use crate::bots::{Bot, BotName};
use crate::cli::screen::{Line, Tone};
use crate::cli::weights_arg;
use crate::game::{Dice, Match, Move, Viewer};
use crate::proto;
use crate::rules::{Seat, Seats};
use crate::tools::bot_process::{OutputMode, command_of};
use crate::tools::mock_service::{LoggedSeat, MockService};

/// The first decision from event `at` on; at the end of an unfinished log, the pending one.
pub(super) fn ask(
    reel: &Reel<'_>,
    bot: &str,
    at: u32,
    seat: Option<Seat>,
    json: bool,
) -> anyhow::Result<()> {
    let seats = seat.map_or(reel.start.game().seats(), Seats::only);
    let mut replay = reel.start.clone();
    // The draw after a reshuffle is the same decision as the reshuffle.
    let from = reel.file.log.decision_of(at);
    replay.run_to(from.saturating_sub(1)).map_err(|mismatch| reel.wrong(mismatch))?;
    let (before, seat, played) = loop {
        let before = replay.clone();
        match replay.step().map_err(|mismatch| reel.wrong(mismatch))?.map(|step| step.mv()) {
            Some(Some((seat, mv))) if seats.contains(seat) => break (before, seat, Some(mv)),
            Some(_) => {}
            None => {
                let pending = (before.game().deciding() & seats).first();
                let none = || anyhow!("there is no such decision at or after event {at}");
                break (before, pending.ok_or_else(none)?, None);
            }
        }
    };
    let mut out = io::stdout();
    // The table comes first, so that it is there to read while the bot stands in a debugger.
    if !json {
        let lines = [reel.table(&before, Viewer::Seat(seat)), vec![Line::default()]];
        reel.screen.print(&mut out, &lines.concat())?;
    }
    let answer =
        Asked::start(reel, bot)?.answer(reel, before.game(), before.seq() + 1, seat, played)?;
    if json {
        return Ok(writeln!(out, "{}", answer.json())?);
    }
    Ok(reel.screen.print(&mut out, &answer.lines(reel, bot))?)
}

/// Gives the number of differences. A move that the server made at a timeout is nobody's choice.
pub(super) fn diff(
    reel: &Reel<'_>,
    bot: &str,
    seat: Option<Seat>,
    json: bool,
) -> anyhow::Result<usize> {
    let (log, all) = (&reel.file.log, reel.start.game().seats());
    let named = own_seats(&log.players(), all, bot);
    let seats = seat.map_or(if named.is_empty() { all } else { named }, Seats::only);
    // A fork's first moves were made by the players of another match.
    let skipped = if seat.is_none() && !named.is_empty() { log.inherited() } else { 0 };
    let (mut asked, mut replay, mut out) =
        (Asked::start(reel, bot)?, reel.start.clone(), io::stdout());
    let (mut decisions, mut differences) = (0, Vec::new());
    while let Some(step) = replay.step().map_err(|mismatch| reel.wrong(mismatch))? {
        let seq = step.record.seq;
        let Some((seat, played)) = step.mv().filter(|&(seat, _)| seats.contains(seat)) else {
            continue;
        };
        if seq <= skipped || log.remarked(seq).is_some_and(|record| record.timed_out) {
            continue;
        }
        decisions += 1;
        let answer = asked.answer(reel, step.before, seq, seat, Some(played))?;
        if answer.mv != Ok(played) {
            if !json {
                reel.screen.print(&mut out, &answer.lines(reel, bot))?;
            }
            differences.push(answer.json());
        }
    }
    let count = differences.len();
    if json {
        let seats: Vec<u32> = seats.iter().map(u32::from).collect();
        let result =
            json!({"bot": bot, "seats": seats, "decisions": decisions, "differences": differences});
        writeln!(out, "{result}")?;
    } else {
        let whose = format!("{} {seats}", if seats.len() == 1 { "seat" } else { "seats" });
        let result = format!("{bot} differs in {count} of {decisions} decisions of {whose}");
        reel.screen.print(&mut out, &[Line::toned(result, Tone::Strong)])?;
    }
    Ok(count)
}

/// The seats with the bot's name. A program has no name here, so it gets those of no built-in bot.
fn own_seats(players: &[proto::Player], all: Seats, bot: &str) -> Seats {
    let whose = |is_own: &dyn Fn(&str) -> bool| -> Seats {
        all.iter().filter(|seat| is_own(&players[seat.index()].name)).collect()
    };
    let named = whose(&|name| name.eq_ignore_ascii_case(bot));
    if named.is_empty() && command_of(bot).is_some() {
        return whose(&|name| name.parse::<BotName>().is_err());
    }
    named
}

/// The bot that is asked.
enum Asked {
    BuiltIn(Arc<dyn Bot>),
    Program(Box<MockService>),
}

impl Asked {
    fn start(reel: &Reel<'_>, name: &str) -> anyhow::Result<Asked> {
        if let Some(command) = command_of(name) {
            return Ok(Asked::Program(Box::new(MockService::start(
                &command,
                OutputMode::Attached,
            )?)));
        }
        let game = reel.start.game();
        let (rules, seats) = (game.rules(), game.seats().len());
        let bot = match weights_arg::path_of(name) {
            Some(path) => weights_arg::expert(path, rules, seats)?,
            None => {
                let name: BotName = name.parse().context("give a built-in bot, or cmd:COMMAND")?;
                name.build(rules, seats)
            }
        };
        if let Some(notice) = bot.notice() {
            eprintln!("note: {notice}");
        }
        Ok(Asked::BuiltIn(bot))
    }

    /// `game` is as it was before event `seq`.
    fn answer(
        &mut self,
        reel: &Reel<'_>,
        game: &Match,
        seq: u32,
        seat: Seat,
        played: Option<Move>,
    ) -> anyhow::Result<Answer> {
        let (log, decision_id) = (&reel.file.log, game.decision_id(seat));
        let (mv, note) = match self {
            Asked::BuiltIn(bot) => {
                let mut dice = Dice::for_decision(reel.start.seed().for_bots(), decision_id);
                (Ok(bot.choose(&game.view(Viewer::Seat(seat)), &mut dice)), String::new())
            }
            Asked::Program(service) => {
                let reply = service.ask(LoggedSeat {
                    header: &log.header,
                    events: &log.events[..seq as usize - 1],
                    game,
                    seat,
                });
                let reply = reply.with_context(|| format!("at event {seq}"))?;
                (reply.mv, reply.note)
            }
        };
        let remarks = log.remarked(seq).and_then(|record| record.remarks.as_ref());
        let logged_note = remarks.map(|remarks| remarks.note.clone()).unwrap_or_default();
        let hole = game.view(Viewer::Spectator).hole();
        Ok(Answer { seq, hole, seat, decision_id, played, logged_note, mv, note })
    }
}

/// What a bot says now, beside what the log has.
struct Answer {
    seq: u32,
    hole: u32,
    seat: Seat,
    decision_id: u32,
    played: Option<Move>,
    logged_note: String,
    /// Its move, or why that would be refused.
    mv: Result<Move, String>,
    note: String,
}

impl Answer {
    fn lines(&self, reel: &Reel<'_>, bot: &str) -> Vec<Line> {
        let Answer { seq, hole, seat, .. } = *self;
        let name = reel.screen_at(seq).name(seat.into());
        let bot = if bot.contains(' ') { "the bot" } else { bot };
        let played = self.played.map_or("has yet to move".into(), |mv| format!("played {mv}"));
        let line = Line::from(&*format!("Event {seq}, hole {hole}: {name} {played}; {bot} "));
        let line = match &self.mv {
            Ok(mv) if Some(*mv) == self.played => line.add(format!("also plays {mv}"), Tone::Good),
            Ok(mv) => line.add(format!("plays {mv}"), Tone::Notice),
            Err(why) => line.add(format!("is refused: {why}"), Tone::Bad),
        };
        let notes = [("    note then: ", &self.logged_note), ("    note now:  ", &self.note)];
        let notes = notes.into_iter().flat_map(|(when, note)| {
            note.lines().map(move |line| Line::toned(when, Tone::Faint).plain(line))
        });
        std::iter::once(line).chain(notes).collect()
    }

    fn json(&self) -> Value {
        json!({
            "seq": self.seq,
            "hole": self.hole,
            "seat": u32::from(self.seat),
            "decision_id": self.decision_id,
            "played": self.played.map(proto::Move::from),
            "played_note": self.logged_note,
            "answer": self.mv.as_ref().ok().copied().map(proto::Move::from),
            "answer_note": self.note,
            "refusal": self.mv.as_ref().err(),
            "same": self.played.is_some() && self.mv.as_ref().ok() == self.played.as_ref(),
        })
    }
}
