//! Putting chosen decisions to a remote bot, through a BotService that says only what it is told.

mod service;

use std::collections::HashSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};

use self::service::{Call, Listener, Traffic};
use super::program::{self, Invitation, Output, Program};
use crate::game::{Match, Move, Viewer};
use crate::host::limits::{DECISION_EVENTS, SHORTEST_KEY};
use crate::proto::{self, served};
use crate::rules::Seat;
use crate::store::random_id;
use crate::{env, host, wire};

/// What a program is told to call itself.
const NAME: &str = "cmd";
/// How often the program is checked for life.
const PULSE: Duration = Duration::from_millis(25);

/// One bot, and the line to it.
pub(super) struct Interview {
    // The program is dropped first, so that it does not complain of a lost server.
    program: Option<Program>,
    listener: Listener,
    /// The key that a program was given. A bot that dials in by itself may have any.
    key: Option<String>,
    call: Option<Call>,
    hello: proto::Hello,
    /// The seats that the present call has been told of.
    seated: HashSet<(String, Seat)>,
}

/// What came of listening.
pub(super) enum Heard {
    /// The bot opened a stream, and was welcomed. It knows of no seat.
    Hello,
    Message(proto::PlayRequest),
    HungUp,
    Silence,
}

/// A bot's answer.
pub(super) struct Reply {
    /// A legal move, or why the answer is none.
    pub mv: Result<Move, String>,
    pub note: String,
}

/// A decision, and the match that it is in.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub header: &'a proto::LogHeader,
    pub game: &'a Match,
    pub seat: Seat,
    /// Every event so far.
    pub events: &'a [proto::Event],
}

impl Interview {
    /// Starts a program on this terminal, for a person who may stop it in a debugger.
    pub fn attached(command: impl AsRef<str>) -> anyhow::Result<Interview> {
        Interview::start(command.as_ref(), Output::Attached)
    }

    /// Starts a program, and does not wait for it.
    pub fn start(command: &str, output: Output) -> anyhow::Result<Interview> {
        let mut interview = Interview::listen((Ipv4Addr::LOCALHOST, 0).into())?;
        let server = format!("http://{}", interview.address());
        let invitation = Invitation { server, key: random_id(), name: NAME.into() };
        interview.program = Some(Program::start(command, &invitation, output)?);
        interview.key = Some(invitation.key);
        Ok(interview)
    }

    /// Takes whichever bot dials in.
    pub fn listen(address: SocketAddr) -> anyhow::Result<Interview> {
        let listener =
            Listener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        let (hello, seated) = Default::default();
        Ok(Interview { program: None, listener, key: None, call: None, hello, seated })
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// What the bot last said of itself.
    pub fn hello(&self) -> &proto::Hello {
        &self.hello
    }

    /// Puts a decision to the bot, and waits for as long as its program runs. `events` are those
    /// that gave `game`.
    pub fn ask(
        &mut self,
        header: &proto::LogHeader,
        game: &Match,
        seat: Seat,
        events: &[proto::Event],
    ) -> anyhow::Result<Reply> {
        let question = Question { header, game, seat, events };
        let own = |event: &proto::Event| wire::mover(event) == Some(seat.into());
        let since = events.iter().rposition(own).unwrap_or(0);
        let mut unasked = self.call.is_some();
        loop {
            if std::mem::take(&mut unasked) {
                let mut response = served::PlayResponse::default();
                self.add_decision(&mut response, question, since, None);
                self.send(response);
            }
            match self.hear(Duration::MAX)? {
                Heard::Hello => unasked = true,
                Heard::Message(request) => {
                    if let Some(answer) =
                        request.answers.iter().find(|a| question.is_answered_by(a))
                    {
                        return Ok(question.judge(answer));
                    }
                }
                Heard::HungUp | Heard::Silence => {}
            }
        }
    }

    /// Adds a seating to a message, unless this stream has had it.
    pub fn add_seating(&mut self, to: &mut served::PlayResponse, question: Question<'_>) {
        let Question { header, seat, .. } = question;
        if self.seated.insert((header.match_id.clone(), seat)) {
            to.seatings.push(proto::Seating {
                match_id: header.match_id.clone(),
                seat: Some(seat.into()),
                rules: header.rules.clone(),
                commitment: header.commitment.clone(),
                awaited: false,
            });
        }
    }

    /// Adds a decision to a message, with the events from the index `since` on.
    pub fn add_decision(
        &mut self,
        to: &mut served::PlayResponse,
        question: Question<'_>,
        since: usize,
        time: Option<Duration>,
    ) {
        self.add_seating(to, question);
        let Question { header, game, seat, events } = question;
        let time_left_ms = time.map(|time| time.as_millis() as u32);
        let seen = |event: &proto::Event| {
            wire::encoded_seen(game.rules(), event.clone(), Viewer::Seat(seat))
        };
        let arrays = self.hello.observations.then(|| env::arrays(&game.view(Viewer::Seat(seat))));
        let (observation, action_mask) = arrays.unwrap_or_default();
        let since = since.max(events.len().saturating_sub(DECISION_EVENTS as usize));
        to.decisions.push(served::BotDecision {
            match_id: header.match_id.clone(),
            decision: wire::encoded_decision(game, seat, events.len() as u32, time_left_ms),
            events: events[since..].iter().map(seen).collect(),
            observation,
            action_mask,
        });
    }

    /// A message to a bot that has hung up is lost, and [`Interview::hear`] says so.
    pub fn send(&self, response: served::PlayResponse) {
        if let Some(call) = &self.call {
            let _ = call.sender.send(response);
        }
    }

    /// Drops the connection with no warning.
    pub fn cut(&mut self) {
        self.listener.cut();
        self.call = None;
    }

    /// Fails if the program ends, or opens a stream in a way that a server would refuse.
    pub fn hear(&mut self, patience: Duration) -> anyhow::Result<Heard> {
        let began = Instant::now();
        loop {
            let current = self.call.as_ref().map(|call| call.id);
            match self.listener.traffic.recv_timeout(PULSE) {
                Ok(Traffic::Opened(call, first)) => return self.welcome(call, first),
                Ok(Traffic::Message(id, request)) if Some(id) == current => {
                    return Ok(Heard::Message(request));
                }
                Ok(Traffic::Closed(id)) if Some(id) == current => {
                    self.call = None;
                    return Ok(Heard::HungUp);
                }
                Ok(_) => {}
                Err(_) => self.program.as_mut().map_or(Ok(()), Program::check)?,
            }
            if began.elapsed() >= patience {
                return Ok(Heard::Silence);
            }
        }
    }

    /// Says what the bot did. If it is a program, ends it, and adds what it printed.
    pub fn failure(&mut self, did: &str) -> anyhow::Error {
        match &mut self.program {
            Some(program) => program.failure(did),
            None => anyhow!("the bot {did}"),
        }
    }

    fn welcome(&mut self, call: Call, first: proto::PlayRequest) -> anyhow::Result<Heard> {
        let Some(hello) = first.hello else { bail!("the stream's first message has no hello") };
        match (&self.key, &call.key) {
            (Some(given), sent) if sent.as_ref() != Some(given) => {
                bail!("the stream needs the header `authorization: Bearer $BACKNINE_KEY`")
            }
            (None, sent) if sent.as_ref().is_none_or(|key| key.len() < SHORTEST_KEY) => {
                bail!(
                    "the stream needs `authorization: Bearer KEY`, with {SHORTEST_KEY} characters or more"
                )
            }
            _ => {}
        }
        if self.key.is_some() && hello.name != NAME {
            return Err(self.failure(&program::misnamed(&hello.name)));
        }
        host::check_hello(&hello).context("a server would refuse this hello")?;
        (self.hello, self.call) = (hello, Some(call));
        self.seated.clear();
        self.send(served::PlayResponse { welcome: true, ..Default::default() });
        Ok(Heard::Hello)
    }
}

impl Question<'_> {
    pub fn is_answered_by(&self, answer: &proto::Answer) -> bool {
        answer.match_id == self.header.match_id
            && answer.decision_id == self.game.decision_id(self.seat)
    }

    pub fn judge(&self, answer: &proto::Answer) -> Reply {
        let legal = |mv| match self.game.decide(self.seat, mv, &mut crate::game::Dice::new(0)) {
            Ok(_) => Ok(mv),
            Err(refusal) => Err(format!("\"{mv}\" is illegal: {refusal}")),
        };
        let mv = wire::move_from_proto(self.game.rules(), answer.r#move.as_ref());
        Reply {
            mv: mv.map_err(|error| error.to_string()).and_then(legal),
            note: answer.note.clone(),
        }
    }
}
