//! Reaching PostgreSQL: finding the host that takes writes, and the settings of each session.

use std::future::poll_fn;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use deadpool::managed::{Metrics, PoolError, RecycleError, RecycleResult};
use deadpool_postgres::{ClientWrapper, Runtime};
use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::{AsyncMessage, Client, Config, SimpleQueryMessage};
use tokio_util::sync::CancellationToken;

use super::TIMEOUT;
use super::parameters::Parameters;
use super::target::{DatabaseHost, Target};
use crate::store::{Purpose, Result, StoreError};

pub(super) type Pool = deadpool::managed::Pool<Connector>;
pub(super) type Object = deadpool::managed::Object<Connector>;

/// Whatever the database's defaults. They are statements, since poolers refuse settings at startup.
const SETTINGS: &str = "
    -- A statement that has waited for a lock sees what its holder wrote.
    SET default_transaction_isolation = 'read committed';
    -- A node that freezes or is cut off soon loses its locks, and later its connections.
    SET idle_in_transaction_session_timeout = '2s';
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    -- The database gives up on a statement just before the node does.
    SET statement_timeout = '9s'; SET lock_timeout = '9s';
    -- A commit is on disk before it is acknowledged, unless the URL's `options` say otherwise.
    SELECT set_config(name, 'on', false) FROM pg_settings
        WHERE name = 'synchronous_commit' AND source <> 'client' AND setting <> 'remote_apply'";

/// Is given the payload of each `NOTIFY` that a connection hears.
pub(super) type OnNotify = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Connector(Arc<Shared>);

struct Shared {
    target: Target,
    /// The host to try first: the last that took a session.
    first: AtomicUsize,
    /// Cancelling it closes every connection that is open.
    open: Mutex<CancellationToken>,
}

impl Connector {
    pub fn new(url: &str, purpose: Purpose) -> Result<Connector> {
        let mut target = Target::new(Parameters::read(url, |name| std::env::var(name).ok())?)?;
        // A standby can lag, and a server would take a match that it lacks for a deleted one.
        target.must_write |= purpose == Purpose::Serve;
        Ok(Connector(Arc::new(Shared { target, first: 0.into(), open: Mutex::default() })))
    }

    pub fn pool(&self, connections: usize) -> Result<Pool> {
        let builder = Pool::builder(self.clone()).max_size(connections).runtime(Runtime::Tokio1);
        builder.wait_timeout(Some(TIMEOUT)).build().map_err(|error| StoreError(error.to_string()))
    }

    /// Closes every connection. The next to open tries the present host last.
    pub fn fail_over(&self) {
        self.0.first.fetch_add(1, Relaxed);
        std::mem::take(&mut *self.0.open.lock()).cancel();
    }

    /// Opens a session at the first address that gives one, or says what was wrong with each.
    pub async fn connect(&self, on_notify: Option<OnNotify>) -> Result<ClientWrapper> {
        let (target, first) = (&self.0.target, self.0.first.load(Relaxed));
        let silent = |_| StoreError(format!("no answer in {} seconds", target.timeout.as_secs()));
        let mut failures = Vec::new();
        for place in (first..).take(target.hosts.len()).map(|place| place % target.hosts.len()) {
            let host = &target.hosts[place];
            let mut fail =
                |error| failures.push(format!("{} port {}: {error}", host.name, host.port));
            let found = timeout(target.timeout, addresses(host)).await.map_err(silent).flatten();
            for address in found.map_err(&mut fail).unwrap_or_default() {
                // The driver's own time limit covers neither TLS nor the greeting.
                let session = timeout(target.timeout, self.session(host, address, &on_notify));
                match session.await.map_err(silent).flatten() {
                    Ok(client) => {
                        self.0.first.store(place, Relaxed);
                        return Ok(client);
                    }
                    Err(error) => fail(error),
                }
            }
        }
        failures.dedup();
        Err(StoreError(with_advice(failures.join("; "))))
    }

    async fn session(
        &self,
        host: &DatabaseHost,
        address: Option<IpAddr>,
        on_notify: &Option<OnNotify>,
    ) -> Result<ClientWrapper> {
        let mut config = host.config.clone();
        let modes = match address {
            Some(address) => {
                config.hostaddr(address);
                self.0.target.ssl_modes
            }
            // PostgreSQL has no TLS on a Unix socket, and libpq asks for none.
            None => &[SslMode::Disable],
        };
        let mut opened = self.open(config.ssl_mode(modes[0]), on_notify.clone()).await;
        if let (Err(first), Some(&mode)) = (&opened, modes.get(1)) {
            let second = self.open(config.ssl_mode(mode), on_notify.clone()).await;
            opened = second.map_err(|second| match second.0 == first.0 {
                true => second,
                false => StoreError(format!("{first}, then {second}")),
            });
        }
        let client = opened?;
        client.batch_execute(SETTINGS).await?;
        if self.0.target.must_write && is_read_only(&client).await? {
            return Err(StoreError("it is read-only".into()));
        }
        Ok(client)
    }

    async fn open(&self, config: &Config, on_notify: Option<OnNotify>) -> Result<ClientWrapper> {
        let open = self.0.open.lock().clone();
        let (client, mut connection) = config.connect(self.0.target.tls.clone()).await?;
        let task = tokio::spawn(async move {
            let reading = async {
                while let Some(message) = poll_fn(|context| connection.poll_message(context)).await
                {
                    match (message, &on_notify) {
                        (Ok(AsyncMessage::Notification(it)), Some(tell)) => tell(it.payload()),
                        (Ok(_), _) => {}
                        (Err(error), _) => {
                            let error = StoreError::from(error);
                            return tracing::warn!(%error, "a connection to the store was lost");
                        }
                    }
                }
            };
            open.run_until_cancelled(reading).await;
        });
        Ok(ClientWrapper::new(client, task))
    }
}

impl deadpool::managed::Manager for Connector {
    type Type = ClientWrapper;
    type Error = StoreError;

    async fn create(&self) -> Result<ClientWrapper> {
        self.connect(None).await
    }

    async fn recycle(&self, client: &mut ClientWrapper, _: &Metrics) -> RecycleResult<StoreError> {
        if client.is_closed() { Err(RecycleError::message("it is closed")) } else { Ok(()) }
    }
}

impl From<PoolError<StoreError>> for StoreError {
    fn from(error: PoolError<StoreError>) -> StoreError {
        match error {
            PoolError::Backend(error) => error,
            other => StoreError(format!("PostgreSQL: {other}")),
        }
    }
}

/// True of a standby, and of a primary that has been told to take no more writes.
pub(super) async fn is_read_only(client: &Client) -> Result<bool> {
    let answer = client.simple_query("SHOW transaction_read_only").await?;
    Ok(answer
        .iter()
        .any(|it| matches!(it, SimpleQueryMessage::Row(row) if row.get(0) == Some("on"))))
}

/// A Unix socket has one place to try, and no address.
async fn addresses(host: &DatabaseHost) -> Result<Vec<Option<IpAddr>>> {
    if host.address.is_some() || host.name.starts_with('/') {
        return Ok(vec![host.address]);
    }
    let found = tokio::net::lookup_host((&*host.name, host.port)).await;
    let found = found.map_err(|error| StoreError(error.to_string()))?;
    Ok(found.map(|address| Some(address.ip())).collect())
}

fn with_advice(failures: String) -> String {
    let advice = [
        (
            "UnknownIssuer",
            "give the issuer's certificate as sslrootcert=FILE, or check none with sslmode=no-verify",
        ),
        ("not valid for name", "with sslrootcert=FILE, sslmode=verify-ca checks the issuer alone"),
        (
            "UnsupportedCertVersion",
            "issue it again with a subjectAltName, or give the certificate itself as sslrootcert=FILE",
        ),
    ];
    match advice.iter().find(|(symptom, _)| failures.contains(symptom)) {
        Some((_, advice)) => format!("{failures}; {advice}"),
        None => failures,
    }
}
