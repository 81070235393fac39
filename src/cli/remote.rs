//! Calling a server from a command.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};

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
