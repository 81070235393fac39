//! The lead, by which arenas, reviews and rewards all measure a seat.

use std::ops::{Div, Sub};

use crate::game::HoleScore;
use crate::rules::Seat;

/// The lead of each seat that finished a hole: the mean of the other seats' strokes, less its own.
pub fn leads(hole: &HoleScore) -> impl Iterator<Item = (Seat, f64)> {
    let all: f64 = hole.scores.iter().map(|score| f64::from(score.strokes)).sum();
    let seats = hole.scores.len();
    hole.scores.iter().map(move |score| (score.seat, lead(score.strokes.into(), all, seats)))
}

/// The lead of a seat with `own` strokes, where `seats` seats have `all` between them. It is
/// generic because rewards and training round at every step in `f32`.
#[inline]
pub(crate) fn lead<T>(own: T, all: T, seats: usize) -> T
where
    T: Copy + From<u8> + Sub<Output = T> + Div<Output = T>,
{
    (all - own) / T::from(seats.max(2) as u8 - 1) - own
}
