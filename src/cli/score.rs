//! `backnine score`.

use std::io::{self, BufReader, BufWriter, Read, Write};

use anyhow::Context;

use super::game_arg;
use crate::rules::{Rules, decode, limits, transcode};

/// Score a hand
///
/// Write the top row first. Spaces or commas part the cards, and / | or ; parts the rows. A slot
/// that has left the grid is _.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine score --game play-nine '7 7 3 12 / 7 7 3 0'
  backnine score --game skyjo --explain '_ 1 2 3 / _ 4 5 6 / _ -2 0 12'
  backnine score --game our-rules.toml < hands.txt")]
pub(super) struct ScoreArgs {
    /// A game's name, or the path of a rules file
    #[arg(long)]
    game: String,
    /// Say which cards cancelled and which bonus applied
    #[arg(long)]
    explain: bool,
    /// The hand. Without one, each line of standard input is a hand
    #[arg(allow_hyphen_values = true, value_parser = not_a_flag)]
    hand: Option<String>,
    /// The rest of a hand that was typed without quotes.
    #[arg(hide = true, allow_negative_numbers = true)]
    rest: Vec<String>,
}

/// A hand may start with a minus sign, so a misspelt flag would pass for one.
fn not_a_flag(hand: &str) -> Result<String, &'static str> {
    if hand.starts_with("--") { Err("there is no such flag") } else { Ok(hand.into()) }
}

pub(super) fn run(args: ScoreArgs) -> anyhow::Result<()> {
    let rules = game_arg::load(&args.game)?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.hand.filter(|hand| hand != "-") {
        Some(hand) => {
            let hand = format!("{hand} {}", args.rest.join(" "));
            out.write_all(score(&rules, &hand, args.explain)?.as_bytes())?;
        }
        None => score_lines(&rules, args.explain, &mut out)?,
    }
    Ok(out.flush()?)
}

fn score(rules: &Rules, hand: &str, explain: bool) -> anyhow::Result<String> {
    let hand = rules.parse_hand(hand)?;
    Ok(if explain { rules.explain(&hand) } else { format!("{}\n", rules.strokes(&hand)) })
}

/// Stops at the first line that is no hand, so that no score ever stands beside the wrong one.
fn score_lines(rules: &Rules, explain: bool, out: &mut impl Write) -> anyhow::Result<()> {
    let (mut line, mut number, mut previous, mut gap) = (Vec::new(), 1, 0, "");
    let mut input = BufReader::new(transcode(io::stdin().lock()));
    loop {
        // A program that sends one hand at a time waits for its score.
        if input.buffer().is_empty() {
            out.flush()?;
        }
        let next = input.by_ref().bytes().next().transpose()?;
        match next {
            Some(b'\n') if previous == b'\r' => {}
            Some(byte) if byte != b'\n' && byte != b'\r' && line.len() <= limits::HAND => {
                line.push(byte);
            }
            _ => {
                // With its end, the line cannot be taken for one that is cut off.
                line.push(b'\n');
                let hand = decode(&line);
                let hand = hand.trim_end_matches('\n');
                if !is_blank(hand) {
                    let text = score(rules, hand, explain);
                    write!(out, "{gap}{}", text.with_context(|| format!("line {number}"))?)?;
                    gap = if explain { "\n" } else { "" };
                }
                line.clear();
                number += 1;
            }
        }
        let Some(byte) = next else { return Ok(()) };
        previous = byte;
    }
}

/// A spreadsheet's empty row is nothing but separators.
fn is_blank(line: &str) -> bool {
    line.len() <= limits::HAND
        && line.chars().all(|c| c.is_whitespace() || ",;|\"\u{feff}".contains(c))
}
