//! Background load that would take every core if it could: an arena, reviews and an environment.

use anyhow::{Context, Result};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Channel;

use super::server_process::{ServerProcess, create_request, play_nine_rules};
use crate::proto::arena_service_client::ArenaServiceClient;
use crate::proto::env_service_client::EnvServiceClient;
use crate::proto::match_service_client::MatchServiceClient;
use crate::proto::replay_service_client::ReplayServiceClient;
use crate::proto::{self, ErrorReason, run_env_request, run_env_response};

pub(super) async fn run(server: &ServerProcess) -> Result<()> {
    let channel = server.connect().await?;
    tokio::try_join!(arenas(channel.clone()), reviews(channel.clone()), environment(channel))
        .map(drop)
}

async fn arenas(channel: Channel) -> Result<()> {
    loop {
        let request = proto::RunArenaRequest {
            rules: play_nine_rules(),
            bots: vec!["search".into(), "expert".into()],
            matches: 100_000,
            ..Default::default()
        };
        let mut reports =
            ArenaServiceClient::new(channel.clone()).run_arena(request).await?.into_inner();
        while reports.message().await?.is_some() {}
    }
}

async fn reviews(channel: Channel) -> Result<()> {
    let (mut matches, request) = (
        MatchServiceClient::new(channel.clone()),
        proto::CreateMatchRequest { listed: true, ..create_request(["greedy"; 2], 9) },
    );
    let match_id =
        matches.create_match(request).await?.into_inner().tickets.unwrap_or_default().match_id;
    let mut updates = matches
        .watch_match(proto::WatchMatchRequest { match_id: match_id.clone(), ..Default::default() })
        .await?
        .into_inner();
    while updates.message().await?.is_some() {}
    let log = Some(proto::LogSource { source: Some(proto::log_source::Source::MatchId(match_id)) });
    loop {
        ReplayServiceClient::new(channel.clone())
            .review_match(proto::ReviewMatchRequest { log: log.clone(), seat: None })
            .await?;
    }
}

/// Resets again and again, which deals and observes every match, and needs no policy here.
async fn environment(channel: Channel) -> Result<()> {
    let (requests, queue) = mpsc::unbounded_channel();
    let mut answers = EnvServiceClient::new(channel)
        .run_env(UnboundedReceiverStream::new(queue))
        .await?
        .into_inner();
    let reset = proto::EnvReset {
        rules: play_nine_rules(),
        players: create_request(["", "expert"], 1).players,
        matches: 512,
        ..Default::default()
    };
    loop {
        requests.send(proto::RunEnvRequest {
            kind: Some(run_env_request::Kind::Reset(reset.clone())),
        })?;
        // An environment that is starved of time is refused, which is just what should happen.
        if let Some(run_env_response::Kind::Refusal(refusal)) =
            answers.message().await?.context("the environment ended")?.kind
        {
            anyhow::ensure!(
                refusal.reason() == ErrorReason::LimitReached,
                "the environment was refused: {}",
                refusal.message
            );
        }
    }
}
