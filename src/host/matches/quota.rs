//! The limits on unfinished matches.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::host::config::Config;
use crate::host::error::{Error, Result};
use crate::proto::ErrorReason;
use crate::store::Digest;

/// The unfinished matches, as last counted in the store and kept up to date here since.
#[derive(Default)]
pub(in crate::host) struct MatchQuota(Mutex<MatchCounts>);

#[derive(Default)]
struct MatchCounts {
    total: u32,
    by_owner: HashMap<Option<Digest>, u32>,
}

impl MatchCounts {
    fn add(&mut self, owner: Option<Digest>, count: i32) {
        self.total = self.total.saturating_add_signed(count);
        let owned = self.by_owner.entry(owner).or_default();
        *owned = owned.saturating_add_signed(count);
    }
}

/// Leave to make one match. It is given back when dropped, unless it is kept.
pub(super) struct MatchPermit<'a>(Option<(&'a MatchQuota, Option<Digest>)>);

impl MatchPermit<'_> {
    pub fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for MatchPermit<'_> {
    fn drop(&mut self) {
        if let Some((quota, owner)) = self.0 {
            quota.release(owner);
        }
    }
}

impl MatchQuota {
    pub fn total(&self) -> u32 {
        self.0.lock().total
    }

    pub fn by_owner(&self) -> HashMap<Option<Digest>, u32> {
        self.0.lock().by_owner.clone()
    }

    /// Replaces the counts with these.
    pub(super) fn reset(&self, counts: impl Iterator<Item = (Option<Digest>, u32)>) {
        let mut unfinished = MatchCounts::default();
        counts.for_each(|(owner, count)| unfinished.add(owner, count as i32));
        *self.0.lock() = unfinished;
    }

    pub(super) fn acquire(
        &self,
        owner: Option<Digest>,
        config: &Config,
    ) -> Result<MatchPermit<'_>> {
        let mut unfinished = self.0.lock();
        let full = |message| Err(Error::new(ErrorReason::LimitReached, message));
        if unfinished.total >= config.max_matches {
            return full(format!(
                "the server has its limit of {} live matches (--max-matches); try again when some have ended",
                config.max_matches
            ));
        }
        let owned = unfinished.by_owner.get(&owner).copied().unwrap_or(0);
        if owner.is_some() && owned >= config.max_matches_per_key {
            return full(format!(
                "this account has its limit of {} live matches (--max-matches-per-key); try again after finishing or aborting some",
                config.max_matches_per_key
            ));
        }
        unfinished.add(owner, 1);
        Ok(MatchPermit(Some((self, owner))))
    }

    pub(super) fn release(&self, owner: Option<Digest>) {
        self.0.lock().add(owner, -1);
    }
}
