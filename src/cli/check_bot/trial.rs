//! One check: some scenes played with the bot, and perhaps a twist in the protocol.

use std::time::{Duration, Instant};

use super::scene::Scene;
use crate::cli::interview::{Heard, Interview};
use crate::host::limits::{NOTE, USUAL_DECISIONS};
use crate::proto::{self, ErrorReason, served};
use crate::rules::Seat;

/// How long a bot has to dial in again, on top of the time for a decision.
const REDIAL: Duration = Duration::from_secs(10);

/// Something that a server may do, apart from asking for moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Twist {
    None,
    Heartbeat,
    /// The match waits for the bot's nonce.
    Invitation,
    /// The first answer is refused, and its decision comes again.
    Refusal,
    /// The connection is lost while a decision is open.
    Drop,
}

/// What the bot got wrong.
pub(super) struct Fault {
    pub message: String,
    /// The bot cannot be asked any more.
    pub fatal: bool,
    /// The index of the scene that it happened in.
    pub scene: usize,
}

impl From<anyhow::Error> for Fault {
    fn from(error: anyhow::Error) -> Fault {
        Fault { message: format!("{error:#}"), fatal: true, scene: 0 }
    }
}

pub(super) struct Trial<'a> {
    pub bot: &'a mut Interview,
    pub scenes: &'a mut [Scene],
    pub time: Duration,
}

/// A decision: its scene's index, and its seat.
type Open = (usize, Seat);

impl Trial<'_> {
    /// Plays the scenes to their ends. After a fault that is not fatal, the bot is told that they
    /// were aborted.
    pub fn run(mut self, twist: Twist) -> Result<(), Fault> {
        let result = self.play(twist);
        if result.as_ref().is_err_and(|fault| !fault.fatal) {
            let abort = |scene: &Scene| scene.aborted().take_outcomes();
            let outcomes = self.scenes.iter().flat_map(abort).collect();
            self.bot.send(served::PlayResponse { outcomes, ..Default::default() });
        }
        result
    }

    fn play(&mut self, mut twist: Twist) -> Result<(), Fault> {
        match twist {
            Twist::Heartbeat => self.bot.send(served::PlayResponse::default()),
            Twist::Invitation => self.invite()?,
            _ => {}
        }
        let most = match self.bot.hello().max_decisions {
            0 => USUAL_DECISIONS as usize,
            most => most as usize,
        };
        loop {
            let (mut response, mut open) = (served::PlayResponse::default(), Vec::new());
            for (index, scene) in self.scenes.iter_mut().enumerate() {
                open.extend(scene.run_on().iter().map(|seat| (index, seat)));
                for seat in scene.own().iter() {
                    self.bot.add_seating(&mut response, scene.question(seat));
                }
                response.outcomes.extend(scene.take_outcomes());
            }
            open.truncate(most);
            self.put(response, &open);
            if open.is_empty() {
                return Ok(());
            }
            match std::mem::replace(&mut twist, Twist::None) {
                Twist::Refusal => self.refuse(&open)?,
                Twist::Drop => self.drop_connection(&open)?,
                _ => {}
            }
            for ((index, seat), mv) in self.answers(open)? {
                self.scenes[index].play(seat, mv);
            }
        }
    }

    fn put(&mut self, mut response: served::PlayResponse, open: &[Open]) {
        for &(index, seat) in open {
            let scene = &self.scenes[index];
            let (question, since) = (scene.question(seat), scene.since(seat));
            self.bot.add_decision(&mut response, question, since, Some(self.time));
        }
        self.bot.send(response);
    }

    /// Waits for an answer to each decision, even after a wrong one, so that none is left over to
    /// spoil the next check.
    fn answers(&mut self, mut open: Vec<Open>) -> Result<Vec<(Open, crate::game::Move)>, Fault> {
        let (mut moves, mut wrong, mut since) = (Vec::new(), None, Instant::now());
        while let Some(&(scene, seat)) = open.first() {
            let awaited = format!("an answer to {}", self.describe((scene, seat)));
            let message = self.message(&awaited, since).map_err(|fault| Fault { scene, ..fault });
            for answer in message?.answers {
                let asked =
                    |&(at, seat): &Open| self.scenes[at].question(seat).is_answered_by(&answer);
                let Some(at) = open.iter().position(asked) else {
                    let (id, match_id) = (answer.decision_id, &answer.match_id);
                    let did = format!(
                        "answered decision {id} of match {match_id:?}, which is not open, while \
                         the server waited for {awaited}"
                    );
                    return Err(Fault { scene, ..self.bot.failure(&did).into() });
                };
                let (scene, seat) = open.swap_remove(at);
                since = Instant::now();
                let reply = self.scenes[scene].question(seat).judge(&answer);
                let long = || format!("the note has more than {NOTE} bytes");
                match reply
                    .mv
                    .and_then(|mv| (reply.note.len() <= NOTE).then_some(mv).ok_or_else(long))
                {
                    Ok(mv) => moves.push(((scene, seat), mv)),
                    Err(why) => {
                        let message = format!("{why}\nin {}", self.describe((scene, seat)));
                        wrong.get_or_insert(Fault { message, fatal: false, scene });
                    }
                }
            }
        }
        wrong.map_or(Ok(moves), Err)
    }

    /// The bot's next message, which is due within the time for a decision after `since`.
    fn message(&mut self, awaited: &str, since: Instant) -> Result<proto::PlayRequest, Fault> {
        let time = self.time;
        let did =
            match time.checked_sub(since.elapsed()).map(|left| self.bot.hear(left)).transpose()? {
                Some(Heard::Message(request)) if request.hello.is_none() => return Ok(request),
                Some(Heard::Message(_)) => "sent a second hello".into(),
                Some(Heard::Hello) => "opened a new stream".into(),
                Some(Heard::HungUp) => {
                    // A program that is crashing hangs up first, and says why a moment later.
                    self.bot.hear(Duration::from_secs(1))?;
                    "hung up".into()
                }
                Some(Heard::Silence) | None => format!("let {time:?} pass"),
            };
        Err(self.bot.failure(&format!("{did} while the server waited for {awaited}")).into())
    }

    fn describe(&self, (index, seat): Open) -> String {
        let question = self.scenes[index].question(seat);
        let legal: Vec<_> = question.game.legal(seat).iter().map(|mv| mv.to_string()).collect();
        let (seq, legal) = (question.events.len(), legal.join(", "));
        format!("seat {seat}'s decision after event {seq} (legal: {legal})")
    }

    fn invite(&mut self) -> Result<(), Fault> {
        let mut response = served::PlayResponse::default();
        let scene = &self.scenes[0];
        scene
            .own()
            .iter()
            .for_each(|seat| self.bot.add_seating(&mut response, scene.question(seat)));
        response.seatings.iter_mut().for_each(|seating| seating.awaited = true);
        let (mut awaited, since) = (response.seatings.clone(), Instant::now());
        self.bot.send(response);
        while !awaited.is_empty() {
            for acceptance in self.message("an Acceptance of an awaited seat", since)?.acceptances {
                if acceptance.nonce.len() > crate::log::MAX_NONCE {
                    let message =
                        format!("the nonce has more than {} bytes", crate::log::MAX_NONCE);
                    return Err(Fault { message, fatal: false, scene: 0 });
                }
                awaited.retain(|seating| {
                    (&seating.match_id, seating.seat) != (&acceptance.match_id, acceptance.seat)
                });
            }
        }
        Ok(())
    }

    fn refuse(&mut self, open: &[Open]) -> Result<(), Fault> {
        let refusal = |&(index, seat): &Open| {
            let question = self.scenes[index].question(seat);
            proto::Refusal {
                match_id: question.header.match_id.clone(),
                decision_id: question.game.decision_id(seat),
                reason: ErrorReason::IllegalMove.into(),
                message: "check-bot refuses this move only to see the bot carry on".into(),
            }
        };
        let refusals = open.iter().map(refusal).collect();
        self.answers(open.to_vec())?;
        self.put(served::PlayResponse { refusals, ..Default::default() }, open);
        Ok(())
    }

    /// The first answers are lost with the connection, so the bot must give them again.
    fn drop_connection(&mut self, open: &[Open]) -> Result<(), Fault> {
        self.answers(open.to_vec())?;
        self.bot.cut();
        let patience = self.time + REDIAL;
        if !matches!(self.bot.hear(patience)?, Heard::Hello) {
            return Err(self.bot.failure(&format!("did not connect again in {patience:?}")).into());
        }
        self.put(served::PlayResponse::default(), open);
        Ok(())
    }
}
