//! The command line, one file per command. Results go to stdout, progress and errors to stderr.

mod analyse;
mod arena;
mod backup;
mod bench;
mod bot;
mod bot_arg;
mod check;
mod check_bot;
mod closed_pipe;
mod completions;
mod export;
mod fork;
mod game_arg;
mod games;
mod import;
mod interrupt;
mod keys;
mod list;
mod log_arg;
mod mcp;
mod play;
mod rate;
mod replay;
mod review;
mod score;
mod serve;
mod server_arg;
mod store_arg;
mod suite;
mod terminal;
mod tickets;
mod train;
mod weights_arg;

use std::process::ExitCode;
use std::time::{Duration, UNIX_EPOCH};

use clap::{Parser, Subcommand};

use crate::client::CallError;
use crate::proto::{ErrorReason, Timestamp};

/// An engine for the Golf family of card games: live matches, replays, bots and training.
///
/// Exit codes: 0 is success, 1 a failed check or bad input, 2 bad usage.
#[derive(Parser)]
#[command(name = "backnine", version)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    Serve(Box<serve::ServeArgs>),
    Play(Box<play::PlayArgs>),
    Games(games::GamesArgs),
    Score(score::ScoreArgs),
    Arena(arena::ArenaArgs),
    Rate(rate::RateArgs),
    Bot(bot::BotArgs),
    Mcp(mcp::McpArgs),
    Replay(replay::ReplayArgs),
    Review(review::ReviewArgs),
    Analyse(analyse::AnalyseArgs),
    Suite(suite::SuiteArgs),
    List(list::ListArgs),
    Export(export::ExportArgs),
    Import(import::ImportArgs),
    Fork(fork::ForkArgs),
    Train(train::TrainArgs),
    CheckBot(check_bot::CheckBotArgs),
    Bench(bench::BenchArgs),
    Keys(keys::KeysArgs),
    Backup(backup::BackupArgs),
    Check(check::CheckArgs),
    Completions(completions::CompletionsArgs),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        CliCommand::Games(args) => games::run(args),
        CliCommand::Score(args) => score::run(args),
        CliCommand::Arena(args) => arena::run(args),
        CliCommand::Rate(args) => rate::run(args),
        CliCommand::Bot(args) => bot::run(args),
        CliCommand::Replay(args) => replay::run(args),
        CliCommand::Review(args) => review::run(args),
        CliCommand::Analyse(args) => analyse::run(args),
        CliCommand::Suite(args) => suite::run(args),
        CliCommand::Mcp(args) => mcp::run(args),
        CliCommand::Play(args) => play::run(*args),
        CliCommand::List(args) => list::run(args),
        CliCommand::Export(args) => export::run(args),
        CliCommand::Import(args) => import::run(args),
        CliCommand::Fork(args) => fork::run(args),
        CliCommand::Train(args) => train::run(args),
        CliCommand::CheckBot(args) => check_bot::run(args),
        CliCommand::Serve(args) => serve::run(*args),
        CliCommand::Bench(args) => bench::run(args),
        CliCommand::Keys(args) => keys::run(args),
        CliCommand::Backup(args) => backup::run(args),
        CliCommand::Check(args) => check::run(args),
        CliCommand::Completions(args) => completions::run(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the pipe, such as `head`, has all that it wants.
        Err(error) if closed_pipe::is_cause_of(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", plain(&format!("{error:#}")));
            if server_reason(&error) == Some(ErrorReason::BadCredentials) {
                eprintln!(
                    "note: give an API key as --key; `play` and `export` also take a match's --token"
                );
            }
            ExitCode::FAILURE
        }
    }
}

/// Exits as clap does, for bad usage that its own rules cannot express.
fn misuse(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

/// Reads a time such as `2m`, or a number of seconds.
fn parse_timeout(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

/// Why a server refused a call, if that is what failed.
fn server_reason(error: &anyhow::Error) -> Option<ErrorReason> {
    error.downcast_ref::<CallError>()?.reason
}

/// A time in UTC, to the second. A log or a flag can give any, and the calendar ends with 9999.
fn time_text(time: Timestamp) -> humantime::Rfc3339Timestamp {
    let seconds = time.seconds.clamp(0, 253_402_300_799) as u64;
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds))
}

/// Text from outside, with every control character but the newline escaped.
fn plain(text: &str) -> String {
    text.split('\n').map(crate::rules::printable).collect::<Vec<_>>().join("\n")
}
