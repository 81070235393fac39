use std::sync::Arc;

use super::*;
use crate::game::{Event, Move, Viewer};
use crate::rules::{Catalog, Rules, Seat, Slot};

const SLOT: Slot = Slot::new(3);

fn play_nine() -> Arc<Rules> {
    Catalog::built_in().find("play-nine").unwrap()
}

fn parse(line: &str, legal: Move) -> Result<Move, ParseMoveError> {
    parse_move(&play_nine(), line, &[legal])
}

#[test]
fn every_move_reads_back_from_its_words() {
    let with_slots = [Move::Flip, Move::TakeDiscard, Move::Swap, Move::DiscardAndFlip];
    let moves = with_slots.map(|mv| mv(SLOT));
    for mv in moves.into_iter().chain([Move::DrawStock, Move::Discard, Move::Knock]) {
        assert_eq!(parse(&mv.to_string(), mv), Ok(mv));
    }
}

#[test]
fn a_letter_means_what_it_can_mean_now() {
    let cases = [
        ("\u{feff}d", Move::DrawStock, Move::DrawStock),
        ("D\r", Move::Swap(SLOT), Move::Discard),
        (" f3 ", Move::Swap(SLOT), Move::DiscardAndFlip(SLOT)),
        ("3", Move::Flip(SLOT), Move::Flip(SLOT)),
    ];
    for (line, legal, meant) in cases {
        assert_eq!(parse(line, legal), Ok(meant), "{line}");
    }
}

#[test]
fn unclear_text_is_no_move() {
    for line in ["", "3", "take", "s 1 2", "t -1", "draw 3", "t 8", "t 99999999999", "dance"] {
        assert!(parse(line, Move::TakeDiscard(SLOT)).is_err(), "{line}");
    }
}

#[test]
fn a_drawn_card_is_named_only_to_its_seat() {
    let (rules, seat) = (play_nine(), Seat::new(1));
    let drew = NarratedEvent::Game(Event::Drew { seat, card: rules.card("12").unwrap() });
    let narrator = Narrator::new(rules, &["Ann", "Bo"]);
    let told = |viewer| narrator.event(7, &drew, &EventRemarks::default(), viewer)[0].to_string();
    assert_eq!(told(Viewer::Seat(seat)), "   7  Bo draws 12");
    assert_eq!(told(Viewer::Seat(Seat::new(0))), "   7  Bo draws a card");
    assert_eq!(told(Viewer::Spectator), "   7  Bo draws a card");
}

#[test]
fn every_seat_gets_a_name_of_its_own_with_no_control_characters() {
    let narrator = Narrator::new(play_nine(), &["Ann", "", "Ann", "\x1b[2J"]);
    let names = [0u32, 1, 2, 3].map(|seat| narrator.name(seat));
    assert_eq!(names, ["Ann#0", "seat 1", "Ann#2", "\\u{1b}[2J"]);
}
