//! `backnine suite`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::closed_pipe::LossyStdout;
use super::review::NO_WEIGHTS;
use super::{bot_arg, game_arg, log_arg, plain};
use crate::bots::Analyst;
use crate::game::{Dice, Position};
use crate::proto;
use crate::rules::{Rules, transcode};
use crate::tools::ask::AskedBot;
use crate::tools::mock_service::LoggedSeat;

/// The costliest answers that are shown.
const SHOWN: usize = 5;

/// Put saved positions to a bot, and give the mean cost of its moves
///
/// The file has a position on each line, as `review --save` writes them. Lines that start with #
/// are comments. A bot is judged against the best move, so mending a mistake lowers its cost.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine review logs/ --player mine --save worst.txt
  backnine suite worst.txt 'stdio:python my_bot.py' --max-cost 0.5")]
pub(super) struct SuiteArgs {
    /// The positions, or - for stdin
    file: PathBuf,
    /// A built-in bot, stdio:COMMAND or cmd:COMMAND
    bot: String,
    /// Exit 1 if the mean cost is above this
    #[arg(long, value_name = "STROKES", value_parser = parse_cost)]
    max_cost: Option<f64>,
    /// The rules file, for positions of a game that is not built in
    #[arg(long)]
    game: Option<String>,
    /// Print every answer, as JSON
    #[arg(long)]
    json: bool,
}

/// Scripts rely on these keys.
#[derive(Serialize)]
struct JudgedAnswer {
    line: usize,
    played: String,
    best: String,
    cost: f64,
    /// Why the answer is no legal move. It then costs as much as the worst one.
    refusal: Option<String>,
}

fn parse_cost(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|cost| *cost >= 0.0).ok_or("give a number of strokes, such as 0.5")
}

pub(super) fn run(args: SuiteArgs) -> Result<()> {
    let name = log_arg::name(&args.file);
    let rules = args.game.as_deref().map(game_arg::load).transpose()?;
    let lines = read(&args.file, rules.as_ref()).with_context(|| name.clone())?;
    let (mut bot, mut answers, mut untrained) = (None, Vec::new(), false);
    for (line, text) in &lines {
        let position = Position::parse(text, rules.as_ref())?;
        let (rules, seats) = (position.view().rules(), position.view().seats().len());
        // A built-in bot is made for one table, and a program plays at any.
        let bot = match &mut bot {
            Some(program @ AskedBot::Process(_)) => program,
            bot => bot.insert(bot_arg::start(&args.bot, rules, seats, answers.is_empty())?),
        };
        let analyst = Analyst::new(rules, seats);
        untrained |= analyst.judge() != "expert";
        answers.push(
            judge(bot, &analyst, &position, *line)
                .with_context(|| format!("{name}, line {line}"))?,
        );
    }
    drop(bot);
    if untrained {
        eprintln!("{}", NO_WEIGHTS.trim_end_matches(" for --weights"));
    }
    let mean = answers.iter().map(|answer| answer.cost).sum::<f64>() / answers.len() as f64;
    let illegal = answers.iter().filter(|answer| answer.refusal.is_some()).count();
    let too_costly = args.max_cost.filter(|&most| mean > most);
    let text = if args.json {
        let passed = illegal == 0 && too_costly.is_none();
        let all = serde_json::json!({"positions": answers.len(), "mean_cost": mean, "illegal": illegal, "passed": passed, "answers": answers});
        format!("{all:#}")
    } else {
        plain(&as_text(&mut answers, mean))
    };
    writeln!(LossyStdout, "{text}")?;
    ensure!(illegal == 0, "{illegal} of the bot's moves were illegal");
    ensure!(too_costly.is_none(), "the mean cost is above {}", too_costly.unwrap_or_default());
    Ok(())
}

/// Each position's line number and text. All are checked before a bot is asked any.
fn read(path: &Path, rules: Option<&Arc<Rules>>) -> Result<Vec<(usize, String)>> {
    let input: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let (mut input, mut positions, mut line) =
        (BufReader::new(transcode(input)), Vec::new(), Vec::new());
    for number in 1.. {
        line.clear();
        if input.by_ref().take(Position::MAX_BYTES as u64 + 2).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        ensure!(
            line.len() <= Position::MAX_BYTES + 1,
            "line {number} has over {} bytes",
            Position::MAX_BYTES
        );
        let text = String::from_utf8_lossy(&line);
        let text = text.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() && !text.starts_with('#') {
            Position::parse(text, rules).with_context(|| format!("line {number}"))?;
            positions.push((number, text.into()));
        }
    }
    ensure!(
        !positions.is_empty(),
        "it has no positions; `backnine review LOGS --save FILE` writes some"
    );
    Ok(positions)
}

fn judge(
    bot: &mut AskedBot,
    analyst: &Analyst,
    position: &Position,
    line: usize,
) -> Result<JudgedAnswer> {
    let header = proto::LogHeader { match_id: format!("line-{line}"), ..Default::default() };
    let (game, view) = (position.sample(&mut Dice::new(0)), position.view());
    let reply = bot.reply(
        LoggedSeat { header: &header, events: &[], game: &game, seat: position.seat() },
        0,
    )?;
    let worst = || analyst.costs(&view).last().expect("a position has a legal move").0;
    let (cost, best) = analyst.cost_of(&view, reply.mv.clone().unwrap_or_else(|_| worst()));
    let played = reply.mv.as_ref().map_or("an illegal move".into(), ToString::to_string);
    Ok(JudgedAnswer { line, played, best: best.to_string(), cost, refusal: reply.mv.err() })
}

fn as_text(answers: &mut [JudgedAnswer], mean: f64) -> String {
    answers.sort_by(|a, b| {
        b.refusal.is_some().cmp(&a.refusal.is_some()).then(b.cost.total_cmp(&a.cost))
    });
    let is_best = |answer: &&JudgedAnswer| answer.cost == 0.0 && answer.refusal.is_none();
    let line = |JudgedAnswer { line, played, best, cost, refusal }: &JudgedAnswer| {
        format!(
            "{cost:7.2}  line {line}: {}; best was {best}\n",
            refusal.as_ref().unwrap_or(played)
        )
    };
    let worst: String = answers.iter().filter(|it| !is_best(it)).take(SHOWN).map(line).collect();
    let (best, all) = (answers.iter().filter(is_best).count(), answers.len());
    format!("{worst}Mean cost {mean:.2} strokes; the best move in {best} of {all} positions.")
}
