//! An arena's results as JSON. Scripts rely on these keys.

use serde::Serialize;

use super::StopReason;
use crate::proto;

/// `[low, high]`, or null with too few deals to tell.
type IntervalJson = Option<[f64; 2]>;

#[derive(Serialize)]
pub(super) struct ReportJson<'a> {
    game: &'a str,
    seats: u32,
    matches: u32,
    deals: u32,
    decisions: u64,
    seconds: f64,
    seed: Option<u64>,
    stopped: StopReason,
    luck_removed: bool,
    best: Option<u32>,
    bots: Vec<BotJson<'a>>,
    pairs: Vec<PairJson>,
}

#[derive(Serialize)]
struct BotJson<'a> {
    name: &'a str,
    matches: u32,
    strokes_per_hole: Option<f64>,
    strokes_per_hole_ci95: IntervalJson,
    win_rate: Option<f64>,
    win_rate_ci95: IntervalJson,
    lead: Option<f64>,
    lead_ci95: IntervalJson,
    rating: Option<f64>,
    rating_ci95: IntervalJson,
    memory_gain: Option<f64>,
    memory_gain_ci95: IntervalJson,
    remembers_deals: bool,
    decisions: u64,
    ms_per_decision: f64,
    timeouts: u64,
    illegal_moves: u64,
    forfeits: u32,
    capped_holes: u64,
}

#[derive(Serialize)]
struct PairJson {
    bot: u32,
    opponent: u32,
    lead: Option<f64>,
    lead_ci95: IntervalJson,
    better: Option<u32>,
    equal: bool,
}

pub(in crate::cli) fn value(estimate: Option<proto::Estimate>) -> Option<f64> {
    Some(estimate?.value)
}

pub(in crate::cli) fn interval(estimate: Option<proto::Estimate>) -> IntervalJson {
    Some([estimate?.low?, estimate?.high?])
}

impl ReportJson<'_> {
    pub fn new(report: &proto::ArenaReport, stopped: StopReason) -> ReportJson<'_> {
        let pair = |pair: &proto::ArenaPair| PairJson {
            bot: pair.bot(),
            opponent: pair.opponent(),
            lead: value(pair.lead),
            lead_ci95: interval(pair.lead),
            better: pair.better,
            equal: pair.equal,
        };
        ReportJson {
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
            bots: report.bots.iter().map(BotJson::new).collect(),
            pairs: report.pairs.iter().map(pair).collect(),
        }
    }
}

impl BotJson<'_> {
    fn new(bot: &proto::ArenaBot) -> BotJson<'_> {
        BotJson {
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
