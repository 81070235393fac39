//! A set of cards in any seats' grids.

use crate::rules::{Seat, Slot, Slots, limits};

/// The cards that a seat may choose among, by their seats and slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Targets {
    /// The grids' slots, one grid after another. [`limits::TARGETS`] makes them fit.
    bits: u128,
    /// The slots in a grid; 0 if the set is empty.
    size: u8,
}

const _: () = assert!(limits::TARGETS <= u128::BITS as usize);

impl Targets {
    /// These slots of each of these seats, whose grids have `size` slots.
    pub(super) fn new(size: usize, grids: impl Iterator<Item = (Seat, Slots)>) -> Targets {
        let placed = grids.map(|(seat, slots)| u128::from(slots.bits()) << (seat.index() * size));
        let bits = placed.fold(0, |all, grid| all | grid);
        Targets { bits, size: if bits == 0 { 0 } else { size as u8 } }
    }

    /// Whether this card is one of them.
    #[inline]
    pub fn contains(self, seat: Seat, slot: Slot) -> bool {
        let size = usize::from(self.size);
        let shifted = self.bits.checked_shr((seat.index() * size + slot.index()) as u32);
        slot.index() < size && shifted.is_some_and(|bits| bits & 1 == 1)
    }

    /// How many they are.
    #[inline]
    pub fn len(self) -> usize {
        if self.is_empty() { 0 } else { self.bits.count_ones() as usize }
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.size == 0
    }

    /// Each of them, in order of seat and then of slot.
    pub fn iter(self) -> impl Iterator<Item = (Seat, Slot)> + Clone {
        let (mut bits, size) = (self.bits, usize::from(self.size));
        std::iter::from_fn(move || {
            let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some((Seat::new(place / size), Slot::new(place % size)))
        })
    }
}
