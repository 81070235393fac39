//! The load of an app: each seat watches its match, and answers each decision with a unary call.
//! A move's latency runs from its call to its acknowledgement.

use std::time::Instant;

use anyhow::{Context, Result};
use tokio::task::JoinSet;
use tonic::transport::Channel;

use super::meter::Meter;
use super::partial_decision::PartialDecision;
use super::server_process::{ServerProcess, create_request};
use crate::client::{AuthChannel, authorize};
use crate::game::Dice;
use crate::proto::{self, served::match_service_client::MatchServiceClient};
use crate::store::random;

#[derive(Clone, Copy)]
pub(super) struct UnaryLoad {
    pub matches: u32,
    pub holes: u32,
    pub spectators: u32,
    pub connections: u32,
}

impl UnaryLoad {
    pub async fn run(self, server: &ServerProcess, meter: &Meter) -> Result<()> {
        let mut channels = Vec::new();
        for _ in 0..self.connections {
            channels.push(server.connect().await?);
        }
        let (mut next, mut tasks) = (channels.iter().cycle().cloned(), JoinSet::new());
        for _ in 0..self.matches {
            let seats = [next.next(), next.next()]
                .map(|channel| channel.unwrap_or_else(|| server.channel.clone()));
            tasks.spawn(self.play_matches(seats, meter.clone()));
        }
        tasks.join_next().await.context("there are no matches")??
    }

    /// Plays one match after another.
    async fn play_matches(self, seats: [Channel; 2], meter: Meter) -> Result<()> {
        loop {
            let created = MatchServiceClient::new(seats[0].clone())
                .create_match(create_request([""; 2], self.holes))
                .await?;
            let tickets = created.into_inner().tickets.unwrap_or_default();
            let spectators =
                std::iter::repeat_n(&tickets.spectator_token, self.spectators as usize);
            let mut viewers = JoinSet::new();
            for (token, channel) in
                tickets.seat_tokens.iter().chain(spectators).zip(seats.iter().cycle())
            {
                viewers.spawn(watch_and_play(
                    authorize(channel, Some(token))?,
                    tickets.match_id.clone(),
                    meter.clone(),
                ));
            }
            while let Some(end) = viewers.join_next().await {
                end??;
            }
        }
    }
}

async fn watch_and_play(channel: AuthChannel, match_id: String, meter: Meter) -> Result<()> {
    let mut client = MatchServiceClient::new(channel);
    let watch = proto::WatchMatchRequest { match_id: match_id.clone(), ..Default::default() };
    let mut updates = client.watch_match(watch).await?.into_inner();
    let (mut dice, mut answered) = (Dice::new(u64::from_le_bytes(random())), 0);
    while let Some(update) = updates.message().await? {
        meter.count_events(update.events.len());
        let decision = PartialDecision::read(&update.decision)?;
        if decision.decision_id <= answered {
            continue;
        }
        answered = decision.decision_id;
        let request = proto::SubmitMoveRequest {
            match_id: match_id.clone(),
            request_id: answered.to_string(),
            decision_id: answered,
            r#move: decision.random_move(&mut dice),
            brief: true,
            ..Default::default()
        };
        let sent = Instant::now();
        client.submit_move(request).await?;
        meter.count_move(sent.elapsed());
    }
    Ok(())
}
