use serde_json::Value;

use crate::logs::Logs;
use crate::run::{backnine, backnine_with_input};

const SHORT: &str = "7 7 3 12 / 7 ? 3 0 | 1 2 ? ? / 1 5 ? ? | pile 5 | held 4";

fn analysed(args: &[&str]) -> Value {
    serde_json::from_str(&backnine(&[&["analyse", "--json"], args].concat()).success()).unwrap()
}

fn positions(screen: &str) -> Vec<&str> {
    screen.lines().filter_map(|line| Some(line.split_once("Position: ")?.1)).collect()
}

#[test]
fn analyse_ranks_every_legal_move() {
    let report = analysed(&[SHORT]);
    let moves = report["moves"].as_array().unwrap();
    assert_eq!(
        (moves.len(), &moves[0]["move"], &moves[0]["cost"]),
        (10, &"swap 3".into(), &0.0.into())
    );
    assert!(moves.is_sorted_by_key(|it| it["cost"].as_f64()));
    assert!(backnine(&["analyse", SHORT]).success().contains("   0.00  swap 3\n"));
}

#[test]
fn a_position_reads_the_same_with_its_printed_label_and_with_colons() {
    let pasted = format!("Position: {}", SHORT.replace("pile", "Pile:").replace("held", "held:"));
    assert_eq!(analysed(&[&pasted]), analysed(&[SHORT]));
}

#[test]
fn analyse_takes_house_rules_and_refuses_what_cannot_be() {
    let ten = "A 5 ? ? ? / ? ? ? ? ? | 3 4 ? ? ? / ? ? ? ? ? | pile 5";
    let report = analysed(&["--game", "examples/rules/ten-card-golf.toml", ten]);
    let full = report["position"].as_str().unwrap();
    backnine(&["analyse", full]).fails(1, "for house rules, give their file");
    backnine(&["analyse", "--game", "skyjo", full]).fails(1, "not of skyjo");
    backnine(&["analyse", "-5 -5 -5 -5 / ? ? ? ? | 1 2 ? ? / ? ? ? ? | pile -5"])
        .fails(1, "holds only 4");
}

#[test]
fn a_position_that_review_prints_is_judged_as_it_was_there_and_replay_prints_the_same() {
    let logs = Logs::new("play-nine", "random,greedy");
    let log = logs.first();
    let screen = backnine(&["review", &log]).success();
    let review: Value =
        serde_json::from_str(&backnine(&["review", &log, "--json"]).success()).unwrap();
    let (worst, position) = (&review["mistakes"][0], positions(&screen)[0]);
    let cost = |it: &Value| it["cost"].as_f64().unwrap_or(0.0);
    let report = analysed(&[position]);
    assert!(
        report["moves"].as_array().unwrap().iter().any(|it| (cost(it) - cost(worst)).abs() < 1e-4)
    );
    let (at, seat) = ((worst["seq"].as_u64().unwrap() - 1).to_string(), worst["seat"].to_string());
    let table = backnine(&["replay", &log, "--at", &at, "--seat", &seat]).success();
    assert_eq!(positions(&table), [position]);
}

#[test]
fn replay_prints_no_position_that_holds_a_card_hidden_from_the_viewer() {
    let logs = Logs::new("play-nine", "greedy,greedy");
    let shown = |at: usize, flags: &[&str]| {
        let (log, at) = (logs.first(), at.to_string());
        positions(&backnine(&[&["replay", &log, "--at", &at], flags].concat()).success()).len()
    };
    let drew = logs.find("drew");
    assert_eq!([shown(drew - 1, &[]), shown(drew, &[]), shown(drew, &["--all-cards"])], [1, 0, 1]);
}

#[test]
fn play_goes_from_a_position_to_the_end_of_its_match() {
    let last = format!("{SHORT} | hole 9 | totals 20 90");
    let screen =
        backnine_with_input(&["play", "--position", &last], b"hint\nd 2\nswap 5\n").success();
    for words in ["Hint: swap 3", "slot 2 is already", "The match is over"] {
        assert!(screen.contains(words), "{words}: {screen}");
    }
    backnine(&["play", "--position", SHORT, "--bots", "greedy,greedy"]).fails(1, "must name 1");
}

#[test]
fn undo_takes_back_one_move_after_another_and_the_cards_stay() {
    let before_drawing = SHORT.replace(" | held 4", "");
    for (flags, opening) in [(["--seed", "1"], "0\n1\n"), (["--position", &before_drawing], "")] {
        let typed = format!(
            "undo\n{opening}position\nd\nposition\ns 0\nundo\nposition\nu\nposition\nd\nposition\n"
        );
        let screen =
            backnine_with_input(&[&["play"], &flags[..]].concat(), typed.as_bytes()).success();
        let [turn, holding, undone, twice, again] = positions(&screen)[..] else {
            panic!("{screen}")
        };
        assert!(screen.contains("no move to take back") && turn != holding);
        assert_eq!([undone, twice, again], [holding, turn, holding]);
    }
}
