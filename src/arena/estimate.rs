//! Figures with 95% intervals, from independent samples.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::checkpoint::exact;
use crate::proto;

/// Fewer samples than this give no interval.
const MIN_SAMPLES: f64 = 3.0;
/// Fewer samples than this can all agree by chance, and then they give no interval either.
const MIN_AGREEING: f64 = 5.0;

/// A ratio of sums, such as strokes over holes. Samples may differ in size.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Ratio {
    /// Tables take turns, so how much they differ from each other is no part of the error.
    tables: BTreeMap<usize, Sums>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
struct Sums {
    #[serde(with = "exact")]
    samples: f64,
    #[serde(with = "exact")]
    top: f64,
    #[serde(with = "exact")]
    bottom: f64,
    #[serde(with = "exact")]
    top_top: f64,
    #[serde(with = "exact")]
    top_bottom: f64,
    #[serde(with = "exact")]
    bottom_bottom: f64,
}

impl Sums {
    fn of(top: f64, bottom: f64) -> Sums {
        let (top_top, top_bottom, bottom_bottom) = (top * top, top * bottom, bottom * bottom);
        Sums { samples: 1.0, top, bottom, top_top, top_bottom, bottom_bottom }
    }

    fn and(self, other: &Sums) -> Sums {
        Sums {
            samples: self.samples + other.samples,
            top: self.top + other.top,
            bottom: self.bottom + other.bottom,
            top_top: self.top_top + other.top_top,
            top_bottom: self.top_bottom + other.top_bottom,
            bottom_bottom: self.bottom_bottom + other.bottom_bottom,
        }
    }

    /// The variance of the sum of `top - ratio * bottom`.
    fn variance(&self, ratio: f64) -> f64 {
        let squares =
            self.top_top - 2.0 * ratio * self.top_bottom + ratio * ratio * self.bottom_bottom;
        let spread = squares - (self.top - ratio * self.bottom).powi(2) / self.samples;
        spread.max(0.0) * self.samples / (self.samples - 1.0)
    }
}

impl Ratio {
    /// A sample of no size, such as a deal with no finished hole, is left out.
    pub fn add(&mut self, table: usize, top: f64, bottom: f64) {
        if bottom > 0.0 {
            let sums = self.tables.entry(table).or_default();
            *sums = sums.and(&Sums::of(top, bottom));
        }
    }

    fn all(&self) -> Sums {
        self.tables.values().fold(Sums::default(), Sums::and)
    }

    /// The interval is Student's, with the delta method's variance.
    pub fn estimate(&self) -> Option<proto::Estimate> {
        let all = self.all();
        let value = (all.bottom > 0.0).then(|| all.top / all.bottom)?;
        // Until each table has a variance of its own, they count as one, which errs on the safe
        // side.
        let (variance, tables) = if self.tables.values().all(|table| table.samples > 1.0) {
            (self.tables.values().map(|table| table.variance(value)).sum(), self.tables.len())
        } else {
            (all.variance(value), 1)
        };
        let variance = variance / all.bottom.powi(2);
        let enough = all.samples >= if variance < 1e-12 { MIN_AGREEING } else { MIN_SAMPLES };
        let degrees = if enough { (all.samples - tables as f64) as u32 } else { 0 };
        Some(around(value, variance, degrees))
    }

    /// For a ratio between 0 and 1. As in Agresti and Coull's interval, two samples of nothing
    /// but wins and two of nothing but losses keep it honest when nearly all samples agree.
    pub fn share(&self) -> Option<proto::Estimate> {
        let (value, all) = (self.estimate()?.value, self.all());
        let (mut padded, size) = (self.clone(), all.bottom / all.samples);
        for top in [0.0, 0.0, size, size] {
            padded.add(*self.tables.keys().next()?, top, size);
        }
        let padded = padded.estimate()?;
        Some(proto::Estimate {
            value,
            low: padded.low.map(|low| low.max(0.0).min(value)),
            high: padded.high.map(|high| high.max(value).min(1.0)),
        })
    }
}

/// A figure whose variance was measured with this many degrees of freedom.
pub(super) fn around(value: f64, variance: f64, degrees: u32) -> proto::Estimate {
    let margin = (degrees > 0).then(|| student(degrees) * variance.sqrt());
    proto::Estimate { value, low: margin.map(|m| value - m), high: margin.map(|m| value + m) }
}

/// The 97.5th percentile of Student's t, to three decimals.
fn student(degrees: u32) -> f64 {
    const FEW: [f64; 5] = [12.706, 4.303, 3.182, 2.776, 2.571];
    // The Cornish-Fisher expansion in 1 / degrees.
    const TERMS: [f64; 5] = [1.959_964, 2.372_271, 2.822_499, 2.555_850, 1.589_534];
    let expansion = || TERMS.iter().rev().fold(0.0, |sum, term| sum / f64::from(degrees) + term);
    FEW.get(degrees as usize - 1).copied().unwrap_or_else(expansion)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_t_matches_the_printed_tables() {
        for (degrees, t) in [(1, 12.706), (6, 2.447), (10, 2.228), (30, 2.042), (1000, 1.962)] {
            assert!((student(degrees) - t).abs() < 0.001, "{degrees}: {}", student(degrees));
        }
    }

    #[test]
    fn equal_samples_give_the_textbook_interval_of_a_mean() {
        let mut ratio = Ratio::default();
        for top in [2.0, 4.0, 6.0, 8.0] {
            ratio.add(0, top, 2.0);
        }
        let estimate = ratio.estimate().unwrap();
        assert_eq!(estimate.value, 2.5);
        assert!((estimate.low.unwrap() - 0.446).abs() < 0.001, "{estimate:?}");
    }

    #[test]
    fn the_gap_between_tables_is_no_part_of_the_error() {
        let mut ratio = Ratio::default();
        (0..10).for_each(|deal| ratio.add(deal % 2, (deal % 2 * 40) as f64, 1.0));
        let exact = proto::Estimate { value: 20.0, low: Some(20.0), high: Some(20.0) };
        assert_eq!(ratio.estimate(), Some(exact));
    }

    #[test]
    fn one_sample_has_no_interval() {
        let mut ratio = Ratio::default();
        assert_eq!(ratio.estimate(), None);
        ratio.add(0, 3.0, 2.0);
        assert_eq!(ratio.estimate(), Some(proto::Estimate { value: 1.5, low: None, high: None }));
    }

    #[test]
    fn empty_samples_and_a_few_that_agree_give_no_interval() {
        let mut ratio = Ratio::default();
        (0..20).for_each(|_| ratio.add(0, 0.0, 0.0));
        for _ in 0..4 {
            ratio.add(0, 3.0, 2.0);
            assert_eq!(ratio.estimate().unwrap().low, None);
        }
    }

    #[test]
    fn a_clean_sweep_still_leaves_doubt() {
        let mut wins = Ratio::default();
        (0..20).for_each(|_| wins.add(0, 2.0, 2.0));
        let share = wins.share().unwrap();
        assert_eq!((share.value, share.high), (1.0, Some(1.0)));
        assert!((0.75..0.85).contains(&share.low.unwrap()), "{share:?}");
    }
}
