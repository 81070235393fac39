//! Getting a seat: in a new match, in a fork, or in a match that someone else made.

use std::path::Path;

use anyhow::{Context, ensure};

use super::PlayArgs;
use crate::bots::BotName;
use crate::cli::{fork, game_arg, log_arg, plain};
use crate::client::Client;
use crate::proto::{self, PlayerKind, rules_source::Source};
use crate::rules::is_path;
use crate::store::{random, random_id};
use crate::wire;

const DEFAULT_GAME: &str = "play-nine";
const DEFAULT_BOT: &str = "greedy";

/// The seat that the person plays.
pub(super) struct TakenSeat {
    pub match_id: String,
    pub token: String,
    /// Only if this command created the match.
    pub host_token: Option<String>,
    /// Empty unless this command created the match.
    players: Vec<proto::Player>,
}

impl TakenSeat {
    /// Whether this command created the match, and every other player is a bot.
    pub fn faces_only_bots(&self) -> bool {
        self.players.iter().filter(|player| player.kind() != PlayerKind::Bot).count() == 1
    }

    /// Ends the match, which this command must have created.
    pub async fn abort(&self, client: &Client) -> anyhow::Result<()> {
        let host = client.with_token(self.host_token.as_deref())?;
        let request = proto::AbortMatchRequest { match_id: self.match_id.clone() };
        host.call(async || host.matches().abort_match(request.clone()).await).await?;
        Ok(())
    }

    /// The same seat in a fork from this event. A log never loses an event, so an undo is a fork.
    pub async fn rewind(
        self,
        args: &PlayArgs,
        client: &Client,
        seq: u32,
    ) -> anyhow::Result<TakenSeat> {
        let file =
            client.with_token(self.host_token.as_deref())?.export_log(&self.match_id).await?;
        let log = Some(proto::LogSource { source: Some(proto::log_source::Source::File(file)) });
        let (request_id, players) = (random_id(), self.players.clone());
        let request =
            proto::ForkMatchRequest { request_id, log, seq, players, ..Default::default() };
        let tickets = client.fork(&request).await?;
        // The old match may have ended meanwhile, and otherwise expires.
        self.abort(client).await.ok();
        seat_in(args, (tickets, self.players))
    }
}

pub(super) async fn take(args: &PlayArgs, client: &Client) -> anyhow::Result<TakenSeat> {
    if let Some(match_id) = &args.match_id {
        let token = join(args, &client.with_token(args.token.as_deref())?, match_id).await?;
        return Ok(TakenSeat {
            match_id: match_id.clone(),
            token,
            host_token: None,
            players: Vec::new(),
        });
    }
    let created = match args.from.as_deref().zip(args.at) {
        Some((log, seq)) => create_fork(args, client, log, seq).await?,
        None => create(args, client).await?,
    };
    seat_in(args, created)
}

/// Also tells how others can take their seats.
fn seat_in(args: &PlayArgs, (tickets, players): CreatedMatch) -> anyhow::Result<TakenSeat> {
    let (own, match_id) = (args.seat.unwrap_or(0) as usize, tickets.match_id);
    let command = format!("backnine play --server {} --match {match_id}", args.server.address());
    for (seat, (player, token)) in players.iter().zip(&tickets.seat_tokens).enumerate() {
        let flags = match player.kind() {
            PlayerKind::Open => format!("--seat {seat}"),
            PlayerKind::Reserved if seat != own => format!("--token {token}"),
            _ => continue,
        };
        eprintln!("To take seat {seat}:\n  {}", plain(&format!("{command} {flags}")));
    }
    let token = tickets.seat_tokens.get(own).context("the server gave no token")?.clone();
    Ok(TakenSeat { match_id, token, host_token: Some(tickets.host_token), players })
}

/// Gives the seat's token. Joining a seat again changes nothing.
async fn join(args: &PlayArgs, client: &Client, match_id: &str) -> anyhow::Result<String> {
    let keeps_name = args.name.is_none() && args.token.is_some();
    let request = proto::JoinMatchRequest {
        match_id: match_id.into(),
        request_id: random_id(),
        name: if keeps_name { String::new() } else { name(args) },
        seat: args.seat,
        nonce: random::<16>().into(),
        ..Default::default()
    };
    let joined = client.call(async || client.matches().join_match(request.clone()).await).await;
    Ok(joined?.seat_token)
}

/// A new match, and its players.
type CreatedMatch = (proto::Tickets, Vec<proto::Player>);

async fn create(args: &PlayArgs, client: &Client) -> anyhow::Result<CreatedMatch> {
    let game = args.game.as_deref().unwrap_or(DEFAULT_GAME);
    let (source, seats) = if args.is_alone() || is_path(game) || Path::new(game).is_file() {
        let rules = game_arg::load(game)?;
        (Source::Rules(wire::rules_to_proto(&rules)), *rules.seat_counts().start())
    } else {
        // A server may have games of its own.
        (Source::Game(game.into()), 2)
    };
    let request = proto::CreateMatchRequest {
        request_id: random_id(),
        rules: Some(proto::RulesSource { source: Some(source) }),
        players: players(args, seats)?,
        holes: args.holes,
        practice: args
            .is_practice()
            .then(|| proto::Practice { seed: args.seed, ..Default::default() }),
        ..Default::default()
    };
    let created = client.call(async || client.matches().create_match(request.clone()).await).await;
    let tickets = created?.tickets;
    Ok((tickets.unwrap_or_default(), request.players))
}

async fn create_fork(
    args: &PlayArgs,
    client: &Client,
    log: &Path,
    seq: u32,
) -> anyhow::Result<CreatedMatch> {
    let old = log_arg::read(log)?.log.players();
    let mut players = players(args, old.len())?;
    let (seats, bots) = (old.len(), old.len().saturating_sub(1));
    ensure!(players.len() == seats, "the log has {seats} seats, so --bots must name {bots}");
    for (player, old) in players.iter_mut().zip(old) {
        if args.bots.is_empty()
            && player.kind() == PlayerKind::Bot
            && old.name.parse::<BotName>().is_ok()
        {
            player.name = old.name;
        }
    }
    let (redeal_for, seed) = (args.redeal_for, args.seed);
    let request = proto::ForkMatchRequest { players, redeal_for, seed, ..fork::request(log, seq)? };
    Ok((client.fork(&request).await?, request.players))
}

/// With no `--bots`, the default bot fills a table of this many seats.
pub(super) fn players(args: &PlayArgs, seats: usize) -> anyhow::Result<Vec<proto::Player>> {
    let named = args.bots.iter().map(|word| word.trim()).filter(|word| !word.is_empty());
    let mut others: Vec<&str> = named.collect();
    if others.is_empty() {
        others = vec![DEFAULT_BOT; seats.saturating_sub(1)];
    }
    if args.is_alone() {
        let only = "without --server, --bots takes only built-in bots";
        others.iter().try_for_each(|name| name.parse::<BotName>().map(drop)).context(only)?;
    }
    let (seat, last) = (args.seat.unwrap_or(0) as usize, others.len());
    ensure!(seat <= last, "there is no seat {seat}; the seats run from 0 to {last}");
    let mut players = others.into_iter().map(fork::player).collect::<Result<Vec<_>, _>>()?;
    players.insert(seat, wire::player(PlayerKind::Reserved, name(args)));
    Ok(players)
}

fn name(args: &PlayArgs) -> String {
    let user = || std::env::var("USER").ok().filter(|user| !user.is_empty());
    args.name.clone().or_else(user).unwrap_or_else(|| "player".into())
}
