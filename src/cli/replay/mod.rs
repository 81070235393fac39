//! `backnine replay`.

mod ask;
mod stepper;
mod tell;
mod verify;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::log_arg;
use crate::game::Viewer;
use crate::tools::loaded_log::LoadedLog;
use crate::wire;

/// Tell a match from its log, step through it, check it, or put its decisions to a bot
///
/// In a terminal it steps through the match; in a pipe it tells it. It shows what everyone saw,
/// unless --seat or --all-cards is given. Notes are always shown.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine replay match.jsonl --at 57 --seat 1
  backnine replay match.jsonl --hole 4 --all-cards
  backnine replay --verify logs/
  backnine replay match.jsonl --at 57 --ask 'cmd:python bot.py'
  backnine replay match.jsonl --diff search --seat 0")]
#[command(group = clap::ArgGroup::new("mode").args(["verify", "tell", "step", "ask", "diff"]))]
pub(super) struct ReplayArgs {
    /// A log, plain or gzipped, or - for stdin. --verify takes many, and folders of them
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// Check every move, score and shuffle; exit 1 if a log is wrong or cut off
    #[arg(long, conflicts_with_all = ["at", "seat", "all_cards"])]
    verify: bool,
    /// Show the table after event N
    #[arg(long, value_name = "N")]
    at: Option<u32>,
    /// Tell only hole N, or start stepping at its deal
    #[arg(long, value_name = "N", conflicts_with_all = ["at", "verify", "ask", "diff"])]
    hole: Option<u32>,
    /// Show what this seat saw; with --ask or --diff, take only its decisions
    #[arg(long, value_name = "N")]
    seat: Option<u32>,
    /// Show face-down and drawn cards too
    #[arg(long, conflicts_with_all = ["seat", "ask", "diff"])]
    all_cards: bool,
    /// Tell the whole match, even in a terminal
    #[arg(long, conflicts_with = "at")]
    tell: bool,
    /// Step through the match, from --at
    #[arg(long, conflicts_with = "json")]
    step: bool,
    /// Put the decision of event --at, or else the next, to a built-in bot, cmd:COMMAND or
    /// stdio:COMMAND. With no --at, the decision at which an unfinished log stops
    #[arg(long, value_name = "BOT")]
    ask: Option<String>,
    /// List the decisions at which a bot now differs from the log: in the seats that it played,
    /// or else in all
    #[arg(long, value_name = "BOT", conflicts_with = "at")]
    diff: Option<String>,
    /// Exit 1 if --diff finds a difference
    #[arg(long, requires = "diff")]
    exit_code: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: ReplayArgs) -> anyhow::Result<()> {
    if args.verify {
        return verify::run(&log_arg::expand(&args.logs)?, args.json);
    }
    let [path] = &args.logs[..] else { super::misuse("only --verify takes more than one log") };
    let file = log_arg::read(path)?;
    let log = LoadedLog::new(&file, log_arg::name(path))?;
    let seat = args.seat.map(|seat| wire::seat_from_proto(log.start.game(), Some(seat)));
    let seat = seat.transpose()?;
    let everyone = if args.all_cards { Viewer::AllCards } else { Viewer::Spectator };
    let viewer = seat.map_or(everyone, Viewer::Seat);
    let last = file.log.events.len() as u32;
    if let Some(at) = args.at {
        ensure!(at <= last, "there is no event {at}; the log has {last}");
    }
    let hole = args.hole.map(|hole| log.hole(hole)).transpose()?;
    let interactive = io::stdin().is_terminal() && io::stdout().is_terminal();
    match (&args.ask, &args.diff, args.at) {
        (Some(_), _, None) if log.replay_to(last)?.game().is_over() => {
            super::misuse("the match is over, so --ask needs --at")
        }
        (Some(bot), _, at) => ask::ask(&log, bot, at.unwrap_or(last + 1), seat, args.json),
        (_, Some(bot), _) => {
            let differences = ask::diff(&log, bot, seat, args.json)?;
            ensure!(differences == 0 || !args.exit_code, "the bot differs from the log");
            Ok(())
        }
        (.., at) if args.step || (interactive && at.is_none() && !args.tell && !args.json) => {
            ensure!(io::stdout().is_terminal(), "--step needs a terminal; try --tell or --at");
            let at = at.or(hole.map(|hole| *hole.start()));
            stepper::run(&log, viewer, at).context("the terminal failed")?
        }
        (.., Some(at)) => tell::table_at(&log, viewer, at, args.json),
        _ if args.json => tell::frames(&log, viewer, hole.unwrap_or(1..=u32::MAX)),
        _ => tell::events(&log, viewer, hole.unwrap_or(1..=u32::MAX)),
    }
}
