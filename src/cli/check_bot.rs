//! `backnine check-bot`.

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::value_parser;

use super::closed_pipe::LossyStdout;
use super::{game_arg, parse_timeout, plain};
use crate::tools::bot_process::Program;
use crate::tools::check_bot::{BotChecker, CheckReport, CheckResult};

/// Put a bot through its games, rare decisions and a dropped connection
///
/// Says what the bot got wrong, and exits with 1 if there is anything.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine check-bot cmd:\"python my_bot.py\"
  backnine check-bot --listen 127.0.0.1:50051     # then start the bot yourself")]
pub(super) struct CheckBotArgs {
    /// cmd:"a program to start", or stdio:"one that reads its input". Without it, waits for a bot to dial in
    bot: Option<String>,
    /// Where to wait for that bot
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:50051", conflicts_with = "bot")]
    listen: SocketAddr,
    /// Check this game or rules file; may be repeated [default: each game that the bot claims]
    #[arg(long)]
    game: Vec<String>,
    /// The time for each answer
    #[arg(long, value_name = "MS", default_value_t = 5000, value_parser = value_parser!(u32).range(1..))]
    decision_ms: u32,
    /// How long the bot has to connect
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_timeout)]
    connect_timeout: Duration,
    /// Write the log of each failed check into this folder, for `replay --ask`
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: CheckBotArgs) -> anyhow::Result<()> {
    let program = args.bot.as_deref().map(|bot| {
        Program::parse(bot).with_context(|| {
            format!("name a program as cmd:{bot:?} or stdio:{bot:?}, or name none and have the bot dial in")
        })
    });
    let checker = BotChecker {
        program: program.transpose()?,
        listen: args.listen,
        games: args.game.iter().map(|game| game_arg::load(game)).collect::<Result<_, _>>()?,
        decision_time: Duration::from_millis(args.decision_ms.into()),
        connect_timeout: args.connect_timeout,
        logs: args.logs,
    };
    let report = checker.run(
        |address| eprintln!("waiting for a bot on http://{address}"),
        |result, earlier| match args.json {
            true => Ok(()),
            false => writeln!(LossyStdout, "{}", plain(&describe(result, earlier))),
        },
    )?;
    summarize(&report, args.json)
}

fn describe(result: &CheckResult, earlier: &[CheckResult]) -> String {
    let Some(fault) = &result.fault else { return format!("ok    {}", result.name) };
    // A program's output ends with its error, and one traceback of each is enough.
    let last = fault.lines().last().unwrap_or_default();
    let mut faults = earlier.iter().filter_map(|result| result.fault.as_ref());
    let repeated = fault.lines().count() > 2 && faults.any(|fault| fault.ends_with(last));
    let fault = if repeated { format!("as above: {}", last.trim()) } else { fault.clone() };
    let log = result.log.as_ref().map(|log| format!("log: {}", log.display()));
    let details = fault.lines().chain(log.as_deref()).map(|line| format!("\n      {line}"));
    format!("FAIL  {}{}", result.name, details.collect::<String>())
}

/// Prints the JSON or the last line, and fails if any check did.
fn summarize(CheckReport { results, not_run }: &CheckReport, json: bool) -> anyhow::Result<()> {
    let failed = results.iter().filter(|result| !result.passed).count();
    let planned = results.len() + not_run;
    if json {
        let all = serde_json::json!({"passed": failed == 0, "not_run": not_run, "checks": results});
        writeln!(LossyStdout, "{all:#}")?;
    } else if failed == 0 {
        writeln!(LossyStdout, "\nAll {planned} checks passed.")?;
    }
    match (failed, not_run) {
        (0, _) => Ok(()),
        (_, 0) => bail!("{failed} of {planned} checks failed"),
        _ => bail!("{failed} of {planned} checks failed, and {not_run} were not run"),
    }
}
