//! Servers, the database, and the network between them, failing.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use backnine::proto::bot_service_client::BotServiceClient;
use backnine::proto::{self, EndReason};
use tonic::Code;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::database::{Private, fresh, node, nodes, sql};
use crate::relay::Relay;
use crate::rig::{eventually, fresh_id};
use crate::storm;

#[tokio::test]
async fn a_storm_of_kills_loses_nothing() {
    storm::run(nodes::<3>().await.into()).await;
}

#[tokio::test]
async fn a_dead_nodes_bots_and_clocks_are_seen_to_by_another_with_nobody_asking() {
    let [mut doomed, other] = nodes().await;
    let clock = Some(proto::Clock {
        decision_ms: 2000,
        bank_ms: 0,
        max_timeouts: Some(0),
        ..Default::default()
    });
    let listed = |names: &[&str]| proto::CreateMatchRequest { listed: true, ..order(names) };
    let timed = proto::CreateMatchRequest { clock, ..listed(&["reserved", "greedy"]) };
    let bots = proto::CreateMatchRequest { holes: Some(9), ..listed(&["search:2", "greedy"]) };
    let (timed, bots) = tokio::join!(doomed.create(timed), doomed.create(bots));
    doomed.kill();
    // A list comes from the store, and wakes no match.
    let ended =
        proto::ListMatchesRequest { state: proto::MatchState::Ended.into(), ..Default::default() };
    eventually("both matches ending", async || {
        let page = other.matches().list_matches(ended.clone()).await.unwrap().into_inner();
        (page.matches.len() == 2).then_some(())
    })
    .await;
    for (tickets, timeouts) in [(timed, 1), (bots, 0)] {
        let log = other.verified_log(&tickets.match_id);
        assert_eq!(log.iter().filter(|event| event.timed_out).count(), timeouts);
    }
}

#[tokio::test]
async fn a_database_crash_is_unavailable_for_a_while_charges_no_clock_and_loses_nothing() {
    let database = Private::start(None);
    let (first, second) = (node(&database.url), node(&database.url));
    let clock = Some(proto::Clock { decision_ms: 600_000, ..Default::default() });
    let tickets =
        first.create(proto::CreateMatchRequest { clock, ..order(&["reserved", "greedy"]) }).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let mut updates = second.watch(&tickets.spectator_token, id, 0).await.unwrap();
    let (request, asked) =
        (move_request(id, first.decision(token, id).await.decision_id, flip(0)), Instant::now());
    let before = first.submit(token, request.clone()).await.unwrap();
    let pending = before.decision.unwrap();
    let next = move_request(id, pending.decision_id, flip(1));

    database.pg_ctl(&["stop", "--mode", "immediate"]);
    for server in [&first, &second] {
        let failed = server.submit(token, next.clone()).await;
        assert_eq!(refusal(failed), (Code::Unavailable, "UNAVAILABLE".into()));
        server.health_turns(503).await;
    }
    tokio::time::sleep(Duration::from_secs(4)).await;
    database.pg_ctl(&["start"]);
    first.health_turns(200).await;
    second.health_turns(200).await;

    let left = second.decision(token, id).await.time_left_ms();
    let charged = Duration::from_millis(pending.time_left_ms().saturating_sub(left).into());
    assert!(charged + Duration::from_secs(3) < asked.elapsed(), "{charged:?} was charged");
    assert_eq!(second.submit(token, request).await.unwrap().events, before.events);
    first.submit(token, next).await.unwrap();
    let (seen, mut watched) = (first.play_out(token, id).await, Vec::new());
    while let Some(update) = updates.message().await.unwrap() {
        watched.extend(update.events.iter().map(|event| event.seq as usize));
    }
    assert!(watched.into_iter().eq(1..=seen.len()), "the watch did not outlive the crash");
    assert_eq!(first.verified_log(id).len(), seen.len());
}

#[tokio::test]
async fn a_move_whose_commit_is_in_doubt_lands_once_whatever_became_of_it() {
    let url = fresh().await;
    let (relay, relayed) = Relay::to(&url);
    let (server, witness) = (node(&relayed), node(&url));
    for (lands, read_first) in [(true, false), (true, true), (false, false)] {
        let tickets = server.create(order(&["reserved", "greedy"])).await;
        let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
        let decision = server.decision(token, id).await;
        let request = proto::SubmitMoveRequest {
            note: "in doubt".into(),
            ..move_request(id, decision.decision_id, flip(0))
        };
        relay.cut.store(true, SeqCst);
        assert_eq!(reason(server.submit(token, request.clone()).await), "UNAVAILABLE");
        if read_first {
            // The commit lands after the server has looked for it, and found nothing.
            assert_eq!(server.decision(token, id).await, decision);
        }
        relay.settle(lands);
        eventually("the commit's outcome", async || {
            ((witness.decision(token, id).await != decision) == lands).then_some(())
        })
        .await;

        server.submit(token, request).await.unwrap();
        server.play_out(token, id).await;
        let remarks = server.verified_log(id).into_iter().filter_map(|event| event.remarks);
        assert_eq!(remarks.filter(|remarks| remarks.note == "in doubt").count(), 1);
    }
}

#[tokio::test]
async fn a_create_whose_commit_is_in_doubt_makes_one_match() {
    let (relay, url) = Relay::to(&fresh().await);
    let server = node(&url);
    let request = proto::CreateMatchRequest { listed: true, ..order(&["reserved", "greedy"]) };
    relay.cut.store(true, SeqCst);
    assert_eq!(reason(server.try_create("", request.clone()).await), "UNAVAILABLE");
    relay.settle(true);
    let tickets = server.create(request).await;
    server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await;
    server.verified_log(&tickets.match_id);
    let list = server.matches().list_matches(proto::ListMatchesRequest::default()).await.unwrap();
    assert_eq!(list.into_inner().matches.len(), 1);
}

#[tokio::test]
async fn a_node_that_hears_no_notices_still_finds_new_seats_moves_and_deletions() {
    let url = fresh().await;
    let (relay, relayed) = Relay::to(&url);
    relay.deaf.store(true, SeqCst);
    let (deaf, other) = (node(&relayed), node(&url));
    let one_at_a_time = proto::Hello { max_decisions: 1, ..hello("mine") };
    let mut bot = Bot::welcomed(&deaf, &fresh_id(), one_at_a_time).await.unwrap();

    // The bot's one place is taken by a match that is then deleted, with its end never read.
    let gone = other.create(order(&["mine", "greedy"])).await;
    assert_eq!(bot.decision().await.match_id, gone.match_id);
    let mut updates = deaf.watch(&gone.host_token, &gone.match_id, 0).await.unwrap();
    updates.message().await.unwrap();
    sql(&url, "DELETE FROM backnine.matches; DELETE FROM backnine.records").await;
    let failure = eventually("the watch failing", async || {
        tokio::time::timeout(Duration::from_millis(10), updates.message()).await.ok()?.err()
    });
    assert_eq!(reason::<()>(Err(failure.await)), "MATCH_NOT_FOUND");

    let tickets = other.create(order(&["mine", "greedy"])).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    assert_eq!(&bot.decision().await.match_id, id);
    let (seen, aborted) = tokio::join!(deaf.play_out(host, id), async {
        eventually("the watch", async || (deaf.metric("streams") == 2.0).then_some(())).await;
        other.abort(host, id).await
    });
    aborted.unwrap();
    assert_eq!(ending(&seen).reason(), EndReason::Aborted);
    eventually("a lost notice", async || (relay.lost.load(SeqCst) > 0).then_some(())).await;
}

#[tokio::test]
async fn reads_that_hang_do_not_hold_up_a_move() {
    let [server] = nodes().await;
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let request = move_request(id, server.decision(token, id).await.decision_id, flip(0));
    // One account can take only half the connections.
    let keys = [server.new_key("first").await, server.new_key("second").await];
    let session = sql(&server.store, "BEGIN; LOCK backnine.bots").await;
    let mut reads = tokio::task::JoinSet::new();
    for key in keys.iter().cycle().take(40) {
        let request = by(key, proto::ListBotsRequest::default());
        let mut bots = BotServiceClient::new(server.channel.clone());
        reads.spawn(async move { bots.list_bots(request).await });
    }
    let waiting = "SELECT FROM pg_locks WHERE relation = 'backnine.bots'::regclass AND NOT granted";
    eventually("the reads taking every connection", async || {
        (session.query(waiting, &[]).await.unwrap().len() >= 8).then_some(())
    })
    .await;
    server.submit(token, request).await.unwrap();
    assert!(reads.try_join_next().is_none(), "the move waited for a read to give up");
}
