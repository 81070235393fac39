//! A test that may be looked at after every sample.
//!
//! If each difference is as likely to be negative as positive, then for any stake `s`,
//! `exp(s * sum - s² * squares / 2)` is a supermartingale (de la Peña, 1999), and so is a mean over
//! several stakes. By Ville's inequality, it ever reaches `1 / risk` with a chance of at most
//! `risk`. Seating is random, so the differences between equal bots are of that kind.

/// The stakes are 1/2, 1/4 and so on, for each stroke. Some stake suits any game and any lead.
const STAKES: i32 = 16;

/// The evidence that some differences tend to be positive.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    sum: f64,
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
