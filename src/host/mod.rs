//! Live matches.
//!
//! A request is checked in `play`, and made into a `draft` inside the match's `mailbox`, which
//! commits it to the store and only then shows it to anyone. `watch` and `feed` read the result by
//! cursor. `tend` is what the server does unasked for one match: bots' turns, timeouts and expiry.
//! `upkeep` is what it does for them all, with `sweep`, `census` and `cluster`.

mod access;
mod census;
mod cluster;
mod create;
mod draft;
mod error;
mod exhibition;
mod feed;
mod history;
pub(crate) mod hosted_arena;
pub(crate) mod limits;
mod load;
mod mailbox;
mod metrics;
mod play;
mod position;
mod read;
mod record;
mod remote;
pub(crate) mod remote_bots;
mod roster;
mod sweep;
mod table;
mod tend;
#[cfg(test)]
mod tests;
mod time;
mod upkeep;
mod watch;
mod workers;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};

pub(crate) use access::{Caller, new_key};
pub(crate) use error::{Error, Result};
pub(crate) use metrics::Metrics;
pub(crate) use read::read_log;
pub(crate) use roster::check_hello;

use self::remote::Link;
use crate::rules::{Catalog, Rules};
use crate::store::{Digest, MatchId, Store};

/// What an operator can set.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub catalog: Catalog,
    /// Asks for no API key, even if the store has some.
    pub open: bool,
    pub max_matches: u32,
    pub max_matches_per_key: u32,
    /// A match in which nothing happens for this long, and no clock runs, expires.
    pub abandon_after: Duration,
    /// Finished matches are deleted at this age.
    pub prune_after: Option<Duration>,
    /// A match that nobody uses for this long leaves memory.
    pub idle_after: Duration,
    /// Bots and heavy work run at a low priority. A server that exists for one arena needs none.
    pub gives_way: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            catalog: Catalog::built_in().clone(),
            open: false,
            max_matches: 250_000,
            max_matches_per_key: 10_000,
            abandon_after: Duration::from_secs(7 * 24 * 3600),
            prune_after: None,
            idle_after: Duration::from_secs(30),
            gives_way: true,
        }
    }
}

/// The matches that one server runs.
pub(crate) struct Host {
    pub config: Config,
    pub metrics: Metrics,
    store: Arc<dyn Store>,
    time: time::ServiceTime,
    keys: RwLock<access::Keys>,
    /// The matches that are in memory.
    tables: RwLock<HashMap<MatchId, Arc<table::Table>>>,
    /// The remote bots whose streams are here, by name.
    links: RwLock<HashMap<Arc<str>, Arc<Link>>>,
    /// Lets matches with the same rules share them.
    rules: Mutex<HashMap<Digest, Weak<Rules>>>,
    live: Mutex<census::Census>,
    workers: workers::Workers,
    /// Matches among quick bots always have a next move. Only a few are tended at once, so that
    /// however many there are, a caller's move queues behind no more than that.
    tending: tokio::sync::Semaphore,
    stopping: AtomicBool,
}

impl Host {
    /// Starts the upkeep that, among other things, resumes the store's matches.
    pub async fn start(
        store: Arc<dyn Store>,
        config: Config,
        metrics: Metrics,
    ) -> Result<Arc<Host>> {
        let host = Arc::new(Host {
            time: time::ServiceTime::new(store.beat(true).await?),
            keys: RwLock::new(access::Keys::new(store.keys().await?)),
            tables: RwLock::default(),
            links: RwLock::default(),
            rules: Mutex::default(),
            live: Mutex::default(),
            workers: workers::Workers::new(config.gives_way)?,
            tending: tokio::sync::Semaphore::new(32),
            stopping: AtomicBool::new(false),
            store,
            config,
            metrics,
        });
        host.count_live().await?;
        host.start_upkeep();
        Ok(host)
    }

    /// Whether it can take moves: it is not stopping, and its store answers.
    pub fn is_healthy(&self) -> bool {
        !self.is_stopping() && self.time.is_running()
    }

    /// Ends every watch and bot stream with `UNAVAILABLE`, and starts no more work of its own.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        self.tables.read().values().for_each(|table| table.changed.notify_waiters());
        self.links.read().values().for_each(|link| link.close(Err(Error::stopping())));
    }

    /// Lets go of the store, once the last call has been answered.
    pub async fn close(&self) {
        self.store.close().await;
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }
}
