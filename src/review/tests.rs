use std::sync::Arc;

use super::{ReviewError, hint, review};
use crate::bots::{Analyst, BotName};
use crate::game::{Dice, Match, Seed, Seeded, Viewer};
use crate::log::{Log, Replay};
use crate::play::{MatchLoop, Players};
use crate::proto::{self, event::Kind};
use crate::rules::Catalog;

fn played(game: &str, holes: u32, names: &[&str], seed: u64) -> Log {
    let rules = Arc::new(Catalog::built_in().get(game).unwrap().with_holes(holes).unwrap());
    let bot = |name: &&str| name.parse::<BotName>().unwrap().build(&rules, names.len());
    let bots: Vec<_> = names.iter().map(bot).collect();
    let players = vec![proto::Player::default(); names.len()];
    let seed = Seed::from_number(seed);
    let mut log = Log::new("m".into(), &rules, players, &seed);
    let mut game = Match::new(rules.clone(), names.len()).unwrap();
    let mut chance = Seeded::without_nonces(&seed, names.len());
    let mut players = Players::new(game.seats(), seed.for_bots(), |seat, view, dice| {
        bots[seat.index()].choose(view, dice)
    });
    MatchLoop::new(&mut game, &mut chance, log.recorder(&seed)).run(&mut players);
    log
}

#[test]
fn a_few_matches_rank_random_below_greedy_below_expert() {
    for seed in 0..3 {
        let log = played("play-nine", 4, &["random", "greedy", "expert"], seed);
        let seats = review(&log, None, None).unwrap().seats;
        assert!(seats.is_sorted_by(|a, b| a.cost > b.cost), "{seats:?}");
        assert!(seats.is_sorted_by(|a, b| a.skill < b.skill), "{seats:?}");
    }
}

#[test]
fn luck_averages_zero_while_the_lead_does_not() {
    let first = |seed| {
        review(&played("golf-4", 9, &["greedy", "random"], seed), None, None)
            .unwrap()
            .seats
            .remove(0)
    };
    let seats: Vec<_> = (0..40).map(first).collect();
    let spread = seats.iter().map(|seat| seat.luck * seat.luck).sum::<f64>().sqrt();
    assert!(seats.iter().map(|seat| seat.luck).sum::<f64>().abs() < 3.0 * spread);
    assert!(seats.iter().map(|seat| seat.lead).sum::<f64>() > 3.0 * spread);
}

#[test]
fn a_review_adds_up_to_the_match() {
    let log = played("play-nine", 3, &["greedy", "random"], 1);
    let Some(Kind::MatchEnded(end)) = &log.events.last().unwrap().kind else { panic!() };
    let all = review(&log, None, None).unwrap();
    assert_eq!(all.seats[0].lead, f64::from(end.totals[1] - end.totals[0]));
    for seat in &all.seats {
        let own = review(&log, seat.seat, None).unwrap();
        assert_eq!((&own.seats, own.decisions.len() as u32), (&all.seats, seat.decisions));
        assert_eq!(own.decisions.iter().map(|decision| decision.cost).sum::<f64>(), seat.cost);
        assert!(own.mistakes.iter().all(|mistake| mistake.seat == seat.seat));
    }
    let worst = all.decisions.iter().map(|decision| decision.cost).fold(0.0, f64::max);
    assert_eq!((all.mistakes.len(), all.mistakes[0].cost), (10, worst));
    assert!(all.mistakes.is_sorted_by(|a, b| a.cost >= b.cost));

    let chances: Vec<_> = all.win_chances.iter().map(|point| &point.chances[..]).collect();
    assert!(chances.iter().all(|point| (point.iter().sum::<f64>() - 1.0).abs() < 1e-9));
    assert!((chances[0][0] - 0.5).abs() < 0.2 && chances[chances.len() - 2][0] > 0.95);
    assert!(chances.iter().rev().take(3).all(|point| *point == [1.0, 0.0]));
}

#[test]
fn a_decision_is_judged_the_same_whatever_came_after_it() {
    let mut log = played("golf-4", 2, &["greedy", "random"], 2);
    let whole = review(&log, None, None).unwrap();
    let last = whole.decisions[4];
    log.events.truncate(last.seq as usize);
    let part = review(&log, None, None).unwrap();
    assert_eq!(part.decisions, whole.decisions[..5]);
    assert_eq!((part.seats[0].lead, part.seats[0].luck), (0.0, 0.0));

    let mut replay = Replay::new(&log).unwrap();
    replay.run_to(last.seq - 1).unwrap();
    let seat = Viewer::Seat(replay.game().seat(last.seat()).unwrap());
    let other = replay.game().view(seat).imagine(&mut Dice::new(1));
    assert!(
        hint(&other.view(seat))
            .iter()
            .any(|&(mv, cost)| (Some(mv.into()), cost) == (last.played, last.cost))
    );
    assert!(hint(&other.view(Viewer::Spectator)).is_empty());
}

#[test]
fn a_missing_seat_a_long_log_and_a_wrong_one_are_refused() {
    let mut log = played("golf-4", 1, &["greedy", "greedy"], 3);
    assert!(matches!(review(&log, Some(2), None), Err(ReviewError::Seat { last: 1, .. })));
    assert!(matches!(review(&log, None, Some(5)), Err(ReviewError::TooLong { max_events: 5, .. })));
    log.events.remove(4);
    assert!(matches!(review(&log, None, None), Err(ReviewError::Log(_))));
}

#[test]
fn a_forks_players_answer_only_for_their_own_moves_and_holes() {
    let mut log = played("play-nine", 2, &["random", "random"], 1);
    log.header.fork = Some(proto::ForkOrigin { seq: 20, ..Default::default() });
    let review = review(&log, None, None).unwrap();
    assert!(review.decisions[0].seq > 20);
    let Some(Kind::HoleScored(last)) = &log.events[log.events.len() - 2].kind else { panic!() };
    let lead = last.scores[1].strokes() - last.scores[0].strokes();
    assert_eq!((last.hole, review.seats[0].lead), (2, f64::from(lead)));
    assert_eq!(
        review.seats.iter().map(|seat| seat.decisions).sum::<u32>(),
        review.decisions.len() as u32
    );
}

#[test]
fn moves_that_the_clock_made_are_no_mistakes_of_the_players() {
    let mut log = played("play-nine", 1, &["random", "random"], 1);
    let whole = review(&log, None, None).unwrap();
    let worst = whole.mistakes[0];
    log.events[worst.seq as usize - 1].timed_out = true;
    let after = review(&log, None, None).unwrap();
    assert_eq!(after.mistakes[0].seq, whole.mistakes[1].seq);

    let summary = super::CostSummary::of(&log, 0, |_, _| true, 1).unwrap();
    assert_eq!((summary.timeouts, summary.decisions), (1, whole.decisions.len() - 1));
    assert_eq!(summary.worst[0].seq, after.mistakes[0].seq);
    let cost: f64 = whole.seats.iter().map(|seat| seat.cost).sum();
    assert!((summary.cost + worst.cost - cost).abs() < 1e-9);
}

#[test]
fn a_review_credits_each_decision_to_whoever_had_the_seat() {
    use crate::log::tests::seating::{change, interrupted};

    let (log, at) = interrupted(change(1, crate::proto::SeatChange::StandIn, "greedy"));
    let review = super::review(&log, Some(1), None).unwrap();
    for decision in &review.decisions {
        let name = &review.players[decision.player as usize].name;
        assert_eq!(name, if decision.seq < at { "Guest" } else { "greedy" });
    }
    let of_seat = review.players.iter().filter(|player| player.seat == Some(1));
    assert_eq!(of_seat.map(|player| player.decisions).sum::<u32>(), review.seats[1].decisions);
}

/// Checks each chance after someone has gone out in the last hole, and gives the number of times
/// that a seat was beaten for certain while turns remained.
fn check_settled_chances(log: &Log) -> usize {
    let kinds = || log.events.iter().rev().map(|event| (event.seq, event.kind.as_ref().unwrap()));
    let Some((last_seq, Kind::MatchEnded(end))) = kinds().next() else { panic!() };
    let Some((_, Kind::HoleScored(hole))) = kinds().nth(1) else { panic!() };
    let goes_out = |kind: &Kind| matches!(kind, Kind::WentOut(_) | Kind::Knocked(_));
    let out_at = kinds().find(|(_, kind)| goes_out(kind)).unwrap().0;
    let mut replay = Replay::new(log).unwrap();
    let analyst = Analyst::new(replay.game().rules(), end.totals.len());
    let (mut points, mut moves) = (Vec::new(), Vec::new());
    while let Some(step) = replay.step().unwrap() {
        let seq = step.record.seq;
        moves.extend(step.mv().map(|(seat, _)| (seq, Some(u32::from(seat)))));
        if (out_at..last_seq).contains(&seq) {
            points.push((seq, analyst.chances(step.after).unwrap()[..end.totals.len()].to_vec()));
        }
    }
    let mut beaten = 0;
    for (seq, chances) in points {
        let moves_later = |seat: Option<u32>| moves.iter().any(|it| it.0 > seq && it.1 == seat);
        if !hole.scores.iter().any(|score| moves_later(score.seat)) {
            let share = |seat| f64::from(end.winners.contains(&seat)) / end.winners.len() as f64;
            assert_eq!(chances, Vec::from_iter((0..chances.len() as u32).map(share)), "{seq}");
            continue;
        }
        let done = || hole.scores.iter().filter(|score| !moves_later(score.seat));
        for score in done() {
            let own = score.strokes() - score.penalty;
            let is_final = score.penalty == 0 || done().any(|other| other.strokes() < own);
            let mut rivals = done().filter(|other| other.seat != hole.went_out);
            if is_final && rivals.any(|other| other.total < score.total) {
                assert_eq!(chances[score.seat() as usize], 0.0, "event {seq}, {score:?}");
                beaten += 1;
            }
        }
    }
    beaten
}

#[test]
fn a_settled_outcome_has_a_chance_of_exactly_0_or_1_in_every_game() {
    let mut beaten = 0;
    for rules in Catalog::built_in().iter() {
        for seats in [*rules.seat_counts().start(), *rules.seat_counts().end()] {
            let names = Vec::from_iter(["greedy", "random"].into_iter().cycle().take(seats));
            beaten += check_settled_chances(&played(rules.name(), 1, &names, 1));
        }
    }
    assert!(beaten > 10, "{beaten}");
}

#[test]
fn a_seat_whose_score_must_double_is_not_given_the_win() {
    let doubled = |log: &Log| {
        let Some(Kind::HoleScored(hole)) = &log.events.iter().rev().nth(1).unwrap().kind else {
            panic!()
        };
        hole.scores.iter().any(|score| score.penalty > 0)
    };
    let logs = (0..).map(|seed| played("skyjo", 1, &["greedy"; 4], seed)).filter(doubled);
    assert!(logs.take(3).map(|log| check_settled_chances(&log)).sum::<usize>() > 0);
}
