//! What a tally shows: which bot of a pair is better, which is the best, and which are equal.

use super::plan::ArenaPlan;
use super::tally::Tally;

/// The chance that a sequential test ever names a winner among equal bots. It is also the chance
/// that it ever calls two bots equal that are a margin or more apart.
const RISK: f64 = 0.05;

/// Reads a tally by the sequential test if the plan has one, and else by the 95% intervals.
#[derive(Clone, Copy)]
pub(super) struct Verdicts<'a> {
    pub plan: &'a ArenaPlan,
    pub tally: &'a Tally,
}

impl Verdicts<'_> {
    /// Whether the sequential test has no more to find out.
    pub fn has_concluded(self) -> bool {
        let is_settled = |(bot, later)| self.better(bot, later).is_some() || self.equal(bot, later);
        self.plan.until_significant && (self.best().is_some() || self.pairs().all(is_settled))
    }

    /// The bot that is ahead of all its rivals.
    pub fn best(self) -> Option<usize> {
        let bots = 0..self.plan.bots.len();
        // Any one of the bots could be the one that is wrongly named.
        let risk = if self.plan.gauntlet { self.pair_risk() } else { RISK / bots.len() as f64 };
        bots.clone().find(|&bot| {
            let mut rivals = bots.clone().filter(|&other| self.are_rivals(bot, other));
            rivals.all(|other| self.is_ahead(bot, other, risk))
        })
    }

    /// The one of two bots that is ahead of the other.
    pub fn better(self, bot: usize, later: usize) -> Option<usize> {
        let mut orders = [(bot, later), (later, bot)].into_iter();
        Some(orders.find(|&(bot, other)| self.is_ahead(bot, other, self.pair_risk()))?.0)
    }

    pub fn equal(self, bot: usize, later: usize) -> bool {
        // A lead can lie beyond only one end of the margin, so the two ends do not share the risk.
        self.tally.pair(bot, later).equivalence.convinces(2.0 * self.pair_risk())
    }

    pub fn all_equal(self) -> bool {
        self.pairs().all(|(bot, later)| self.equal(bot, later))
    }

    fn is_ahead(self, bot: usize, other: usize, risk: f64) -> bool {
        let pair = self.tally.pair(bot.min(other), bot.max(other));
        if self.plan.until_significant {
            return if bot < other { pair.evidence } else { pair.evidence.reversed() }
                .convinces(risk);
        }
        let lead = pair.ratio.estimate().unwrap_or_default();
        if bot < other { lead.low > Some(0.0) } else { lead.high.is_some_and(|high| high < 0.0) }
    }

    /// The risk for one order of one pair.
    fn pair_risk(self) -> f64 {
        let bots = self.plan.bots.len();
        RISK / ((bots - 1) * if self.plan.gauntlet { 2 } else { bots }) as f64
    }

    /// The pairs that the arena is about.
    fn pairs(self) -> impl Iterator<Item = (usize, usize)> {
        let bots = self.plan.bots.len();
        let firsts = 0..if self.plan.gauntlet { 1 } else { bots };
        let pairs = firsts.flat_map(move |bot| (bot + 1..bots).map(move |later| (bot, later)));
        pairs.filter(move |&(bot, later)| self.are_rivals(bot, later))
    }

    /// A bot's namesakes are no rivals, unless it has no others.
    fn are_rivals(self, bot: usize, other: usize) -> bool {
        let bots = &self.plan.bots;
        bots[bot].name != bots[other].name
            || (bot != other && bots.iter().all(|each| each.name == bots[0].name))
    }
}
