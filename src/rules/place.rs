//! Seats at the table, slots in a grid, and sets of each.

use std::fmt;
use std::hint::select_unpredictable;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use super::limits;
use super::slot_bytes::SlotBytes;

macro_rules! numbered {
    ($(#[$doc:meta])* $one:ident, $(#[$set_doc:meta])* $set:ident($bits:ty), $limit:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $one(u8);

        impl $one {
            /// The one with this number.
            ///
            /// # Panics
            ///
            /// If no game can have that number; see [`limits`].
            #[inline]
            pub const fn new(index: usize) -> $one {
                assert!(index < $limit);
                $one(index as u8)
            }

            /// Its number, from 0.
            #[inline]
            pub const fn index(self) -> usize {
                // The mask lets the compiler drop bounds checks.
                self.0 as usize & ($limit - 1)
            }
        }

        impl From<$one> for u32 {
            #[inline]
            fn from(one: $one) -> u32 {
                one.0.into()
            }
        }

        impl fmt::Display for $one {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        $(#[$set_doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $set($bits);

        impl $set {
            /// The empty set.
            pub const NONE: $set = $set(0);

            /// Those numbered below `count`.
            #[inline]
            pub const fn below(count: usize) -> $set {
                $set(((1u64 << count) - 1) as $bits)
            }

            /// The set of just this one.
            #[inline]
            pub const fn only(one: $one) -> $set {
                $set(1 << one.index())
            }

            /// Whether this one is in the set.
            #[inline]
            pub const fn contains(self, one: $one) -> bool {
                self.0 >> one.index() & 1 == 1
            }

            /// Whether the set is empty.
            #[inline]
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// The size of the set.
            #[inline]
            pub const fn len(self) -> usize {
                self.0.count_ones() as usize
            }

            /// The lowest in the set.
            #[inline]
            pub const fn first(self) -> Option<$one> {
                if self.0 == 0 { None } else { Some($one(self.0.trailing_zeros() as u8)) }
            }

            /// The set as bits, the lowest for number 0.
            #[inline]
            pub const fn bits(self) -> $bits {
                self.0
            }

            /// The members, lowest first.
            #[inline]
            pub fn iter(mut self) -> impl Iterator<Item = $one> + Clone {
                std::iter::from_fn(move || {
                    let first = self.first()?;
                    self.0 &= self.0 - 1;
                    Some(first)
                })
            }
        }

        impl FromIterator<$one> for $set {
            #[inline]
            fn from_iter<I: IntoIterator<Item = $one>>(members: I) -> $set {
                members.into_iter().fold($set::NONE, |set, one| set | $set::only(one))
            }
        }

        impl BitOr for $set {
            type Output = $set;

            #[inline]
            fn bitor(self, other: $set) -> $set {
                $set(self.0 | other.0)
            }
        }

        impl BitAnd for $set {
            type Output = $set;

            #[inline]
            fn bitand(self, other: $set) -> $set {
                $set(self.0 & other.0)
            }
        }

        impl Sub for $set {
            type Output = $set;

            #[inline]
            fn sub(self, other: $set) -> $set {
                $set(self.0 & !other.0)
            }
        }

        impl BitOrAssign for $set {
            #[inline]
            fn bitor_assign(&mut self, other: $set) {
                *self = *self | other;
            }
        }

        impl SubAssign for $set {
            #[inline]
            fn sub_assign(&mut self, other: $set) {
                *self = *self - other;
            }
        }

        /// The numbers with commas between, or "none".
        impl fmt::Display for $set {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let numbers: Vec<String> = self.iter().map(|one| one.to_string()).collect();
                f.write_str(&if numbers.is_empty() { "none".into() } else { numbers.join(", ") })
            }
        }
    };
}

numbered!(
    /// A place at the table. The next number is the seat to its left.
    Seat,
    /// A set of seats.
    ///
    /// ```
    /// use backnine::rules::{Seat, Seats};
    ///
    /// let others = Seats::below(4) - Seats::only(Seat::new(1));
    /// assert_eq!(others.to_string(), "0, 2, 3");
    /// assert_eq!(others.left_of(Seat::new(0)), Seat::new(2));
    /// ```
    Seats(u16),
    limits::SEATS
);

numbered!(
    /// A place in a grid, counted row by row.
    Slot,
    /// A set of slots.
    ///
    /// ```
    /// use backnine::rules::{Catalog, Slot};
    ///
    /// let rules = Catalog::built_in().find("play-nine")?;
    /// let column = rules.column_of(Slot::new(1));
    /// assert!(column.iter().eq([Slot::new(1), Slot::new(5)]));
    /// assert_eq!((rules.slots() - column).len(), 6);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    Slots(u32),
    limits::SLOTS
);

impl Slots {
    /// The reverse of [`Slots::bits`].
    #[inline]
    pub(super) fn from_bits(bits: u32) -> Slots {
        Slots(bits)
    }

    /// A byte for each slot: 1 for those in the set, and 0 for the others.
    #[inline(always)]
    pub(crate) fn flags(self) -> SlotBytes {
        SlotBytes::from_flags(self.0)
    }
}

impl Seats {
    /// The first of these seats to the left of `seat`; `seat` itself if there is no other.
    #[inline]
    pub fn left_of(self, seat: Seat) -> Seat {
        let later = self - Seats::below(seat.index() + 1);
        select_unpredictable(later.is_empty(), self, later).first().unwrap_or(seat)
    }

    /// Those of these seats that have the lowest key.
    pub fn lowest<K: Ord>(self, key: impl Fn(Seat) -> K) -> Seats {
        let lowest = self.iter().map(&key).min();
        self.iter().filter(|&seat| Some(key(seat)) == lowest).collect()
    }
}
