use serde_json::Value;

use crate::logs::{Logs, parse};
use crate::run::{backnine, backnine_with_input};

/// Plays with these flags and typed lines, and gives the screen and the match's log.
fn play(flags: &[&str], typed: &str) -> (String, Vec<Value>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = file.path().to_str().unwrap();
    let args = [&["play", "--name", "Guest", "--log", log], flags].concat();
    let screen = backnine_with_input(&args, typed.as_bytes()).success();
    backnine(&["replay", "--verify", log]).success();
    (screen, parse(&std::fs::read_to_string(log).unwrap()))
}

#[test]
fn a_person_can_play_every_game_to_its_end() {
    // What is not legal is refused, and the next line is tried.
    let round: String = (0..12).map(|slot| format!("{slot}\r\nt {slot}\nk\n")).collect();
    for rules in backnine::rules::Catalog::built_in().iter() {
        let flags =
            ["--game", rules.name(), "--bots", "greedy,random", "--holes", "1", "--seed", "1"];
        let (screen, log) = play(&flags, &round.repeat(10));
        assert_eq!(log.last().unwrap()["matchEnded"]["reason"], "END_REASON_COMPLETED");
        assert!(screen.contains("The match is over") && !screen.contains('\x1b'), "{screen}");
    }
}

#[test]
fn a_person_can_swap_several_cards_and_leave_them_to_memory() {
    let flags = ["--game", "cabo", "--seed", "1"];
    let typed = "0\n1\nc 0\nt 1\n";
    let (screen, log) = play(&flags, typed);
    assert_eq!(log[0]["format"], 2);
    assert!(log.iter().any(|line| line["chose"]["owner"] == 0), "{screen}");
    assert!(screen.contains("0*") && screen.contains("│("), "{screen}");
    let (screen, _) = play(&[&flags[..], &["--memory"]].concat(), typed);
    assert!(screen.contains("looks at") && !screen.contains("│("), "{screen}");
}

#[test]
fn a_refused_entry_says_why_and_makes_no_move() {
    let (screen, log) = play(&["--seed", "1"], "0\n0\nd\nf 8\nwhat\n");
    for words in ["slot 0 is already open", "tee off first", "no slot 8", "is not a move"] {
        assert!(screen.contains(words), "{words}");
    }
    assert_eq!(log.iter().filter(|line| line["flipped"]["seat"] == 0).count(), 1);
}

#[test]
fn a_hint_names_a_move_that_can_be_typed() {
    let (screen, before) = play(&["--seed", "1"], "0\n1\nd\nhint\n");
    let hint = screen.lines().find_map(|line| line.strip_prefix("Hint: ")).unwrap();
    let (_, after) = play(&["--seed", "1"], &format!("0\n1\nd\n{hint}\n"));
    assert!(after.len() > before.len(), "{hint}");
}

#[test]
fn resigning_ends_the_match_at_a_table_of_any_size() {
    for bots in ["greedy", "greedy,greedy"] {
        let (_, log) = play(&["--bots", bots], "resign\n");
        assert!(log.last().unwrap().get("matchEnded").is_some());
    }
}

#[test]
fn play_goes_on_from_an_event_of_a_log() {
    let logs = Logs::new("play-nine", "random,greedy");
    let (log, dealt) = (logs.first(), logs.find("dealt"));
    let flags = ["--from", &log, "--at", "20", "--seat", "1"];
    let (_, same) = play(&flags, "quit\n");
    assert_eq!(same[1..=20], logs.lines()[1..=20]);
    assert_eq!(
        [&same[0]["players"][0]["name"], &same[0]["players"][1]["name"]],
        ["random", "Guest"]
    );
    let (_, redealt) = play(&[&flags[..], &["--redeal-for", "1"]].concat(), "quit\n");
    assert_ne!(redealt[dealt], same[dealt]);
}

#[test]
fn a_table_that_cannot_be_set_is_refused_and_an_old_log_is_kept() {
    let logs = Logs::new("play-nine", "random,greedy");
    let (log, lines) = (logs.first(), logs.lines());
    backnine(&["play", "--bots", "open", "--log", &log]).fails(1, "only built-in bots");
    backnine(&["play", "--bots", &["greedy"; 6].join(",")]).fails(1, "2 to 6 seats");
    backnine(&["play", "--from", &log, "--at", "5", "--bots", "greedy,greedy"]).fails(1, "2 seats");
    backnine(&["play", "--log", &logs.path("no/such/folder")]).fails(1, "no/such/folder");
    assert_eq!(logs.lines(), lines);
}
