//! The load of `unary_load`, with each connection's watches and moves on one two-way stream.
//! A move's latency runs from sending it to its acknowledgement.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Channel;

use super::meter::Meter;
use super::partial_decision::PartialDecision;
use super::server_process::ServerProcess;
use super::unary_load::SeatLoad;
use crate::game::Dice;
use crate::proto::play_matches_request::Call;
use crate::proto::served::play_matches_response::Answer;
use crate::proto::served::{WatchMatchResponse, match_service_client::MatchServiceClient};
use crate::proto::{self, PlayMatchesRequest};
use crate::store::random;

/// A seat or a spectator, until its match ends.
struct Watcher {
    match_id: String,
    token: String,
    answered: u32,
    /// Dropped when the match has ended.
    _playing: oneshot::Sender<()>,
}

type Connection = (Channel, mpsc::UnboundedSender<Watcher>);

pub(super) async fn run(load: SeatLoad, server: &ServerProcess, meter: &Meter) -> Result<()> {
    let (mut connections, mut tasks) = (Vec::new(), JoinSet::new());
    for _ in 0..load.connections {
        let (channel, (sender, watchers)) = (server.connect().await?, mpsc::unbounded_channel());
        tasks.spawn(carry(channel.clone(), watchers, meter.clone()));
        connections.push((channel, sender));
    }
    for first in (0..2 * load.matches as usize).step_by(2) {
        let seats = [first, first + 1].map(|seat| connections[seat % connections.len()].clone());
        tasks.spawn(play_matches(load, seats));
    }
    tasks.join_next().await.context("there are no matches")??
}

/// Plays one match after another.
async fn play_matches(load: SeatLoad, seats: [Connection; 2]) -> Result<()> {
    loop {
        let ((match_id, tokens), mut ends) = (load.create(&seats[0].0).await?, Vec::new());
        for (token, (_, stream)) in tokens.into_iter().zip(seats.iter().cycle()) {
            let (_playing, end) = oneshot::channel();
            let watcher = Watcher { match_id: match_id.clone(), token, answered: 0, _playing };
            stream.send(watcher).ok().context("a stream has failed")?;
            ends.push(end);
        }
        futures_util::future::join_all(ends).await;
    }
}

/// Runs one connection's stream.
async fn carry(
    channel: Channel,
    mut arrivals: mpsc::UnboundedReceiver<Watcher>,
    meter: Meter,
) -> Result<()> {
    let (requests, sent) = mpsc::unbounded_channel();
    let mut client = MatchServiceClient::new(channel);
    let mut answers = client.play_matches(UnboundedReceiverStream::new(sent)).await?.into_inner();
    let (mut dice, mut call_id) = (Dice::new(u64::from_le_bytes(random())), 0);
    let mut send = |token: &str, call| {
        call_id += 1;
        let request = PlayMatchesRequest { call_id, token: token.into(), call: Some(call) };
        requests.send(request).ok().context("the stream has ended").map(|()| call_id)
    };
    let (mut watchers, mut moves) = (HashMap::new(), HashMap::<u32, Instant>::new());
    loop {
        let response = tokio::select! {
            biased;
            response = answers.message() => response?.context("the stream has ended")?,
            Some(watcher) = arrivals.recv() => {
                let match_id = watcher.match_id.clone();
                let watch = proto::WatchMatchRequest { match_id, ..Default::default() };
                watchers.insert(send(&watcher.token, Call::Watch(watch))?, watcher);
                continue;
            }
        };
        let id = response.call_id;
        match response.answer.context("an answer is empty")? {
            Answer::Failure(failure) => bail!(failure.message),
            Answer::Moved(_) => {
                meter.count_move(moves.remove(&id).context("no such move was sent")?.elapsed());
            }
            Answer::Update(update) => {
                meter.count_events(update.events.len());
                let watcher = watchers.get_mut(&id).context("no such watch was sent")?;
                if let Some(request) = watcher.next_move(&update, &mut dice)? {
                    moves.insert(send(&watcher.token, Call::Move(request))?, Instant::now());
                }
                if update.ended {
                    watchers.remove(&id);
                }
            }
        }
    }
}

impl Watcher {
    fn next_move(
        &mut self,
        update: &WatchMatchResponse,
        dice: &mut Dice,
    ) -> Result<Option<proto::SubmitMoveRequest>> {
        let decision = PartialDecision::read(&update.decision)?;
        Ok(decision.answer_once(&self.match_id, &mut self.answered, dice))
    }
}
