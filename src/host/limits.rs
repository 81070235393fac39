//! Limits that the protocol states, for the server and for the commands that stand in for one.

use std::collections::BTreeMap;
use std::time::Duration;

use super::error::{Error, Result};
use crate::proto::ErrorReason;

/// How often a stream with nothing to say sends an empty message.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(15);

/// How often the background tasks run.
pub(super) const TICK: Duration = Duration::from_secs(1);

/// The most matches that a background task deals with in one step.
pub(super) const BATCH: u32 = 1024;

/// The most bytes in one answer, which is what stock gRPC clients take. Only an environment's
/// answers may be larger.
pub(crate) const ANSWER: usize = 4 << 20;

/// What any call holds: its task, its buffers, and a tiny request.
pub(crate) const CALL_SIZE: usize = 8 << 10;

/// A page of a list takes no more items once it has this many bytes.
pub(crate) const PAGE: usize = 1 << 20;

/// A message on a stream takes no more events or outcomes once it has this many bytes of them.
pub(super) const STREAM_PIECE: usize = 512 << 10;

/// The most refused moves that the log keeps for one decision.
pub(super) const REFUSED: usize = 4;

/// The most bytes in a match's records. Nine holes take about 25,000.
pub(super) const HISTORY: usize = 16 << 20;

/// The most bytes in a player's name.
pub(crate) const NAME: usize = 64;

/// The most bytes in a note on a move.
pub(crate) const NOTE: usize = 1024;

/// The most times that the players of one seat may change it, and that a host may change seats.
pub(super) const OWN_SEAT_CHANGES: u32 = 100;
pub(super) const HOST_SEAT_CHANGES: u32 = 500;
/// After this many changes of a match's clocks, its players may only end a pause.
pub(super) const CLOCK_CHANGES: u32 = 500;
/// The most rematches in a row that seats may make without the host.
pub(super) const SEAT_REMATCHES: u32 = 100;

/// The shortest key that a caller may make up, on a server that asks for none.
pub(crate) const SHORTEST_KEY: usize = 16;

/// The decisions that a bot takes at once, unless it says otherwise.
pub(crate) const USUAL_DECISIONS: u32 = 256;

/// The most that it may ask for.
pub(crate) const DECISIONS: u32 = 4096;

/// The most events that come with a bot's decision.
pub(crate) const DECISION_EVENTS: u32 = 2048;

/// The most bytes in a user's id, and in a label's value.
const APP_TEXT: usize = 128;

/// The most labels on a match, or in a filter.
const LABELS: usize = 16;

/// Checks the name of a player or of a game.
pub(super) fn check_name(name: &str) -> Result<()> {
    check_text("name", name, NAME)
}

pub(super) fn check_user_id(id: &str) -> Result<()> {
    check_text("user_id", id, APP_TEXT)
}

pub(super) fn check_labels(labels: &BTreeMap<String, String>) -> Result<()> {
    if labels.len() > LABELS {
        let message = format!("there are at most {LABELS} labels, not {}", labels.len());
        return Err(Error::invalid(message));
    }
    if labels.contains_key("") {
        return Err(Error::invalid("a label's key must not be empty"));
    }
    labels.iter().try_for_each(|(key, value)| {
        check_text("label's key", key, NAME)?;
        check_text("label's value", value, APP_TEXT)
    })
}

fn check_text(what: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() > limit {
        let message = format!("a {what} has at most {limit} bytes, not {}", text.len());
        return Err(Error::invalid(message));
    }
    match text.find(char::is_control) {
        Some(at) => Err(Error::invalid(format!("a {what} has a control character, at byte {at}"))),
        None => Ok(()),
    }
}

pub(super) fn check_request_id(request_id: &str) -> Result<()> {
    if (1..=128).contains(&request_id.len()) {
        return Ok(());
    }
    Err(Error::invalid("request_id must have 1 to 128 bytes, and be new for each request"))
}

/// A request id from which tokens are derived must be as hard to guess as they are.
pub(super) fn check_secret_request_id(request_id: &str) -> Result<()> {
    if (22..=128).contains(&request_id.len()) {
        return Ok(());
    }
    Err(Error::invalid("request_id must be random, with 22 to 128 bytes; a UUID will do"))
}

/// Refuses a key that is short enough to guess.
pub(crate) fn check_key(key: &str) -> Result<()> {
    if key.len() < SHORTEST_KEY {
        let message = format!(
            "this is no match's token, and too short for a key, which has {SHORTEST_KEY} characters or more"
        );
        return Err(Error::new(ErrorReason::BadCredentials, message));
    }
    Ok(())
}
