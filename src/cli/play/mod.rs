//! `backnine play`. With no `--server` it starts a private one, so both ways are the same game.

mod input;
mod seating;
mod session;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use self::session::{PlaySession, SessionEnd};
use super::plain;
use super::server_arg::ServerArg;
use crate::client::{CallError, Client};
use crate::proto;
use crate::server::{Options, Server};

/// Play in the terminal: alone against bots, or on a server
///
/// Type help for the moves. A match played alone is a practice match, and gives hints.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine play --game skyjo --bots expert,greedy --log match.jsonl
  backnine play --server 127.0.0.1:50051 --bots open
  backnine play --server 127.0.0.1:50051 --match MATCH
  backnine play --from match.jsonl --at 56 --seat 1")]
pub(super) struct PlayArgs {
    /// A game's name, or the path of a rules file
    #[arg(long, default_value = "play-nine", conflicts_with_all = ["match_id", "from"])]
    game: String,
    /// The other players: bots by name; on a server also open, or reserved [default: greedy]
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with = "match_id")]
    bots: Vec<String>,
    /// Play this many holes
    #[arg(long, value_name = "N", conflicts_with_all = ["match_id", "from"])]
    holes: Option<u32>,
    /// Your name at the table [default: $USER]
    #[arg(long)]
    name: Option<String>,
    /// Your seat [default: 0; with --match, the first that is open]
    #[arg(long, value_name = "N")]
    seat: Option<u32>,
    /// Fix the cards, which makes it a practice match
    #[arg(long, conflicts_with = "match_id")]
    seed: Option<u64>,
    /// Make it a practice match on a server too
    #[arg(long, conflicts_with = "match_id")]
    practice: bool,
    /// Write the match's log to this file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Play on from event --at of this log
    #[arg(long, value_name = "LOG", requires = "at", conflicts_with = "match_id")]
    from: Option<PathBuf>,
    /// The last event of --from to keep
    #[arg(long, value_name = "N", requires = "from")]
    at: Option<u32>,
    /// With --from, deal again all that this seat had not seen
    #[arg(long, value_name = "SEAT", requires = "from")]
    redeal_for: Option<u32>,
    #[command(flatten)]
    server: ServerArg,
    /// Take a seat in this match on the server
    #[arg(long = "match", value_name = "MATCH")]
    match_id: Option<String>,
    /// With --match, your seat's token; without one you take an open seat
    #[arg(long, env = "BACKNINE_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl PlayArgs {
    fn is_alone(&self) -> bool {
        self.server.server.is_none() && self.match_id.is_none()
    }
}

pub(super) fn run(args: PlayArgs) -> anyhow::Result<()> {
    if args.from.as_ref().is_some_and(|path| path == "-") {
        super::misuse("--from needs a file, since your moves come from stdin");
    }
    if args.from.is_some() && args.seed.is_some() && args.redeal_for.is_none() {
        super::misuse("with --from, --seed needs --redeal-for; otherwise no card is new");
    }
    tokio::runtime::Runtime::new()?.block_on(async {
        if !args.is_alone() {
            return play(&args, &args.server.connect().await?).await;
        }
        let server = Server::start(Options::default()).await?;
        let client = Client::connect(&server.url, None, args.server.retry_policy()).await?;
        let outcome = play(&args, &client).await;
        server.stop().await;
        outcome
    })
}

async fn play(args: &PlayArgs, client: &Client) -> anyhow::Result<()> {
    // A path that cannot be written must show now, and an old log must outlive a failed start.
    let open = |path| File::options().append(true).create(true).open(path);
    let named = || args.log.iter().map(|path| path.display().to_string()).collect::<String>();
    let log = args.log.as_ref().map(open).transpose().with_context(named)?;

    let seat = seating::take(args, client).await?;
    let seated = client.with_token(Some(&seat.token))?.for_match(&seat.match_id);
    let (id, token, address) = (&seat.match_id, &seat.token, args.server.address());
    let rejoin = plain(&format!("backnine play --server {address} --match {id} --token {token}"));
    if !args.is_alone() {
        eprintln!("To come back to this seat:\n  {rejoin}");
    }
    let after_seq = args.match_id.is_none().then(|| args.at.unwrap_or(0));
    let ending = PlaySession::start(seated.clone(), id).await?.play(after_seq).await?;
    if ending == SessionEnd::Resigned && args.is_alone() {
        let (host, request) = (client.with_token(seat.host_token.as_deref())?, id.clone());
        let request = proto::AbortMatchRequest { match_id: request };
        host.matches().abort_match(request).await.map_err(CallError::from)?;
    }
    if ending == SessionEnd::Quit && !args.is_alone() {
        eprintln!("The match goes on. To come back:\n  {rejoin}");
    }
    let Some(mut log) = log else { return Ok(()) };
    let reader = seated.with_token(seat.host_token.as_deref())?;
    // The session took over Ctrl-C for good, so it must be handled here too.
    let file = tokio::select! {
        file = reader.export_log(id) => file.map_err(anyhow::Error::from),
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!("interrupted")),
    };
    let file = file.with_context(|| format!("no log for {}", named()))?;
    if log.metadata()?.is_file() {
        log.set_len(0).with_context(named)?;
    }
    log.write_all(&file).with_context(named)
}
