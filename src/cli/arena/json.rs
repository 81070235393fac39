//! An arena's results as JSON. Scripts rely on these keys.

use serde::Serialize;

use super::Stop;
use crate::proto;

/// `[low, high]`, or null with too few deals to tell.
type Interval = Option<[f64; 2]>;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    game: &'a str,
    seats: u32,
    matches: u32,
    deals: u32,
    decisions: u64,
    seconds: f64,
    seed: Option<u64>,
    stopped: Stop,
    luck_removed: bool,
    best: Option<u32>,
    bots: Vec<Bot<'a>>,
    pairs: Vec<Pair>,
}

#[derive(Serialize)]
struct Bot<'a> {
    name: &'a str,
    matches: u32,
    strokes_per_hole: Option<f64>,
    strokes_per_hole_ci95: Interval,
    win_rate: Option<f64>,
    win_rate_ci95: Interval,
    lead: Option<f64>,
    lead_ci95: Interval,
    rating: Option<f64>,
    rating_ci95: Interval,
    memory_gain: Option<f64>,
    memory_gain_ci95: Interval,
    remembers_deals: bool,
    decisions: u64,
    ms_per_decision: f64,
    timeouts: u64,
    illegal_moves: u64,
    forfeits: u32,
    capped_holes: u64,
}

#[derive(Serialize)]
struct Pair {
    bot: u32,
    opponent: u32,
    lead: Option<f64>,
    lead_ci95: Interval,
}

fn value(estimate: Option<proto::Estimate>) -> Option<f64> {
    Some(estimate?.value)
}

fn interval(estimate: Option<proto::Estimate>) -> Interval {
    Some([estimate?.low?, estimate?.high?])
}

impl Report<'_> {
    pub fn new(report: &proto::ArenaReport, stopped: Stop) -> Report<'_> {
        let pair = |pair: &proto::ArenaPair| Pair {
            bot: pair.bot(),
            opponent: pair.opponent(),
            lead: value(pair.lead),
            lead_ci95: interval(pair.lead),
        };
        Report {
            game: &report.game,
            seats: report.seats,
            matches: report.matches,
            deals: report.deals,
            decisions: report.decisions,
            seconds: report.seconds,
            seed: report.seed,
            stopped,
            luck_removed: report.luck_removed,
            best: report.best,
            bots: report.bots.iter().map(Bot::new).collect(),
            pairs: report.pairs.iter().map(pair).collect(),
        }
    }
}

impl Bot<'_> {
    fn new(bot: &proto::ArenaBot) -> Bot<'_> {
        Bot {
            name: &bot.name,
            matches: bot.matches,
            strokes_per_hole: value(bot.strokes_per_hole),
            strokes_per_hole_ci95: interval(bot.strokes_per_hole),
            win_rate: value(bot.win_rate),
            win_rate_ci95: interval(bot.win_rate),
            lead: value(bot.lead),
            lead_ci95: interval(bot.lead),
            rating: value(bot.rating),
            rating_ci95: interval(bot.rating),
            memory_gain: value(bot.memory_gain),
            memory_gain_ci95: interval(bot.memory_gain),
            remembers_deals: bot.remembers_deals,
            decisions: bot.decisions,
            ms_per_decision: bot.ms_per_decision,
            timeouts: bot.timeouts,
            illegal_moves: bot.illegal_moves,
            forfeits: bot.forfeits,
            capped_holes: bot.capped_holes,
        }
    }
}
