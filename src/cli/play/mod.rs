//! `backnine play`. With no `--server` it starts a private one, so both ways are the same game.
//! Only a match from a position is played with none.

mod input;
mod position;
mod seating;
mod session;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

use self::session::{PlaySession, SessionEnd, Sitting};
use super::plain;
use super::server_arg::ServerArg;
use crate::client::Client;
use crate::server::{Options, Server};

/// Play in the terminal: alone against bots, or on a server
///
/// Type help for the moves. A match played alone is a practice match, with hints and undo.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine play --game skyjo --bots expert,greedy --log match.jsonl
  backnine play --server 127.0.0.1:50051 --bots open
  backnine play --server 127.0.0.1:50051 --match MATCH
  backnine play --from match.jsonl --at 56 --seat 1
  backnine play --position '7 7 3 12 / 7 ? 3 0 | 1 2 ? ? / 1 5 ? ? | pile 5' --bots expert")]
pub(super) struct PlayArgs {
    /// A game's name, or the path of a rules file [default: play-nine]
    #[arg(long, conflicts_with_all = ["match_id", "from"])]
    game: Option<String>,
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
    /// Show a face-down card only as you look at it, and leave it to your memory
    #[arg(long)]
    memory: bool,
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
    /// Play on from a position, as `analyse` reads it, with the unseen cards dealt at random
    #[arg(long, allow_hyphen_values = true, conflicts_with_all = ["match_id", "from", "server", "log", "holes"])]
    position: Option<String>,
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

    /// Whether a match that this command creates is one for practice.
    fn is_practice(&self) -> bool {
        self.is_alone() || self.practice || self.seed.is_some() || self.from.is_some()
    }
}

pub(super) fn run(mut args: PlayArgs) -> anyhow::Result<()> {
    if let Some(text) = &args.position {
        let start = super::game_arg::position(text, args.game.as_deref())?;
        args.seat.get_or_insert(start.seat().into());
        return position::play(&args, &start);
    }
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

    let mut seat = seating::take(args, client).await?;
    let undo_points = (args.is_practice() && seat.faces_only_bots()).then(Vec::new);
    let mut sitting = Sitting { typed: input::lines(), undo_points };
    let mut after_seq = args.match_id.is_none().then(|| args.at.unwrap_or(0));
    let (seated, ending, rejoin) = loop {
        let seated = client.with_token(Some(&seat.token))?.for_match(&seat.match_id);
        let (id, token, address) = (&seat.match_id, &seat.token, args.server.address());
        let rejoin =
            plain(&format!("backnine play --server {address} --match {id} --token {token}"));
        if !args.is_alone() {
            eprintln!("To come back to this seat:\n  {rejoin}");
        }
        match PlaySession::start(seated.clone(), id, args.memory)
            .await?
            .play(after_seq, &mut sitting)
            .await?
        {
            SessionEnd::Undo(seq) => {
                (seat, after_seq) = (seat.rewind(args, client, seq).await?, Some(seq))
            }
            ending => break (seated, ending, rejoin),
        }
    };
    if ending == SessionEnd::Resigned && args.is_alone() {
        seat.abort(client).await?;
    }
    if ending == SessionEnd::Quit && !args.is_alone() {
        eprintln!("The match goes on. To come back:\n  {rejoin}");
    }
    let Some(mut log) = log else { return Ok(()) };
    let reader = seated.with_token(seat.host_token.as_deref())?;
    // The session took over Ctrl-C for good, so it must be handled here too.
    let file = tokio::select! {
        file = reader.export_log(&seat.match_id) => file.map_err(anyhow::Error::from),
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!("interrupted")),
    };
    let file = file.with_context(|| format!("no log for {}", named()))?;
    if log.metadata()?.is_file() {
        log.set_len(0).with_context(named)?;
    }
    log.write_all(&file).with_context(named)
}
