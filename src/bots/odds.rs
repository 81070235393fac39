//! Probabilities. They use only `+ − × ÷` and square roots, which every machine rounds alike.

use crate::rules::{Card, Counts};

/// A number for each card, the two markers included.
pub(super) type PerCard = [f32; 64];

/// How likely each card is to come from some unseen ones.
#[derive(Clone, Debug)]
pub(super) struct Odds {
    pub chances: PerCard,
    /// One bit for each card that may come.
    pub possible: u64,
    pub mean: f32,
    pub variance: f32,
}

impl Odds {
    pub fn new(counts: &Counts, values: &PerCard) -> Odds {
        let total = counts.total() as f32;
        let mut odds = Odds { chances: [0.0; _], possible: 0, mean: 0.0, variance: 0.0 };
        for (card, count) in counts.iter() {
            let (chance, value) = (f32::from(count) / total, values[card.index()]);
            odds.chances[card.index()] = chance;
            odds.possible |= 1 << card.index();
            odds.mean += chance * value;
            odds.variance += chance * value * value;
        }
        odds.variance = (odds.variance - odds.mean * odds.mean).max(0.0);
        odds
    }

    #[inline]
    pub fn of(&self, card: Card) -> f32 {
        self.chances[card.index()]
    }

    /// The mean of a number for each card.
    #[inline]
    pub fn average(&self, row: &[f32]) -> f32 {
        row.iter().zip(&self.chances).map(|(value, chance)| value * chance).sum()
    }
}

/// The chance that a normal variable with this mean and variance is above 0.
#[inline]
pub(super) fn chance_above_zero(mean: f32, variance: f32) -> f32 {
    // The logistic curve, with e^x as (1 + x/256)^256.
    let x = (1.702 * mean.abs() / (variance + 1e-3).sqrt()).min(30.0);
    let tail = 1.0 / (1.0 + (0..8).fold(1.0 + x / 256.0, |power, _| power * power));
    if mean > 0.0 { 1.0 - tail } else { tail }
}
