//! A remote bot whose moves come from a `stdio:` program, one decision at a time.

mod lines;
mod pipes;

use std::collections::{HashMap, VecDeque};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use self::pipes::PipedProcess;
use crate::client::{BotSender, Client};
use crate::proto::{self, PlayRequest, outcome};
use crate::rules::Rules;
use crate::store::random;
use crate::wire;

/// The least time for a program's first answer, which includes its start.
const FIRST_ANSWER: Duration = Duration::from_secs(10);
/// The time for it in a match with no clock.
const FIRST_ANSWER_UNTIMED: Duration = Duration::from_secs(30);

pub(crate) struct StdioBot {
    pub command: String,
    pub hello: proto::Hello,
    /// Whether the program gets a process group of its own.
    pub own_group: bool,
    /// The time for the program's first answer, in place of the usual.
    pub first_answer: Option<Duration>,
}

/// What a [`StdioBot`] reports while it runs.
pub(crate) enum BotNews<'a> {
    Connected,
    /// It has asked to drain, with this many seats.
    Draining(usize),
    Refused(&'a proto::Refusal),
}

/// A decision that waits for the program.
struct OpenDecision {
    match_id: String,
    decision: proto::Decision,
    events: Vec<proto::SeenEvent>,
    rules: Arc<Rules>,
    /// The rules as they were sent, with a seat's first decision.
    new_rules: Option<proto::Rules>,
    /// Why the last answer to it was refused.
    refused: Option<String>,
    arrived: Instant,
}

impl OpenDecision {
    fn time_left(&self) -> Option<Duration> {
        let given = Duration::from_millis(self.decision.time_left_ms?.into());
        Some(given.saturating_sub(self.arrived.elapsed()))
    }

    fn is_for(&self, match_id: &str, seat: u32) -> bool {
        self.match_id == match_id && self.decision.seat() == seat
    }
}

/// What the bot keeps for a seat.
struct Seated {
    rules: Arc<Rules>,
    /// Until the seat's first decision.
    new_rules: Option<proto::Rules>,
}

/// The stream is read while the program thinks, so that no decision in here is stale.
#[derive(Default)]
struct Inbox {
    decisions: Mutex<VecDeque<OpenDecision>>,
    arrival: Notify,
}

impl StdioBot {
    /// Plays until the program fails, or `drain` is cancelled and the bot's matches are over.
    pub async fn run(
        &self,
        client: &Client,
        drain: &CancellationToken,
        on_news: impl Fn(BotNews<'_>),
    ) -> Result<()> {
        let process = PipedProcess::start(&self.command, self.own_group);
        let mut process = process.with_context(|| format!("cannot start `{}`", self.command))?;
        let ((sender, responses), inbox) = (client.play(self.hello.clone()), Inbox::default());
        let read = async {
            let (mut responses, mut seats, mut draining) = (pin!(responses), HashMap::new(), false);
            loop {
                tokio::select! {
                    response = responses.next() => match response {
                        Some(response) => inbox.receive(response?, &mut seats, &sender, &on_news)?,
                        None => return Ok(()),
                    },
                    () = drain.cancelled(), if !draining => {
                        draining = true;
                        sender.send(PlayRequest { drain: true, ..Default::default() });
                        on_news(BotNews::Draining(seats.len()));
                    }
                }
            }
        };
        tokio::select! {
            ended = read => ended,
            failed = self.answer(&mut process, &inbox, &sender) => failed,
        }
    }

    /// Returns only with an error.
    async fn answer(
        &self,
        process: &mut PipedProcess,
        inbox: &Inbox,
        sender: &BotSender,
    ) -> Result<()> {
        loop {
            let open = tokio::select! {
                biased;
                did = process.misbehaves() => return Err(anyhow!("the program {did:#}")),
                open = inbox.next() => open,
            };
            let legal = wire::text::legal_moves(&open.rules, &open.decision);
            let usual =
                open.time_left().map_or(FIRST_ANSWER_UNTIMED, |left| left.max(FIRST_ANSWER));
            let line = process
                .ask(&lines::write(&open, &legal)?, self.first_answer.unwrap_or(usual))
                .await;
            let (match_id, decision_id) = (open.match_id, open.decision.decision_id);
            let (mv, note) =
                line.and_then(|line| lines::read(&line, &open.rules, &legal)).map_err(|did| {
                    anyhow!("at decision {decision_id} in match {match_id}, the program {did:#}")
                })?;
            let answers =
                vec![proto::Answer { match_id, decision_id, r#move: Some(mv.into()), note }];
            sender.send(PlayRequest { answers, ..Default::default() });
        }
    }
}

impl Inbox {
    async fn next(&self) -> OpenDecision {
        loop {
            if let Some(open) = self.decisions.lock().pop_front() {
                return open;
            }
            self.arrival.notified().await;
        }
    }

    fn receive(
        &self,
        response: proto::PlayResponse,
        seats: &mut HashMap<(String, u32), Seated>,
        sender: &BotSender,
        on_news: impl Fn(BotNews<'_>),
    ) -> Result<()> {
        let mut queue = self.decisions.lock();
        if response.welcome {
            seats.clear();
            queue.clear();
            on_news(BotNews::Connected);
        }
        for proto::Seating { match_id, seat, rules: sent, awaited, .. } in response.seatings {
            if awaited {
                let (match_id, nonce) = (match_id.clone(), random::<32>().into());
                let acceptances = vec![proto::Acceptance { match_id, seat, nonce }];
                sender.send(PlayRequest { acceptances, ..Default::default() });
            }
            match wire::rules_from_proto(sent.clone().unwrap_or_default()) {
                Ok(rules) => {
                    seats.insert(
                        (match_id, seat.unwrap_or(0)),
                        Seated { rules: rules.into(), new_rules: sent },
                    );
                }
                // Rules from a newer release must not end the bot's other matches.
                Err(_) => {
                    let declines = vec![proto::Decline { match_id, seat }];
                    sender.send(PlayRequest { declines, ..Default::default() });
                }
            }
        }
        response.refusals.iter().for_each(|refusal| on_news(BotNews::Refused(refusal)));
        for proto::BotDecision { match_id, decision, events, .. } in response.decisions {
            let decision = decision.context("the server sent an empty decision")?;
            let Some(seated) = seats.get_mut(&(match_id.clone(), decision.seat())) else {
                continue;
            };
            let is_its = |it: &&proto::Refusal| {
                it.match_id == match_id && it.decision_id == decision.decision_id
            };
            let refused = response.refusals.iter().find(is_its).map(|it| it.message.clone());
            let (rules, new_rules, arrived) =
                (seated.rules.clone(), seated.new_rules.take(), Instant::now());
            let mut open =
                OpenDecision { match_id, decision, events, rules, new_rules, refused, arrived };
            match queue.iter_mut().find(|it| it.is_for(&open.match_id, open.decision.seat())) {
                // The earlier one timed out. The seat keeps its place, so that none starves.
                Some(earlier) => {
                    open.events.splice(..0, std::mem::take(&mut earlier.events));
                    open.new_rules = open.new_rules.or(earlier.new_rules.take());
                    *earlier = open;
                }
                None => queue.push_back(open),
            }
        }
        for ended in response.outcomes {
            if let Some(outcome::Kind::MatchEnded(_) | outcome::Kind::Unseated(_)) = ended.kind {
                queue.retain(|open| !open.is_for(&ended.match_id, ended.seat()));
                seats.remove(&(ended.match_id, ended.seat.unwrap_or(0)));
            }
        }
        sender.set_has_seats(!seats.is_empty());
        self.arrival.notify_one();
        Ok(())
    }
}
