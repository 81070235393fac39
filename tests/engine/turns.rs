//! What a turn may do.

use backnine::game::{Refusal, Viewer};
use backnine::rules::Seat;

use crate::table::{Table, ends, says, seat};

const NINE: &str = "1 2 3 4 / 5 6 7 8 | 12 11 10 9 / 8 7 6 5 | 0 9 10 11";
const ROOK: &str = "1 2 3 / 4 5 6 / 7 8 9 | 9 8 7 / 6 5 4 / 3 2 1 | 10 11 12";
const FOUR: &str = "A 2 / 3 4 | 5 6 / 7 8 | K Q J";
const SIX: &str = "A 2 3 / 4 5 6 | 7 8 9 / 10 J Q | K 9 8";

#[test]
fn a_card_taken_from_the_pile_lies_face_up_even_in_a_face_down_slot() {
    let mut table = Table::teed_off("play-nine", NINE);
    assert_eq!(table.play("0 take 6"), "0 takes 0 for 7 in 6");
    assert_eq!(table.grid(Viewer::Spectator, 0), "1 2 ? ? / ? ? 0 ?");
    assert_eq!(table.game.view(seat(0)).face_down(Seat::new(0)).to_string(), "2, 3, 4, 5, 7");
    assert_eq!((table.pile(), table.deciding()), ("7".into(), "1".into()));
}

#[test]
fn a_drawn_card_is_known_to_its_holder_alone() {
    let mut table = Table::teed_off("play-nine", NINE);
    assert_eq!(table.play("0 draw"), "0 draws 9");
    let held = [seat(0), seat(1), Viewer::Spectator].map(|eyes| table.game.view(eyes).held());
    assert_eq!(held, [table.game.rules().card("9"), None, None]);
}

#[test]
fn a_swap_may_replace_any_card_and_puts_it_on_the_pile() {
    let mut table = Table::teed_off("play-nine", NINE);
    ends(table.play("0 draw, 0 swap 1"), "0 swaps 9 for 2 in 1");
    ends(table.play("1 draw, 1 swap 7"), "1 swaps 10 for 5 in 7");
    assert_eq!(table.grid(Viewer::Spectator, 1), "12 11 ? ? / ? ? ? 10");
    assert_eq!(table.pile(), "0 2 5");
}

#[test]
fn a_discard_must_turn_up_a_face_down_card() {
    let mut table = Table::teed_off("play-nine", NINE);
    table.play("0 draw");
    says(table.refused("0 discard"), "a discard must also turn up a card");
    says(
        table.refused("0 discard and flip 1"),
        "slot 1 is already face up; face-down slots: 2, 3, 4, 5, 6, 7",
    );
    assert_eq!(table.play("0 discard and flip 3"), "0 discards 9 and flips 4 in 3");
}

#[test]
fn a_skip_needs_exactly_one_face_down_card() {
    let mut table = Table::teed_off("play-nine", NINE);
    table.idle(8);
    table.play("0 draw");
    says(table.refused("0 discard"), "face-down slots: 6, 7");
    table.play("0 discard and flip 6");
    table.idle(1);
    for _ in 0..3 {
        table.play("0 draw, 0 discard, 1 draw, 1 discard");
    }
    assert_eq!(table.grid(seat(0), 0), "1 2 3 4 / 5 6 7 ?");
}

#[test]
fn eight_card_golf_forces_a_flip_except_of_the_last_card() {
    let mut table = Table::teed_off("golf-8", "A 2 3 4 / 5 6 7 8 | A 2 3 4 / 5 6 7 8 | K");
    table.play("0 draw");
    says(table.refused("0 discard"), "must also turn up");
    table.play("0 discard and flip 1");
    table.idle(9);
    table.play("0 draw, 0 discard");
    assert_eq!(table.grid(seat(0), 0), "A 2 3 4 / 5 6 7 ?");
}

#[test]
fn rook_golf_has_no_skip() {
    let mut table = Table::teed_off("rook-golf", ROOK);
    table.idle(12);
    table.play("0 draw");
    says(table.refused("0 discard"), "face-down slots: 8");
}

#[test]
fn a_turn_may_be_only_a_flip_where_the_rules_say_so() {
    let mut table = Table::teed_off("rook-golf", ROOK);
    says(table.refused("0 flip 0"), "already face up");
    assert_eq!(table.play("0 flip 4"), "0 flips 5 in 4");
    assert_eq!((table.pile(), table.deciding()), ("10".into(), "1".into()));
    says(Table::teed_off("play-nine", NINE).refused("0 flip 4"), "a turn cannot be only a flip");
}

#[test]
fn a_discard_is_free_in_six_card_golf() {
    let mut table = Table::teed_off("golf-6", SIX);
    table.play("0 draw");
    assert!(matches!(table.refusal("0 discard and flip 3"), Refusal::Never(_)));
    assert_eq!(table.play("0 discard"), "0 discards 9");
}

#[test]
fn a_flip_after_a_discard_can_be_a_choice() {
    let mut table = Table::teed_off("golf-6; turn.after_discard = 'may-flip'", SIX);
    ends(
        table.play("0 draw, 0 discard, 1 draw, 1 discard and flip 2"),
        "1 discards 8 and flips 9 in 2",
    );
}

#[test]
fn a_seat_that_has_drawn_cannot_draw_take_or_flip() {
    let mut table = Table::teed_off("rook-golf", ROOK);
    says(table.refused("0 swap 3"), "you hold no card");
    table.play("0 draw");
    for mv in ["0 draw", "0 take 3", "0 flip 3"] {
        says(table.refused(mv), "you hold a drawn card");
    }
}

#[test]
fn a_move_out_of_turn_is_refused() {
    let refusal = Table::teed_off("play-nine", NINE).refusal("1 draw");
    assert_eq!(refusal, Refusal::NotNow("seat 1 has no decision; seats that have: 0".into()));
}

#[test]
fn a_move_that_the_game_lacks_is_never_legal() {
    let mut table = Table::teed_off("play-nine", NINE);
    assert_eq!(table.refusal("0 knock"), Refusal::Never("play-nine has no knock".into()));
    assert_eq!(
        table.refusal("0 take 8"),
        Refusal::Never("there is no slot 8; slots run from 0 to 7".into())
    );
}

#[test]
fn in_four_card_golf_a_drawn_card_goes_in_known_to_its_seat_alone() {
    let mut table = Table::teed_off("golf-4", FOUR);
    table.play("0 draw, 0 swap 0");
    assert_eq!([seat(0), seat(1)].map(|eyes| table.grid(eyes, 0)), ["Q ? / 3 4", "? ? / ? ?"]);
    assert_eq!(table.game.view(seat(0)).face_down(Seat::new(0)).len(), 4);
}

#[test]
fn in_four_card_golf_everyone_knows_a_card_from_the_pile_until_it_is_replaced() {
    let mut table = Table::teed_off("golf-4", FOUR);
    table.play("0 take 1");
    assert_eq!(table.grid(seat(1), 0), "? K / ? ?");
    assert_eq!(table.game.view(seat(0)).face_down(Seat::new(0)).len(), 4);
    table.play("1 draw, 1 discard, 0 draw, 0 swap 1");
    assert_eq!(table.grid(seat(1), 0), "? ? / ? ?");
}

#[test]
fn a_draw_from_an_empty_stock_reshuffles_all_of_the_pile_but_its_top() {
    let mut table = Table::teed_off("golf-6", SIX);
    table.idle(52 - 13);
    let pile = table.pile();
    assert_eq!((table.game.view(seat(0)).stock_size(), pile.split(' ').count()), (0, 40));
    assert!(table.play("1 draw").starts_with("39 cards are reshuffled; 1 draws"));
    assert_eq!(Some(table.pile().as_str()), pile.rsplit(' ').next());
    assert_eq!(table.game.view(seat(0)).stock_size(), 38);
}

#[test]
fn an_empty_stock_is_not_reshuffled_until_somebody_draws() {
    let mut table = Table::teed_off("golf-6", SIX);
    assert!(!table.idle(52 - 13).contains("reshuffled"));
    assert!(!table.play("1 take 0").contains("reshuffled"));
}
