//! Channels to a server, and the credentials that go on them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};

use super::address::server_url;
use crate::store::MatchId;
use crate::trust::{Verification, Verifier};

/// A channel that adds [`CallHeaders`] to each call. Any generated client takes it.
pub(crate) type AuthChannel = InterceptedService<Channel, CallHeaders>;

/// A call's credential, and the match that it is about.
#[derive(Clone, Default)]
pub(crate) struct CallHeaders {
    bearer: Option<MetadataValue<Ascii>>,
    match_id: Option<MetadataValue<Ascii>>,
}

impl CallHeaders {
    /// An API key or a match's token. With no secret, calls are anonymous.
    pub(super) fn set_secret(&mut self, secret: Option<&str>) -> Result<()> {
        self.bearer = secret
            .filter(|secret| !secret.is_empty())
            .map(|secret| format!("Bearer {}", secret.trim()).parse())
            .transpose()
            .map_err(|_| anyhow!("a key or token has only plain ASCII characters"))?;
        Ok(())
    }

    /// What is no id is left for the server to refuse.
    pub(super) fn set_match(&mut self, id: &str) {
        self.match_id = id.parse::<MatchId>().ok().and_then(|id| id.to_string().parse().ok());
    }
}

impl Interceptor for CallHeaders {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        for (name, value) in [("authorization", &self.bearer), ("backnine-match", &self.match_id)] {
            if let Some(value) = value {
                request.metadata_mut().insert(name, value.clone());
            }
        }
        Ok(request)
    }
}

/// Connects to `http://…`, `https://…` or a bare `host:port`. The channel reconnects by itself.
/// TLS trusts the certificates in `$BACKNINE_CA_FILE`, or else the system's.
pub(crate) async fn connect(address: &str) -> Result<Channel> {
    let url = server_url(address)?;
    let mut endpoint = Endpoint::from_shared(url.clone())?
        .connect_timeout(Duration::from_secs(10))
        .http2_keep_alive_interval(Duration::from_secs(20));
    if url.starts_with("https://") {
        let file = env::var_os("BACKNINE_CA_FILE").filter(|it| !it.is_empty()).map(PathBuf::from);
        let verifier = Verifier::new(Verification::Full, file.as_deref())
            .map_err(|why| anyhow!("BACKNINE_CA_FILE {why}"))?;
        let host = endpoint.uri().host().unwrap_or_default().trim_matches(['[', ']']);
        let tls = ClientTlsConfig::new().domain_name(host);
        endpoint = endpoint.tls_config_with_verifier(tls, Arc::new(verifier))?;
    }
    let connected = endpoint.connect().await.map_err(|error| {
        let cause = anyhow::Error::from(error).root_cause().to_string();
        match cause.contains("UnknownIssuer") {
            true => anyhow!("{cause}; to trust it, name its PEM file in BACKNINE_CA_FILE"),
            false => anyhow!(cause),
        }
    });
    connected.with_context(|| format!("cannot reach a server at {url}"))
}

/// The channel with an API key or a match's token. With no secret, its calls are anonymous.
pub(crate) fn authorize(channel: &Channel, secret: Option<&str>) -> Result<AuthChannel> {
    let mut headers = CallHeaders::default();
    headers.set_secret(secret)?;
    Ok(InterceptedService::new(channel.clone(), headers))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::address::tests::shared_cases;

    #[test]
    fn a_call_names_its_match_as_the_shared_cases_say() {
        for case in shared_cases("matches") {
            let mut headers = CallHeaders::default();
            headers.set_match(case["id"].as_str().unwrap());
            let request = headers.call(Request::new(())).unwrap();
            let sent = request.metadata().get("backnine-match").map(|id| id.to_str().unwrap());
            assert_eq!(sent, case["header"].as_str(), "{case}");
        }
    }
}
