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

/// The size and kind of a load of seats.
#[derive(Clone, Copy)]
pub(super) struct SeatLoad {
    pub matches: u32,
    pub holes: u32,
    pub spectators: u32,
    pub connections: u32,
    pub ephemeral: bool,
}

impl SeatLoad {
    /// A new match's id, and the token of each seat and spectator.
    pub async fn create(self, channel: &Channel) -> Result<(String, Vec<String>)> {
        let request = proto::CreateMatchRequest {
            ephemeral: self.ephemeral,
            ..create_request([""; 2], self.holes)
        };
        let created = MatchServiceClient::new(channel.clone()).create_match(request).await?;
        let tickets = created.into_inner().tickets.unwrap_or_default();
        let spectators = std::iter::repeat_n(tickets.spectator_token, self.spectators as usize);
        Ok((tickets.match_id, tickets.seat_tokens.into_iter().chain(spectators).collect()))
    }
}

pub(super) async fn run(load: SeatLoad, server: &ServerProcess, meter: &Meter) -> Result<()> {
    let mut channels = Vec::new();
    for _ in 0..load.connections {
        channels.push(server.connect().await?);
    }
    let mut tasks = JoinSet::new();
    for first in (0..2 * load.matches as usize).step_by(2) {
        let seats = [first, first + 1].map(|seat| channels[seat % channels.len()].clone());
        tasks.spawn(play_matches(load, seats, meter.clone()));
    }
    tasks.join_next().await.context("there are no matches")??
}

/// Plays one match after another.
async fn play_matches(load: SeatLoad, seats: [Channel; 2], meter: Meter) -> Result<()> {
    loop {
        let ((match_id, tokens), mut viewers) = (load.create(&seats[0]).await?, JoinSet::new());
        for (token, channel) in tokens.iter().zip(seats.iter().cycle()) {
            let channel = authorize(channel, Some(token))?;
            viewers.spawn(watch_and_play(channel, match_id.clone(), meter.clone()));
        }
        while let Some(end) = viewers.join_next().await {
            end??;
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
        let Some(request) = decision.answer_once(&match_id, &mut answered, &mut dice) else {
            continue;
        };
        let sent = Instant::now();
        client.submit_move(request).await?;
        meter.count_move(sent.elapsed());
    }
    Ok(())
}
