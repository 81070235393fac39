//! The load of an app: each seat watches its match, and answers each decision with a unary call.
//! A move's latency runs from its call to its acknowledgement.

use std::time::Instant;

use anyhow::{Context, Result};
use tokio::task::JoinSet;
use tonic::transport::Channel;

use super::glance::Glance;
use super::meter::Meter;
use super::subject::{Subject, order};
use crate::cli::link::{self, Line};
use crate::game::Dice;
use crate::proto::{self, served::match_service_client::MatchServiceClient};
use crate::store::random;

#[derive(Clone, Copy)]
pub(super) struct Load {
    pub matches: u32,
    pub holes: u32,
    pub spectators: u32,
    pub connections: u32,
}

impl Load {
    pub async fn run(self, subject: &Subject, meter: &Meter) -> Result<()> {
        let mut channels = Vec::new();
        for _ in 0..self.connections {
            channels.push(subject.connect().await?);
        }
        let (mut next, mut tables) = (channels.iter().cycle().cloned(), JoinSet::new());
        for _ in 0..self.matches {
            let seats = [next.next(), next.next()]
                .map(|channel| channel.unwrap_or_else(|| subject.channel.clone()));
            tables.spawn(self.table(seats, meter.clone()));
        }
        tables.join_next().await.context("there are no matches")??
    }

    /// Plays one match after another.
    async fn table(self, seats: [Channel; 2], meter: Meter) -> Result<()> {
        loop {
            let created = MatchServiceClient::new(seats[0].clone())
                .create_match(order([""; 2], self.holes))
                .await?;
            let tickets = created.into_inner().tickets.unwrap_or_default();
            let spectators =
                std::iter::repeat_n(&tickets.spectator_token, self.spectators as usize);
            let mut viewers = JoinSet::new();
            for (token, channel) in
                tickets.seat_tokens.iter().chain(spectators).zip(seats.iter().cycle())
            {
                viewers.spawn(follow(
                    link::line(channel, Some(token))?,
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

async fn follow(line: Line, match_id: String, meter: Meter) -> Result<()> {
    let mut client = MatchServiceClient::new(line);
    let watch = proto::WatchMatchRequest { match_id: match_id.clone(), ..Default::default() };
    let mut updates = client.watch_match(watch).await?.into_inner();
    let (mut dice, mut answered) = (Dice::new(u64::from_le_bytes(random())), 0);
    while let Some(update) = updates.message().await? {
        meter.saw(update.events.len());
        let decision = Glance::at(&update.decision)?;
        if decision.decision_id <= answered {
            continue;
        }
        answered = decision.decision_id;
        let request = proto::SubmitMoveRequest {
            match_id: match_id.clone(),
            request_id: answered.to_string(),
            decision_id: answered,
            r#move: decision.any_move(&mut dice),
            brief: true,
            ..Default::default()
        };
        let sent = Instant::now();
        client.submit_move(request).await?;
        meter.moved(sent.elapsed());
    }
    Ok(())
}
