//! Any node serves any match.

use backnine::proto::{self, EndReason, outcome};
use serde_json::json;
use tonic::Code;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::database::nodes;
use crate::rig::{backnine, eventually, fresh_id};

#[tokio::test]
async fn any_node_takes_any_join_move_repeat_watch_and_export() {
    let nodes = nodes::<3>().await;
    let request = order(&["open", "greedy"]);
    let tickets = nodes[0].create(request.clone()).await;
    assert_eq!(nodes[1].create(request).await, tickets);
    let (id, spectator) = (&tickets.match_id, &tickets.spectator_token);
    let token = &nodes[2].join("", join_request(id, "guest")).await.unwrap().seat_token;
    let play = async {
        let mut next = nodes[0].view(token, id).await.decision;
        for turn in 0.. {
            let Some(decision) = next else { break };
            let request = move_request(id, decision.decision_id, some_move(&decision));
            let answer = nodes[turn % 3].submit(token, request.clone()).await.unwrap();
            assert_eq!(nodes[(turn + 2) % 3].submit(token, request).await.unwrap(), answer);
            next = answer.decision;
        }
    };
    let ((), first, last) =
        tokio::join!(play, nodes[0].play_out(spectator, id), nodes[2].play_out(spectator, id));
    assert_eq!((ending(&first).reason(), &first), (EndReason::Completed, &last));
    assert_eq!(nodes[1].verified_log(id).len(), first.len());
    let file = std::fs::read_to_string(nodes[1].path("log.jsonl")).unwrap();
    for node in &nodes {
        assert_eq!(node.export(spectator, id).await, file);
    }
}

#[tokio::test]
async fn of_two_moves_for_one_decision_on_two_nodes_one_lands() {
    let [left, right] = nodes().await;
    let tickets = left.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    while let Some(decision) = right.view(token, id).await.decision {
        let request = || move_request(id, decision.decision_id, some_move(&decision));
        let outcomes = tokio::join!(left.submit(token, request()), right.submit(token, request()));
        let ((Ok(_), late) | (late, Ok(_))) = outcomes else { panic!("neither move landed") };
        assert!(["STALE_DECISION", "MATCH_OVER"].contains(&&*reason(late)));
    }
    left.verified_log(id);
}

#[tokio::test]
async fn a_bot_on_one_node_plays_the_matches_of_another() {
    let [here, there] = nodes().await;
    let mut bot = Bot::welcomed(&here, &fresh_id(), hello("mine")).await.unwrap();
    let tickets = there.create(order(&["reserved", "mine"])).await;
    let answer_all = async {
        loop {
            let message = bot.next().await.unwrap();
            assert_eq!(message.refusals, []);
            for asked in &message.decisions {
                bot.answer(asked, some_move(asked.decision.as_ref().unwrap()));
            }
            if let Some(outcome::Kind::MatchEnded(end)) =
                message.outcomes.last().and_then(|outcome| outcome.kind.clone())
            {
                return end;
            }
        }
    };
    let (seen, end) =
        tokio::join!(there.play_out(&tickets.seat_tokens[0], &tickets.match_id), answer_all);
    assert_eq!((ending(&seen), end.reason()), (&end, EndReason::Completed));
}

#[tokio::test]
async fn a_bot_that_changes_nodes_ends_its_old_stream_and_is_asked_nothing_twice() {
    let ([first, second], key) = (nodes().await, fresh_id());
    let mut old = Bot::welcomed(&first, &key, hello("mine")).await.unwrap();
    // The second node keeps the match in memory as it was at the start.
    second.create(order(&["mine", "greedy"])).await;
    let asked = old.decision().await;
    old.answer(&asked, flip(0));
    let pending = old.decision().await;

    let mut new = Bot::connect(&second, &key, hello("mine")).await.unwrap();
    assert_eq!(new.decision().await.decision, pending.decision);
    let end = eventually("the old stream's end", async || old.next().await.err()).await;
    assert_eq!(refusal::<()>(Err(end)), (Code::Aborted, "STREAM_REPLACED".into()));
    assert_eq!(reason(Bot::welcomed(&first, &fresh_id(), hello("mine")).await), "BOT_NAME_TAKEN");
}

#[tokio::test]
async fn a_key_that_is_made_or_revoked_holds_on_every_node() {
    let nodes = nodes::<2>().await;
    let key = nodes[0].new_key("app").await;
    let tickets = nodes[0].try_create(&key, order(&["reserved", "greedy"])).await.unwrap();
    let request = proto::ListMatchesRequest::default();
    let list = nodes[1].matches().list_matches(by(&key, request)).await.unwrap().into_inner();
    assert_eq!(list.matches[0].match_id, tickets.match_id);
    assert!(backnine(&["keys", "revoke", "app", "--store", &nodes[0].store]).status.success());
    for node in &nodes {
        let view = async || node.try_view(&key, &tickets.match_id).await.err();
        assert_eq!(reason::<()>(Err(eventually("a refusal", view).await)), "BAD_CREDENTIALS");
    }
}

#[tokio::test]
async fn a_deleted_match_is_not_made_again_under_a_node_that_still_holds_it() {
    let [stale, other] = nodes().await;
    let request = order(&["reserved", "greedy"]);
    let tickets = stale.create(request.clone()).await;
    let (id, host, token) = (&tickets.match_id, &tickets.host_token, &tickets.seat_tokens[0]);
    let decision = stale.view(token, id).await.decision.unwrap();
    let abort = proto::AbortMatchRequest { match_id: id.clone() };
    other.matches().abort_match(by(host, abort)).await.unwrap();
    let delete = proto::DeleteMatchRequest { match_id: id.clone() };
    other.matches().delete_match(by(host, delete)).await.unwrap();

    assert_eq!(reason(other.try_create("", request.clone()).await), "REQUEST_ID_REUSED");
    let late = move_request(id, decision.decision_id, some_move(&decision));
    assert_eq!(reason(stale.submit(token, late).await), "MATCH_NOT_FOUND");
    assert_eq!(reason(stale.try_create("", request).await), "REQUEST_ID_REUSED");
}

#[tokio::test]
async fn twenty_strangers_on_three_nodes_make_ten_matches() {
    let nodes = nodes::<3>().await;
    // A request and its repeat cross in only some rounds.
    for _ in 0..5 {
        pair_twenty_strangers(&nodes).await;
    }
}

#[tokio::test]
async fn a_seat_that_changes_hands_on_one_node_does_so_on_all() {
    let [here, there] = nodes().await;
    let mut bot = Bot::welcomed(&here, &fresh_id(), hello("mine")).await.unwrap();
    let tickets = here.create(order(&["reserved"; 2])).await;
    let (id, old) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let mut updates = here.watch(old, id, 0).await.unwrap();
    updates.message().await.unwrap();
    let to = |player| json!({"matchId": id, "player": players(&[player])[0]});
    let new = there.set_seat(old, to("reserved")).await.unwrap().seat_token;
    assert_eq!(reason(here.submit(old, move_request(id, 1, flip(0))).await), "BAD_CREDENTIALS");
    assert_eq!(reason(updates.message().await), "BAD_CREDENTIALS");

    there.set_seat(&new, to("mine")).await.unwrap();
    assert_eq!(bot.decision().await.match_id, *id);
    there.set_seat(&new, json!({"matchId": id, "giveBack": true})).await.unwrap();
    assert_eq!(bot.next().await.unwrap().outcomes[0].kind, Some(outcome::Kind::Unseated(true)));

    here.abort(&tickets.host_token, id).await.unwrap();
    let ask = || json!({"matchId": id});
    let (first, second) =
        tokio::join!(here.rematch(&new, ask()), there.rematch(&tickets.seat_tokens[1], ask()));
    let (first, second) = (first.unwrap(), second.unwrap());
    assert_eq!(there.decision(&first.seat_token, &second.match_id).await.seat, Some(0));
}

#[tokio::test]
async fn a_feed_neither_waits_for_an_open_transaction_nor_passes_it() {
    let ([first, second], key) = (nodes().await, &fresh_id());
    let slow = first.try_create(key, order(&["reserved"; 2])).await.unwrap().match_id;
    let cursor = first.changes(key, "", 0).await.unwrap().cursor;
    let change = "BEGIN; UPDATE backnine.heads SET change = backnine.unplaced()";
    let open = crate::database::sql(&first.store, change).await;

    let create = first.try_create(key, order(&["reserved"; 2]));
    let (page, quick) = tokio::join!(second.changes(key, &cursor, 60_000), create);
    let (page, quick) = (page.unwrap(), quick.unwrap().match_id);
    assert!(page.matches.iter().map(|row| &row.match_id).eq([&quick]));
    open.batch_execute("COMMIT").await.unwrap();
    let page = first.changes(key, &page.cursor, 60_000).await.unwrap();
    assert!(page.matches.iter().map(|row| &row.match_id).eq([&slow]));
}

#[tokio::test]
async fn a_feed_misses_no_ending_after_the_databases_clock_goes_back() {
    let ([server], key) = (nodes().await, &fresh_id());
    let set_clock = async |microseconds: i64| {
        let function = format!(
            "CREATE OR REPLACE FUNCTION backnine.microseconds() RETURNS bigint LANGUAGE sql
             AS 'SELECT {microseconds}::bigint'"
        );
        crate::database::sql(&server.store, &function).await
    };
    set_clock(9_000_000).await;
    let id = server.try_create(key, order(&["reserved"; 2])).await.unwrap().match_id;
    let cursor = server.changes(key, "", 0).await.unwrap().cursor;
    set_clock(1_000_000).await;
    server.abort(key, &id).await.unwrap();
    let page = server.changes(key, &cursor, 0).await.unwrap();
    assert!(page.matches.iter().map(|row| row.end_reason()).eq([EndReason::Aborted]));
}
