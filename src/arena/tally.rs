//! The sums over the deals that have been counted. All rotations of a deal are one sample.

use serde::{Deserialize, Serialize};

use super::checkpoint::exact;
use super::estimate::Ratio;
use super::plan::{ArenaPlan, EntrantKind};
use super::played::{PlayedDeal, SeatResult};
use super::rating::Ratings;
use super::sequential::{Equivalence, Evidence};

/// All that an arena keeps of its deals, and so all that it needs to go on after an interruption.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Tally {
    pub deals: u32,
    pub matches: u32,
    pub bots: Vec<BotTotals>,
    /// For each bot, how far each earlier bot was ahead of it.
    pairs: Vec<Vec<Difference>>,
    /// Only in a round robin.
    pub ratings: Option<Ratings>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct BotTotals {
    pub matches: u32,
    pub forfeits: u32,
    pub decisions: u64,
    pub timeouts: u64,
    pub illegal_moves: u64,
    pub capped_holes: u64,
    pub wins: Ratio,
    pub strokes: Ratio,
    pub lead: Ratio,
    pub memory: Difference,
    /// The decisions that were timed, which took `seconds` in all.
    pub timed: u64,
    #[serde(with = "exact")]
    pub seconds: f64,
}

/// A difference in strokes a hole.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Difference {
    /// The two bots have shared a table.
    pub met: bool,
    pub ratio: Ratio,
    pub evidence: Evidence,
    pub equivalence: Equivalence,
}

impl Tally {
    pub fn new(plan: &ArenaPlan) -> Tally {
        let bots = plan.bots.len();
        Tally {
            deals: 0,
            matches: 0,
            bots: vec![BotTotals::default(); bots],
            pairs: (0..bots).map(|earlier| vec![Difference::default(); earlier]).collect(),
            ratings: plan.is_round_robin().then(|| Ratings::new(bots)),
        }
    }

    /// Whether counting can go on from it. A tally that was read may hold anything.
    pub fn fits(&self, plan: &ArenaPlan) -> bool {
        let is_sound = |bot: &BotTotals| {
            let counts =
                [bot.decisions, bot.timeouts, bot.illegal_moves, bot.capped_holes, bot.timed];
            bot.matches.max(bot.forfeits) <= self.matches && counts.iter().all(|&n| n < 1 << 56)
        };
        let bots = plan.bots.len();
        self.bots.len() == bots
            && self.bots.iter().all(is_sound)
            && self.pairs.iter().map(Vec::len).eq(0..bots)
            && self.ratings.as_ref().is_none_or(|ratings| ratings.fits(bots))
    }

    /// How far `bot` was ahead of `later`, which has the greater index.
    pub fn pair(&self, bot: usize, later: usize) -> &Difference {
        &self.pairs[later][bot]
    }

    pub fn count(&mut self, plan: &ArenaPlan, PlayedDeal { deal, matches }: &PlayedDeal) {
        let results = |place: usize| {
            let seat = move |rotation| deal.seat(place, rotation);
            matches.iter().enumerate().map(move |(rotation, played)| &played.seats[seat(rotation)])
        };
        for (place, &bot) in deal.bots.iter().enumerate() {
            self.bots[bot].add(deal.table, results(place));
            if matches!(plan.bots[bot].kind, EntrantKind::Remote) && matches.len() > 1 {
                self.bots[bot].compare_rotations(deal.table, results(place));
            }
            for (other, &opponent) in deal.bots.iter().enumerate().filter(|&(_, &o)| o > bot) {
                let meetings = results(place).zip(results(other));
                let pair = &mut self.pairs[opponent][bot];
                pair.add_meetings(deal.table, meetings.clone(), deal.bots.len(), plan.margin);
                if let Some(ratings) = &mut self.ratings {
                    for (own, other) in meetings {
                        ratings.add_ranks(deal.number, (bot, own.rank), (opponent, other.rank));
                    }
                }
            }
        }
        self.deals += 1;
        self.matches += matches.len() as u32;
    }
}

impl BotTotals {
    fn add<'a>(&mut self, table: usize, results: impl Iterator<Item = &'a SeatResult>) {
        let (mut matches, mut wins, mut holes, mut strokes, mut lead) = (0u32, 0.0, 0, 0, 0.0);
        for result in results {
            matches += 1;
            wins += result.win;
            holes += result.holes;
            strokes += result.strokes;
            lead += result.lead - result.luck;
            self.timed += u64::from(result.timed);
            self.seconds += result.seconds;
            self.decisions += u64::from(result.decisions);
            self.timeouts += u64::from(result.timeouts);
            self.illegal_moves += u64::from(result.illegal_moves);
            self.capped_holes += u64::from(result.capped_holes);
            self.forfeits += u32::from(result.forfeited);
        }
        self.matches += matches;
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
        margin: f64,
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
        let strokes = leads * (seats - 1) as f64 / seats as f64;
        self.add(table, strokes, holes);
        self.met = true;
        if margin > 0.0 && holes > 0.0 {
            self.equivalence.add(strokes, margin * holes);
        }
    }
}
