//! Counts deals in the plan's order, and reports on them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::checkpoint::Checkpoint;
use super::plan::ArenaPlan;
use super::played::{Played, PlayedDeal};
use super::rating::Ratings;
use super::tally::{BotTotals, Tally};
use super::verdict::Verdicts;
use crate::proto;

/// The chance that a bot with no memory is ever said to remember deals.
const MEMORY_RISK: f64 = 0.001;

/// An arena's results so far.
pub struct ArenaResults {
    plan: Arc<ArenaPlan>,
    began: Instant,
    tally: Tally,
    /// Deals that were played before their turn to be counted.
    early: BTreeMap<u32, PlayedDeal>,
    /// The sequential test has ended the arena.
    concluded: bool,
    logs: Vec<proto::ArenaLog>,
    notices: Vec<String>,
}

impl ArenaResults {
    /// Starts from the plan's checkpoint, if it has one.
    pub(crate) fn new(plan: Arc<ArenaPlan>) -> ArenaResults {
        let mut notices = Vec::new();
        for bot in plan.bots.iter().filter_map(|bot| bot.build(&plan)) {
            let notice = bot.notice();
            notices.extend(notice.filter(|notice| !notices.contains(notice)));
        }
        let tally = plan.resumed.as_ref().map_or_else(|| Tally::new(&plan), |it| it.tally.clone());
        ArenaResults {
            began: Instant::now(),
            concluded: Verdicts { plan: &plan, tally: &tally }.has_concluded(),
            tally,
            early: BTreeMap::new(),
            logs: Vec::new(),
            notices,
            plan,
        }
    }

    /// Whether there is no more to play.
    pub fn is_over(&self) -> bool {
        self.tally.deals == self.plan.deals() || self.concluded
    }

    /// The deals counted.
    pub(crate) fn deals(&self) -> u32 {
        self.tally.deals
    }

    /// The matches counted.
    pub fn matches(&self) -> u32 {
        self.tally.matches
    }

    /// The logs of the matches counted since the last call.
    pub fn take_logs(&mut self) -> Vec<proto::ArenaLog> {
        std::mem::take(&mut self.logs)
    }

    /// Whether logs of at least this many bytes wait to be taken.
    pub(crate) fn has_logs(&self, bytes: usize) -> bool {
        self.logs.iter().map(|log| log.file.len()).sum::<usize>() >= bytes
    }

    /// The results so far, for a request's `resume_from`.
    pub fn checkpoint(&self) -> Vec<u8> {
        Checkpoint::write(&self.plan, self.seconds(), self.tally.clone())
    }

    /// Takes deals in any order.
    pub(crate) fn add(&mut self, played: PlayedDeal) {
        self.early.insert(played.deal.number, played);
        while !self.is_over()
            && let Some(played) = self.early.remove(&self.tally.deals)
        {
            self.tally.count(&self.plan, &played);
            self.concluded = self.verdicts().has_concluded();
            let numbered = (self.plan.first_match(&played.deal)..=u32::MAX).zip(played.matches);
            let log = |(number, played): (u32, Played)| {
                Some(proto::ArenaLog { number, file: played.log? })
            };
            self.logs.extend(numbered.filter_map(log));
        }
    }

    /// The results so far, without the seed.
    pub fn report(&self) -> proto::ArenaReport {
        let (plan, tally, verdicts) = (&self.plan, &self.tally, self.verdicts());
        let ratings = tally.ratings.as_ref().map(Ratings::estimates).unwrap_or_default();
        let bot = |(index, totals): (usize, &BotTotals)| proto::ArenaBot {
            name: plan.bots[index].name.clone(),
            matches: totals.matches,
            win_rate: totals.wins.share(),
            strokes_per_hole: totals.strokes.estimate(),
            lead: totals.lead.estimate(),
            rating: ratings.get(index).copied().filter(|_| totals.matches > 0),
            memory_gain: totals.memory.ratio.estimate(),
            remembers_deals: totals.memory.evidence.convinces(MEMORY_RISK),
            decisions: totals.decisions,
            ms_per_decision: totals.seconds * 1000.0 / totals.timed.max(1) as f64,
            timeouts: totals.timeouts,
            illegal_moves: totals.illegal_moves,
            forfeits: totals.forfeits,
            capped_holes: totals.capped_holes,
        };
        let pair = |(bot, later): (usize, usize)| {
            let pair = tally.pair(bot, later);
            pair.met.then(|| proto::ArenaPair {
                bot: Some(bot as u32),
                opponent: Some(later as u32),
                lead: pair.ratio.estimate(),
                better: verdicts.better(bot, later).map(|bot| bot as u32),
                equal: verdicts.equal(bot, later),
            })
        };
        let bots = plan.bots.len();
        let pairs = (0..bots).flat_map(|bot| (bot + 1..bots).map(move |later| (bot, later)));
        let mut notices = self.notices.clone();
        if plan.is_round_robin() && tally.matches < plan.round() {
            let round = plan.round();
            notices.push(format!("not every table has played; one round takes {round} matches"));
        }
        let best = verdicts.best();
        proto::ArenaReport {
            game: plan.rules().name().into(),
            seats: plan.seats() as u32,
            matches: tally.matches,
            deals: tally.deals,
            decisions: tally.bots.iter().map(|bot| bot.decisions).sum(),
            seconds: self.seconds(),
            seed: None,
            bots: tally.bots.iter().enumerate().map(bot).collect(),
            pairs: pairs.filter_map(pair).collect(),
            best: best.map(|bot| bot as u32),
            luck_removed: plan.luck.is_some(),
            notices,
            equal: best.is_none() && verdicts.all_equal(),
            concluded: self.concluded,
        }
    }

    /// The results with the seed, which gives away every card. Only for when no match still runs.
    pub fn last_report(&self) -> proto::ArenaReport {
        proto::ArenaReport { seed: Some(self.plan.seed), ..self.report() }
    }

    fn verdicts(&self) -> Verdicts<'_> {
        Verdicts { plan: &self.plan, tally: &self.tally }
    }

    fn seconds(&self) -> f64 {
        self.plan.resumed.as_ref().map_or(0.0, |it| it.seconds) + self.began.elapsed().as_secs_f64()
    }
}
