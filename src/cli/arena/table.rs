//! An arena's results, for people.

use std::time::Duration;

use indicatif::HumanCount;
use unicode_width::UnicodeWidthStr;

use super::StopReason;
use crate::proto::{ArenaBot, ArenaReport, Estimate};

pub(super) fn results(report: &ArenaReport, stop: StopReason) -> String {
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
    let luck = if report.luck_removed { ", with the luck of the cards taken out" } else { "" };
    format!(
        "{}\n\n{}\n{}\nIntervals are 95%. The lead is in strokes a hole{luck}.",
        heading(report, stop),
        aligned(&rows),
        verdict(report)
    )
}

fn heading(report: &ArenaReport, stop: StopReason) -> String {
    let seed = report.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
    let why = match stop {
        StopReason::Finished => "",
        StopReason::Significant => "\nStopped as soon as the sequential test could tell.",
        StopReason::Interrupted | StopReason::Failed => {
            "\nStopped early: these are the results so far."
        }
    };
    format!(
        "{}, {} seats: {} on {}{seed}\n{} in {:.2} s{why}",
        report.game,
        report.seats,
        counted(report.matches.into(), "match", "matches"),
        counted(report.deals.into(), "deal", "deals"),
        counted(report.decisions, "decision", "decisions"),
        report.seconds,
    )
}

fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(count), if count == 1 { one } else { many })
}

fn row(bot: &ArenaBot) -> Vec<String> {
    let wins = |wins: Estimate| {
        let [value, low, high] = [wins.value, wins.low(), wins.high()].map(|share| share * 100.0);
        format!("{value:.1}% ({low:.1} to {high:.1})")
    };
    let time = Duration::try_from_secs_f64(bot.ms_per_decision / 1000.0).unwrap_or_default();
    let decimals = usize::from(time >= Duration::from_micros(1));
    vec![
        bot.name.clone(),
        figure(bot.rating, 0),
        bot.win_rate.map_or("-".into(), wins),
        figure(bot.strokes_per_hole, 2),
        lead(bot.lead),
        if time.is_zero() { "-".into() } else { format!("{time:.decimals$?}") },
        HumanCount(bot.timeouts).to_string(),
        HumanCount(bot.illegal_moves).to_string(),
    ]
}

fn figure(estimate: Option<Estimate>, decimals: usize) -> String {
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
fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let cell = |(column, cell): (usize, &String)| {
        let gap = " ".repeat(width(column) - cell.width());
        if column == 0 { format!("{cell}{gap}") } else { format!("   {gap}{cell}") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>() + "\n").collect()
}

fn verdict(report: &ArenaReport) -> String {
    let best = report.best.and_then(|best| report.bots.get(best as usize));
    let alike = |bot: &ArenaBot| bot.lead.is_some_and(|lead| lead.low == lead.high);
    match (best, &report.bots[..]) {
        (Some(best), [_, _]) => format!("{} is better.", best.name),
        (Some(best), _) => format!("{} is the best.", best.name),
        (None, bots) if report.deals > 1 && bots.iter().all(alike) => {
            "The bots scored exactly alike on every deal.".into()
        }
        (None, _) => "Too close to call; more matches may tell.".into(),
    }
}

/// What would make a reader doubt the results.
pub(super) fn warnings(report: &ArenaReport) -> Vec<String> {
    let mut warnings = report.notices.clone();
    for ArenaBot { name, remembers_deals, memory_gain, forfeits, .. } in &report.bots {
        if *remembers_deals {
            warnings.push(format!(
                "{name} seems to remember deals: its lead is {} strokes a hole greater on those \
                 that it has met before. Do not trust these results; use --fresh-deals",
                figure(*memory_gain, 2)
            ));
        }
        if *forfeits > 0 {
            warnings.push(format!(
                "{name} forfeited {}, through timeouts or illegal moves. Strokes and leads count \
                 only finished holes. Try `backnine check-bot`, or a longer --decision-ms",
                counted((*forfeits).into(), "match", "matches")
            ));
        }
    }
    warnings
}
