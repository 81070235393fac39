//! Elo ratings, from who finished ahead of whom: the Bradley-Terry model, with jackknife intervals.

use serde::{Deserialize, Serialize};

use super::estimate::around;
use crate::proto;

/// Deals are split into this many groups, and each group is left out in turn.
const GROUPS: usize = 23;
/// A bot that played in fewer groups than this gets no interval.
const MIN_GROUPS: usize = 5;
/// With fewer wins or fewer losses than this, leaving a group out shows too little of the doubt.
const FEW_RESULTS: f64 = 5.0;
const MEAN: f64 = 1500.0;

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Ratings {
    bots: usize,
    /// For each group, how often each bot finished ahead of each other. A tie is half for both.
    ahead: Vec<Vec<f64>>,
}

impl Ratings {
    pub fn new(bots: usize) -> Ratings {
        Ratings { bots, ahead: Vec::new() }
    }

    /// Notes where two bots, each given with its rank, finished in one match.
    pub fn add_ranks(&mut self, deal: u32, bot: (usize, u32), opponent: (usize, u32)) {
        self.add(deal, bot.0, opponent.0, 0.5 + f64::from(opponent.1.cmp(&bot.1) as i8) / 2.0);
    }

    /// `score` is 1 if `bot` finished ahead, 0 if `opponent` did, and a half for a tie.
    fn add(&mut self, deal: u32, bot: usize, opponent: usize, score: f64) {
        let group = deal as usize % GROUPS;
        if self.ahead.len() <= group {
            self.ahead.resize(group + 1, vec![0.0; self.bots * self.bots]);
        }
        self.ahead[group][bot * self.bots + opponent] += score;
        self.ahead[group][opponent * self.bots + bot] += 1.0 - score;
    }

    /// Whether its tables have the size that this many bots need.
    pub fn fits(&self, bots: usize) -> bool {
        self.bots == bots
            && self.ahead.len() <= GROUPS
            && self.ahead.iter().all(|group| group.len() == bots * bots)
    }

    /// A bot's wins and losses.
    fn record(&self, ahead: &[f64], bot: usize) -> (f64, f64) {
        let row = &ahead[bot * self.bots..][..self.bots];
        (row.iter().sum(), ahead[bot..].iter().step_by(self.bots).sum())
    }

    /// The variance that the model itself gives a bot with few wins or few losses; else 0.
    fn least_variance(&self, ahead: &[f64], bot: usize) -> f64 {
        let (won, lost) = self.record(ahead, bot);
        if won.min(lost) >= FEW_RESULTS {
            return 0.0;
        }
        // The rating is relative to a mean that includes it.
        let scale = 400.0 / std::f64::consts::LN_10 * (1.0 - 1.0 / self.bots as f64);
        scale * scale * (1.0 / (won + 0.5) + 1.0 / (lost + 0.5))
    }

    pub fn estimates(&self) -> Vec<proto::Estimate> {
        let cells = 0..self.bots * self.bots;
        let all: Vec<f64> =
            cells.map(|at| self.ahead.iter().map(|group| group[at]).sum()).collect();
        let without = |group: &Vec<f64>| {
            self.fit(&all.iter().zip(group).map(|(all, own)| all - own).collect::<Vec<_>>())
        };
        let fits: Vec<_> = self.ahead.iter().map(without).collect();
        let groups = fits.len() as f64;
        let estimate = |(bot, rating)| {
            let own = || fits.iter().map(|fit: &Vec<f64>| -> f64 { fit[bot] });
            let mean = own().sum::<f64>() / groups;
            let squares: f64 = own().map(|rating| (rating - mean).powi(2)).sum();
            let variance = (squares * (groups - 1.0) / groups).max(self.least_variance(&all, bot));
            let played = |group: &&Vec<f64>| self.record(group, bot) != (0.0, 0.0);
            let played = self.ahead.iter().filter(played).count();
            around(rating, variance, if played >= MIN_GROUPS { played as u32 - 1 } else { 0 })
        };
        self.fit(&all).into_iter().enumerate().map(estimate).collect()
    }

    /// Newman's iteration (2023). Each bot is given one tie, spread over all its opponents, so
    /// that a bot that never lost has a finite rating.
    fn fit(&self, ahead: &[f64]) -> Vec<f64> {
        let tie = 0.5 / (self.bots - 1) as f64;
        let mut strengths = vec![1.0f64; self.bots];
        for _ in 0..1000 {
            let mut change = 0.0f64;
            for bot in 0..self.bots {
                let (mut won, mut lost) = (0.0, 0.0);
                for other in (0..self.bots).filter(|&other| other != bot) {
                    let both = strengths[bot] + strengths[other];
                    won += (ahead[bot * self.bots + other] + tie) * strengths[other] / both;
                    lost += (ahead[other * self.bots + bot] + tie) / both;
                }
                change = change.max((won / lost / strengths[bot] - 1.0).abs());
                strengths[bot] = won / lost;
            }
            if change < 1e-6 {
                break;
            }
        }
        let ratings = strengths.iter().map(|strength| 400.0 * strength.log10());
        let mean = ratings.clone().sum::<f64>() / self.bots as f64;
        ratings.map(|rating| rating - mean + MEAN).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Dice;

    #[test]
    fn a_few_deals_give_no_interval_and_an_unbeaten_bot_a_wide_one() {
        let mut ratings = Ratings::new(3);
        (0..40).for_each(|deal| ratings.add(deal, 0, 1, 1.0));
        ratings.add(0, 1, 2, 1.0);
        let [unbeaten, _, once] = ratings.estimates()[..] else { panic!() };
        assert!(unbeaten.high() - unbeaten.value > 300.0, "{unbeaten:?}");
        assert_eq!(once.low, None);
    }

    #[test]
    fn ratings_and_their_intervals_recover_the_strengths_that_made_the_results() {
        let (truth, mut dice, mut covered) = ([1300.0, 1500.0, 1700.0], Dice::new(1), 0);
        for _ in 0..200 {
            let mut ratings = Ratings::new(3);
            for deal in 0..600 {
                let (bot, other) = (deal as usize % 3, (deal as usize + 1) % 3);
                let chance = 1.0 / (1.0 + 10f64.powf((truth[other] - truth[bot]) / 400.0));
                ratings.add(deal, bot, other, f64::from(dice.unit() < chance));
            }
            for (rating, truth) in ratings.estimates().iter().zip(truth) {
                covered += u32::from((rating.low.unwrap()..rating.high.unwrap()).contains(&truth));
            }
        }
        assert!((550..=590).contains(&covered), "{covered} of 600");
    }
}
