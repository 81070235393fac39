//! Training environments, over the stream. What the arrays hold is tested in `src/env`.

use backnine::proto::env_service_client::EnvServiceClient;
use backnine::proto::run_env_request::Kind;
use backnine::proto::run_env_response::Kind as Answer;
use backnine::proto::{self, EnvBatch, EnvReset, ErrorReason};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use crate::calls::{by, game, order, players, reason};
use crate::rig::{Server, eventually};

pub struct Env {
    requests: mpsc::Sender<proto::RunEnvRequest>,
    pub answers: Streaming<proto::RunEnvResponse>,
}

impl Env {
    pub async fn open(server: &Server, key: &str) -> Result<Env, Status> {
        let (requests, unsent) = mpsc::channel(1);
        let mut client =
            EnvServiceClient::new(server.channel.clone()).max_decoding_message_size(16 << 20);
        let answers = client.run_env(by(key, ReceiverStream::new(unsent))).await?.into_inner();
        Ok(Env { requests, answers })
    }

    async fn send(&self, kind: Option<Kind>) {
        self.requests.send(proto::RunEnvRequest { kind }).await.unwrap();
    }

    pub async fn ask(&mut self, kind: Option<Kind>) -> Answer {
        self.send(kind).await;
        loop {
            if let Some(answer) = self.answers.message().await.unwrap().unwrap().kind {
                return answer;
            }
        }
    }

    pub async fn batch(&mut self, kind: Option<Kind>) -> EnvBatch {
        match self.ask(kind).await {
            Answer::Batch(batch) => batch,
            other => panic!("{other:?}"),
        }
    }

    async fn refusal(&mut self, kind: Option<Kind>) -> ErrorReason {
        match self.ask(kind).await {
            Answer::Refusal(refusal) => refusal.reason(),
            _ => panic!("the request was accepted"),
        }
    }
}

pub fn reset(name: &str, rival: &str, matches: u32) -> Option<Kind> {
    let (rules, players) = (game(name), players(&["reserved", rival]));
    Some(Kind::Reset(EnvReset { rules, players, matches, seed: Some(1), ..Default::default() }))
}

fn step(actions: &[u8]) -> Option<Kind> {
    Some(Kind::Step(proto::EnvStep { actions: actions.into() }))
}

#[tokio::test]
async fn a_refusal_leaves_the_stream_and_its_matches_as_they_were() {
    let server = Server::with(&["--equal-priority"]).await;
    let mut env = Env::open(&server, "").await.unwrap();
    assert_eq!(env.refusal(step(&[0])).await, ErrorReason::InvalidRequest);
    env.batch(reset("play-nine", "greedy", 2)).await;
    for (request, reason) in [
        (None, ErrorReason::InvalidRequest),
        (step(&[0, 8]), ErrorReason::IllegalMove),
        (reset("bridge", "greedy", 1), ErrorReason::GameNotFound),
        (reset("skyjo", "greedy", u32::MAX), ErrorReason::InvalidRequest),
        (reset("skyjo", "search", 1025), ErrorReason::InvalidRequest),
    ] {
        assert_eq!(env.refusal(request).await, reason);
    }
    let after = env.batch(step(&[0, 1])).await;
    env.batch(reset("play-nine", "greedy", 2)).await;
    assert_eq!(env.batch(step(&[0, 1])).await, after);
}

#[tokio::test]
async fn a_large_environment_counts_as_several_jobs_until_it_shrinks_or_ends() {
    let server = Server::with(&["--max-jobs", "2", "--equal-priority"]).await;
    let mut env = Env::open(&server, "").await.unwrap();
    assert_eq!(env.refusal(reset("golf-4", "reserved", 16_385)).await, ErrorReason::LimitReached);
    env.batch(reset("golf-4", "reserved", 8_193)).await;
    assert_eq!(reason(Env::open(&server, "").await), "LIMIT_REACHED");
    env.batch(reset("golf-4", "reserved", 1)).await;
    let _second = Env::open(&server, "").await.unwrap();
    drop(env);
    eventually("room for an environment", async || Env::open(&server, "").await.ok()).await;
}

#[tokio::test]
async fn the_actions_that_matches_remember_count_as_memory_until_a_reset() {
    let server = Server::with(&["--equal-priority"]).await;
    let mut env = Env::open(&server, "").await.unwrap();
    let mut batch = env.batch(reset("play-nine", "reserved", 1000)).await;
    let before = server.metric("memory_bytes");
    for _ in 0..34 {
        let masks = batch.action_masks.chunks(batch.action_masks.len() / 1000);
        let first_legal = |mask: &[u8]| mask.iter().position(|&legal| legal == 1).unwrap() as u8;
        batch = env.batch(step(&Vec::from_iter(masks.map(first_legal)))).await;
    }
    assert!(server.metric("memory_bytes") >= before + 33_000.0);
    env.batch(reset("play-nine", "reserved", 1000)).await;
    let is_back = async || (server.metric("memory_bytes") < before + 16_000.0).then_some(());
    eventually("the memory to be given back", is_back).await;
}

#[tokio::test]
async fn a_live_match_is_played_while_every_training_thread_is_busy() {
    let mut server = Server::start().await;
    let mut env = Env::open(&server, "").await.unwrap();
    // Far more thinking than any machine does in the 60 seconds that a request may run.
    env.send(reset("skyjo", "search:100000", 1024)).await;
    let live = proto::CreateMatchRequest { holes: Some(1), ..order(&["reserved", "search:1"]) };
    let tickets = server.create(live).await;
    server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await;

    assert!(server.terminate().await);
    let ended = loop {
        match env.answers.message().await {
            Ok(Some(heartbeat)) if heartbeat.kind.is_none() => {}
            other => break other,
        }
    };
    assert_eq!(reason(ended), "UNAVAILABLE");
}

#[tokio::test]
async fn a_server_with_keys_asks_for_one_but_not_for_a_layout() {
    let server = Server::with(&["--equal-priority"]).await;
    let key = server.new_key("trainer").await;
    assert_eq!(reason(Env::open(&server, "").await), "BAD_CREDENTIALS");
    let batch = Env::open(&server, &key).await.unwrap().batch(reset("skyjo", "random", 1)).await;

    let mut client = EnvServiceClient::new(server.channel.clone());
    let of = |seats| proto::GetLayoutRequest { rules: game("skyjo"), seats };
    let layout = client.get_layout(of(0)).await.unwrap().into_inner().layout.unwrap();
    assert_eq!(layout.observation_size as usize, batch.observations.len());
    assert_eq!(reason(client.get_layout(of(9)).await), "INVALID_REQUEST");
}
