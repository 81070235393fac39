//! The manual's house rules for patterns and turns, each played by the very lines that it shows.

use backnine::game::{Phase, Viewer};
use backnine::rules::Catalog;

use crate::library::{rules, said};
use crate::table::{Table, ends, says, seat};

const FOUR: &str = "A 2 / 3 4 | 5 6 / 7 8 | 9 K Q J 10";
const SIX: &str = "A 2 3 / 4 5 6 | 7 8 9 / 10 J Q | K A 2 3";

#[track_caller]
fn strokes(game: &str, hand: &str) -> i32 {
    let rules = rules(game);
    rules.strokes(&rules.parse_hand(hand).unwrap())
}

#[test]
fn any_two_equal_cards_cancel_and_a_third_does_not() {
    let game = said("Any two equal cards");
    assert_eq!(strokes(&game, "5 5 9 / 3 9 5"), 8);
    assert_eq!(strokes(&game, "5 5 9 / 5 9 5"), 0);
}

#[test]
fn a_wild_card_anywhere_completes_the_highest_card() {
    let game = said("Any two equal cards") + "; patterns.pair.wild = ['A']";
    assert_eq!(strokes(&game, "3 A 9 / 4 10 10"), 7);
    assert_eq!(strokes(&game, "A A 9 / 9 10 10"), 0);
}

#[test]
fn a_lone_joker_counts_fifteen_and_a_pair_minus_five() {
    let game = said("A lone Joker");
    assert_eq!(strokes(&game, "Joker 3 3 / 5 6 7"), 39);
    assert_eq!(strokes(&game, "Joker 3 3 / 5 6 Joker"), 12);
}

#[test]
fn a_pattern_can_use_its_cards_up() {
    let game = said("A card counts in only one");
    assert_eq!(strokes(&game, "5 5 / 5 9"), 14);
    assert_eq!(strokes(&game.replace("uses_up = true", "uses_up = false"), "5 5 / 5 9"), 9);
}

#[test]
fn a_row_leaves_once_a_column_has_shrunk_it_to_equal_cards() {
    let game = said("A row of equal cards");
    assert_eq!(strokes(&game, "7 7 7 7 / 5 1 2 3 / 5 1 2 4"), 23);
    assert_eq!(strokes(&game, "5 7 7 7 / 5 1 2 3 / 5 1 2 4"), 13);
    assert_eq!(strokes(&game, "5 6 7 7 / 5 6 2 3 / 5 6 2 4"), 25, "two cards are too few");

    let deck = "5 7 7 7 / 5 1 2 3 / 5 1 2 4 | 0 1 2 3 / 4 6 8 9 / 10 11 12 0 | 3";
    let mut table = Table::teed_off(&game, deck);
    table.idle(12);
    ends(table.idle(1), "0 clears 5 from 0, 4, 8; 0 clears 7 from 1, 2, 3");
}

#[test]
fn a_star_stands_for_any_card_and_a_line_of_stars_earns_a_bonus() {
    let game = said("A star stands");
    assert_eq!(strokes(&game, "9 1 2 3 / Star 4 5 6 / Star 1 1 1"), 24);
    assert_eq!(strokes(&game, "Star 1 2 3 / Star 4 5 6 / Star 1 1 1"), 14);
    assert_eq!(strokes(&game, "Star Star Star Star / 1 2 3 4 / 5 6 7 8"), 21);

    let deck = "9 12 2 3 / Star 4 5 6 / 0 1 1 1 | 0 1 2 3 / 4 6 8 9 / 10 11 12 0 | 3 3 3 9";
    let mut table = Table::teed_off(&game, deck);
    table.play("0 draw, 0 discard and flip 4, 1 draw, 1 discard and flip 2");
    ends(table.play("0 draw, 0 swap 8"), "0 clears 9 from 0, 8; 0 clears Star from 4");
    ends(table.pile(), "0 9 9 Star");
}

#[test]
fn the_opening_cards_can_be_kept_apart() {
    let mut table = Table::dealt(&said("The opening cards are one"), &[SIX]);
    table.play("0 flip 1");
    says(table.refused("0 flip 2"), "you may open no more; slots left: 3, 4, 5");

    let mut table = Table::dealt(&said("The opening cards may not"), &[SIX]);
    table.play("0 flip 1");
    says(table.refused("0 flip 4"), "slots left: 0, 2, 3, 5");
}

#[test]
fn a_face_up_card_is_locked() {
    let mut table = Table::teed_off(&said("A face-up card is locked"), SIX);
    says(table.refused("0 take 1"), "slot 1 is face up, and so locked");
    table.play("0 take 2, 1 draw");
    says(table.refused("1 swap 0"), "locked; face-down slots: 2, 3, 4, 5");
    table.play("1 swap 2");
    says(table.idle(5), "0 goes out");
}

#[test]
fn which_way_up_a_new_card_lies_can_depend_on_where_it_came_from() {
    let mut table = Table::teed_off(&said("A card from the pile lies"), FOUR);
    assert_eq!(table.play("0 take 0"), "0 takes 9 for A in 0; 0 reveals 9 in 0");
    assert_eq!(table.play("1 draw, 1 swap 0"), "1 draws K; 1 swaps K for 5 in 0");
    assert_eq!(table.grid(seat(0), 1), "? ? / ? ?");
}

#[test]
fn which_way_up_a_new_card_lies_can_depend_on_the_card_that_it_replaces() {
    let deck = "1 2 3 4 / 5 6 7 8 | 1 2 3 4 / 5 6 7 8 | 9 10 11";
    let mut table = Table::teed_off(&said("A new card lies the same"), deck);
    table.play("0 draw, 0 swap 0, 1 draw, 1 swap 2");
    assert_eq!(table.grid(Viewer::Spectator, 0), "10 2 ? ? / ? ? ? ?");
    assert_eq!(table.grid(Viewer::Spectator, 1), "1 2 ? ? / ? ? ? ?");
    assert_eq!(table.grid(seat(1), 1), "1 2 11 ? / ? ? ? ?");
}

#[test]
fn a_knock_can_come_at_the_end_of_a_full_turn() {
    let mut table = Table::teed_off(&said("Knock at the end"), FOUR);
    says(table.refused("0 knock"), "a knock comes after a turn");
    table.play("0 take 0");
    assert_eq!(table.game.phase(), Phase::TurnEnd);
    says(table.refused("0 draw"), "your moves: knock, pass");
    ends(table.play("0 pass, 1 draw, 1 swap 0, 1 knock"), "1 knocks");
    says(table.play("0 draw, 0 discard"), "0 scores 18, 1 scores 21");
}

#[test]
fn a_call_can_need_a_low_hand_that_the_seat_knows() {
    let mut table = Table::teed_off(&said("Call only with"), "1 2 9 9 | 5 5 5 5 | 0 3 4 3 1");
    says(table.refused("0 knock"), "at most 0 cards that you do not know");
    table.play("0 take 2, 1 draw, 1 discard, 0 draw, 0 swap 3, 1 draw, 1 discard");
    says(table.refused("0 knock"), "the cards that you know score 5 or less");
    table.play("0 draw, 0 swap 3");
    table.idle(1);
    assert_eq!(table.play("0 knock"), "0 knocks");
}

#[test]
fn a_seat_whose_cards_are_too_high_to_knock_is_still_asked() {
    let game = "golf-4; knocking = { at = 'turn-end', max_strokes = 3 }";
    let mut table = Table::teed_off(game, FOUR);
    table.play("0 draw, 0 discard");
    says(table.refused("0 knock"), "score 3 or less");
    assert_eq!(table.play("0 pass"), "0 passes");
}

#[test]
fn a_call_can_wait_until_everyone_has_had_a_turn() {
    let mut table = Table::teed_off(&said("Call only after"), "1 2 9 9 | 5 5 5 5 | 0");
    table.idle(1);
    says(table.refused("1 knock"), "every seat has had 1 turn");
    table.idle(1);
    assert_eq!(table.play("0 knock"), "0 knocks");
}

#[test]
fn a_knock_can_need_few_face_down_cards() {
    let mut table = Table::teed_off(&said("Knock once you have"), SIX);
    table.play("0 take 2, 1 take 0, 0 take 3, 1 take 0");
    says(table.refused("0 knock"), "at most 1 card face down");
    says(table.play("0 take 4, 1 take 0, 0 knock"), "0 knocks");
}

#[test]
fn the_hole_can_end_with_the_stock() {
    let mut table = Table::teed_off(&said("The hole ends when"), FOUR);
    assert!(!table.idle(42).contains("scores"));
    says(table.idle(1), "0 scores 10, 1 scores 26; 0 deals hole 2");
}

#[test]
fn powers_and_several_cards_can_be_added_to_any_game() {
    let mut table = Table::teed_off(&said("Discard a drawn 7"), "A 2 / 3 4 | 5 6 / K 8 | K 7 9 J");
    ends(table.play("0 draw, 0 discard, 0 choose 0.0"), "0 peeks at A in 0.0");
    ends(table.play("1 draw, 1 discard, 1 choose 0.1"), "1 peeks at 2 in 0.1");
    ends(table.play("0 draw, 0 discard, 0 choose 0.3, 0 choose 1.2"), "0 exchanges 0.3 and 1.2");
    assert_eq!(table.grid(seat(1), 0), "? 2 / ? K");

    let mut table =
        Table::teed_off(&said("Swap one card for several"), "A 2 / 9 9 | 5 6 / 7 8 | K");
    table.play("0 choose 0.2, 0 take 3");
    assert_eq!(table.grid(seat(0), 0), "? ? / _ K");
}

#[test]
fn an_exchange_can_complete_a_column_of_either_seat() {
    let game = "skyjo; powers.swap = { cards = [3], steps = ['exchange'] }; tee_off.cards = 9";
    let deck = "5 9 9 12 / 5 1 2 12 / 7 1 2 4 | 7 1 2 5 / 7 6 8 9 / 5 11 12 0 | 0 3";
    let mut table = Table::teed_off(game, deck);
    let told = table.play("0 draw, 0 discard and flip 9, 0 choose 0.8, 0 choose 1.8");
    ends(told, "0 clears 5 from 0, 4, 8; 1 clears 7 from 0, 4, 8");
}

#[test]
fn a_mistake_in_these_rules_is_refused_with_its_field() {
    let cases = [
        ("tee_off = { cards = 3, max_per_row = 1 }", "tee_off.max_per_row: 3 cards cannot be"),
        ("tee_off = { max_per_row = 2, max_per_column = 2 }", "could be left no card to open"),
        ("turn.face_up_if = 'from-pile'", "set turn.swap_face_down = true"),
        ("knocking.min_turns = 1", "knocking: the game has no knock"),
        ("patterns.pair.wild = ['Jocker']", "patterns.pair.wild: there is no card"),
        ("patterns.pair = { anywhere = 2, shapes = ['row'] }", "looks at no groups"),
        ("patterns.pair.anywhere = 7", "from 1 to 6"),
        ("powers.a.cards = [7]", "powers.a.steps: there are none"),
        ("powers.a = { cards = [7], steps = ['look-onw'] }", "did you mean \"look-own\""),
        (
            "powers.a = { cards = [7], steps = ['look-own'] }\npowers.b = { cards = [7], steps = ['exchange'] }",
            "7 has the power a already",
        ),
        ("grid.columns = 8\ndeck.packs = 4\nturn.swap_several = true", "7 seats would fit"),
        ("adjustments.a.when = 'lowest'", "adjustments.a: changes nothing"),
        ("adjustments.a = { hand = ['K'], set = 0 }", "every hand has 6"),
        ("adjustments.a = { exactly = 1, min = 0, set = 0 }", "stands for both min and max"),
        ("adjustments.a.multiply = nan", "from -100 to 100"),
        ("adjustments.a = false", "there is no such one to drop"),
        ("match.holes = false", "needs an end"),
    ];
    for (lines, words) in cases {
        says(
            Catalog::built_in().parse(&format!("extends = 'golf-6'\n{lines}")).unwrap_err(),
            words,
        );
    }
}
