//! `backnine score`.

use std::io::{BufRead, BufReader, Write};

use crate::run::{backnine, backnine_with_input, command};

const SCORE: [&str; 3] = ["score", "--game", "play-nine"];

#[test]
fn a_hand_gives_one_integer() {
    let run = backnine(&["score", "--game", "play-nine", "7 7 3 12 / 7 7 3 0"]);
    assert_eq!(run.success(), "2\n");
}

#[test]
fn a_hand_may_start_with_a_minus_sign_on_either_side_of_the_flags() {
    let hand = "-5 -5 2 3 / -5 -5 2 3";
    assert_eq!(backnine(&["score", "--game", "play-nine", hand]).success(), "-30\n");
    assert_eq!(backnine(&["score", hand, "--game", "play-nine"]).success(), "-30\n");
}

#[test]
fn a_hand_needs_no_quotes() {
    let words: Vec<_> = "score -5 -5 2 3 / -5 -5 2 3 --game play-nine".split(' ').collect();
    assert_eq!(backnine(&words).success(), "-30\n");
}

#[test]
fn house_rules_score_from_a_file() {
    let (file, hand) = ("examples/rules/rook-golf-as-printed.toml", "13 14 Rook / 1 2 3 / 4 5 6");
    assert_eq!(backnine(&["score", "--game", file, hand]).success(), "28\n");
}

#[test]
fn explain_says_why() {
    let run = backnine(&["score", "--game", "play-nine", "7 7 3 12 / 7 7 3 0", "--explain"]);
    assert!(run.success().contains("pair: 7 7 7 7 in slots 0, 1, 4, 5 earn -10"));
}

#[test]
fn each_line_of_input_is_a_hand_however_it_was_saved() {
    let text = "\u{feff}7 7 3 12 / 7 7 3 0\r\n\r\n,,,\r\n−5,1,2,3,hio,1,2,3";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let old_mac = text.replace("\r\n", "\r");
    for input in [text.as_bytes(), &utf16, old_mac.as_bytes()] {
        assert_eq!(backnine_with_input(&SCORE, input).success(), "2\n-10\n");
    }
}

#[test]
fn a_bad_line_is_named_and_ends_the_scores() {
    let run =
        backnine_with_input(&SCORE, b"1 2 3 4 / 1 2 3 4\r\n\r\n1 2 3\r\n0 0 0 0 / 0 0 0 0\r\n");
    run.fails(1, "line 3: a hand of play-nine is 2 rows of 4 cards, but this has 3 cards");
    assert_eq!(run.stdout, "0\n");
}

#[test]
fn an_endless_line_is_refused() {
    for filler in *b"7 " {
        backnine_with_input(&SCORE, &vec![filler; 1 << 20]).fails(1, "line 1: a hand has at most");
    }
}

#[test]
fn a_program_gets_each_score_before_it_sends_the_next_hand() {
    let mut child = command(&SCORE).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let mut scores = BufReader::new(child.stdout.take().unwrap()).lines();
    for (hand, strokes) in [("7 7 3 12 / 7 7 3 0\r\n", "2"), ("7 7 1 2 / 3 4 5 6\n", "35")] {
        stdin.write_all(hand.as_bytes()).unwrap();
        assert_eq!(scores.next().unwrap().unwrap(), strokes);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_misspelt_flag_is_bad_usage() {
    backnine(&["score", "--game", "play-nine", "--explian"]).fails(2, "--explian");
}
