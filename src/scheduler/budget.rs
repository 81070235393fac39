//! Budgets for what callers make a server hold: memory, streams and long calls.
//!
//! Each is counted for the server, for each account, and for each of an account's callers.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::tenant::{Account, CallerId, Tenant};

/// An account that holds under one part in this many of the server's memory is not refused
/// because others have filled it.
const ALWAYS_ALLOWED: usize = 64;

/// The most bytes that an ordinary call, or loading an ordinary match, takes.
const ORDINARY: usize = 256 << 10;

/// The streams, jobs and bytes that a caller needs to play. One that holds more is kept out of the
/// last eighth of what it shares, so that a few tokens or addresses cannot shut out the rest.
const ENOUGH_TO_PLAY: Usage = Usage([8, 1, 64 << 10]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    /// Watches, exports, and bots' and seats' streams.
    Streams,
    /// Arenas, environments, hints and calls on logs.
    Jobs,
    /// Bytes. They may fill seven eighths of a limit.
    Memory,
    /// The few bytes of an ordinary call. These may fill the rest, so that an account at its limit
    /// can still move, abort and delete.
    CallMemory,
}

impl Resource {
    /// The kind of memory that a message or a match of this size takes.
    pub fn for_bytes(bytes: usize) -> Resource {
        if bytes <= ORDINARY { Resource::CallMemory } else { Resource::Memory }
    }

    fn index(self) -> usize {
        match self {
            Resource::Streams => 0,
            Resource::Jobs => 1,
            Resource::Memory | Resource::CallMemory => 2,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BudgetLimits {
    pub streams: usize,
    pub jobs: usize,
    pub memory: usize,
    /// Whether accounts and callers are held to shares of these.
    pub shared: bool,
}

/// A limit has been reached. The text names it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct AtLimit(String);

/// What is held of each resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage([usize; 3]);

impl Usage {
    pub fn of(&self, resource: Resource) -> usize {
        self.0[resource.index()]
    }
}

#[derive(Default)]
struct Ledger {
    server: Usage,
    accounts: HashMap<Account, Usage>,
    callers: HashMap<Tenant, Usage>,
}

/// One level at which a resource is limited.
struct Level {
    whose: &'static str,
    held: usize,
    limit: usize,
    /// Other callers have a share in it.
    is_shared: bool,
}

pub(crate) struct Budget {
    limits: BudgetLimits,
    ledger: Mutex<Ledger>,
}

impl Budget {
    pub fn new(limits: BudgetLimits) -> Budget {
        Budget { limits, ledger: Mutex::default() }
    }

    /// Takes some of a resource, until the permit is dropped.
    pub fn acquire(
        self: &Arc<Self>,
        tenant: Tenant,
        resource: Resource,
        amount: usize,
    ) -> Result<Permit, AtLimit> {
        let mut permit = Permit { budget: self.clone(), tenant, resource, amount: 0 };
        permit.grow(resource, amount).map(|()| permit)
    }

    /// Takes bytes of memory.
    pub fn reserve(self: &Arc<Self>, tenant: Tenant, bytes: usize) -> Result<Permit, AtLimit> {
        self.acquire(tenant, Resource::Memory, bytes)
    }

    /// A permit for memory that is no account's. It holds nothing yet.
    pub fn for_server(self: &Arc<Self>) -> Permit {
        let tenant = Tenant { account: Account::Open, caller: CallerId::Owner };
        Permit { budget: self.clone(), tenant, resource: Resource::Memory, amount: 0 }
    }

    pub fn total(&self) -> Usage {
        self.ledger.lock().server
    }

    /// The accounts that hold anything.
    pub fn accounts(&self) -> HashMap<Account, Usage> {
        self.ledger.lock().accounts.clone()
    }

    /// Whether the tenant's memory is past this many sixteenths of one of its limits.
    pub fn is_past(&self, tenant: Tenant, sixteenths: usize) -> bool {
        let mut levels = self.levels(&self.ledger.lock(), tenant, Resource::Memory, 0);
        levels.any(|level| level.held > level.limit / 16 * sixteenths)
    }

    fn levels(
        &self,
        ledger: &Ledger,
        tenant: Tenant,
        resource: Resource,
        more: usize,
    ) -> impl Iterator<Item = Level> + use<> {
        let BudgetLimits { streams, jobs, memory, shared } = self.limits;
        let whole = [streams, jobs, memory][resource.index()];
        let level = |whose, held: Option<&Usage>, share| Level {
            whose,
            held: held.map_or(0, |usage| usage.of(resource)),
            limit: whole.div_ceil(share),
            is_shared: true,
        };
        let account = level("this account", ledger.accounts.get(&tenant.account), 4);
        let is_modest = resource.index() == Resource::Memory.index()
            && account.held.saturating_add(more) <= whole / ALWAYS_ALLOWED;
        let is_open = tenant.account == Account::Open;
        let caller = self.has_own_share(tenant).then(|| {
            let share = if is_open { 4 } else { 8 };
            Level { is_shared: false, ..level("this caller", ledger.callers.get(&tenant), share) }
        });
        let server = (!is_modest).then(|| level("the server", Some(&ledger.server), 1));
        [caller, (shared && !is_open).then_some(account), server].into_iter().flatten()
    }

    fn has_own_share(&self, tenant: Tenant) -> bool {
        self.limits.shared && tenant.caller != CallerId::Owner
    }

    fn add(&self, ledger: &mut Ledger, tenant: Tenant, resource: Resource, change: isize) {
        fn add_to<K: Eq + Hash>(entry: Entry<'_, K, Usage>, add: impl Fn(&mut Usage)) {
            let mut entry = match entry {
                Entry::Occupied(entry) => entry,
                vacant => vacant.insert_entry(Usage::default()),
            };
            add(entry.get_mut());
            if *entry.get() == Usage::default() {
                entry.remove();
            }
        }
        let add = |usage: &mut Usage| {
            usage.0[resource.index()] = usage.of(resource).saturating_add_signed(change);
        };
        add(&mut ledger.server);
        add_to(ledger.accounts.entry(tenant.account), add);
        if self.has_own_share(tenant) {
            add_to(ledger.callers.entry(tenant), add);
        }
    }
}

/// Holds an amount of a resource until it is dropped.
pub(crate) struct Permit {
    budget: Arc<Budget>,
    tenant: Tenant,
    resource: Resource,
    amount: usize,
}

impl Permit {
    pub fn tenant(&self) -> Tenant {
        self.tenant
    }

    pub fn amount(&self) -> usize {
        self.amount
    }

    /// Takes more memory.
    pub fn reserve(&mut self, bytes: usize) -> Result<(), AtLimit> {
        self.grow(Resource::Memory, bytes)
    }

    /// Takes more, or nothing if that would pass a limit. `resource` is the permit's own, or the
    /// other kind of memory.
    pub fn grow(&mut self, resource: Resource, more: usize) -> Result<(), AtLimit> {
        debug_assert_eq!(resource.index(), self.resource.index());
        if more == 0 {
            return Ok(());
        }
        let mut ledger = self.budget.ledger.lock();
        let own = self.budget.has_own_share(self.tenant).then(|| ledger.callers.get(&self.tenant));
        let held = own.map(|usage| usage.map_or(0, |usage| usage.of(resource)));
        let has_enough =
            held.is_some_and(|held| held.saturating_add(more) > ENOUGH_TO_PLAY.of(resource));
        let usable = |level: &Level| {
            let stops_short = resource == Resource::Memory || (has_enough && level.is_shared);
            level.limit - if stops_short { level.limit / 8 } else { 0 }
        };
        let mut levels = self.budget.levels(&ledger, self.tenant, resource, more);
        if let Some(level) = levels.find(|it| it.held.saturating_add(more) > usable(it)) {
            drop(ledger);
            return Err(refusal(&level, resource, more, more > usable(&level)));
        }
        self.budget.add(&mut ledger, self.tenant, resource, more as isize);
        self.amount += more;
        Ok(())
    }

    /// Holds this amount from now on, even if it passes a limit.
    pub fn set(&mut self, amount: usize) {
        if amount != self.amount {
            let change = amount as isize - self.amount as isize;
            self.budget.add(&mut self.budget.ledger.lock(), self.tenant, self.resource, change);
            self.amount = amount;
        }
    }

    /// Holds this amount from now on, unless that is more than before and passes a limit.
    pub fn resize(&mut self, resource: Resource, amount: usize) -> Result<(), AtLimit> {
        self.grow(resource, amount.saturating_sub(self.amount))?;
        self.set(amount);
        Ok(())
    }

    /// Another permit of the same tenant's, which holds nothing yet.
    pub fn empty(&self) -> Permit {
        Permit { budget: self.budget.clone(), amount: 0, ..*self }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.set(0);
    }
}

fn refusal(
    &Level { whose, limit, .. }: &Level,
    resource: Resource,
    more: usize,
    never: bool,
) -> AtLimit {
    let size = size_text(limit as u64);
    AtLimit(match resource {
        Resource::Streams => format!(
            "{whose} has its limit of {limit} streams at once (--max-streams); try again when one has closed"
        ),
        Resource::Jobs => format!(
            "{whose} has its limit of {limit} arenas, environments and calls on logs at once (--max-jobs); try again when one has ended"
        ),
        _ if never => format!(
            "that needs {} of memory, and {whose} may use {size} (--max-memory); try again with less",
            size_text(more as u64)
        ),
        _ => format!(
            "{whose} is at its limit of {size} of memory (--max-memory); try again in a second"
        ),
    })
}

/// A size as flags take it, such as `256.0 MiB`.
pub(crate) fn size_text(bytes: u64) -> String {
    bytesize::ByteSize(bytes).to_string()
}
