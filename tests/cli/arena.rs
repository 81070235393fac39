//! `backnine arena`.

use backnine::proto::{self, Decision, Move};
use serde_json::{Value, json};

use crate::run::{Run, backnine, command};
use crate::stand_in::{StandIn, eventually, files, finish, sensible, signal};

pub fn arena(args: &str) -> Run {
    backnine(&["arena"].into_iter().chain(args.split(' ')).collect::<Vec<_>>())
}

pub fn parsed(run: Run) -> Value {
    serde_json::from_str(&run.success()).unwrap()
}

/// The results, without the times.
fn results(args: &str) -> Value {
    let mut report = parsed(arena(&format!("{args} --json")));
    report["seconds"].take().as_f64().unwrap();
    for bot in report["bots"].as_array_mut().unwrap() {
        assert!(bot["ms_per_decision"].take().as_f64().unwrap() > 0.0);
    }
    report
}

#[test]
fn the_json_has_the_promised_keys_and_exactly_the_matches_asked_for() {
    let report = results("--game rook-golf --bots random,greedy,random --matches 10 --holes 2");
    assert_eq!((&report["matches"], &report["deals"]), (&json!(10), &json!(4)));
    assert!(report["decisions"].as_u64().unwrap() > 100);
    for (bot, name) in report["bots"].as_array().unwrap().iter().zip(["random", "greedy", "random"])
    {
        assert_eq!(
            [&bot["name"], &bot["timeouts"], &bot["illegal_moves"]],
            [&json!(name), &json!(0), &json!(0)]
        );
        for key in ["win_rate", "strokes_per_hole", "lead"] {
            let [low, high] = [0, 1].map(|end| bot[format!("{key}_ci95")][end].as_f64().unwrap());
            assert!((low..=high).contains(&bot[key].as_f64().unwrap()), "{key} of {bot}");
        }
    }
}

#[test]
fn a_seed_fixes_the_results_whatever_the_threads_and_whether_or_not_logs_are_kept() {
    let (dir, args) =
        (tempfile::tempdir().unwrap(), "--game golf-4 --bots greedy,random --matches 41 --holes 2");
    let first = results(args);
    let again = format!("{args} --seed {}", first["seed"]);
    assert_eq!(results(&format!("{again} --threads 1")), first);
    assert_eq!(results(&format!("{again} --threads 7 --logs {}", dir.path().display())), first);
    assert_ne!(results(args)["bots"], first["bots"]);

    assert_eq!(files(dir.path()), 41);
    backnine(&["replay", "--verify", dir.path().to_str().unwrap()]).success();
    arena(&format!("{args} --logs {}", dir.path().display())).fails(1, "another arena's logs");
}

#[test]
fn every_rotations_shuffles_follow_from_its_seed_through_reshuffles() {
    let dir = tempfile::tempdir().unwrap();
    let bots = ["greedy"; 7].join(",");
    let args = format!("--game skyjo --bots {bots},random --matches 4 --holes 2 --seed 1");
    arena(&format!("{args} --logs {}", dir.path().display())).success();
    let log = std::fs::read_to_string(dir.path().join("match-0004.jsonl")).unwrap();
    assert!(log.contains("reshuffled"));
    backnine(&["replay", "--verify", dir.path().to_str().unwrap()]).success();
}

#[test]
fn more_bots_than_seats_play_a_round_robin_with_ratings() {
    let args = "--bots random,greedy,random --seats 2 --matches 60 --holes 1 --seed 1";
    let report = results(args);
    assert!((0..3).all(|bot| report["bots"][bot]["matches"] == 40));
    assert!(
        report["bots"][1]["rating_ci95"][0].as_f64() > report["bots"][0]["rating_ci95"][1].as_f64()
    );
    let text = arena(args).success();
    let rows: Vec<_> = text.lines().skip_while(|line| !line.contains("rating")).collect();
    assert!(rows[1].starts_with("greedy") && text.contains("greedy is the best."), "{text}");

    let crowd = arena(&format!("--bots {} --matches 2 --holes 1", ["random"; 7].join(",")));
    assert!(crowd.stderr.contains("one round takes 42 matches"), "{}", crowd.stderr);
    assert!(crowd.success().contains("2 seats"));
}

#[test]
fn a_named_bot_has_its_name_in_the_results_the_logs_and_the_ratings() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path().to_str().unwrap();
    let args = "--bots new=greedy,old=random,random --gauntlet --matches 40 --holes 1 --seed 1";
    let text = arena(&format!("{args} --logs {folder}")).success();
    assert!(text.contains("new against old: +") && text.contains("new is the best."), "{text}");

    let rated = parsed(backnine(&["rate", folder, "--json"]));
    let best = &rated["players"][0];
    assert_eq!(
        [&rated["matches"], &best["name"], &best["matches"]],
        [&json!(40), &json!("new"), &json!(40)]
    );
    let in_arena = results(args)["bots"][0]["rating"].as_f64().unwrap();
    assert!((best["rating"].as_f64().unwrap() - in_arena).abs() < 0.01, "{best} {in_arena}");
    backnine(&["rate", folder, "--game", "skyjo"])
        .fails(1, "no log is of a finished match of skyjo");
    arena("--bots a=greedy,a=random").fails(1, "two different bots are named a");
}

#[test]
fn twins_are_called_equal_within_a_margin() {
    let args = "--bots a=greedy,b=greedy --holes 1 --until-significant --margin 0.5";
    assert_eq!(results(args)["stopped"], "equal");
    assert!(arena(args).success().contains("The bots are equal"));
    arena("--bots greedy,random --margin 0.5").fails(2, "--until-significant");
}

#[test]
fn the_verdict_tells_of_turn_caps_and_of_too_few_deals() {
    let dir = tempfile::tempdir().unwrap();
    let rules = dir.path().join("short.toml");
    std::fs::write(&rules, "extends = 'skyjo'\nhole.max_turns = 3\n").unwrap();
    let text =
        arena(&format!("--game {} --bots greedy,random --matches 2", rules.display())).success();
    assert!(text.contains("ended at the turn cap") && text.contains("Too few deals"), "{text}");
    assert!(!text.contains('±'), "{text}");
    let text = arena("--seats 2 --bots greedy,random,random,random --matches 4 --seed 1").success();
    assert!(!text.contains('±'), "{text}");
}

#[test]
fn bad_arguments_say_what_would_work() {
    arena("--bots greedy").fails(1, "2 to 32 bots");
    arena("--bots greedy,gredy").fails(1, "they are random, greedy");
    arena("--bots greedy,search:0").fails(1, "search:2000");
    arena("--bots greedy,expert:nowhere.weights").fails(1, "nowhere.weights");
    arena("--bots greedy,random --seats 3").fails(1, "2 bots cannot fill 3 seats");
    arena("--bots greedy,cmd:").fails(1, "needs a command");
    arena("--bots greedy,random --matches 0").fails(2, "--matches");
    let crowd = ["random"; 32].join(",");
    arena(&format!("--bots {crowd} --seats 6")).fails(1, "the most is 10000");
}

#[test]
fn ctrl_c_prints_the_results_so_far() {
    let dir = tempfile::tempdir().unwrap();
    let args = ["arena", "--bots=greedy,random", "--matches=4000000000", "--json", "--logs"];
    let running = command(&args).arg(dir.path()).spawn().unwrap();
    eventually("a match is played", || files(dir.path()) > 0);
    signal("INT", running.id());
    let report = parsed(finish(running));
    assert_eq!(report["stopped"], "interrupted");
    assert_eq!(report["matches"], files(dir.path()));
}

/// With a clock that no loaded machine runs out.
const WITH_PROGRAM: &str = "arena --bots BOT,greedy --holes 1 --json --decision-ms 600000";

#[test]
fn a_program_plays_under_its_given_name_and_leaves_nothing_behind() {
    let dir = tempfile::tempdir().unwrap();
    let args = format!("{WITH_PROGRAM} --matches 7 --logs {}", dir.path().display());
    let report = parsed(StandIn::start(&args).play(&[], sensible, 0).finish());
    let bot = &report["bots"][0];
    assert!(bot["name"].as_str().unwrap().starts_with("cmd:sh "));
    assert_eq!([&report["matches"], &bot["timeouts"], &bot["illegal_moves"]], [7, 0, 0]);
    // It tees off twice, and then turns up six cards at most.
    assert!((7 * 3..=7 * 8).contains(&bot["decisions"].as_u64().unwrap()), "{bot}");
    assert!(bot["memory_gain"].is_number() && report["luck_removed"] == true);
    let log = std::fs::read_to_string(dir.path().join("match-0007.jsonl")).unwrap();
    assert!(log.contains(bot["name"].as_str().unwrap()) && log.contains(r#""note":"hm""#));
    backnine(&["replay", "--verify", dir.path().to_str().unwrap()]).success();
}

#[test]
fn illegal_moves_and_timeouts_are_counted() {
    fn knock(_: &Decision) -> Option<Move> {
        Some(Move { kind: Some(proto::r#move::Kind::Knock(proto::Knock {})) })
    }
    let run = StandIn::start(&format!("{WITH_PROGRAM} --matches 2")).play(&[], knock, 0).finish();
    assert!(run.stderr.contains("forfeited 2 matches"), "{}", run.stderr);
    let bot = &parsed(run)["bots"][0];
    assert_eq!([&bot["timeouts"], &bot["illegal_moves"], &bot["forfeits"]], [8, 24, 2]);
    assert_eq!(bot["win_rate"], 0.0);

    let args = "arena --bots BOT,greedy --matches 1 --json --decision-ms 20";
    let bot = &parsed(StandIn::start(args).play(&[], |_| None, 0).finish())["bots"][0];
    assert_eq!([&bot["timeouts"], &bot["illegal_moves"]], [4, 0]);
}

#[test]
fn a_program_that_fails_is_reported_with_its_output() {
    let crash = backnine(&["arena", "--bots", "greedy,cmd:echo \x1b[2Jno model >&2; exit 3"]);
    crash.fails(1, "exited with code 3. Its last output:\n  \\u{1b}[2Jno model");
    let absent = StandIn::start("arena --bots BOT,greedy --connect-timeout 3").finish();
    absent.fails(1, "did not connect in 3s");
    absent.fails(1, "last words");
    let vain = StandIn::start(WITH_PROGRAM).renamed("champ").play(&[], sensible, 0).finish();
    vain.fails(1, "must take its name from BACKNINE_BOT_NAME");
    let choosy = StandIn::start(WITH_PROGRAM).play(&["skyjo"], sensible, 0).finish();
    choosy.fails(1, "does not play play-nine; it plays skyjo");
}

#[test]
fn an_arena_that_is_cut_short_cleans_up_and_prints_what_it_can() {
    for (name, arena_itself) in [("INT", true), ("KILL", false), ("KILL", true)] {
        let dir = tempfile::tempdir().unwrap();
        let args = format!(
            "{WITH_PROGRAM} --matches 1000000 --concurrency 1 --logs {}",
            dir.path().display()
        );
        let bot = StandIn::start(&args).play(&[], sensible, 0);
        eventually("a match is played", || files(dir.path()) > 0);
        signal(name, if arena_itself { bot.command.id().to_string() } else { bot.program.clone() });
        let run = bot.finish();
        let stopped =
            serde_json::from_str(&run.stdout).map(|report: Value| report["stopped"].clone());
        match (name, arena_itself) {
            ("INT", _) => assert_eq!(stopped.unwrap(), "interrupted"),
            (_, true) => assert_eq!(run.code, None),
            (_, false) => {
                run.fails(1, "last words");
                assert_eq!(stopped.unwrap(), "failed");
            }
        }
    }
}
