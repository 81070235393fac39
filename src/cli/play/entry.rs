//! What a person types, and the menu of what they may.

use crate::cli::screen::{Line, Tone, move_words};
use crate::proto::{self, r#move::Kind};

#[derive(Debug, PartialEq)]
pub(super) enum Entry {
    Move(proto::Move),
    Hint,
    Table,
    Help,
    Resign,
    Quit,
}

pub(super) const HELP: &str = "\
Type a move's letter or its word, then a slot's number, which is on the card's top edge.
  d       draw from the stock          t 3   take the pile's card for slot 3
  s 3     swap the drawn card in       x 3   discard it, and flip slot 3
  x       only discard it              f 3   flip slot 3
  k       knock
A card in brackets lies face down, though you know it.
Also: hint (in a practice match), table, resign, quit.";

/// The error says what would work. Whether a move is legal is for the server to say.
pub(super) fn parse(line: &str, legal: &[proto::Move]) -> Result<Entry, String> {
    let line = line.trim_start_matches('\u{feff}').trim().to_lowercase();
    let (verb, number) =
        line.split_at(line.find(|c: char| c.is_ascii_digit()).unwrap_or(line.len()));
    let unknown = || format!("{line:?} is not a move; type help for the list");
    let slot = (!number.is_empty()).then(|| number.parse()).transpose().map_err(|_| unknown())?;
    let verb = verb.split_whitespace().collect::<Vec<_>>().join(" ");
    let holding = legal.iter().any(|mv| matches!(mv.kind, Some(Kind::Swap(_))));
    let kind = match (&*verb, slot) {
        ("hint" | "h", None) => return Ok(Entry::Hint),
        ("table" | "", None) => return Ok(Entry::Table),
        ("help" | "?", None) => return Ok(Entry::Help),
        ("resign", None) => return Ok(Entry::Resign),
        ("quit" | "q" | "exit", None) => return Ok(Entry::Quit),
        ("", Some(_)) => return only_move_at(slot, legal).map(Entry::Move),
        ("d", None) if holding => Kind::Discard(proto::Discard {}),
        ("d" | "draw", None) => Kind::DrawStock(proto::DrawStock {}),
        ("x" | "discard" | "skip", None) => Kind::Discard(proto::Discard {}),
        ("k" | "knock", None) => Kind::Knock(proto::Knock {}),
        ("t" | "take", Some(_)) => Kind::TakeDiscard(proto::TakeDiscard { slot }),
        ("s" | "swap", Some(_)) => Kind::Swap(proto::Swap { slot }),
        ("f" | "flip", Some(_)) if !holding => Kind::Flip(proto::Flip { slot }),
        ("f" | "flip" | "x" | "d" | "discard" | "discard and flip", Some(_)) => {
            Kind::DiscardAndFlip(proto::DiscardAndFlip { slot })
        }
        ("t" | "take" | "s" | "swap" | "f" | "flip", None) => {
            return Err(format!("which slot? Type it after the move, as in \"{verb} 0\""));
        }
        _ => return Err(unknown()),
    };
    Ok(Entry::Move(proto::Move { kind: Some(kind) }))
}

/// A bare number will do at tee-off, where no other move could be meant.
fn only_move_at(slot: Option<u32>, legal: &[proto::Move]) -> Result<proto::Move, String> {
    if legal.iter().all(|mv| matches!(mv.kind, Some(Kind::Flip(_)))) {
        return Ok(proto::Move { kind: Some(Kind::Flip(proto::Flip { slot })) });
    }
    Err("type a move's letter before the slot".into())
}

/// The legal moves, a kind to a line.
pub(super) fn menu(legal: &[proto::Move]) -> Vec<Line> {
    let kind = |mv: &proto::Move| mv.kind.as_ref().map(std::mem::discriminant);
    let line = |moves: &[proto::Move]| {
        let (key, words) = match moves[0].kind? {
            Kind::Flip(_) => ("f N", "flip slot N"),
            Kind::DrawStock(_) => ("d", "draw from the stock"),
            Kind::TakeDiscard(_) => ("t N", "take the pile's card for slot N"),
            Kind::Swap(_) => ("s N", "swap the drawn card into slot N"),
            Kind::DiscardAndFlip(_) => ("x N", "discard it, and flip slot N"),
            Kind::Discard(_) => ("x", "only discard it"),
            Kind::Knock(_) => ("k", "knock"),
        };
        let slots = moves.iter().filter_map(|mv| move_words(mv).rsplit(' ').next()?.parse().ok());
        let slots: Vec<String> = slots.map(|slot: u32| slot.to_string()).collect();
        let slots =
            if slots.is_empty() { String::new() } else { format!(" ({})", slots.join(" ")) };
        Some(Line::toned(format!("  {key:<5}"), Tone::Notice).plain(words).add(slots, Tone::Faint))
    };
    legal.chunk_by(|a, b| kind(a) == kind(b)).filter_map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Move;
    use crate::rules::Slot;

    const SLOT: Slot = Slot::new(3);

    fn read(line: &str, legal: Move) -> Result<Entry, String> {
        parse(line, &[legal.into()])
    }

    #[test]
    fn every_move_reads_back_from_its_words() {
        let with_slots = [Move::Flip, Move::TakeDiscard, Move::Swap, Move::DiscardAndFlip];
        let moves = with_slots.map(|mv| mv(SLOT));
        for mv in moves.into_iter().chain([Move::DrawStock, Move::Discard, Move::Knock]) {
            assert_eq!(move_words(&mv.into()), mv.to_string());
            assert_eq!(read(&mv.to_string(), mv), Ok(Entry::Move(mv.into())));
        }
    }

    #[test]
    fn a_letter_means_what_it_can_mean_now() {
        let cases = [
            ("d", Move::DrawStock, Move::DrawStock),
            ("D\r", Move::Swap(SLOT), Move::Discard),
            (" f3 ", Move::Swap(SLOT), Move::DiscardAndFlip(SLOT)),
            ("3", Move::Flip(SLOT), Move::Flip(SLOT)),
        ];
        for (line, legal, meant) in cases {
            assert_eq!(read(line, legal), Ok(Entry::Move(meant.into())), "{line}");
        }
    }

    #[test]
    fn an_unclear_entry_makes_no_move() {
        for line in ["3", "take", "s 1 2", "t -1", "draw 3", "t 99999999999", "dance"] {
            assert!(read(line, Move::TakeDiscard(SLOT)).is_err(), "{line}");
        }
    }
}
