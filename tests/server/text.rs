//! What the server works out for an app: text, running scores, reasons, and frames of a live match.

use backnine::proto::game_service_client::GameServiceClient;
use backnine::proto::get_frames_request::Viewer;
use backnine::proto::replay_service_client::ReplayServiceClient;
use backnine::proto::{self, log_source::Source, seen_event::Kind};
use serde_json::json;

use crate::calls::*;
use crate::rig::Server;

#[tokio::test]
async fn a_chat_bot_plays_a_match_with_text_alone() {
    let server = Server::start().await;
    let tickets = server.create(order(&["open", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &server.sit(&tickets.match_id, "ann").await);
    assert_eq!(server.view(token, id).await.view.unwrap().text, "");
    let got = server.get_view(token, json!({"matchId": id, "includeText": true})).await.unwrap();
    assert!(got.view.unwrap().text.starts_with("Play Nine, hole 1: tee-off\n"));
    let say = |decision: u32, text: &str| json!({"matchId": id, "decisionId": decision, "moveText": text, "includeText": true});
    let refused = server.submit_move(token, say(1, "dance")).await.unwrap_err();
    assert_eq!(refused.message(), "\"dance\" is not a move; legal moves include \"flip 0\"");
    assert_eq!(reason(server.submit_move(token, say(1, "s 3")).await), "ILLEGAL_MOVE");
    assert_eq!(reason(server.submit_move(token, say(2, "dance")).await), "STALE_DECISION");

    let (mut next, mut told) = (got.decision, Vec::new());
    while let Some(decision) = next {
        assert!(decision.text.contains(" N ") && decision.view.unwrap().text.contains("0 ann"));
        let mut request =
            say(decision.decision_id, &decision.legal_texts.last().unwrap().to_uppercase());
        request["requestId"] = decision.decision_id.to_string().into();
        let answer = server.submit_move(token, request.clone()).await.unwrap();
        assert_eq!(server.submit_move(token, request).await.unwrap(), answer);
        told.extend(answer.events.into_iter().map(|event| event.text));
        next = answer.decision;
    }
    assert!(
        told[0].starts_with("ann flips ") && told.last().unwrap().starts_with("The match is over")
    );
}

#[tokio::test]
async fn text_names_whoever_had_the_seat_at_each_event() {
    let server = Server::start().await;
    let tickets = server.create(order(&["open", "reserved"])).await;
    let (id, token) = (&tickets.match_id, &server.sit(&tickets.match_id, "ann").await);
    server.submit(token, move_request(id, 1, flip(0))).await.unwrap();
    server
        .set_seat(token, json!({"matchId": id, "player": players(&["greedy"])[0]}))
        .await
        .unwrap();
    let request =
        proto::WatchMatchRequest { match_id: id.clone(), include_text: true, ..Default::default() };
    let mut updates = server.matches().watch_match(by(token, request)).await.unwrap().into_inner();
    let events = updates.message().await.unwrap().unwrap().events;
    let [.., before, change, after] = &events[..] else { panic!() };
    assert!(before.text.starts_with("ann flips") && after.text.starts_with("greedy flips"));
    assert_eq!(change.text, "The bot greedy stands in at seat 0");
}

#[tokio::test]
async fn a_running_score_counts_the_cards_that_its_viewer_knows() {
    let server = Server::start().await;
    let cards = "A 2 3 4 5 6 7 8".split(' ').map(Into::into).collect();
    let practice =
        Some(proto::Practice { decks: vec![proto::StackedDeck { cards }], ..Default::default() });
    let tickets = server
        .create(proto::CreateMatchRequest {
            rules: game("golf-4"),
            practice,
            ..order(&["reserved"; 2])
        })
        .await;
    for (token, scores) in [
        (&tickets.seat_tokens[0], [7, 0]),
        (&tickets.seat_tokens[1], [0, 15]),
        (&tickets.host_token, [0, 0]),
    ] {
        let grids = server.view(token, &tickets.match_id).await.view.unwrap().grids;
        assert_eq!([grids[0].score, grids[1].score], scores.map(Some));
    }
    let request =
        proto::ScoreHandRequest { rules: game("play-nine"), hand: "7 ? 3 ? / 7 ? ? 9".into() };
    let scored = GameServiceClient::new(server.channel.clone()).score_hand(request).await;
    let score = scored.unwrap().into_inner().score.unwrap();
    assert_eq!((score.strokes, &*score.cards[1], score.combinations.len()), (Some(12), "?", 1));
}

#[tokio::test]
async fn a_penalty_says_why() {
    let server = Server::start().await;
    let practice = Some(proto::Practice { seed: Some(1), ..Default::default() });
    let request = proto::CreateMatchRequest {
        rules: game("skyjo"),
        holes: None,
        practice,
        ..order(&["random"; 4])
    };
    let tickets = server.create(request).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    let holes = Vec::from_iter(server.play_out(host, id).await.into_iter().filter_map(|event| {
        match event.kind {
            Some(Kind::HoleScored(hole)) => Some(hole),
            _ => None,
        }
    }));
    assert_eq!(holes, server.view(host, id).await.scorecard);
    let is_penalised = |score: &&proto::SeatScore| score.penalty != 0;
    let (hole, score) =
        holes.iter().find_map(|hole| Some((hole, hole.scores.iter().find(is_penalised)?))).unwrap();
    let best = hole.scores.iter().min_by_key(|score| score.strokes).unwrap();
    let why = |rival: String| {
        format!(
            "went out with {}, but {rival} has only {}, so the score is doubled",
            score.penalty,
            best.strokes()
        )
    };
    assert_eq!(score.penalty_reason, why(format!("seat {}", best.seat())));

    assert_eq!(server.log_format(id), 1);
    let log = server.path("log.jsonl");
    let told =
        crate::rig::backnine(&["replay", log.to_str().unwrap(), "--hole", &hole.hole.to_string()]);
    assert!(
        String::from_utf8(told.stdout).unwrap().contains(&why(format!("random#{}", best.seat())))
    );
}

#[tokio::test]
async fn a_match_that_nobody_won_has_no_ranks() {
    let server = Server::start().await;
    let tickets = server.create(order(&["reserved"; 2])).await;
    server.abort(&tickets.host_token, &tickets.match_id).await.unwrap();
    let events = server.play_out(&tickets.host_token, &tickets.match_id).await;
    assert_eq!((&ending(&events).ranks, server.log_format(&tickets.match_id)), (&vec![], 1));
}

#[tokio::test]
async fn the_host_steps_through_a_running_match_and_sees_only_what_a_spectator_did() {
    let server = Server::start().await;
    let tickets = server
        .create(proto::CreateMatchRequest {
            rules: game("golf-4"),
            ..order(&["reserved", "greedy"])
        })
        .await;
    let (id, host, token) = (&tickets.match_id, &tickets.host_token, &tickets.seat_tokens[0]);
    let decision = server.decision(token, id).await.decision_id;
    let noted = proto::SubmitMoveRequest {
        note: "I hold a king".into(),
        ..move_request(id, decision, draw())
    };
    server.submit(token, noted).await.unwrap();
    let frames = async |viewer| {
        let log = Some(proto::LogSource { source: Some(Source::MatchId(id.clone())) });
        let request = proto::GetFramesRequest { log, count: 1000, viewer, ..Default::default() };
        ReplayServiceClient::new(server.channel.clone()).get_frames(by(host, request)).await
    };
    for viewer in [Viewer::Seat(0), Viewer::AllCards(true)] {
        assert_eq!(reason(frames(Some(viewer)).await), "MATCH_RUNNING");
    }
    let got = frames(None).await.unwrap().into_inner();
    let seen = server
        .watch(&tickets.spectator_token, id, 0)
        .await
        .unwrap()
        .message()
        .await
        .unwrap()
        .unwrap();
    assert_eq!(got.frames.last().unwrap().view, seen.view);
    assert_eq!(Vec::from_iter(got.frames.into_iter().filter_map(|frame| frame.event)), seen.events);
    assert_eq!(got.header.unwrap().seed, b"");
}
