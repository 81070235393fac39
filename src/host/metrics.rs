//! What a server counts, in Prometheus's terms.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelSet, LabelSetEncoder};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// An account's name. It is empty for the callers that have no API key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AccountLabel(pub String);

impl EncodeLabelSet for AccountLabel {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> std::fmt::Result {
        // The encoder leaves escaping to its callers.
        let escaped = self.0.replace('\\', "\\\\").replace('"', "\\\"");
        [("account", escaped)].encode(encoder)
    }
}

/// What each account uses.
#[derive(Default)]
pub(crate) struct AccountMetrics {
    pub job_seconds: Family<AccountLabel, Counter<f64, AtomicU64>>,
    pub memory_bytes: Family<AccountLabel, Gauge>,
    pub stored_bytes: Family<AccountLabel, Gauge>,
    pub matches_live: Family<AccountLabel, Gauge>,
    pub streams: Family<AccountLabel, Gauge>,
    pub jobs: Family<AccountLabel, Gauge>,
}

impl AccountMetrics {
    fn new(registry: &mut Registry) -> AccountMetrics {
        let (registry, metrics) =
            (registry.sub_registry_with_prefix("account"), AccountMetrics::default());
        registry.register("job_seconds", "Time on the scheduler", metrics.job_seconds.clone());
        for (name, help, gauges) in metrics.gauges() {
            registry.register(name, help, gauges.clone());
        }
        metrics
    }

    pub fn gauges(&self) -> [(&str, &str, &Family<AccountLabel, Gauge>); 5] {
        [
            ("memory_bytes", "Memory counted against --max-memory", &self.memory_bytes),
            ("stored_bytes", "Bytes in the store", &self.stored_bytes),
            ("matches_live", "Unfinished matches, on all servers", &self.matches_live),
            ("streams", "Open watches, exports and bots' streams", &self.streams),
            ("jobs", "Arenas, environments and calls on logs", &self.jobs),
        ]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct CallLabels {
    method: Arc<str>,
    status: &'static str,
}

impl EncodeLabelSet for CallLabels {
    fn encode(&self, encoder: &mut LabelSetEncoder<'_>) -> std::fmt::Result {
        [("method", &*self.method), ("status", self.status)].encode(encoder)
    }
}

/// The calls that have ended.
pub(crate) struct CallMetrics {
    counts: Family<CallLabels, Counter>,
    seconds: Family<CallLabels, Histogram, fn() -> Histogram>,
}

impl CallMetrics {
    fn new(registry: &mut Registry) -> CallMetrics {
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.000_25, 4.0, 9));
        let (counts, seconds) = (Family::default(), Family::new_with_constructor(histogram));
        registry.register("calls", "Calls that have ended", counts.clone());
        registry.register("call_seconds", "From a call's arrival to its status", seconds.clone());
        CallMetrics { counts, seconds }
    }

    pub fn count(&self, method: &Arc<str>, status: &'static str, time: Duration) {
        let labels = CallLabels { method: method.clone(), status };
        self.counts.get_or_create(&labels).inc();
        self.seconds.get_or_create(&labels).observe(time.as_secs_f64());
    }
}

pub(crate) struct Metrics {
    pub matches_created: Counter,
    pub matches_ended: Counter,
    pub matches_damaged: Counter,
    pub matches_loaded: Counter,
    pub matches_live: Gauge,
    pub matches_in_memory: Gauge,
    pub moves: Counter,
    pub moves_refused: Counter,
    pub timeouts: Counter,
    pub move_seconds: Histogram,
    pub commit_sizes: Histogram,
    pub store_errors: Counter,
    pub streams: Gauge,
    pub bots_connected: Gauge,
    pub requests_limited: Counter,
    pub memory_bytes: Gauge,
    pub accounts: AccountMetrics,
    pub calls: CallMetrics,
    registry: Registry,
}

impl Metrics {
    pub fn new() -> Metrics {
        fn add<M: prometheus_client::registry::Metric + Clone>(
            registry: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("backnine");
        let all = &mut registry;
        let seconds = Histogram::new(exponential_buckets(0.000_125, 2.0, 16));
        Metrics {
            matches_created: add(
                all,
                "matches_created",
                "Matches created here",
                Counter::default(),
            ),
            matches_ended: add(all, "matches_ended", "Matches ended here", Counter::default()),
            matches_damaged: add(
                all,
                "matches_damaged",
                "Stored matches found damaged",
                Counter::default(),
            ),
            matches_loaded: add(
                all,
                "matches_loaded",
                "Matches read back from the store",
                Counter::default(),
            ),
            matches_live: add(
                all,
                "matches_live",
                "Unfinished matches, on all servers",
                Gauge::default(),
            ),
            matches_in_memory: add(
                all,
                "matches_in_memory",
                "Matches in this server's memory",
                Gauge::default(),
            ),
            moves: add(
                all,
                "moves",
                "Moves committed, built-in bots' included",
                Counter::default(),
            ),
            moves_refused: add(
                all,
                "moves_refused",
                "Moves that the rules refused",
                Counter::default(),
            ),
            timeouts: add(all, "timeouts", "Decisions whose time ran out", Counter::default()),
            move_seconds: add(
                all,
                "move_seconds",
                "From a move's arrival to its being durable",
                seconds,
            ),
            commit_sizes: add(
                all,
                "commit_size",
                "Writes in one transaction",
                crate::store::commit_sizes(),
            ),
            store_errors: add(
                all,
                "store_errors",
                "Writes and heartbeats that the store failed",
                Counter::default(),
            ),
            streams: add(all, "streams", "Open streams and long calls", Gauge::default()),
            bots_connected: add(
                all,
                "bots_connected",
                "Remote bots connected here",
                Gauge::default(),
            ),
            requests_limited: add(
                all,
                "requests_limited",
                "Requests refused for their rate",
                Counter::default(),
            ),
            memory_bytes: add(
                all,
                "memory_bytes",
                "Memory counted against --max-memory",
                Gauge::default(),
            ),
            accounts: AccountMetrics::new(all),
            calls: CallMetrics::new(all),
            registry,
        }
    }

    /// The OpenMetrics text form.
    pub fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
