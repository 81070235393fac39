//! The manual's house rules for settling a hole and a match, each played by its very lines.

use backnine::game::Viewer;

use crate::library::said;
use crate::table::{Table, ends, says};

/// Hands of 10, 26 and 40, each with the card that starts the pile to come.
const LOW: &str = "A 2 / 3 4";
const MIDDLE: &str = "5 6 / 7 8";
const HIGH: &str = "J J / Q Q";

fn dealt(game: &str, holes: &[&[&str]]) -> Table {
    let decks = Vec::from_iter(holes.iter().map(|hands| hands.join(" | ") + " | 9"));
    Table::dealt(game, &Vec::from_iter(decks.iter().map(String::as_str)))
}

/// The seat that starts knocks, and the others change nothing. Tells the last turn, and after.
fn knock(table: &mut Table) -> String {
    let others = table.game.view(Viewer::Spectator).playing().len() - 1;
    table.play(&format!("{} knock", table.turn()));
    table.idle(others)
}

/// One hole, in which seat 0 knocks.
fn settled(game: &str, hands: &[&str]) -> String {
    knock(&mut dealt(game, &[hands]))
}

#[test]
fn a_knocker_who_is_lowest_scores_nothing() {
    let game = said("A knocker who is lowest");
    says(settled(&game, &[LOW, MIDDLE]), "0 scores 0 (good-knock -10), 1 scores 26;");
    says(settled(&game, &[MIDDLE, LOW]), "0 scores 26, 1 scores 10;");
    says(settled(&said("A winning knock"), &[LOW, MIDDLE]), "0 scores -3 (good-knock -13), 1");
}

#[test]
fn whoever_goes_out_earns_a_bonus_even_if_beaten() {
    let mut table =
        Table::teed_off(&said("Whoever goes out"), "K K K / 9 10 J | A 3 4 / 3 4 A | 5 6 7 8 9");
    table.play(
        "0 take 2, 1 draw, 1 discard, 0 take 3, 1 draw, 1 discard, 0 take 4, 1 draw, 1 discard",
    );
    says(table.play("0 take 5"), "0 scores 21 (out -5), 1 scores 16;");
}

#[test]
fn every_lowest_hand_scores_nothing_or_earns_a_bonus() {
    let told = settled(&said("The lowest hand scores"), &[MIDDLE, LOW, LOW]);
    says(told, "0 scores 26, 1 scores 0 (low -10), 2 scores 0 (low -10);");
    let told = settled(&said("The lowest hand earns"), &[MIDDLE, LOW, LOW]);
    says(told, "0 scores 26, 1 scores 7 (low -3), 2 scores 7 (low -3);");
}

#[test]
fn a_beaten_knocker_takes_the_worst_score() {
    let game = said("A beaten knocker takes");
    says(
        settled(&game, &[MIDDLE, LOW, HIGH]),
        "0 scores 40 (bad-knock 14), 1 scores 10, 2 scores 40;",
    );
    says(settled(&game, &[LOW, LOW, HIGH]), "0 scores 10, 1");
}

#[test]
fn a_score_can_be_multiplied_by_a_fraction() {
    says(
        settled(&said("A beaten knocker scores"), &["A 2 / 3 5", LOW]),
        "0 scores 17 (bad-knock 6)",
    );
}

#[test]
fn an_exact_hand_scores_nothing_and_the_others_fifty() {
    let game = said("Exactly Q Q K K");
    says(settled(&game, &[LOW, "K Q / Q K"]), "0 scores 50 (mooned 40), 1 scores 0 (moon -20);");
    says(settled(&game, &[LOW, "K Q / J K"]), "0 scores 10, 1 scores 20;");
}

#[test]
fn each_rank_is_met_by_just_its_seats() {
    let cases = [
        ("always", "0 1 2 3"),
        ("lowest", "0 1"),
        ("sole-lowest", ""),
        ("tied", "0 1"),
        ("winner", "0"),
        ("beaten", "2 3"),
        ("beaten-or-tied", "0 1 2 3"),
        ("highest", "3"),
    ];
    for (when, seats) in cases {
        let game = format!("golf-4; adjustments.a = {{ when = '{when}', set = 99 }}");
        let told = settled(&game, &[LOW, LOW, MIDDLE, HIGH]);
        let met = ["0", "1", "2", "3"]
            .into_iter()
            .filter(|seat| told.contains(&format!("{seat} scores 99")));
        assert_eq!(Vec::from_iter(met).join(" "), seats, "{when}");
    }
}

#[test]
fn adjustments_apply_in_order_after_the_penalty() {
    let game = "golf-4; hole.penalty.double = true; adjustments.cap = { min = 31, set = 30 }; \
        adjustments.rest = { who = 'not-out', add = 1 }";
    says(
        settled(game, &[MIDDLE, LOW]),
        "0 scores 30 (penalty 26) (cap -22), 1 scores 11 (rest 1);",
    );
}

#[test]
fn a_total_of_exactly_a_hundred_falls_every_time_or_once() {
    let (forty, twenty) = (&[HIGH, LOW][..], &["5 5 / 5 5", LOW][..]);
    let holes = [forty, forty, twenty, forty, &[LOW, MIDDLE]];
    for (rule, last) in [("every time", "0 scores -40 (reset -50), 1"), ("once", "0 scores 10, 1")]
    {
        let mut table =
            dealt(&said(&format!("A total of exactly 100 falls to 50, {rule}")), &holes);
        let told = holes.map(|_| knock(&mut table));
        says(&told[2], "0 scores -30 (reset -50), 1");
        says(&told[4], last);
    }
}

#[test]
fn the_winner_or_the_loser_of_a_hole_starts_the_next() {
    let game = said("The winner of a hole");
    ends(settled(&game, &[MIDDLE, HIGH, LOW]), "2 starts");
    ends(settled(&game, &[LOW, HIGH, LOW]), "0 starts");
    ends(settled(&game.replace("winner", "loser"), &[HIGH, MIDDLE, LOW]), "0 starts");
}

#[test]
fn a_total_that_falls_does_not_make_its_seat_the_holes_winner() {
    let game =
        said("The winner of a hole") + "; adjustments.a = { on = 'total', exactly = 40, set = 0 }";
    ends(settled(&game, &[MIDDLE, HIGH, LOW]), "2 starts");
}

#[test]
fn seats_drop_out_at_a_total_until_one_is_left() {
    let (three, two) = (&[LOW, HIGH, MIDDLE][..], &[LOW, HIGH][..]);
    let mut table = dealt(&said("Seats drop out at"), &[three, three, three, two]);
    let told = [(); 4].map(|()| knock(&mut table));
    says(&told[2], "1 scores 40 (bust: out), 2 scores 26; 2 deals hole 4 to 0, 2");
    ends(told[3].clone(), "Completed: totals [40, 120, 118], ranks [1, 3, 2], won by 0");
}

#[test]
fn if_all_would_drop_out_the_lowest_total_stays() {
    let game = "golf-4; adjustments.bust = { on = 'total', min = 5, drop_out = true }";
    ends(settled(game, &[MIDDLE, LOW, HIGH]), "ranks [2, 1, 3], won by 1");
}

#[test]
fn a_seat_drops_out_on_its_fourth_lost_hole() {
    let (lost, won, tied) = (&[MIDDLE, LOW][..], &[LOW, HIGH][..], &[LOW, LOW][..]);
    let holes = [lost, won, lost, tied, won, lost, won, lost];
    let mut table = dealt(&said("Seats drop out on"), &holes);
    let told = holes.map(|_| knock(&mut table));
    ends(
        told[7].clone(),
        "0 scores 26 (knockout: out), 1 scores 10; Completed: totals [144, 170], ranks [2, 1], won by 1",
    );
}

#[test]
fn most_holes_won_takes_the_match_whatever_the_strokes() {
    let (narrowly, widely) = (&[LOW, "A 2 / 3 5"][..], &[HIGH, LOW][..]);
    let holes = [narrowly, widely, narrowly];
    let mut table = dealt(&(said("Most holes won") + "; match.holes = 3"), &holes);
    ends(holes.map(|_| knock(&mut table))[2].clone(), "totals [-2, -1], ranks [1, 2], won by 0");
}

#[test]
fn four_of_a_kind_wins_outright() {
    let game = said("Four of a kind");
    ends(settled(&game, &[LOW, "J J / J J", MIDDLE]), "ranks [2, 1, 3], won by 1");
    says(settled(&game, &[LOW, "J J / J Q"]), "deals hole 2 to 0, 1");
}
