//! What an operator can set.

use std::num::NonZero;
use std::time::Duration;

use crate::rules::Catalog;

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub catalog: Catalog,
    /// Asks for no API key, even if the store has some.
    pub open: bool,
    pub max_matches: u32,
    pub max_matches_per_key: u32,
    pub max_streams: u32,
    pub max_jobs: u32,
    /// The bytes that callers can make the server hold.
    pub max_memory: u64,
    /// The bytes that one account may have in the store.
    pub max_stored_per_key: Option<u64>,
    /// Requests a second from one caller. Without it, one caller may use the whole of each limit.
    pub max_rate: Option<NonZero<u32>>,
    /// A match expires after this long with no event and no clock running.
    pub abandon_after: Duration,
    /// Finished matches are deleted at this age.
    pub prune_after: Option<Duration>,
    /// A match that nobody uses for this long leaves memory.
    pub idle_after: Duration,
    /// Bots and heavy work run at a lower priority than moves.
    pub low_priority_work: bool,
    /// Callers may move service time forward.
    pub test_clock: bool,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            catalog: Catalog::built_in().clone(),
            open: false,
            max_matches: 250_000,
            max_matches_per_key: 10_000,
            max_streams: 50_000,
            max_jobs: 64,
            max_memory: 1 << 30,
            max_stored_per_key: None,
            max_rate: None,
            abandon_after: Duration::from_secs(7 * 24 * 3600),
            prune_after: None,
            idle_after: Duration::from_secs(30),
            low_priority_work: true,
            test_clock: false,
        }
    }
}
