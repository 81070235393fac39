//! Channels to a server, and the credentials that go on them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};

/// A channel that adds an `authorization` header to each call. Any generated client takes it.
pub(crate) type AuthChannel = InterceptedService<Channel, BearerInterceptor>;

#[derive(Clone)]
pub(crate) struct BearerInterceptor(Option<MetadataValue<Ascii>>);

impl Interceptor for BearerInterceptor {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(bearer) = &self.0 {
            request.metadata_mut().insert("authorization", bearer.clone());
        }
        Ok(request)
    }
}

/// Connects to `http://…`, `https://…` or a bare `host:port`. The channel reconnects by itself.
/// TLS trusts the system's roots, which `SSL_CERT_FILE` can replace.
pub(crate) async fn connect(address: &str) -> Result<Channel> {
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

/// The channel with an API key or a match's token. With no secret, its calls are anonymous.
pub(crate) fn authorize(channel: &Channel, secret: Option<&str>) -> Result<AuthChannel> {
    let bearer = secret
        .filter(|secret| !secret.is_empty())
        .map(|secret| format!("Bearer {}", secret.trim()).parse())
        .transpose()
        .map_err(|_| anyhow!("a key or token has only plain ASCII characters"))?;
    Ok(InterceptedService::new(channel.clone(), BearerInterceptor(bearer)))
}

/// The key that all clients make up and save, for a bot that is given none.
pub(crate) fn saved_key() -> Option<String> {
    Some(fs::read_to_string(key_path()?).ok()?.trim().into())
}

/// The saved key, which is made now if there is none.
pub(crate) fn own_key() -> Result<String> {
    let path = key_path().context("there is no home folder to keep a key in; give --key")?;
    let save = || -> io::Result<String> {
        let folder = path.parent().expect("the path has a folder");
        fs::create_dir_all(folder)?;
        // A temporary file is its owner's alone. Of two bots that start at once, the first wins.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", crate::store::random_id())?;
        match file.persist_noclobber(&path) {
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => {
                Err(failure.error)
            }
            _ => Ok(fs::read_to_string(&path)?.trim().into()),
        }
    };
    saved_key()
        .map_or_else(save, Ok)
        .with_context(|| format!("cannot keep a key in {}", path.display()))
}

fn key_path() -> Option<PathBuf> {
    let config = env::var_os("XDG_CONFIG_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    Some(config.or_else(|| Some(env::home_dir()?.join(".config")))?.join("backnine/key"))
}
