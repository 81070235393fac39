//! What is past a limit is refused, and the server goes on.

use backnine::proto::{self, replay_service_client::ReplayServiceClient};
use rustix::process::Signal;
use tonic::Code;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::rig::{Server, eventually, fresh_id};

fn exhausted(reason: &str) -> (Code, String) {
    (Code::ResourceExhausted, reason.into())
}

#[tokio::test]
async fn oversized_messages_and_notes_are_refused() {
    let server = Server::start().await;
    let huge =
        proto::CreateMatchRequest { rules: toml(&"#".repeat(1 << 20)), ..order(&["greedy"; 2]) };
    assert_eq!(refusal(server.try_create("", huge).await), exhausted("LIMIT_REACHED"));
    let import = proto::ImportLogRequest {
        request_id: fresh_id(),
        file: vec![b' '; 16 << 20],
        listed: false,
    };
    assert_eq!(
        refusal(ReplayServiceClient::new(server.channel.clone()).import_log(import).await),
        exhausted("LIMIT_REACHED")
    );

    let tickets = server.create(order(&["reserved"; 2])).await;
    let noted = |bytes| proto::SubmitMoveRequest {
        note: "n".repeat(bytes),
        ..move_request(&tickets.match_id, 1, flip(0))
    };
    assert_eq!(
        refusal(server.submit(&tickets.seat_tokens[0], noted(1025)).await).0,
        Code::InvalidArgument
    );
    server.submit(&tickets.seat_tokens[0], noted(1024)).await.unwrap();
}

#[tokio::test]
async fn live_matches_are_limited_for_each_key_and_in_all_and_a_repeat_still_gets_through() {
    let (mut server, key) =
        (Server::with(&["--max-matches", "3", "--max-matches-per-key", "2"]).await, fresh_id());
    let first = order(&["reserved"; 2]);
    let tickets = server.try_create(&key, first.clone()).await.unwrap();
    server.try_create(&key, order(&["reserved"; 2])).await.unwrap();
    assert_eq!(
        refusal(server.try_create(&key, order(&["reserved"; 2])).await),
        exhausted("LIMIT_REACHED")
    );
    server.create(order(&["reserved"; 2])).await;
    server.restart();
    assert_eq!(
        refusal(server.try_create("", order(&["reserved"; 2])).await),
        exhausted("LIMIT_REACHED")
    );
    assert_eq!(server.try_create(&key, first).await.unwrap(), tickets);

    server.abort(&key, &tickets.match_id).await.unwrap();
    server.try_create(&key, order(&["reserved"; 2])).await.unwrap();
}

#[tokio::test]
async fn streams_are_limited_and_one_that_closes_frees_its_place() {
    let server = Server::with(&["--max-streams", "2"]).await;
    let tickets = server.create(order(&["reserved"; 2])).await;
    let watch = async || server.watch(&tickets.host_token, &tickets.match_id, 0).await;
    let (first, _second) = (watch().await.unwrap(), watch().await.unwrap());
    assert_eq!(refusal(watch().await), exhausted("LIMIT_REACHED"));
    drop(first);
    eventually("a free place", async || watch().await.ok()).await;
}

#[tokio::test]
async fn one_keys_rate_is_limited_without_touching_anothers() {
    let server = Server::with(&["--max-rate", "2"]).await;
    let (greedy, modest) = (server.new_key("greedy").await, server.new_key("modest").await);
    let list = async |key: &str| {
        server.matches().list_matches(by(key, proto::ListMatchesRequest::default())).await
    };
    let outcomes = futures_util::future::join_all((0..200).map(|_| list(&greedy))).await;
    let refused: Vec<_> = outcomes.into_iter().filter(Result::is_err).map(refusal).collect();
    assert!(
        (100..200).contains(&refused.len())
            && refused.iter().all(|refusal| *refusal == exhausted("RATE_LIMITED"))
    );
    eventually("the other key being served", async || list(&modest).await.ok()).await;
    eventually("the first being served again", async || list(&greedy).await.ok()).await;
}

#[tokio::test]
async fn a_bots_message_with_more_answers_than_it_could_owe_ends_its_stream() {
    let server = Server::start().await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("mine")).await.unwrap();
    let answers = vec![proto::Answer::default(); 8193];
    bot.requests.send(proto::PlayRequest { answers, ..Default::default() }).unwrap();
    assert_eq!(refusal(bot.next().await), exhausted("LIMIT_REACHED"));
}

#[tokio::test]
async fn a_burst_of_calls_up_to_the_limit_of_one_connection_is_not_taken_for_a_flood() {
    let server = Server::start().await;
    let (mut calls, mut client) = (tokio::task::JoinSet::new(), server.matches());
    // The first answer brings the server's settings; until then the client holds calls back.
    client.list_matches(proto::ListMatchesRequest::default()).await.unwrap();
    server.signal(Signal::STOP);
    for _ in 0..9_900 {
        let (mut client, request) =
            (client.clone(), proto::GetViewRequest { match_id: "0".into(), include_text: false });
        calls.spawn(async move { reason(client.get_view(request).await) });
    }
    // The calls pile up in the socket, as they do before a server that is busy.
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    server.signal(Signal::CONT);
    assert!(calls.join_all().await.iter().all(|reason| reason == "MATCH_NOT_FOUND"));
}
