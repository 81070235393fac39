//! The count of unfinished matches, by which their limits are held.

use std::collections::HashMap;

use super::table::Table;
use super::{Error, Host, Result};
use crate::proto::ErrorReason;
use crate::store::Digest;

/// The unfinished matches, as last counted in the store and kept up here since.
#[derive(Default)]
pub(super) struct Census {
    pub total: u32,
    by_owner: HashMap<Option<Digest>, u32>,
}

impl Census {
    fn add(&mut self, owner: Option<Digest>, count: i32) {
        self.total = self.total.saturating_add_signed(count);
        let owned = self.by_owner.entry(owner).or_default();
        *owned = owned.saturating_add_signed(count);
    }
}

/// A place among the live matches. It is given back when dropped, unless it is kept.
pub(super) struct Place<'a>(Option<(&'a Host, Option<Digest>)>);

impl Place<'_> {
    pub fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if let Some((host, owner)) = self.0 {
            host.live.lock().add(owner, -1);
        }
    }
}

impl Host {
    pub(super) async fn count_live(&self) -> Result<()> {
        let mut census = Census::default();
        for (owner, count) in self.store.count_live().await? {
            census.add(owner, count as i32);
        }
        let ephemeral: Vec<_> =
            self.tables.read().values().filter(|table| table.ephemeral).cloned().collect();
        for table in ephemeral.iter().filter(|table| !table.state.lock().position.game.is_over()) {
            census.add(table.owner, 1);
        }
        *self.live.lock() = census;
        Ok(())
    }

    pub(super) fn reserve_place(&self, owner: Option<Digest>) -> Result<Place<'_>> {
        let (mut live, config) = (self.live.lock(), &self.config);
        let full = |message| Err(Error::new(ErrorReason::LimitReached, message));
        if live.total >= config.max_matches {
            return full(format!(
                "the server has its limit of {} live matches; try again later",
                config.max_matches
            ));
        }
        if owner.is_some()
            && live.by_owner.get(&owner).copied().unwrap_or(0) >= config.max_matches_per_key
        {
            return full(format!(
                "this key has its limit of {} live matches; finish or abort some",
                config.max_matches_per_key
            ));
        }
        live.add(owner, 1);
        Ok(Place(Some((self, owner))))
    }

    pub(super) fn count_ended(&self, table: &Table) {
        self.live.lock().add(table.owner, -1);
        self.metrics.matches_ended.inc();
        tracing::debug!(match_id = %table.id, "match ended");
    }
}
