//! `backnine arena`.

mod entries;
mod json;
mod progress;
mod table;

use std::io::Write;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use clap::value_parser;

use self::progress::Progress;
use super::{game_arg, interrupt, plain};
use crate::arena::{Local, Plan};
use crate::proto;

/// Play bots against each other, and tell which is better
///
/// Each deal is played with the bots in every rotation of the seats. Ctrl-C prints the results so
/// far.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine arena --game play-nine --bots greedy,random --matches 1000
  backnine arena --game play-nine --bots cmd:\"python my_bot.py\",greedy --until-significant
  backnine arena --game skyjo --bots random,greedy,search --seats 2 --json")]
pub(super) struct Args {
    /// A built-in game, or the path of a rules file
    #[arg(long, default_value = "play-nine")]
    game: String,
    /// The bots, with commas between: built-in ones, cmd:"a program to start", or ones connected
    /// to --server
    #[arg(long, required = true, value_name = "A,B")]
    bots: Vec<String>,
    /// The matches to play [default: 1000; with --until-significant, at most 1000000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    matches: Option<u32>,
    /// Fixes every deal, and every built-in bot's choices [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Play this many holes a match, whatever the rules say
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    holes: Option<u32>,
    /// The seats at a table; fewer than the bots make a round robin [default: one for each bot]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..))]
    seats: Option<u32>,
    /// Stop as soon as one bot is shown to be ahead of all others
    #[arg(long)]
    until_significant: bool,
    /// Give every match a deal of its own, so that no bot meets a deal twice
    #[arg(long)]
    fresh_deals: bool,
    /// Take the luck of the cards out of the leads [default: yes, unless all bots are quick]
    #[arg(long, value_name = "yes|no", hide_possible_values = true, num_args = 0..=1)]
    #[arg(default_missing_value = "yes", value_parser = clap::builder::BoolishValueParser::new())]
    remove_luck: Option<bool>,
    /// The threads that built-in bots play on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Write each match's log into this folder, as a .jsonl file
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

/// Why an arena stopped.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Stop {
    Finished,
    Significant,
    Interrupted,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let rules = game_arg::load(&args.game)?;
    let entries = entries::parse(&args.bots)?;
    let request = args.request();
    // Below 2^53, so that every reader of the JSON gets it right.
    let seed = args.seed.map_or_else(|| getrandom::u64().map(|bits| bits >> 11), Ok)?;
    let plan = Arc::new(Plan::new(rules, entries, seed, &request)?);
    let interrupt = interrupt::watch()?;
    let mut progress = Progress::new(&request, args.logs.clone())?;

    let local = Local::new(plan).context("a bot is not built in")?;
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut written = Ok(());
    let tally = local.run(args.threads.map_or(cores, usize::from), |tally| {
        written = progress.write_logs(tally.take_logs());
        progress.show(tally.matches(), || tally.report());
        if written.is_err() || interrupt.is_cancelled() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    })?;
    written?;
    drop(progress);
    args.print(&tally.last_report(), !tally.is_over())
}

impl Args {
    /// All but the rules and the bots.
    fn request(&self) -> proto::RunArenaRequest {
        let matches = if self.until_significant { 1_000_000 } else { 1000 };
        proto::RunArenaRequest {
            matches: self.matches.unwrap_or(matches),
            seed: self.seed,
            holes: self.holes,
            seats: self.seats.unwrap_or(0),
            until_significant: self.until_significant,
            fresh_deals: self.fresh_deals,
            remove_luck: self.remove_luck,
            logs: self.logs.is_some(),
            ..Default::default()
        }
    }

    fn print(&self, report: &proto::ArenaReport, interrupted: bool) -> anyhow::Result<()> {
        let stop = match report.best {
            _ if interrupted => Stop::Interrupted,
            Some(_) if self.until_significant => Stop::Significant,
            _ => Stop::Finished,
        };
        for warning in table::warnings(report) {
            eprintln!("note: {}", plain(&warning));
        }
        let text = if self.json {
            serde_json::to_string_pretty(&json::Report::new(report, stop))?
        } else {
            plain(&table::results(report, stop))
        };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }
}
