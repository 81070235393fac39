//! The thinking bots at the table.

use super::*;
use crate::bots::{Analyst, BotNameError, Expert, Search};
use crate::game::LeaveReason;
use crate::rules::Seat;

/// Rules at the corners of what a file may say, each with a size of table.
fn odd_rules() -> Vec<(Arc<Rules>, usize)> {
    let texts = [
        ("extends = 'play-nine'\nhole.max_turns = 1", 2),
        ("extends = 'play-nine'\ntee_off.cards = 0\nhole.max_turns = 3", 3),
        ("extends = 'golf-6'\ntee_off.private = true\nturn.after_discard = 'may-flip'", 3),
        ("extends = 'golf-6'\nhole = { knock = true, penalty = { add = 10, double = true } }", 2),
        ("extends = 'golf-4'\nturn.flip_only = true\nhole.last_turn = false", 8),
        ("extends = 'golf-9'\ngrid = { rows = 2, columns = 1 }\ntee_off.cards = 1", 2),
        (
            "grid = { rows = 2, columns = 2 }\nmatch.holes = 1\nseats = { min = 2, max = 2 }\n\
          cards = { a = { value = 0, count = 6 }, b = { value = 0, count = 6 } }\n\
          patterns.gone = { shapes = ['row', 'column'], remove = true }",
            2,
        ),
        (
            "grid = { rows = 1, columns = 3 }\nmatch.holes = 1\nseats = { min = 2, max = 16 }\n\
          cards = { a = { value = -1000, count = 26 }, b = { value = 1000, count = 26 } }\n\
          patterns.all = { shapes = ['row'], cards = 'minus', bonus = -1000 }",
            16,
        ),
    ];
    texts.into_iter().map(|(text, seats)| (house(text), seats)).collect()
}

#[test]
fn a_move_does_not_change_when_the_unseen_cards_do() {
    let tables =
        Catalog::built_in().iter().flat_map(|rules| [(rules.clone(), 2), (rules.clone(), 3)]);
    for (rules, seats) in tables {
        // Where `expert` plays by rollouts it is only a slower `search`.
        let best = if rules.has_choose() { "search:400" } else { "expert" };
        let thinkers = bots(&rules, &[best, "search:400", best][..seats]);
        let (mut dice, mut changed) = (Dice::new(1), 0);
        hole(&rules, &thinkers, 7, |game, event| {
            let Some((seat, mv)) = event.as_move().filter(|_| !game.deciding().is_empty()) else {
                return;
            };
            let other = game.view(Viewer::Seat(seat)).imagine(&mut dice);
            changed += usize::from(
                other.view(Viewer::AllCards).hand(seat) != game.view(Viewer::AllCards).hand(seat),
            );
            let again = thinkers[seat.index()].choose(&other.view(Viewer::Seat(seat)), &mut dice);
            assert_eq!(again, mv, "{}", rules.name());
        });
        assert!(changed > 0);
    }
}

#[test]
fn any_rules_give_legal_moves_and_finite_figures() {
    for (rules, seats) in odd_rules() {
        let names: Vec<_> =
            ["search:300", "random", "expert"].into_iter().cycle().take(seats).collect();
        let analyst = Analyst::new(&rules, seats);
        for seed in 0..3 {
            hole(&rules, &bots(&rules, &names), seed, |game, event| {
                let (luck, chances) = (analyst.luck(game, event), analyst.chances(game));
                assert!(
                    luck.iter().chain(chances.iter().flatten()).all(|figure| figure.is_finite())
                );
                let Some(seat) = game.deciding().first() else { return };
                let costs = analyst.costs(&game.view(Viewer::Seat(seat)));
                assert_eq!(costs.len(), game.legal(seat).len());
                assert!(costs.iter().all(|(_, cost)| (0.0..1e6).contains(cost)), "{costs:?}");
            });
        }
    }
}

#[test]
fn search_plays_the_largest_grid_with_the_most_kinds_of_card() {
    let cards: String =
        (0..60).map(|at| format!("c{at} = {{ value = {}, count = 8 }}\n", at - 20)).collect();
    let rules = house(&format!(
        "grid = {{ rows = 4, columns = 8 }}\nmatch.holes = 1\nhole.max_turns = 2\n[cards]\n{cards}\
         [patterns.same]\nshapes = ['row', 'column', 'block']\ncancel = true"
    ));
    let score = hole(&rules, &bots(&rules, &["search", "random"]), 1, |_, _| {});
    assert!(score.capped);
}

#[test]
fn the_bots_play_on_when_a_seat_has_left() {
    let rules = game("play-nine");
    let (mut game, mut dice) = (Match::new(rules.clone(), 3).unwrap(), Dice::new(3));
    game.advance(&mut dice, drop);
    game.apply(&game.decide_leave(Seat::new(1), LeaveReason::Resigned).unwrap());
    let thinkers = bots(&rules, &["expert", "random", "search"]);
    while game.view(Viewer::Spectator).hole() == 1 {
        let seat = game.deciding().first().unwrap();
        let mv = thinkers[seat.index()].choose(&game.view(Viewer::Seat(seat)), &mut dice);
        game.play(seat, mv, &mut dice, drop).unwrap();
    }
}

/// Plays until the lead is certain. Stopping early is made up for by asking four standard errors.
fn assert_beats_greedy(rules: &Arc<Rules>, name: &str) {
    let (analyst, players) = (Analyst::new(rules, 2), bots(rules, &[name, "greedy"]));
    let mut leads = Vec::new();
    let certain = (0..2000).any(|seed| {
        let mut luck = 0.0;
        let watch = |game: &Match, event: &Event| luck += analyst.luck(game, event)[0];
        leads.push(lead(&hole(rules, &players, seed, watch)) - luck);
        let (mean, error) = estimate(&leads);
        leads.len() >= 10 && mean > 4.0 * error
    });
    assert!(certain, "{name} at {}: {:?}", rules.name(), estimate(&leads));
}

#[test]
fn search_and_expert_beat_greedy_at_every_game() {
    for rules in Catalog::built_in().iter() {
        assert_beats_greedy(rules, "search:1");
        // A full budget of rollouts is too slow for a test.
        if !rules.has_choose() {
            assert_beats_greedy(rules, "expert");
        }
    }
}

#[test]
fn search_beats_greedy_where_every_two_slots_are_a_line_for_just_one_card() {
    let pairs = Vec::from_iter((0..6).flat_map(|a| (0..a).map(move |b| [b, a])));
    let rules = house(&format!(
        "extends = 'golf-6'\ncards.Joker = {{ value = 15, count = 2 }}\n\
         [patterns.jokers]\ngroups = {pairs:?}\ncancel = true\n\
         never_cancel = ['A', 2, 3, 4, 5, 6, 7, 8, 9, 10, 'J', 'Q', 'K']"
    ));
    assert_beats_greedy(&rules, "search:1");
}

#[test]
fn search_takes_the_card_that_it_spied_and_swaps_its_pairs() {
    let choice = |text: &str| {
        let position =
            crate::game::Position::parse(&format!("{text} | turns 3 3 | game cabo"), None).unwrap();
        Search::new(&game("cabo"), 500).choose(&position.view(), &mut Dice::new(0)).to_string()
    };
    assert_eq!(choice("[1] [2] [3] ? | [?] [?] ? ? | pile 7 | power 0"), "choose 0.3");
    assert_eq!(choice("[1] [13] [3] [2] | [?] [?] [0]@0 ? | pile 11 | power 0"), "choose 0.1");
    let second = "[1] [13] [3] [2] | [?] [?] [0]@0 ? | pile 11 | power 0 | chosen 0.1";
    assert_eq!(choice(second), "choose 1.2");
    assert_eq!(choice("[1] [9] [3] [9] | [?] [?] ? ? | pile 6 | held 4"), "choose 0.1");
}

#[test]
fn greedy_finishes_any_swap_or_power_that_another_player_began() {
    let (rules, mut dice) = (game("cabo"), Dice::new(1));
    let mut begun = 0;
    for seed in 0..20 {
        hole(&rules, &bots(&rules, &["random"; 3]), seed, |game, _| {
            let Some(seat) = game.deciding().first() else { return };
            let view = game.view(Viewer::Seat(seat));
            begun += usize::from(!view.chosen(seat).is_empty());
            assert!(view.legal().contains(crate::bots::Greedy.choose(&view, &mut dice)));
        });
    }
    assert!(begun > 10);
}

#[test]
fn two_bots_do_not_wait_each_other_out_even_where_going_out_is_ruinous() {
    let rules = house("extends = 'golf-4'\nhole.penalty = { add = 60, on_tie = true }");
    for seed in 0..10 {
        assert!(!hole(&rules, &bots(&rules, &["search:1", "search:1"]), seed, |_, _| {}).capped);
    }
}

#[test]
fn without_weights_expert_says_so_and_plays_as_search() {
    let rules = house("extends = 'golf-6'\ntee_off.cards = 1");
    assert!(Expert::new(&rules, 2).notice().unwrap().contains("plays as search"));
    let play = |name| hole(&rules, &bots(&rules, &[name, "greedy"]), 5, |_, _| {});
    assert_eq!(play("expert"), play("search"));
    assert_eq!(Expert::new(&game("golf-6"), 2).notice(), None);
}

#[test]
fn a_name_reads_back_as_it_is_written() {
    for name in BotName::ALL.iter().copied().chain(["search:2000"]) {
        assert_eq!(name.to_uppercase().parse::<BotName>().unwrap().to_string(), name);
    }
}

#[test]
fn a_bad_setting_is_refused_and_no_name_holds_a_path() {
    let too_many = format!("search:{}", Search::MAX_BUDGET + 1);
    for name in ["search:0", "search:", "search:-1", &too_many, "greedy:2", "expert:my.weights"] {
        assert!(matches!(name.parse::<BotName>(), Err(BotNameError::Setting(_))), "{name}");
    }
    assert!(matches!("searcher".parse::<BotName>(), Err(BotNameError::Unknown(_))));
}
