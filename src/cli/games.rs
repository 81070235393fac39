//! `backnine games`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::game_arg;
use crate::rules::{Catalog, Rules};
use crate::wire::rules_to_proto;

/// List the games, or explain one
///
/// Given a rules file, it checks the file and prints the rules sheet that follows from it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine games
  backnine games skyjo
  backnine games our-rules.toml")]
pub(super) struct GamesArgs {
    /// A game's name, or the path of a rules file
    game: Option<String>,
    /// Add the rules files in this folder, as `serve --games` does
    #[arg(long, value_name = "DIR")]
    games: Option<PathBuf>,
    /// Print the rules in full, as the protocol's JSON: one line for each game
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: GamesArgs) -> anyhow::Result<()> {
    let catalog = game_arg::catalog(args.games.as_deref())?;
    let one = |game: &str| catalog.get(game).map_or_else(|| game_arg::load(game), Ok);
    let text = match (args.game.as_deref().map(one).transpose()?, args.json) {
        (Some(rules), false) => rules.sheet(),
        (Some(rules), true) => json(&rules)?,
        (None, false) => table(&catalog),
        (None, true) => catalog.iter().map(json).collect::<Result<_, _>>()?,
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn json(rules: &Arc<Rules>) -> serde_json::Result<String> {
    Ok(serde_json::to_string(&rules_to_proto(rules))? + "\n")
}

/// One line for each game, its name first.
fn table(catalog: &Catalog) -> String {
    let width = catalog.iter().map(|rules| rules.name().chars().count()).max().unwrap_or(0);
    let line = |rules: &Arc<Rules>| {
        let spec = rules.spec();
        let seats = format!("{}-{} seats", spec.seats.min, spec.seats.max);
        let grid = format!("{}x{}", spec.grid.rows, spec.grid.columns);
        let about = format!("{}. {}", rules.title(), spec.description);
        format!("{:width$}  {seats:10} {grid:4} {}\n", rules.name(), about.trim_end())
    };
    catalog.iter().map(line).collect()
}
