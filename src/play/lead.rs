//! A hole's leads.

use crate::game::{HoleScore, lead};
use crate::rules::Seat;

/// The lead of each seat that finished a hole: the mean of the other seats' strokes, less its own.
pub fn leads(hole: &HoleScore) -> impl Iterator<Item = (Seat, f64)> {
    let all: f64 = hole.scores.iter().map(|score| f64::from(score.strokes)).sum();
    let seats = hole.scores.len();
    hole.scores.iter().map(move |score| (score.seat, lead(score.strokes.into(), all, seats)))
}
