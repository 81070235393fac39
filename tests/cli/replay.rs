use serde_json::{Value, json};

use crate::logs::{Logs, parse};
use crate::run::{backnine, backnine_with_input};

fn replay(log: &str, args: &str) -> String {
    backnine(&[&["replay", log], &args.split_whitespace().collect::<Vec<_>>()[..]].concat())
        .success()
}

fn replay_json(log: &str, args: &str) -> Value {
    serde_json::from_str(&replay(log, &format!("{args} --json"))).unwrap()
}

#[test]
fn a_pipe_gets_every_event_in_plain_words_and_the_scorecard() {
    let logs = Logs::new("skyjo", "greedy,random,greedy");
    let (lines, story) = (logs.lines(), replay(&logs.first(), ""));
    for seq in 1..lines.len() {
        assert!(story.contains(&format!("\n{seq:>4}  ")), "event {seq} is not told");
    }
    let total = lines.last().unwrap()["matchEnded"]["totals"][2].to_string();
    let last: Vec<_> = story.lines().last().unwrap().split_whitespace().collect();
    assert_eq!((last[0], last[3]), ("greedy#2", &*total));
    assert!(!story.contains('\x1b'));
}

#[test]
fn the_table_shows_a_seat_what_it_knew_and_no_more() {
    let logs = Logs::new("golf-4", "greedy,random");
    let (log, at) = (logs.first(), logs.find("started"));
    let cards = logs.lines()[logs.find("dealt")]["dealt"]["cards"].clone();
    let bottom_row = |eyes: &str| -> Vec<String> {
        let table = replay(&log, &format!("--at {at} {eyes}"));
        let row = table.lines().rfind(|line| line.starts_with('│')).unwrap();
        row.replace('│', " ").split_whitespace().map(String::from).collect()
    };
    let [a, b, c, d] = [2, 3, 6, 7].map(|at| format!("({})", cards[at].as_str().unwrap()));
    assert_eq!(bottom_row(""), ["░░░░"; 4]);
    assert_eq!(bottom_row("--seat 1"), ["░░░░", "░░░░", &c, &d]);
    assert_eq!(bottom_row("--all-cards"), [a, b, c, d]);
}

#[test]
fn json_gives_one_frame_or_all() {
    let logs = Logs::new("play-nine", "greedy,random");
    let (log, at) = (logs.first(), logs.find("drew"));
    let drew = &logs.lines()[at]["drew"];
    let frame = replay_json(&log, &format!("--at {at} --seat {}", drew["seat"]));
    assert_eq!(frame["view"]["held"]["name"], drew["card"]);
    let frames = replay_json(&log, "");
    assert_eq!(frames.as_array().unwrap().len(), logs.lines().len() - 1);
    assert_eq!(frames[at - 1]["event"]["drew"], json!({"seat": drew["seat"]}));
}

#[test]
fn notes_refusals_and_timeouts_are_told_and_cannot_steer_the_terminal() {
    let logs = Logs::new("play-nine", "greedy,random");
    let at = logs.find("drew");
    let log = logs.edited(|lines| {
        lines[0]["players"][0]["name"] = json!("A\u{1b}[2J\nB");
        lines[at]["timedOut"] = json!(true);
        let refused = json!([{"move": {"swap": {"slot": 99}}, "message": "no such slot"}]);
        lines[at]["remarks"] =
            json!({"note": "why\u{1b}]0;x\u{7}", "refused": refused, "refusedCount": 3});
    });
    let story = replay(&log, "");
    for words in ["out of time", "refused: swap 99: no such slot", "refused: 2 more", "note: why"] {
        assert!(story.contains(words), "{words}");
    }
    assert!(!story.contains(['\x1b', '\x07']) && !story.contains("\nB"));
}

#[test]
fn verify_reports_each_log_and_fails_if_any_does() {
    let logs = Logs::new("rook-golf", "greedy,random");
    assert_eq!(
        replay(logs.dir(), "--verify").lines().filter(|it| it.starts_with("ok ")).count(),
        2
    );
    let at = logs.find("holeScored");
    logs.edited(|lines| lines[at]["holeScored"]["scores"][0]["total"] = json!(-77));
    let run = backnine(&["replay", "--verify", "--json", logs.dir(), "missing.jsonl"]);
    run.fails(1, "2 of 4 logs failed");
    let results = parse(&run.stdout);
    assert_eq!(
        results.iter().map(|it| it["ok"] == true).collect::<Vec<_>>(),
        [false, true, true, false]
    );
    assert_eq!(results[0]["mismatch"]["line"], at + 1);
    assert_eq!(results[0]["mismatch"]["found"], ".holeScored.scores[0].total = -77");
}

#[test]
fn a_cut_off_log_replays_as_far_as_it_goes_and_says_so() {
    let logs = Logs::new("play-nine", "greedy,random");
    let text = std::fs::read_to_string(logs.first()).unwrap();
    let cut = &text.as_bytes()[..text.find("{\"seq\":30,").unwrap() + 15];
    let run = backnine_with_input(&["replay", "-"], cut);
    assert!(run.stderr.contains("cut off at line 31"), "{}", run.stderr);
    assert!(run.success().contains("\n  29  "));
    backnine_with_input(&["replay", "-", "--verify"], cut).fails(1, "cut off at line 31");
}

#[test]
fn a_wrong_log_is_told_up_to_its_fault() {
    let logs = Logs::new("play-nine", "greedy,random");
    let run = backnine(&["replay", &logs.edited(|lines| drop(lines.remove(30)))]);
    run.fails(1, "line 31, event 30");
    assert!(run.stdout.contains("\n  29  "));
}

#[test]
fn an_event_or_seat_that_is_not_there_is_refused() {
    let logs = Logs::new("play-nine", "greedy,random");
    let log = logs.first();
    backnine(&["replay", &log, "--at", "9999"]).fails(1, "there is no event 9999");
    backnine(&["replay", &log, "--seat", "2"]).fails(1, "there is no seat 2");
    backnine(&["replay", &log, "--diff", "nobody"]).fails(1, "no built-in bot");
    backnine(&["replay", &log, &log]).fails(2, "only --verify");
}

#[test]
fn a_bot_never_differs_from_its_own_log() {
    let logs = Logs::new("golf-6", "greedy,random,search:20");
    for (bot, seat) in [("greedy", 0), ("random", 1), ("search:20", 2)] {
        let diff = replay_json(&logs.first(), &format!("--diff {bot} --exit-code"));
        assert_eq!((&diff["seats"], &diff["differences"]), (&json!([seat]), &json!([])));
        assert!(diff["decisions"].as_u64().unwrap() > 10);
    }
}

#[test]
fn ask_repeats_a_difference_that_diff_lists() {
    let logs = Logs::new("golf-6", "greedy,random");
    let log = logs.first();
    let difference = &replay_json(&log, "--diff greedy --seat 1")["differences"][3];
    assert_ne!(difference["played"], difference["answer"]);
    assert_eq!(&replay_json(&log, &format!("--at {} --ask greedy", difference["seq"])), difference);
    backnine(&["replay", &log, "--diff", "greedy", "--seat", "1", "--exit-code"])
        .fails(1, "differs");
}

#[test]
fn ask_at_the_end_of_an_unfinished_log_takes_the_pending_decision() {
    let logs = Logs::new("play-nine", "greedy,random");
    let at = logs.find("started");
    let log = logs.edited(|lines| lines.truncate(at + 1));
    let answer = replay_json(&log, &format!("--at {at} --ask greedy"));
    assert_eq!((&answer["seq"], &answer["played"]), (&json!(at + 1), &Value::Null));
    assert!(answer["answer"].is_object());
}

#[test]
fn a_fork_says_how_to_seat_a_program() {
    let logs = Logs::new("golf-4", "greedy,random");
    backnine(&["fork", &logs.first(), "--at", "9", "--players", "greedy,cmd:python bot.py"])
        .fails(1, "run \"python bot.py\" yourself");
}

#[test]
fn one_hole_is_told_from_its_deal_to_its_scores() {
    let logs = Logs::new("golf-6", "greedy,random");
    let (log, scored) = (logs.first(), logs.find("holeScored"));
    let story = replay(&log, "--hole 2");
    assert!(story.contains("Hole 2 is scored") && !story.contains("Hole 1"), "{story}");
    assert!(!story.contains("The log stops") && !story.contains("The match is over"));
    let frames = replay_json(&log, "--hole 1");
    let seq = |frame: Option<&Value>| frame.unwrap()["event"]["seq"].clone();
    let frames = frames.as_array().unwrap();
    assert_eq!([seq(frames.first()), seq(frames.last())], [logs.find("dealt"), scored]);
    for hole in ["0", "3"] {
        backnine(&["replay", &log, "--hole", hole]).fails(1, "the log has 2");
    }
}
