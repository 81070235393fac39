//! What observations and masks hold, and what they hide.

use std::sync::Arc;

use super::{ActionSpace, Env, EnvConfig, EnvError, EnvLayout, arrays};
use crate::bots::{Bot, Random};
use crate::game::{Dice, Match, Seed, Seeded, View, Viewer};
use crate::rules::{Catalog, Rules, Seat};

/// A built-in game's name, or house rules, which extend Play Nine unless they say otherwise.
pub fn rules(game: &str) -> Arc<Rules> {
    let catalog = Catalog::built_in();
    let base = if game.starts_with("extends") { "" } else { "extends = 'play-nine'" };
    let house = format!("name = 'house'\n{base}\n{game}");
    catalog.get(game).unwrap_or_else(|| Arc::new(catalog.parse(&house).unwrap()))
}

/// One field of one observation.
pub fn field(layout: &EnvLayout, observation: &[u8], name: &str) -> Vec<i32> {
    let field = layout.fields.iter().find(|field| field.name == name).unwrap();
    let entries = observation[field.offset..].iter();
    entries
        .take(field.shape.iter().product::<u32>() as usize)
        .map(|&it| (it as i8).into())
        .collect()
}

fn layout(rules: &Arc<Rules>, seats: usize) -> EnvLayout {
    EnvLayout::new(rules, seats).unwrap()
}

/// Values, counts and totals that do not fit a byte.
const HUGE: &str = "[cards]\n0 = { value = -1000, count = 200 }\n1 = { value = 1000, count = 200 }";

/// Visits every seat's view at every decision of two random holes of each game, at its smallest
/// and its largest table.
fn each_view(mut visit: impl FnMut(&View<'_>, &EnvLayout)) {
    for rules in Catalog::built_in().iter().cloned().chain([rules(HUGE)]) {
        let rules = Arc::new(rules.with_holes(2).unwrap());
        for seats in [*rules.seat_counts().start(), *rules.seat_counts().end()] {
            let (mut dice, layout) = (Dice::new(seats as u64), layout(&rules, seats));
            let mut game = Match::new(rules.clone(), seats).unwrap();
            game.advance(&mut dice, drop);
            loop {
                game.seats().iter().for_each(|seat| visit(&game.view(Viewer::Seat(seat)), &layout));
                let Some(seat) = game.deciding().first() else { break };
                let mv = Random.choose(&game.view(Viewer::Seat(seat)), &mut dice);
                game.play(seat, mv, &mut dice, drop).unwrap();
            }
        }
    }
}

#[test]
fn the_arrays_do_not_change_when_the_hidden_cards_do() {
    let (mut dice, mut others_differed) = (Dice::new(1), 0);
    each_view(|view, _| {
        let other = view.imagine(&mut dice);
        assert_eq!(arrays(view), arrays(&other.view(view.viewer())));
        let again = view.imagine(&mut dice);
        let all = |game: &Match| arrays(&game.view(Viewer::AllCards));
        others_differed += usize::from(all(&other) != all(&again));
    });
    assert!(others_differed > 1000, "the imagined games must differ for this to test anything");
}

#[test]
fn a_masks_set_entries_are_the_legal_moves_in_order() {
    each_view(|view, layout| {
        let mask = arrays(view).1;
        assert_eq!(mask.len(), layout.actions.len());
        let set = layout.actions.iter().zip(mask).filter(|&(_, set)| set == 1).map(|(mv, _)| *mv);
        assert!(set.eq(view.legal().iter()));

        let mut listed = Vec::new();
        ActionSpace::new(view.rules())
            .each(&view.legal(), |action| listed.push(layout.actions[usize::from(action)]));
        assert_eq!(listed, Vec::from_iter(view.legal().iter()));
    });
}

#[test]
fn each_field_is_within_its_bounds_and_says_what_the_view_does() {
    each_view(|view, layout| {
        let observation = arrays(view).0;
        assert_eq!(observation.len(), layout.observation_size);
        let read = |name: &str| field(layout, &observation, name);
        for it in &layout.fields {
            assert!(read(it.name).iter().all(|entry| (it.low..=it.high).contains(entry)));
        }

        let (rules, count) = (view.rules(), view.seats().len());
        let own = view.viewer().seat().unwrap();
        let seats: Vec<_> =
            (0..count).map(|step| Seat::new((own.index() + step) % count)).collect();
        let names: Vec<_> = rules.cards().map(|it| rules.card_name(it)).chain(["?", "_"]).collect();
        let cards = |name| read(name).iter().map(|&code| names[code as usize]).collect::<Vec<_>>();
        let hands = seats.iter().flat_map(|&seat| view.hand(seat).to_vec());
        assert_eq!(cards("grids"), hands.map(|card| rules.card_name(card)).collect::<Vec<_>>());
        assert_eq!(cards("pile_top"), [rules.card_name(*view.pile().last().unwrap())]);
        let hidden = if read("phase") == [2] { "?" } else { "_" };
        assert_eq!(cards("held"), [view.held().map_or(hidden, |card| rules.card_name(card))]);

        let unseen = view.unseen();
        assert!(
            read("unseen").into_iter().eq(rules.cards().map(|it| i32::from(unseen[it].min(127))))
        );
        assert_eq!(read("stock_size"), [view.stock_size().min(127) as i32]);
        let seat = |name| seats.get(read(name)[0] as usize).copied();
        assert_eq!(
            (seat("turn"), seat("went_out"), seat("dealer")),
            (view.turn(), view.went_out(), view.dealer())
        );
        let each = |value: &dyn Fn(Seat) -> i32| {
            seats.iter().map(|&seat| value(seat).clamp(-127, 127)).collect::<Vec<_>>()
        };
        assert_eq!(read("strokes"), each(&|seat| rules.strokes(&view.hand(seat))));
        assert_eq!(read("unknown"), each(&|seat| view.unknown_to_owner(seat).len() as i32));
        assert_eq!(read("leads"), each(&|seat| view.total(seat) - view.total(own))[1..]);
        assert_eq!(read("turns_left"), [100 - view.turns(own) as i32]);
        assert_eq!(read("holes_left"), [2 - view.hole() as i32]);
    });
}

#[test]
fn a_private_look_shows_to_its_seat_and_the_others_learn_only_that_it_looked() {
    let rules = rules("golf-4");
    let top = "A 2 3 4 5 6 7 8 K".split(' ').map(|name| rules.card(name).unwrap()).collect();
    let mut game = Match::with_dealer(rules.clone(), 2, 0).unwrap();
    game.advance(&mut Seeded::without_nonces(&Seed([0; 32]), 2).stacked(vec![top]), drop);
    let observation = arrays(&game.view(Viewer::Seat(Seat::new(1)))).0;
    let read = |name| field(&layout(&rules, 2), &observation, name);
    assert_eq!(read("grids"), [13, 13, 6, 7, 13, 13, 13, 13]);
    assert_eq!(read("face_down"), [1, 1, 2, 2, 1, 1, 2, 2]);
    assert_eq!(read("strokes"), [15, 0]);
    assert_eq!((read("turn"), read("dealer")), (vec![0], vec![1]));
}

#[test]
fn the_length_of_a_match_does_not_change_its_layout() {
    for rules in Catalog::built_in().iter() {
        assert_eq!(layout(rules, 2), layout(&Arc::new(rules.with_holes(1).unwrap()), 2));
    }
}

#[test]
fn an_environment_of_no_matches_is_refused() {
    let config = EnvConfig { matches: 0, ..EnvConfig::new(rules("golf-4"), vec![None; 2], 1) };
    let error = EnvError::invalid("an environment needs at least one match");
    assert_eq!(Env::reset(&config).err(), Some(error));
}
