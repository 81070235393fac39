//! Training, and the weights that it makes.

use sha2::{Digest, Sha256};

use super::*;
use crate::bots::{Expert, Trainer, Weights};

fn trained(rules: &Arc<Rules>, seats: Option<usize>, holes: u64) -> Weights {
    let mut trainer = Trainer::new(rules, seats, holes, 0).unwrap();
    while trainer.advance().is_some() {}
    trainer.weights()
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
    let error = Trainer::new(&game("cabo"), None, 1, 0).err().unwrap();
    assert!(error.to_string().contains("by rollouts"));
    assert_eq!(Expert::new(&game("cabo"), 2).notice(), None);
}

#[test]
fn a_little_training_beats_greedy_at_house_rules() {
    let rules = house("extends = 'golf-6'\ngrid.columns = 2\ntee_off.cards = 1");
    let lead_after = |holes| {
        let weights = Weights::from_bytes(&trained(&rules, Some(2), holes).to_bytes()).unwrap();
        let expert = Expert::with_weights(&rules, 2, &weights);
        let players = [Arc::new(expert), bots(&rules, &["greedy"]).remove(0)];
        estimate(
            &(0..200)
                .map(|seed| lead(&hole(&rules, &players, seed, |_, _| {})))
                .collect::<Vec<_>>(),
        )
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
        let bytes = pool.install(|| trained(&game("play-nine"), None, 40)).to_bytes();
        assert_eq!(Sha256::digest(bytes)[..6], [186, 53, 23, 31, 2, 212]);
    }
}

#[test]
fn weights_fit_only_the_tables_that_they_were_trained_for() {
    let rules = game("golf-4");
    let weights = trained(&rules, Some(3), 1);
    assert!(Expert::with_weights(&rules, 3, &weights).is_trained());
    assert!(!Expert::with_weights(&rules, 2, &weights).is_trained());
    assert!(!Expert::with_weights(&game("golf-6"), 3, &weights).is_trained());
    assert!(Trainer::new(&rules, Some(9), 1, 0).is_err());
}

#[test]
fn a_damaged_file_is_refused() {
    let good = trained(&game("golf-4"), None, 1).to_bytes();
    let error = |bytes: &[u8]| Weights::from_bytes(bytes).unwrap_err().to_string();
    let changed = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    assert!(error(b"").contains("not a weights file"));
    assert!(error(&changed(7)).contains("another version"));
    for bytes in [&good[..20], &good[..good.len() - 2], &changed(25), &changed(5000)] {
        assert!(error(bytes).contains("damaged"));
    }
}
