//! `backnine arena`: what is left when it ends early.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::arena::{arena, parsed};
use crate::run::{backnine, command};
use crate::stand_in::{eventually, files, finish, signal};
use crate::stdio::{FIRST_MOVE, script};

fn untimed(mut report: Value) -> Value {
    report["seconds"].take();
    report["bots"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|bot| drop(bot["ms_per_decision"].take()));
    report
}

fn has_results(state: &Path) -> bool {
    fs::read_to_string(state.join("arena.json")).is_ok_and(|text| text.contains("samples"))
}

#[test]
fn an_arena_that_is_killed_and_run_again_gives_the_figures_of_one_that_never_stopped() {
    let dir = tempfile::tempdir().unwrap();
    // It hangs once it has made some moves, for as long as the file is there.
    let gate = dir.path().join("gate");
    let hangs = format!(
        "n=$((n + 1)); while [ $n -gt 60 ] && [ -e {} ]; do sleep 0.1; done",
        gate.display()
    );
    let program = script(dir.path(), &format!("{hangs}; {FIRST_MOVE}"));
    fs::write(&gate, "").unwrap();
    let (state, logs) = (dir.path().join("state"), dir.path().join("logs"));
    let args = format!(
        "--game golf-4 --bots {program},greedy --matches 40 --holes 1 --json --decision-ms 600000 \
         --concurrency 1 --remove-luck no"
    );
    let saved = format!("{args} --state {} --logs {}", state.display(), logs.display());
    let running = command(&["arena"]).args(saved.split(' ')).spawn().unwrap();
    eventually("some results are saved", || has_results(&state));
    arena(&saved).fails(1, "another arena is using");
    signal("KILL", running.id());
    finish(running);
    assert!(files(&logs) < 40);
    fs::remove_file(gate).unwrap();

    let resumed = untimed(parsed(arena(&saved)));
    assert_eq!(resumed, untimed(parsed(arena(&format!("{args} --seed {}", resumed["seed"])))));
    assert_eq!(files(&logs), 40);
    assert_eq!(untimed(parsed(arena(&saved))), resumed);
    arena(&saved.replace("greedy", "random")).fails(1, "holds another arena");
    arena(&saved.replace("golf-4", "golf-6")).fails(1, "other rules, bots or settings");
}

#[test]
fn a_closed_terminal_leaves_the_results_so_far_and_a_state_to_go_on_from() {
    let dir = tempfile::tempdir().unwrap();
    let args = format!("--bots greedy,random --holes 1 --json --state {}", dir.path().display());
    let running = command(&["arena", "--matches=4000000000", "--threads=1"])
        .args(args.split(' '))
        .spawn()
        .unwrap();
    eventually("some results are saved", || has_results(dir.path()));
    signal("HUP", running.id());
    // The tests themselves may run under `nohup`.
    signal("TERM", running.id());
    let report = parsed(finish(running));
    assert_eq!(report["stopped"], "interrupted");
    let more = report["matches"].as_u64().unwrap() + 2;
    let resumed = parsed(arena(&format!("{args} --matches {more}")));
    assert_eq!((&resumed["seed"], resumed["matches"].as_u64()), (&report["seed"], Some(more)));
}

#[test]
fn a_log_that_cannot_be_written_still_leaves_the_results_and_the_seed() {
    let dir = tempfile::tempdir().unwrap();
    let logs = dir.path().join("logs");
    let args = ["arena", "--bots=greedy,random", "--matches=4000000000", "--seed=7", "--logs"];
    let running = command(&args).arg(&logs).spawn().unwrap();
    eventually("a match is played", || files(&logs) > 0);
    fs::rename(&logs, dir.path().join("moved")).unwrap();
    let run = finish(running);
    run.fails(1, "cannot write");
    assert!(
        run.stdout.contains("seed 7") && run.stdout.contains("results so far"),
        "{}",
        run.stdout
    );
}

/// A program that exits at its 30th decision.
fn fragile(dir: &Path) -> String {
    let program = script(dir, &format!("n=$((n + 1)); [ $n = 30 ] && exit 3; {FIRST_MOVE}"));
    format!(
        "--game golf-4 --bots mine={program},greedy --matches 20 --holes 1 --json --decision-ms 600000"
    )
}

#[test]
fn the_match_that_a_bot_crashed_in_is_kept_ready_to_ask() {
    let dir = tempfile::tempdir().unwrap();
    let run = arena(&format!("{} --logs {}", fragile(dir.path()), dir.path().display()));
    run.fails(1, "the program exited with code 3");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(report["stopped"] == "failed" && report["seed"].is_u64());

    assert_eq!(files(&dir.path().join("failed")), 1);
    let advice = run.stderr.lines().find_map(|line| line.strip_prefix("  backnine ")).unwrap();
    let mut args: Vec<_> = advice.split(' ').map(|word| word.trim_matches('\'')).collect();
    args.push("--json");
    let asked = parsed(backnine(&args));
    let id =
        backnine::log::Log::read(fs::File::open(args[1]).unwrap()).unwrap().log.header.match_id;
    assert!(run.stderr.contains(&format!("at decision {} in match {id}", asked["decision_id"])));
}

#[test]
fn a_crashed_bot_can_be_started_again_and_forfeits_one_match_for_each_crash() {
    let dir = tempfile::tempdir().unwrap();
    let run = arena(&format!("{} --restart", fragile(dir.path())));
    let crashes = run.stderr.matches("It forfeits 1 match, and runs again.").count();
    let report = parsed(run);
    assert!(crashes > 0 && report["matches"] == 20);
    assert_eq!([&report["bots"][0]["forfeits"], &report["bots"][0]["timeouts"]], [crashes, 0]);
}

#[test]
fn a_bot_that_hangs_leaves_the_first_match_that_it_lost_and_no_verdict() {
    let dir = tempfile::tempdir().unwrap();
    let bots = format!("{},greedy", script(dir.path(), "sleep 600"));
    let mut arena =
        command(&["arena", "--bots", &bots, "--decision-ms=500", "--concurrency=1", "--logs"]);
    let run = finish(arena.arg(dir.path()).env("BACKNINE_FIRST_ANSWER", "600").spawn().unwrap());
    run.fails(1, "stopped answering in time");
    assert!(
        run.stdout.contains(" forfeited ") && !run.stdout.contains("is better"),
        "{}",
        run.stdout
    );
    let kept = dir.path().join("failed/match-0001.jsonl");
    let asked = parsed(backnine(&["replay", kept.to_str().unwrap(), "--ask=greedy", "--json"]));
    assert_eq!([&asked["seat"], &asked["played"]], [&0.into(), &Value::Null]);
}
