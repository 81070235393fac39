//! One log's review, in words.

use super::loaded_log::LoadedLog;
use crate::game::{Position, Viewer};
use crate::proto;
use crate::text::{Line, Narrator, Tone, situation};
use crate::wire::text::move_text;

/// Each seat's result, and the worst mistakes or `all` decisions.
pub(crate) fn lines(
    loaded: &LoadedLog<'_>,
    review: &proto::ReviewMatchResponse,
    all: bool,
) -> anyhow::Result<Vec<Line>> {
    let log = &loaded.file.log;
    let narrator = &loaded.narrator;
    let mut lines = vec![narrator.heading(), Line::default()];
    lines.extend(results(narrator, review));
    if log.header.fork.is_some() {
        let since = log.inherited();
        let note = format!(
            "A fork: only moves after event {since} count, and for the lead only holes begun since."
        );
        lines.push(Line::toned(note, Tone::Faint));
    }
    let (title, listed) = match all {
        true => ("Every decision", &review.decisions),
        false if review.mistakes.is_empty() => ("No mistakes", &review.mistakes),
        false => ("The worst mistakes", &review.mistakes),
    };
    lines.push(Line::default());
    lines.push(Line::toned(format!("{title}, as {} judges them", review.judge), Tone::Strong));
    for (decision, knew) in listed.iter().zip(situations(loaded, listed)?) {
        let name = match &review.players[decision.player as usize] {
            player if player.timed_out => {
                format!("{} (out of time)", loaded.narrator_at(decision.seq).name(decision.seat()))
            }
            _ => loaded.narrator_at(decision.seq).name(decision.seat()),
        };
        lines.push(decision_line(&name, decision));
        lines.extend(knew.iter().map(|it| Line::toned(format!("         {it}"), Tone::Faint)));
    }
    Ok(lines)
}

/// A row for each seat, and under it one for each of its players if it had several.
fn results(narrator: &Narrator, review: &proto::ReviewMatchResponse) -> Vec<Line> {
    let seats = &review.seats;
    let name = |seat: &proto::SeatReview| Line::from(&*narrator.name(seat.seat()));
    let width = seats.iter().map(|seat| name(seat).width()).max().unwrap_or(0);
    let header = format!("{:width$}     lead =   luck +  skill       cost   decisions", "");
    let row = |seat: &proto::SeatReview| {
        let proto::SeatReview { lead, luck, skill, cost, decisions, .. } = seat;
        let figures = format!("{lead:+9.1}{luck:+9.1}{skill:+9.1}{cost:11.1}{decisions:12}");
        let players = Vec::from_iter(review.players.iter().filter(|it| it.seat == seat.seat));
        let shared = players.iter().any(|it| it.timed_out || it.name != seat.name);
        let parts = players.into_iter().filter(move |_| shared).map(move |player| {
            let why = if player.timed_out { ", out of time" } else { "" };
            let name = if player.name.is_empty() { "a player" } else { &player.name };
            Line::toned(format!("  by {name}{why}"), Tone::Faint)
                .padded(width + 27)
                .add(format!("{:11.1}{:12}", player.cost, player.decisions), Tone::Faint)
        });
        std::iter::once(name(seat).padded(width).plain(figures)).chain(parts)
    };
    [Line::toned(header, Tone::Faint)].into_iter().chain(seats.iter().flat_map(row)).collect()
}

fn decision_line(name: &str, decision: &proto::DecisionReview) -> Line {
    let words = |mv: Option<proto::Move>| move_text(mv.as_ref());
    let proto::DecisionReview { seq, hole, cost, played, best, .. } = *decision;
    let what = format!("  hole {hole}, event {seq}, {name}: {}", words(played));
    let line =
        Line::toned(format!("{cost:7.2}"), if played == best { Tone::Good } else { Tone::Bad });
    line.plain(if played == best { what } else { format!("{what}; best was {}", words(best)) })
}

/// What its seat had before it, in short and as a position, for each of these decisions.
fn situations(
    log: &LoadedLog<'_>,
    decisions: &[proto::DecisionReview],
) -> anyhow::Result<Vec<Vec<String>>> {
    let mut order: Vec<usize> = (0..decisions.len()).collect();
    order.sort_by_key(|&place| decisions[place].seq);
    let (mut replay, mut situations) = (log.start.clone(), vec![Vec::new(); decisions.len()]);
    for place in order {
        replay.run_to(decisions[place].seq - 1).map_err(|mismatch| log.error(mismatch))?;
        if let Some(seat) = replay.game().seat(decisions[place].seat()) {
            let view = replay.game().view(Viewer::Seat(seat));
            situations[place].push(situation(&view, seat));
            situations[place].extend(Position::of(&view).map(|it| it.line().to_string()));
        }
    }
    Ok(situations)
}
