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
use std::time::Duration;

use anyhow::bail;
use clap::value_parser;
use tokio_util::sync::CancellationToken;

use self::entries::BotArg;
use self::progress::ArenaProgress;
use super::{game_arg, interrupt, parse_timeout, plain};
use crate::arena::{ArenaPlan, LocalArena, seat_count};
use crate::proto::{self, rules_source::Source};
use crate::rules::{Rules, is_path};
use crate::tools::bot_process::OutputMode;
use crate::tools::served_arena::{ArenaUpdate, ServedArena};
use crate::wire;

/// Play bots against each other, and tell which is better
///
/// Each deal is played with the bots in every rotation of the seats. Ctrl-C prints the results so
/// far.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine arena --game play-nine --bots greedy,random --matches 1000
  backnine arena --game play-nine --bots cmd:\"python my_bot.py\",greedy --until-significant
  backnine arena --game skyjo --bots random,greedy,search --seats 2 --json")]
pub(super) struct ArenaArgs {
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
    /// Run the arena on this server, among the bots connected to it
    #[arg(long, value_name = "ADDR", help_heading = REMOTE)]
    server: Option<String>,
    /// The key for that server
    #[arg(long, env = "BACKNINE_KEY", hide_env_values = true, help_heading = REMOTE)]
    key: Option<String>,
    /// The time for each decision [default: 5000]
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..), help_heading = REMOTE)]
    decision_ms: Option<u32>,
    /// The time that each seat has on top, for a whole match
    #[arg(long, value_name = "MS", default_value_t = 0, help_heading = REMOTE)]
    bank_ms: u32,
    /// The matches to play at once [default: as many as the bots keep up with]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = REMOTE)]
    concurrency: Option<u32>,
    /// How long a program has to connect
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_timeout)]
    #[arg(help_heading = REMOTE)]
    connect_timeout: Duration,
    /// Show what programs print as they print it, not just when one fails
    #[arg(long, help_heading = REMOTE)]
    show_output: bool,
}

const REMOTE: &str = "Programs and remote bots";

/// Why an arena stopped.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum StopReason {
    Finished,
    Significant,
    Interrupted,
    Failed,
}

pub(super) fn run(args: ArenaArgs) -> anyhow::Result<()> {
    let (entries, mut request) = (entries::parse(&args.bots), args.request());
    let mut local = None;
    let source = match game_arg::load(&args.game) {
        Ok(rules) if args.server.is_none() => {
            // Below 2^53, so that every reader of the JSON gets it right.
            let seed = args.seed.unwrap_or_else(|| rand::random_range(0..1 << 53));
            request.seed = Some(seed);
            local = LocalArena::new(Arc::new(plan(&rules, &entries, seed, &request)?));
            Source::Rules(wire::rules_to_proto(&rules))
        }
        Ok(rules) => Source::Rules(wire::rules_to_proto(&rules)),
        // The server may have games of its own.
        Err(_) if args.server.is_some() && !is_path(&args.game) => Source::Game(args.game.clone()),
        Err(error) => return Err(error),
    };
    request.rules = Some(proto::RulesSource { source: Some(source) });
    if local.is_none() {
        entries::register_weights(&entries, args.server.is_none())?;
    }
    let (interrupt, progress) =
        (interrupt::watch()?, ArenaProgress::new(&request, args.logs.clone())?);
    match local {
        Some(local) => args.run_local(local, progress, &interrupt),
        None => args.run_served(&entries, request, progress, &interrupt),
    }
}

/// Also checks the request, before any program is started for it.
fn plan(
    rules: &Arc<Rules>,
    entries: &[BotArg],
    seed: u64,
    request: &proto::RunArenaRequest,
) -> anyhow::Result<ArenaPlan> {
    let seats = seat_count(rules, entries.len(), request.seats);
    let played = match request.holes {
        Some(holes) => Arc::new(rules.with_holes(holes)?),
        None => rules.clone(),
    };
    let bots =
        entries.iter().map(|entry| entry.entrant(&played, seats)).collect::<Result<_, _>>()?;
    Ok(ArenaPlan::new(rules.clone(), bots, seed, request)?)
}

impl ArenaArgs {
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
            clock: Some(proto::Clock {
                decision_ms: self.decision_ms.unwrap_or(0),
                bank_ms: self.bank_ms,
                max_timeouts: None,
                finish_turn: false,
            }),
            concurrency: self.concurrency.unwrap_or(0),
            logs: self.logs.is_some(),
            ..Default::default()
        }
    }

    fn run_local(
        &self,
        local: LocalArena,
        mut progress: ArenaProgress,
        interrupt: &CancellationToken,
    ) -> anyhow::Result<()> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let mut written = Ok(());
        let results = local.run(self.threads.map_or(cores, usize::from), |results| {
            written = progress.write_logs(results.take_logs());
            progress.show(results.matches(), || results.report());
            if written.is_err() || interrupt.is_cancelled() {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        written?;
        drop(progress);
        self.print(
            &results.last_report(),
            if results.is_over() { StopReason::Finished } else { StopReason::Interrupted },
        )
    }

    fn run_served(
        &self,
        entries: &[BotArg],
        request: proto::RunArenaRequest,
        mut progress: ArenaProgress,
        interrupt: &CancellationToken,
    ) -> anyhow::Result<()> {
        let arena = ServedArena {
            server: self.server.clone(),
            key: self.key.clone(),
            bots: entries.iter().map(BotArg::served).collect(),
            output: if self.show_output { OutputMode::Shown } else { OutputMode::Captured },
            connect_timeout: self.connect_timeout,
        };
        let (seed, mut latest) = (request.seed, None);
        let ended = arena.run(request, interrupt, |update| {
            match update {
                ArenaUpdate::WaitingFor(name) => {
                    progress.set_message(format!("waiting for {name} to connect"));
                }
                ArenaUpdate::Started => progress.set_message(String::new()),
                ArenaUpdate::Results(mut report, logs) => {
                    for (bot, entry) in report.bots.iter_mut().zip(entries) {
                        bot.name.clone_from(&entry.given);
                    }
                    progress.write_logs(logs)?;
                    progress.show(report.matches, || report.clone());
                    latest = Some(proto::ArenaReport { seed: report.seed.or(seed), ..report });
                }
            }
            Ok(())
        });
        drop(progress);
        let stop = match ended {
            Ok(Some(())) => StopReason::Finished,
            Ok(None) => StopReason::Interrupted,
            Err(_) => StopReason::Failed,
        };
        match latest.filter(|report| report.matches > 0 || ended.is_ok()) {
            Some(report) => self.print(&report, stop).and(ended.map(drop)),
            None => ended.and_then(|_| bail!("stopped before the arena began")),
        }
    }

    fn print(&self, report: &proto::ArenaReport, stop: StopReason) -> anyhow::Result<()> {
        let stop = match stop {
            StopReason::Finished if self.until_significant && report.best.is_some() => {
                StopReason::Significant
            }
            stop => stop,
        };
        for warning in table::warnings(report) {
            eprintln!("note: {}", plain(&warning));
        }
        let text = if self.json {
            serde_json::to_string_pretty(&json::ReportJson::new(report, stop))?
        } else {
            plain(&table::results(report, stop))
        };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }
}
