//! Seats that leave, at each moment when one can.

use backnine::game::{LeaveReason, Viewer};
use backnine::rules::Seat;

use crate::table::{Table, ends, says};

const NINE: &str = "1 2 3 4 / 5 6 7 8 | 1 2 3 4 / 5 6 7 9 | 1 2 3 4 / 5 6 7 10 | 0 12";
const FOUR: &str = "A 2 / 3 4 | 5 6 / 7 8 | A 2 / 3 5 | K Q J";

#[test]
fn the_tee_off_does_not_wait_for_a_seat_that_left() {
    let mut table = Table::dealt("play-nine", &[NINE]);
    table.play("0 flip 0, 1 flip 0, 1 flip 1, 2 flip 0, 2 flip 1");
    assert_eq!(table.leave(0), "0 leaves; 1 starts");
}

#[test]
fn the_tee_off_still_waits_for_those_who_stay() {
    let mut table = Table::dealt("play-nine", &[NINE]);
    assert_eq!((table.leave(1), table.deciding()), ("1 leaves".into(), "0, 2".into()));
}

#[test]
fn a_leaver_puts_a_drawn_card_on_the_pile_and_play_passes_on() {
    let mut table = Table::teed_off("play-nine", NINE);
    table.play("0 draw");
    assert_eq!(table.leave(0), "0 leaves and discards 12");
    assert_eq!((table.pile(), table.deciding()), ("0 12".into(), "1".into()));
    says(table.refused("0 draw"), "seat 0 is not in the match");
}

#[test]
fn leaving_does_not_disturb_another_seats_turn() {
    let mut table = Table::teed_off("play-nine", NINE);
    table.play("0 draw");
    let decision = table.game.decision_id(Seat::new(0));
    assert_eq!(table.leave(1), "1 leaves");
    assert_eq!(table.game.decision_id(Seat::new(0)), decision);
    table.play("0 swap 0");
    assert_eq!(table.deciding(), "2");
}

#[test]
fn a_leaver_is_not_scored_or_dealt_again_and_ranks_last() {
    let mut table = Table::dealt("play-nine; match.holes = 2", &[NINE]);
    table.leave(0);
    assert_eq!(table.play_out(), "1 scores 37, 2 scores 38; 1 deals hole 2 to 1, 2");
    says(table.play_out(), "ranks [3, ");
}

#[test]
fn the_hole_ends_when_the_seat_on_the_last_turn_leaves() {
    let mut table = Table::teed_off("golf-4", FOUR);
    table.play("0 knock, 1 draw, 1 discard");
    says(table.leave(2), "0 scores 10, 1 scores 26;");
}

#[test]
fn nobody_waits_for_the_last_turn_of_a_seat_that_left() {
    let mut table = Table::teed_off("golf-4", FOUR);
    table.play("0 knock");
    assert_eq!(table.leave(2), "2 leaves");
    says(table.idle(1), "0 scores 10, 1 scores 26;");
}

#[test]
fn last_turns_go_on_when_the_seat_that_went_out_leaves() {
    let mut table = Table::teed_off("golf-4; hole.penalty.add = 10", FOUR);
    table.play("0 knock");
    table.leave(0);
    says(table.idle(2), "1 scores 26, 2 scores 11;");
}

#[test]
fn the_last_seat_left_wins_and_later_leavers_rank_higher() {
    let mut table = Table::teed_off("play-nine", NINE);
    table.leave(2);
    ends(table.leave(0), "Walkover: totals [0, 0, 0], ranks [2, 1, 3], won by 1");
}

#[test]
fn a_walkover_does_not_show_the_winners_drawn_card() {
    let mut table = Table::teed_off("play-nine", NINE);
    table.leave(2);
    table.play("0 draw");
    table.leave(1);
    assert_eq!(table.pile(), "0");
    assert_eq!(table.game.view(Viewer::Spectator).stock_size(), 108 - 25);
}

#[test]
fn leaving_a_playoff_of_two_gives_the_other_the_match() {
    let game = "golf-4; hole.max_turns = 1; match = { holes = 1, playoff = true }";
    let mut table = Table::dealt(game, &["K K A 2 | 9 9 9 9 | K K A 2 | 3"]);
    table.play_out();
    ends(table.leave(0), "Completed: totals [3, 36, 3], ranks [3, 2, 1], won by 2");
}

#[test]
fn a_seat_leaves_only_once_and_never_after_the_end() {
    let mut table = Table::teed_off("play-nine", NINE);
    let may_leave = |table: &Table, seat| {
        table.game.decide_leave(Seat::new(seat), LeaveReason::Forfeited).is_some()
    };
    table.leave(2);
    assert_eq!([0, 2].map(|seat| may_leave(&table, seat)), [true, false]);
    table.leave(0);
    assert!(!may_leave(&table, 1));
}
