//! `backnine check-bot`.

use backnine::proto::match_service_client::MatchServiceClient;
use backnine::proto::{self, Decision, Hello, Move, PlayResponse, PlayerKind};
use serde_json::Value;

use crate::run::{Listening, announced_url, backnine, command};
use crate::stand_in::{StandIn, finish, play, play_stream, sensible};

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
    let url = announced_url(check.stderr.as_mut().unwrap());
    let hello = Hello { name: "mute".into(), ..Default::default() };
    play(&url, &"k".repeat(16), hello, |_| None, 0);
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

/// All that a bot is sent up to the end of its first match, as one message. What differs from run to
/// run is left out: the match's id, times, and the remarks that hold times.
async fn first_match(url: &str, on_welcome: impl AsyncFnOnce()) -> PlayResponse {
    let hello = Hello { name: "checked".into(), observations: true, ..Default::default() };
    let (key, (sender, mut responses)) = ("k".repeat(16), tokio::sync::mpsc::unbounded_channel());
    let bot = play_stream(url, &key, hello, sensible, |it| sender.send(it.clone()).unwrap());
    let collect = async {
        let mut all = responses.recv().await.unwrap();
        on_welcome().await;
        let is_end =
            |it: &proto::Outcome| matches!(it.kind, Some(proto::outcome::Kind::MatchEnded(_)));
        while !all.outcomes.iter().any(is_end) {
            let response = responses.recv().await.unwrap();
            assert_eq!(response.refusals, []);
            all.seatings.extend(response.seatings);
            all.decisions.extend(response.decisions);
            all.outcomes.extend(response.outcomes);
        }
        all
    };
    let mut all = tokio::select! {
        all = collect => all,
        _ = bot => panic!("the stream from {url} ended"),
    };
    all.seatings.iter_mut().for_each(|seating| seating.match_id.clear());
    all.outcomes.iter_mut().for_each(|outcome| outcome.match_id.clear());
    for asked in &mut all.decisions {
        asked.match_id.clear();
        asked.events.iter_mut().for_each(|event| (event.time, event.remarks) = (None, None));
        let decision = asked.decision.as_mut().unwrap();
        assert!(decision.deadline.take().is_some() && decision.time_left_ms.take().is_some());
    }
    all
}

#[tokio::test]
async fn a_checked_bot_is_sent_what_a_server_sends_for_the_same_match() {
    let check = Listening::check_bot(&["--game=play-nine", "--decision-ms=600000"]);
    let checked = first_match(&check.url, async || {}).await;
    drop(check);

    let server = Listening::serve(&[]);
    let bot = |name: &str| proto::Player {
        kind: PlayerKind::Bot.into(),
        name: name.into(),
        ..Default::default()
    };
    let game = proto::rules_source::Source::Game("play-nine".into());
    let request = proto::CreateMatchRequest {
        request_id: "the-first-match-of-check-bot".into(),
        rules: Some(proto::RulesSource { source: Some(game) }),
        players: vec![bot("checked"), bot("greedy")],
        holes: Some(2),
        practice: Some(proto::Practice { seed: Some(0), ..Default::default() }),
        clock: Some(proto::Clock { decision_ms: 600_000, ..Default::default() }),
        ..Default::default()
    };
    let create = async || {
        let mut client = MatchServiceClient::connect(server.url.clone()).await.unwrap();
        client.create_match(request).await.unwrap();
    };
    let served = first_match(&server.url, create).await;

    assert!(checked.welcome && checked.decisions.len() > 10 && checked.outcomes.len() == 3);
    // One by one first, so that a failure is short enough to read.
    checked.decisions.iter().zip(&served.decisions).for_each(|(a, b)| assert_eq!(a, b));
    assert_eq!(checked, served);
}

#[test]
fn a_bot_whose_key_a_server_would_refuse_is_told_why() {
    let mut check = command(&["check-bot", "--listen=127.0.0.1:0"]).spawn().unwrap();
    let url = announced_url(check.stderr.as_mut().unwrap());
    play(&url, "short", Hello { name: "careless".into(), ..Default::default() }, sensible, 0);
    finish(check).fails(1, "too short for a key");
}
