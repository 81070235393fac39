//! An arena's results, for people.

use std::time::Duration;

use indicatif::HumanCount;
use unicode_width::UnicodeWidthStr;

use super::StopReason;
use crate::proto::{ArenaBot, ArenaPair, ArenaReport, Estimate};

pub(super) fn results(report: &ArenaReport, stop: StopReason, gauntlet: bool) -> String {
    let why = match stop {
        StopReason::Finished => None,
        StopReason::Significant | StopReason::Equal => {
            Some("Stopped as soon as the sequential test could tell.")
        }
        StopReason::Interrupted | StopReason::Failed => {
            Some("Stopped early: these are the results so far.")
        }
    };
    let mut lines = vec![heading(report)];
    lines.extend(why.map(String::from));
    lines.push(format!("\n{}", rows(report)));
    if gauntlet {
        lines.extend(report.pairs.iter().filter(|it| it.bot() == 0).map(|it| meeting(report, it)));
    }
    let is_told_by_pairs = gauntlet && report.best.is_none() && !report.equal && report.matches > 0;
    lines.extend((!is_told_by_pairs).then(|| verdict(report)));
    lines.extend(caveats(report));
    let luck = if report.luck_removed { ", with the luck of the cards taken out" } else { "" };
    lines.push(format!("Intervals are 95%. The lead is in strokes a hole{luck}."));
    lines.join("\n")
}

/// The figures, with no verdict.
pub(super) fn standings(report: &ArenaReport) -> String {
    format!("{}\n{}", heading(report), rows(report))
}

fn rows(report: &ArenaReport) -> String {
    let rated = report.bots.iter().any(|bot| bot.rating.is_some());
    let mut bots: Vec<_> = report.bots.iter().collect();
    let rating = |bot: &ArenaBot| bot.rating.map_or(f64::MIN, |rating| rating.value);
    bots.sort_by(|a, b| rating(b).total_cmp(&rating(a)));

    let titles = ["bot", "rating", "wins", "strokes/hole", "lead", "time", "timeouts", "illegal"];
    let mut rows = vec![titles.map(String::from).to_vec()];
    rows.extend(bots.into_iter().map(row));
    if !rated {
        rows.iter_mut().for_each(|row| drop(row.remove(1)));
    }
    aligned(&rows)
}

fn heading(report: &ArenaReport) -> String {
    let seed = report.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
    format!(
        "{}, {} seats: {} on {}{seed}\n{} in {:.2} s",
        report.game,
        report.seats,
        counted(report.matches.into(), "match", "matches"),
        counted(report.deals.into(), "deal", "deals"),
        counted(report.decisions, "decision", "decisions"),
        report.seconds,
    )
}

pub(in crate::cli) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(count), if count == 1 { one } else { many })
}

fn row(bot: &ArenaBot) -> Vec<String> {
    let time = Duration::try_from_secs_f64(bot.ms_per_decision / 1000.0).unwrap_or_default();
    let decimals = usize::from(time >= Duration::from_micros(1));
    vec![
        bot.name.clone(),
        figure(bot.rating, 0),
        percent(bot.win_rate),
        figure(bot.strokes_per_hole, 2),
        lead(bot.lead),
        if time.is_zero() { "-".into() } else { format!("{time:.decimals$?}") },
        HumanCount(bot.timeouts).to_string(),
        HumanCount(bot.illegal_moves).to_string(),
    ]
}

pub(in crate::cli) fn percent(share: Option<Estimate>) -> String {
    match share {
        Some(Estimate { value, low: Some(low), high: Some(high) }) => {
            format!("{:.1}% ({:.1} to {:.1})", value * 100.0, low * 100.0, high * 100.0)
        }
        Some(Estimate { value, .. }) => format!("{:.1}%", value * 100.0),
        None => "-".into(),
    }
}

pub(in crate::cli) fn figure(estimate: Option<Estimate>, decimals: usize) -> String {
    match estimate {
        Some(Estimate { value, high: Some(high), .. }) => {
            format!("{value:.decimals$} ± {:.decimals$}", high - value)
        }
        Some(Estimate { value, .. }) => format!("{value:.decimals$}"),
        None => "-".into(),
    }
}

pub(super) fn lead(lead: Option<Estimate>) -> String {
    let sign = if lead.is_some_and(|lead| lead.value > 0.0) { "+" } else { "" };
    format!("{sign}{}", figure(lead, 2))
}

/// The first column to the left, and the others to the right.
pub(in crate::cli) fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let cell = |(column, cell): (usize, &String)| {
        let gap = " ".repeat(width(column) - cell.width());
        if column == 0 { format!("{cell}{gap}") } else { format!("   {gap}{cell}") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>() + "\n").collect()
}

fn verdict(report: &ArenaReport) -> String {
    let best = report.best.and_then(|best| report.bots.get(best as usize));
    let has_interval = |bot: &ArenaBot| bot.lead.is_some_and(|lead| lead.low.is_some());
    let alike = |bot: &ArenaBot| bot.lead.is_some_and(|lead| lead.low == lead.high);
    match (best, &report.bots[..]) {
        (Some(best), [_, _]) => format!("{} is better.", best.name),
        (Some(best), _) => format!("{} is the best.", best.name),
        _ if report.equal => "The bots are equal: every lead is within the margin.".into(),
        _ if report.concluded => {
            "No one bot is the best; the leaders are within the margin.".into()
        }
        (None, bots) if !bots.iter().all(has_interval) => {
            "Too few deals were finished to tell.".into()
        }
        (None, bots) if bots.iter().all(alike) => {
            "The bots scored exactly alike on every deal.".into()
        }
        (None, _) => "Too close to call; more matches may tell.".into(),
    }
}

/// How the first bot of a gauntlet did against another.
fn meeting(report: &ArenaReport, pair: &ArenaPair) -> String {
    let name = |bot: u32| report.bots.get(bot as usize).map_or("", |bot| &bot.name);
    let finding = match pair.better {
        Some(better) => format!("{} is better", name(better)),
        None if pair.equal => "equal, within the margin".into(),
        None => "too close to call".into(),
    };
    format!(
        "{} against {}: {}; {finding}.",
        name(pair.bot()),
        name(pair.opponent()),
        lead(pair.lead)
    )
}

/// What the verdict leaves out.
pub(super) fn caveats(report: &ArenaReport) -> Vec<String> {
    let forfeits = |bot: &ArenaBot| {
        format!(
            "{} forfeited {} of {}, by timeouts, illegal moves or crashes. Strokes and leads count \
             only finished holes. Try `backnine check-bot`, or a longer --decision-ms.",
            bot.name,
            counted(bot.forfeits.into(), "match", "matches"),
            HumanCount(bot.matches.into()),
        )
    };
    let mut caveats: Vec<_> =
        report.bots.iter().filter(|bot| bot.forfeits > 0).map(forfeits).collect();
    let capped = report.bots.iter().filter(|bot| bot.capped_holes > 0);
    let capped: Vec<_> =
        capped.map(|bot| format!("{} for {}", HumanCount(bot.capped_holes), bot.name)).collect();
    if !capped.is_empty() {
        caveats.push(format!(
            "Holes that ended at the turn cap (hole.max_turns): {}.",
            capped.join(", ")
        ));
    }
    caveats
}

/// What would make a reader doubt the results.
pub(super) fn warnings(report: &ArenaReport) -> Vec<String> {
    let remembers = |bot: &ArenaBot| {
        format!(
            "{} seems to remember deals: its lead is {} strokes a hole greater on those that it has \
             met before. Do not trust these results; use --fresh-deals",
            bot.name,
            figure(bot.memory_gain, 2)
        )
    };
    let remembering = report.bots.iter().filter(|bot| bot.remembers_deals);
    report.notices.iter().cloned().chain(remembering.map(remembers)).collect()
}
