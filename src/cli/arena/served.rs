//! An arena that a server runs: the one that `--server` names, or a private one for programs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use tokio_util::sync::CancellationToken;

use super::entries::Entry;
use super::progress::Progress;
use super::{Args, Stop};
use crate::cli::link::{self, Line};
use crate::cli::program::{self, Invitation, Output, Program};
use crate::grpc::{Options, Server};
use crate::host::Config;
use crate::proto::arena_service_client::ArenaServiceClient;
use crate::proto::bot_service_client::BotServiceClient;
use crate::proto::{self, ArenaReport};
use crate::store::random_id;

/// How often programs are checked for life.
const PULSE: Duration = Duration::from_millis(25);
/// A log of the longest match that rules allow is far more than gRPC's usual 4 MiB.
const MAX_UPDATE: usize = 1 << 30;

pub(super) struct Served<'a> {
    pub args: &'a Args,
    pub entries: &'a [Entry],
    pub progress: Progress,
    pub interrupt: CancellationToken,
    /// The latest results.
    pub report: Option<ArenaReport>,
}

/// The programs, each with its name on the server.
type Programs = Vec<(String, Program)>;

impl Served<'_> {
    /// Plays the request, whose `bots` this fills in.
    pub fn run(&mut self, request: proto::RunArenaRequest) -> Result<Stop> {
        let runtime = tokio::runtime::Runtime::new()?;
        // The programs end before their server does, so that they do not complain of losing it.
        let (mut private, mut programs) = (None, Programs::new());
        let interrupt = self.interrupt.clone();
        let play = self.play(request, &mut private, &mut programs);
        let ended = runtime.block_on(interrupt.run_until_cancelled(play));
        drop(programs);
        drop(private);
        runtime.shutdown_background();
        ended.map_or(Ok(Stop::Interrupted), |ended| ended.map(|()| Stop::Finished))
    }

    async fn play(
        &mut self,
        mut request: proto::RunArenaRequest,
        private: &mut Option<Server>,
        programs: &mut Programs,
    ) -> Result<()> {
        let (server, key) = match &self.args.server {
            Some(server) => (server.clone(), self.args.key.clone().or_else(kept_key)),
            None => {
                let config = Config { gives_way: false, ..Config::default() };
                let server = Server::start(Options { config, ..Options::default() }).await?;
                (private.insert(server).url.clone(), None)
            }
        };
        let key = key.filter(|key| !key.is_empty()).unwrap_or_else(random_id);
        let line = link::line(&link::connect(&server).await?, Some(&key))?;
        let output = if self.args.show_output { Output::Shown } else { Output::Kept };
        for (index, entry) in self.entries.iter().enumerate() {
            let mut name = entry.name.clone();
            if let Some(command) = &entry.command {
                // On a shared server, another arena may be running the same command.
                let tag = if private.is_some() { (index + 1).to_string() } else { random_id() };
                name = format!("{}-{tag:.8}", short_name(command));
                let invitation = Invitation { server: server.clone(), key: key.clone(), name };
                programs
                    .push((invitation.name.clone(), Program::start(command, &invitation, output)?));
                name = invitation.name;
            }
            request.bots.push(name);
        }
        self.await_programs(&line, programs).await?;
        self.follow(line, request, programs).await
    }

    async fn await_programs(&self, line: &Line, programs: &mut Programs) -> Result<()> {
        let (began, patience) = (Instant::now(), self.args.connect_timeout);
        while !programs.is_empty() {
            let connected = connected(line).await?;
            programs.iter_mut().try_for_each(|(_, program)| program.check())?;
            let is_stranger = |bot: &&String| programs.iter().all(|(name, _)| name != *bot);
            let stranger =
                connected.iter().find(is_stranger).filter(|_| self.args.server.is_none());
            let mut absent = programs.iter_mut().filter(|(name, _)| !connected.contains(name));
            let (first, alone) = (absent.next(), absent.next().is_none());
            match first {
                None => break,
                // Nobody but the programs knows of a private server.
                Some((_, program)) if let (Some(name), true) = (stranger, alone) => {
                    return Err(program.failure(&program::misnamed(name)));
                }
                Some((_, program)) if began.elapsed() >= patience => {
                    return Err(program.failure(&program::never_connected(patience)));
                }
                Some((name, _)) => self.progress.say(format!("waiting for {name} to connect")),
            }
            tokio::time::sleep(PULSE).await;
        }
        self.progress.say(String::new());
        Ok(())
    }

    async fn follow(
        &mut self,
        line: Line,
        request: proto::RunArenaRequest,
        programs: &mut Programs,
    ) -> Result<()> {
        let mut arenas = ArenaServiceClient::new(line).max_decoding_message_size(MAX_UPDATE);
        let started = arenas.run_arena(request).await;
        let mut updates = started.map_err(|status| blame(status, programs))?.into_inner();
        let mut pulse = tokio::time::interval(PULSE);
        loop {
            let update = tokio::select! {
                update = updates.message() => update.map_err(|status| blame(status, programs))?,
                _ = pulse.tick() => {
                    programs.iter_mut().try_for_each(|(_, program)| program.check())?;
                    continue;
                }
            };
            let update = update.context("the server ended the arena early")?;
            let mut report = update.report.unwrap_or_default();
            for (bot, entry) in report.bots.iter_mut().zip(self.entries) {
                bot.name.clone_from(&entry.given);
            }
            self.progress.write_logs(update.logs)?;
            self.progress.show(report.matches, || report.clone());
            self.report = Some(report);
            if update.ended {
                return Ok(());
            }
        }
    }
}

/// A failure that is about one of the programs starts with its name, and gets its output added.
fn blame(status: tonic::Status, programs: &mut Programs) -> anyhow::Error {
    let mut blamed = programs.iter_mut().filter_map(|(name, program)| {
        let did = status.message().strip_prefix(name.as_str())?.strip_prefix(' ')?;
        Some(program.check().err().unwrap_or_else(|| program.failure(did)))
    });
    blamed.next().unwrap_or_else(|| anyhow!("{}", status.message()))
}

async fn connected(line: &Line) -> Result<HashSet<String>> {
    let (mut bots, mut names) = (BotServiceClient::new(line.clone()), HashSet::new());
    let mut request = proto::ListBotsRequest { page_size: 500, page_token: String::new() };
    loop {
        let page = bots.list_bots(request.clone()).await.map_err(link::failure)?.into_inner();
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

/// The key that the clients keep for a bot that is given none, so that such a bot counts as ours.
fn kept_key() -> Option<String> {
    let config = env::var_os("XDG_CONFIG_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let config = config.or_else(|| Some(env::home_dir()?.join(".config")))?;
    Some(fs::read_to_string(config.join("backnine/key")).ok()?.trim().into())
}
