//! Counts deals in the plan's order, and reports on them. All rotations of a deal are one sample.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::estimate::Ratio;
use super::plan::{ArenaPlan, EntrantKind};
use super::played::{Played, PlayedDeal, SeatResult};
use super::rating::Ratings;
use super::sequential::Evidence;
use crate::proto;

/// The chance that `until_significant` ever names a best bot among equals.
const RISK: f64 = 0.05;
/// The chance that a bot with no memory is ever said to remember deals.
const MEMORY_RISK: f64 = 0.001;

/// An arena's results so far.
pub struct ArenaResults {
    plan: Arc<ArenaPlan>,
    began: Instant,
    deals: u32,
    matches: u32,
    /// Deals that were played before their turn to be counted.
    early: BTreeMap<u32, PlayedDeal>,
    bots: Vec<BotTotals>,
    /// Keyed by the lower index, then the higher.
    pairs: BTreeMap<(usize, usize), Difference>,
    ratings: Option<Ratings>,
    /// The bot that the sequential test has found best.
    proven: Option<usize>,
    logs: Vec<proto::ArenaLog>,
    notices: Vec<String>,
}

#[derive(Clone, Default)]
struct BotTotals {
    /// Only the counts are filled in.
    counts: proto::ArenaBot,
    wins: Ratio,
    strokes: Ratio,
    lead: Ratio,
    memory: Difference,
    timed: u64,
    seconds: f64,
}

/// A difference in strokes a hole.
#[derive(Clone, Default)]
struct Difference {
    ratio: Ratio,
    evidence: Evidence,
}

impl ArenaResults {
    pub(crate) fn new(plan: Arc<ArenaPlan>) -> ArenaResults {
        let mut notices = Vec::new();
        for bot in plan.bots.iter().filter_map(|bot| bot.build(&plan)) {
            let notice = bot.notice();
            notices.extend(notice.filter(|notice| !notices.contains(notice)));
        }
        ArenaResults {
            began: Instant::now(),
            deals: 0,
            matches: 0,
            early: BTreeMap::new(),
            bots: vec![BotTotals::default(); plan.bots.len()],
            pairs: BTreeMap::new(),
            ratings: plan.is_round_robin().then(|| Ratings::new(plan.bots.len())),
            proven: None,
            logs: Vec::new(),
            notices,
            plan,
        }
    }

    /// Whether there is no more to play.
    pub fn is_over(&self) -> bool {
        self.deals == self.plan.deals() || self.proven.is_some()
    }

    /// The deals counted.
    pub(crate) fn deals(&self) -> u32 {
        self.deals
    }

    /// The matches counted.
    pub fn matches(&self) -> u32 {
        self.matches
    }

    /// The logs of the matches counted since the last call.
    pub fn take_logs(&mut self) -> Vec<proto::ArenaLog> {
        std::mem::take(&mut self.logs)
    }

    /// Whether logs of at least this many bytes wait to be taken.
    pub(crate) fn has_logs(&self, bytes: usize) -> bool {
        self.logs.iter().map(|log| log.file.len()).sum::<usize>() >= bytes
    }

    /// Takes deals in any order.
    pub(crate) fn add(&mut self, played: PlayedDeal) {
        self.early.insert(played.deal.number, played);
        while !self.is_over()
            && let Some(played) = self.early.remove(&self.deals)
        {
            self.count(played);
        }
    }

    fn count(&mut self, played: PlayedDeal) {
        let PlayedDeal { deal, matches } = &played;
        let results = |place: usize| {
            let seat = move |rotation| deal.seat(place, rotation);
            matches.iter().enumerate().map(move |(rotation, played)| &played.seats[seat(rotation)])
        };
        for (place, &bot) in deal.bots.iter().enumerate() {
            self.bots[bot].add(deal.table, results(place));
            if matches!(self.plan.bots[bot].kind, EntrantKind::Remote) && matches.len() > 1 {
                self.bots[bot].compare_rotations(deal.table, results(place));
            }
            for (other, &opponent) in deal.bots.iter().enumerate().filter(|&(_, &o)| o > bot) {
                let meetings = results(place).zip(results(other));
                let pair = self.pairs.entry((bot, opponent)).or_default();
                pair.add_meetings(deal.table, meetings.clone(), deal.bots.len());
                if let Some(ratings) = &mut self.ratings {
                    for (own, other) in meetings {
                        let score = 0.5 + f64::from(other.rank.cmp(&own.rank) as i8) / 2.0;
                        ratings.add(deal.number, bot, opponent, score);
                    }
                }
            }
        }
        self.deals += 1;
        self.matches += matches.len() as u32;
        if self.plan.until_significant {
            // Any one of the bots could be the one that is wrongly named.
            let risk = RISK / self.bots.len() as f64;
            self.proven = self.best(|pair, lower| {
                if lower { pair.evidence } else { pair.evidence.reversed() }.convinces(risk)
            });
        }
        let numbered = (self.plan.first_match(deal)..=u32::MAX).zip(played.matches);
        let log =
            |(number, played): (u32, Played)| Some(proto::ArenaLog { number, file: played.log? });
        self.logs.extend(numbered.filter_map(log));
    }

    /// The bot that is ahead of all its rivals. `ahead` is told whether the bot is the first of
    /// the pair. A bot's namesakes are no rivals, unless it has no others.
    fn best(&self, ahead: impl Fn(&Difference, bool) -> bool) -> Option<usize> {
        let bots = &self.plan.bots;
        let one_name = bots.iter().all(|bot| bot.name == bots[0].name);
        (0..bots.len()).find(|&bot| {
            let is_rival = |&other: &usize| {
                if one_name { other != bot } else { bots[other].name != bots[bot].name }
            };
            (0..bots.len()).filter(is_rival).all(|other| {
                let pair = self.pairs.get(&(bot.min(other), bot.max(other)));
                pair.is_some_and(|pair| ahead(pair, bot < other))
            })
        })
    }

    /// The results so far, without the seed.
    pub fn report(&self) -> proto::ArenaReport {
        let ratings = self.ratings.as_ref().map(Ratings::estimates).unwrap_or_default();
        let bot = |(index, totals): (usize, &BotTotals)| proto::ArenaBot {
            name: self.plan.bots[index].name.clone(),
            win_rate: totals.wins.share(),
            strokes_per_hole: totals.strokes.estimate(),
            lead: totals.lead.estimate(),
            rating: ratings.get(index).copied().filter(|_| totals.counts.matches > 0),
            memory_gain: totals.memory.ratio.estimate(),
            remembers_deals: totals.memory.evidence.convinces(MEMORY_RISK),
            ms_per_decision: totals.seconds * 1000.0 / totals.timed.max(1) as f64,
            ..totals.counts.clone()
        };
        let pair = |(&(bot, opponent), pair): (&(usize, usize), &Difference)| proto::ArenaPair {
            bot: Some(bot as u32),
            opponent: Some(opponent as u32),
            lead: pair.ratio.estimate(),
        };
        let outside_the_interval = |pair: &Difference, lower| {
            let lead = pair.ratio.estimate().unwrap_or_default();
            if lower { lead.low > Some(0.0) } else { lead.high.is_some_and(|high| high < 0.0) }
        };
        let best =
            if self.plan.until_significant { self.proven } else { self.best(outside_the_interval) };
        let mut notices = self.notices.clone();
        if self.plan.is_round_robin() && self.matches < self.plan.round() {
            let round = self.plan.round();
            notices.push(format!("not every table has played; one round takes {round} matches"));
        }
        proto::ArenaReport {
            game: self.plan.rules().name().into(),
            seats: self.plan.seats() as u32,
            matches: self.matches,
            deals: self.deals,
            decisions: self.bots.iter().map(|bot| bot.counts.decisions).sum(),
            seconds: self.began.elapsed().as_secs_f64(),
            seed: None,
            bots: self.bots.iter().enumerate().map(bot).collect(),
            pairs: self.pairs.iter().map(pair).collect(),
            best: best.map(|bot| bot as u32),
            luck_removed: self.plan.luck.is_some(),
            notices,
        }
    }

    /// The results with the seed, which gives away every card. Only for when no match still runs.
    pub fn last_report(&self) -> proto::ArenaReport {
        proto::ArenaReport { seed: Some(self.plan.seed), ..self.report() }
    }
}

impl BotTotals {
    fn add<'a>(&mut self, table: usize, results: impl Iterator<Item = &'a SeatResult>) {
        let (mut matches, mut wins, mut holes, mut strokes, mut lead) = (0, 0.0, 0, 0, 0.0);
        for result in results {
            matches += 1;
            wins += result.win;
            holes += result.holes;
            strokes += result.strokes;
            lead += result.lead - result.luck;
            self.timed += u64::from(result.timed);
            self.seconds += result.seconds;
            self.counts.decisions += u64::from(result.decisions);
            self.counts.timeouts += u64::from(result.timeouts);
            self.counts.illegal_moves += u64::from(result.illegal_moves);
            self.counts.capped_holes += u64::from(result.capped_holes);
            self.counts.forfeits += u32::from(result.forfeited);
        }
        self.counts.matches += matches;
        self.wins.add(table, wins, matches.into());
        self.strokes.add(table, strokes as f64, holes.into());
        self.lead.add(table, lead, holes.into());
    }

    /// Rotations are played one after another, so in the first there is nothing to remember. Luck
    /// stays in, since knowing the cards looks just like luck.
    fn compare_rotations<'a>(
        &mut self,
        table: usize,
        mut results: impl Iterator<Item = &'a SeatResult>,
    ) {
        if let (Some(first), Some(last)) = (results.next(), results.last()) {
            self.memory.add(
                table,
                last.lead - first.lead,
                f64::from(first.holes + last.holes) / 2.0,
            );
        }
    }
}

impl Difference {
    fn add(&mut self, table: usize, strokes: f64, holes: f64) {
        self.ratio.add(table, strokes, holes);
        self.evidence.add(strokes);
    }

    /// Adds how far one bot was ahead of another, over the matches of one deal.
    fn add_meetings<'a>(
        &mut self,
        table: usize,
        meetings: impl Iterator<Item = (&'a SeatResult, &'a SeatResult)>,
        seats: usize,
    ) {
        let (mut leads, mut holes) = (0.0, 0.0);
        for (own, other) in meetings.filter(|(own, other)| own.holes.min(other.holes) > 0) {
            // They differ in holes only if one of them forfeited.
            let shared = f64::from(own.holes.min(other.holes));
            let lead = |of: &SeatResult| (of.lead - of.luck) * (shared / f64::from(of.holes));
            leads += lead(own) - lead(other);
            holes += shared;
        }
        // Each lead is over the mean of the rest, which includes the other of the two.
        self.add(table, leads * (seats - 1) as f64 / seats as f64, holes);
    }
}
