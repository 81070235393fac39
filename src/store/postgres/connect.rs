//! Reaching PostgreSQL: the URL, TLS, the pool, and the schema on first use.

use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::PATIENCE;
use crate::store::{FORMAT, Purpose, Result, StoreError, check_format, random};

const CONNECTIONS: usize = 8;

/// The advisory lock under which the schema is made: "backnine" in ASCII.
const SCHEMA_LOCK: i64 = 0x6261_636b_6e69_6e65;

#[derive(Clone)]
pub(super) struct Connector {
    pub config: tokio_postgres::Config,
    pub tls: MakeRustlsConnect,
}

impl Connector {
    /// Any `sslmode` from `require` up checks the certificate and the host name, against the
    /// system's roots or else `sslrootcert`. Any other means no TLS.
    pub fn new(url: &str) -> Result<Connector> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut kept, mut root_file, mut mode) = (Vec::new(), None, SslMode::Disable);
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslrootcert", path)) => {
                    root_file = Some(path).filter(|&path| path != "system")
                }
                Some(("sslmode", "require" | "verify-ca" | "verify-full")) => {
                    mode = SslMode::Require
                }
                Some(("sslmode", "disable")) => mode = SslMode::Disable,
                Some(("sslmode", other)) => {
                    return Err(StoreError(format!(
                        "sslmode={other} is not supported; use verify-full or disable"
                    )));
                }
                _ => kept.push(pair),
            }
        }
        let mut config: tokio_postgres::Config = format!("{base}?{}", kept.join("&")).parse()?;
        // A server that hangs in a transaction must not keep its rows locked; and whatever the
        // database's default, a commit must be on disk before it is acknowledged.
        let options = format!(
            "-c synchronous_commit=on -c idle_in_transaction_session_timeout=10s {}",
            config.get_options().unwrap_or_default()
        );
        config.options(options).application_name("backnine").connect_timeout(PATIENCE);
        config.keepalives_idle(Duration::from_secs(15)).keepalives_interval(Duration::from_secs(5));
        config.ssl_mode(if root_file.is_some() { SslMode::Require } else { mode });

        let mut roots = rustls::RootCertStore::empty();
        if let Some(path) = root_file {
            let certificates = CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect::<std::result::Result<Vec<_>, _>>);
            roots.add_parsable_certificates(
                certificates.map_err(|error| StoreError(format!("{path}: {error}")))?,
            );
        } else if mode == SslMode::Require {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        let tls =
            rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        Ok(Connector { config, tls: MakeRustlsConnect::new(tls) })
    }

    pub fn pool(&self) -> Result<Pool> {
        let builder = Pool::builder(Manager::new(self.config.clone(), self.tls.clone()));
        let builder = builder
            .max_size(CONNECTIONS)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(PATIENCE))
            .create_timeout(Some(PATIENCE));
        builder.build().map_err(|error| StoreError(error.to_string()))
    }
}

/// Makes the schema unless it is there, checks its version, and gives the secret.
pub(super) async fn prepare(pool: &Pool, purpose: Purpose) -> Result<[u8; 32]> {
    let mut client = pool.get().await?;
    let transaction = client.transaction().await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&SCHEMA_LOCK]).await?;
    let sql = "SELECT FROM pg_tables WHERE schemaname = 'backnine' AND tablename = 'service'";
    if transaction.query_opt(sql, &[]).await?.is_none() {
        if purpose == Purpose::Existing {
            return Err(StoreError("the database holds no Backnine store".into()));
        }
        transaction.batch_execute(include_str!("schema.sql")).await?;
        transaction
            .execute(
                "INSERT INTO backnine.service VALUES ($1, $2, 0, 0)",
                &[&FORMAT, &&random::<32>()[..]],
            )
            .await?;
    }
    check_format(
        transaction.query_one("SELECT format FROM backnine.service", &[]).await?.try_get(0)?,
    )?;
    let secret =
        super::bytes(&transaction.query_one("SELECT secret FROM backnine.service", &[]).await?, 0)?;
    transaction.commit().await?;
    Ok(secret)
}
