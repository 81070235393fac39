//! Who gets in, and how much each may ask: credentials, request rate, and work under way.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::HeaderMap;
use parking_lot::Mutex;

use crate::host::{Caller, Error, Host, Result};
use crate::proto::ErrorReason;
use crate::store::Digest;

/// A caller may ask this far ahead of its rate.
const BURST: Duration = Duration::from_secs(2);

/// One caller may have this share of each limit on work under way.
const SHARE: u32 = 4;

/// What callers may ask of a server.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Requests a second from one caller. Without it, callers are not told apart for any limit.
    pub rate: Option<u32>,
    pub streams: u32,
    pub jobs: u32,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { rate: None, streams: 50_000, jobs: 64 }
    }
}

/// A kind of work that lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Load {
    /// A watch or a bot's stream.
    Stream,
    /// What keeps a core busy or much memory: an arena, an environment, work on a log.
    Job,
}

/// Whom a request is charged to. Tokens and made-up keys are free to make, so only a real API key
/// has an account apart from its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Account {
    Key(Digest),
    Address(IpAddr),
    Everyone,
}

/// A request that has passed the gate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Admitted {
    pub caller: Caller,
    account: Account,
}

pub(super) struct Gate {
    host: Arc<Host>,
    limits: Limits,
    /// For each account, the time by which its requests so far are paid for.
    debts: Mutex<HashMap<Account, Instant>>,
    under_way: Mutex<HashMap<(Account, Load), u32>>,
}

/// A place among the streams or the jobs, given back when dropped.
pub(super) struct Permit {
    gate: Arc<Gate>,
    account: Account,
    load: Load,
}

impl Gate {
    pub fn new(host: Arc<Host>, limits: Limits) -> Gate {
        Gate { host, limits, debts: Mutex::default(), under_way: Mutex::default() }
    }

    pub async fn admit(&self, headers: &HeaderMap, peer: IpAddr) -> Result<Admitted> {
        let bearer = bearer(headers)?;
        let caller = Host::caller(bearer);
        let account = match (caller, peer.to_canonical()) {
            (Caller::Key(key), _) if self.host.asks_for_keys() && self.host.accepts(key) => {
                Account::Key(key)
            }
            // One subscriber has a whole /64.
            (_, IpAddr::V6(address)) => {
                Account::Address(Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into())
            }
            (_, address) => Account::Address(address),
        };
        self.charge(account)?;
        if let (Caller::Key(key), Some(bearer)) = (caller, bearer) {
            self.host.authenticate(key, bearer).await?;
        }
        Ok(Admitted { caller, account })
    }

    fn charge(&self, account: Account) -> Result<()> {
        let Some(rate) = self.limits.rate else { return Ok(()) };
        let (mut debts, now) = (self.debts.lock(), Instant::now());
        if debts.len() == debts.capacity() {
            debts.retain(|_, paid_by| *paid_by > now);
            let kept = debts.len();
            debts.reserve(kept);
        }
        let paid_by = debts.entry(account).or_insert(now);
        if *paid_by > now + BURST {
            self.host.metrics.requests_limited.inc();
            return Err(Error::new(
                ErrorReason::RateLimited,
                format!("the limit is {rate} requests a second; pause, and try again"),
            ));
        }
        *paid_by = now.max(*paid_by) + Duration::from_secs(1) / rate;
        Ok(())
    }

    pub fn permit(
        self: &Arc<Self>,
        Admitted { account, .. }: Admitted,
        load: Load,
    ) -> Result<Permit> {
        let (limit, what) = match load {
            Load::Stream => (self.limits.streams, "streams"),
            Load::Job => (self.limits.jobs, "arenas, environments and calls on logs"),
        };
        let own_limit = if self.limits.rate.is_some() { limit.div_ceil(SHARE) } else { limit };
        let mut under_way = self.under_way.lock();
        for (account, limit, whose) in
            [(Account::Everyone, limit, "the server"), (account, own_limit, "this caller")]
        {
            if under_way.get(&(account, load)).copied().unwrap_or(0) >= limit {
                return Err(Error::new(
                    ErrorReason::LimitReached,
                    format!("{whose} has its limit of {limit} {what} at once"),
                ));
            }
        }
        for account in [Account::Everyone, account] {
            *under_way.entry((account, load)).or_default() += 1;
        }
        self.host.metrics.streams.inc();
        Ok(Permit { gate: self.clone(), account, load })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut under_way = self.gate.under_way.lock();
        for key in [(Account::Everyone, self.load), (self.account, self.load)] {
            match under_way.get_mut(&key) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(under_way.remove(&key)),
            }
        }
        self.gate.host.metrics.streams.dec();
    }
}

/// The secret in an `authorization` header.
pub(super) fn bearer(headers: &HeaderMap) -> Result<Option<&str>> {
    let Some(value) = headers.get(http::header::AUTHORIZATION) else { return Ok(None) };
    match value.to_str().ok().and_then(|value| value.split_once(' ')) {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => Ok(Some(secret.trim())),
        _ => Err(Error::new(
            ErrorReason::BadCredentials,
            "the authorization header must read `Bearer TOKEN`",
        )),
    }
}
