//! `replay --ask` and `--diff`.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::bots::BotName;
use crate::cli::closed_pipe::LossyStdout;
use crate::cli::{bot_arg, terminal};
use crate::game::Viewer;
use crate::proto;
use crate::rules::{Seat, Seats};
use crate::text::{Line, Tone};
use crate::tools::ask::{Comparison, LoggedDecision};
use crate::tools::bot_process::Program;
use crate::tools::loaded_log::LoadedLog;

pub(super) fn ask(
    log: &LoadedLog<'_>,
    bot: &str,
    at: u32,
    seat: Option<Seat>,
    json: bool,
) -> anyhow::Result<()> {
    let seats = seat.map_or(log.start.game().seats(), Seats::only);
    let (decision, mut out) = (LoggedDecision::find(log, at, seats)?, io::stdout());
    // The table comes first, so that it is there to read while the bot stands in a debugger.
    if !json {
        let table = log.table(&decision.before, Viewer::Seat(decision.seat), terminal::width());
        terminal::print(&mut out, &[table, vec![Line::default()]].concat())?;
    }
    let game = log.start.game();
    let comparison =
        bot_arg::start(bot, game.rules(), game.seats().len(), true)?.ask(log, &decision)?;
    if json {
        return Ok(writeln!(out, "{}", as_json(&comparison))?);
    }
    Ok(terminal::print(&mut out, &as_text(&comparison, log, bot))?)
}

/// Gives the number of differences.
pub(super) fn diff(
    log: &LoadedLog<'_>,
    bot: &str,
    seat: Option<Seat>,
    json: bool,
) -> anyhow::Result<usize> {
    let game = log.start.game();
    let own_among = |players| own_seats(players, game.seats(), bot);
    let own = log.all_players().fold(Seats::NONE, |own, players| own | own_among(players));
    let (seats, after) = match seat {
        Some(seat) => (Seats::only(seat), 0),
        None if own.is_empty() => (game.seats(), 0),
        // A fork's first moves were made by the players of another match.
        None => (own, log.file.log.inherited()),
    };
    // A seat that changed hands is the bot's only while it plays there.
    let by_name = seat.is_none() && !own.is_empty();
    let seats_at = |seq| if by_name { own_among(log.players_at(seq)) } else { seats };
    let (mut differences, mut out) = (Vec::new(), LossyStdout);
    let mut asked = bot_arg::start(bot, game.rules(), game.seats().len(), true)?;
    let decisions = asked.diff(log, seats_at, after, |comparison| {
        if !json {
            terminal::print(&mut out, &as_text(&comparison, log, bot))?;
        }
        differences.push(as_json(&comparison));
        Ok(())
    })?;
    let count = differences.len();
    if json {
        let seats: Vec<u32> = seats.iter().map(u32::from).collect();
        let result =
            json!({"bot": bot, "seats": seats, "decisions": decisions, "differences": differences});
        writeln!(out, "{result}")?;
    } else {
        let whose = format!("{} {seats}", if seats.len() == 1 { "seat" } else { "seats" });
        let result = format!("{bot} differs in {count} of {decisions} decisions of {whose}");
        terminal::print(&mut out, &[Line::toned(result, Tone::Strong)])?;
    }
    Ok(count)
}

/// The seats with the bot's name. A program that has none gets those of no built-in bot.
fn own_seats(players: &[proto::Player], all: Seats, bot: &str) -> Seats {
    let whose = |is_own: &dyn Fn(&str) -> bool| -> Seats {
        all.iter().filter(|seat| is_own(&players[seat.index()].name)).collect()
    };
    let named = whose(&|name| name.eq_ignore_ascii_case(bot));
    if named.is_empty() && Program::parse(bot).is_some() {
        return whose(&|name| name.parse::<BotName>().is_err());
    }
    named
}

fn as_text(comparison: &Comparison, log: &LoadedLog<'_>, bot: &str) -> Vec<Line> {
    let Comparison { seq, hole, seat, played, ref played_note, ref reply, .. } = *comparison;
    let name = log.narrator_at(seq).name(seat);
    let bot = if bot.contains(' ') { "the bot" } else { bot };
    let played = played.map_or("has yet to move".into(), |mv| format!("played {mv}"));
    let line = Line::from(&*format!("Event {seq}, hole {hole}: {name} {played}; {bot} "));
    let line = match &reply.mv {
        Ok(mv) if comparison.is_same() => line.add(format!("also plays {mv}"), Tone::Good),
        Ok(mv) => line.add(format!("plays {mv}"), Tone::Notice),
        Err(why) => line.add(format!("is refused: {why}"), Tone::Bad),
    };
    let notes = [("    note then: ", played_note), ("    note now:  ", &reply.note)];
    let notes = notes.into_iter().flat_map(|(when, note)| {
        note.lines().map(move |line| Line::toned(when, Tone::Faint).plain(line))
    });
    std::iter::once(line).chain(notes).collect()
}

fn as_json(comparison: &Comparison) -> Value {
    let reply = &comparison.reply;
    json!({
        "seq": comparison.seq,
        "hole": comparison.hole,
        "seat": u32::from(comparison.seat),
        "decision_id": comparison.decision_id,
        "played": comparison.played.map(proto::Move::from),
        "played_note": comparison.played_note,
        "answer": reply.mv.as_ref().ok().copied().map(proto::Move::from),
        "answer_note": reply.note,
        "refusal": reply.mv.as_ref().err(),
        "same": comparison.is_same(),
    })
}
