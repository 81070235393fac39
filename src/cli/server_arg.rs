//! The flags that name a server, and calls to it that outlast a restart.

use std::time::{Duration, Instant};

use tonic::transport::Channel;
use tonic::{Code, Status};

use super::remote::{self, Line};
use crate::proto::match_service_client::MatchServiceClient;
use crate::proto::replay_service_client::ReplayServiceClient;
use crate::store::random;

const DEFAULT_ADDRESS: &str = "127.0.0.1:50051";
const MAX_MESSAGE: usize = 16 << 20;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct ServerArg {
    /// The server, as host:port or a URL [default where one is needed: $BACKNINE_SERVER, or else
    /// 127.0.0.1:50051]
    #[arg(long, value_name = "ADDR")]
    pub server: Option<String>,
    /// An API key, if the server asks for one
    #[arg(long, env = "BACKNINE_KEY", hide_env_values = true)]
    pub key: Option<String>,
    /// How long to keep trying a server that was reached and then lost
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    pub patience: Duration,
}

impl ServerArg {
    pub fn address(&self) -> String {
        let from_env = || std::env::var("BACKNINE_SERVER").ok().filter(|it| !it.is_empty());
        self.server.clone().or_else(from_env).unwrap_or_else(|| DEFAULT_ADDRESS.into())
    }

    /// A link that speaks with the key.
    pub async fn connect(&self) -> anyhow::Result<Link> {
        Link::open(&self.address(), self.key.as_deref(), self.patience).await
    }
}

/// A server, and who we are to it.
#[derive(Clone)]
pub(super) struct Link {
    channel: Channel,
    line: Line,
    patience: Duration,
}

impl Link {
    pub async fn open(
        address: &str,
        secret: Option<&str>,
        patience: Duration,
    ) -> anyhow::Result<Link> {
        let channel = remote::connect(address).await?;
        Ok(Link { line: remote::line(&channel, secret)?, channel, patience })
    }

    /// The same link, speaking with a match's token if there is one.
    pub fn with_token(&self, token: Option<&str>) -> anyhow::Result<Link> {
        match token.filter(|token| !token.is_empty()) {
            Some(token) => {
                Ok(Link { line: remote::line(&self.channel, Some(token))?, ..self.clone() })
            }
            None => Ok(self.clone()),
        }
    }

    pub fn matches(&self) -> MatchServiceClient<Line> {
        MatchServiceClient::new(self.line.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    pub fn replays(&self) -> ReplayServiceClient<Line> {
        ReplayServiceClient::new(self.line.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    /// Makes a call that is safe to repeat, again while the server is away or busy.
    pub async fn call<T>(
        &self,
        mut attempt: impl AsyncFnMut() -> Result<T, Status>,
    ) -> Result<T, Status> {
        let (mut since, mut pause) = (None, Duration::from_millis(50));
        loop {
            let status = match attempt().await {
                Err(status) if is_passing(&status) => status,
                outcome => return outcome,
            };
            if since.is_none() && reason(&status) != Some("RATE_LIMITED") {
                eprintln!("note: lost the server; trying again for {}", self.patience_in_words());
            }
            if since.get_or_insert_with(Instant::now).elapsed() >= self.patience {
                let (time, cause) = (self.patience_in_words(), status.message());
                return Err(Status::unavailable(format!(
                    "no answer from the server for {time}: {cause}"
                )));
            }
            let [jitter] = random();
            tokio::time::sleep(pause.mul_f32(0.5 + f32::from(jitter) / 512.0)).await;
            pause = (pause * 2).min(Duration::from_secs(2));
        }
    }

    fn patience_in_words(&self) -> impl std::fmt::Display {
        humantime::format_duration(self.patience)
    }

    /// A match's log file, as the server wrote it.
    pub async fn export(&self, match_id: &str) -> anyhow::Result<Vec<u8>> {
        let download = async || {
            let request = crate::proto::ExportLogRequest { match_id: match_id.into() };
            let (mut pieces, mut file) =
                (self.replays().export_log(request).await?.into_inner(), Vec::new());
            while let Some(piece) = pieces.message().await? {
                file.extend(piece.data);
            }
            Ok(file)
        };
        self.call(download).await.map_err(remote::failure)
    }
}

/// The word with which a Backnine server refused.
fn reason(status: &Status) -> Option<&str> {
    status.metadata().get("backnine-reason")?.to_str().ok()
}

/// A failure with no reason comes from the connection, which tonic reports under several codes.
fn is_passing(status: &Status) -> bool {
    use Code::{Cancelled, Internal, Unavailable, Unknown};
    match reason(status) {
        Some(reason) => matches!(reason, "UNAVAILABLE" | "RATE_LIMITED"),
        None => matches!(status.code(), Unavailable | Unknown | Cancelled | Internal),
    }
}

/// Random, as it is as secret as the tokens that it gives.
pub(super) fn request_id() -> String {
    hex::encode(random::<16>())
}
