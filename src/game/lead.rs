//! The lead, by which arenas, reviews, rewards and training all measure a seat.

use std::ops::{Div, Sub};

/// The mean of the other seats' strokes less a seat's `own`, where `seats` seats have `all` between
/// them. It is generic because rewards and training round at every step in `f32`.
#[inline]
pub(crate) fn lead<T>(own: T, all: T, seats: usize) -> T
where
    T: Copy + From<u8> + Sub<Output = T> + Div<Output = T>,
{
    (all - own) / T::from(seats.max(2) as u8 - 1) - own
}
