//! Limits on the streams and jobs that are under way at once.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;

use crate::store::Digest;

/// One tenant may have one part in this many of each limit.
const SHARE: u32 = 4;

/// Whom a request is charged to. Tokens and made-up keys are free to make, so only a real API key
/// is charged apart from its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tenant {
    Key(Digest),
    Address(IpAddr),
}

/// A kind of work that lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Activity {
    /// A watch or a bot's stream.
    Stream,
    /// What keeps a core busy or holds much memory: an arena, an environment, work on a log.
    Job,
}

/// A limit has been reached. The text names it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct AtLimit(String);

/// The count of what is under way: for each tenant, and with no tenant for the whole server.
type Counts = Mutex<HashMap<(Option<Tenant>, Activity), u32>>;

pub(crate) struct Permits {
    max_streams: u32,
    max_jobs: u32,
    /// Whether one tenant is held to a share of each limit.
    shared: bool,
    counts: Arc<Counts>,
    gauge: Gauge,
}

/// Counts as one stream or job until it is dropped.
pub(crate) struct Permit {
    counts: Arc<Counts>,
    gauge: Gauge,
    tenant: Tenant,
    activity: Activity,
}

impl Permits {
    pub fn new(max_streams: u32, max_jobs: u32, shared: bool, gauge: Gauge) -> Permits {
        Permits { max_streams, max_jobs, shared, counts: Arc::default(), gauge }
    }

    pub fn acquire(&self, tenant: Tenant, activity: Activity) -> Result<Permit, AtLimit> {
        let (limit, what) = match activity {
            Activity::Stream => (self.max_streams, "streams"),
            Activity::Job => (self.max_jobs, "arenas, environments and calls on logs"),
        };
        let own_limit = if self.shared { limit.div_ceil(SHARE) } else { limit };
        let mut counts = self.counts.lock();
        for (tenant, limit, whose) in
            [(None, limit, "the server"), (Some(tenant), own_limit, "this caller")]
        {
            if counts.get(&(tenant, activity)).copied().unwrap_or(0) >= limit {
                return Err(AtLimit(format!("{whose} has its limit of {limit} {what} at once")));
            }
        }
        for tenant in [None, Some(tenant)] {
            *counts.entry((tenant, activity)).or_default() += 1;
        }
        self.gauge.inc();
        Ok(Permit { counts: self.counts.clone(), gauge: self.gauge.clone(), tenant, activity })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut counts = self.counts.lock();
        for key in [(None, self.activity), (Some(self.tenant), self.activity)] {
            match counts.get_mut(&key) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(counts.remove(&key)),
            }
        }
        self.gauge.dec();
    }
}
