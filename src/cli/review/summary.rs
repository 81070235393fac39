//! `review` of many logs: one player's mistakes, by kind.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use serde_json::json;

use super::{NO_WEIGHTS, ReviewArgs};
use crate::cli::arena::table::{aligned, counted};
use crate::cli::{log_arg, plain, weights_arg};
use crate::review::{CostSummary, Mistake, MistakeKind};
use crate::rules::{Seat, printable};
use crate::tools::loaded_log::LoadedLog;

/// The mistakes that are shown.
const SHOWN: usize = 5;
/// The most players that an error names.
const NAMED: usize = 20;

pub(super) fn run(args: &ReviewArgs) -> Result<()> {
    let paths = log_arg::expand(&args.logs)?;
    if let Some(path) = &args.weights {
        weights_arg::read(path)?.register();
    }
    let keep = SHOWN.max(args.worst as usize);
    let (mut summary, mut players) = (CostSummary::default(), BTreeSet::new());
    for batch in Vec::from_iter(paths.iter().enumerate()).chunks(log_arg::BATCH) {
        let reviewed = batch.par_iter().map(|&(number, path)| review_log(args, number, path, keep));
        let (names, summaries): (Vec<_>, Vec<_>) = reviewed.collect::<Result<_>>()?;
        players.extend(names.into_iter().flatten());
        summary.extend(summaries, keep);
    }
    let whose = match (&args.player, args.seat) {
        (Some(name), _) => name.clone(),
        (None, Some(seat)) => format!("seat {seat}"),
        (None, None) => "all players".into(),
    };
    if summary.matches == 0 {
        let names: Vec<_> = players.iter().take(NAMED).map(|name| format!("{name:?}")).collect();
        bail!("no log has a move by {whose}; the players are {}", names.join(", "));
    }
    if summary.untrained {
        eprintln!("{NO_WEIGHTS}");
    }
    if let Some(file) = &args.save {
        let saved = summary.worst.iter().take(args.worst as usize);
        let text: String =
            saved.map(|it| format!("# {}\n{}\n", describe(it, &paths), it.position)).collect();
        std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
    }
    let mut kinds =
        Vec::from_iter(summary.kinds.iter().map(|(&kind, &(count, cost))| (kind, count, cost)));
    kinds.sort_by(|a, b| b.2.total_cmp(&a.2));
    let text = if args.json {
        as_json(args, &summary, &kinds, &paths)
    } else {
        plain(&as_text(&printable(&whose), &summary, &kinds, &paths))
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

/// The names of a log's players, and the summary of those that were asked for.
fn review_log(
    args: &ReviewArgs,
    number: usize,
    path: &Path,
    keep: usize,
) -> Result<(Vec<String>, CostSummary)> {
    let file = log_arg::read(path)?;
    let loaded = LoadedLog::new(&file, log_arg::name(path))?;
    let names: Vec<_> = file.log.players().into_iter().map(|player| player.name).collect();
    let is_wanted = |seat: Seat, player: &str| {
        args.player.as_ref().is_none_or(|name| player == name)
            && args.seat.is_none_or(|asked| asked == u32::from(seat))
    };
    let summary = CostSummary::of(&file.log, number, is_wanted, keep);
    Ok((names, summary.map_err(|mismatch| loaded.error(mismatch))?))
}

/// A kind, how often it was made, and what that cost.
type KindRow = (MistakeKind, usize, f64);

fn per_hole(summary: &CostSummary, cost: f64) -> f64 {
    cost / summary.holes.max(1) as f64
}

fn describe(Mistake { log, seq, played, best, cost, .. }: &Mistake, paths: &[PathBuf]) -> String {
    let file = printable(&log_arg::name(&paths[*log]));
    format!("{cost:.2} for {played}; best was {best} ({file}, event {seq})")
}

fn as_text(whose: &str, summary: &CostSummary, kinds: &[KindRow], paths: &[PathBuf]) -> String {
    let mut text = format!(
        "{whose}: {} in {} of {}, which cost {:.2} strokes a hole\n",
        counted(summary.decisions as u64, "decision", "decisions"),
        counted(summary.holes as u64, "hole", "holes"),
        counted(summary.matches as u64, "match", "matches"),
        per_hole(summary, summary.cost),
    );
    if summary.timeouts > 0 {
        let moves = counted(summary.timeouts as u64, "move", "moves");
        text += &format!("This leaves out {moves} that the clock made.\n");
    }
    if kinds.is_empty() {
        return text + "\nNo mistakes";
    }
    let row = |&(kind, count, cost): &KindRow| {
        vec![kind.describe(), count.to_string(), format!("{:.2}", per_hole(summary, cost))]
    };
    let titles = ["mistake", "times", "strokes a hole"].map(String::from).to_vec();
    let rows: Vec<_> = [titles].into_iter().chain(kinds.iter().map(row)).collect();
    text += &format!("\n{}\nThe worst", aligned(&rows));
    for mistake in summary.worst.iter().take(SHOWN) {
        text += &format!("\n  {}\n    {}", describe(mistake, paths), mistake.position);
    }
    text
}

fn as_json(
    args: &ReviewArgs,
    summary: &CostSummary,
    kinds: &[KindRow],
    paths: &[PathBuf],
) -> String {
    let kind = |&(kind, count, cost): &KindRow| json!({"kind": kind.describe(), "count": count, "cost_per_hole": per_hole(summary, cost)});
    let mistake = |it: &Mistake| {
        json!({
            "file": paths[it.log].to_string_lossy(),
            "seq": it.seq,
            "played": it.played.to_string(),
            "best": it.best.to_string(),
            "cost": it.cost,
            "position": it.position,
        })
    };
    let all = json!({
        "player": args.player,
        "matches": summary.matches,
        "holes": summary.holes,
        "decisions": summary.decisions,
        "timeouts": summary.timeouts,
        "cost_per_hole": per_hole(summary, summary.cost),
        "kinds": Vec::from_iter(kinds.iter().map(kind)),
        "worst": Vec::from_iter(summary.worst.iter().map(mistake)),
    });
    format!("{all:#}")
}
