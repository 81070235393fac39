//! Appending a row of bytes whose parts have lengths that only the rules fix.

use std::mem::take;

/// The longest array that [`Row::put_first`] takes.
const LONGEST_PART: usize = 64;

/// The rest of a row. Each part is copied as a whole array, which takes no loop and no call, and
/// the next part overwrites what was too much.
pub(super) struct Row<'a>(&'a mut [u8]);

impl Row<'_> {
    /// Appends what `write` puts in a row, which is at most `most` entries.
    #[inline(always)]
    pub fn append(out: &mut Vec<u8>, most: usize, write: impl FnOnce(&mut Row<'_>)) {
        let start = out.len();
        out.resize(start + most + LONGEST_PART, 0);
        let mut row = Row(&mut out[start..]);
        write(&mut row);
        let unused = row.0.len();
        out.truncate(out.len() - unused);
    }

    /// An empty array to which rows of this many bytes in all are appended without reallocating.
    pub fn array_for(bytes: usize) -> Vec<u8> {
        Vec::with_capacity(bytes + LONGEST_PART)
    }

    #[inline(always)]
    pub fn put<const N: usize>(&mut self, entries: [u8; N]) {
        self.put_first(N, entries);
    }

    #[inline(always)]
    pub fn put_first<const N: usize>(&mut self, count: usize, entries: [u8; N]) {
        const { assert!(N <= LONGEST_PART) };
        self.0[..N].copy_from_slice(&entries);
        self.0 = &mut take(&mut self.0)[count.min(N)..];
    }
}
