//! Time limits.

use std::time::Duration;

use backnine::proto::{self, EndReason, LeaveReason, seen_event::Kind};

use crate::calls::*;
use crate::rig::Server;

fn timed(
    decision_ms: u32,
    bank_ms: u32,
    max_timeouts: u32,
    names: &[&str],
) -> proto::CreateMatchRequest {
    proto::CreateMatchRequest {
        clock: Some(proto::Clock {
            decision_ms,
            bank_ms,
            max_timeouts: Some(max_timeouts),
            ..Default::default()
        }),
        ..order(names)
    }
}

#[tokio::test]
async fn the_server_moves_for_a_silent_seat_and_then_it_forfeits_and_the_others_play_on() {
    let server = Server::start().await;
    let tickets = server.create(timed(20, 0, 3, &["reserved", "greedy", "greedy"])).await;
    let events = server.play_out(&tickets.host_token, &tickets.match_id).await;
    let late: Vec<_> = events.iter().filter(|event| event.timed_out).collect();
    assert!(
        matches!(&late[..], [_, _, _, last] if matches!(&last.kind, Some(Kind::Left(left)) if left.reason() == LeaveReason::Forfeited))
    );
    assert_eq!((ending(&events).reason(), ending(&events).ranks[0]), (EndReason::Completed, 3));
    assert_eq!(
        server.verified_log(&tickets.match_id).iter().filter(|event| event.timed_out).count(),
        4
    );
}

#[tokio::test]
async fn a_move_and_a_timeout_never_both_land() {
    let server = Server::start().await;
    // A busy machine misses every short deadline, so the clock grows until each side wins a race.
    for decision_ms in [6, 24, 96, 384] {
        let (landed, refused) = race_the_clock(&server, decision_ms).await;
        if landed > 0 && refused > 0 {
            return;
        }
    }
    panic!("under no clock did moves both beat the timeout and lose to it");
}

/// Sends moves before, near and after their deadlines, and checks the log. Gives the numbers of
/// moves that landed and that were refused.
async fn race_the_clock(server: &Server, decision_ms: u32) -> (usize, usize) {
    let tickets = server
        .create(proto::CreateMatchRequest {
            holes: Some(4),
            ..timed(decision_ms, 0, u32::MAX, &["reserved", "greedy"])
        })
        .await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let (mut updates, mut landed, mut tries) =
        (server.watch(token, id, 0).await.unwrap(), Vec::new(), 0);
    while let Some(update) = updates.message().await.unwrap() {
        let Some(decision) = update.decision else { continue };
        tries += 1;
        tokio::time::sleep(Duration::from_millis(decision_ms.into()) * (tries % 8) / 6).await;
        let request = proto::SubmitMoveRequest {
            note: decision.decision_id.to_string(),
            ..move_request(id, decision.decision_id, some_move(&decision))
        };
        match server.submit(token, request).await {
            Ok(_) => landed.push(decision.decision_id.to_string()),
            refused => assert!(["STALE_DECISION", "MATCH_OVER"].contains(&&*reason(refused))),
        }
    }
    // Seat 0's decisions are numbered 1, 17, 33 and so on, so each move must stand in its own place.
    let moves: Vec<_> = server
        .verified_log(id)
        .into_iter()
        .filter_map(|event| Some((event.timed_out, event.remarks?.note)))
        .collect();
    for ((timed_out, note), id) in moves.iter().zip((1..).step_by(16)) {
        assert_eq!(*note, if *timed_out { String::new() } else { format!("{id}") });
    }
    assert_eq!(
        moves
            .iter()
            .filter(|(timed_out, _)| !timed_out)
            .map(|(_, note)| note.clone())
            .collect::<Vec<_>>(),
        landed
    );
    (landed.len(), tries as usize - landed.len())
}

#[tokio::test]
async fn time_past_a_decisions_own_comes_out_of_the_bank_for_good() {
    let mut server = Server::start().await;
    let tickets = server.create(timed(10, 600_000, 0, &["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let decision = server.decision(token, id).await;
    tokio::time::sleep(Duration::from_millis(200)).await;
    let answer =
        server.submit(token, move_request(id, decision.decision_id, flip(0))).await.unwrap();
    let spent = answer.events[0].remarks.as_ref().unwrap().elapsed_ms - 10;
    assert!(spent >= 100);
    assert_eq!(answer.decision.unwrap().time_left_ms, Some(10 + 600_000 - spent));

    server.restart();
    let request = move_request(id, server.decision(token, id).await.decision_id, flip(1));
    let answer = server.submit(token, request).await.unwrap();
    let spent = spent + answer.events[0].remarks.as_ref().unwrap().elapsed_ms.saturating_sub(10);
    assert_eq!(answer.decision.unwrap().time_left_ms, Some(10 + 600_000 - spent));
}

#[tokio::test]
async fn a_clock_survives_a_restart_and_downtime_is_not_charged() {
    let mut server = Server::start().await;
    let tickets = server.create(timed(2500, 0, 0, &["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    server.kill();
    tokio::time::sleep(Duration::from_millis(2600)).await;
    server.restart();
    let restarted = proto::Timestamp::now().millis();

    // Nothing asks for the match, so only the store can bring its deadline to mind.
    crate::rig::eventually("a timeout", async || {
        (server.metric("timeouts_total") == 1.0).then_some(())
    })
    .await;
    let events = server.play_out(token, id).await;
    assert_eq!(ending(&events).reason(), EndReason::Walkover);
    assert!(events.last().unwrap().time.unwrap().millis() > restarted + 500);
}
