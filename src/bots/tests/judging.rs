//! Luck, as a control variate.

use super::*;
use crate::bots::Analyst;
use crate::game::{Move, View};

/// A player like none that any evaluator has met: it hoards high cards, and runs down the stock.
struct Hoarder;

impl Bot for Hoarder {
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        let legal = view.legal();
        let high = view.held().is_some_and(|card| view.rules().value(card) > 7);
        match legal.swap.iter().last() {
            Some(slot) if high => Move::Swap(slot),
            _ if legal.discard => Move::Discard,
            _ if legal.draw_stock && dice.below(20) > 0 => Move::DrawStock,
            _ => legal.get(dice.below(legal.len())).unwrap(),
        }
    }
}

/// The first seat's lead and luck in each of some holes.
pub(super) fn leads_and_luck(
    rules: &Arc<Rules>,
    bots: &[Arc<dyn Bot>],
    holes: u64,
) -> (Vec<f64>, Vec<f64>) {
    let analyst = Analyst::new(rules, bots.len());
    let play = |seed| {
        let mut luck = 0.0;
        let score = hole(rules, bots, seed, |game, event| {
            let by_seat = analyst.luck(game, event);
            assert!(by_seat.iter().sum::<f64>().abs() < 1e-6);
            luck += by_seat[0];
        });
        (lead(&score), luck)
    };
    (0..holes).map(play).unzip()
}

#[test]
fn luck_averages_zero_for_bots_that_the_judge_knows_nothing_of() {
    // So few cards that holes have reshuffles; no weights fit, so the odds alone judge.
    let thin = "extends = 'golf-4'\nseats.max = 2\nhole.max_turns = 40";
    for (rules, holes) in
        [(game("play-nine"), 150), (game("golf-4"), 400), (house(thin), 200), (game("cabo"), 100)]
    {
        let players = [Arc::new(Hoarder), bots(&rules, &["random"]).remove(0)];
        let (mean, error) = estimate(&leads_and_luck(&rules, &players, holes).1);
        assert!(error > 0.0 && mean.abs() < 3.0 * error, "{}: {mean} ± {error}", rules.name());
    }
}

/// Sharper than any sample: at each point of a hole, deal each possible card in turn.
#[test]
fn each_cards_luck_averages_exactly_zero_over_the_cards_that_nobody_has_seen() {
    let reshuffling = house("extends = 'golf-6'\nhole.max_turns = 30");
    for (rules, seats) in [(game("play-nine"), 2), (game("skyjo"), 3), (reshuffling, 3)] {
        let analyst = Analyst::new(&rules, seats);
        let mut players = bots(&rules, &vec!["random"; seats]);
        if rules.name() == "house" {
            players.fill(Arc::new(Hoarder));
        }
        let (mut checked, mut reshuffled) = (0, false);
        hole(&rules, &players, 2, |game, event| {
            let view = game.view(Viewer::Spectator);
            let hidden =
                |seat, slot| view.unknown(seat).contains(slot).then(|| view.pool_of(seat, slot));
            let mut other = event.clone();
            let pool = match *event {
                Event::Drew { .. } => Some(view.stock_pool()),
                Event::Flipped { seat, slot, .. }
                | Event::Revealed { seat, slot, .. }
                | Event::Took { seat, slot, .. }
                | Event::Swapped { seat, slot, .. }
                | Event::Discarded { seat, flipped: Some((slot, _)), .. } => hidden(seat, slot),
                _ => None,
            };
            reshuffled |= view.stock_pool() > 0;
            let Some(pool) = pool else {
                let dealt = matches!(event, Event::Dealt(_));
                return assert!(dealt || analyst.luck(game, event) == [0.0; _]);
            };
            let mut sum = 0.0;
            // The seat to play has seen the card that it holds.
            for (unseen, count) in
                game.view(view.turn().map_or(Viewer::Spectator, Viewer::Seat)).pool(pool).iter()
            {
                match &mut other {
                    Event::Drew { card, .. }
                    | Event::Flipped { card, .. }
                    | Event::Revealed { card, .. }
                    | Event::Took { replaced: card, .. }
                    | Event::Swapped { replaced: card, .. }
                    | Event::Discarded { flipped: Some((_, card)), .. } => *card = unseen,
                    _ => unreachable!(),
                }
                sum += f64::from(count) * analyst.luck(game, &other)[0];
            }
            assert!(sum.abs() < 1e-6, "{event:?}: {sum}");
            checked += usize::from(analyst.luck(game, event)[0] != 0.0);
        });
        assert!(checked > 10 && (reshuffled || rules.name() != "house"));
    }
}

#[test]
fn luck_does_not_depend_on_where_the_other_unseen_cards_lie() {
    let rules = game("play-nine");
    let (analyst, mut dice) = (Analyst::new(&rules, 2), Dice::new(9));
    hole(&rules, &bots(&rules, &["greedy", "random"]), 4, |game, event| {
        let view = game.view(game.deciding().first().map_or(Viewer::Spectator, Viewer::Seat));
        if view.hole() > 0 {
            assert_eq!(analyst.luck(&view.imagine(&mut dice), event), analyst.luck(game, event));
        }
    });
}

#[test]
fn luck_counts_for_as_much_as_the_strokes_of_a_hand_do() {
    let luck = |adjustment: &str| {
        let rules = house(&format!("extends = 'golf-4'\nadjustments.all = {{ {adjustment} }}"));
        leads_and_luck(&rules, &bots(&rules, &["greedy", "greedy"]), 1).1[0]
    };
    let plain = luck("add = 1");
    assert!(plain != 0.0 && (luck("multiply = 3") - 3.0 * plain).abs() < 1e-3);
    assert!(luck("set = 0") == 0.0 && luck("set = 0, when = 'lowest'") != 0.0);
}

#[test]
fn taking_out_luck_leaves_under_a_fifth_of_the_variance() {
    let rules = game("play-nine");
    let (leads, luck) = leads_and_luck(&rules, &bots(&rules, &["search:1", "search:1"]), 120);
    let skill: Vec<f64> = leads.iter().zip(&luck).map(|(lead, luck)| lead - luck).collect();
    let ratio = (estimate(&leads).1 / estimate(&skill).1).powi(2);
    assert!(ratio > 5.0, "{ratio}");
}
