//! `backnine replay`.

mod ask;
mod stepper;
mod tell;
mod verify;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};

use super::log_arg;
use super::screen::Screen;
use crate::game::Viewer;
use crate::log::{LogFile, Mismatch, Replay};
use crate::wire;

/// Tell a match from its log, step through it, check it, or put its decisions to a bot
///
/// In a terminal it steps through the match; in a pipe it tells it. It shows what everyone saw,
/// unless --seat or --all-cards is given. Notes are always shown.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine replay match.jsonl --at 57 --seat 1
  backnine replay --verify logs/
  backnine replay match.jsonl --at 57 --ask 'cmd:python bot.py'
  backnine replay match.jsonl --diff search --seat 0")]
#[command(group = clap::ArgGroup::new("mode").args(["verify", "tell", "step", "ask", "diff"]))]
pub(super) struct Args {
    /// A log, plain or gzipped, or - for stdin. --verify takes many, and folders of them
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// Check every move, score and shuffle; exit 1 if a log is wrong or cut off
    #[arg(long, conflicts_with_all = ["at", "seat", "all_cards"])]
    verify: bool,
    /// Show the table after event N
    #[arg(long, value_name = "N")]
    at: Option<u32>,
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
    /// Put the decision of event --at, or else the next, to a built-in bot or cmd:COMMAND
    #[arg(long, value_name = "BOT", requires = "at")]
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

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    if args.verify {
        return verify::run(&log_arg::expand(&args.logs)?, args.json);
    }
    let [path] = &args.logs[..] else { super::misuse("only --verify takes more than one log") };
    let file = log_arg::read(path)?;
    let reel = Reel::new(&file, log_arg::name(path))?;
    let seat = args.seat.map(|seat| wire::seat_from_proto(reel.start.game(), Some(seat)));
    let seat = seat.transpose()?;
    let everyone = if args.all_cards { Viewer::AllCards } else { Viewer::Spectator };
    let viewer = seat.map_or(everyone, Viewer::Seat);
    let last = file.log.events.len() as u32;
    if let Some(at) = args.at {
        ensure!(at <= last, "there is no event {at}; the log has {last}");
    }
    let attended = io::stdin().is_terminal() && io::stdout().is_terminal();
    match (&args.ask, &args.diff, args.at) {
        (Some(bot), _, at) => ask::ask(&reel, bot, at.unwrap_or(0), seat, args.json),
        (_, Some(bot), _) => {
            let differences = ask::diff(&reel, bot, seat, args.json)?;
            ensure!(differences == 0 || !args.exit_code, "the bot differs from the log");
            Ok(())
        }
        (.., at) if args.step || (attended && at.is_none() && !args.tell && !args.json) => {
            ensure!(io::stdout().is_terminal(), "--step needs a terminal; try --tell or --at");
            stepper::run(&reel, viewer, at).context("the terminal failed")?
        }
        (.., Some(at)) => tell::table_at(&reel, viewer, at, args.json),
        _ if args.json => tell::frames(&reel, viewer),
        _ => tell::story(&reel, viewer),
    }
}

/// A log that is ready to be shown.
struct Reel<'a> {
    file: &'a LogFile,
    /// What messages call the file.
    name: String,
    /// The replay before its first event.
    start: Replay<'a>,
    screen: Screen,
    /// For the events that a fork inherits, whose players the log does not name.
    nameless: Screen,
}

impl<'a> Reel<'a> {
    fn new(file: &'a LogFile, name: String) -> anyhow::Result<Reel<'a>> {
        let start = Replay::new(&file.log).map_err(|it| anyhow!("{name}: {}", file.locate(&it)))?;
        let screen = Screen::new(file.log.header.rules.as_ref(), &file.log.players());
        let nobody = vec![Default::default(); file.log.header.players.len()];
        let nameless = Screen::new(file.log.header.rules.as_ref(), &nobody);
        Ok(Reel { file, name, start, screen, nameless })
    }

    /// The screen that names the players of this event.
    fn screen_at(&self, seq: u32) -> &Screen {
        if seq <= self.file.log.inherited() { &self.nameless } else { &self.screen }
    }

    fn wrong(&self, mismatch: Mismatch) -> anyhow::Error {
        anyhow!("{}: {}", self.name, self.file.locate(&mismatch))
    }

    /// Takes the next event, and says whether there was one.
    fn step(&self, replay: &mut Replay<'_>) -> anyhow::Result<bool> {
        Ok(replay.step().map_err(|mismatch| self.wrong(mismatch))?.is_some())
    }
}
