//! One account's limits on memory, disk, time and connections, and that they touch no other.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use backnine::proto::arena_service_client::ArenaServiceClient;
use backnine::proto::{self, EndReason};
use futures_util::future::join_all;
use tonic::Code;

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::replays::{fork_order, stored};
use crate::rig::{Server, eventually, fresh_id};
use crate::usage::{SharedServer, assert_at_limit};

const MIB: usize = 1 << 20;

/// Begins an import of this many bytes over gRPC-Web, and sends none of them.
fn begin_upload(server: &Server, key: Option<&str>, bytes: usize) -> TcpStream {
    let mut socket = TcpStream::connect(&server.address).unwrap();
    let bearer = key.map(|key| format!("authorization: Bearer {key}\r\n")).unwrap_or_default();
    let head = format!(
        "POST /backnine.v1.ReplayService/ImportLog HTTP/1.1\r\nhost: localhost\r\n{bearer}\
         content-type: application/grpc-web+proto\r\ncontent-length: {}\r\n\r\n\0",
        bytes + 5
    );
    socket.write_all(&[head.as_bytes(), &(bytes as u32).to_be_bytes()].concat()).unwrap();
    socket
}

/// What the server sends before it closes a connection.
fn rest_of(mut socket: TcpStream) -> String {
    let mut said = Vec::new();
    socket.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
    socket.read_to_end(&mut said).unwrap();
    String::from_utf8_lossy(&said).into()
}

#[tokio::test]
async fn half_sent_requests_fill_only_their_accounts_memory_and_it_can_still_move() {
    let shared = SharedServer::with(&["--max-memory=64MiB"]).await;
    let SharedServer { server, key, other_key } = &shared;
    let finished = shared.finished(other_key, order(&["greedy"; 2])).await;
    let mut file = server.export(other_key, &finished.match_id).await.into_bytes();
    file.resize(MIB, b'\n');
    let import = async |key| {
        let request = proto::ImportLogRequest {
            request_id: fresh_id(),
            file: file.clone(),
            ..Default::default()
        };
        server.replays().import_log(by(key, request)).await
    };

    let uploads: Vec<_> = (0..4).map(|_| begin_upload(server, Some(key), MIB)).collect();
    shared.until("the uploads being counted", |usage| usage.memory > 11 * MIB).await;
    assert!(shared.metrics(["memory_bytes".into()])[0] > (11 * MIB) as f64);
    assert_at_limit(import(key).await.unwrap_err(), "--max-memory");
    import(other_key).await.unwrap();
    shared.finished(key, order(&["reserved", "greedy"])).await;

    drop(uploads);
    shared.until("the uploads being forgotten", |usage| usage.memory < MIB).await;
    import(key).await.unwrap();
}

#[tokio::test]
async fn a_large_request_with_no_key_is_refused_before_it_is_read() {
    let shared = SharedServer::with(&[]).await;
    let said = rest_of(begin_upload(&shared.server, None, 16 * MIB));
    assert!(said.contains("BAD_CREDENTIALS"), "{said}");
}

#[tokio::test]
async fn ephemeral_matches_expire_when_they_outgrow_their_accounts_memory() {
    let shared = SharedServer::with(&["--max-memory=8MiB"]).await;
    let (server, key) = (&shared.server, &shared.key);
    let endless = || proto::CreateMatchRequest {
        ephemeral: true,
        holes: Some(1000),
        ..order(&["greedy"; 4])
    };
    let created = join_all((0..100).map(|_| server.try_create(key, endless()))).await;
    assert!(created.iter().flatten().count() > 50);
    // Its share is 2 MiB, and one match that is played to its end takes that much.
    let is_empty = |usage: crate::usage::Usage| {
        assert!(usage.memory < 3 * MIB, "{usage:?}");
        usage.memory < 3 * MIB / 2 && shared.metrics(["matches_live".into()]) == [0.0]
    };
    shared.until("the matches ending and leaving memory", is_empty).await;
    shared.serves_the_other_account().await;
}

#[tokio::test]
async fn an_account_at_its_stored_bytes_creates_nothing_until_it_deletes_something() {
    let shared = SharedServer::with(&["--max-stored-per-key=64KiB"]).await;
    let (server, key) = (&shared.server, &shared.key);
    Bot::welcomed(server, key, hello("mine")).await.unwrap();
    let endless = proto::CreateMatchRequest { holes: Some(1000), ..order(&["greedy"; 4]) };
    let id = server.try_create(key, endless).await.unwrap().match_id;
    assert_eq!(ending(&server.play_out(key, &id).await).reason(), EndReason::Expired);
    let usage = shared.until("the match being counted", |usage| usage.stored > 64 << 10).await;
    assert!(usage.stored < MIB / 2, "{usage:?}");

    let fork =
        server.replays().fork_match(by(key, fork_order(stored(&id), 9, &["reserved"; 4]))).await;
    let longer = proto::Hello { games: vec!["golf-4".into(); 256], ..hello("mine") };
    for refused in [
        server.try_create(key, order(&["reserved"; 2])).await.err(),
        fork.err(),
        Bot::welcomed(server, key, hello("another")).await.err(),
        Bot::welcomed(server, key, longer).await.err(),
    ] {
        assert_at_limit(refused.unwrap(), "--max-stored-per-key");
    }
    Bot::welcomed(server, key, hello("mine")).await.unwrap();
    shared.serves_the_other_account().await;

    server
        .matches()
        .delete_match(by(key, proto::DeleteMatchRequest { match_id: id }))
        .await
        .unwrap();
    eventually("room for a match", async || {
        server.try_create(key, order(&["reserved"; 2])).await.ok()
    })
    .await;
}

#[tokio::test]
async fn work_stops_at_its_grpc_timeout_though_its_caller_stays() {
    let shared = SharedServer::with(&[]).await;
    let mut request = by(&shared.key, crate::arena::request(&["search"; 2], 1_000_000));
    // Tonic's client watches a timeout only until the response's headers have come.
    request.set_timeout(Duration::from_secs(2));
    let mut arenas = ArenaServiceClient::new(shared.server.channel.clone());
    let mut updates = arenas.run_arena(request).await.unwrap().into_inner();
    let ended = eventually("the arena ending", async || updates.message().await.err()).await;
    assert_eq!(ended.code(), Code::DeadlineExceeded);
    assert!(shared.until_idle("the work stopping").await.job_seconds > 0.0);
}

#[tokio::test]
async fn a_request_that_is_still_being_sent_ends_at_its_grpc_timeout() {
    let server = Server::start().await;
    let mut socket = TcpStream::connect(&server.address).unwrap();
    let head = "POST /backnine.v1.GameService/ListGames HTTP/1.1\r\nhost: localhost\r\n\
                content-type: application/grpc-web\r\ngrpc-timeout: 50m\r\ncontent-length: 5\r\n\r\n";
    socket.write_all(head.as_bytes()).unwrap();
    let said = rest_of(socket);
    assert!(said.contains("grpc-status: 4"), "{said}");
}

#[tokio::test]
async fn calls_that_arrive_together_for_a_cold_match_load_it_once() {
    let mut server = Server::start().await;
    let tickets =
        server.create(proto::CreateMatchRequest { holes: Some(30), ..order(&["greedy"; 2]) }).await;
    server.play_out(&tickets.host_token, &tickets.match_id).await;
    server.restart();
    join_all((0..100).map(|_| server.view(&tickets.host_token, &tickets.match_id))).await;
    assert_eq!(server.metric("matches_loaded_total"), 1.0);
}

#[tokio::test]
async fn at_the_limit_on_connections_whoever_has_the_most_loses_the_oldest() {
    // Half of this memory is 170 connections.
    let shared = SharedServer::with(&["--max-memory=8MiB"]).await;
    let (server, key) = (&shared.server, &shared.key);
    let id = server.try_create(key, order(&["reserved"; 2])).await.unwrap().match_id;
    let mut updates = server.watch(key, &id, 0).await.unwrap();

    let mut silent: Vec<_> =
        (0..200).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    assert_eq!(server.get("/healthz").0, 200);
    silent.drain(..30).for_each(|socket| assert_eq!(rest_of(socket), ""));
    server.abort(key, &id).await.unwrap();
    while !updates.message().await.unwrap().unwrap().ended {}
}

#[tokio::test]
async fn a_stream_counts_the_buffers_that_its_longest_messages_leave() {
    let shared = SharedServer::with(&[]).await;
    let (server, key) = (&shared.server, &shared.key);
    let mut bot = Bot::welcomed(server, key, hello("mine")).await.unwrap();
    let before = shared.usage().memory;
    let answers = vec![proto::Answer { note: "n".repeat(MIB), ..Default::default() }];
    bot.requests.send(proto::PlayRequest { answers, ..Default::default() }).unwrap();
    bot.refusal().await;
    shared
        .until("one copy being left", |usage| {
            (MIB..2 * MIB).contains(&(usage.memory + 9000 - before))
        })
        .await;
}
