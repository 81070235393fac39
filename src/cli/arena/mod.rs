//! `backnine arena`.

mod entries;
mod files;
pub(super) mod json;
mod progress;
mod state;
pub(super) mod table;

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
use self::files::ArenaFiles;
use self::progress::{ArenaProgress, tell};
use self::state::StateFolder;
use super::closed_pipe::LossyStdout;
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
  backnine arena --bots new=stdio:./v2,old=stdio:./v1 --until-significant --margin 0.1 --state night
  backnine arena --game skyjo --bots random,greedy,search --seats 2 --json")]
pub(super) struct ArenaArgs {
    /// A built-in game, or the path of a rules file
    #[arg(long, default_value = "play-nine")]
    game: String,
    /// The bots, with commas between: built-in ones, stdio:"a program to start", cmd:"one that
    /// connects by itself", or ones connected to --server. NAME=BOT gives one a name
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
    /// Also stop once every lead is shown to be within this many strokes a hole
    #[arg(long, value_name = "STROKES", requires = "until_significant", value_parser = parse_margin)]
    margin: Option<f64>,
    /// Play the first bot against each of the others, and them not against each other
    #[arg(long)]
    gauntlet: bool,
    /// Keep the arena's progress in this folder; the same command goes on where it stopped
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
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
    /// Start a program again if it exits; it forfeits the match that it failed in
    #[arg(long, help_heading = REMOTE)]
    restart: bool,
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
    Equal,
    Interrupted,
    Failed,
}

fn parse_margin(text: &str) -> Result<f64, &'static str> {
    let margin = text.parse().ok().filter(|margin: &f64| *margin > 0.0 && margin.is_finite());
    margin.ok_or("give a number above 0, such as 0.1")
}

pub(super) fn run(args: ArenaArgs) -> anyhow::Result<()> {
    let entries = entries::parse(&args.bots)?;
    // Below 2^53, so that every reader of the JSON gets it right.
    let fresh_seed = rand::random_range(0..1 << 53);
    let bots = || entries.iter().map(|entry| entry.given.clone()).collect();
    let state =
        args.state.as_ref().map(|dir| StateFolder::open(dir, bots(), args.seed, fresh_seed));
    let state = state.transpose()?;
    let (mut request, mut local) = (args.request(&entries, state.as_ref()), None);
    let source = match game_arg::load(&args.game) {
        Ok(rules) if args.server.is_none() => {
            let seed = *request.seed.get_or_insert(fresh_seed);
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
    let files = ArenaFiles::new(request.matches, args.logs.clone(), state)?;
    let (interrupt, progress) = (interrupt::watch()?, ArenaProgress::new(&request)?);
    match local {
        Some(local) => args.run_local(local, progress, files, &interrupt),
        None => args.run_served(&entries, request, progress, files, &interrupt),
    }
}

/// Also checks the request, before any program is started for it.
fn plan(
    rules: &Arc<Rules>,
    entries: &[BotArg],
    seed: u64,
    request: &proto::RunArenaRequest,
) -> anyhow::Result<ArenaPlan> {
    let seats = seat_count(rules, entries.len(), request);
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
    fn request(&self, entries: &[BotArg], state: Option<&StateFolder>) -> proto::RunArenaRequest {
        let matches = if self.until_significant { 1_000_000 } else { 1000 };
        proto::RunArenaRequest {
            matches: self.matches.unwrap_or(matches),
            names: entries.iter().map(|entry| entry.label.clone()).collect(),
            seed: state.map(|state| state.saved.seed).or(self.seed),
            checkpoints: state.is_some(),
            resume_from: state
                .map(|state| state.saved.checkpoint.clone())
                .unwrap_or_default()
                .into(),
            margin: self.margin.unwrap_or(0.0),
            gauntlet: self.gauntlet,
            holes: self.holes,
            seats: self.seats.unwrap_or(0),
            until_significant: self.until_significant,
            fresh_deals: self.fresh_deals,
            remove_luck: self.remove_luck,
            clock: Some(proto::Clock {
                decision_ms: self.decision_ms.unwrap_or(0),
                bank_ms: self.bank_ms,
                max_timeouts: None,
                ..Default::default()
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
        mut files: ArenaFiles,
        interrupt: &CancellationToken,
    ) -> anyhow::Result<()> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let mut written = Ok(());
        let results = local.run(self.threads.map_or(cores, usize::from), |results| {
            let interrupted = interrupt.is_cancelled();
            written = files.write_logs(results.take_logs()).and_then(|()| {
                files.save(interrupted || results.is_over(), || results.checkpoint())
            });
            progress.show(results.matches(), || results.report());
            if written.is_err() || interrupted {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        drop(progress);
        let ended = written.map(|()| results.is_over().then_some(()));
        self.print(&results.last_report(), &ended).and(ended.map(drop))
    }

    fn run_served(
        &self,
        entries: &[BotArg],
        request: proto::RunArenaRequest,
        mut progress: ArenaProgress,
        mut files: ArenaFiles,
        interrupt: &CancellationToken,
    ) -> anyhow::Result<()> {
        let arena = ServedArena {
            server: self.server.clone(),
            key: self.key.clone(),
            bots: entries.iter().map(BotArg::served).collect(),
            output: if self.show_output { OutputMode::Shown } else { OutputMode::Captured },
            connect_timeout: self.connect_timeout,
            restart: self.restart,
        };
        let (seed, mut latest, mut unfinished) = (request.seed, None, Vec::new());
        let ended = arena.run(request, interrupt, |update| {
            match update {
                ArenaUpdate::WaitingFor(name) => {
                    progress.set_message(format!("waiting for {name} to connect"));
                }
                ArenaUpdate::Started => progress.set_message(String::new()),
                ArenaUpdate::Restarted(failure, forfeits) => {
                    let forfeits = table::counted(forfeits as u64, "match", "matches");
                    progress.tell(&format!(
                        "warning: {failure}\nIt forfeits {forfeits}, and runs again."
                    ));
                }
                ArenaUpdate::Results(update) => {
                    let update = *update;
                    let mut report = update.report.unwrap_or_default();
                    // A released server does not read the request's names.
                    for (bot, entry) in report.bots.iter_mut().zip(entries) {
                        bot.name.clone_from(&entry.label);
                    }
                    let last = report.seed.is_some();
                    progress.show(report.matches, || report.clone());
                    latest = Some(proto::ArenaReport { seed: report.seed.or(seed), ..report });
                    unfinished.extend(update.unfinished_logs);
                    files.write_logs(update.logs)?;
                    files.save(last, || update.checkpoint)?;
                }
            }
            Ok(())
        });
        drop(progress);
        let Some(report) = latest else {
            return ended.and_then(|_| bail!("stopped before the arena began"));
        };
        let printed = self.print(&report, &ended);
        if let Err(failure) = &ended {
            tell_of_failed_match(&files, entries, &failure.to_string(), &unfinished);
        }
        ended.and(printed)
    }

    /// `ended` holds none if the arena was interrupted.
    fn print(
        &self,
        report: &proto::ArenaReport,
        ended: &anyhow::Result<Option<()>>,
    ) -> anyhow::Result<()> {
        let stop = match ended {
            Err(_) => StopReason::Failed,
            Ok(None) => StopReason::Interrupted,
            Ok(_) if report.equal => StopReason::Equal,
            Ok(_) if report.concluded || (self.until_significant && report.best.is_some()) => {
                StopReason::Significant
            }
            Ok(_) => StopReason::Finished,
        };
        let mut notes = table::warnings(report);
        let text = if self.json {
            notes.extend(table::caveats(report));
            serde_json::to_string_pretty(&json::ReportJson::new(report, stop))?
        } else {
            plain(&table::results(report, stop, self.gauntlet))
        };
        notes.iter().for_each(|note| tell(&format!("note: {note}")));
        // If stdout is a file on a full disk, stderr may still reach someone.
        Ok(writeln!(LossyStdout, "{text}").inspect_err(|_| tell(&text))?)
    }
}

/// Keeps the log of the match that a bot failed in, and says how to put its decision to it again.
fn tell_of_failed_match(
    files: &ArenaFiles,
    entries: &[BotArg],
    failure: &str,
    unfinished: &[proto::ArenaLog],
) {
    let kept = match files.keep_failed(failure, unfinished) {
        Ok(kept) => kept,
        Err(error) => return tell(&format!("warning: the match that failed is lost: {error:#}")),
    };
    let Some(first) = kept.first() else { return };
    let is_deciding =
        |entry: &&BotArg| entry.program.is_some() && first.deciding.contains(&entry.label);
    let bot = entries.iter().find(is_deciding).map_or("BOT", |entry| &entry.given);
    let command =
        shlex::try_join(["backnine", "replay", &first.path.to_string_lossy(), "--ask", bot]);
    let what = match kept.len() {
        1 => "the match that failed is kept. To ask its last decision again".into(),
        count => format!(
            "the {count} matches that were running are kept. To ask one's last decision again"
        ),
    };
    tell(&format!("note: {what}:\n  {}", command.unwrap_or_default()));
}
