use std::collections::BTreeMap;

use super::sample::{finish, join, plain, played, thin};
use crate::game::{Seed, Viewer};
use crate::log::{ForkError, Log, LogFile, Replay, Verdict, fork};
use crate::proto::{self, event::Kind};
use crate::rules::{Catalog, Seat};
use crate::wire;

fn redealt(log: &Log, seq: u32, seat: u32, seed: u64) -> Log {
    fork(log, seq, Some(seat), Seed::from_number(seed)).unwrap()
}

fn deals(log: &Log) -> Vec<&Vec<String>> {
    let cards = log.events.iter().filter_map(|event| match &event.kind {
        Some(Kind::Dealt(deal)) => Some(&deal.cards),
        _ => None,
    });
    cards.collect()
}

/// The events after which some seat must decide.
fn decisions(log: &Log) -> Vec<u32> {
    let (mut replay, mut found) = (Replay::new(log).unwrap(), Vec::new());
    while let Some(step) = replay.step().unwrap() {
        found.extend((!step.after.deciding().is_empty()).then_some(step.record.seq));
    }
    found
}

fn thin_matches() -> impl Iterator<Item = Log> {
    Catalog::built_in().iter().map(|rules| played(&thin(rules.name(), 3), 3, 5))
}

#[test]
fn a_fork_from_any_event_verifies_and_can_be_played_out() {
    for log in thin_matches() {
        let last = *decisions(&log).last().unwrap();
        for seq in (0..12).chain((12..=last).step_by(13)) {
            let redeal_for = (seq % 2 == 0).then_some(seq % 3);
            let mut fork = fork(&log, seq, redeal_for, Seed::from_number(9)).unwrap();
            assert_eq!(LogFile::from(fork.clone()).verify(), Verdict::Unfinished);
            fork.push(join(1, "Bo"));
            assert_eq!(fork.players()[1].name, "Bo");
            assert_eq!(LogFile::from(finish(fork, 3)).verify(), Verdict::Complete);
        }
    }
}

#[test]
fn a_plain_fork_keeps_the_hidden_cards_and_the_later_deals() {
    let log = plain(1);
    for seq in [0, 1, 20] {
        let fork = fork(&log, seq, None, Seed::from_number(9)).unwrap();
        assert!(log.events.starts_with(&fork.events));
        assert_eq!(deals(&finish(fork, 7)), deals(&log));
    }
}

#[test]
fn a_plain_fork_of_a_redealt_fork_keeps_the_deals_that_it_inherited() {
    let log = plain(1);
    let parent = redealt(&log, *decisions(&log).last().unwrap(), 0, 2);
    let child = fork(&parent, 20, None, Seed::from_number(9)).unwrap();
    assert_eq!(deals(&finish(child, 7)), deals(&parent));
}

#[test]
fn a_redeal_changes_later_holes_even_if_they_were_stacked() {
    let mut log = plain(1);
    let decks = deals(&log).into_iter().map(|cards| proto::StackedDeck { cards: cards.clone() });
    log.header.practice = Some(proto::Practice { decks: decks.collect(), ..Default::default() });
    let fork = finish(redealt(&log, 20, 0, 2), 7);
    assert_ne!(deals(&fork)[1], deals(&log)[1]);
    assert_ne!(fork.header.seed, log.header.seed);
}

#[test]
fn there_is_no_fork_without_a_decision_left() {
    let log = plain(1);
    let (last, end) = (*decisions(&log).last().unwrap(), log.events.len() as u32);
    for (seq, seat) in
        [(last + 1, None), (end, None), (end, Some(0)), (end + 1, None), (5, Some(2))]
    {
        let refused = fork(&log, seq, seat, Seed::from_number(9));
        assert!(matches!(refused, Err(ForkError::Request(_))), "{seq}");
    }
}

#[test]
fn a_redeal_keeps_all_that_its_seat_saw_and_no_other_seats_notes() {
    for log in thin_matches() {
        let rules = log.verify().unwrap().rules().clone();
        for seq in decisions(&log).into_iter().step_by(11) {
            let (seat, fork) = (seq % 3, redealt(&log, seq, seq % 3, 1));
            let viewer = Viewer::Seat(Seat::new(seat as usize));
            for (old, new) in log.events.iter().zip(&fork.events) {
                let seen = |event: &proto::Event| wire::seen(&rules, event.clone(), viewer);
                assert_eq!(seen(old), seen(new));
                assert!(new.remarks.iter().all(|it| it.note == format!("seat {seat} thinks")));
            }
        }
    }
}

#[test]
fn the_true_hidden_cards_have_no_influence_on_a_redeal() {
    for log in thin_matches() {
        for seq in decisions(&log).into_iter().step_by(17) {
            let twin = redealt(&log, seq, 1, 1);
            assert_ne!(twin.events, log.events[..seq as usize]);
            assert_eq!(redealt(&twin, seq, 1, 2).events, redealt(&log, seq, 1, 2).events);
        }
    }
}

/// The engine's pools say what the seat knows, and share no code with the redeal.
#[test]
fn a_redeal_is_uniform_within_each_pool_after_a_reshuffle_and_a_private_look() {
    const ROUNDS: u64 = 600;
    let viewer = Viewer::Seat(Seat::new(0));
    let mixed_pools = (0..).find_map(|seed| {
        let log = played(&thin("golf-4", 2), 2, seed);
        let seq = decisions(&log).into_iter().take(60).find(|&seq| {
            let mut replay = Replay::new(&log).unwrap();
            replay.run_to(seq).unwrap();
            let view = replay.game().view(viewer);
            let laid =
                view.unknown(Seat::new(1)).iter().any(|at| view.pool_of(Seat::new(1), at) > 0);
            laid && view.pool(0).total() > 2 && view.pool(1).total() > 2
        })?;
        Some((log, seq))
    });
    let (log, seq) = mixed_pools.unwrap();
    let game = redealt(&log, seq, 0, 0).verify().unwrap();
    let view = game.view(viewer);
    let places = || view.seats().iter().flat_map(|s| view.unknown(s).iter().map(move |at| (s, at)));

    let mut counts = BTreeMap::new();
    for seed in 0..ROUNDS {
        let game = redealt(&log, seq, 0, seed).verify().unwrap();
        for (place, (seat, slot)) in places().enumerate() {
            let card = game.view(Viewer::AllCards).hand(seat).at(slot);
            *counts.entry((place, card)).or_insert(0.0) += 1.0;
        }
    }
    for (place, (seat, slot)) in places().enumerate() {
        let pool = view.pool(view.pool_of(seat, slot));
        for card in game.rules().cards() {
            let share = f64::from(pool[card]) / pool.total() as f64;
            let (mean, count) = (share * ROUNDS as f64, counts.get(&(place, card)).unwrap_or(&0.0));
            let bound = 4.0 * (mean * (1.0 - share)).sqrt();
            assert!((count - mean).abs() <= bound, "{card:?} in {seat}/{slot}: {count} of {mean}");
        }
    }
}
