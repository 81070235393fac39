//! An arena that a server runs: a given server, or a private one that is started for bot processes.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio_util::sync::CancellationToken;

use super::bot_process::{self, BotEnvironment, BotProcess, OutputMode, POLL_INTERVAL};
use crate::client::{self, AuthChannel, CallError};
use crate::host::Config;
use crate::proto::arena_service_client::ArenaServiceClient;
use crate::proto::bot_service_client::BotServiceClient;
use crate::proto::{self, RunArenaRequest};
use crate::server::{Options, Server};
use crate::store::random_id;

/// A log of the longest match that rules allow is far more than gRPC's usual 4 MiB.
const MAX_UPDATE: usize = 1 << 30;

/// Where an arena runs, and who plays in it.
pub(crate) struct ServedArena {
    /// With none, a private server is started.
    pub server: Option<String>,
    pub key: Option<String>,
    pub bots: Vec<ServedBot>,
    pub output: OutputMode,
    /// How long each program has to connect.
    pub connect_timeout: Duration,
}

/// A bot in a [`ServedArena`].
pub(crate) enum ServedBot {
    /// A built-in or remote bot that the server knows by this name.
    Named(String),
    /// A program to start.
    Command(String),
}

/// What a [`ServedArena`] reports while it runs.
pub(crate) enum ArenaUpdate<'a> {
    /// The program with this name has yet to connect.
    WaitingFor(&'a str),
    /// Every program has connected.
    Started,
    /// The results so far, and the logs since the last update.
    Results(proto::ArenaReport, Vec<proto::ArenaLog>),
}

/// The bot processes, each with its name on the server.
type NamedProcesses = Vec<(String, BotProcess)>;

impl ServedArena {
    /// Plays the request, whose `bots` this fills in. Gives `None` if it was cancelled.
    pub fn run(
        &self,
        request: RunArenaRequest,
        cancel: &CancellationToken,
        mut on_update: impl FnMut(ArenaUpdate<'_>) -> Result<()>,
    ) -> Result<Option<()>> {
        let runtime = tokio::runtime::Runtime::new()?;
        let (mut private, mut processes) = (None, NamedProcesses::new());
        let play = async {
            let (server, key) = self.server_and_key(&mut private).await?;
            let channel = client::authorize(&client::connect(&server).await?, Some(&key))?;
            let bots = self.start_bots(&server, &key, &mut processes)?;
            self.await_bots(&channel, &mut processes, &mut on_update).await?;
            watch(channel, RunArenaRequest { bots, ..request }, &mut processes, on_update).await
        };
        let ended = runtime.block_on(cancel.run_until_cancelled(play));
        // The programs end before their server does, so that they do not complain of losing it.
        drop(processes);
        drop(private);
        runtime.shutdown_background();
        ended.transpose()
    }

    /// If no server was given, starts one and leaves it in `private`.
    async fn server_and_key(&self, private: &mut Option<Server>) -> Result<(String, String)> {
        let (server, key) = match &self.server {
            // With the saved key, bots that the user started with no key count as the arena's own.
            Some(server) => (server.clone(), self.key.clone().or_else(client::saved_key)),
            None => {
                let config = Config { low_priority_work: false, ..Config::default() };
                let server = Server::start(Options { config, ..Options::default() }).await?;
                (private.insert(server).url.clone(), None)
            }
        };
        Ok((server, key.filter(|key| !key.is_empty()).unwrap_or_else(random_id)))
    }

    /// Starts the programs, and gives every bot's name on the server.
    fn start_bots(
        &self,
        server: &str,
        key: &str,
        processes: &mut NamedProcesses,
    ) -> Result<Vec<String>> {
        let start = |(index, bot): (usize, &ServedBot)| {
            let command = match bot {
                ServedBot::Named(name) => return Ok(name.clone()),
                ServedBot::Command(command) => command,
            };
            // On a shared server, another arena may be running the same command.
            let tag = if self.server.is_none() { (index + 1).to_string() } else { random_id() };
            let name = format!("{}-{tag:.8}", short_name(command));
            let environment = BotEnvironment { server: server.into(), key: key.into(), name };
            let process = BotProcess::start(command, &environment, self.output)?;
            processes.push((environment.name.clone(), process));
            Ok(environment.name)
        };
        self.bots.iter().enumerate().map(start).collect()
    }

    async fn await_bots(
        &self,
        channel: &AuthChannel,
        processes: &mut NamedProcesses,
        mut on_update: impl FnMut(ArenaUpdate<'_>) -> Result<()>,
    ) -> Result<()> {
        let (began, timeout) = (Instant::now(), self.connect_timeout);
        while !processes.is_empty() {
            let connected = connected_bots(channel).await?;
            check_running(processes)?;
            let is_unknown = |bot: &&String| processes.iter().all(|(name, _)| name != *bot);
            let unknown = connected.iter().find(is_unknown).filter(|_| self.server.is_none());
            let mut absent = processes.iter_mut().filter(|(name, _)| !connected.contains(name));
            let (first, alone) = (absent.next(), absent.next().is_none());
            match first {
                None => break,
                // Nobody but the programs knows of a private server.
                Some((_, process)) if let (Some(name), true) = (unknown, alone) => {
                    return Err(process.failure(&bot_process::misnamed(name)));
                }
                Some((_, process)) if began.elapsed() >= timeout => {
                    return Err(process.failure(&bot_process::never_connected(timeout)));
                }
                Some((name, _)) => on_update(ArenaUpdate::WaitingFor(name))?,
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        on_update(ArenaUpdate::Started)
    }
}

/// Starts the arena, and passes on its updates until it ends or a program exits.
async fn watch(
    channel: AuthChannel,
    request: RunArenaRequest,
    processes: &mut NamedProcesses,
    mut on_update: impl FnMut(ArenaUpdate<'_>) -> Result<()>,
) -> Result<()> {
    let mut arenas = ArenaServiceClient::new(channel).max_decoding_message_size(MAX_UPDATE);
    let started = arenas.run_arena(request).await;
    let mut updates = started.map_err(|status| with_output(status, processes))?.into_inner();
    let mut poll = tokio::time::interval(POLL_INTERVAL);
    loop {
        let update = tokio::select! {
            update = updates.message() => update.map_err(|status| with_output(status, processes))?,
            _ = poll.tick() => {
                check_running(processes)?;
                continue;
            }
        };
        let update = update.context("the server ended the arena early")?;
        on_update(ArenaUpdate::Results(update.report.unwrap_or_default(), update.logs))?;
        if update.ended {
            return Ok(());
        }
    }
}

fn check_running(processes: &mut NamedProcesses) -> Result<()> {
    processes.iter_mut().try_for_each(|(_, process)| process.check_running())
}

/// A failure that is about one of the programs starts with its name, and gets its output added.
fn with_output(status: tonic::Status, processes: &mut NamedProcesses) -> anyhow::Error {
    let about_a_program = processes.iter_mut().find_map(|(name, process)| {
        let did = status.message().strip_prefix(name.as_str())?.strip_prefix(' ')?;
        Some(process.check_running().err().unwrap_or_else(|| process.failure(did)))
    });
    about_a_program.unwrap_or_else(|| CallError::from(status).into())
}

async fn connected_bots(channel: &AuthChannel) -> Result<HashSet<String>> {
    let (mut bots, mut names) = (BotServiceClient::new(channel.clone()), HashSet::new());
    let mut request = proto::ListBotsRequest { page_size: 500, page_token: String::new() };
    loop {
        let page = bots.list_bots(request.clone()).await.map_err(CallError::from)?.into_inner();
        names.extend(
            page.bots.into_iter().filter(|bot| bot.connected && !bot.built_in).map(|bot| bot.name),
        );
        if page.next_page_token.is_empty() {
            return Ok(names);
        }
        request.page_token = page.next_page_token;
    }
}

/// What logs call a program: `my_bot`, for `python bots/my_bot.py --fast`.
fn short_name(command: &str) -> String {
    let script = command.split_whitespace().take_while(|word| !word.starts_with("--")).last();
    let stem = script.and_then(|word| Path::new(word).file_stem()?.to_str()).unwrap_or_default();
    let plain = stem.chars().filter(|&c| c.is_ascii_alphanumeric() || "-_".contains(c));
    Some(plain.take(40).collect::<String>()).filter(|name| !name.is_empty()).unwrap_or("cmd".into())
}
