//! The messages of `BotService.Play`: checking what a bot sends, and building what it is sent.
//!
//! Nothing here knows of live matches, so `check-bot` and `replay --ask` use it as a server does.

use std::collections::VecDeque;
use std::fmt::Display;

use prost::Message;

use crate::bots::{BotName, BotNameError};
use crate::game::{Match, Viewer};
use crate::host::error::{Error, Result};
use crate::host::limits::{DECISION_EVENTS, DECISIONS, NAME, STREAM_PIECE, USUAL_DECISIONS};
use crate::proto::{self, ErrorReason, event::Kind, outcome, served};
use crate::rules::Seat;
use crate::text::{Narrator, TableSnapshot};
use crate::{env, wire};

/// The most games that a hello may name.
const MAX_GAMES: usize = 256;

/// The most seats that a hello may ask about.
const MAX_KNOWN_SEATS: usize = 1024;

/// The most answers in one message, and the most that a stream may have uncommitted.
pub(crate) const MAX_ANSWERS: usize = 2 * DECISIONS as usize;

/// A response is full at about this many bytes, so that the bot works on one while the next is built.
const FULL: usize = 128 << 10;

/// What a decision counts as, besides its events and arrays.
const DECISION_SIZE: usize = 1 << 10;

/// The refusal of a stream that came with no key.
pub(crate) fn missing_key() -> Error {
    let message = "a bot needs a key, as `authorization: Bearer KEY`; on a server without API keys, make up a long secret";
    Error::new(ErrorReason::BadCredentials, message)
}

/// Checks the hello of a stream's first message, and fills in its default `max_decisions`.
pub(crate) fn read_hello(hello: Option<proto::Hello>) -> Result<proto::Hello> {
    let mut hello = hello.ok_or_else(|| Error::invalid("the first message must have a hello"))?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if !(1..=NAME).contains(&hello.name.len()) || !hello.name.bytes().all(is_allowed) {
        return Err(Error::invalid(format!(
            "a bot's name has 1 to {NAME} letters, digits, \"-\", \"_\" and \".\""
        )));
    }
    if !matches!(hello.name.parse::<BotName>(), Err(BotNameError::Unknown(_))) {
        return Err(Error::new(
            ErrorReason::BotNameTaken,
            format!("{} is a built-in bot; pick another name", hello.name),
        ));
    }
    let is_game =
        |game: &String| (1..=NAME).contains(&game.len()) && !game.contains(char::is_control);
    if hello.games.len() > MAX_GAMES || !hello.games.iter().all(is_game) {
        return Err(Error::invalid(format!(
            "games holds at most {MAX_GAMES} names, such as \"play-nine\""
        )));
    }
    if hello.moves.len() > MAX_GAMES || !hello.moves.iter().all(is_game) {
        return Err(Error::invalid(format!(
            "moves holds at most {MAX_GAMES} names, such as \"pass\""
        )));
    }
    if hello.known_seats.len() > MAX_KNOWN_SEATS {
        return Err(Error::invalid(format!("known_seats holds at most {MAX_KNOWN_SEATS}")));
    }
    match hello.max_decisions {
        0 => hello.max_decisions = USUAL_DECISIONS,
        1..=DECISIONS => {}
        more => {
            return Err(Error::invalid(format!(
                "max_decisions is at most {DECISIONS}, not {more}"
            )));
        }
    }
    Ok(hello)
}

/// Refuses a message that is too long. The refusal ends the stream.
pub(crate) fn check_request(request: &proto::PlayRequest) -> Result<()> {
    if request.answers.len().max(request.acceptances.len()).max(request.declines.len())
        > MAX_ANSWERS
    {
        let message = format!(
            "a message has at most {MAX_ANSWERS} answers, and as many acceptances and declines"
        );
        return Err(Error::new(ErrorReason::LimitReached, message));
    }
    Ok(())
}

/// Tells a bot why an answer was refused. For an acceptance, `decision_id` is 0.
pub(crate) fn refusal(match_id: &str, decision_id: u32, error: Error) -> proto::Refusal {
    proto::Refusal {
        // The id is the bot's own text, and may have any length.
        match_id: match_id.chars().take(64).collect(),
        decision_id,
        reason: error.reason.into(),
        message: error.message,
    }
}

/// The message that shows that an idle stream is alive.
pub(crate) fn heartbeat() -> served::PlayResponse {
    served::PlayResponse::default()
}

/// A bot's seat in a match.
#[derive(Clone, Copy)]
pub(crate) struct BotSeat<'a> {
    pub match_id: &'a dyn Display,
    pub game: &'a Match,
    pub seat: Seat,
    /// The number of the last event that `game` reflects.
    pub seq: u32,
}

/// What a bot's hello asks to have added to each decision.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    observations: bool,
    text: bool,
}

impl From<&proto::Hello> for Extras {
    fn from(hello: &proto::Hello) -> Extras {
        Extras { observations: hello.observations, text: hello.include_text }
    }
}

/// Builds one `PlayResponse`, and estimates its size.
#[derive(Default)]
pub(crate) struct ResponseBuilder {
    response: served::PlayResponse,
    size: usize,
    has_unseating: bool,
}

impl ResponseBuilder {
    /// Marks it as the first response of its stream.
    pub fn welcome(&mut self) {
        self.response.welcome = true;
    }

    /// Tells the bot of a seat. An arena gives an empty `commitment`, which would reveal a seed
    /// that is a small number. A seat is `awaited` if the deal waits for the bot's acceptance.
    pub fn seating(&mut self, at: BotSeat<'_>, commitment: &[u8], awaited: bool) {
        let rules = wire::rules_to_proto(at.game.rules());
        self.size += 3 * DECISION_SIZE + rules.encoded_len();
        self.response.seatings.push(proto::Seating {
            match_id: at.match_id.to_string(),
            seat: Some(at.seat.into()),
            rules: Some(rules),
            commitment: commitment.into(),
            awaited,
        });
    }

    /// Asks for the seat's pending decision. It comes with the events after number `after`, or the
    /// last [`DECISION_EVENTS`] or 2 MiB of them, as the seat may see them. `events_after` gives the match's
    /// events that follow a number.
    pub fn decision<I: IntoIterator<Item = proto::Event>>(
        &mut self,
        at: BotSeat<'_>,
        after: u32,
        events_after: impl FnOnce(u32) -> I,
        time_left_ms: Option<u32>,
        extras: Extras,
    ) {
        let BotSeat { match_id, game, seat, seq } = at;
        let viewer = Viewer::Seat(seat);
        let seen = events_after(after.max(seq.saturating_sub(DECISION_EVENTS)))
            .into_iter()
            .map(|event| wire::encoded_seen(game.rules(), event, viewer));
        let (mut events, mut bytes) = (VecDeque::new(), 0);
        for event in seen {
            bytes += event.len();
            events.push_back(event);
            while bytes > 4 * STREAM_PIECE && events.len() > 1 {
                bytes -= events.pop_front().map_or(0, |oldest| oldest.len());
            }
        }
        let (observation, action_mask) =
            if extras.observations { env::arrays(&game.view(viewer)) } else { Default::default() };
        let text = if extras.text { decision_text(at, &events) } else { String::new() };
        self.size += DECISION_SIZE + bytes + observation.len() + text.len();
        self.response.decisions.push(served::BotDecision {
            match_id: match_id.to_string(),
            decision: wire::encoded_decision(game, seat, seq, time_left_ms),
            events: events.into(),
            observation,
            action_mask,
            text,
        });
    }

    /// Reports an event that scores a hole or ends the match, and ignores any other. An arena sets
    /// `hide_seed`, since its deals are played again.
    pub fn outcome(&mut self, at: BotSeat<'_>, event: Kind, hide_seed: bool) {
        let kind = match event {
            Kind::HoleScored(hole) => {
                outcome::Kind::HoleScored(wire::seen_hole(at.game.rules(), hole))
            }
            Kind::MatchEnded(mut end) => {
                if hide_seed {
                    end.seed.clear();
                }
                outcome::Kind::MatchEnded(wire::seen_ending(end))
            }
            _ => return,
        };
        self.add_outcome(at, kind);
    }

    /// Tells the bot that it no longer has a seat.
    pub fn unseated(&mut self, at: BotSeat<'_>) {
        self.has_unseating = true;
        self.add_outcome(at, outcome::Kind::Unseated(true));
    }

    fn add_outcome(&mut self, at: BotSeat<'_>, kind: outcome::Kind) {
        self.size += DECISION_SIZE.max(kind.encoded_len());
        self.response.outcomes.push(proto::Outcome {
            match_id: at.match_id.to_string(),
            seat: Some(at.seat.into()),
            kind: Some(kind),
        });
    }

    /// Tells the bot that a match which it knows of is gone.
    pub fn lost(&mut self, match_id: String, seat: Seat) {
        self.size += DECISION_SIZE;
        let kind = Some(outcome::Kind::MatchEnded(proto::MatchEnded::default()));
        self.response.outcomes.push(proto::Outcome { match_id, seat: Some(seat.into()), kind });
    }

    /// Adds a [`refusal`].
    pub fn refusal(&mut self, refusal: proto::Refusal) {
        self.size += DECISION_SIZE;
        self.response.refusals.push(refusal);
    }

    /// Whether it should be sent before any more is added. A bot reads a response's outcomes last,
    /// so an unseating would undo a later seating that came with it.
    pub fn is_full(&self) -> bool {
        self.size >= FULL || self.has_unseating
    }

    /// The response, unless it has nothing to say.
    pub fn finish(self) -> Option<served::PlayResponse> {
        (self.size > 0 || self.response.welcome).then_some(self.response)
    }
}

/// `events` are those that the seat is sent, encoded. A bot is not told who its opponents are.
fn decision_text(BotSeat { game, seat, .. }: BotSeat<'_>, events: &VecDeque<Vec<u8>>) -> String {
    let narrator = Narrator::new(game.rules().clone(), &vec![""; game.seats().len()]);
    let recent = events.iter().skip(events.len().saturating_sub(Narrator::RECENT_EVENTS));
    let recent: Vec<_> =
        recent.filter_map(|bytes| proto::SeenEvent::decode(&bytes[..]).ok()).collect();
    let view = game.view(Viewer::Seat(seat));
    let (told, legal) =
        (wire::text::recent_events(&narrator, game, &recent), Vec::from_iter(view.legal().iter()));
    narrator.decision(told, &TableSnapshot::from(&view), seat, &legal)
}
