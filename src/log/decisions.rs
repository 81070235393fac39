//! Logs as one table of decisions, in CSV. `docs/log-format.md` describes the columns.

use std::collections::HashMap;
use std::io::{self, Write};

use serde::Serialize;

use super::{Log, Mismatch, Replay};
use crate::bots::Analyst;
use crate::game::{Event, Match, Move, Phase, View, Viewer};
use crate::proto::Timestamp;
use crate::rules::is_control;
use crate::rules::{Card, Seat};

/// One decision: what its seat knew, what it did, and how that came out.
#[derive(Default, Serialize)]
pub(crate) struct DecisionRow {
    match_id: String,
    game: String,
    seats: usize,
    hole: u32,
    playoff: bool,
    pub(super) seq: u32,
    inherited: bool,
    seat: u32,
    player: String,
    phase: &'static str,
    turn: u32,
    last_turn: bool,
    total_before: i32,
    hand: String,
    face_down: usize,
    other_hands: String,
    pile_card: Option<String>,
    pile_value: Option<i32>,
    held_card: Option<String>,
    held_value: Option<i32>,
    stock_size: usize,
    legal_moves: usize,
    r#move: &'static str,
    slot: Option<u32>,
    hand_after: String,
    timed_out: bool,
    refused: u32,
    elapsed_ms: Option<u32>,
    time: Option<Timestamp>,
    note: String,
    hole_strokes: Option<i32>,
    final_total: Option<i32>,
    rank: Option<u32>,
    won: Option<bool>,
    /// For a `choose`, the seat whose grid holds the slot.
    chosen_seat: Option<u32>,
    /// These three are columns only in a table with costs, and are empty after a timeout.
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<Option<f32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    best_move: Option<Option<&'static str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    best_slot: Option<Option<u32>>,
}

impl DecisionRow {
    /// Adds the columns for a move's cost and the best move.
    fn with_costs(self, judged: Option<(f64, Move)>) -> DecisionRow {
        DecisionRow {
            cost: Some(judged.map(|(cost, _)| cost as f32)),
            best_move: Some(judged.map(|(_, best)| kind(best))),
            best_slot: Some(judged.and_then(|(_, best)| best.slot().map(u32::from))),
            ..self
        }
    }
}

/// Writes the rows of any number of logs under one line of headings.
pub(crate) struct DecisionTable<W: Write> {
    writer: csv::Writer<W>,
    is_empty: bool,
    /// Its rows must be made with costs.
    pub costs: bool,
}

impl<W: Write> DecisionTable<W> {
    pub fn new(out: W, costs: bool) -> DecisionTable<W> {
        DecisionTable { writer: csv::Writer::from_writer(out), is_empty: true, costs }
    }

    pub fn add(&mut self, rows: &[DecisionRow]) -> io::Result<()> {
        self.is_empty &= rows.is_empty();
        rows.iter().try_for_each(|row| self.writer.serialize(row)).map_err(|error| {
            match error.kind() {
                csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
                _ => error.into(),
            }
        })
    }

    /// A table with no rows still gets its headings, which the writer takes from a first row.
    pub fn finish(mut self) -> io::Result<()> {
        if self.is_empty {
            let mut sample = DecisionTable::new(Vec::new(), self.costs);
            let row = DecisionRow::default();
            sample.add(&[if self.costs { row.with_costs(None) } else { row }])?;
            sample.writer.flush()?;
            self.writer
                .write_record(csv::Reader::from_reader(&sample.writer.get_ref()[..]).headers()?)?;
        }
        self.writer.flush()
    }
}

impl Log {
    /// With `costs` it takes about as long as `expert` would take to play every seat.
    pub(crate) fn decisions(&self, costs: bool) -> Result<Vec<DecisionRow>, Mismatch> {
        let mut replay = Replay::new(self)?;
        let (mut rows, mut strokes) = (Vec::<DecisionRow>::new(), HashMap::new());
        let analyst =
            costs.then(|| Analyst::new(replay.game().rules(), replay.game().seats().len()));
        while let Some(step) = replay.step()? {
            if let Some((seat, mv)) = step.mv() {
                let seq = step.record.seq;
                let record = self.remarked(seq).unwrap_or(step.record);
                let remarks = record.remarks.as_ref();
                let row = DecisionRow {
                    match_id: inert(&self.header.match_id),
                    seq,
                    inherited: seq <= self.inherited(),
                    player: inert(if seq > self.inherited() {
                        &step.players[seat.index()].name
                    } else {
                        ""
                    }),
                    hand_after: hand(&step.after.view(Viewer::Seat(seat)), seat),
                    timed_out: record.timed_out,
                    refused: remarks.map_or(0, |remarks| remarks.refused_count),
                    elapsed_ms: remarks.map(|remarks| remarks.elapsed_ms),
                    time: record.time,
                    note: inert(remarks.map_or("", |remarks| &remarks.note)),
                    ..known(step.before, seat, mv)
                };
                let view = step.before.view(Viewer::Seat(seat));
                rows.push(match &analyst {
                    Some(analyst) => {
                        row.with_costs((!record.timed_out).then(|| analyst.cost_of(&view, mv)))
                    }
                    None => row,
                });
            }
            match &step.event {
                Some(Event::HoleScored(hole)) => {
                    let scores = hole.scores.iter();
                    strokes.extend(scores.map(|it| ((hole.hole, u32::from(it.seat)), it.strokes)));
                }
                Some(Event::MatchEnded(end)) if !end.winners.is_empty() => {
                    for row in &mut rows {
                        let seat = row.seat as usize;
                        (row.final_total, row.rank) =
                            (Some(end.totals[seat]), Some(end.ranks[seat]));
                        row.won = Some(end.winners.contains(Seat::new(seat)));
                    }
                }
                _ => {}
            }
        }
        for row in &mut rows {
            row.hole_strokes = strokes.get(&(row.hole, row.seat)).copied();
        }
        Ok(rows)
    }
}

/// The columns that come from the seat's own view.
fn known(game: &Match, seat: Seat, mv: Move) -> DecisionRow {
    let (rules, view) = (game.rules(), game.view(Viewer::Seat(seat)));
    let (pile, held) = (view.pile().last().copied(), view.held());
    let name = |card: Card| inert(rules.card_name(card));
    let (before, after): (Vec<_>, Vec<_>) =
        view.playing().iter().partition(|it| it.index() <= seat.index());
    let others = after.into_iter().chain(before).filter(|&other| other != seat);
    DecisionRow {
        game: inert(rules.name()),
        seats: game.seats().len(),
        hole: view.hole(),
        playoff: view.is_playoff(),
        seat: seat.into(),
        phase: match view.phase() {
            Phase::TeeOff => "tee_off",
            Phase::Holding => "holding",
            Phase::Power => "power",
            Phase::TurnEnd => "turn_end",
            _ => "turn",
        },
        turn: view.turns(seat) + u32::from(view.phase() != Phase::TeeOff),
        last_turn: view.went_out().is_some(),
        total_before: view.total(seat),
        hand: hand(&view, seat),
        face_down: view.face_down(seat).len(),
        other_hands: others.map(|other| hand(&view, other)).collect::<Vec<_>>().join(" "),
        pile_card: pile.map(name),
        pile_value: pile.map(|card| rules.value(card)),
        held_card: held.map(name),
        held_value: held.map(|card| rules.value(card)),
        stock_size: view.stock_size(),
        legal_moves: view.legal().len(),
        r#move: kind(mv),
        slot: mv.slot().map(u32::from),
        chosen_seat: if let Move::Choose(owner, _) = mv { Some(owner.into()) } else { None },
        ..Default::default()
    }
}

fn kind(mv: Move) -> &'static str {
    match mv {
        Move::Flip(_) => "flip",
        Move::DrawStock => "draw_stock",
        Move::TakeDiscard(_) => "take_discard",
        Move::Swap(_) => "swap",
        Move::DiscardAndFlip(_) => "discard_and_flip",
        Move::Discard => "discard",
        Move::Knock => "knock",
        Move::Pass => "pass_up",
        Move::Choose(..) => "choose",
    }
}

/// The brackets keep a spreadsheet from reading a hand that starts with a minus as a formula.
fn hand(view: &View<'_>, seat: Seat) -> String {
    format!("[{}]", view.rules().write_hand(&view.hand(seat)))
}

/// Users' text, such that no spreadsheet runs it and no terminal obeys it.
fn inert(text: &str) -> String {
    let formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<i32>().is_err();
    let mut safe = String::from(if formula { "'" } else { "" });
    for c in text.chars() {
        if is_control(c) && c != '\n' { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}
