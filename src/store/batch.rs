//! Which of the waiting writes share the next commit.

use std::collections::HashMap;

use super::id::Digest;
use super::rows::Write;

/// The most writes that share one transaction.
pub(super) const MAX_BATCH: usize = 4096;

/// A batch takes writes as they come, up to this many bytes.
const SHARED_BYTES: usize = 256 << 10;

/// Past those, each owner has this many more, or one write.
const BYTES_PER_OWNER: usize = 64 << 10;

/// Keeps a commit short without making one owner's move wait behind another's large writes.
#[derive(Default)]
pub(super) struct BatchRoom {
    shared: usize,
    by_owner: HashMap<Option<Digest>, usize>,
}

impl BatchRoom {
    /// Whether a write goes into this batch. If not, it waits for a later one.
    pub fn admits(&mut self, write: &Write) -> bool {
        let (used, limit) = match self.shared < SHARED_BYTES {
            true => (&mut self.shared, SHARED_BYTES),
            false => (self.by_owner.entry(write.owner()).or_default(), BYTES_PER_OWNER),
        };
        let admitted = *used < limit;
        *used += write.size();
        admitted
    }
}
