//! How a match ends: its holes, its target, its cap, ties and the playoff.

use backnine::game::EndReason;

use crate::table::{Table, ends, says};

/// Holes of one turn each, in which the stacked cards are the score.
const QUICK: &str = "golf-4; hole.max_turns = 1; deck.packs = 2";

fn quick(rule: &str, holes: &[&str]) -> Table {
    Table::dealt(&format!("{QUICK}; match = {{ {rule} }}"), holes)
}

#[test]
fn a_match_has_nine_holes() {
    for game in ["play-nine", "golf-4", "golf-6", "golf-8", "golf-9"] {
        let mut table = Table::dealt(&format!("{game}; hole.max_turns = 1"), &["| |"]);
        for hole in 2..=9 {
            says(table.play_out(), &format!("deals hole {hole}"));
        }
        says(table.play_out(), "Completed");
    }
}

#[test]
fn the_lowest_total_wins() {
    let mut table = quick("holes = 2", &["K K K A | K K K 9 | 2", "K K K 7 | K K K A | 2"]);
    table.play_out();
    ends(table.play_out(), "Completed: totals [8, 10], ranks [1, 2], won by 0");
}

#[test]
fn a_match_ends_after_the_hole_in_which_a_total_reaches_the_target() {
    let mut table = quick("target = 10", &["K K K 9 | K K K 3 | 2", "K K K A | K K K 3 | 2"]);
    says(table.play_out(), "deals hole 2");
    ends(table.play_out(), "Completed: totals [10, 6], ranks [2, 1], won by 1");
}

#[test]
fn rook_golf_and_skyjo_are_played_to_a_hundred() {
    for game in ["rook-golf", "skyjo"] {
        let rule = crate::library::rules(game).spec().r#match;
        assert_eq!((rule.holes, rule.target, rule.max_holes), (None, Some(100), 200));
    }
}

#[test]
fn with_holes_and_a_target_the_first_to_come_ends_it() {
    says(quick("holes = 1, target = 50", &["K K K 9 | K K K 3 | 2"]).play_out(), "Completed");
    says(quick("holes = 5, target = 9", &["K K K 9 | K K K 3 | 2"]).play_out(), "Completed");
}

#[test]
fn a_target_that_nobody_reaches_ends_at_the_cap_on_holes() {
    let mut table = quick("target = 1000, max_holes = 2", &["K K K 9 | K K K 3 | 2"; 2]);
    table.play_out();
    ends(table.play_out(), "HoleCap: totals [18, 6], ranks [2, 1], won by 1");
}

const TIED: &str = "K K A 2 | K K A 9 | K K A 2 | 3";

#[test]
fn tied_totals_share_the_win() {
    ends(quick("holes = 1", &[TIED]).play_out(), "totals [3, 10, 3], ranks [1, 3, 1], won by 0, 2");
}

#[test]
fn only_the_tied_seats_play_off_and_totals_stand() {
    let mut table = quick("holes = 1, playoff = true", &[TIED, "9 9 9 9 | 8 8 8 8 | 3"]);
    says(table.play_out(), "0 deals playoff hole 2 to 0, 2");
    says(table.refused("1 draw"), "seat 1 has no decision");
    ends(table.play_out(), "Completed: totals [3, 10, 3], ranks [2, 3, 1], won by 2");
}

#[test]
fn a_playoff_goes_on_among_those_who_tie_again() {
    let all = "K K A 2 | K K A 2 | K K A 2 | 3";
    let mut table = quick("holes = 1, playoff = true", &[all, TIED, "K K K K | 8 8 8 8 | 3"]);
    says(table.play_out(), "playoff hole 2 to 0, 1, 2");
    says(table.play_out(), "playoff hole 3 to 0, 2");
    ends(table.play_out(), "ranks [1, 3, 2], won by 0");
}

#[test]
fn a_tie_behind_the_leader_needs_no_playoff() {
    let mut table = quick("holes = 1, playoff = true", &["K K A 9 | K K A 2 | K K A 9 | 3"]);
    ends(table.play_out(), "ranks [2, 1, 2], won by 1");
}

#[test]
fn a_playoff_that_never_parts_them_ends_at_the_cap() {
    let mut table =
        quick("holes = 1, playoff = true, max_holes = 2", &["K K A 2 | K K A 2 | 3"; 2]);
    table.play_out();
    ends(table.play_out(), "HoleCap: totals [3, 3], ranks [1, 1], won by 0, 1");
}

#[test]
fn a_stopped_match_has_no_winner_and_stops_once() {
    let mut table = quick("holes = 2", &[TIED]);
    assert_eq!(table.game.decide_stop(EndReason::Completed), None);
    table.play("0 draw");
    let stop = table.game.decide_stop(EndReason::Aborted).unwrap();
    assert_eq!(table.happen(stop), "Aborted: totals [0, 0, 0], ranks [1, 1, 1], won by none");
    assert_eq!(table.game.decide_stop(EndReason::Expired), None);
}
