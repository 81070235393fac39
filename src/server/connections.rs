//! The limit on connections. At the limit, a new one replaces the oldest of whoever has the most,
//! so nobody can keep others out by holding them open.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio_util::sync::CancellationToken;

use crate::host::{Caller, subscriber};
use crate::scheduler::{Account, Budget, Permit};

const MAX_CONNECTIONS: u64 = 50_000;

/// The memory that a connection takes.
const CONNECTION_SIZE: u64 = 24 << 10;

/// The file descriptors that are kept for the store and the like.
const RESERVED_DESCRIPTORS: u64 = 128;

/// Whose a connection is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    /// It has made no call with a credential.
    Unknown(IpAddr),
    Address(IpAddr),
    Account(Account),
}

pub(super) struct Connections {
    limit: usize,
    open: Mutex<OpenConnections>,
}

struct OpenConnections {
    /// Each holder's connections, oldest first.
    by_holder: HashMap<Holder, BTreeMap<u64, CancellationToken>>,
    count: usize,
    next_number: u64,
    memory: Permit,
}

/// One open connection.
pub(super) struct Connection {
    all: Arc<Connections>,
    number: u64,
    holder: Mutex<Holder>,
    identified: AtomicBool,
    pub peer: IpAddr,
    /// Cancelled if it must make room for another.
    pub replaced: CancellationToken,
}

impl Connections {
    /// Connections may take half of the server's memory.
    pub fn new(budget: &Arc<Budget>, max_memory: u64) -> Connections {
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        let descriptors = descriptors - RESERVED_DESCRIPTORS.min(descriptors / 2);
        let limit = MAX_CONNECTIONS.min(descriptors).min(max_memory / 2 / CONNECTION_SIZE).max(1);
        let memory = budget.for_server();
        let open = OpenConnections { by_holder: HashMap::new(), count: 0, next_number: 0, memory };
        Connections { limit: limit as usize, open: open.into() }
    }

    pub fn add(self: &Arc<Self>, peer: IpAddr) -> Connection {
        let mut open = self.open.lock();
        if open.count >= self.limit {
            let most = open.by_holder.iter().max_by_key(|(_, connections)| connections.len());
            let oldest = most.and_then(|(&holder, it)| Some((holder, *it.first_key_value()?.0)));
            if let Some(replaced) = oldest.and_then(|(holder, number)| open.remove(holder, number))
            {
                replaced.cancel();
            }
        }
        let (holder, number) = (Holder::Unknown(subscriber(peer)), open.next_number);
        let replaced = CancellationToken::new();
        open.next_number += 1;
        open.insert(holder, number, replaced.clone());
        let (all, identified) = (self.clone(), false.into());
        Connection { all, number, holder: holder.into(), identified, peer, replaced }
    }
}

impl OpenConnections {
    fn insert(&mut self, holder: Holder, number: u64, replaced: CancellationToken) {
        self.by_holder.entry(holder).or_default().insert(number, replaced);
        self.set_count(self.count + 1);
    }

    fn remove(&mut self, holder: Holder, number: u64) -> Option<CancellationToken> {
        let connections = self.by_holder.get_mut(&holder)?;
        let replaced = connections.remove(&number)?;
        if connections.is_empty() {
            self.by_holder.remove(&holder);
        }
        self.set_count(self.count - 1);
        Some(replaced)
    }

    fn set_count(&mut self, count: usize) {
        self.count = count;
        self.memory.set(count * CONNECTION_SIZE as usize);
    }
}

impl Connection {
    /// The first call with a credential says whose the connection is.
    pub fn used_by(&self, caller: Caller) {
        let new = match caller.tenant.account {
            account @ Account::Named(_) => Holder::Account(account),
            Account::Open if !caller.is_anonymous() => Holder::Address(caller.address),
            Account::Open | Account::Guests => return,
        };
        if !self.identified.swap(true, Ordering::Relaxed) {
            let (mut holder, mut open) = (self.holder.lock(), self.all.open.lock());
            if let Some(replaced) = open.remove(*holder, self.number) {
                open.insert(new, self.number, replaced);
                *holder = new;
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.all.open.lock().remove(*self.holder.get_mut(), self.number);
    }
}
