//! `backnine fork`.

use std::path::{Path, PathBuf};

use super::server_arg::ServerArg;
use super::{log_arg, tickets};
use crate::proto::{self, PlayerKind, log_source::Source};
use crate::store::random_id;
use crate::tools::bot_process::Program;
use crate::wire;

/// Start a practice match on a server from an event of a log
///
/// To play on yourself with no server, use `backnine play --from`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine fork match.jsonl --at 56 --players reserved,greedy
  backnine fork match.jsonl --at 56 --players my-bot,expert --redeal-for 0 --seed 1")]
pub(super) struct ForkArgs {
    /// A log, or - for stdin
    log: PathBuf,
    /// The last event to keep
    #[arg(long, value_name = "N")]
    at: u32,
    /// For each seat: reserved (prints its token), open (for whoever joins), or a built-in or
    /// remote bot's name
    #[arg(long, value_name = "A,B", value_delimiter = ',', required = true)]
    players: Vec<String>,
    /// Deal again all that this seat had not seen, and every later hole
    #[arg(long, value_name = "SEAT")]
    redeal_for: Option<u32>,
    /// Fix the new cards
    #[arg(long, requires = "redeal_for")]
    seed: Option<u64>,
    /// Let anyone find and watch it
    #[arg(long)]
    listed: bool,
    #[command(flatten)]
    server: ServerArg,
    /// Print the Tickets as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: ForkArgs) -> anyhow::Result<()> {
    let request = proto::ForkMatchRequest {
        players: args.players.iter().map(|word| player(word.trim())).collect::<Result<_, _>>()?,
        redeal_for: args.redeal_for,
        seed: args.seed,
        listed: args.listed,
        ..request(&args.log, args.at)?
    };
    let runtime = tokio::runtime::Runtime::new()?;
    let client = runtime.block_on(args.server.connect())?;
    let tickets = runtime.block_on(client.fork(&request))?;
    let origin = format!("event {} of {}", args.at, log_arg::name(&args.log));
    Ok(tickets::print(&tickets, &origin, args.json)?)
}

/// A request with no players yet.
pub(super) fn request(log: &Path, seq: u32) -> anyhow::Result<proto::ForkMatchRequest> {
    let log = Some(proto::LogSource { source: Some(Source::File(log_arg::bytes(log)?)) });
    Ok(proto::ForkMatchRequest { request_id: random_id(), log, seq, ..Default::default() })
}

/// The player that a word of `--players` or `--bots` stands for.
pub(super) fn player(word: &str) -> anyhow::Result<proto::Player> {
    if let Some(Program { command, .. }) = Program::parse(word) {
        anyhow::bail!(
            "this command cannot start a program; run {command:?} yourself (under `backnine bot` if \
             it is a stdio: one), with BACKNINE_SERVER set to the server, and give its bot's name"
        );
    }
    Ok(match &*word.to_lowercase() {
        "reserved" => wire::player(PlayerKind::Reserved, ""),
        "open" => wire::player(PlayerKind::Open, ""),
        _ => wire::player(PlayerKind::Bot, word),
    })
}
