//! Running one check: its scenarios are played with the bot, perhaps with one injected fault.

use std::time::{Duration, Instant};

use super::scenario::Scenario;
use crate::game::Move;
use crate::host;
use crate::host::remote_bots::protocol::{self, ResponseBuilder};
use crate::log::MAX_NONCE;
use crate::proto::{self, ErrorReason};
use crate::rules::Seat;
use crate::tools::mock_service::{MockService, Received};

/// How long a bot has to reconnect, on top of the time for a decision.
const RECONNECT_TIME: Duration = Duration::from_secs(10);

/// Something that a server may do, apart from asking for moves, and that a bot must survive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InjectedFault {
    Heartbeat,
    /// The match waits for the bot's nonce.
    Invitation,
    /// The first answer is refused, and its decision comes again.
    Refusal,
    /// The connection is lost while a decision is open.
    Disconnect,
}

/// What the bot got wrong.
pub(super) struct CheckFailure {
    pub message: String,
    /// The bot cannot be asked any more.
    pub fatal: bool,
    /// The index of the scenario that it happened in.
    pub scenario: usize,
}

impl From<anyhow::Error> for CheckFailure {
    fn from(error: anyhow::Error) -> CheckFailure {
        CheckFailure { message: format!("{error:#}"), fatal: true, scenario: 0 }
    }
}

pub(super) struct CheckRun<'a> {
    pub service: &'a mut MockService,
    pub scenarios: &'a mut [Scenario],
    /// The time for each decision.
    pub time: Duration,
}

/// A decision that waits for its answer: its scenario's index, and its seat.
type OpenDecision = (usize, Seat);

impl CheckRun<'_> {
    /// Plays the scenarios to their ends. After a failure that is not fatal, the bot is told that they
    /// were aborted.
    pub fn run(mut self, injected: Option<InjectedFault>) -> Result<(), CheckFailure> {
        let result = self.play(injected);
        if result.as_ref().is_err_and(|failure| !failure.fatal) {
            let mut response = ResponseBuilder::default();
            self.scenarios
                .iter()
                .for_each(|scenario| scenario.aborted().add_outcomes(&mut response));
            self.service.send(response);
        }
        result
    }

    fn play(&mut self, mut injected: Option<InjectedFault>) -> Result<(), CheckFailure> {
        match injected {
            Some(InjectedFault::Heartbeat) => self.service.send(ResponseBuilder::default()),
            Some(InjectedFault::Invitation) => self.invite()?,
            _ => {}
        }
        let most = self.service.hello().max_decisions as usize;
        loop {
            let (mut response, mut open) = (ResponseBuilder::default(), Vec::new());
            for (index, scenario) in self.scenarios.iter_mut().enumerate() {
                open.extend(scenario.play_opponents().iter().map(|seat| (index, seat)));
                for seat in scenario.own().iter() {
                    self.service.add_seating(&mut response, scenario.at(seat), false);
                }
                scenario.add_outcomes(&mut response);
            }
            open.truncate(most);
            self.send_decisions(response, &open);
            if open.is_empty() {
                return Ok(());
            }
            match injected.take() {
                Some(InjectedFault::Refusal) => self.refuse(&open)?,
                Some(InjectedFault::Disconnect) => self.drop_connection(&open)?,
                _ => {}
            }
            for ((index, seat), mv) in self.await_answers(open)? {
                self.scenarios[index].play(seat, mv);
            }
        }
    }

    fn send_decisions(&mut self, mut response: ResponseBuilder, open: &[OpenDecision]) {
        for &(index, seat) in open {
            let scenario = &self.scenarios[index];
            let (at, since) = (scenario.at(seat), scenario.since(seat));
            self.service.add_decision(&mut response, at, since, Some(self.time));
        }
        self.service.send(response);
    }

    /// Waits for an answer to each decision, even after a wrong one, so that none is left over to
    /// spoil the next check.
    fn await_answers(
        &mut self,
        mut open: Vec<OpenDecision>,
    ) -> Result<Vec<(OpenDecision, Move)>, CheckFailure> {
        let (mut moves, mut wrong, mut since) = (Vec::new(), None, Instant::now());
        while let Some(&(scenario, seat)) = open.first() {
            let awaited = format!("an answer to {}", self.describe((scenario, seat)));
            let message = self
                .next_message(&awaited, since)
                .map_err(|failure| CheckFailure { scenario, ..failure });
            for answer in message?.answers {
                let asked = |&(index, seat): &OpenDecision| {
                    self.scenarios[index].at(seat).is_answered_by(&answer)
                };
                let Some(at) = open.iter().position(asked) else {
                    let (id, match_id) = (answer.decision_id, &answer.match_id);
                    let did = format!(
                        "answered decision {id} of match {match_id:?}, which is not open, while \
                         the server waited for {awaited}"
                    );
                    return Err(CheckFailure { scenario, ..self.service.failure(&did).into() });
                };
                let (scenario, seat) = open.swap_remove(at);
                since = Instant::now();
                let reply = self.scenarios[scenario].at(seat).read_answer(&answer);
                match reply.mv {
                    Ok(mv) => moves.push(((scenario, seat), mv)),
                    Err(why) => {
                        let message = format!("{why}\nin {}", self.describe((scenario, seat)));
                        wrong.get_or_insert(CheckFailure { message, fatal: false, scenario });
                    }
                }
            }
        }
        wrong.map_or(Ok(moves), Err)
    }

    /// The bot's next message, which is due within the time for a decision after `since`.
    fn next_message(
        &mut self,
        awaited: &str,
        since: Instant,
    ) -> Result<proto::PlayRequest, CheckFailure> {
        let time = self.time;
        let did = match time
            .checked_sub(since.elapsed())
            .map(|left| self.service.receive(left))
            .transpose()?
        {
            Some(Received::Message(request)) if request.hello.is_none() => return Ok(request),
            Some(Received::Message(_)) => "sent a second hello".into(),
            Some(Received::Hello) => "opened a new stream".into(),
            Some(Received::Closed) => {
                // A program that is crashing hangs up first, and says why a moment later.
                self.service.receive(Duration::from_secs(1))?;
                "hung up".into()
            }
            Some(Received::Timeout) | None => format!("let {time:?} pass"),
        };
        Err(self.service.failure(&format!("{did} while the server waited for {awaited}")).into())
    }

    fn describe(&self, (index, seat): OpenDecision) -> String {
        let at = self.scenarios[index].at(seat);
        let legal: Vec<_> = at.game.legal(seat).iter().map(|mv| mv.to_string()).collect();
        let (seq, legal) = (at.events.len(), legal.join(", "));
        format!("seat {seat}'s decision after event {seq} (legal: {legal})")
    }

    /// Seats the bot as awaited, and waits until it has accepted.
    fn invite(&mut self) -> Result<(), CheckFailure> {
        let (mut response, scenario) = (ResponseBuilder::default(), &self.scenarios[0]);
        let (match_id, mut awaited) = (scenario.log.header.match_id.clone(), scenario.own());
        for seat in awaited.iter() {
            self.service.add_seating(&mut response, scenario.at(seat), true);
        }
        let since = Instant::now();
        self.service.send(response);
        while !awaited.is_empty() {
            for acceptance in
                self.next_message("an Acceptance of an awaited seat", since)?.acceptances
            {
                if acceptance.nonce.len() > MAX_NONCE {
                    let message = format!("the nonce has more than {MAX_NONCE} bytes");
                    return Err(CheckFailure { message, fatal: false, scenario: 0 });
                }
                let accepted = |seat: Seat| {
                    acceptance.match_id == match_id && acceptance.seat == Some(seat.into())
                };
                awaited = awaited.iter().filter(|&seat| !accepted(seat)).collect();
            }
        }
        Ok(())
    }

    /// Refuses the first answers, and asks again.
    fn refuse(&mut self, open: &[OpenDecision]) -> Result<(), CheckFailure> {
        self.await_answers(open.to_vec())?;
        let mut response = ResponseBuilder::default();
        for &(index, seat) in open {
            let at = self.scenarios[index].at(seat);
            let message = "check-bot refuses this move only to see the bot carry on";
            let error = host::Error::new(ErrorReason::IllegalMove, message);
            response.refusal(protocol::refusal(
                &at.header.match_id,
                at.game.decision_id(seat),
                error,
            ));
        }
        self.send_decisions(response, open);
        Ok(())
    }

    /// The first answers are lost with the connection, so the bot must give them again.
    fn drop_connection(&mut self, open: &[OpenDecision]) -> Result<(), CheckFailure> {
        self.await_answers(open.to_vec())?;
        self.service.disconnect();
        let timeout = self.time + RECONNECT_TIME;
        if !matches!(self.service.receive(timeout)?, Received::Hello) {
            return Err(self
                .service
                .failure(&format!("did not connect again in {timeout:?}"))
                .into());
        }
        self.send_decisions(ResponseBuilder::default(), open);
        Ok(())
    }
}
