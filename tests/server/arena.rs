//! `ArenaService`.

use backnine::proto::arena_service_client::ArenaServiceClient;
use backnine::proto::{self, RunArenaRequest, RunArenaResponse, outcome};
use serde_json::Value;
use tonic::{Status, Streaming};

use crate::calls::*;
use crate::remote_bots::{Bot, hello};
use crate::rig::{Server, backnine, fresh_id};

pub fn request(bots: &[&str], matches: u32) -> RunArenaRequest {
    RunArenaRequest {
        rules: game("play-nine"),
        bots: bots.iter().map(|&bot| bot.into()).collect(),
        matches,
        holes: Some(1),
        remove_luck: Some(false),
        clock: Some(proto::Clock { decision_ms: 600_000, ..Default::default() }),
        ..Default::default()
    }
}

pub async fn start(
    server: &Server,
    key: &str,
    request: RunArenaRequest,
) -> Result<Streaming<RunArenaResponse>, Status> {
    let mut arenas = ArenaServiceClient::new(server.channel.clone());
    Ok(arenas.run_arena(by(key, request)).await?.into_inner())
}

#[tokio::test]
async fn a_seed_gives_the_same_results_on_a_server_as_with_none() {
    let server = Server::start().await;
    let leads = |more: &[&str]| {
        let args = [
            "arena",
            "--bots=greedy,random,random",
            "--matches=20",
            "--holes=1",
            "--seed=5",
            "--json",
        ];
        let report: Value =
            serde_json::from_slice(&backnine(&[&args, more].concat()).stdout).unwrap();
        (report["decisions"].as_u64().unwrap(), report["pairs"].clone())
    };
    assert_eq!(leads(&["--server", &server.address]), leads(&[]));
}

#[tokio::test]
async fn nothing_gives_away_a_deal_while_one_of_its_matches_runs() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("theirs")).await.unwrap();
    let logged = RunArenaRequest { logs: true, ..request(&["theirs", "greedy"], 2) };
    let mut updates = start(&server, &fresh_id(), logged).await.unwrap();

    let (mut seatings, mut ended, mut looked) = (0, 0, false);
    while ended < 2 {
        let message = bot.next().await.unwrap();
        seatings += message.seatings.len();
        assert!(message.seatings.iter().all(|seating| seating.commitment.is_empty()));
        for outcome in message.outcomes {
            if let Some(outcome::Kind::MatchEnded(end)) = outcome.kind {
                assert!(end.seed.is_empty());
                ended += 1;
            }
        }
        if seatings == 2 && !std::mem::replace(&mut looked, true) {
            // The first rotation is over, and the second waits for the bot. Read up to an update
            // that is newer than this moment.
            let mut waited = false;
            while !waited {
                let asked = std::time::Instant::now();
                let update = updates.message().await.unwrap().unwrap();
                waited = asked.elapsed().as_millis() > 100;
                assert_eq!((update.logs.len(), update.report.unwrap().seed), (0, None));
            }
        }
        for asked in &message.decisions {
            bot.answer(asked, some_move(asked.decision.as_ref().unwrap()));
        }
    }

    let mut logs = Vec::new();
    while let Some(update) = updates.message().await.unwrap() {
        logs.extend(update.logs.iter().map(|log| log.number));
        assert_eq!(update.report.unwrap().seed.is_some(), update.ended);
    }
    assert_eq!(logs, [1, 2]);
}

#[tokio::test]
async fn only_the_owner_of_every_connected_bot_may_choose_the_seed() {
    let (server, key) = (Server::start().await, fresh_id());
    let _mine = Bot::welcomed(&server, &key, hello("mine")).await.unwrap();
    let _theirs = Bot::welcomed(&server, &fresh_id(), hello("theirs")).await.unwrap();
    let seeded = |bots| RunArenaRequest { seed: Some(1), ..request(bots, 2) };
    assert_eq!(reason(start(&server, &key, seeded(&["mine", "theirs"])).await), "NOT_ALLOWED");
    assert_eq!(reason(start(&server, "", seeded(&["mine", "greedy"])).await), "NOT_ALLOWED");
    start(&server, &key, seeded(&["mine", "greedy"])).await.unwrap();
}

#[tokio::test]
async fn cancelling_an_arena_aborts_its_matches() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("patient")).await.unwrap();
    let updates = start(&server, "", request(&["patient", "greedy"], 100)).await.unwrap();
    bot.decision().await;
    drop(updates);
    let end = loop {
        if let Some(outcome) = bot.next().await.unwrap().outcomes.pop() {
            break outcome.kind;
        }
    };
    let aborted = |end: &proto::MatchEnded| end.reason() == proto::EndReason::Aborted;
    assert!(matches!(&end, Some(outcome::Kind::MatchEnded(end)) if aborted(end)), "{end:?}");
}

#[tokio::test]
async fn an_arena_past_a_limit_or_with_an_absent_bot_is_refused() {
    let server = Server::start().await;
    let pair = ["greedy", "random"];
    for (request, expected) in [
        (request(&pair, 0), "INVALID_REQUEST"),
        (request(&pair, 1_000_001), "INVALID_REQUEST"),
        (request(&["random"; 33], 1), "INVALID_REQUEST"),
        (RunArenaRequest { concurrency: 257, ..request(&pair, 1) }, "INVALID_REQUEST"),
        (RunArenaRequest { seats: u32::MAX, ..request(&pair, 1) }, "INVALID_REQUEST"),
        (RunArenaRequest { margin: f64::NAN, ..request(&pair, 1) }, "INVALID_REQUEST"),
        (RunArenaRequest { names: vec!["one".into()], ..request(&pair, 1) }, "INVALID_REQUEST"),
        (RunArenaRequest { checkpoints: true, ..request(&pair, 1) }, "INVALID_REQUEST"),
        (request(&["greedy", "expert:some.weights"], 1), "INVALID_REQUEST"),
        (request(&["greedy", "cmd:true"], 1), "BOT_NOT_FOUND"),
        (request(&["greedy", "nobody"], 1), "BOT_NOT_FOUND"),
    ] {
        assert_eq!(reason(start(&server, "", request.clone()).await), expected, "{request:?}");
    }
}

#[tokio::test]
async fn a_stopped_arena_tells_its_seed_and_the_match_that_was_running_under_its_names() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("patient")).await.unwrap();
    let named = RunArenaRequest {
        names: vec!["new".into(), "old".into()],
        ..request(&["patient", "greedy"], 100)
    };
    let mut updates = start(&server, "", named).await.unwrap();
    let (first, asked) = (updates.message().await.unwrap().unwrap(), bot.decision().await);
    let stop = proto::StopArenaRequest { arena_id: first.arena_id, unfinished_logs: true };
    ArenaServiceClient::new(server.channel.clone()).stop_arena(stop).await.unwrap();

    let (mut logs, mut last) = (Vec::new(), RunArenaResponse::default());
    while let Some(update) = updates.message().await.unwrap() {
        logs.extend(update.unfinished_logs.clone());
        last = update;
    }
    assert!(last.ended && last.report.unwrap().seed.is_some());
    let [log] = &logs[..] else { panic!("{} logs", logs.len()) };
    let log = backnine::log::Log::read(&log.file[..]).unwrap().log;
    assert_eq!((&*log.header.match_id, &*log.header.players[0].name), (&*asked.match_id, "new"));
}
