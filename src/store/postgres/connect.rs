//! Reaching PostgreSQL: the URL, TLS and the pool.

use std::fmt::Display;
use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::config::{Config, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::PATIENCE;
use crate::store::{Result, StoreError};

/// Whatever the database's defaults: a commit is on disk before it is acknowledged; a statement
/// that has waited for a lock sees what its holder wrote; and a server that hangs or gives up
/// neither keeps its rows locked nor goes on waiting for others'.
const SETTINGS: &str = "-c synchronous_commit=on -c default_transaction_isolation=read\\ committed \
    -c idle_in_transaction_session_timeout=10s -c lock_timeout=10s";

#[derive(Clone)]
pub(super) struct Connector {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Connector {
    pub fn new(url: &str) -> Result<Connector> {
        let (mut config, root_file) = parse(url)?;
        if config.get_password().is_none()
            && let Ok(password) = std::env::var("PGPASSWORD")
        {
            config.password(password);
        }
        config.options(format!("{SETTINGS} {}", config.get_options().unwrap_or_default()));
        config.application_name("backnine").connect_timeout(PATIENCE).tcp_user_timeout(PATIENCE);
        config.keepalives_idle(Duration::from_secs(15)).keepalives_interval(Duration::from_secs(5));

        let mut roots = rustls::RootCertStore::empty();
        if let Some(path) = root_file {
            let unfit = |why: &dyn Display| StoreError(format!("sslrootcert {path}: {why}"));
            let certificates = CertificateDer::pem_file_iter(&path)
                .and_then(Iterator::collect::<std::result::Result<Vec<_>, _>>);
            roots.add_parsable_certificates(certificates.map_err(|error| unfit(&error))?);
            if roots.is_empty() {
                return Err(unfit(&"it holds no PEM certificate"));
            }
        } else if config.get_ssl_mode() == SslMode::Require {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is light to build")]
        let tls =
            rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        Ok(Connector { config, tls: MakeRustlsConnect::new(tls) })
    }

    pub fn pool(&self, connections: usize) -> Result<Pool> {
        let builder = Pool::builder(Manager::new(self.config.clone(), self.tls.clone()));
        let builder = builder
            .max_size(connections)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(PATIENCE))
            .create_timeout(Some(PATIENCE));
        builder.build().map_err(|error| StoreError(error.to_string()))
    }
}

/// A URL's settings, and its file of root certificates. The driver knows neither that file nor
/// the modes that verify. Here TLS always verifies, and is on if a mode or a root asks for it.
fn parse(url: &str) -> Result<(Config, Option<String>)> {
    // The driver lets a password hold a question mark.
    let (credentials, rest) = url.split_at(url.find('@').unwrap_or(0));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (mut kept, mut root, mut asked) = (Vec::new(), None, None);
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        match pair.split_once('=') {
            Some(("sslrootcert", path)) => {
                root = Some(percent_decode_str(path).decode_utf8_lossy())
            }
            Some(("sslmode", "require" | "verify-ca" | "verify-full")) => asked = Some(true),
            Some(("sslmode", "disable")) => asked = Some(false),
            Some(("sslmode", other)) => {
                return Err(StoreError(format!(
                    "sslmode={other} is not supported; use verify-full or disable"
                )));
            }
            _ => kept.push(pair),
        }
    }
    let mut config: Config = format!("{credentials}{place}?{}", kept.join("&")).parse()?;
    let tls = asked.unwrap_or(root.is_some());
    config.ssl_mode(if tls { SslMode::Require } else { SslMode::Disable });
    Ok((config, root.filter(|root| tls && root != "system").map(Into::into)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_on_when_a_mode_or_a_root_asks_for_it_whatever_the_password() {
        for (url, mode, root) in [
            ("me@db/golf", SslMode::Disable, None),
            ("db/golf?sslmode=require", SslMode::Require, None),
            ("me:what?@db/golf?sslmode=verify-full", SslMode::Require, None),
            ("me@db/golf?sslrootcert=system", SslMode::Require, None),
            ("me@db/golf?sslrootcert=%2Fmy%20root.pem", SslMode::Require, Some("/my root.pem")),
            ("me@db/golf?sslrootcert=root.pem&sslmode=disable", SslMode::Disable, None),
        ] {
            let (config, file) = parse(&format!("postgres://{url}")).unwrap();
            let found = (config.get_dbname(), config.get_ssl_mode(), file.as_deref());
            assert_eq!(found, (Some("golf"), mode, root), "{url}");
        }
    }
}
