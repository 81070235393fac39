//! A test that may be looked at after every sample.
//!
//! If each difference is as likely to be negative as positive, then for any stake `s`,
//! `exp(s * sum - s² * squares / 2)` is a supermartingale (de la Peña, 1999), and so is a mean over
//! several stakes. By Ville's inequality, it ever reaches `1 / risk` with a chance of at most
//! `risk`. Seating is random, so the differences between equal bots are of that kind.

use serde::{Deserialize, Serialize};

use super::checkpoint::exact;

/// The stakes are 1/2, 1/4 and so on, for each stroke. Some stake suits any game and any lead.
const STAKES: i32 = 16;

/// The evidence that some differences tend to be positive.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Evidence {
    #[serde(with = "exact")]
    sum: f64,
    #[serde(with = "exact")]
    squares: f64,
}

impl Evidence {
    pub fn add(&mut self, difference: f64) {
        self.sum += difference;
        self.squares += difference * difference;
    }

    /// The evidence that they tend to be negative.
    pub fn reversed(self) -> Evidence {
        Evidence { sum: -self.sum, ..self }
    }

    /// Whether to believe it, at this risk of ever doing so wrongly.
    pub fn convinces(self, risk: f64) -> bool {
        let wealth = |power| {
            let stake = 0.5f64.powi(power);
            (stake * self.sum - stake * stake * self.squares / 2.0).exp()
        };
        self.sum > 0.0 && (1..=STAKES).map(wealth).sum::<f64>() * risk >= f64::from(STAKES)
    }
}

/// The evidence that a lead lies within a margin: two one-sided tests, which must both convince.
///
/// Differences need not be symmetric around the margin. Two versions of a bot may play alike on
/// nearly every deal, and far apart on the rest. So the test waits for [`MIN_DEALS`], and allows
/// for one difference of [`UNSEEN_STROKES`] that it has not met yet.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Equivalence {
    deals: u32,
    below_margin: Evidence,
    above_minus_margin: Evidence,
}

const MIN_DEALS: u32 = 100;
const UNSEEN_STROKES: f64 = 50.0;

impl Equivalence {
    /// `margin` is in strokes over the whole deal, as `difference` is.
    pub fn add(&mut self, difference: f64, margin: f64) {
        self.deals = self.deals.saturating_add(1);
        self.below_margin.add(margin - difference);
        self.above_minus_margin.add(margin + difference);
    }

    pub fn convinces(self, risk: f64) -> bool {
        let convinces = |side: Evidence| {
            Evidence { squares: side.squares + UNSEEN_STROKES.powi(2), ..side }.convinces(risk)
        };
        self.deals >= MIN_DEALS
            && convinces(self.below_margin)
            && convinces(self.above_minus_margin)
    }
}
