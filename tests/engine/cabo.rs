//! Cabo: its powers, who knows each card, swaps of several cards, and its scores.

use backnine::game::{Phase, Viewer};
use backnine::rules::{Seat, Slot};

use crate::library::said;
use crate::table::{Table, ends, says, seat};

/// Each seat has looked at its first two cards.
fn three(game: &str, pile_and_stock: &str) -> Table {
    Table::teed_off(game, &format!("1 2 3 4 | 5 5 6 6 | 0 0 1 2 | {pile_and_stock}"))
}

#[test]
fn a_seven_or_an_eight_looks_at_one_of_the_seats_own_cards() {
    let mut table = three("cabo", "3 7");
    table.play("0 draw, 0 discard");
    says(table.refused("0 choose 1.0"), "you are using a power; your moves: pass, choose 0.0,");
    assert_eq!(table.play("0 choose 0.3"), "0 peeks at 4 in 0.3");
    assert_eq!(
        (table.grid(seat(0), 0), table.grid(seat(1), 0)),
        ("1 2 ? 4".into(), "? ? ? ?".into())
    );
    assert_eq!(table.deciding(), "1");
}

#[test]
fn each_card_has_the_power_that_the_rules_give_it() {
    let (own, others) = ("0.0 0.1 0.2 0.3", "1.0 1.1 1.2 1.3 2.0 2.1 2.2 2.3");
    for card in 3..=13 {
        let mut table = three("cabo", &format!("13 {card}"));
        table.play("0 draw, 0 discard");
        let targets = table.game.legal(Seat::new(0)).choose;
        let named = Vec::from_iter(targets.iter().map(|(seat, slot)| format!("{seat}.{slot}")));
        let (expected, moves, told) = match card {
            7 | 8 => (own, "0 choose 0.2", "0 peeks at 3 in 0.2"),
            9 | 10 => (others, "0 choose 1.2", "0 peeks at 6 in 1.2"),
            11 | 12 => (own, "0 choose 0.2, 0 choose 1.2", "0 exchanges 0.2 and 1.2"),
            _ => ("", "1 take 0", "for 5 in 0"),
        };
        assert_eq!(named.join(" "), expected, "{card}");
        ends(table.play(moves), told);
    }
}

#[test]
fn a_spied_card_is_known_to_the_spy_alone() {
    let mut table = three("cabo", "3 9");
    table.play("0 draw, 0 discard, 0 choose 1.2");
    assert_eq!(table.grid(seat(0), 1), "? ? 6 ?");
    assert_eq!(table.grid(seat(1), 1), "5 5 ? ?");
    assert_eq!(table.grid(seat(2), 1), "? ? ? ?");
    let knowers = table.game.view(Viewer::Spectator).knowers(Seat::new(1), Slot::new(2));
    assert_eq!(knowers.to_string(), "0");
}

#[test]
fn knowledge_follows_a_card_through_an_exchange_and_ends_when_it_is_replaced() {
    let mut table = three("cabo", "3 9 11 4 4");
    table.play("0 draw, 0 discard, 0 choose 2.0, 1 draw, 1 discard, 1 choose 1.1");
    says(table.refused("1 choose 1.2"), "your moves: pass, choose 0.0");
    assert_eq!(table.play("1 choose 2.0"), "1 exchanges 1.1 and 2.0");
    let grids = |table: &Table, viewer| [1, 2].map(|owner| table.grid(viewer, owner)).join(" | ");
    assert_eq!(grids(&table, seat(0)), "? 0 ? ? | ? ? ? ?");
    assert_eq!(grids(&table, seat(1)), "5 ? ? ? | 5 ? ? ?");
    assert_eq!(grids(&table, seat(2)), "? 0 ? ? | ? 0 ? ?");
    assert_eq!(grids(&table, Viewer::Spectator), "? ? ? ? | ? ? ? ?");
    table.play("2 draw, 2 swap 0");
    assert_eq!(grids(&table, seat(1)), "5 ? ? ? | ? ? ? ?");
}

#[test]
fn a_power_comes_only_from_discarding_a_drawn_card_and_may_be_passed_up() {
    let mut table = three("cabo", "7 8 9");
    table.play("0 take 0, 1 draw, 1 swap 0, 2 draw, 2 discard");
    assert_eq!(table.game.phase(), Phase::Power);
    table.play("2 pass, 0 take 1, 1 take 1, 2 take 0, 0 take 0");
    assert_eq!((table.deciding(), table.pile()), ("1".into(), "1 5 7".into()));
}

#[test]
fn a_stronger_power_looks_and_then_exchanges() {
    let mut table = three(&said("A 13 looks at one"), "3 13");
    let told = table.play("0 draw, 0 discard, 0 choose 2.0, 0 choose 0.3, 0 choose 2.0");
    ends(told, "0 peeks at 0 in 2.0; 0 chooses 0.3; 0 exchanges 0.3 and 2.0");

    let mut table = three(&said("A 13 looks at two"), "3 13");
    let told =
        table.play("0 draw, 0 discard, 0 choose 0.3, 0 choose 2.0, 0 choose 0.3, 0 choose 2.0");
    ends(told, "0 peeks at 4 in 0.3; 0 peeks at 0 in 2.0; 0 chooses 0.3; 0 exchanges 0.3 and 2.0");
    assert_eq!(
        (table.grid(seat(0), 0), table.grid(seat(0), 2)),
        ("1 2 ? 0".into(), "4 ? ? ?".into())
    );
}

#[test]
fn the_callers_cards_can_be_put_out_of_reach() {
    let moves = "0 knock, 1 draw, 1 discard, 1 choose 1.0";
    let mut table = three("cabo", "3 11");
    table.play(moves);
    assert_eq!(table.play("1 choose 0.0"), "1 exchanges 1.0 and 0.0");

    let mut table = three(&said("The caller's cards"), "3 11");
    table.play(moves);
    says(table.refused("1 choose 0.0"), "your moves: pass, choose 2.0");

    let mut table = Table::teed_off(&said("The caller's cards"), "1 2 3 4 | 5 5 6 6 | 3 11");
    says(table.play("0 knock, 1 draw, 1 discard"), "0 scores 0");
}

#[test]
fn one_card_replaces_several_equal_ones_and_the_grid_shrinks() {
    let mut table = three("cabo", "3 4 4");
    table.idle(1);
    table.play("1 draw, 1 choose 1.0");
    says(table.refused("1 discard"), "you have chosen cards to swap");
    assert_eq!(table.play("1 swap 1"), "1 swaps 4 for 5 in 1; 1 clears 5 from 0");
    assert_eq!((table.grid(seat(1), 1), table.pile()), ("_ 4 ? ?".into(), "3 4 5 5".into()));
    assert_eq!(table.grid(seat(0), 1), "_ ? ? ?");
}

#[test]
fn a_wrong_guess_is_shown_to_all_and_loses_the_new_card() {
    let mut table = three("cabo", "3 7");
    let told = table.play("0 draw, 0 choose 0.0, 0 swap 3");
    ends(told, "0 fails to swap 7 in 3; 0 shows 1 in 0; 0 shows 4 in 3");
    assert_eq!((table.grid(Viewer::Spectator, 0), table.pile()), ("1 ? ? 4".into(), "3 7".into()));

    table.play("1 choose 1.0, 1 choose 1.1, 1 choose 1.2");
    says(table.refused("1 choose 1.3"), "your moves: take 3");
    table.play("1 take 3");
    assert_eq!((table.grid(seat(2), 1), table.pile()), ("5 5 6 6".into(), "3 7".into()));
}

#[test]
fn a_seat_that_leaves_in_mid_power_leaves_nothing_chosen() {
    let mut table = three("cabo", "3 11");
    table.play("0 draw, 0 discard, 0 choose 0.0");
    table.leave(0);
    assert_eq!(table.play("1 take 0"), "1 takes 11 for 5 in 0");
}

fn called(hands: &str) -> String {
    let mut table = Table::teed_off("cabo", &format!("{hands} | 6 6 6"));
    table.play("0 knock");
    table.idle(hands.matches('|').count())
}

#[test]
fn the_lowest_hand_scores_nothing_and_the_caller_wins_a_tie() {
    says(called("1 2 3 4 | 1 2 3 4"), "0 scores 0 (lowest -10), 1 scores 10;");
    let told = called("1 2 3 5 | 1 2 3 4 | 1 2 3 4");
    says(told, "0 scores 16 (wrong-call 5), 1 scores 0 (lowest -10), 2 scores 0 (lowest -10);");
}

#[test]
fn two_twelves_and_two_thirteens_give_everyone_else_fifty() {
    let told = called("1 2 3 4 | 13 12 12 13 | 5 5 5 5");
    says(
        told,
        "0 scores 50 (lowest -10) (kamikaze-hit 50), 1 scores 0 (kamikaze -50), 2 scores 50 (",
    );
}

#[test]
fn exactly_a_hundred_falls_to_fifty_and_more_ends_the_match() {
    let (fifty, ten) = ("1 2 3 4 | 13 12 12 13 | 6", "1 2 3 4 | 0 0 1 1 | 6");
    let mut table = Table::dealt("cabo", &[fifty, fifty, ten, fifty]);
    let told = [(); 4].map(|()| {
        table.tee_off();
        table.play(&format!("{} knock", table.turn()));
        table.idle(1)
    });
    says(&told[1], "(hundred -50)");
    ends(told[3].clone(), "Completed: totals [115, 0], ranks [2, 1], won by 1");
}
