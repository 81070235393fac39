//! An arena that a server runs: a given server, or a private one that is started for bot processes.

use std::collections::HashSet;
use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::StreamExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tonic::Streaming;

use super::bot_process::{self, BotEnvironment, BotProcess, OutputMode, POLL_INTERVAL, Program};
use crate::client::{self, CallError, Client, RetryPolicy};
use crate::host::Config;
use crate::host::limits::DECISIONS;
use crate::proto::{self, RunArenaRequest, RunArenaResponse};
use crate::server::{Options, Server};
use crate::store::random_id;

/// How long a server has to send the last results of an arena that is stopped.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
/// A bot's stream that is silent for this long has sent all that it had.
const QUIET: Duration = Duration::from_millis(200);

/// Where an arena runs, and who plays in it.
pub(crate) struct ServedArena {
    /// With none, a private server is started.
    pub server: Option<String>,
    pub key: Option<String>,
    pub bots: Vec<ServedBot>,
    pub output: OutputMode,
    /// How long each program has to connect.
    pub connect_timeout: Duration,
    /// A program that exits is started again.
    pub restart: bool,
}

/// A bot in a [`ServedArena`].
pub(crate) enum ServedBot {
    /// A built-in or remote bot that the server knows by this name.
    Named(String),
    Program(Program),
}

/// What a [`ServedArena`] reports while it runs.
pub(crate) enum ArenaUpdate<'a> {
    /// The program with this name has yet to connect.
    WaitingFor(&'a str),
    /// Every program has connected.
    Started,
    /// A program failed in this way, gave up this many matches, and runs again.
    Restarted(&'a anyhow::Error, usize),
    Results(Box<RunArenaResponse>),
}

/// A program of the arena's, and all that it takes to start it again.
struct RunningBot {
    program: Program,
    environment: BotEnvironment,
    process: BotProcess,
}

impl ServedArena {
    /// Plays the request, whose `bots` this fills in. Gives `None` if it was cancelled.
    pub fn run(
        &self,
        request: RunArenaRequest,
        cancel: &CancellationToken,
        mut on_update: impl FnMut(ArenaUpdate<'_>) -> Result<()>,
    ) -> Result<Option<()>> {
        let runtime = tokio::runtime::Runtime::new()?;
        let (mut private, mut running) = (None, Vec::new());
        let ended = runtime.block_on(async {
            let start = async {
                let (server, key) = self.server_and_key(&mut private).await?;
                let retry = RetryPolicy { timeout: Duration::ZERO, on_outage: |_| {} };
                let client = Client::connect(&server, Some(&key), retry).await?;
                let bots = self.start_bots(&server, &key, &mut running)?;
                self.await_bots(&client, &mut running, &mut on_update).await?;
                let started = client.arenas().run_arena(RunArenaRequest { bots, ..request }).await;
                anyhow::Ok((client, started.map_err(|status| with_output(status, &mut running))?))
            };
            let Some((client, updates)) = cancel.run_until_cancelled(start).await.transpose()?
            else {
                return Ok(None);
            };
            self.watch(&client, updates.into_inner(), &mut running, cancel, on_update).await
        });
        // The programs end before their server does, so that they do not complain of losing it.
        drop(running);
        drop(private);
        runtime.shutdown_background();
        ended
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
        running: &mut Vec<RunningBot>,
    ) -> Result<Vec<String>> {
        let start = |(index, bot): (usize, &ServedBot)| {
            let program = match bot {
                ServedBot::Named(name) => return Ok(name.clone()),
                ServedBot::Program(program) => program.clone(),
            };
            // On a shared server, another arena may be running the same command.
            let tag = if self.server.is_none() { (index + 1).to_string() } else { random_id() };
            let name = format!("{}-{tag:.8}", program.short_name());
            let environment =
                BotEnvironment { server: server.into(), key: key.into(), name: name.clone() };
            let process = BotProcess::start(&program, &environment, self.output)?;
            running.push(RunningBot { program, environment, process });
            Ok(name)
        };
        self.bots.iter().enumerate().map(start).collect()
    }

    async fn await_bots(
        &self,
        client: &Client,
        running: &mut [RunningBot],
        mut on_update: impl FnMut(ArenaUpdate<'_>) -> Result<()>,
    ) -> Result<()> {
        let (began, timeout) = (Instant::now(), self.connect_timeout);
        while !running.is_empty() {
            let connected = connected_bots(client).await?;
            running.iter_mut().try_for_each(|bot| bot.process.check_running())?;
            let is_unknown =
                |name: &&String| running.iter().all(|bot| bot.environment.name != **name);
            let unknown = connected.iter().find(is_unknown).filter(|_| self.server.is_none());
            let mut absent =
                running.iter_mut().filter(|bot| !connected.contains(&bot.environment.name));
            let (first, alone) = (absent.next(), absent.next().is_none());
            match first {
                None => break,
                // Nobody but the programs knows of a private server.
                Some(bot) if let (Some(name), true) = (unknown, alone) => {
                    return Err(bot.process.failure(&bot_process::misnamed(name)));
                }
                Some(bot) if began.elapsed() >= timeout => {
                    return Err(bot.process.failure(&bot_process::never_connected(timeout)));
                }
                Some(bot) => on_update(ArenaUpdate::WaitingFor(&bot.environment.name))?,
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        on_update(ArenaUpdate::Started)
    }

    /// Passes on the arena's updates until it ends. If it is cancelled or a program fails, it is
    /// stopped, and its last updates are passed on too.
    async fn watch(
        &self,
        client: &Client,
        mut updates: Streaming<RunArenaResponse>,
        running: &mut [RunningBot],
        cancel: &CancellationToken,
        mut on_update: impl FnMut(ArenaUpdate<'_>) -> Result<()>,
    ) -> Result<Option<()>> {
        let (mut poll, mut arena_id) = (tokio::time::interval(POLL_INTERVAL), String::new());
        let ending = loop {
            tokio::select! {
                update = updates.message() => {
                    let update = update.map_err(|status| with_output(status, running))?;
                    let update = update.context("the server ended the arena early")?;
                    let ended = update.ended;
                    arena_id.clone_from(&update.arena_id);
                    on_update(ArenaUpdate::Results(update.into()))?;
                    if ended {
                        return Ok(Some(()));
                    }
                }
                _ = poll.tick() => {
                    if let Err(failure) = self.check_bots(client, running, &mut on_update).await {
                        break Err(failure);
                    }
                }
                () = cancel.cancelled() => break Ok(None),
            }
        };
        let (unfinished_logs, mut stopped) = (ending.is_err(), false);
        let stop = async {
            loop {
                // The first update has the id, and may still be on its way.
                if !arena_id.is_empty() && !std::mem::replace(&mut stopped, true) {
                    let request =
                        proto::StopArenaRequest { arena_id: arena_id.clone(), unfinished_logs };
                    client.arenas().stop_arena(request).await.ok()?;
                }
                let update = updates.message().await.ok()??;
                arena_id.clone_from(&update.arena_id);
                if let Err(error) = on_update(ArenaUpdate::Results(update.into())) {
                    return Some(error);
                }
                // A released server gives no id, and stops when the call is dropped.
                if arena_id.is_empty() {
                    return None;
                }
            }
        };
        match timeout(STOP_TIMEOUT, stop).await {
            Ok(Some(error)) => ending.and(Err(error)),
            _ => ending,
        }
    }

    /// Fails if a program has exited, unless it is to be started again.
    async fn check_bots(
        &self,
        client: &Client,
        running: &mut [RunningBot],
        mut on_update: impl FnMut(ArenaUpdate<'_>) -> Result<()>,
    ) -> Result<()> {
        for bot in running {
            match bot.process.check_running() {
                Err(failure) if self.restart => {
                    let forfeits =
                        forfeit(client, &bot.environment.name, &failure.to_string()).await?;
                    bot.process = BotProcess::start(&bot.program, &bot.environment, self.output)?;
                    on_update(ArenaUpdate::Restarted(&failure, forfeits))?;
                }
                checked => checked?,
            }
        }
        Ok(())
    }
}

/// Connects in place of a program that has crashed, and gives up the match that its failure names,
/// or else each match that waited for it. Else the same decision would crash it again.
async fn forfeit(client: &Client, name: &str, failure: &str) -> Result<usize> {
    let moves = crate::rules::Rules::EXTRA_MOVES.map(String::from).into();
    let hello =
        proto::Hello { name: name.into(), moves, max_decisions: DECISIONS, ..Default::default() };
    let (sender, responses) = client.play(hello);
    let mut responses = pin!(responses);
    let welcome = responses.next().await.context("the server hung up")??;
    let (mut open, mut declines) = (welcome.decisions, Vec::new());
    while let Ok(Some(response)) = timeout(QUIET, responses.next()).await {
        open.extend(response?.decisions);
        if open.len() >= DECISIONS as usize {
            break;
        }
    }
    let named = bot_process::failed_match(failure, open.iter().map(|it| &*it.match_id));
    for it in open.iter().filter(|it| named.is_none_or(|id| it.match_id == id)) {
        let seat = it.decision.as_ref().and_then(|decision| decision.seat);
        let decline = proto::Decline { match_id: it.match_id.clone(), seat };
        declines.extend(Some(decline).filter(|decline| !declines.contains(decline)));
    }
    let forfeits = declines.len();
    sender.send(proto::PlayRequest { declines, ..Default::default() });
    // Hanging up at once could lose the message.
    let _ = timeout(QUIET * 5, responses.next()).await;
    Ok(forfeits)
}

/// A failure that is about one of the programs starts with its name, and gets its output added.
fn with_output(status: tonic::Status, running: &mut [RunningBot]) -> anyhow::Error {
    let about_a_program =
        running.iter_mut().find_map(|RunningBot { environment, process, .. }| {
            let did = status.message().strip_prefix(&environment.name)?.strip_prefix(' ')?;
            Some(process.check_running().err().unwrap_or_else(|| process.failure(did)))
        });
    about_a_program.unwrap_or_else(|| CallError::from(status).into())
}

async fn connected_bots(client: &Client) -> Result<HashSet<String>> {
    let (mut bots, mut names) = (client.bots(), HashSet::new());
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
