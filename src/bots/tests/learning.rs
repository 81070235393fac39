//! Training, and the weights that it makes.

use std::sync::atomic::{AtomicUsize, Ordering};

use sha2::{Digest, Sha256};

use super::judging::leads_and_luck;
use super::*;
use crate::bots::lookahead::Objective;
use crate::bots::position::BotPosition;
use crate::bots::{Expert, Greedy, Trainer, Training, Weights};
use crate::game::{Move, Position, View};
use crate::rules::Seat;

fn for_seats(seats: usize, holes: u64) -> Training<'static> {
    Training { seats: Some(seats..=seats), holes, ..Training::default() }
}

fn trained(rules: &Arc<Rules>, training: Training<'_>) -> Weights {
    let mut trainer = Trainer::new(rules, training).unwrap();
    while trainer.advance().is_some() {}
    trainer.weights()
}

fn fixture(folder: &str, file: &str) -> Weights {
    let path = format!("tests/release/{folder}/{file}.weights");
    Weights::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

/// The sum of the costs of all the first seat's moves, with a 3 on the pile.
fn costs(weights: &Weights, game: &str, grids: &str) -> f32 {
    let position = Position::parse(&format!("{grids} | pile 3 | game {game}"), None).unwrap();
    let view = position.view();
    let expert = Expert::with_weights(&super::game(game), view.seats().len(), weights);
    assert!(expert.is_trained(), "{game}");
    let position = BotPosition::new(&expert.search.layout, &view, Seat::new(0));
    let ranked = expert.ranked(&view, &position, &Objective::default());
    ranked.iter().map(|(_, worth)| ranked[0].1 - worth).sum()
}

#[test]
fn weights_of_format_1_fit_their_games_and_keep_their_values() {
    for (file, grids, expected) in [
        ("play-nine-2", "7 ? 3 12 / 7 5 ? 1 | 4 4 ? 2 / 4 9 ? ?", 46.414),
        ("play-nine", "7 ? 3 9 / 7 5 ? 1 | 4 4 ? 2 / 4 9 ? ? | ? ? 0 2 / ? 8 ? ?", 55.767),
        ("golf-4", "? ? / [K] [9] | ? ? / [?] [?] | ? [?] / [?] [?]", 16.890),
        ("golf-6", "7 ? 3 / 7 K ? | 4 4 ? / 4 ? ?", 61.393),
        ("golf-8", "7 ? 3 Q / 7 5 ? A | 4 4 ? 2 / 4 9 ? ?", 37.679),
        ("golf-9", "7 ? 3 / 7 K ? / ? 9 ? | 4 4 ? / 4 ? ? / ? ? 2", 45.319),
        ("rook-golf", "7 ? 3 / 7 13 ? / ? 9 ? | 4 4 ? / 4 ? ? / ? ? 2", 24.659),
        ("skyjo", "7 ? 3 0 / 7 1 ? ? / ? 9 ? 2 | 4 4 ? ? / 4 ? ? 1 / ? ? 2 0", 42.068),
    ] {
        let weights = fixture("weights-1", file);
        assert_eq!(weights.to_bytes()[7], 1);
        let costs = costs(&weights, file.trim_end_matches("-2"), grids);
        assert!((costs - expected).abs() < 0.01, "{file}: {costs}");
    }
}

#[test]
fn weights_of_format_2_keep_their_values() {
    let costs = costs(&fixture("format-2", "golf-6"), "golf-6", "7 ? 3 / 7 K ? | 4 4 ? / 4 ? ?");
    assert!((costs - 63.571).abs() < 0.01, "{costs}");
}

#[test]
fn a_larger_network_starts_with_the_values_of_the_one_that_it_is_grown_from() {
    let (rules, old) = (game("golf-6"), fixture("weights-1", "golf-6"));
    let small = trained(&rules, Training { from: Some(&old), holes: 16, ..Training::default() });
    let grow =
        |from, units| Training { from: Some(from), units: Some(units), ..Training::default() };
    let large = Weights::from_bytes(&trained(&rules, grow(&small, 128)).to_bytes()).unwrap();
    assert!(large.to_bytes().len() > 2 * small.to_bytes().len());
    let two = "7 ? 3 / 7 K ? | 4 4 ? / 4 ? ?";
    for grids in [two, &format!("{two} | ? A ? / 9 ? ? | 5 ? 6 / ? ? 6")] {
        let error = costs(&large, "golf-6", grids) - costs(&small, "golf-6", grids);
        assert!(error.abs() < 0.02, "{error}");
    }
    let refusal = |rules, training| Trainer::new(rules, training).err().unwrap().to_string();
    assert!(refusal(&rules, grow(&large, 64)).contains("[128, 256] units, not 64"));
    assert!(refusal(&game("golf-4"), grow(&small, 64)).contains("do not fit golf-4"));
}

#[test]
fn a_best_response_is_trained_in_one_seat_against_the_frozen_bot_in_the_rest() {
    #[derive(Default)]
    struct Counting([AtomicUsize; 3]);

    impl Bot for Counting {
        fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
            self.0[view.viewer().seat().unwrap().index()].fetch_add(1, Ordering::Relaxed);
            Greedy.choose(view, dice)
        }
    }

    let frozen = Arc::new(Counting::default());
    trained(&game("golf-4"), Training { against: Some(frozen.clone()), ..for_seats(3, 2) });
    let asked = frozen.0.each_ref().map(|count| count.load(Ordering::Relaxed) > 0);
    assert_eq!(asked, [false, true, true]);
}

#[test]
fn every_built_in_game_has_weights_for_every_table_and_any_length_of_match() {
    for rules in Catalog::built_in().iter().filter(|rules| rules.name() != "cabo") {
        let short = Arc::new(rules.with_holes(3).unwrap());
        for seats in rules.seat_counts() {
            assert!(Expert::new(rules, seats).is_trained(), "{} at {seats}", rules.name());
            assert!(Expert::new(&short, seats).is_trained());
        }
    }
}

#[test]
fn weights_do_not_fit_rules_under_which_a_hole_goes_otherwise() {
    let fits = |change: &str, seats| {
        Expert::new(&house(&format!("extends = 'play-nine'\n{change}")), seats).is_trained()
    };
    assert!(fits("title = 'Ours'\nmatch.holes = 18\nhole.max_turns = 70", 2));
    assert!(fits("adjustments.reset = { on = 'total', exactly = 100, set = 50 }", 2));
    assert!(!fits("seats.max = 7", 7));
    for change in [
        "hole.last_turn = false",
        "hole.max_turns = 5",
        "hole.penalty.add = 5",
        "deck.packs = 2",
        "turn.after_discard = 'flip'",
        "cards.12.value = 20",
        "patterns.pair.set_bonus = [0, -5]",
        "patterns.pair.never_cancel = []",
        "patterns.pair.wild = [0]",
        "patterns.pair.except = [0]",
        "patterns.pair.uses_up = true",
        "tee_off.max_per_row = 1",
        "turn.lock_face_up = true",
        "turn.swap_several = true",
        "hole.ends_with_stock = true",
        "powers.peek = { cards = [7], steps = ['look-own'] }",
        "adjustments.nothing = { set = 0 }",
    ] {
        assert!(!fits(change, 2), "{change}");
    }
}

#[test]
fn rules_that_are_played_by_rollouts_need_no_weights() {
    let error = Trainer::new(&game("cabo"), for_seats(2, 1)).err().unwrap();
    assert!(error.to_string().contains("by rollouts"));
    assert_eq!(Expert::new(&game("cabo"), 2).notice(), None);
}

#[test]
fn a_little_training_beats_greedy_at_house_rules() {
    let rules = house("extends = 'golf-6'\ngrid.columns = 2\ntee_off.cards = 1");
    let lead_after = |holes| {
        let weights =
            Weights::from_bytes(&trained(&rules, for_seats(2, holes)).to_bytes()).unwrap();
        let expert = Expert::with_weights(&rules, 2, &weights);
        let players = [Arc::new(expert), bots(&rules, &["greedy"]).remove(0)];
        let (leads, luck) = leads_and_luck(&rules, &players, 200);
        estimate(&Vec::from_iter(leads.iter().zip(luck).map(|(lead, luck)| lead - luck)))
    };
    let ((before, _), (after, error)) = (lead_after(1), lead_after(800));
    assert!(
        after > 2.0 * error && after > before + 2.0 * error,
        "{before}, then {after} ± {error}"
    );
}

/// A change here means that the shipped weights no longer follow from their commands.
#[test]
fn training_gives_the_same_bytes_on_any_machine_and_any_number_of_threads() {
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let bytes = pool
            .install(|| trained(&game("play-nine"), Training { holes: 40, ..Training::default() }))
            .to_bytes();
        assert_eq!(Sha256::digest(bytes)[..6], [236, 129, 118, 162, 232, 106]);
    }
}

#[test]
fn weights_fit_only_the_tables_that_they_were_trained_for() {
    let rules = game("golf-4");
    let weights = trained(&rules, for_seats(3, 1));
    assert!(Expert::with_weights(&rules, 3, &weights).is_trained());
    assert!(!Expert::with_weights(&rules, 2, &weights).is_trained());
    assert!(!Expert::with_weights(&game("golf-6"), 3, &weights).is_trained());
    assert!(Trainer::new(&rules, for_seats(9, 1)).is_err());
}

#[test]
fn a_damaged_file_is_refused() {
    let good = trained(&game("golf-4"), for_seats(2, 1)).to_bytes();
    let error = |bytes: &[u8]| Weights::from_bytes(bytes).unwrap_err().to_string();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 4], &good[at + 1..]].concat();
    assert!(error(b"").contains("not a weights file"));
    assert!(error(&changed(7)).contains("another version"));
    for bytes in [&good[..20], &good[..good.len() - 2], &changed(25), &changed(5000)] {
        assert!(error(bytes).contains("damaged"));
    }
}
