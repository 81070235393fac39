//! How a hole ends, and the faults that Golf programs are known for there.

use crate::table::{Table, ends, says};

const THREE: &str = "1 2 3 4 / 5 6 7 8 | 1 2 3 4 / 5 6 7 9 | 1 2 3 4 / 5 6 7 10 | 0";
const FOUR: &str = "A 2 / 3 4 | 5 6 / 7 8 | A 2 / 3 5 | K Q J";

/// Seat 0 is to play, and every seat has only slot 7 face down.
fn on_the_green(game: &str) -> Table {
    let mut table = Table::teed_off(game, THREE);
    table.idle(15);
    table
}

#[test]
fn every_other_seat_gets_exactly_one_last_turn() {
    let mut table = on_the_green("play-nine");
    table.play("0 draw, 0 discard");
    ends(table.idle(1), "1 goes out");
    assert_eq!(table.deciding(), "2");
    table.play("2 draw, 2 discard");
    assert_eq!(table.deciding(), "0");
    says(table.play("0 draw, 0 discard"), "0 scores 36, 1 scores 37, 2 scores 38");
}

#[test]
fn finishing_in_a_last_turn_gives_nobody_another() {
    let mut table = on_the_green("play-nine");
    ends(table.idle(1), "0 goes out");
    ends(table.idle(1), "flips 9 in 7");
    let last = table.idle(1);
    assert!(last.contains("0 scores") && !last.contains("goes out"), "{last}");
}

#[test]
fn face_down_cards_are_turned_only_after_the_last_turn_and_count() {
    let mut table = on_the_green("play-nine");
    table.idle(1);
    assert!(!table.play("1 draw, 1 discard").contains("reveals"));
    says(
        table.play("2 draw, 2 discard"),
        "1 reveals 9 in 7; 2 reveals 10 in 7; 0 scores 36, 1 scores 37, 2 scores 38",
    );
}

#[test]
fn a_hole_is_scored_once() {
    let mut table = on_the_green("play-nine; match.holes = 1");
    let end = "0 scores 36, 1 scores 37, 2 scores 38; Completed: totals [36, 37, 38], ranks [1, 2, 3], won by 0";
    assert_eq!(table.play_out(), end);
    says(table.refused("0 draw"), "the match is over");
}

#[test]
fn a_swap_into_the_last_face_down_slot_goes_out() {
    ends(on_the_green("play-nine").play("0 take 7"), "for 8 in 7; 0 goes out");
}

#[test]
fn without_a_last_turn_the_hole_ends_at_once() {
    let mut table =
        Table::teed_off("golf-6; tee_off.cards = 5", "A 2 3 / 4 5 6 | 7 8 9 / 10 J Q | K");
    says(table.play("0 take 5"), "0 goes out; 1 reveals Q in 5; 0 scores 11, 1 scores 54");
    let nine = "A 2 3 / 4 5 6 / 7 8 9 | A 2 3 / 4 5 6 / 7 8 9 | K";
    says(
        Table::teed_off("golf-9; tee_off.cards = 8", nine).play("0 take 8"),
        "0 goes out; 1 reveals",
    );
}

#[test]
fn after_a_knock_the_others_get_one_turn_without_a_knock() {
    let mut table = Table::teed_off("golf-4", FOUR);
    assert_eq!(table.play("0 knock"), "0 knocks");
    says(table.refused("1 knock"), "nobody can knock");
    table.play("1 take 3");
    says(table.play("2 draw, 2 discard"), "0 scores 10, 1 scores 18, 2 scores 11");
}

#[test]
fn a_knock_comes_instead_of_a_draw() {
    let mut table = Table::teed_off("golf-4", FOUR);
    table.play("0 draw");
    says(table.refused("0 knock"), "you hold a drawn card");
}

#[test]
fn replacing_every_card_does_not_end_four_card_golf() {
    let mut table = Table::teed_off("golf-4", FOUR);
    for slot in 0..4 {
        table.play(&format!("0 take {slot}, 1 take {slot}, 2 take {slot}"));
    }
    assert!(table.play("0 knock").ends_with("0 knocks"));
}

fn knocked(penalty: &str, deck: &str) -> String {
    let mut table = Table::teed_off(&format!("golf-4; hole.penalty = {{ {penalty} }}"), deck);
    table.play("0 knock");
    table.idle(1)
}

#[test]
fn a_knocker_who_is_beaten_pays_the_penalty() {
    says(
        knocked("add = 10", "A 2 / 3 5 | A 2 / 3 4 | K"),
        "0 scores 21 (penalty 10), 1 scores 10;",
    );
    says(knocked("add = 10", "A 2 / 3 4 | A 2 / 3 5 | K"), "0 scores 10, 1 scores 11;");
}

#[test]
fn a_tie_costs_a_penalty_only_where_the_rules_say_so() {
    says(knocked("add = 10", "A 2 / 3 4 | A 2 / 3 4 | K"), "0 scores 10, 1 scores 10;");
    says(
        knocked("add = 10, on_tie = true", "A 2 / 3 4 | A 2 / 3 4 | K"),
        "0 scores 20 (penalty 10)",
    );
}

#[test]
fn a_fixed_penalty_is_added_after_the_doubling() {
    says(
        knocked("add = 5, double = true", "A 2 / 3 5 | A 2 / 3 4 | K"),
        "0 scores 27 (penalty 16)",
    );
}

#[test]
fn a_hole_that_nobody_ends_stops_after_a_hundred_turns_each() {
    let mut table = Table::teed_off("golf-4; hole.penalty.add = 10", FOUR);
    assert!(!table.idle(299).contains("scores"));
    says(table.idle(1), "0 scores 10, 1 scores 26, 2 scores 11 at the cap");
}

#[test]
fn the_cap_never_takes_away_a_last_turn() {
    let mut table = Table::teed_off("golf-4; hole.max_turns = 1", FOUR);
    table.idle(2);
    assert_eq!(table.play("2 knock"), "2 knocks");
    assert!(!table.idle(1).contains("scores"));
    says(table.idle(1), "2 scores 11;");
}
