//! `View::imagine` gives each layout that fits a view equally often, and no other.

use std::collections::HashMap;

use backnine::game::{Dice, Move, Viewer};

use crate::table::{Table, seat};

/// Eight different cards, so that layouts are few enough to count.
const TINY: &str = "golf-4; seats.max = 2; grid = { rows = 2, columns = 1 }; [cards]; \
    A.count = 1; 2.count = 1; 3.count = 1; 4.count = 1; 5.count = 1; 6.count = 1; 7.count = 1; \
    8.count = 1; 9 = false; 10 = false; J = false; Q = false; K = false";
const DECK: &str = "A 2 | 3 4 | 5 6 7 8";

/// Both grids, the held card and the whole stock, which it draws to see.
fn layout(table: &Table, viewer: Viewer, dice: &mut Dice) -> String {
    let mut game = table.game.view(viewer).imagine(dice);
    let (rules, all) = (table.game.rules(), game.view(Viewer::AllCards));
    let mut cards = Vec::from_iter(game.seats().iter().flat_map(|seat| all.hand(seat).to_vec()));
    loop {
        let (seat, all) = (game.deciding().first().unwrap(), game.view(Viewer::AllCards));
        cards.extend(all.held());
        if all.stock_size() == 0 {
            return cards.iter().map(|&card| rules.card_name(card)).collect();
        }
        let mv = if all.held().is_some() { Move::Discard } else { Move::DrawStock };
        game.play(seat, mv, dice, |_| {}).unwrap();
    }
}

#[track_caller]
fn is_uniform(table: &Table, viewer: Viewer, layouts: usize, fits: impl Fn(&str) -> bool) {
    const EACH: f64 = 60.0;
    let (mut dice, mut counts) = (Dice::new(3), HashMap::new());
    for _ in 0..layouts * EACH as usize {
        *counts.entry(layout(table, viewer, &mut dice)).or_insert(0.0) += 1.0;
    }
    assert_eq!(counts.keys().find(|layout| !fits(layout)), None);
    assert_eq!(counts.len(), layouts);
    let chi_squared: f64 = counts.values().map(|count: &f64| (count - EACH).powi(2) / EACH).sum();
    let freedom = (layouts - 1) as f64;
    assert!(chi_squared < freedom + 5.0 * (2.0 * freedom).sqrt(), "{chi_squared}");
}

#[test]
fn a_card_that_was_looked_at_stays_and_the_rest_are_uniform() {
    let mut table = Table::teed_off(TINY, DECK);
    table.play("0 draw, 0 discard");
    is_uniform(&table, seat(0), 120, |layout| &layout[1..2] == "2" && !layout.contains(['5', '6']));
}

#[test]
fn a_card_that_another_seat_holds_is_any_unseen_one() {
    let mut table = Table::teed_off(TINY, DECK);
    table.play("0 take 0, 1 draw, 1 discard, 0 draw");
    is_uniform(&table, seat(1), 24, |layout| layout.starts_with('5') && &layout[3..4] == "4");
}

#[test]
fn after_a_reshuffle_cards_of_the_old_pile_never_mix_with_those_of_the_deal() {
    let mut table = Table::teed_off(TINY, DECK);
    table.idle(3);
    table.play("1 draw, 1 swap 0");
    // Seat 0 has yet to see A and 4, from the deal; and where 5, 6 and 7 went, from the pile.
    is_uniform(&table, seat(0), 2 * 6, |layout| {
        let cards = layout.as_bytes();
        [0, 3].iter().all(|&i| b"A4".contains(&cards[i]))
            && [2, 4, 5].iter().all(|&i| b"567".contains(&cards[i]))
    });
}
