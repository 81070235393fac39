//! `backnine check-bot`.

use std::io::{BufRead, BufReader};

use backnine::proto::{self, Decision, Hello, Move};
use serde_json::Value;

use crate::run::{backnine, command};
use crate::stand_in::{StandIn, finish, play, sensible};

const CHECK: &str = "check-bot BOT --decision-ms 600000";

#[test]
fn a_sound_bot_passes_the_rare_decisions_of_each_game_that_it_claims() {
    let text = StandIn::start(CHECK).play(&["play-nine", "golf-4"], sensible, 1).finish().success();
    for check in [
        "play-nine: a match at 6 seats",
        "play-nine: a chance to skip",
        "play-nine: a last turn",
        "play-nine: a reshuffled stock",
        "golf-4: a chance to knock",
        "a dropped connection",
    ] {
        assert!(text.contains(&format!("ok    {check}\n")), "{check} in {text}");
    }
    assert!(!text.contains("skyjo") && !text.contains("play-nine: a chance to knock"), "{text}");
}

#[test]
fn a_fault_in_one_rare_decision_is_named_with_the_legal_moves_and_a_log() {
    fn lost_with_no_stock(decision: &Decision) -> Option<Move> {
        let discard = Move { kind: Some(proto::r#move::Kind::Discard(proto::Discard {})) };
        if decision.view.as_ref()?.stock_size == 0 { Some(discard) } else { sensible(decision) }
    }
    let dir = tempfile::tempdir().unwrap();
    let args = format!("{CHECK} --game play-nine --json --logs {}", dir.path().display());
    let run = StandIn::start(&args).play(&[], lost_with_no_stock, 1).finish();
    run.fails(1, "1 of ");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let failed =
        report["checks"].as_array().unwrap().iter().find(|c| c["passed"] == false).unwrap();
    assert_eq!(failed["name"], "play-nine: an empty stock");
    let fault = failed["fault"].as_str().unwrap();
    assert!(fault.contains("you hold no card") && fault.contains("legal: draw, take 0"), "{fault}");
    backnine(&["replay", "--verify", failed["log"].as_str().unwrap()]).success();
}

#[test]
fn a_bot_may_dial_in_and_is_failed_for_silence() {
    let args = ["check-bot", "--listen=127.0.0.1:0", "--game=golf-6", "--decision-ms=50"];
    let mut check = command(&args).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(check.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let hello = Hello { name: "mute".into(), ..Default::default() };
    play(line.split_whitespace().last().unwrap(), &"k".repeat(16), hello, |_| None, 0);
    let run = finish(check);
    run.fails(1, "were not run");
    assert!(run.stdout.contains("let 50ms pass while the server waited for"), "{}", run.stdout);
}

#[test]
fn a_bot_that_cannot_be_checked_is_told_why() {
    StandIn::start(CHECK).play(&["play9"], sensible, 0).finish().fails(1, "no built-in game");
    let vain = StandIn::start(CHECK).renamed("champ").play(&[], sensible, 0).finish();
    vain.fails(1, "must take its name from BACKNINE_BOT_NAME");
    backnine(&["check-bot", "cmd:echo oops >&2; exit 2"]).fails(1, "oops");
    backnine(&["check-bot", "python bot.py"]).fails(1, "cmd:\"python bot.py\"");
}
