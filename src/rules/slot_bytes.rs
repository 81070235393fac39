//! A byte for each slot of a grid, worked on eight at a time (SWAR).

use super::limits;

/// A byte for each slot of the largest grid, in little-endian words.
#[derive(Clone, Copy)]
pub(crate) struct SlotBytes([u64; limits::SLOTS / 8]);

/// Each byte's bits as bytes, lowest first.
static BITS_AS_BYTES: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 1);
    while byte < 256 {
        table[byte] = table[byte >> 1] << 8 | byte as u64 & 1;
        byte += 1;
    }
    table
};

impl SlotBytes {
    /// A word whose every byte is 1.
    pub const ONES: u64 = u64::MAX / 0xff;

    /// Each bit as a byte, lowest first.
    #[inline(always)]
    pub(super) fn from_flags(bits: u32) -> SlotBytes {
        let word = |at: u32| BITS_AS_BYTES[usize::from((bits >> (8 * at)) as u8)];
        SlotBytes([word(0), word(1), word(2), word(3)])
    }

    #[inline(always)]
    pub fn from_bytes(bytes: &[u8; limits::SLOTS]) -> SlotBytes {
        let word = |at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]);
        SlotBytes([word(0), word(1), word(2), word(3)])
    }

    #[inline(always)]
    pub fn to_bytes(self) -> [u8; limits::SLOTS] {
        let mut bytes = [0; _];
        for (eight, word) in bytes.as_chunks_mut().0.iter_mut().zip(self.0) {
            *eight = word.to_le_bytes();
        }
        bytes
    }

    /// Changes each word.
    #[inline(always)]
    pub fn map(self, change: impl Fn(u64) -> u64) -> SlotBytes {
        self.zip(self, |word, _| change(word))
    }

    /// Combines each word with the one in its place in `other`.
    #[inline(always)]
    pub fn zip(self, other: SlotBytes, combine: impl Fn(u64, u64) -> u64) -> SlotBytes {
        let word = |at: usize| combine(self.0[at], other.0[at]);
        SlotBytes([word(0), word(1), word(2), word(3)])
    }
}
