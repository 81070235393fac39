//! An account outlives its keys.

use backnine::proto;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::environments::Env;
use crate::rig::{Server, backnine, eventually};
use crate::usage::{SharedServer, assert_at_limit};

fn keys(server: &Server, args: &[&str]) -> String {
    let output = backnine(&[&["keys"], args, &["--store", &server.store]].concat());
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[tokio::test]
async fn a_rotated_key_keeps_its_matches_bot_names_request_ids_and_quotas() {
    let SharedServer { server, key: old, other_key } =
        SharedServer::with(&["--max-matches-per-key=1"]).await;
    let request = order(&["reserved", "greedy"]);
    let tickets = server.try_create(&old, request.clone()).await.unwrap();
    let mut bot = Bot::welcomed(&server, &old, hello("mine")).await.unwrap();

    let new = keys(&server, &["rotate", "app"]);
    assert_eq!(server.try_create(&new, request).await.unwrap(), tickets);
    assert_eq!(reason(server.try_view(&old, &tickets.match_id).await), "BAD_CREDENTIALS");
    assert_eq!(reason(bot.next().await), "BAD_CREDENTIALS");
    let listed =
        server.matches().list_matches(by(&new, proto::ListMatchesRequest::default())).await;
    assert_eq!(listed.unwrap().into_inner().matches[0].match_id, tickets.match_id);
    assert_eq!(reason(Bot::welcomed(&server, &other_key, hello("mine")).await), "BOT_NAME_TAKEN");
    Bot::welcomed(&server, &new, hello("mine")).await.unwrap();
    let second = server.try_create(&new, order(&["reserved"; 2])).await;
    assert_at_limit(second.unwrap_err(), "--max-matches-per-key");
    server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await;
    assert!(server.export(&new, &tickets.match_id).await.contains("matchEnded"));
}

#[tokio::test]
async fn an_old_key_and_its_streams_last_until_its_grace_has_passed() {
    let SharedServer { server, key: old, .. } = SharedServer::with(&[]).await;
    let id = server.try_create(&old, order(&["reserved"; 2])).await.unwrap().match_id;
    let new = keys(&server, &["rotate", "app", "--grace=1h"]);
    server.view(&new, &id).await;
    let listed = keys(&server, &["list"]);
    let own = listed.lines().filter(|line| line.contains("active   app"));
    assert!(own.map(|line| line.contains("  (until 2")).eq([true, false]), "{listed}");
    let mut updates = server.watch(&old, &id, 0).await.unwrap();

    // A later rotation can shorten a grace.
    let newest = keys(&server, &["rotate", "app", "--grace=1s"]);
    let ended = eventually("the watch ending", async || updates.message().await.err()).await;
    assert_eq!(reason::<()>(Err(ended)), "BAD_CREDENTIALS");
    for key in [old, new] {
        assert_eq!(reason(server.try_view(&key, &id).await), "BAD_CREDENTIALS");
    }
    server.view(&newest, &id).await;
}

#[tokio::test]
async fn revoking_a_key_ends_its_streams_even_unread_and_no_others() {
    let shared = SharedServer::with(&[]).await;
    let SharedServer { server, key, other_key } = &shared;
    let listed = proto::CreateMatchRequest { listed: true, ..order(&["reserved"; 2]) };
    let tickets = server.try_create(key, listed).await.unwrap();
    let mut watch = server.watch(key, &tickets.match_id, 0).await.unwrap();
    let mut others = server.watch(other_key, &tickets.match_id, 0).await.unwrap();
    let mut env = Env::open(server, key).await.unwrap();
    let arena = crate::arena::request(&["search:100000"; 2], 1_000_000);
    let mut arena = crate::arena::start(server, key, arena).await.unwrap();
    shared.until("three open streams", |usage| (usage.streams, usage.jobs) == (1, 2)).await;

    keys(server, &["revoke", "app"]);
    shared.until_idle("the streams and their work ending").await;
    for ended in [
        eventually("the watch's end", async || watch.message().await.err()).await,
        eventually("the arena's end", async || arena.message().await.err()).await,
        eventually("the environment's end", async || env.answers.message().await.err()).await,
    ] {
        assert_eq!(reason::<()>(Err(ended)), "BAD_CREDENTIALS");
    }
    server.abort(&tickets.host_token, &tickets.match_id).await.unwrap();
    while !others.message().await.unwrap().unwrap().ended {}
}
