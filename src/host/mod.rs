//! Live matches, and all that callers can ask of a server.
//!
//! [`Host`] only puts the parts together. Each part owns its state, and imports only from those
//! before it here, which a test checks:
//!
//! | part | owns |
//! |---|---|
//! | `context` | what every part needs: settings, metrics, the store, service time, the scheduler |
//! | `auth` | API keys and their accounts, and the secret that tokens come from |
//! | `games` | the rules that matches share |
//! | `matches` | matches in memory, their commits, timers and quotas |
//! | `remote_bots` | the streams of remote bots |
//! | `seat_streams` | nothing; each stream owns its calls |
//! | `lobby` | the queue of each pool; it turns requests into new matches and seats |
//! | `lists` | nothing; it reads lists and feeds from the store |
//! | `logs`, `environments` | nothing; they run work on the scheduler |
//! | `arenas` | the ids of the running arenas, by which they are stopped |
//! | `background` | the periodic tasks |

mod arenas;
mod auth;
mod background;
mod config;
mod context;
mod environments;
mod error;
mod games;
pub(crate) mod limits;
mod lists;
mod lobby;
mod logs;
mod matches;
mod metrics;
pub(crate) mod remote_bots;
mod seat_streams;
mod service_time;
mod test_clock;
#[cfg(test)]
mod tests;
mod uncancelled;
mod usage;

use std::sync::Arc;

use tokio::task::JoinSet;

pub(crate) use self::auth::{Caller, new_key, subscriber};
pub(crate) use self::config::Config;
pub(crate) use self::error::{Error, Result};
pub(crate) use self::matches::{read_log, read_move};
pub(crate) use self::metrics::Metrics;
pub(crate) use self::seat_streams::SeatStream;
pub(crate) use self::test_clock::advance_clock;
use crate::store::Store;

/// The parts of one server.
pub(crate) struct Host {
    pub context: Arc<context::Context>,
    pub auth: Arc<auth::Auth>,
    pub games: Arc<games::Games>,
    pub matches: Arc<matches::Matches>,
    pub remote_bots: Arc<remote_bots::RemoteBots>,
    pub lobby: Arc<lobby::Lobby>,
    pub pools: Arc<lobby::Pools>,
    pub lists: lists::Lists,
    pub logs: logs::Logs,
    pub arenas: arenas::Arenas,
    pub environments: environments::Environments,
    scraping: parking_lot::Mutex<()>,
    /// Dropping these ends them.
    _background: JoinSet<()>,
}

impl Host {
    /// Also starts the background tasks, which resume the store's unfinished matches.
    pub async fn start(store: Arc<dyn Store>, config: Config, metrics: Metrics) -> Result<Host> {
        let context = Arc::new(context::Context::new(store, config, metrics).await?);
        let auth = Arc::new(auth::Auth::new(context.clone()).await?);
        let games = Arc::new(games::Games::new(context.clone()));
        let matches = matches::Matches::new(context.clone(), auth.clone(), games.clone());
        let matches = Arc::new(matches.await?);
        let remote_bots = Arc::new(remote_bots::RemoteBots::new(&matches));
        let lobby = Arc::new(lobby::Lobby::new(&matches, &remote_bots));
        background::refresh_newest(&matches).await;
        Ok(Host {
            pools: Arc::new(lobby::Pools::new(&lobby)),
            lists: lists::Lists::new(&matches),
            logs: logs::Logs::new(&matches, &lobby),
            arenas: arenas::Arenas::new(&matches, &remote_bots, &lobby),
            environments: environments::Environments::new(&context, &auth, &games),
            scraping: parking_lot::Mutex::default(),
            _background: background::start(&matches, &remote_bots),
            context,
            auth,
            games,
            matches,
            remote_bots,
            lobby,
        })
    }

    /// The metrics as they stand now, in the OpenMetrics text form.
    pub fn metrics_text(&self) -> String {
        let _alone = self.scraping.lock();
        usage::measure(&self.matches, &self.remote_bots);
        self.context.metrics.text()
    }

    /// Ends every stream with `UNAVAILABLE`, and starts no more work of its own.
    pub fn stop(&self) {
        self.context.stop();
        for live in self.matches.cache.all() {
            live.players.wake_all();
            live.spectators.wake_all();
        }
        self.matches.cache.subscriptions.wake_all_feeds();
        self.remote_bots.close_all();
    }
}
