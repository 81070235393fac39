//! `backnine analyse`.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use super::{game_arg, terminal, weights_arg};
use crate::bots::Analyst;
use crate::text::{Line, Narrator, TableSnapshot, Tone};

/// Rank the moves of a position
///
/// A position is each seat's grid, then the pile, then any drawn card, with | between them. Seat 0
/// decides, and ? is a face-down card. `replay --at` and `review` print positions in full.
#[derive(clap::Args)]
#[command(
    alias = "analyze",
    after_help = "Examples:
  backnine analyse '7 7 3 12 / 7 ? 3 0 | 1 2 ? ? / 1 5 ? ? | pile 5 | held 4'
  backnine analyse --game golf-4 '? ? / [K] [9] | ? ? / [?] [?] | pile 3' --json"
)]
pub(super) struct AnalyseArgs {
    /// The position, in quotes
    #[arg(allow_hyphen_values = true)]
    position: String,
    /// A game's name, or the path of a rules file [default: the position's, or play-nine]
    #[arg(long)]
    game: Option<String>,
    /// Judge by these weights, from `backnine train`
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: AnalyseArgs) -> anyhow::Result<()> {
    let position = game_arg::position(&args.position, args.game.as_deref())?;
    let view = position.view();
    let (rules, seats) = (view.rules(), view.seats().len());
    if let Some(path) = &args.weights {
        weights_arg::fitting(path, rules, seats)?.register();
    }
    let analyst = Analyst::new(rules, seats);
    let (costs, judge, mut out) = (analyst.costs(&view), analyst.judge(), io::stdout().lock());
    if args.json {
        let moves = costs.iter().map(|(mv, cost)| json!({ "move": mv.to_string(), "cost": cost }));
        let (position, moves) = (position.to_string(), Vec::from_iter(moves));
        let report = json!({ "position": position, "judge": judge, "moves": moves });
        return Ok(writeln!(out, "{report}")?);
    }
    let narrator = Narrator::new(rules.clone(), &vec![""; seats]);
    let mut lines = narrator.table(&TableSnapshot::from(&view), terminal::width());
    let title =
        format!("The strokes that each move of seat {} costs, as {judge} judges", position.seat());
    lines.extend([Line::default(), Line::toned(title, Tone::Strong)]);
    lines.extend(costs.iter().map(|&(mv, cost)| {
        let tone = if cost == 0.0 { Tone::Good } else { Tone::Plain };
        Line::toned(format!("{cost:7.2}  {mv}"), tone)
    }));
    lines.extend([Line::default(), position.line()]);
    Ok(terminal::print(&mut out, &lines)?)
}
