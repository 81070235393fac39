//! What hands score, in each game and under each house rule.

use crate::library::{every_game, rules};

#[track_caller]
fn scores(game: &str, hand: &str, strokes: i32) {
    let rules = rules(game);
    let hand = rules.parse_hand(hand).unwrap();
    assert_eq!(rules.strokes(&hand), strokes);
    let why = rules.score(&hand);
    let bonuses: i32 = why.combinations.iter().map(|combination| combination.bonus).sum();
    assert_eq!((why.strokes, why.counts.iter().sum::<i32>() + bonuses), (strokes, strokes));
}

macro_rules! hands {
    ($($rule:ident: $game:expr, $($hand:literal => $strokes:literal),+;)+) => {$(
        #[test]
        fn $rule() {
            $(scores($game, $hand, $strokes);)+
        }
    )+};
}

hands! {
    two_paired_columns_of_one_number_earn_ten: "play-nine", "7 7 3 12 / 7 7 3 0" => 2;
    cards_side_by_side_never_match: "play-nine", "7 7 1 2 / 3 4 5 6" => 35;
    paired_columns_need_not_be_neighbours: "play-nine", "4 9 4 1 / 4 9 4 2" => -7;
    each_number_earns_its_own_bonus: "play-nine", "4 4 9 9 / 4 4 9 9" => -20;
    different_pairs_earn_no_bonus: "play-nine", "1 2 3 4 / 1 2 3 4" => 0;
    three_paired_columns_earn_fifteen: "play-nine", "6 6 6 1 / 6 6 6 2" => -12;
    four_paired_columns_earn_twenty: "play-nine", "0 0 0 0 / 0 0 0 0" => -20;
    holes_in_one_never_cancel: "play-nine", "-5 1 2 3 / -5 1 2 3" => -10;
    paired_holes_in_one_earn_the_bonus: "play-nine", "-5 -5 2 3 / -5 -5 2 3" => -30;
    unpaired_holes_in_one_earn_no_bonus: "play-nine", "-5 -5 2 3 / 2 3 -5 -5" => -10;

    a_row_of_three_cancels: "rook-golf", "5 5 5 / 1 2 3 / 7 12 14" => 18;
    either_diagonal_cancels: "rook-golf", "9 1 2 / 3 9 4 / 5 6 9" => 21, "1 2 9 / 3 9 4 / 9 5 6" => 21;
    equal_minus_cards_in_a_line_count_nothing: "rook-golf", "14 14 14 / 1 2 3 / 4 5 6" => 21;
    any_three_minus_cards_in_a_line_cancel: "rook-golf", "13 14 Rook / 1 2 3 / 4 5 6" => 21;
    minus_cards_off_a_line_count: "rook-golf", "13 14 1 / Rook 2 3 / 4 5 6" => 14;
    a_seven_is_no_minus_card: "rook-golf", "13 14 7 / 1 2 3 / 4 5 6" => 19;
    a_card_on_two_lines_is_simply_nothing: "rook-golf", "8 8 8 / 8 1 2 / 8 3 4" => 10;

    nothing_cancels_in_four_card_golf: "golf-4", "5 2 / 5 2" => 14, "A J / Q K" => 21;
    a_pair_cancels_even_twos: "golf-6", "2 2 9 / 2 3 9" => 1;
    a_jack_and_a_queen_do_not_match: "golf-6", "J K A / Q K 3" => 24;
    a_pair_of_jokers_cancels: "golf-8", "Joker Joker 2 K / Joker A 3 K" => 1;
    each_two_pairs_of_one_rank_earn_ten: "golf-8",
        "8 8 A 2 / 8 8 3 4" => 0, "8 8 8 A / 8 8 8 2" => -7, "8 8 8 8 / 8 8 8 8" => -20,
        "8 8 Q Q / 8 8 Q Q" => -20;
    only_a_column_of_three_cancels_in_nine_card_golf: "golf-9",
        "9 A 2 / 9 3 4 / 9 K 5" => 11, "9 9 9 / A 9 K / 2 3 9" => 47;
    a_skyjo_column_that_has_left_counts_nothing: "skyjo",
        "_ 1 2 3 / _ 4 5 6 / _ -2 0 12" => 31, "-2 1 2 3 / -2 4 5 6 / -2 -1 0 12" => 32,
        "_ _ _ _ / _ _ _ _ / _ _ _ _" => 0;
    a_skyjo_row_is_no_match: "skyjo", "5 5 5 5 / 0 0 0 0 / 1 1 1 1" => 24;

    minus_lines_can_be_for_equal_cards_only: "rook-golf; patterns.minus-line = false",
        "13 14 Rook / 1 2 3 / 4 5 6" => 14, "14 14 14 / 1 2 3 / 4 5 6" => 21;
    jokers_can_be_added: "golf-6; cards.Joker = { value = -2, count = 2 }", "Joker 3 4 / 5 3 4" => 3;
    jokers_can_have_any_value: "golf-8; cards.Joker.value = -3", "Joker 2 3 4 / A 2 3 4" => -2;
    four_card_golf_can_have_pairs: "golf-4; patterns.pair = { shapes = ['row', 'column'], cancel = true }",
        "5 5 / 2 3" => 5, "5 2 / 5 3" => 5, "5 2 / 3 5" => 15;
    rows_and_diagonals_can_cancel: "golf-9; patterns.triple.shapes = ['row', 'diagonal']",
        "9 9 9 / A 9 K / 2 3 9" => 2, "9 A 2 / 9 3 4 / 9 K 5" => 38;
    a_block_can_cancel_and_earn_a_bonus: "golf-9; patterns.block = { shapes = ['block'], cancel = true, bonus = -25 }",
        "A 3 4 / 5 8 8 / 6 8 8" => -6;
    a_bonus_needs_no_cancelling: "golf-4; patterns.twins = { groups = [[0, 3]], bonus = -4 }", "5 2 / 3 5" => 11;
    the_last_set_bonus_serves_for_more: "play-nine; grid.columns = 5; cards.3.count = 10",
        "3 3 3 3 3 / 3 3 3 3 3" => -20;
    a_card_that_left_makes_no_other_pattern: "skyjo; patterns.row = { shapes = ['row'], bonus = -9 }",
        "5 5 5 5 / 5 0 1 2 / 5 1 2 0" => 21;
}

#[test]
fn each_deck_has_the_cards_that_its_rules_say() {
    let decks = [
        ("play-nine", 2, 6, 108, 604),
        ("rook-golf", 2, 8, 114, 550),
        ("golf-4", 2, 8, 52, 300),
        ("golf-6", 2, 8, 52, 284),
        ("golf-8", 2, 6, 108, 580),
        ("golf-9", 2, 6, 104, 568),
        ("skyjo", 2, 8, 150, 760),
    ];
    for (game, fewest, most, size, strokes) in decks {
        let rules = rules(game);
        let sum: i32 = rules.deck(2).iter().map(|&card| rules.value(card)).sum();
        assert_eq!(
            (rules.seat_counts(), rules.deck(2).len(), sum),
            (fewest..=most, size, strokes),
            "{game}"
        );
    }
}

#[test]
fn a_game_is_named_after_its_file() {
    for (rules, file) in every_game().iter().zip(crate::library::every_file()) {
        assert_eq!(rules.name(), file.file_stem().unwrap());
    }
}

#[track_caller]
fn explained(game: &str, hand: &str) -> String {
    let rules = rules(game);
    rules.explain(&rules.parse_hand(hand).unwrap())
}

#[test]
fn an_explanation_names_what_cancelled_and_each_bonus() {
    let expected = "\
cards             count
 7   7   3  12     0   0   0  12
 7   7   3   0     0   0   0   0

pair: 7 7 in slots 0, 4 cancel
pair: 7 7 in slots 1, 5 cancel
pair: 3 3 in slots 2, 6 cancel
pair: 7 7 7 7 in slots 0, 1, 4, 5 earn -10
2 strokes: 12 for the cards, and -10 in bonuses
";
    assert_eq!(explained("play-nine", "7 7 3 12 / 7 7 3 0"), expected);
}

#[test]
fn a_line_that_makes_two_patterns_is_explained_once() {
    assert_eq!(explained("rook-golf", "14 14 14 / 1 2 3 / 4 5 6").matches("cancel").count(), 1);
}

#[test]
fn an_explanation_says_which_cards_leave() {
    let text = explained("skyjo", "_ 1 2 3 / _ 1 5 6 / _ 1 0 12");
    crate::table::ends(text, "triple: 1 1 1 in slots 1, 5, 9 leave the grid\n28 strokes\n");
}
