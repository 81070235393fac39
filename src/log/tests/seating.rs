//! Logs in which seats and clocks change.

use super::sample::{finish, join, plain};
use crate::game::Seed;
use crate::log::{Log, Replay, fork};
use crate::proto::{self, SeatChange, clock_changed::Change, event::Kind};
use crate::rules::Catalog;

pub(crate) fn change(seat: u32, change: SeatChange, name: &str) -> Kind {
    let (seat, change, name) = (Some(seat), change.into(), name.into());
    Kind::SeatChanged(proto::SeatChanged { seat, change, name, cause: 0 })
}

fn dropped(seats: &[u32]) -> Kind {
    Kind::SeatsDropped(proto::SeatsDropped { seats: seats.into() })
}

/// A hole of six-card golf, whose deck depends on the number of seats, before its deal.
fn lobby(seats: usize, events: Vec<Kind>) -> Log {
    let rules = Catalog::built_in().get("golf-6").unwrap().with_holes(1).unwrap();
    let players = vec![proto::Player::default(); seats];
    let mut log = Log::new("m".into(), &rules, players, &Seed::from_number(1));
    events.into_iter().for_each(|kind| log.push(kind));
    log
}

/// A whole log, with one more event just before its twentieth move.
pub(crate) fn interrupted(kind: Kind) -> (Log, u32) {
    let mut log = plain(1);
    let at = log.decisions(false).unwrap()[20].seq;
    log.events.insert(at as usize - 1, proto::Event { kind: Some(kind), ..Default::default() });
    (1..).zip(&mut log.events).for_each(|(seq, event)| event.seq = seq);
    (log, at)
}

fn play(log: &Log) -> Vec<Option<Kind>> {
    log.events[log.lobby_len()..].iter().map(|event| event.kind.clone()).collect()
}

fn format(mut log: Log) -> u32 {
    log.verify().unwrap();
    log.set_format();
    log.header.format
}

#[test]
fn a_match_that_drops_seats_is_dealt_as_if_it_never_had_them() {
    let left = [join(0, "gone"), change(0, SeatChange::Freed, "")];
    let came = [join(1, "ann"), join(4, "bob"), dropped(&[0, 2, 3, 5])];
    let log = finish(lobby(6, [&left[..], &came].concat()), 3);
    let small = finish(lobby(2, vec![join(0, "ann"), join(1, "bob")]), 3);
    assert_eq!(play(&log), play(&small));
    assert_eq!(log.players(), small.players());
    assert!(log.verify().unwrap().is_over());
    let costs = |log: &Log| {
        let rows = serde_json::to_value(log.decisions(true).unwrap()).unwrap();
        Vec::from_iter(rows.as_array().unwrap().iter().map(|row| row["cost"].as_f64().unwrap()))
    };
    assert_eq!(costs(&log), costs(&small));

    // Its fork is of the small table too, and keeps the later cards.
    let forks = [(&log, 20), (&small, 17)].map(|(log, seq)| fork(log, seq, None, Seed([0; 32])));
    let [of_log, of_small] = forks.map(|fork| finish(fork.unwrap(), 4));
    assert_eq!((play(&of_log), of_log.header.format), (play(&of_small), 1));
}

#[test]
fn a_log_is_format_2_only_if_skipping_its_changes_would_mislead() {
    let paused = Kind::ClockChanged(proto::ClockChanged { change: Some(Change::Paused(true)) });
    assert_eq!(format(interrupted(paused).0), 1);
    assert_eq!(format(interrupted(change(1, SeatChange::NewToken, "Guest")).0), 1);
    assert_eq!(format(interrupted(change(1, SeatChange::NewToken, "Other")).0), 2);
    assert_eq!(format(interrupted(change(1, SeatChange::StandIn, "greedy")).0), 2);
    let renewed = || change(0, SeatChange::NewToken, "ann");
    assert_eq!(format(lobby(2, vec![join(0, "ann"), join(1, "bob"), renewed()])), 1);
    assert_eq!(format(lobby(2, vec![join(0, "ann"), renewed(), join(1, "bob")])), 2);
    assert_eq!(format(lobby(2, vec![join(0, ""), change(0, SeatChange::Freed, "")])), 2);
    assert_eq!(format(lobby(3, vec![dropped(&[2])])), 2);
}

#[test]
fn each_move_is_credited_to_whoever_had_the_seat() {
    let (log, at) = interrupted(change(1, SeatChange::StandIn, "greedy"));
    let mut replay = Replay::new(&log).unwrap();
    while let Some(step) = replay.step().unwrap() {
        assert_eq!(step.players[1].name, if step.record.seq < at { "Guest" } else { "greedy" });
    }
    for redeal_for in [None, Some(0)] {
        let fork = fork(&log, at + 5, redeal_for, Seed([7; 32])).unwrap();
        assert_eq!(format(finish(fork, 2)), 1);
    }
}

#[test]
fn a_change_that_cannot_happen_is_a_mismatch() {
    for kind in [change(1, SeatChange::Freed, ""), change(2, SeatChange::Bot, "x"), dropped(&[1])] {
        let (log, at) = interrupted(kind);
        assert_eq!(log.verify().unwrap_err().seq, at);
    }
    for seats in [&[][..], &[3], &[1, 1], &[2, 1], &[0, 1], &[0, 1, 2]] {
        assert!(lobby(3, vec![dropped(seats)]).verify().is_err(), "{seats:?}");
    }
}
