//! What the lookahead makes of positions that are set up by hand.

use super::*;
use crate::bots::Expert;
use crate::bots::endgame::Stakes;
use crate::bots::layout::Layout;
use crate::bots::lookahead::{Evaluator, Lookahead, Objective};
use crate::bots::network::{Learner, Network, NetworkEvaluator};
use crate::bots::position::{BotPosition, GridChange, KnownGrid, TurnStage};
use crate::bots::weights::Weights;
use crate::game::Move;
use crate::rules::{Card, Hand, Seat, Slot, Slots};

fn grid(rules: &Rules, seat: usize, text: &str) -> KnownGrid {
    let card = |name| rules.card(name).unwrap_or(Card::UNKNOWN);
    let cards: Vec<_> = text.split(' ').filter(|&name| name != "/").map(card).collect();
    let (hand, slots) = (Hand::new(&cards), rules.slots());
    let down = slots.iter().filter(|&slot| hand.at(slot) == Card::UNKNOWN).collect();
    let (seat, secret) = (Seat::new(seat), Slots::NONE);
    KnownGrid {
        seat,
        hand,
        slots,
        down,
        unknown: down,
        secret,
        secret_discount: 0.0,
        has_turn: true,
    }
}

/// Two grids, with the odds of a full deck.
fn position<'a>(layout: &'a Layout, own: &str, other: &str) -> BotPosition<'a> {
    BotPosition {
        layout,
        own: grid(&layout.rules, 0, own),
        others: [grid(&layout.rules, 1, other)].into_iter().collect(),
        top: Card::new(0),
        stage: TurnStage::Open,
        turns: 6,
        draw: layout.deck.clone(),
        flip: layout.deck.clone(),
    }
}

/// A hand's mean strokes, by trying every card in its unknown slot, if it has one.
fn enumerated(layout: &Layout, hand: &Hand) -> f32 {
    let rules = &layout.rules;
    let slot = rules.slots().iter().find(|&slot| hand.at(slot) == Card::UNKNOWN);
    let strokes = |card| rules.strokes(&slot.map_or(*hand, |slot| hand.with(slot, card))) as f32;
    rules.cards().map(|card| layout.deck.of(card) * strokes(card)).sum()
}

#[test]
fn expected_strokes_are_exact_with_one_unknown_card() {
    let mut dice = Dice::new(1);
    for rules in Catalog::built_in().iter() {
        let layout = Layout::new(rules);
        for _ in 0..200 {
            // Few kinds of card make many patterns.
            let kinds: Vec<_> = (0..3).map(|_| Card::new(dice.below(layout.kinds))).collect();
            let mut names: Vec<_> =
                rules.slots().iter().map(|_| rules.card_name(kinds[dice.below(3)])).collect();
            names[dice.below(rules.grid_size())] = "?";
            let grid = grid(rules, 0, &names.join(" "));
            let error = layout.expected(&grid, &layout.deck) - enumerated(&layout, &grid.hand);
            assert!(error.abs() < 1e-3, "{}: {names:?}", rules.name());
        }
    }
}

#[test]
fn going_out_is_worth_what_the_other_seat_cannot_mend_in_its_last_turn() {
    let rules = game("play-nine");
    let layout = Layout::new(&rules);
    let position = position(&layout, "7 7 3 1 / 7 7 3 ?", "4 4 12 2 / 4 9 1 ?");
    let theirs = position.others[0].hand;
    let laid = |card| {
        rules
            .slots()
            .iter()
            .map(|slot| enumerated(&layout, &theirs.with(slot, card)))
            .fold(f32::MAX, f32::min)
    };
    let drawn = |card| layout.deck.of(card) * laid(card).min(enumerated(&layout, &theirs));
    let drawing: f32 = rules.cards().map(drawn).sum();
    let out = GridChange::Lay(Slot::new(7), rules.card("2").unwrap());
    let row = Expert::new(&rules, 2).with_lookahead(&position, |turn| turn.row(out).to_vec());
    for top in rules.cards() {
        // The seat itself goes out with −7.
        assert!((row[top.index()] - (laid(top).min(drawing) + 7.0)).abs() < 1e-3);
    }
}

#[test]
fn columns_and_their_two_cards_are_interchangeable() {
    let rules = game("play-nine");
    let (layout, expert) = (Layout::new(&rules), Expert::new(&rules, 2));
    let worth = |own, other| {
        expert.with_lookahead(&position(&layout, own, other), |turn| {
            turn.worth(Move::DrawStock, Card::new(3))
        })
    };
    let plain = worth("7 ? 3 12 / 7 5 ? 1", "4 4 ? 2 / 4 9 ? ?");
    assert!((plain - worth("1 3 7 5 / 12 ? 7 ?", "? 9 4 ? / 2 4 4 ?")).abs() < 1e-3);
    assert!((plain - worth("7 7 3 12 / ? 5 ? 1", "4 4 ? 2 / 4 9 ? ?")).abs() > 1.0);
}

#[test]
fn a_grid_has_one_value_whether_it_is_read_whole_or_as_a_change_to_another() {
    let mut dice = Dice::new(1);
    for rules in Catalog::built_in().iter() {
        let layout = Layout::new(rules);
        let network =
            Learner::new(Network::blank(&layout, &(2..=2), 64), None, 1.0, &mut dice).network;
        for _ in 0..20 {
            // Few kinds of card make many patterns.
            let mut name = || rules.card_name(Card::new(dice.below(layout.kinds)));
            let names = [name(), name(), name(), "?"];
            let mut text =
                || Vec::from_iter(rules.slots().iter().map(|_| names[dice.below(4)])).join(" ");
            let before = position(&layout, &text(), &text());
            let slot = Slot::new(dice.below(rules.grid_size()));
            let own = before.own.with(slot, rules.card(names[0]).unwrap());
            let after = BotPosition { own, ..before.clone() };
            let [changed, whole] = [before, after].map(|position| {
                let mut row = [0.0];
                NetworkEvaluator::new(&network, &position).evaluate(&own, &mut row);
                row[0]
            });
            assert!((changed - whole).abs() < 1e-3, "{}: {changed}, {whole}", rules.name());
        }
    }
}

#[test]
fn one_sample_teaches_the_lead_for_every_card_on_the_pile() {
    let rules = game("golf-6");
    let layout = Layout::new(&rules);
    let wanted = |card: usize| 3.0 - (card % 4) as f32;
    for seats in [2, 3] {
        let mut position = position(&layout, "7 ? 3 / 7 K ?", "4 4 ? / 4 ? ?");
        position.others.extend((2..seats).map(|seat| grid(&rules, seat, "? A ? / 9 ? ?")));
        let blank = Network::blank(&layout, &(seats..=seats), 64);
        let mut learner = Learner::new(blank, None, 1.0, &mut Dice::new(1));
        let (mut sample, rough) = NetworkEvaluator::new(&learner.network, &position).sample(
            &position.own,
            Some(5),
            false,
        );
        sample.strokes = wanted(5) - rough;
        sample.set_leads(wanted);
        for left in (0..200).rev() {
            learner.add_sample(&sample);
            learner.step(left as f32 * 2e-5);
        }
        let mut row = vec![0.0; layout.kinds];
        NetworkEvaluator::new(&learner.network, &position).evaluate(&position.own, &mut row);
        let near = |(card, lead): (usize, &f32)| (lead - wanted(card)).abs() < 0.2;
        assert!(row.iter().enumerate().all(near), "{seats} seats: {row:?}");
    }
}

#[test]
fn in_the_last_hole_expert_plays_for_the_match_and_not_for_the_hole() {
    let rules = game("play-nine");
    let layout = Layout::new(&rules);
    let network = Weights::find(&rules, 2).unwrap().network(&layout).unwrap();
    let goes_out = |own, other, held, margin: Option<f32>| {
        let position = position(&layout, own, other);
        let stakes =
            |margin| Stakes { margins: vec![margin], hole_variance: 150.0, holes_left: 0.0 };
        let objective = Objective { delay_cost: 0.0, stakes: margin.map(stakes) };
        let reading = NetworkEvaluator::new(&network, &position);
        let (mv, _) =
            Lookahead::new(&position, &reading, &objective).drawn(rules.card(held).unwrap());
        mv.slot() == Some(Slot::new(7))
    };
    // Going out loses the hole, and all but clinches the match.
    let (own, other) = ("7 8 3 5 / 7 8 3 ?", "4 5 3 2 / 4 5 3 ?");
    assert!(!goes_out(own, other, "0", None) && goes_out(own, other, "0", Some(12.0)));
    // Going out wins the hole, by too little.
    let own = "7 7 3 1 / 7 7 3 ?";
    assert!(goes_out(own, other, "3", None) && !goes_out(own, other, "3", Some(-20.0)));
}
