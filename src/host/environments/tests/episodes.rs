//! Seeds, rewards, the ends of episodes, and their logs.

use sha2::{Digest, Sha256};

use super::agent::{Agent, reset};
use crate::env::arrays;
use crate::env::tests::field;
use crate::game::{Event, Viewer};
use crate::log::{Log, Replay};
use crate::proto::{EnvReset, EpisodeKind, HoleScored, RewardKind, event::Kind};
use crate::rules::{Catalog, Seat};

fn of(episode: EpisodeKind, reward: RewardKind, players: &str) -> EnvReset {
    EnvReset { episode: episode.into(), reward: reward.into(), holes: Some(2), ..reset(players, 1) }
}

fn holes(log: &Log) -> Vec<&HoleScored> {
    let scored = log.events.iter().map(|event| match &event.kind {
        Some(Kind::HoleScored(hole)) => Some(hole),
        _ => None,
    });
    scored.flatten().collect()
}

/// What three seats should earn for these strokes.
fn worth(reward: RewardKind, strokes: &[i32]) -> Vec<f32> {
    let lowest = *strokes.iter().min().unwrap();
    let winners = strokes.iter().filter(|&&it| it == lowest).count() as f32;
    let earned = |own: i32| match reward {
        RewardKind::Strokes => -own as f32,
        RewardKind::Win => f32::from(own == lowest) / winners,
        _ => (strokes.iter().sum::<i32>() - 3 * own) as f32 / 2.0,
    };
    strokes.iter().copied().map(earned).collect()
}

const REWARDS: [RewardKind; 3] = [RewardKind::Lead, RewardKind::Strokes, RewardKind::Win];

#[test]
fn a_seed_fixes_everything_on_any_number_of_threads() {
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let mut agent = Agent::new("play-nine", &EnvReset { seed, ..reset("random me", 300) });
            (0..40).map(|_| agent.step().clone()).collect::<Vec<_>>()
        })
    };
    let alone = run(1, Some(7));
    assert!(alone == run(5, Some(7)));
    assert!(alone != run(5, Some(8)));
    assert!(alone.iter().any(|batch| batch.terminated.contains(&1)));
}

#[test]
fn a_match_is_the_same_however_many_others_there_are_and_unlike_them() {
    let [mut few, mut many] = [1, 3].map(|n| Agent::new("golf-6", &reset("me greedy", n)));
    assert_eq!(few.episode(), many.episode());
    assert_eq!(few.log(), many.log());
    assert_ne!(many.log().header.seed, many.try_log(1, true).unwrap().header.seed);
}

#[test]
fn a_hole_pays_what_its_log_says_and_the_next_hole_follows() {
    for reward in REWARDS {
        let mut agent = Agent::new("skyjo", &of(EpisodeKind::Hole, reward, "me random me"));
        for number in [1, 2, 1, 2] {
            let (earned, log) = (agent.episode(), agent.log());
            let hole = *holes(&log).last().unwrap();
            let strokes: Vec<_> = hole.scores.iter().map(|score| score.strokes()).collect();
            assert_eq!((hole.hole, earned), (number, worth(reward, &strokes)));
            assert_eq!(log.verify().unwrap().is_over(), number == 2);
        }
    }
}

#[test]
fn a_match_pays_what_its_totals_say() {
    for reward in REWARDS {
        let mut agent = Agent::new("golf-4", &of(EpisodeKind::Match, reward, "random me me"));
        for _ in 0..20 {
            let (earned, log) = (agent.episode(), agent.log());
            let totals: Vec<_> = holes(&log)[1].scores.iter().map(|it| it.total()).collect();
            assert_eq!(earned, worth(reward, &totals));
        }
    }
}

#[test]
fn a_bot_would_be_given_the_very_arrays_of_every_step_and_the_last_one_is_kept() {
    for rules in Catalog::built_in().iter() {
        let setup = of(EpisodeKind::Match, RewardKind::Lead, "me greedy me");
        let mut agent = Agent::new(rules.name(), &setup);
        let mut given = Vec::new();
        while agent.batch.terminated == [0] {
            let batch = agent.batch.clone();
            given.push((batch.seats[0], (batch.observations, batch.action_masks)));
            agent.step();
        }
        let log = agent.log();
        let (mut replay, mut seen) = (Replay::new(&log).unwrap(), Vec::new());
        while let Some(step) = replay.step().unwrap() {
            if let Some((seat, _)) = step.mv().filter(|(seat, _)| seat.index() != 1) {
                seen.push((seat.index() as u8, arrays(&step.before.view(Viewer::Seat(seat)))));
            }
        }
        assert_eq!(given, seen);
        let end = log.verify().unwrap();
        let last = [0, 2].map(|seat| arrays(&end.view(Viewer::Seat(Seat::new(seat)))).0);
        assert_eq!(agent.batch.final_observations, last.concat());
        assert_eq!(field(&agent.layout, &agent.batch.observations, "holes_left"), [1]);
    }
}

#[test]
fn the_turn_cap_truncates_and_never_terminates() {
    for episode in [EpisodeKind::Hole, EpisodeKind::Match] {
        let setup = of(episode, RewardKind::Strokes, "me random");
        let mut agent = Agent::new("hole.max_turns = 2", &setup);
        assert_ne!(agent.episode(), [0.0, 0.0]);
        assert_eq!((agent.batch.terminated[0], agent.batch.truncated[0]), (0, 1));
        assert_eq!(field(&agent.layout, &agent.batch.final_observations, "turns_left"), [0]);
    }
}

#[test]
fn the_hole_cap_truncates_a_match() {
    let setup = EnvReset { episode: EpisodeKind::Match.into(), ..reset("me random", 1) };
    let endless = "[match]\ntarget = 900\nmax_holes = 2";
    let mut agent = Agent::new(endless, &setup);
    agent.episode();
    assert_eq!((agent.batch.terminated[0], agent.batch.truncated[0]), (0, 1));
}

#[test]
fn a_playoff_that_leaves_the_caller_out_is_no_episode_of_its() {
    let ties = "grid = { rows = 2, columns = 1 }\ntee_off.cards = 1\n\
                [match]\nholes = 1\nplayoff = true";
    let mut agent = Agent::new(ties, &reset("me greedy greedy greedy", 1));
    let mut left_out = 0;
    for _ in 0..200 {
        agent.episode();
        let log = agent.log();
        assert!(holes(&log).last().unwrap().scores.iter().any(|score| score.seat == Some(0)));
        let game = log.verify().unwrap();
        let next = game.due(&mut crate::game::Dice::new(0));
        left_out += u32::from(
            matches!(next, Some(Event::Dealt(deal)) if !deal.seats.contains(Seat::new(0))),
        );
    }
    assert!(left_out > 0);
}

#[test]
fn every_seat_of_the_callers_can_be_observed_at_once() {
    let mut agent = Agent::new("golf-4", &EnvReset { observe_all: true, ..reset("me me", 1) });
    for _ in 0..20 {
        agent.step();
        let game = agent.try_log(0, true).unwrap().verify().unwrap();
        let views = game.seats().iter().flat_map(|seat| arrays(&game.view(Viewer::Seat(seat))).0);
        assert_eq!(agent.batch.seat_observations, views.collect::<Vec<_>>());
    }
}

/// If this fails, trained policies break: raise the layout's version along with the digest.
#[test]
fn version_1_always_gives_the_same_arrays_for_a_seed() {
    let mut digest = Sha256::new();
    for game in ["play-nine", "golf-4", "skyjo"] {
        let mut agent = Agent::new(game, &reset("me greedy me", 2));
        assert_eq!(agent.layout.version, 1);
        for _ in 0..300 {
            digest.update(prost::Message::encode_to_vec(agent.step()));
        }
    }
    assert_eq!(hex::encode(&digest.finalize()[..8]), "4e66b32bcc60afc9");
}
