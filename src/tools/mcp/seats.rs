//! The seats that an assistant has: taking them, showing their tables, and moving.

use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::StreamExt;
use parking_lot::Mutex;

use super::game_source;
use super::requests::{CreateMatch, GetTable, JoinMatch, MakeMove};
use crate::client::Client;
use crate::game::{Match, Move};
use crate::proto::{self, MatchState, PlayerKind};
use crate::store::{random, random_id};
use crate::text::{Line, Narrator, parse_move};
use crate::wire;

const DEFAULT_NAME: &str = "assistant";
/// How long a call waits for the seat's turn, which is well within an assistant's own timeout.
const WAIT: Duration = Duration::from_secs(20);
const WIDTH: usize = 80;

pub(super) struct AssistantSeats {
    /// It sends the key, and so never reads a running match.
    client: Client,
    /// By match.
    held: Mutex<HashMap<String, HeldSeat>>,
    latest: Mutex<Option<String>>,
}

#[derive(Clone)]
struct HeldSeat {
    match_id: String,
    /// It sends the seat's token.
    client: Client,
    seat: u32,
    /// The last event before the seat's latest move.
    moved_after: u32,
    /// The decision that the assistant was last shown. A move answers no other.
    shown: Option<u32>,
}

impl AssistantSeats {
    pub fn new(client: Client) -> AssistantSeats {
        AssistantSeats { client, held: Mutex::default(), latest: Mutex::default() }
    }

    pub async fn create(&self, new: CreateMatch) -> Result<String> {
        let opponent = |name: String| match &*name.to_lowercase() {
            "open" => wire::player(PlayerKind::Open, ""),
            _ => wire::player(PlayerKind::Bot, name),
        };
        let own = wire::player(PlayerKind::Reserved, new.name.unwrap_or(DEFAULT_NAME.into()));
        let opponents = new.opponents.unwrap_or(vec!["greedy".into()]).into_iter().map(opponent);
        let request = proto::CreateMatchRequest {
            request_id: random_id(),
            rules: Some(game_source(new.game)),
            players: [own].into_iter().chain(opponents).collect(),
            holes: new.holes,
            practice: new
                .seed
                .map(|seed| proto::Practice { seed: Some(seed), ..Default::default() }),
            ..Default::default()
        };
        let create = async || self.client.matches().create_match(request.clone()).await;
        let tickets = self.client.call(create).await?.tickets.unwrap_or_default();
        let token = tickets.seat_tokens.first().context("the server gave no token")?;
        self.sit(tickets.match_id, token, 0).await
    }

    pub async fn join(&self, JoinMatch { match_id, token, name }: JoinMatch) -> Result<String> {
        let request = proto::JoinMatchRequest {
            match_id: match_id.clone(),
            request_id: random_id(),
            // A seat that has a token has a name too.
            name: name.unwrap_or(if token.is_some() { "" } else { DEFAULT_NAME }.into()),
            nonce: random::<16>().into(),
            ..Default::default()
        };
        let client = self.client.with_token(token.as_deref())?;
        let joined =
            client.call(async || client.matches().join_match(request.clone()).await).await?;
        self.sit(match_id, &joined.seat_token, joined.seat()).await
    }

    pub async fn table(&self, request: GetTable) -> Result<String> {
        self.show(self.seat(request.match_id)?, WAIT).await
    }

    pub async fn make_move(&self, request: MakeMove) -> Result<String> {
        let mut held = self.seat(request.match_id)?;
        let (now, setup) = held.view().await?;
        ensure!(now.r#match.unwrap_or_default().state() != MatchState::Ended, "the match is over");
        let decision = now.decision.context("it is not your turn; get_table waits for it")?;
        ensure!(
            held.shown == Some(decision.decision_id),
            "the table has changed since you saw it; look again with get_table"
        );
        let legal = wire::text::legal_moves(setup.rules(), &decision);
        let listed = || Vec::from_iter(legal.iter().map(Move::to_string)).join(", ");
        let refuse = |why: &dyn std::fmt::Display| anyhow!("{why}\nLegal moves: {}", listed());
        let mv = parse_move(setup.rules(), &request.r#move, &legal).map_err(|why| refuse(&why))?;
        let submit = proto::SubmitMoveRequest {
            match_id: held.match_id.clone(),
            request_id: random_id(),
            decision_id: decision.decision_id,
            r#move: Some(mv.into()),
            note: request.note.unwrap_or_default(),
            brief: true,
            ..Default::default()
        };
        let submitted = held.client.call(async || {
            held.client.for_match(&held.match_id).matches().submit_move(submit.clone()).await
        });
        submitted.await.map_err(|why| refuse(&why))?;
        held.moved_after = now.view.unwrap_or_default().seq;
        self.show(held, WAIT).await
    }

    /// A match's log, and the assistant's seat in it if it has one.
    pub async fn log(&self, match_id: Option<String>) -> Result<(Vec<u8>, Option<u32>)> {
        let (client, match_id, seat) = match (self.seat(match_id.clone()), match_id) {
            (Ok(held), _) => (held.client, held.match_id, Some(held.seat)),
            (Err(_), Some(match_id)) => (self.client.clone(), match_id, None),
            (Err(error), None) => return Err(error),
        };
        Ok((client.export_log(&match_id).await?, seat))
    }

    async fn sit(&self, match_id: String, token: &str, seat: u32) -> Result<String> {
        ensure!(!token.is_empty(), "the server gave no token");
        let client = self.client.with_token(Some(token))?;
        let held =
            HeldSeat { match_id: match_id.clone(), client, seat, moved_after: 0, shown: None };
        self.held.lock().insert(match_id.clone(), held.clone());
        *self.latest.lock() = Some(match_id.clone());
        let waits = held.view().await?.0.r#match.unwrap_or_default().state() == MatchState::Waiting;
        // Nobody can join until the assistant has passed the id on.
        let table = self.show(held, if waits { Duration::ZERO } else { WAIT }).await?;
        Ok(format!("Match {match_id}\n{table}"))
    }

    fn seat(&self, match_id: Option<String>) -> Result<HeldSeat> {
        let match_id = match_id.or_else(|| self.latest.lock().clone());
        let held = match_id.and_then(|id| self.held.lock().get(&id).cloned());
        held.context("you have no seat in that match; take one with new_match or join_match")
    }

    /// The table at the seat's next decision or the end, or else as it is after the wait.
    async fn show(&self, mut held: HeldSeat, wait: Duration) -> Result<String> {
        let mut updates = pin!(held.client.watch(&held.match_id, held.moved_after));
        let (mut events, mut latest) = (Vec::new(), proto::WatchMatchResponse::default());
        let deadline = tokio::time::Instant::now() + wait;
        while latest.decision.is_none() && !latest.ended {
            let next = match latest.view {
                None => updates.next().await,
                Some(_) => tokio::time::timeout_at(deadline, updates.next()).await.ok().flatten(),
            };
            let Some(update) = next else { break };
            latest = update?;
            events.append(&mut latest.events);
        }
        let (now, setup) = held.view().await?;
        let narrator =
            wire::text::narrator(setup.rules(), &now.r#match.unwrap_or_default().players);
        let text = describe(&narrator, &setup, &events, &latest, &now.scorecard)?;
        held.shown = latest.decision.map(|decision| decision.decision_id);
        self.held.lock().insert(held.match_id.clone(), held);
        Ok(text)
    }
}

impl HeldSeat {
    /// Also gives the match's rules and seats, as a match that is never dealt.
    async fn view(&self) -> Result<(proto::GetViewResponse, Match)> {
        let request =
            proto::GetViewRequest { match_id: self.match_id.clone(), ..Default::default() };
        let now = self
            .client
            .call(async || self.client.matches().get_view(request.clone()).await)
            .await?;
        let info = now.r#match.clone().unwrap_or_default();
        let rules = wire::rules_from_proto(info.rules.unwrap_or_default())?;
        Ok((now, Match::new(rules.into(), info.players.len())?))
    }
}

fn describe(
    narrator: &Narrator,
    setup: &Match,
    events: &[proto::SeenEvent],
    latest: &proto::WatchMatchResponse,
    scorecard: &[proto::HoleScored],
) -> Result<String> {
    let view = latest.view.as_ref().context("the server sent no table")?;
    let legal = latest.decision.iter().flat_map(|it| wire::text::legal_moves(setup.rules(), it));
    let text = wire::text::decision_text(narrator, setup, events, view, &Vec::from_iter(legal))?;
    Ok(match &latest.decision {
        Some(decision) => match decision.time_left_ms {
            Some(ms) => format!("{text}\nYou have {} s.", ms / 1000),
            None => text,
        },
        None if latest.ended => {
            let scores = narrator.scorecard(&wire::text::hole_scores(setup, scorecard)?, WIDTH);
            format!("{text}\n{}\nThe match is over.", Line::join(&scores))
        }
        None => format!("{text}\nIt is not your turn. Call get_table to wait for it."),
    })
}
