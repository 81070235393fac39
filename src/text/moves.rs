//! Moves as people type them, and the menu of those that are legal.

use super::{Line, Tone};
use crate::game::Move;
use crate::rules::Rules;

/// What [`parse_move`] reads, for a player.
pub(crate) const MOVE_HELP: &str = "\
Type a move's letter or its word, then a slot's number, which is on the card's top edge.
  d       draw from the stock          t 3   take the pile's card for slot 3
  s 3     swap the drawn card in       x 3   discard it, and flip slot 3
  x       only discard it              f 3   flip slot 3
  k       knock
A card in brackets lies face down, though you know it.";

/// Text that stands for no move.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ParseMoveError {
    #[error("{0:?} is not a move")]
    Unknown(String),
    #[error("which slot? Type it after the move, as in \"{0} 0\"")]
    MissingSlot(String),
    #[error("type a move's letter before the slot")]
    MissingVerb,
    #[error("there is no slot {slot}; slots run from 0 to {last}")]
    NoSuchSlot { slot: u32, last: usize },
}

/// A typed line in lower case, with no byte order mark and no space around it.
pub(crate) fn normalize(line: &str) -> String {
    line.trim_start_matches('\u{feff}').trim().to_lowercase()
}

/// Reads a move from its words or its letter, such as `take 3` or `t3`.
///
/// The `legal` moves only settle what a short form means: `d` draws, or discards a drawn card. The
/// move may still be illegal, and the engine's refusal then says why.
pub(crate) fn parse_move(
    rules: &Rules,
    line: &str,
    legal: &[Move],
) -> Result<Move, ParseMoveError> {
    let line = normalize(line);
    let (verb, number) =
        line.split_at(line.find(|c: char| c.is_ascii_digit()).unwrap_or(line.len()));
    let verb = verb.split_whitespace().collect::<Vec<_>>().join(" ");
    let unknown = || ParseMoveError::Unknown(line.clone());
    let holding = legal.iter().any(|mv| matches!(mv, Move::Swap(_)));
    if number.is_empty() {
        return match &*verb {
            "d" if holding => Ok(Move::Discard),
            "d" | "draw" => Ok(Move::DrawStock),
            "x" | "discard" | "skip" => Ok(Move::Discard),
            "k" | "knock" => Ok(Move::Knock),
            "t" | "take" | "s" | "swap" | "f" | "flip" => Err(ParseMoveError::MissingSlot(verb)),
            _ => Err(unknown()),
        };
    }
    let slot = number.parse().map_err(|_| unknown())?;
    let with_slot = match &*verb {
        // A bare number will do at tee-off, where no other move could be meant.
        "" if legal.iter().all(|mv| matches!(mv, Move::Flip(_))) => Move::Flip,
        "" => return Err(ParseMoveError::MissingVerb),
        "t" | "take" => Move::TakeDiscard,
        "s" | "swap" => Move::Swap,
        "f" | "flip" if !holding => Move::Flip,
        "f" | "flip" | "x" | "d" | "discard" | "discard and flip" => Move::DiscardAndFlip,
        _ => return Err(unknown()),
    };
    let last = rules.grid_size() - 1;
    rules.slot(slot).map(with_slot).ok_or(ParseMoveError::NoSuchSlot { slot, last })
}

/// The legal moves, with a line for each kind.
pub(crate) fn move_menu(legal: &[Move]) -> Vec<Line> {
    let line = |moves: &[Move]| {
        let (key, words) = match moves[0] {
            Move::Flip(_) => ("f N", "flip slot N"),
            Move::DrawStock => ("d", "draw from the stock"),
            Move::TakeDiscard(_) => ("t N", "take the pile's card for slot N"),
            Move::Swap(_) => ("s N", "swap the drawn card into slot N"),
            Move::DiscardAndFlip(_) => ("x N", "discard it, and flip slot N"),
            Move::Discard => ("x", "only discard it"),
            Move::Knock => ("k", "knock"),
        };
        let slots: Vec<_> = moves.iter().filter_map(|mv| Some(mv.slot()?.to_string())).collect();
        let slots =
            if slots.is_empty() { String::new() } else { format!(" ({})", slots.join(" ")) };
        Line::toned(format!("  {key:<5}"), Tone::Notice).plain(words).add(slots, Tone::Faint)
    };
    legal
        .chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b))
        .map(line)
        .collect()
}
