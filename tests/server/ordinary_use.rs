//! A public server's default limits leave room for the largest ordinary uses. These are slow
//! unless optimised, so `.ci/release` runs them.

use backnine::proto::run_env_request::Kind;
use backnine::proto::{self, RunArenaRequest};
use futures_util::{StreamExt, stream};
use tonic::transport::Endpoint;

use crate::calls::*;
use crate::environments::{Env, reset};
use crate::rig::fresh_id;
use crate::usage::{SharedServer, assert_at_limit};

#[tokio::test]
#[ignore = "slow"]
async fn a_key_has_ten_thousand_live_matches_and_twelve_and_a_half_thousand_watches() {
    let mut shared = SharedServer::with(&[]).await;
    let (server, key) = (&shared.server, &shared.key.clone());
    let nine_holes = || proto::CreateMatchRequest { holes: None, ..order(&["reserved"; 2]) };
    let create = async |_| server.try_create(key, nine_holes()).await.unwrap();
    let matches: Vec<_> = stream::iter(0..10_000).map(create).buffer_unordered(64).collect().await;
    let mut watches = Vec::new();
    // A connection carries 10,000 calls.
    for some in [&matches[..6250], &matches[3750..]] {
        let address = format!("http://{}", shared.server.address);
        shared.server.channel = Endpoint::from_shared(address).unwrap().connect_lazy();
        let watch = async |tickets: &proto::Tickets| {
            let mut updates = shared.server.watch(key, &tickets.match_id, 0).await.unwrap();
            updates.message().await.unwrap();
            updates
        };
        watches
            .extend(stream::iter(some).map(watch).buffer_unordered(64).collect::<Vec<_>>().await);
    }
    let (server, last) = (&shared.server, &matches[9999]);

    assert_at_limit(server.watch(key, &last.match_id, 0).await.unwrap_err(), "--max-streams");
    server.submit(&last.seat_tokens[0], move_request(&last.match_id, 1, flip(0))).await.unwrap();
    shared.serves_the_other_account().await;
}

#[tokio::test]
#[ignore = "slow"]
async fn the_largest_environment_is_stepped_and_exported() {
    let shared = SharedServer::with(&[]).await;
    let mut env = Env::open(&shared.server, &shared.key).await.unwrap();
    let batch = env.batch(reset("play-nine", "greedy", 65_536)).await;
    let masks = batch.action_masks.chunks(batch.action_masks.len() / 65_536);
    let actions =
        masks.map(|mask| mask.iter().position(|&legal| legal == 1).unwrap() as u8).collect();
    assert_eq!(env.batch(Some(Kind::Step(proto::EnvStep { actions }))).await.seats.len(), 65_536);
    let export = proto::EnvExport { match_index: Some(0), running: true };
    let answer = env.ask(Some(Kind::Export(export))).await;
    assert!(matches!(answer, proto::run_env_response::Kind::Log(_)), "{answer:?}");
}

#[tokio::test]
#[ignore = "slow"]
async fn a_log_of_nearly_sixteen_mebibytes_is_imported() {
    let shared = SharedServer::with(&[]).await;
    let (server, key) = (&shared.server, &shared.key);
    let practice = Some(proto::Practice { seed: Some(1), ..Default::default() });
    let rules = toml("extends = 'play-nine'\nname = 'wide'\nseats.max = 8");
    let long =
        proto::CreateMatchRequest { rules, holes: Some(1000), practice, ..order(&["greedy"; 8]) };
    let mut file =
        server.export(key, &shared.finished(key, long).await.match_id).await.into_bytes();
    assert!((12 << 20..16 << 20).contains(&file.len()), "{}", file.len());
    file.resize((16 << 20) - 1024, b'\n');
    let request = proto::ImportLogRequest { request_id: fresh_id(), file, ..Default::default() };
    server.replays().import_log(by(key, request)).await.unwrap();
}

#[tokio::test]
#[ignore = "slow"]
async fn a_key_runs_several_arenas_with_logs_at_once() {
    let shared = SharedServer::with(&[]).await;
    let run = async |_| {
        let request = crate::arena::request(&["greedy", "random", "greedy", "random"], 200);
        let request = RunArenaRequest { logs: true, holes: None, ..request };
        let updates = crate::arena::start(&shared.server, &shared.key, request).await.unwrap();
        updates.fold(0, async |logs, update| logs + update.unwrap().logs.len()).await
    };
    assert_eq!(futures_util::future::join_all((0..16).map(run)).await, [200; 16]);
}
