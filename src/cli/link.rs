//! Calling a server from a command: connecting, credentials, and calls that outlast a restart.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use crate::proto::match_service_client::MatchServiceClient;
use crate::proto::replay_service_client::ReplayServiceClient;
use crate::store::random;

const MAX_MESSAGE: usize = 16 << 20;

/// A channel that adds one bearer to each call. Any generated client takes it.
pub(super) type Line = InterceptedService<Channel, Bearer>;

#[derive(Clone)]
pub(super) struct Bearer(Option<MetadataValue<Ascii>>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(bearer) = &self.0 {
            request.metadata_mut().insert("authorization", bearer.clone());
        }
        Ok(request)
    }
}

/// Connects to `http://…`, `https://…` or a bare `host:port`. The channel reconnects by itself.
/// TLS trusts the system's roots, which `SSL_CERT_FILE` can replace.
pub(super) async fn connect(address: &str) -> Result<Channel> {
    let url =
        if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
    let mut endpoint = Endpoint::from_shared(url.clone())
        .map_err(|_| anyhow!("{address:?} is not a server's address, such as 127.0.0.1:50051"))?
        .connect_timeout(Duration::from_secs(10))
        .http2_keep_alive_interval(Duration::from_secs(20));
    if url.starts_with("https://") {
        endpoint = endpoint.tls_config(ClientTlsConfig::new().with_native_roots())?;
    }
    let connected = endpoint
        .connect()
        .await
        .map_err(|error| anyhow!("{}", anyhow::Error::from(error).root_cause()));
    connected.with_context(|| format!("cannot reach a server at {url}"))
}

/// The channel, speaking with an API key or a match's token, or with neither.
pub(super) fn line(channel: &Channel, secret: Option<&str>) -> Result<Line> {
    let bearer = secret
        .filter(|secret| !secret.is_empty())
        .map(|secret| format!("Bearer {}", secret.trim()).parse())
        .transpose();
    Ok(InterceptedService::new(
        channel.clone(),
        Bearer(bearer.map_err(|_| anyhow!("a key or token has only plain ASCII characters"))?),
    ))
}

/// A failed call, in the server's own words, but with the flag in place of the header.
pub(super) fn failure(status: Status) -> anyhow::Error {
    let message = status.message().replace("as `authorization: Bearer TOKEN`", "given as --token");
    anyhow!("{}", message.replace("as `authorization: Bearer KEY`", "given as --key"))
}

/// A server, and who we are to it.
#[derive(Clone)]
pub(super) struct Link {
    channel: Channel,
    line: Line,
    patience: Duration,
}

impl Link {
    pub async fn open(address: &str, secret: Option<&str>, patience: Duration) -> Result<Link> {
        let channel = connect(address).await?;
        Ok(Link { line: line(&channel, secret)?, channel, patience })
    }

    /// The same link, speaking with a match's token if there is one.
    pub fn with_token(&self, token: Option<&str>) -> Result<Link> {
        match token.filter(|token| !token.is_empty()) {
            Some(token) => Ok(Link { line: line(&self.channel, Some(token))?, ..self.clone() }),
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
    pub async fn export(&self, match_id: &str) -> Result<Vec<u8>> {
        let download = async || {
            let request = crate::proto::ExportLogRequest { match_id: match_id.into() };
            let (mut pieces, mut file) =
                (self.replays().export_log(request).await?.into_inner(), Vec::new());
            while let Some(piece) = pieces.message().await? {
                file.extend(piece.data);
            }
            Ok(file)
        };
        self.call(download).await.map_err(failure)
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
