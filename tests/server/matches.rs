//! Creating, joining, playing, leaving and listing matches.

use backnine::proto::{self, EndReason, MatchState, seen_event::Kind};
use futures_util::future::join_all;
use sha2::{Digest, Sha256};
use tonic::Code;

use crate::calls::*;
use crate::rig::{Server, eventually, fresh_id};

#[tokio::test]
async fn every_game_is_played_to_its_end_and_its_log_verifies() {
    let server = Server::start().await;
    for rules in backnine::rules::Catalog::built_in().iter() {
        let request = proto::CreateMatchRequest {
            rules: game(rules.name()),
            holes: Some(2),
            ..order(&["reserved", "greedy", "random"])
        };
        let tickets = server.create(request).await;
        let events = server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await;
        assert_eq!(ending(&events).reason(), EndReason::Completed);
        assert_eq!(Sha256::digest(&ending(&events).seed)[..], tickets.commitment);
        assert_eq!(server.verified_log(&tickets.match_id).len(), events.len());
        let seen = server.view(&tickets.spectator_token, &tickets.match_id).await;
        assert_eq!(
            (seen.scorecard.len(), &seen.r#match.unwrap().totals),
            (2, &ending(&events).totals)
        );
    }
}

#[tokio::test]
async fn of_callers_racing_for_the_last_seat_one_gets_it() {
    let server = Server::start().await;
    let id = server.create(order(&["greedy", "open"])).await.match_id;
    let outcomes =
        join_all((0..8).map(|n| server.join("", join_request(&id, &format!("caller {n}"))))).await;
    let (won, lost): (Vec<_>, Vec<_>) =
        outcomes.into_iter().enumerate().partition(|(_, outcome)| outcome.is_ok());
    assert_eq!(won.len(), 1);
    lost.into_iter().for_each(|(_, outcome)| {
        assert_eq!(refusal(outcome), (Code::FailedPrecondition, "SEAT_TAKEN".into()))
    });
    let seen = server.view(&won[0].1.as_ref().unwrap().seat_token, &id).await;
    assert_eq!(seen.r#match.unwrap().players[1].name, format!("caller {}", won[0].0));
    assert_eq!(seen.decision.unwrap().seat, Some(1));
}

#[tokio::test]
async fn a_match_that_awaits_nonces_deals_after_the_last_and_from_all_of_them() {
    let server = Server::start().await;
    for nonce in ["a", "b"] {
        let request =
            proto::CreateMatchRequest { await_nonces: true, ..order(&["reserved", "greedy"]) };
        let tickets = server.create(request).await;
        let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
        assert_eq!(
            reason(server.submit(token, move_request(id, 1, flip(0))).await),
            "MATCH_WAITING"
        );
        let joined = server
            .join(token, proto::JoinMatchRequest { nonce: nonce.into(), ..join_request(id, "") })
            .await
            .unwrap();
        assert_eq!((joined.seat, &joined.seat_token), (Some(0), token));
        // Verifying deals again from the seed and the nonce that the log has.
        server.abort(&tickets.host_token, id).await.unwrap();
        let events = server.verified_log(id);
        let is_join = |kind: &_| matches!(kind, Some(proto::event::Kind::Joined(it)) if it.nonce == nonce.as_bytes());
        assert!(is_join(&events[0].kind) && events.len() > 2);
    }
}

#[tokio::test]
async fn seats_tee_off_at_the_same_time_from_a_stacked_deck() {
    let server = Server::start().await;
    let cards = "1 2 3 4 5 6 7 8 9 10 11 12 0 0 0 0 -5".split(' ').map(Into::into).collect();
    let practice = Some(proto::Practice {
        decks: vec![proto::StackedDeck { cards }],
        dealer: Some(1),
        seed: None,
    });
    let tickets = server
        .create(proto::CreateMatchRequest { practice, ..order(&["reserved", "reserved"]) })
        .await;
    let (id, tokens) = (&tickets.match_id, &tickets.seat_tokens);
    let (first, second) =
        (server.decision(&tokens[0], id).await, server.decision(&tokens[1], id).await);
    server.submit(&tokens[1], move_request(id, second.decision_id, flip(1))).await.unwrap();
    server.submit(&tokens[0], move_request(id, first.decision_id, flip(0))).await.unwrap();

    let seen = server.view(&tickets.spectator_token, id).await;
    let view = seen.view.unwrap();
    let shown: Vec<_> = view
        .grids
        .iter()
        .flat_map(|grid| &grid.slots)
        .filter_map(|slot| slot.card.as_ref())
        .chain(&view.pile)
        .map(|card| &card.name)
        .collect();
    assert_eq!(shown, ["1", "10", "-5"]);
    assert!(seen.r#match.unwrap().practice && seen.decision.is_none());
}

#[tokio::test]
async fn each_kind_of_bad_move_has_its_own_status_and_changes_nothing() {
    let server = Server::start().await;
    let tickets = server.create(order(&["reserved", "reserved"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let before = server.view(token, id).await;
    let (own, other) = (
        before.decision.as_ref().unwrap().decision_id,
        server.decision(&tickets.seat_tokens[1], id).await.decision_id,
    );
    let no_slot = proto::Move { kind: Some(proto::r#move::Kind::Flip(proto::Flip { slot: None })) };
    let knock = proto::Move { kind: Some(proto::r#move::Kind::Knock(proto::Knock {})) };
    for (decision, mv, code, word) in [
        (own, no_slot, Code::InvalidArgument, "INVALID_MOVE"),
        (own, flip(8), Code::InvalidArgument, "INVALID_MOVE"),
        (own, knock, Code::InvalidArgument, "INVALID_MOVE"),
        (own, proto::Move::default(), Code::InvalidArgument, "INVALID_MOVE"),
        (own, draw(), Code::FailedPrecondition, "ILLEGAL_MOVE"),
        (other, flip(0), Code::Aborted, "STALE_DECISION"),
        (other, knock, Code::Aborted, "STALE_DECISION"),
        (0, flip(0), Code::InvalidArgument, "INVALID_REQUEST"),
    ] {
        assert_eq!(
            refusal(server.submit(token, move_request(id, decision, mv)).await),
            (code, word.into()),
            "{mv:?}"
        );
    }
    assert_eq!(server.view(token, id).await, before);

    server
        .submit(
            token,
            proto::SubmitMoveRequest { note: "why not".into(), ..move_request(id, own, flip(0)) },
        )
        .await
        .unwrap();
    let remarks = server.log(id).pop().unwrap().remarks.unwrap();
    assert_eq!((&*remarks.note, remarks.refused.len(), remarks.refused_count), ("why not", 4, 5));
}

#[tokio::test]
async fn a_bad_order_is_refused_with_its_cause() {
    let server = Server::start().await;
    let plain = || order(&["reserved", "greedy"]);
    let stacked = |card: &str, copies| {
        Some(proto::Practice {
            decks: vec![proto::StackedDeck { cards: vec![card.into(); copies] }],
            ..Default::default()
        })
    };
    let named = |name: String| vec![proto::Player { name, ..players(&["reserved"]).remove(0) }; 2];
    for (request, word, words) in [
        (
            proto::CreateMatchRequest { request_id: "1".into(), ..plain() },
            "INVALID_REQUEST",
            "22 to 128",
        ),
        (
            proto::CreateMatchRequest { rules: game("play-nien"), ..plain() },
            "GAME_NOT_FOUND",
            "play-nine",
        ),
        (
            proto::CreateMatchRequest { rules: game("house.toml"), ..plain() },
            "GAME_NOT_FOUND",
            "text as `toml`",
        ),
        (
            proto::CreateMatchRequest { rules: None, ..plain() },
            "INVALID_REQUEST",
            "rules is missing",
        ),
        (proto::CreateMatchRequest { holes: Some(0), ..plain() }, "INVALID_RULES", "holes"),
        (order(&["reserved"]), "INVALID_REQUEST", "2 to 6 seats, not 1"),
        (order(&["reserved", "nobody"]), "BOT_NOT_FOUND", "greedy"),
        (order(&["reserved", "search:999999999"]), "INVALID_REQUEST", "search"),
        (order(&["reserved", "expert:games/play-nine.toml"]), "INVALID_REQUEST", "expert"),
        (
            proto::CreateMatchRequest { players: vec![Default::default(); 2], ..plain() },
            "INVALID_REQUEST",
            "needs a kind",
        ),
        (
            proto::CreateMatchRequest { players: named("x".repeat(65)), ..plain() },
            "INVALID_REQUEST",
            "64 bytes",
        ),
        (
            proto::CreateMatchRequest { players: named("\x1b[2J".into()), ..plain() },
            "INVALID_REQUEST",
            "control character",
        ),
        (
            proto::CreateMatchRequest { practice: stacked("-5", 5), ..plain() },
            "INVALID_REQUEST",
            "than the 4",
        ),
        (
            proto::CreateMatchRequest { practice: stacked("K", 1), ..plain() },
            "INVALID_REQUEST",
            "no card \"K\"",
        ),
        (
            proto::CreateMatchRequest { clock: Some(Default::default()), ..plain() },
            "INVALID_REQUEST",
            "decision_ms",
        ),
    ] {
        let outcome = server.try_create("", request).await;
        assert!(
            outcome.as_ref().is_err_and(|status| status.message().contains(words)),
            "{words}: {outcome:?}"
        );
        assert_eq!(reason(outcome), word);
    }
    assert_eq!(server.metric("matches_created_total"), 0.0);
}

#[tokio::test]
async fn a_seat_that_resigns_is_ranked_last_and_the_others_play_on() {
    let server = Server::start().await;
    let tickets = server.create(order(&["greedy", "reserved", "random"])).await;
    for _ in 0..2 {
        server.resign(&tickets.seat_tokens[1], &tickets.match_id).await.unwrap();
    }
    let events = server.play_out(&tickets.host_token, &tickets.match_id).await;
    assert_eq!((ending(&events).reason(), ending(&events).ranks[1]), (EndReason::Completed, 3));
    assert_eq!(events.iter().filter(|event| matches!(event.kind, Some(Kind::Left(_)))).count(), 1);
    server.verified_log(&tickets.match_id);
}

#[tokio::test]
async fn a_match_is_deleted_only_once_it_is_over() {
    let server = Server::start().await;
    let request = order(&["open", "greedy"]);
    let proto::Tickets { match_id: id, host_token: host, .. } =
        server.create(request.clone()).await;
    let delete = async || {
        server
            .matches()
            .delete_match(by(&host, proto::DeleteMatchRequest { match_id: id.clone() }))
            .await
    };
    assert_eq!(reason(delete().await), "MATCH_RUNNING");
    server.abort(&host, &id).await.unwrap();
    server.abort(&host, &id).await.unwrap();
    let events = server.play_out(&host, &id).await;
    assert_eq!(
        (events.len(), ending(&events).reason(), ending(&events).winners.len()),
        (1, EndReason::Aborted, 0)
    );
    assert_eq!(reason(server.join("", join_request(&id, "late")).await), "MATCH_OVER");
    delete().await.unwrap();
    assert_eq!(
        refusal(server.try_view(&host, &id).await),
        (Code::NotFound, "MATCH_NOT_FOUND".into())
    );
    assert_eq!(reason(server.try_create("", request).await), "REQUEST_ID_REUSED");
}

#[tokio::test]
async fn lists_are_paged_newest_first_and_hold_only_listed_and_own_matches() {
    let (server, key) = (Server::start().await, fresh_id());
    let mut shown = Vec::new();
    for n in 0..7 {
        let (bearer, listed) = [("", true), (&*key, false), ("", false)][n % 3];
        let request = proto::CreateMatchRequest {
            listed,
            ..order(&[if n == 3 { "open" } else { "reserved" }, "greedy"])
        };
        let id = server.try_create(bearer, request).await.unwrap().match_id;
        shown.splice(0..0, (n % 3 < 2).then_some(id));
    }
    let list = async |request| {
        server.matches().list_matches(by(&key, request)).await.map(tonic::Response::into_inner)
    };
    let (mut found, mut request) =
        (Vec::new(), proto::ListMatchesRequest { page_size: 2, ..Default::default() });
    for more in [true, true, false] {
        let page = list(request.clone()).await.unwrap();
        assert_eq!(!page.next_page_token.is_empty(), more);
        found.extend(page.matches.into_iter().map(|one| one.match_id));
        if more {
            request.page_token = page.next_page_token;
        }
    }
    assert_eq!(found, shown);
    assert_eq!(
        reason(list(proto::ListMatchesRequest { game: "skyjo".into(), ..request }).await),
        "INVALID_REQUEST"
    );
    let waiting =
        list(proto::ListMatchesRequest { state: MatchState::Waiting.into(), ..Default::default() })
            .await
            .unwrap();
    assert_eq!(waiting.matches.iter().map(|one| &one.match_id).collect::<Vec<_>>(), [&shown[2]]);
}

#[tokio::test]
async fn an_abandoned_match_expires_and_is_then_pruned() {
    let server = Server::with(&["--abandon-after", "300ms", "--prune-after", "2s"]).await;
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    assert_eq!(
        ending(&server.play_out(&tickets.host_token, &tickets.match_id).await).reason(),
        EndReason::Expired
    );
    let gone = eventually("pruning", async || {
        server.try_view(&tickets.host_token, &tickets.match_id).await.err()
    })
    .await;
    assert_eq!(gone.code(), Code::NotFound);
}

#[tokio::test]
async fn only_a_practice_match_gives_hints() {
    let server = Server::start().await;
    for practice in [Some(proto::Practice::default()), None] {
        let tickets = server
            .create(proto::CreateMatchRequest {
                practice: practice.clone(),
                ..order(&["reserved", "greedy"])
            })
            .await;
        let hint = server
            .matches()
            .get_hint(by(
                &tickets.seat_tokens[0],
                proto::GetHintRequest { match_id: tickets.match_id },
            ))
            .await;
        match practice {
            Some(_) => assert_eq!(hint.unwrap().into_inner().moves.len(), 8),
            None => assert_eq!(reason(hint), "NOT_PRACTICE"),
        }
    }
}
