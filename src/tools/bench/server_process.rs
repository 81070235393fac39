//! The server under test, and what the system says of its process.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tonic::transport::Channel;

use super::Benchmark;
use crate::client;
use crate::proto::{self, PlayerKind};
use crate::store::random_id;

pub(super) struct ServerProcess {
    process: Child,
    pub url: String,
    launch: Launch,
    /// From starting the process to its being ready.
    pub start_time: Duration,
    /// The first connection.
    pub channel: Channel,
    _folder: TempDir,
}

impl ServerProcess {
    /// The flags are those of `serve`.
    pub async fn start(benchmark: &Benchmark, flags: &[&'static str]) -> Result<ServerProcess> {
        // The system's temporary folder may be in memory, where a sync costs nothing.
        let folder = tempfile::Builder::new()
            .prefix(".backnine-bench")
            .tempdir_in(".")
            .context("cannot make a scratch folder here")?;
        let store = benchmark
            .store
            .clone()
            .unwrap_or_else(|| folder.path().join("bench.db").display().to_string());
        let launch = Launch { binary: benchmark.server_binary.clone(), store, flags: flags.into() };
        let (process, url, start_time) = spawn(&launch).await?;
        let channel = client::connect(&url).await?;
        Ok(ServerProcess { process, url, launch, start_time, channel, _folder: folder })
    }

    pub async fn restart(&mut self) -> Result<()> {
        self.process.kill().await?;
        (self.process, self.url, self.start_time) = spawn(&self.launch).await?;
        self.channel = self.connect().await?;
        Ok(())
    }

    /// Another connection.
    pub async fn connect(&self) -> Result<Channel> {
        client::connect(&self.url).await
    }

    /// The key of a new account.
    pub async fn new_key(&self) -> Result<String> {
        let made = self.launch.command(&["keys", "create", &random_id()]).output().await?;
        ensure!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr).trim());
        Ok(String::from_utf8(made.stdout)?.trim().into())
    }

    /// The CPU time of all its threads so far.
    pub fn cpu_seconds(&self) -> Option<f64> {
        let stat = self.proc("stat")?;
        let ticks = stat
            .rsplit_once(") ")?
            .1
            .split(' ')
            .skip(11)
            .take(2)
            .map(|ticks| ticks.parse::<f64>().ok());
        Some(ticks.sum::<Option<f64>>()? / rustix::param::clock_ticks_per_second() as f64)
    }

    pub fn resident_bytes(&self) -> Option<f64> {
        let pages: f64 = self.proc("statm")?.split(' ').nth(1)?.parse().ok()?;
        Some(pages * rustix::param::page_size() as f64)
    }

    pub fn peak_resident_kib(&self) -> Option<u64> {
        self.proc("status")?.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
    }

    fn proc(&self, file: &str) -> Option<String> {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.process.id()?)).ok()
    }
}

/// How to start the server.
struct Launch {
    binary: PathBuf,
    store: String,
    flags: Vec<&'static str>,
}

impl Launch {
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        // The user's own settings must not change what is measured.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("BACKNINE_"))
        {
            command.env_remove(name);
        }
        command.args(args).env("BACKNINE_STORE", &self.store).kill_on_drop(true);
        command
    }
}

async fn spawn(launch: &Launch) -> Result<(Child, String, Duration)> {
    let mut serve = launch.command(&["serve", "--listen=127.0.0.1:0", "--log=warn"]);
    serve.args(&launch.flags).stdout(Stdio::piped());
    let (began, mut line) = (Instant::now(), String::new());
    let mut process =
        serve.spawn().with_context(|| format!("cannot run {}", launch.binary.display()))?;
    BufReader::new(process.stdout.take().context("the server has no output")?)
        .read_line(&mut line)
        .await?;
    let url = line.trim().strip_prefix("listening on ").context("the server did not start")?;
    Ok((process, url.into(), began.elapsed()))
}

pub(super) fn play_nine_rules() -> Option<proto::RulesSource> {
    Some(proto::RulesSource { source: Some(proto::rules_source::Source::Game("play-nine".into())) })
}

/// A match between these bots. A seat with no bot's name is reserved.
pub(super) fn create_request<const SEATS: usize>(
    bots: [&str; SEATS],
    holes: u32,
) -> proto::CreateMatchRequest {
    let player = |name: &str| {
        let kind = if name.is_empty() { PlayerKind::Reserved } else { PlayerKind::Bot };
        crate::wire::player(kind, name)
    };
    proto::CreateMatchRequest {
        request_id: random_id(),
        rules: play_nine_rules(),
        players: bots.map(player).into(),
        holes: Some(holes),
        ..Default::default()
    }
}
