//! A repeated request gets its first answer, also from a new process.

use backnine::proto;
use futures_util::future::join_all;

use crate::calls::*;
use crate::rig::Server;

#[tokio::test]
async fn a_repeat_gets_the_first_answer_even_after_a_restart_and_later_moves() {
    let mut server = Server::start().await;
    let create = order(&["reserved", "open", "greedy"]);
    let tickets = server.create(create.clone()).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let join = join_request(id, "guest");
    let joined = server.join("", join.clone()).await.unwrap();
    let first = move_request(id, server.decision(token, id).await.decision_id, flip(3));
    let moved = server.submit(token, first.clone()).await.unwrap();
    server
        .submit(token, move_request(id, moved.decision.as_ref().unwrap().decision_id, flip(4)))
        .await
        .unwrap();
    server.abort(&tickets.host_token, id).await.unwrap();
    let log = server.verified_log(id);

    for _ in 0..2 {
        assert_eq!(server.create(create.clone()).await, tickets);
        assert_eq!(server.join("", join.clone()).await.unwrap(), joined);
        assert_eq!(server.submit(token, first.clone()).await.unwrap(), moved);

        let other_create = proto::CreateMatchRequest { listed: true, ..create.clone() };
        assert_eq!(reason(server.try_create("", other_create).await), "REQUEST_ID_REUSED");
        let other_join = proto::JoinMatchRequest { name: "other".into(), ..join.clone() };
        assert_eq!(reason(server.join("", other_join).await), "REQUEST_ID_REUSED");
        let other_move = proto::SubmitMoveRequest { r#move: Some(flip(5)), ..first.clone() };
        assert_eq!(reason(server.submit(token, other_move).await), "REQUEST_ID_REUSED");
        assert_eq!(reason(server.submit(&tickets.host_token, first.clone()).await), "NOT_ALLOWED");
        server.restart();
    }
    assert_eq!(server.verified_log(id), log);
}

#[tokio::test]
async fn repeats_that_race_make_one_match_and_one_move() {
    let server = Server::start().await;
    for ephemeral in [false, true] {
        let create = proto::CreateMatchRequest { ephemeral, ..order(&["reserved", "reserved"]) };
        let tickets = join_all((0..8).map(|_| server.create(create.clone()))).await;
        assert!(tickets.iter().all(|one| *one == tickets[0]));
        let (id, token) = (&tickets[0].match_id, &tickets[0].seat_tokens[0]);
        let decision = server.decision(token, id).await;
        let request = move_request(id, decision.decision_id, flip(0));
        let answers = join_all((0..8).map(|_| server.submit(token, request.clone()))).await;
        assert!(
            answers
                .iter()
                .all(|answer| answer.as_ref().unwrap().seq
                    == decision.view.as_ref().unwrap().seq + 1)
        );
    }
    assert_eq!((server.metric("matches_created_total"), server.metric("moves_total")), (2.0, 2.0));
}

#[tokio::test]
async fn of_different_moves_that_race_for_one_decision_one_lands() {
    let server = Server::start().await;
    let tickets = server.create(order(&["reserved", "reserved"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let decision = server.decision(token, id).await.decision_id;
    let answers =
        join_all((0..8).map(|slot| server.submit(token, move_request(id, decision, flip(slot)))))
            .await;
    let stale: Vec<_> = answers.into_iter().filter(Result::is_err).map(reason).collect();
    assert_eq!(stale, ["STALE_DECISION"; 7]);
}
