//! The load of a remote bot that plays both seats of every match, on one stream.
//!
//! Answers are not acknowledged, so a move counts once the stream shows its effect: a decision in
//! its match with a later view. Its latency runs from the answer to then.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::meter::Meter;
use super::partial_decision::PartialDecision;
use super::server_process::{ServerProcess, create_request};
use crate::client::authorize;
use crate::game::Dice;
use crate::proto::match_service_client::MatchServiceClient;
use crate::proto::served::{BotDecision, bot_service_client::BotServiceClient};
use crate::proto::{self, outcome::Kind};
use crate::store::random_id;

pub(super) async fn run(
    server: &ServerProcess,
    meter: &Meter,
    matches: u32,
    holes: u32,
) -> Result<()> {
    let (key, name) = (random_id(), format!("bench-{}", random_id()));
    let (requests, queue) = mpsc::unbounded_channel();
    let hello = proto::Hello { name: name.clone(), max_decisions: 4096, ..Default::default() };
    requests.send(proto::PlayRequest { hello: Some(hello), ..Default::default() })?;
    let mut bot = BotServiceClient::new(authorize(&server.channel, Some(&key))?);
    let mut stream = bot.play(UnboundedReceiverStream::new(queue)).await?.into_inner();

    let (mut dice, mut creations) = (Dice::new(0), JoinSet::new());
    // For each match, when each seat's unconfirmed answer was sent.
    let mut answered = HashMap::<String, [Option<Instant>; 2]>::new();
    loop {
        let message = stream.message().await?.context("the bot's stream ended")?;
        if let Some(refusal) = message.refusals.first() {
            bail!("an answer was refused: {}", refusal.message);
        }
        let (now, mut answers) = (Instant::now(), Vec::with_capacity(message.decisions.len()));
        let confirm = |sent: &mut Option<Instant>| {
            sent.take().into_iter().for_each(|sent| meter.count_move(now - sent))
        };
        for BotDecision { match_id, decision, events, .. } in message.decisions {
            let decision = PartialDecision::read(&decision)?;
            let (seats, seat) =
                (answered.entry(match_id.clone()).or_default(), decision.seat as usize % 2);
            meter.count_events(events.len());
            confirm(&mut seats[seat]);
            // At tee-off the other seat's answer may still be on its way.
            if !decision.is_tee_off() {
                confirm(&mut seats[1 - seat]);
            }
            seats[seat] = Some(now);
            answers.push(proto::Answer {
                match_id,
                decision_id: decision.decision_id,
                r#move: decision.random_move(&mut dice),
                note: String::new(),
            });
        }
        if !answers.is_empty() {
            requests.send(proto::PlayRequest { answers, ..Default::default() })?;
        }

        let mut wanted = if message.welcome { matches } else { 0 };
        for outcome in message
            .outcomes
            .iter()
            .filter(|outcome| matches!(outcome.kind, Some(Kind::MatchEnded(_))))
        {
            if let Some(mut seats) = answered.remove(&outcome.match_id) {
                seats.iter_mut().for_each(confirm);
                wanted += 1;
            }
        }
        for _ in 0..wanted {
            let (mut client, request) = (
                MatchServiceClient::new(server.channel.clone()),
                create_request([&name; 2], holes),
            );
            creations.spawn(async move { client.create_match(request).await });
        }
        while let Some(created) = creations.try_join_next() {
            created??;
        }
    }
}
