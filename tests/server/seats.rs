//! Seats that change hands, and clocks that the host changes.

use backnine::proto::{self, EndReason, LeaveReason, SeatChangeCause, outcome, seen_event::Kind};
use serde_json::{Value, json};

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::rig::{Server, backnine, eventually, fresh_id};

const HOUR: u32 = 3_600_000;

fn seat_to(id: &str, seat: u32, player: &str) -> Value {
    json!({"matchId": id, "requestId": fresh_id(), "seat": seat, "player": players(&[player])[0]})
}

/// Four-card golf, in which each seat knows two cards that the others do not.
fn secretive(managed: bool) -> proto::CreateMatchRequest {
    proto::CreateMatchRequest { rules: game("golf-4"), managed, ..order(&["reserved"; 2]) }
}

fn knows_a_hidden_card(view: &proto::View) -> bool {
    view.grids.iter().flat_map(|grid| &grid.slots).any(|slot| slot.card.is_some() && !slot.face_up)
}

fn hourly(max_timeouts: u32, finish_turn: bool) -> proto::CreateMatchRequest {
    let clock = proto::Clock {
        decision_ms: HOUR,
        bank_ms: 0,
        max_timeouts: Some(max_timeouts),
        finish_turn,
        between_holes_ms: 0,
    };
    proto::CreateMatchRequest { clock: Some(clock), ..order(&["reserved", "greedy"]) }
}

impl Server {
    async fn advance(&self, ms: u32) {
        self.advance_clock("", json!({"ms": ms})).await.unwrap();
    }

    /// To the nearest hour.
    async fn hours_left(&self, token: &str, id: &str) -> Option<u32> {
        self.view(token, id).await.decision.unwrap().time_left_ms.map(|ms| (ms + HOUR / 2) / HOUR)
    }
}

#[tokio::test]
async fn a_replaced_token_stops_at_once_and_only_its_own_request_gets_the_new_one() {
    let mut server = Server::start().await;
    let tickets = server.create(secretive(false)).await;
    let (id, old) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let mut updates = server.watch(old, id, 0).await.unwrap();
    assert!(knows_a_hidden_card(&updates.message().await.unwrap().unwrap().view.unwrap()));
    let request = seat_to(id, 0, "reserved");
    let new = server.set_seat(old, request.clone()).await.unwrap().seat_token;
    assert_eq!(reason(updates.message().await), "BAD_CREDENTIALS");

    server.restart();
    assert_eq!(server.set_seat(old, request.clone()).await.unwrap().seat_token, new);
    assert_eq!(reason(server.set_seat(&tickets.host_token, request).await), "NOT_ALLOWED");
    assert_eq!(reason(server.set_seat(old, seat_to(id, 0, "reserved")).await), "BAD_CREDENTIALS");
    assert_eq!(reason(server.try_view(old, id).await), "BAD_CREDENTIALS");
    assert_eq!(reason(server.resign(old, id).await), "BAD_CREDENTIALS");
    tokio::join!(server.play_out(&new, id), server.play_out(&tickets.seat_tokens[1], id));
    assert_eq!(server.log_format(id), 1);
}

#[tokio::test]
async fn a_host_can_get_at_a_seats_cards_only_in_a_managed_match() {
    let server = Server::start().await;
    let _spy = Bot::welcomed(&server, &fresh_id(), hello("spy")).await.unwrap();
    let tickets = server.create(secretive(false)).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    let remove =
        json!({"matchId": id, "seat": 0, "player": players(&["greedy"])[0], "remove": true});
    for step in [None, Some(seat_to(id, 0, "greedy")), Some(remove)] {
        if let Some(step) = step {
            assert_eq!(server.set_seat(host, step).await.unwrap().seat_token, "");
        }
        for (player, why) in
            [("reserved", "NOT_ALLOWED"), ("spy", "NOT_ALLOWED"), ("open", "MATCH_RUNNING")]
        {
            assert_eq!(reason(server.set_seat(host, seat_to(id, 0, player)).await), why);
        }
    }
    let spying = proto::CreateMatchRequest { timeout_bot: "spy".into(), ..hourly(0, false) };
    assert_eq!(reason(server.try_create("", spying).await), "INVALID_REQUEST");

    let tickets = server.create(secretive(true)).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    assert!(server.info(&tickets.seat_tokens[1], id).await.managed);
    let new = server.set_seat(host, seat_to(id, 0, "reserved")).await.unwrap().seat_token;
    assert!(knows_a_hidden_card(&server.view(&new, id).await.view.unwrap()));
    assert_eq!(reason(server.try_view(&tickets.seat_tokens[0], id).await), "BAD_CREDENTIALS");
}

#[tokio::test]
async fn a_remote_bot_stands_in_and_is_sent_nothing_once_the_seat_is_given_back() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap();
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    server.set_seat(token, seat_to(id, 0, "mine")).await.unwrap();
    let asked = bot.decision().await;
    let away = server.view(token, id).await;
    assert_eq!((away.view.unwrap().seat, away.decision), (None, None));
    assert_eq!(reason(server.submit(token, move_request(id, 1, flip(0))).await), "NOT_ALLOWED");
    bot.answer(&asked, flip(0));
    let pending = bot.decision().await;

    server
        .set_seat(&tickets.host_token, json!({"matchId": id, "seat": 0, "giveBack": true}))
        .await
        .unwrap();
    assert_eq!(bot.next().await.unwrap().outcomes[0].kind, Some(outcome::Kind::Unseated(true)));
    server.play_out(token, id).await;
    bot.answer(&pending, flip(1));
    let next = bot.next().await.unwrap();
    assert_eq!((next.refusals.len(), next.decisions, next.outcomes), (1, vec![], vec![]));

    assert_eq!(server.log_format(id), 2);
    let told = backnine(&["replay", server.path("log.jsonl").to_str().unwrap()]).stdout;
    let told = String::from_utf8(told).unwrap();
    assert_eq!(
        (told.matches("  mine ").count(), told.matches("seat 0 flips").count()),
        (1, 1),
        "{told}"
    );
}

#[tokio::test]
async fn a_removed_player_is_out_and_ranks_last() {
    let server = Server::start().await;
    let tickets = server.create(order(&["reserved", "reserved", "greedy"])).await;
    let (id, removed) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let remove = json!({"matchId": id, "requestId": fresh_id(), "seat": 0, "remove": true});
    assert_eq!(reason(server.set_seat(removed, remove.clone()).await), "NOT_ALLOWED");
    for _ in 0..2 {
        server.set_seat(&tickets.host_token, remove.clone()).await.unwrap();
    }
    let events = server.play_out(&tickets.seat_tokens[1], id).await;
    let is_removal = |it: &&proto::SeenEvent| matches!(&it.kind, Some(Kind::Left(left)) if left.reason() == LeaveReason::Removed);
    assert_eq!((events.iter().filter(is_removal).count(), ending(&events).ranks[0]), (1, 3));
    assert_eq!(reason(server.rematch(removed, json!({"matchId": id})).await), "BAD_CREDENTIALS");
    assert_eq!(server.log_format(id), 2);
}

#[tokio::test]
async fn a_player_cannot_change_its_seat_until_the_match_is_too_long() {
    let server = Server::start().await;
    let tickets =
        server.create(proto::CreateMatchRequest { ephemeral: true, ..secretive(false) }).await;
    let (id, mut token) = (&tickets.match_id, tickets.seat_tokens[0].clone());
    for _ in 0..100 {
        token = server.set_seat(&token, seat_to(id, 0, "reserved")).await.unwrap().seat_token;
    }
    assert_eq!(reason(server.set_seat(&token, seat_to(id, 0, "reserved")).await), "LIMIT_REACHED");
    server.set_seat(&tickets.host_token, seat_to(id, 0, "greedy")).await.unwrap();
}

#[tokio::test]
async fn a_seat_that_would_forfeit_goes_to_the_timeout_bot_until_its_player_is_back() {
    let server = Server::with(&["--test-clock"]).await;
    let request = proto::CreateMatchRequest {
        timeout_bot: "random".into(),
        players: players(&["reserved"; 2]),
        ..hourly(0, false)
    };
    let tickets = server.create(request).await;
    let (id, [away, other]) = (&tickets.match_id, [0, 1].map(|seat| &tickets.seat_tokens[seat]));
    server
        .set_clock(&tickets.host_token, json!({"matchId": id, "add": {"seat": 1, "ms": HOUR}}))
        .await
        .unwrap();
    server.advance(HOUR).await;
    assert_eq!(server.names(other, id).await, ["random", ""]);
    server.set_seat(away, json!({"matchId": id, "giveBack": true})).await.unwrap();
    let (events, _) = tokio::join!(server.play_out(other, id), server.play_out(away, id));
    let causes = events.iter().filter_map(|event| match &event.kind {
        Some(Kind::SeatChanged(changed)) => Some(changed.cause()),
        _ => None,
    });
    assert!(causes.eq([SeatChangeCause::Timeout, SeatChangeCause::Player]));
    assert_eq!((ending(&events).reason(), server.log_format(id)), (EndReason::Completed, 2));
}

#[tokio::test]
async fn a_pause_and_added_time_move_the_deadline_once_and_outlive_a_restart() {
    let mut server = Server::with(&["--test-clock"]).await;
    let tickets = server.create(hourly(0, false)).await;
    let (id, host, token) = (&tickets.match_id, &tickets.host_token, &tickets.seat_tokens[0]);
    let add = json!({"matchId": id, "requestId": "add", "add": {"ms": 4 * HOUR}});
    let pause = json!({"matchId": id, "requestId": "pause", "pause": true});
    let advance = json!({"requestId": "once", "ms": 2 * HOUR});
    server.set_clock(host, add.clone()).await.unwrap();
    server.advance_clock("", advance.clone()).await.unwrap();
    assert_eq!(server.hours_left(token, id).await, Some(3));
    server.set_clock(host, pause.clone()).await.unwrap();
    server.advance(48 * HOUR).await;

    server.restart();
    assert!(server.info(token, id).await.paused && server.hours_left(token, id).await.is_none());
    server.set_clock(host, json!({"matchId": id, "resume": true})).await.unwrap();
    for repeat in [add, pause] {
        server.set_clock(host, repeat).await.unwrap();
    }
    server.advance_clock("", advance).await.unwrap();
    assert_eq!(server.hours_left(token, id).await, Some(3));
    // The two hours that this move took are its own and one of the bank's four.
    server.submit(token, move_request(id, 1, flip(0))).await.unwrap();
    assert_eq!(server.hours_left(token, id).await, Some(4));
    for bad in [
        json!({"matchId": id}),
        json!({"matchId": id, "add": {"ms": u32::MAX}}),
        json!({"matchId": id, "add": {"seat": 2, "ms": 1}}),
    ] {
        assert_eq!(reason(server.set_clock(host, bad).await), "INVALID_REQUEST");
    }

    // No call brings the match back into memory before its time runs out.
    server.restart();
    server.advance(4 * HOUR).await;
    assert_eq!(server.log_format(id), 1);
    let told = backnine(&["replay", server.path("log.jsonl").to_str().unwrap()]).stdout;
    assert!(String::from_utf8(told).unwrap().contains("seat 0 forfeits (out of time) "));
}

#[tokio::test]
async fn a_clock_that_was_moved_nearly_to_a_deadline_runs_out_by_itself() {
    let server = Server::with(&["--test-clock"]).await;
    let tickets =
        server.create(proto::CreateMatchRequest { ephemeral: true, ..hourly(0, false) }).await;
    server.advance(HOUR - 300).await;
    let is_over = async || server.info(&tickets.host_token, &tickets.match_id).await.winners.pop();
    assert_eq!(eventually("a forfeit", is_over).await, 1);
}

#[tokio::test]
async fn with_finish_turn_each_timeout_plays_a_whole_turn() {
    let server = Server::with(&["--test-clock"]).await;
    let tickets = server.create(hourly(5, true)).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    for turns in 0..5 {
        server.advance(HOUR).await;
        let view = server.view(token, id).await.view.unwrap();
        assert_eq!((view.phase(), view.grids[0].turns), (proto::Phase::Turn, turns));
    }
    server.advance(HOUR).await;
    assert_eq!(server.info(token, id).await.winners, [1]);
    server.verified_log(id);
}

#[tokio::test]
async fn with_shared_controls_players_go_on_without_the_host_and_take_nothing_from_each_other() {
    let server = Server::start().await;
    let _spy = Bot::welcomed(&server, &fresh_id(), hello("spy")).await.unwrap();
    for shared_controls in [false, true] {
        let players = players(&["reserved", "reserved", "open"]);
        let request = proto::CreateMatchRequest {
            players,
            shared_controls,
            managed: true,
            ..hourly(3, false)
        };
        let tickets = server.create(request).await;
        let (id, guest) = (&tickets.match_id, &tickets.seat_tokens[1]);
        let start = json!({"matchId": id, "fillWith": "greedy"});
        let pause = json!({"matchId": id, "requestId": fresh_id(), "pause": true});
        let give_back =
            json!({"matchId": id, "requestId": fresh_id(), "seat": 0, "giveBack": true});
        let watcher = &tickets.spectator_token;
        assert_eq!(reason(server.start_match(watcher, start.clone()).await), "NOT_ALLOWED");
        let allowed = [
            server.start_match(guest, start).await.is_ok(),
            server.set_clock(guest, pause).await.is_ok(),
            server.set_seat(guest, seat_to(id, 0, "greedy")).await.is_ok(),
            server.set_seat(guest, give_back).await.is_ok(),
        ];
        assert_eq!(allowed, [shared_controls; 4]);
        assert_eq!(server.info(guest, id).await.shared_controls, shared_controls);

        let remove = json!({"matchId": id, "requestId": fresh_id(), "seat": 0, "remove": true});
        let takeovers = ["reserved", "spy", "open"].map(|player| seat_to(id, 0, player));
        for request in takeovers.into_iter().chain([remove, seat_to(id, 2, "random")]) {
            assert_eq!(reason(server.set_seat(guest, request).await), "NOT_ALLOWED");
        }
        if shared_controls {
            server.resign(guest, id).await.unwrap();
            let late = server.set_seat(guest, seat_to(id, 0, "greedy")).await;
            assert_eq!(reason(late), "NOT_ALLOWED");
        }
    }
}

#[tokio::test]
async fn starting_a_match_shows_a_late_players_cards_to_no_more_bots_than_changing_its_seat_does() {
    let server = Server::start().await;
    let _spy = Bot::welcomed(&server, &fresh_id(), hello("spy")).await.unwrap();
    for managed in [false, true] {
        let (await_nonces, shared_controls) = (true, true);
        let request =
            proto::CreateMatchRequest { await_nonces, shared_controls, ..secretive(managed) };
        let tickets = server.create(request).await;
        let (id, rival) = (&tickets.match_id, &tickets.seat_tokens[0]);
        server.join(rival, join_request(id, "")).await.unwrap();
        let start = json!({"matchId": id, "fillWith": "spy"});
        assert_eq!(reason(server.start_match(rival, start.clone()).await), "NOT_ALLOWED");
        assert_eq!(server.start_match(&tickets.host_token, start).await.is_ok(), managed);
    }

    // Nobody comes back to an open seat.
    let open = proto::CreateMatchRequest { shared_controls: true, ..order(&["reserved", "open"]) };
    let tickets = server.create(open).await;
    let start = json!({"matchId": tickets.match_id, "fillWith": "spy"});
    server.start_match(&tickets.seat_tokens[0], start).await.unwrap();
}

#[tokio::test]
async fn a_player_cannot_change_the_clocks_until_the_match_is_too_long_and_can_always_resume() {
    let server = Server::start().await;
    let request =
        proto::CreateMatchRequest { ephemeral: true, shared_controls: true, ..hourly(3, false) };
    let tickets = server.create(request).await;
    let (id, player) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let set = |change: &str| json!({"matchId": id, "requestId": fresh_id(), change: true});
    for _ in 0..500 {
        server.set_clock(player, set("pause")).await.unwrap();
    }
    assert_eq!(reason(server.set_clock(player, set("pause")).await), "LIMIT_REACHED");
    server.set_clock(player, set("resume")).await.unwrap();
    assert_eq!(reason(server.set_clock(player, set("resume")).await), "LIMIT_REACHED");
    server.set_clock(&tickets.host_token, set("pause")).await.unwrap();
}

#[tokio::test]
async fn a_view_tells_the_callers_role_and_a_players_seat_even_while_a_bot_stands_in() {
    use proto::Role::{Host, Player, Spectator, Stranger};

    let server = Server::start().await;
    let tickets =
        server.create(proto::CreateMatchRequest { listed: true, ..secretive(false) }).await;
    let (id, seats) = (&tickets.match_id, &tickets.seat_tokens);
    server.set_seat(&seats[1], seat_to(id, 1, "greedy")).await.unwrap();
    for (bearer, role, seat) in [
        ("", Stranger, None),
        (&tickets.spectator_token, Spectator, None),
        (&tickets.host_token, Host, None),
        (&seats[0], Player, Some(0)),
        (&seats[1], Player, Some(1)),
    ] {
        let view = server.view(bearer, id).await;
        assert_eq!((view.role(), view.seat), (role, seat));
    }
}

#[tokio::test]
async fn the_clocks_wait_between_holes_and_at_no_other_time() {
    let mut server = Server::with(&["--test-clock"]).await;
    let mut request = proto::CreateMatchRequest { holes: Some(2), ..hourly(100, true) };
    request.clock.as_mut().unwrap().between_holes_ms = 2 * HOUR;
    let tickets = server.create(request).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    while server.info(token, id).await.hole == 1 {
        assert_eq!(server.hours_left(token, id).await, Some(1));
        server.advance(HOUR).await;
    }
    server.restart();
    assert_eq!(server.hours_left(token, id).await, Some(3));
    server.advance(3 * HOUR).await;
    assert_eq!(server.hours_left(token, id).await, Some(1));
}
