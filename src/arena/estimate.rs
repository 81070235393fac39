//! Figures with 95% intervals, from independent samples.

use crate::proto;

/// A ratio of sums, such as strokes over holes. Samples may differ in size.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ratio {
    samples: u32,
    top: f64,
    bottom: f64,
    top_top: f64,
    top_bottom: f64,
    bottom_bottom: f64,
}

impl Ratio {
    pub fn add(&mut self, top: f64, bottom: f64) {
        self.samples += 1;
        self.top += top;
        self.bottom += bottom;
        self.top_top += top * top;
        self.top_bottom += top * bottom;
        self.bottom_bottom += bottom * bottom;
    }

    /// The interval is Student's, with the delta method's variance.
    pub fn estimate(&self) -> Option<proto::Estimate> {
        (self.bottom > 0.0).then(|| {
            let (value, samples) = (self.top / self.bottom, f64::from(self.samples));
            let squares =
                self.top_top - 2.0 * value * self.top_bottom + value * value * self.bottom_bottom;
            let variance = squares.max(0.0) * samples / (samples - 1.0) / self.bottom.powi(2);
            around(value, variance, self.samples)
        })
    }

    /// For a ratio between 0 and 1. As in Agresti and Coull's interval, two samples of nothing
    /// but wins and two of nothing but losses keep it honest when nearly all samples agree.
    pub fn share(&self) -> Option<proto::Estimate> {
        let value = self.estimate()?.value;
        let (mut padded, size) = (*self, self.bottom / f64::from(self.samples));
        for top in [0.0, 0.0, size, size] {
            padded.add(top, size);
        }
        let padded = padded.estimate()?;
        Some(proto::Estimate {
            value,
            low: padded.low.map(|low| low.clamp(0.0, value)),
            high: padded.high.map(|high| high.clamp(value, 1.0)),
        })
    }
}

/// A figure whose variance was measured from this many samples.
pub(super) fn around(value: f64, variance: f64, samples: u32) -> proto::Estimate {
    let margin = (samples > 1).then(|| student(samples - 1) * variance.sqrt());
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
            ratio.add(top, 2.0);
        }
        let estimate = ratio.estimate().unwrap();
        assert_eq!(estimate.value, 2.5);
        assert!((estimate.low.unwrap() - 0.446).abs() < 0.001, "{estimate:?}");
    }

    #[test]
    fn one_sample_has_no_interval() {
        let mut ratio = Ratio::default();
        assert_eq!(ratio.estimate(), None);
        ratio.add(3.0, 2.0);
        assert_eq!(ratio.estimate(), Some(proto::Estimate { value: 1.5, low: None, high: None }));
    }

    #[test]
    fn a_clean_sweep_still_leaves_doubt() {
        let mut wins = Ratio::default();
        (0..20).for_each(|_| wins.add(2.0, 2.0));
        let share = wins.share().unwrap();
        assert_eq!((share.value, share.high), (1.0, Some(1.0)));
        assert!((0.75..0.85).contains(&share.low.unwrap()), "{share:?}");
    }
}
