//! `BotService`.

use std::collections::HashMap;

use backnine::proto::bot_service_client::BotServiceClient;
use backnine::proto::{self, ErrorReason, outcome};
use tonic::Code;

pub use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::rig::{Server, eventually, fresh_id};

#[tokio::test]
async fn one_stream_plays_many_matches_in_any_order_within_its_limit_and_hears_all_of_each() {
    let (server, key) = (Server::start().await, fresh_id());
    drop(Bot::welcomed(&server, &key, hello("mine")).await.unwrap());
    for names in [["mine", "greedy"], ["random", "mine"], ["mine", "mine"]].repeat(2) {
        server.create(proto::CreateMatchRequest { holes: Some(2), ..order(&names) }).await;
    }
    // It comes back to more decisions than it takes at once.
    let hello = proto::Hello { max_decisions: 3, ..hello("mine") };
    let mut bot = Bot::connect(&server, &key, hello).await.unwrap();
    // For each seat: the last event that it was sent, and the holes that it heard of.
    let (mut seats, mut ended, mut most) = (HashMap::new(), 0, 0);
    while ended < 8 {
        let message = bot.next().await.unwrap();
        message.seatings.into_iter().for_each(|seating| {
            assert!(seats.insert((seating.match_id, seating.seat), (0, 0)).is_none())
        });
        most = most.max(message.decisions.len());
        for asked in message.decisions.iter().rev() {
            let decision = asked.decision.as_ref().unwrap();
            let (seq, _) = seats.get_mut(&(asked.match_id.clone(), decision.seat)).unwrap();
            let now = decision.view.as_ref().unwrap().seq;
            assert!(asked.events.iter().map(|event| event.seq).eq(*seq + 1..=now));
            *seq = now;
            bot.answer(asked, some_move(decision));
        }
        for outcome in message.outcomes {
            let (_, holes) = seats.get_mut(&(outcome.match_id, outcome.seat)).unwrap();
            match outcome.kind.unwrap() {
                outcome::Kind::Unseated(_) => panic!("no seat changes hands here"),
                outcome::Kind::HoleScored(_) => *holes += 1,
                outcome::Kind::MatchEnded(_) => {
                    assert_eq!(*holes, 2);
                    ended += 1;
                }
            }
        }
        assert_eq!(message.refusals, []);
    }
    assert_eq!(most, 3);
}

#[tokio::test]
async fn a_bad_answer_is_refused_on_a_stream_that_lives_on() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap();
    let tickets = server.create(order(&["mine", "reserved"])).await;
    let asked = bot.decision().await;

    bot.answer(&asked, draw());
    let message = bot.refusal().await;
    assert_eq!(
        (message.refusals[0].reason(), &message.decisions[..]),
        (ErrorReason::IllegalMove, std::slice::from_ref(&asked))
    );

    let theirs = server.decision(&tickets.seat_tokens[1], &tickets.match_id).await;
    bot.answer(&proto::BotDecision { decision: Some(theirs), ..asked.clone() }, flip(0));
    assert_eq!(bot.refusal().await.refusals[0].reason(), ErrorReason::NotAllowed);

    bot.answer(&asked, flip(0));
    let next = bot.decision().await;
    bot.answer(&asked, flip(1));
    assert_eq!(bot.refusal().await.refusals[0].reason(), ErrorReason::StaleDecision);

    for _ in 0..3 {
        bot.answer(&next, flip(0));
        bot.refusal().await;
    }
    let last = server.log(&tickets.match_id).pop().unwrap();
    assert_eq!((last.timed_out, last.remarks.unwrap().refused_count), (true, 3));
}

#[tokio::test]
async fn a_new_stream_replaces_the_old_and_gets_its_open_decisions_even_after_a_restart() {
    let (mut server, key) = (Server::start().await, fresh_id());
    let mut old = Bot::welcomed(&server, &key, hello("mine")).await.unwrap();
    server.create(order(&["mine", "greedy"])).await;
    let asked = old.decision().await;

    assert_eq!(Bot::connect(&server, &key, hello("mine")).await.unwrap().decision().await, asked);
    assert_eq!(refusal(old.next().await), (Code::Aborted, "STREAM_REPLACED".into()));
    server.restart();
    assert_eq!(Bot::connect(&server, &key, hello("mine")).await.unwrap().decision().await, asked);
}

#[tokio::test]
async fn nobody_else_can_take_a_bots_name_even_while_it_is_away() {
    let mut server = Server::start().await;
    drop(Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap());
    server.restart();
    for name in ["mine", "greedy", "Expert"] {
        assert_eq!(
            refusal(Bot::welcomed(&server, &fresh_id(), hello(name)).await),
            (Code::PermissionDenied, "BOT_NAME_TAKEN".into())
        );
    }
    assert_eq!(reason(Bot::welcomed(&server, "", hello("other")).await), "BAD_CREDENTIALS");
    assert_eq!(
        reason(Bot::welcomed(&server, &fresh_id(), hello("no spaces")).await),
        "INVALID_REQUEST"
    );
}

#[tokio::test]
async fn a_bot_is_seated_only_under_rules_whose_moves_it_has_claimed() {
    let (server, key) = (Server::start().await, fresh_id());
    for (moves, seated) in
        [(&[][..], false), (&["pass"], false), (&["Choose", "pass", "later"], true)]
    {
        let moves = moves.iter().map(|&name| name.into()).collect();
        let _bot =
            Bot::welcomed(&server, &key, proto::Hello { moves, ..hello("mine") }).await.unwrap();
        let cabo = proto::CreateMatchRequest { rules: game("cabo"), ..order(&["mine", "greedy"]) };
        match server.try_create("", cabo).await {
            Ok(_) => assert!(seated),
            Err(error) => assert!(!seated && error.message().contains("Hello.moves"), "{error}"),
        }
        server.create(order(&["mine", "greedy"])).await;
    }
}

#[tokio::test]
async fn a_bot_is_listed_and_seated_only_in_its_own_games() {
    let server = Server::start().await;
    let bot = Bot::welcomed(
        &server,
        &fresh_id(),
        proto::Hello { games: vec!["skyjo".into()], ..hello("mine") },
    )
    .await
    .unwrap();
    assert_eq!(reason(server.try_create("", order(&["mine", "greedy"])).await), "BOT_NOT_FOUND");
    let listed = async || {
        let bots = BotServiceClient::new(server.channel.clone())
            .list_bots(proto::ListBotsRequest::default())
            .await
            .unwrap();
        bots.into_inner()
            .bots
            .into_iter()
            .map(|bot| (bot.name, bot.connected))
            .collect::<HashMap<_, _>>()
    };
    assert!(listed().await["mine"] && listed().await["greedy"]);
    drop(bot);
    eventually("the bot's absence", async || (!listed().await["mine"]).then_some(())).await;
}

#[tokio::test]
async fn an_invited_bot_adds_its_nonce_before_the_deal() {
    let server = Server::start().await;
    let mut bot =
        Bot::welcomed(&server, &fresh_id(), proto::Hello { observations: true, ..hello("mine") })
            .await
            .unwrap();
    let tickets = server
        .create(proto::CreateMatchRequest { await_nonces: true, ..order(&["greedy", "mine"]) })
        .await;
    let invitation = bot.next().await.unwrap().seatings.remove(0);
    assert!(invitation.awaited && invitation.commitment == tickets.commitment);
    let acceptance = proto::Acceptance {
        match_id: invitation.match_id,
        seat: invitation.seat,
        nonce: b"salt".into(),
    };
    bot.requests
        .send(proto::PlayRequest { acceptances: vec![acceptance], ..Default::default() })
        .unwrap();

    let asked = bot.decision().await;
    assert!(
        matches!(&asked.events[0].kind, Some(proto::seen_event::Kind::Joined(joined)) if joined.nonce == b"salt")
    );
    assert_eq!(
        asked.action_mask.iter().filter(|&&set| set != 0).count(),
        asked.decision.unwrap().legal_moves.len()
    );
    server.abort(&tickets.host_token, &tickets.match_id).await.unwrap();
    server.verified_log(&tickets.match_id);
}
