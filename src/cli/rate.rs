//! `backnine rate`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use rayon::prelude::*;
use serde_json::json;

use super::arena::json::{interval, value};
use super::arena::table::{aligned, counted, figure, percent};
use super::log_arg;
use crate::arena::{Ladder, Placings, RatedPlayer};
use crate::rules::printable;

/// Rate the players of finished matches, from their logs
///
/// Players are told apart by name. Ratings are on the Elo scale, with a mean of 1,500.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine rate monday/ tuesday/
  backnine export --all --store backnine.db --dir logs && backnine rate logs --game skyjo")]
pub(super) struct RateArgs {
    /// Folders of logs, or logs
    #[arg(value_name = "DIR", required = true)]
    logs: Vec<PathBuf>,
    /// Count only matches of the game with this name
    #[arg(long)]
    game: Option<String>,
    /// Print the ratings as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: RateArgs) -> anyhow::Result<()> {
    let paths = log_arg::expand(&args.logs)?;
    let read = |path: &PathBuf| {
        let file = log_arg::read(path)?;
        Placings::of(&file.log)
            .map_err(|it| anyhow!("{}: {}", log_arg::name(path), file.locate(&it)))
    };
    let matches = paths.par_iter().map(read).collect::<anyhow::Result<Vec<_>>>()?;
    let is_wanted =
        |it: &Placings| args.game.as_ref().is_none_or(|game| game.eq_ignore_ascii_case(&it.game));
    let matches: Vec<_> = matches.into_iter().flatten().filter(is_wanted).collect();
    ensure!(
        !matches.is_empty(),
        "no log is of a finished match{} between players of different names",
        args.game.as_ref().map(|game| format!(" of {game}")).unwrap_or_default()
    );
    let (ladder, left_out) = (Ladder::new(&matches)?, paths.len() - matches.len());
    let games =
        Vec::from_iter(matches.iter().map(|it| printable(&it.game)).collect::<BTreeSet<_>>());
    if games.len() > 1 {
        eprintln!("note: these ratings mix several games; --game picks one");
    }
    if ladder.groups > 1 {
        eprintln!(
            "note: the players form {} groups that never met, and ratings compare only within one",
            ladder.groups
        );
    }
    let text = if args.json {
        let players: Vec<_> = ladder.players.iter().map(as_json).collect();
        let all = json!({"games": games, "matches": matches.len(), "left_out": left_out, "players": players});
        format!("{all:#}")
    } else {
        let titles = ["player", "rating", "wins", "matches"].map(String::from).to_vec();
        let rows: Vec<_> = [titles].into_iter().chain(ladder.players.iter().map(row)).collect();
        let count = counted(matches.len() as u64, "match", "matches");
        let others = if left_out > 0 { format!(", leaving out {left_out}") } else { String::new() };
        format!("{}: {count}{others}\n\n{}\nIntervals are 95%.", games.join(", "), aligned(&rows))
    };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn row(player: &RatedPlayer) -> Vec<String> {
    let RatedPlayer { name, matches, rating, win_rate } = player;
    vec![printable(name), figure(Some(*rating), 0), percent(*win_rate), matches.to_string()]
}

fn as_json(player: &RatedPlayer) -> serde_json::Value {
    json!({
        "name": player.name,
        "matches": player.matches,
        "rating": player.rating.value,
        "rating_ci95": interval(Some(player.rating)),
        "win_rate": value(player.win_rate),
        "win_rate_ci95": interval(player.win_rate),
    })
}
