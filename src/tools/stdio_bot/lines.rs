//! The lines that a `stdio:` program reads and writes. Programs rely on these keys.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::OpenDecision;
use super::pipes::quoted;
use crate::game::{Match, Move};
use crate::host::limits::NOTE;
use crate::rules::Rules;
use crate::text::{Narrator, parse_move};
use crate::{proto, wire};

#[derive(Serialize)]
struct DecisionLine<'a> {
    legal: Vec<String>,
    text: String,
    match_id: &'a str,
    seat: u32,
    decision_id: u32,
    game: &'a str,
    time_left_ms: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<&'a str>,
    view: &'a proto::View,
    events: &'a [proto::SeenEvent],
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<&'a proto::Rules>,
}

#[derive(Deserialize)]
struct AnswerLine {
    r#move: String,
    note: Option<String>,
}

pub(super) fn write(open: &OpenDecision, legal: &[Move]) -> Result<String> {
    let OpenDecision { match_id, decision, events, rules, .. } = open;
    let view = decision.view.as_ref().context("the server sent a decision with no view")?;
    let setup = Match::new(rules.clone(), view.grids.len())?;
    let narrator = Narrator::new(rules.clone(), &vec![""; view.grids.len()]);
    let line = DecisionLine {
        legal: legal.iter().map(Move::to_string).collect(),
        text: wire::text::decision_text(&narrator, &setup, events, view, legal)?,
        match_id,
        seat: decision.seat(),
        decision_id: decision.decision_id,
        game: rules.name(),
        time_left_ms: open.time_left().map(|time| time.as_millis() as u32),
        refused: open.refused.as_deref(),
        view,
        events,
        rules: open.new_rules.as_ref(),
    };
    Ok(serde_json::to_string(&line)? + "\n")
}

/// A move, which may be illegal, and its note. The error is a phrase to follow the program's name.
pub(super) fn read(line: &str, rules: &Arc<Rules>, legal: &[Move]) -> Result<(Move, String)> {
    let answer = match line.as_bytes().first() {
        Some(b'{') => serde_json::from_str(line),
        Some(b'"') => serde_json::from_str(line).map(|r#move| AnswerLine { r#move, note: None }),
        _ => Ok(AnswerLine { r#move: line.into(), note: None }),
    };
    let answer = answer.map_err(|error| {
        anyhow!(r#"printed {}, which is not {{"move": "…", "note": "…"}} ({error})"#, quoted(line))
    })?;
    let mv = parse_move(rules, &answer.r#move, legal).map_err(|_| {
        let legal: Vec<_> = legal.iter().map(Move::to_string).collect();
        anyhow!(
            "printed {}, which is not a move; print one of {}, and anything else to stderr",
            quoted(line),
            legal.join(", ")
        )
    })?;
    // A long note is cut, rather than cost the move.
    let mut note = answer.note.unwrap_or_default();
    note.truncate(note.floor_char_boundary(NOTE));
    Ok((mv, note))
}
