//! Hands as people type them.

use crate::library::rules;
use crate::table::says;

#[test]
fn a_hand_reads_the_same_however_it_is_typed() {
    let rules = rules("play-nine");
    let typed = [
        "-5 7 0 12 / -5 7 3 0",
        "-5,7,0,12|-5,7,3,0",
        " -5, 7, 0, 12 ; -5, 7, 3, 0 ; ",
        "−5 7 0 12 / –5 7 3 0",
        "HIO 7 mulligan ob / hio 7 3 0",
        "Hole in One 7 0 out of bounds / hole-in-one 7 3 0",
        "-5 7 0 12 -5 7 3 0",
        "-5;7;0;12;-5;7;3;0",
        "\u{feff}-5\t7\t0\t12\r\n-5\u{a0}7 3 0\r\n",
        "[[-5, 7, 0, 12], [-5, 7, 3, 0]]",
        "\"-5\",\"+7\",\"00\",\"12.0\",\"-5.0\",\"07\",\"3\",\"0\"",
    ];
    for text in typed {
        let hand = rules.parse_hand(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(rules.write_hand(&hand), typed[0], "{text}");
    }
}

#[track_caller]
fn refused(game: &str, hand: &str, words: &str) {
    says(rules(game).parse_hand(hand).unwrap_err(), words);
}

#[test]
fn a_wrong_shape_is_refused_with_the_right_one() {
    refused("play-nine", "1 2 3 / 4 5 6 7 8", "is 2 rows of 4 cards, but row 1 has 3 cards");
    refused("play-nine", "1 2 / 3 4 / 5 6 / 7 8", "but this has 4 rows");
    refused("play-nine", "1 2 3 4 5 6 7", "but this has 7 cards");
    refused("play-nine", &"1 ".repeat(40), "but this has 40 cards");
    refused("play-nine", " ", "but this has 0 cards");
}

#[test]
fn an_unknown_card_is_refused_with_the_known_ones() {
    refused(
        "golf-4",
        "A 2 / 3 11",
        "golf-4 has no card \"11\"; use A, 2, 3, 4, 5, 6, 7, 8, 9, 10, J, Q or K",
    );
    refused("golf-8", "Jokr 2 3 4 / 5 6 7 8", "did you mean \"Joker\"?");
    refused("play-nine", "1 2 3 4 / 5 6 7 ?", "no card \"?\"");
    refused("play-nine", "1 2 3 4 / 5 6 7 7.5", "no card \"7.5\"");
}

#[test]
fn an_accountants_minus_does_not_pass_for_a_plus() {
    refused("play-nine", "(5),1,2,3,(5),1,2,3", "no card \"(5)\"");
}

#[test]
fn a_card_is_named_by_its_face_and_never_by_its_value() {
    refused("rook-golf", "-5 1 2 / 3 4 5 / 6 7 8", "no card \"-5\"");
}

#[test]
fn more_copies_than_the_deck_holds_are_refused() {
    refused(
        "play-nine",
        "-5 -5 -5 -5 / -5 1 2 3",
        "has 5 of the card -5, but the deck holds only 4",
    );
}

#[test]
fn copies_are_counted_in_the_largest_deck() {
    assert!(rules("golf-6").parse_hand("K K K / K K K").is_ok());
}

#[test]
fn only_whole_groups_that_can_leave_may_be_gaps() {
    refused("skyjo", "_ 1 2 3 / _ 4 5 6 / 7 8 9 10", "slots 0, 4, 8 only leave the grid together");
    refused("golf-6", "_ 2 3 / _ 4 5", "never leaves the grid in golf-6");
}

#[test]
fn a_refusal_is_short_and_cannot_steer_a_terminal() {
    refused("golf-4", "\u{1b}c", "no card \"\\u{1b}c\"");
    refused("golf-4", &"x".repeat(4000), &format!("no card \"{}…\"", "x".repeat(40)));
    refused("golf-4", &"x".repeat(5000), "at most 4096 bytes");
}
