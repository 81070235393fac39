//! The server under test, and what the system says of its process.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tonic::transport::Channel;

use crate::client;
use crate::proto::{self, PlayerKind};
use crate::store::random_id;

pub(super) struct ServerProcess {
    process: Child,
    url: String,
    store: String,
    keeps_matches: bool,
    /// From starting the process to its being ready.
    pub start_time: Duration,
    /// The first connection.
    pub channel: Channel,
    _folder: TempDir,
}

impl ServerProcess {
    /// With `keeps_matches`, no match leaves its memory.
    pub async fn start(store: Option<&str>, keeps_matches: bool) -> Result<ServerProcess> {
        // The system's temporary folder may be in memory, where a sync costs nothing.
        let folder = tempfile::Builder::new()
            .prefix(".backnine-bench")
            .tempdir_in(".")
            .context("cannot make a scratch folder here")?;
        let store =
            store.map_or_else(|| folder.path().join("bench.db").display().to_string(), Into::into);
        let (process, url, start_time) = spawn(&store, keeps_matches).await?;
        let channel = client::connect(&url).await?;
        Ok(ServerProcess {
            process,
            url,
            store,
            keeps_matches,
            start_time,
            channel,
            _folder: folder,
        })
    }

    pub async fn restart(&mut self) -> Result<()> {
        self.process.kill().await?;
        (self.process, self.url, self.start_time) = spawn(&self.store, self.keeps_matches).await?;
        self.channel = self.connect().await?;
        Ok(())
    }

    /// Another connection.
    pub async fn connect(&self) -> Result<Channel> {
        client::connect(&self.url).await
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

    fn proc(&self, file: &str) -> Option<String> {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.process.id()?)).ok()
    }
}

async fn spawn(store: &str, keeps_matches: bool) -> Result<(Child, String, Duration)> {
    let mut serve = Command::new(std::env::current_exe()?);
    // The user's own settings must not change what is measured.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("BACKNINE_"))
    {
        serve.env_remove(name);
    }
    serve
        .args(["serve", "--listen=127.0.0.1:0", "--log=warn", "--open", "--max-streams=1000000"])
        .env("BACKNINE_STORE", store);
    serve
        .args(keeps_matches.then_some("--idle-after=1day"))
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    let (began, mut line) = (Instant::now(), String::new());
    let mut process = serve.spawn()?;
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
pub(super) fn create_request(bots: [&str; 2], holes: u32) -> proto::CreateMatchRequest {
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
