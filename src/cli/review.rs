//! `backnine review`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::anyhow;

use super::screen::{Line, Screen, Tone, move_words};
use super::{log_arg, weights_arg};
use crate::game::{View, Viewer};
use crate::log::{Log, Replay};
use crate::proto;
use crate::review::{ReviewError, review};
use crate::rules::Seat;

/// Say what each decision of a match cost, and how much of the result was luck
///
/// Each decision is judged on what its seat knew then. Strokes are strokes of lead: the mean of the
/// other seats' strokes, less a seat's own.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine review match.jsonl
  backnine review match.jsonl --seat 0 --all
  backnine review match.jsonl --json | jq '.mistakes[0]'")]
pub(super) struct Args {
    /// A log file, or - for standard input
    log: PathBuf,
    /// List only this seat's decisions
    #[arg(long)]
    seat: Option<u32>,
    /// List every decision, and not just the worst
    #[arg(long)]
    all: bool,
    /// Judge by these weights, from `backnine train`
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Print a ReviewMatchResponse as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let file = log_arg::read(&args.log)?;
    let wrong = |mismatch| anyhow!("{}: {}", log_arg::name(&args.log), file.locate(&mismatch));
    let log = &file.log;
    if let Some(path) = &args.weights {
        let replay = Replay::new(log).map_err(wrong)?;
        weights_arg::fitting(path, replay.game().rules(), replay.game().seats().len())?.register();
    }
    let review = review(log, args.seat, None).map_err(|error| match error {
        ReviewError::Log(mismatch) => wrong(mismatch),
        other => other.into(),
    })?;
    if review.judge != "expert" {
        eprintln!(
            "note: no weights fit these rules, so search judges; `backnine train` makes some for --weights"
        );
    }
    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&review)?)?;
        return Ok(out.flush()?);
    }

    let screen = Screen::new(log.header.rules.as_ref(), &log.players());
    let mut lines = vec![screen.heading(), Line::default()];
    lines.extend(results(&screen, &review.seats));
    if log.header.fork.is_some() {
        let since = log.inherited();
        let note = format!(
            "A fork: only moves after event {since} count, and for the lead only holes begun since."
        );
        lines.push(Line::toned(note, Tone::Faint));
    }
    let (title, listed) = match args.all {
        true => ("Every decision", &review.decisions),
        false if review.mistakes.is_empty() => ("No mistakes", &review.mistakes),
        false => ("The worst mistakes", &review.mistakes),
    };
    lines.push(Line::default());
    lines.push(Line::toned(format!("{title}, as {} judges them", review.judge), Tone::Strong));
    for (decision, knew) in listed.iter().zip(situations(log, listed).map_err(wrong)?) {
        lines.push(verdict(&screen, decision));
        lines.push(Line::toned(format!("         {knew}"), Tone::Faint));
    }
    screen.print(&mut out, &lines)?;
    Ok(out.flush()?)
}

fn results(screen: &Screen, seats: &[proto::SeatReview]) -> Vec<Line> {
    let name = |seat: &proto::SeatReview| Line::from(&*screen.name(seat.seat()));
    let width = seats.iter().map(|seat| name(seat).width()).max().unwrap_or(0);
    let header = format!("{:width$}     lead =   luck +  skill       cost   decisions", "");
    let row = |seat: &proto::SeatReview| {
        let proto::SeatReview { lead, luck, skill, cost, decisions, .. } = seat;
        let figures = format!("{lead:+9.1}{luck:+9.1}{skill:+9.1}{cost:11.1}{decisions:12}");
        name(seat).padded(width).plain(figures)
    };
    [Line::toned(header, Tone::Faint)].into_iter().chain(seats.iter().map(row)).collect()
}

fn verdict(screen: &Screen, decision: &proto::DecisionReview) -> Line {
    let words = |mv: Option<proto::Move>| mv.as_ref().map(move_words).unwrap_or_default();
    let proto::DecisionReview { seq, hole, cost, played, best, .. } = *decision;
    let what =
        format!("  hole {hole}, event {seq}, {}: {}", screen.name(decision.seat()), words(played));
    let line =
        Line::toned(format!("{cost:7.2}"), if played == best { Tone::Good } else { Tone::Bad });
    line.plain(if played == best { what } else { format!("{what}; best was {}", words(best)) })
}

/// What its seat had before it, for each of these decisions.
fn situations(
    log: &Log,
    decisions: &[proto::DecisionReview],
) -> Result<Vec<String>, crate::log::Mismatch> {
    let mut order: Vec<usize> = (0..decisions.len()).collect();
    order.sort_by_key(|&place| decisions[place].seq);
    let (mut replay, mut situations) = (Replay::new(log)?, vec![String::new(); decisions.len()]);
    for place in order {
        replay.run_to(decisions[place].seq - 1)?;
        if let Some(seat) = replay.game().seat(decisions[place].seat()) {
            situations[place] = situation(&replay.game().view(Viewer::Seat(seat)), seat);
        }
    }
    Ok(situations)
}

fn situation(view: &View<'_>, seat: Seat) -> String {
    let rules = view.rules();
    let card = match (view.held(), view.pile().last()) {
        (Some(held), _) => format!(", holding {}", rules.card_name(held)),
        (None, Some(&top)) => format!(", {} on the pile", rules.card_name(top)),
        (None, None) => String::new(),
    };
    let last = if view.went_out().is_some() { ", last turn" } else { "" };
    format!("{}{card}{last}", rules.write_hand(&view.hand(seat)))
}
