//! Starting early, leaving before the deal, rematches, and pairing strangers.

use backnine::proto::{self, EndReason, MatchState, outcome};
use serde_json::json;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::rig::{Server, fresh_id};

#[tokio::test]
async fn a_match_starts_without_its_empty_seats_and_the_rest_are_renumbered() {
    let mut server = Server::start().await;
    let tickets = server.create(order(&["open", "open", "open", "greedy"])).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    let start = json!({"matchId": id});
    assert_eq!(reason(server.start_match(host, start.clone()).await), "MATCH_WAITING");
    let join = proto::JoinMatchRequest { seat: Some(2), ..join_request(id, "ann") };
    let ann = server.join("", join.clone()).await.unwrap().seat_token;
    let mut updates = server.watch(&ann, id, 0).await.unwrap();
    assert_eq!(updates.message().await.unwrap().unwrap().view.unwrap().seat, Some(2));
    server.start_match(host, start.clone()).await.unwrap();
    assert_eq!(updates.message().await.unwrap().unwrap().decision.unwrap().seat, Some(0));

    server.restart();
    server.start_match(host, start).await.unwrap();
    assert_eq!(server.join("", join).await.unwrap().seat, Some(0));
    assert_eq!(server.names(host, id).await, ["ann", "greedy"]);
    assert_eq!(ending(&server.play_out(&ann, id).await).ranks.len(), 2);
    assert_eq!(server.log_format(id), 2);
}

#[tokio::test]
async fn a_bot_fills_the_awaited_seats_and_a_late_reserved_player_may_take_its_own_back() {
    let server = Server::start().await;
    let request =
        proto::CreateMatchRequest { await_nonces: true, ..order(&["open", "open", "reserved"]) };
    let tickets = server.create(request).await;
    let (id, host, late) = (&tickets.match_id, &tickets.host_token, &tickets.seat_tokens[2]);
    server.sit(id, "ann").await;
    let start = |bot: &str| json!({"matchId": id, "fillWith": bot});
    assert_eq!(reason(server.start_match(host, start("nobody")).await), "BOT_NOT_FOUND");
    server.start_match(host, start("random")).await.unwrap();
    let players = server.info(host, id).await.players;
    let told = Vec::from_iter(players.iter().map(|it| (&*it.name, it.stand_in)));
    assert_eq!(told, [("ann", false), ("random", false), ("random", true)]);
    server.set_seat(late, json!({"matchId": id, "giveBack": true})).await.unwrap();
    assert_eq!(server.view(late, id).await.view.unwrap().seat, Some(2));
}

#[tokio::test]
async fn a_remote_bot_is_told_its_new_number_when_seats_are_dropped() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap();
    let tickets = server.create(order(&["open", "greedy", "mine"])).await;
    assert_eq!(bot.next().await.unwrap().seatings[0].seat, Some(2));
    server.start_match(&tickets.host_token, json!({"matchId": tickets.match_id})).await.unwrap();
    let told = bot.next().await.unwrap();
    assert_eq!(
        (told.outcomes[0].seat, &told.outcomes[0].kind),
        (Some(2), &Some(outcome::Kind::Unseated(true)))
    );
    assert_eq!(told.seatings[0].seat, Some(1));
    assert_eq!(told.decisions, [], "a batch ends at an unseating");
    assert_eq!(bot.decision().await.decision.unwrap().seat, Some(1));
}

#[tokio::test]
async fn leaving_before_the_deal_frees_the_seat_and_ends_its_token() {
    let mut server = Server::start().await;
    let tickets = server.create(order(&["open"; 3])).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    server.sit(id, "a").await;
    let leaver = server.sit(id, "b").await;
    server.resign(&leaver, id).await.unwrap();
    server.sit(id, "c").await;
    server.restart();
    server.resign(&leaver, id).await.unwrap();
    server.sit(id, "d").await;
    server.resign(&leaver, id).await.unwrap();
    assert_eq!(server.names(host, id).await, ["a", "c", "d"]);
    assert_eq!(server.info(host, id).await.state(), MatchState::Playing);
    assert_eq!(reason(server.try_view(&leaver, id).await), "BAD_CREDENTIALS");
    server.abort(host, id).await.unwrap();
    assert_eq!(server.log_format(id), 2);
}

#[tokio::test]
async fn all_who_ask_for_a_rematch_meet_in_one_that_nobody_else_can_join() {
    let mut server = Server::start().await;
    let tickets = server.create(order(&["open", "greedy", "open"])).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    let (ann, bob) = (server.sit(id, "ann").await, server.sit(id, "bob").await);
    let ask = json!({"matchId": id});
    server.abort(host, id).await.unwrap();
    let (first, by_host) =
        tokio::join!(server.rematch(&bob, ask.clone()), server.rematch(host, ask.clone()));
    let (first, by_host) = (first.unwrap(), by_host.unwrap());
    let next = &first.match_id;
    assert_eq!((first.seat, &by_host.match_id, &*by_host.seat_token), (Some(2), next, ""));
    assert_eq!(reason(server.join("", join_request(next, "eve")).await), "SEAT_TAKEN");
    assert_eq!(reason(server.try_view(&ann, next).await), "BAD_CREDENTIALS");
    assert_eq!(server.info(host, next).await.state(), MatchState::Waiting);

    server.restart();
    assert_eq!(server.rematch(&bob, ask.clone()).await.unwrap(), first);
    let second = server.rematch(&ann, ask).await.unwrap();
    assert_eq!((&second.match_id, second.seat), (next, Some(0)));
    let info = server.info(&tickets.spectator_token, next).await;
    assert!(info.rematch_of == *id && info.commitment != tickets.commitment);
    assert_eq!(server.names(host, next).await, ["ann", "greedy", "bob"]);
    let (events, _) = tokio::join!(
        server.play_out(&first.seat_token, next),
        server.play_out(&second.seat_token, next)
    );
    assert_eq!((ending(&events).reason(), server.log_format(next)), (EndReason::Completed, 1));
}

#[tokio::test]
async fn a_rematch_keeps_the_labels_and_the_users() {
    let (server, key) = (Server::start().await, fresh_id());
    let mut request = order(&["reserved", "greedy"]);
    request.labels.insert("league".into(), "north".into());
    request.players[0].user_id = "ann".into();
    let (labels, tickets) =
        (request.labels.clone(), server.try_create(&key, request).await.unwrap());
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    server.abort(&key, id).await.unwrap();
    let next = server.rematch(token, json!({"matchId": id})).await.unwrap();
    let info = server.info(&key, &next.match_id).await;
    assert_eq!((info.labels, &*info.players[0].user_id), (labels, "ann"));
}

#[tokio::test]
async fn seats_make_a_hundred_rematches_in_a_row_and_then_the_host_must_ask() {
    let server = Server::start().await;
    let request = proto::CreateMatchRequest { ephemeral: true, ..order(&["reserved", "greedy"]) };
    let tickets = server.create(request).await;
    let (mut id, mut token) = (tickets.match_id, tickets.seat_tokens[0].clone());
    for round in 1..=102 {
        server.resign(&token, &id).await.unwrap();
        let ask = json!({"matchId": id});
        if round == 101 {
            assert_eq!(reason(server.rematch(&token, ask.clone()).await), "LIMIT_REACHED");
            server.rematch(&tickets.host_token, ask.clone()).await.unwrap();
        }
        let next = server.rematch(&token, ask).await.unwrap();
        (id, token) = (next.match_id, next.seat_token);
    }
}

#[tokio::test]
async fn twenty_strangers_at_once_make_ten_matches() {
    pair_twenty_strangers(&[Server::start().await]).await;
}

#[tokio::test]
async fn a_pool_keeps_one_waiting_match_through_leaving_deleting_and_a_restart() {
    let (mut server, key) = (Server::start().await, fresh_id());
    let ask = |pool: &str, user: &str| json!({"requestId": fresh_id(), "pool": pool, "template": order(&["open"; 2]), "userId": user});
    let request = ask("a", "ann");
    let ann = server.join_or_create(&key, request.clone()).await.unwrap();
    assert_eq!(reason(server.join_or_create(&key, ask("a", "ann")).await), "SEAT_TAKEN");
    for (bearer, pool) in [(&key, "b"), (&fresh_id(), "a")] {
        assert_ne!(
            server.join_or_create(bearer, ask(pool, "eve")).await.unwrap().match_id,
            ann.match_id
        );
    }
    server.restart();
    assert_eq!(server.join_or_create(&key, request.clone()).await.unwrap(), ann);
    let mut changed = request;
    changed["pool"] = "b".into();
    assert_eq!(reason(server.join_or_create(&key, changed).await), "REQUEST_ID_REUSED");

    server.resign(&ann.seat_token, &ann.match_id).await.unwrap();
    let bob = server.join_or_create(&key, ask("a", "bob")).await.unwrap();
    assert_eq!((&bob.match_id, bob.seat), (&ann.match_id, Some(0)));
    server.abort(&key, &bob.match_id).await.unwrap();
    let delete = proto::DeleteMatchRequest { match_id: bob.match_id.clone() };
    server.matches().delete_match(by(&key, delete)).await.unwrap();
    assert_ne!(server.join_or_create(&key, ask("a", "cy")).await.unwrap().match_id, bob.match_id);

    for seats in [&["reserved", "open"][..], &["greedy"; 2], &["open"]] {
        let refused = server.join_or_create(&key, json!({"template": order(seats)})).await;
        assert_eq!(reason(refused), "INVALID_REQUEST");
    }
}

#[tokio::test]
async fn a_practice_seed_fixes_the_deal_however_the_seats_are_filled() {
    let server = Server::start().await;
    let mut deals = Vec::new();
    for (seats, guests) in
        [(&["reserved"; 2][..], &[][..]), (&["open"; 2], &["a", "b"]), (&["open"; 4], &["c", "d"])]
    {
        let practice = Some(proto::Practice { seed: Some(7), ..Default::default() });
        let tickets = server.create(proto::CreateMatchRequest { practice, ..order(seats) }).await;
        let id = &tickets.match_id;
        for guest in guests {
            server.sit(id, guest).await;
        }
        server.start_match(&tickets.host_token, json!({"matchId": id})).await.unwrap();
        deals.push(server.verified_log(id).pop().unwrap().kind);
    }
    assert!(matches!(deals[0], Some(proto::event::Kind::Dealt(_))));
    assert!(deals[0] == deals[1] && deals[0] == deals[2]);
}
