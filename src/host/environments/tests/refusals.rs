//! Illegal actions, bad resets, and the limits on size and work.

use super::agent::{Agent, reset};
use crate::env::tests::rules;
use crate::host::environments::{requests, time_limit::TimeLimit};
use crate::proto::{EnvRefusal, EnvReset, EpisodeKind, ErrorReason, PlayerKind};

#[track_caller]
fn refused<T>(result: Result<T, EnvRefusal>, reason: ErrorReason, words: &str) -> EnvRefusal {
    let refusal = result.err().expect("a refusal");
    assert!(refusal.reason() == reason && refusal.message.contains(words), "{refusal:?}");
    refusal
}

#[test]
fn an_illegal_action_names_its_match_and_changes_nothing() {
    let [mut erring, mut clean] = [(); 2].map(|()| Agent::new("play-nine", &reset("me me", 200)));
    let actions = erring.pick();
    for (action, reason, words) in [
        (8, ErrorReason::IllegalMove, "match 150: action 8 (draw) is not legal now: tee off first"),
        (34, ErrorReason::InvalidMove, "action 34 (knock) is never legal: play-nine has no knock"),
        (35, ErrorReason::InvalidMove, "action 35 does not exist; actions run from 0 to 34"),
    ] {
        let mut wrong = actions.clone();
        (wrong[150], wrong[199]) = (action, action);
        let refusal =
            refused(requests::step(&mut erring.env, &wrong, &TimeLimit::default()), reason, words);
        assert_eq!(refusal.match_index, Some(150));
    }
    let short = requests::step(&mut erring.env, &actions[1..], &TimeLimit::default());
    refused(short, ErrorReason::InvalidRequest, "each of the 200 matches, and has 199");
    assert_eq!(
        &requests::step(&mut erring.env, &actions, &TimeLimit::default()).unwrap(),
        clean.step()
    );
    assert_eq!(erring.try_log(150, true), clean.try_log(150, true));
}

#[test]
fn a_bad_reset_says_what_would_work() {
    let plan = |reset| requests::plan(rules("play-nine"), &reset);
    let (good, mut open) = (reset("me greedy", 1), reset("me me", 1));
    open.players[1].kind = PlayerKind::Open.into();
    for (reset, words) in [
        (reset("me", 1), "takes 2 to 6 seats"),
        (reset("greedy greedy", 1), "reserve one"),
        (open, "seat 1 must be RESERVED"),
        (reset("me greedy", 65_537), "at most 65536 fit in an environment"),
        (reset("me me me me me me", 65_536), "fit in a message"),
        (EnvReset { holes: Some(0), ..good.clone() }, "holes"),
        (EnvReset { episode: 9, ..good.clone() }, "HOLE or a MATCH"),
        (EnvReset { reward: 9, ..good }, "LEAD, STROKES or WIN"),
    ] {
        refused(plan(reset), ErrorReason::InvalidRequest, words);
    }
    refused(plan(reset("me stranger", 1)), ErrorReason::BotNotFound, "they are random, greedy");
    assert!(plan(reset("me me", 65_536)).is_ok());
}

#[test]
fn an_export_needs_a_match_and_an_episode() {
    let agent = Agent::new("play-nine", &reset("me greedy", 2));
    refused(agent.try_log(2, true), ErrorReason::InvalidRequest, "from 0 to 1");
    refused(agent.try_log(1, false), ErrorReason::MatchRunning, "ask for the running one");
}

#[test]
fn a_step_that_outruns_its_time_limit_stops_and_needs_a_reset() {
    let (mut agent, spent) = (
        Agent::new("play-nine", &reset("me greedy", 2)),
        TimeLimit::new(std::sync::Arc::new(true.into())),
    );
    let actions = agent.pick();
    refused(
        requests::step(&mut agent.env, &actions, &spent),
        ErrorReason::LimitReached,
        "may run for 60 s",
    );
    refused(
        requests::step(&mut agent.env, &actions, &TimeLimit::default()),
        ErrorReason::InvalidRequest,
        "reset",
    );
}

#[test]
fn rules_that_never_let_the_caller_move_are_refused() {
    let over_at_once = "extends = 'golf-4'\n\
                        grid = { rows = 2, columns = 1 }\n\
                        tee_off = { private = false }\n\
                        start = { dealer = 'last-seat' }\n\
                        hole = { all_face_up = true, knock = false, last_turn = false }\n\
                        turn = { after_discard = 'flip', swap_face_down = false }\n\
                        match = { holes = 1 }";
    // With all cards alike, greedy turns up its one hidden card, and so goes out at once.
    let alike = "A 2 3 4 5 6 7 8 9 10 J Q K".replace(' ', " = { value = 1, count = 4 }\n");
    let rules = format!("{over_at_once}\n[cards]\n{alike} = {{ value = 1, count = 4 }}");
    let agent = Agent::try_new(&rules, &reset("greedy me", 1));
    refused(agent, ErrorReason::InvalidRequest, "before the caller could move");
}

#[test]
fn a_match_too_long_to_remember_plays_on_and_its_log_is_refused() {
    let setup = EnvReset { episode: EpisodeKind::Match.into(), ..reset("me greedy", 1) };
    let mut agent = Agent::new("play-nine", &setup);
    let mut plan = requests::plan(rules("play-nine"), &setup).unwrap();
    plan.max_remembered = 10;
    (agent.env, agent.batch) = requests::reset(plan, &TimeLimit::default()).unwrap();
    for _ in 0..10 {
        agent.step();
    }
    agent.try_log(0, true).unwrap().verify().unwrap();
    agent.episode();
    refused(agent.try_log(0, false), ErrorReason::LimitReached, "remembers 10 actions");
}
