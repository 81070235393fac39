//! Skyjo's rules, which are the ones that implementations get wrong.

use backnine::game::Viewer;

use crate::table::{Table, ends, says};

/// 30 strokes, in which no column matches. It opens with a sum of 0.
const PLAIN: &str = "0 0 1 1 / 2 2 3 3 / 4 4 5 5";

/// Seat 0 goes out with `hand`, which must open above seat 1's.
fn scored(hand: &str, other: &str) -> String {
    Table::teed_off("skyjo", &format!("{hand} | {other} | 12")).play_out()
}

#[test]
fn the_highest_opening_sum_starts_the_first_hole() {
    let deck =
        format!("{PLAIN} | 12 -2 1 1 / 2 2 3 3 / 4 4 5 5 | 6 5 1 1 / 2 2 3 3 / 4 4 5 5 | 12");
    assert_eq!(Table::teed_off("skyjo", &deck).deciding(), "2");
}

#[test]
fn of_tied_openings_the_first_left_of_the_dealer_starts() {
    let high = "6 5 1 1 / 2 2 3 3 / 4 4 5 5";
    assert_eq!(
        Table::teed_off("skyjo", &format!("{PLAIN} | {high} | {high} | 12")).deciding(),
        "1"
    );
}

#[test]
fn whoever_went_out_starts_the_next_hole() {
    let high = "6 5 1 1 / 2 2 3 3 / 4 4 5 5";
    let holes = [format!("{high} | {PLAIN} | 12"), format!("{PLAIN} | {high} | 12")];
    let mut table = Table::dealt("skyjo", &[&holes[0], &holes[1]]);
    // Seat 1 is then left of the dealer, and opens higher too.
    ends(table.play_out(), "0 deals hole 2 to 0, 1");
    ends(table.tee_off(), "0 starts");
}

#[test]
fn going_out_strictly_lowest_costs_nothing() {
    says(scored("1 0 0 0 / 2 2 3 3 / 4 4 5 5", PLAIN), "0 scores 29, 1 scores 30");
}

#[test]
fn going_out_above_another_seat_doubles() {
    says(scored("1 0 1 1 / 2 2 3 3 / 4 4 5 5", PLAIN), "0 scores 62 (penalty 31), 1 scores 30");
}

#[test]
fn a_tie_doubles() {
    says(scored("1 0 0 1 / 2 2 3 3 / 4 4 5 5", PLAIN), "0 scores 60 (penalty 30), 1 scores 30");
}

#[test]
fn zero_or_less_never_doubles() {
    let lowest = "-2 -2 -2 -2 / -1 -1 -1 -1 / 0 0 0 0";
    says(scored("1 1 1 1 / -1 -1 -1 -1 / 0 0 0 0", lowest), "0 scores 0, 1 scores -12");
    says(scored("1 1 1 0 / -1 -1 -1 -1 / 0 0 0 0", lowest), "0 scores -1, 1 scores -12");
}

#[test]
fn three_equal_cards_leave_only_when_all_are_face_up() {
    let mut table =
        Table::teed_off("skyjo", &format!("9 0 1 1 / 9 2 3 3 / 9 4 5 5 | {PLAIN} | 12 11 10 8"));
    ends(table.play("0 draw, 0 discard and flip 4"), "flips 9 in 4");
    table.idle(1);
    ends(table.play("0 draw, 0 discard and flip 8"), "0 clears 9 from 0, 4, 8");
    assert_eq!(table.grid(Viewer::Spectator, 0), "_ 0 ? ? / _ ? ? ? / _ ? ? ?");
    assert_eq!(table.pile(), "12 11 10 8 9 9 9");
}

#[test]
fn the_swapped_out_card_lies_under_the_removed_three() {
    let mut table =
        Table::teed_off("skyjo", &format!("9 0 1 1 / 9 2 3 3 / 7 4 5 5 | {PLAIN} | 12 11 10 9"));
    table.play("0 draw, 0 discard and flip 4");
    table.idle(1);
    ends(table.play("0 draw, 0 swap 8"), "0 swaps 9 for 7 in 8; 0 clears 9 from 0, 4, 8");
    assert_eq!(table.pile(), "12 11 10 7 9 9 9");
    says(table.play("1 take 0"), "1 takes 9");
    says(table.refused("0 take 4"), "slot 4 has left the grid");
}

#[test]
fn a_column_completed_by_the_final_reveal_is_removed() {
    let deck = format!(
        "12 0 1 1 / 2 2 3 3 / 4 4 5 5 | 0 0 1 9 / 2 2 3 9 / 4 4 5 9 | 12 11 11 {}",
        "10 ".repeat(9)
    );
    let mut table = Table::teed_off("skyjo", &deck);
    ends(table.idle(19), "0 goes out");
    says(table.play("1 draw, 1 swap 0"), "1 reveals 9 in 11; 1 clears 9 from 3, 7, 11; 0 scores");
}

#[test]
fn the_doubling_looks_at_scores_after_the_final_reveal_has_removed_columns() {
    let deck = "1 0 1 1 / 2 2 3 3 / 4 4 5 5 | 0 0 1 9 / 2 2 3 9 / 4 4 5 9 | 0";
    let mut table = Table::teed_off("skyjo", deck);
    table.play("0 draw, 0 discard and flip 2, 1 draw, 1 swap 0");
    for slot in 3..11 {
        table.play(&format!("0 draw, 0 discard and flip {slot}, 1 take 0"));
    }
    let end = table.play("0 draw, 0 discard and flip 11, 1 take 0");
    says(&end, "1 clears 9 from 3, 7, 11; 0 scores 62 (penalty 31)");
}

#[test]
fn a_seat_goes_out_by_clearing_its_last_hidden_column() {
    let mut table =
        Table::teed_off("skyjo", &format!("1 0 1 9 / 2 2 3 9 / 4 4 5 9 | {PLAIN} | 12"));
    ends(table.idle(19), "flips 9 in 11; 0 clears 9 from 3, 7, 11; 0 goes out");
    says(table.idle(1), "0 scores 22, 1 scores 30");
}

#[test]
fn a_seat_can_clear_its_whole_grid() {
    let mut table =
        Table::teed_off("skyjo", &format!("6 7 8 9 / 6 7 8 9 / 6 7 8 9 | {PLAIN} | 12"));
    ends(table.idle(19), "0 clears 9 from 3, 7, 11; 0 goes out");
    assert_eq!(table.grid(Viewer::Spectator, 0), "_ _ _ _ / _ _ _ _ / _ _ _ _");
    says(table.idle(1), "0 scores 0, 1 scores 30");
}

#[test]
fn there_is_no_skip() {
    let mut table = Table::teed_off("skyjo", &format!("{PLAIN} | {PLAIN} | 12"));
    table.idle(18);
    table.play("0 draw");
    says(table.refused("0 discard"), "face-down slots: 11");
}

#[test]
fn a_column_opened_at_the_tee_off_leaves_before_the_first_turn() {
    let deck = format!("9 0 1 1 / 9 2 3 3 / 9 4 5 5 | {PLAIN} | 12");
    let mut table = Table::dealt("skyjo; tee_off.choose = 'column'", &[&deck]);
    ends(table.tee_off(), "0 clears 9 from 0, 4, 8; 1 starts");
}

#[test]
fn a_seat_with_no_grid_left_still_has_a_move_where_only_a_knock_goes_out() {
    let game = "skyjo; hole = { all_face_up = false, knock = true }";
    let mut table = Table::teed_off(game, &format!("6 7 8 9 / 6 7 8 9 / 6 7 8 9 | {PLAIN} | 12"));
    table.idle(20);
    says(table.play("0 draw, 0 discard"), "0 discards");
}
