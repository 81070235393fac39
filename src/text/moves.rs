//! Moves as people type them, and the menu of those that are legal.

use super::{Line, Tone};
use crate::game::Move;
use crate::rules::{Rules, Seat};

/// What [`parse_move`] reads, for a player.
pub(crate) const MOVE_HELP: &str = "\
Type a move's letter or its word, then a slot's number, which is on the card's top edge.
  d       draw from the stock          t 3   take the pile's card for slot 3
  s 3     swap the drawn card in       x 3   discard it, and flip slot 3
  x       only discard it              f 3   flip slot 3
  k       knock                        p     pass up a power or a knock
  c 1.3   choose slot 3 of seat 1, for a power or to go with your next swap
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
    #[error("which card? Type its seat and its slot, as in \"choose 1.0\"")]
    MissingCard,
    #[error("there is no seat {0}")]
    NoSuchSeat(usize),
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
    let holding = legal.iter().any(|mv| matches!(mv, Move::Swap(_) | Move::Discard));
    if matches!(&*verb, "c" | "choose") {
        return parse_choice(rules, number, legal);
    }
    if number.is_empty() {
        return match &*verb {
            "d" if holding => Ok(Move::Discard),
            "d" | "draw" => Ok(Move::DrawStock),
            "x" | "discard" | "skip" => Ok(Move::Discard),
            "k" | "knock" => Ok(Move::Knock),
            "p" | "pass" => Ok(Move::Pass),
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

/// Reads `1.3` or `1 3`. The seat may be left out where only one seat's cards can be chosen.
fn parse_choice(rules: &Rules, card: &str, legal: &[Move]) -> Result<Move, ParseMoveError> {
    let numbers =
        card.split(['.', ',', ' ']).filter(|word| !word.is_empty()).map(str::parse::<u32>);
    let numbers: Vec<u32> =
        numbers.collect::<Result<_, _>>().or(Err(ParseMoveError::MissingCard))?;
    let mut owners = legal.iter().filter_map(|mv| match mv {
        Move::Choose(owner, _) => Some(owner.index()),
        _ => None,
    });
    let (seat, slot) = match (&numbers[..], owners.next()) {
        (&[seat, slot], _) => (seat as usize, slot),
        (&[slot], Some(seat)) if owners.all(|other| other == seat) => (seat, slot),
        _ => return Err(ParseMoveError::MissingCard),
    };
    if seat >= *rules.seat_counts().end() {
        return Err(ParseMoveError::NoSuchSeat(seat));
    }
    let missing = ParseMoveError::NoSuchSlot { slot, last: rules.grid_size() - 1 };
    Ok(Move::Choose(Seat::new(seat), rules.slot(slot).ok_or(missing)?))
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
            Move::Pass => ("p", "pass"),
            Move::Choose(..) if legal.contains(&Move::Pass) => ("c S.N", "choose slot N of seat S"),
            Move::Choose(..) => ("c S.N", "choose an equal card to go with your swap"),
        };
        let place = |mv: &Move| match *mv {
            Move::Choose(seat, slot) => Some(format!("{seat}.{slot}")),
            _ => Some(mv.slot()?.to_string()),
        };
        let slots: Vec<_> = moves.iter().filter_map(place).collect();
        let slots =
            if slots.is_empty() { String::new() } else { format!(" ({})", slots.join(" ")) };
        Line::toned(format!("  {key:<4} "), Tone::Notice).plain(words).add(slots, Tone::Faint)
    };
    legal
        .chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b))
        .map(line)
        .collect()
}
