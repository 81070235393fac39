//! The limit on each account's stored bytes.

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::host::error::{Error, Result};
use crate::proto::ErrorReason;
use crate::scheduler::size_text;
use crate::store::Digest;

/// The bytes of each owner, as last counted in the store, plus what was written here since.
pub(in crate::host) struct StorageQuota {
    limit: Option<u64>,
    stored: Mutex<HashMap<Option<Digest>, u64>>,
}

impl StorageQuota {
    pub(super) fn new(limit: Option<u64>) -> StorageQuota {
        StorageQuota { limit, stored: Mutex::default() }
    }

    pub(super) fn reset(&self, stored: Vec<(Option<Digest>, u64)>) {
        *self.stored.lock() = stored.into_iter().collect();
    }

    pub fn all(&self) -> HashMap<Option<Digest>, u64> {
        self.stored.lock().clone()
    }

    /// Counts the bytes of something new, or refuses them.
    pub fn acquire(&self, owner: Option<Digest>, bytes: usize) -> Result<()> {
        self.admit(owner, bytes, true)
    }

    /// Refuses what [`StorageQuota::acquire`] would, and counts nothing.
    pub fn check(&self, owner: Option<Digest>, bytes: usize) -> Result<()> {
        self.admit(owner, bytes, false)
    }

    fn admit(&self, owner: Option<Digest>, bytes: usize, counts: bool) -> Result<()> {
        let Some(limit) = self.limit else { return Ok(()) };
        let mut stored = self.stored.lock();
        let stored = stored.entry(owner).or_default();
        if *stored + bytes as u64 > limit {
            let limit = size_text(limit);
            let message = format!(
                "this account is at its limit of {limit} of stored matches (--max-stored-per-key); \
                 try again after deleting some"
            );
            return Err(Error::new(ErrorReason::LimitReached, message));
        }
        if counts {
            *stored += bytes as u64;
        }
        Ok(())
    }

    /// Counts the bytes of a move, which is never refused for them.
    pub(super) fn add(&self, owner: Option<Digest>, bytes: usize) {
        if self.limit.is_some() {
            *self.stored.lock().entry(owner).or_default() += bytes as u64;
        }
    }

    /// Whether an unfinished match must end: a long one when its account is at the limit, and any
    /// when the account is at twice that.
    pub(super) fn must_end(&self, owner: Option<Digest>, is_long: bool) -> bool {
        self.limit.is_some_and(|limit| {
            let stored = self.stored.lock().get(&owner).copied().unwrap_or(0);
            stored > limit.saturating_mul(if is_long { 1 } else { 2 })
        })
    }
}
