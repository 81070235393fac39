//! Holding a log that was sent to the limits of a match that is played.

use crate::host::error::{Error, Result};
use crate::host::limits::{NAME, NOTE, REFUSED};
use crate::log::{Log, LogFile, Mismatch, Verdict};
use crate::proto::{ErrorReason, event::Kind};

/// More than the limits on a live match allow, timeouts included.
const MAX_SEAT_CHANGES: usize = 5000;

/// A whole, verified log that the server can store.
pub(super) fn importable(file: LogFile) -> Result<Log> {
    match file.verify() {
        Verdict::Complete => {}
        Verdict::Wrong(mismatch) => return Err(wrong(&file, &mismatch)),
        Verdict::Unfinished | Verdict::Truncated => {
            return Err(invalid_log("the log stops before its match ends; fork it to play on"));
        }
    }
    if let Some(event) = file.log.events.iter().find(|event| event.kind.is_none()) {
        let line = file.line(event.seq);
        return Err(invalid_log(format!(
            "this server cannot store line {line}, a kind of event that it does not know"
        )));
    }
    within_limits(file.log)
}

/// Shortens names, which others see in lists, and refuses any other text that is too long.
pub(super) fn within_limits(mut log: Log) -> Result<Log> {
    for event in &log.events {
        let Some(remarks) = &event.remarks else { continue };
        let longest = remarks.refused.iter().map(|refused| refused.message.len()).max();
        if remarks.note.len().max(longest.unwrap_or(0)) > NOTE || remarks.refused.len() > REFUSED {
            return Err(invalid_log(format!(
                "event {} is too long: a move has at most {REFUSED} refused moves, and each note or \
                 refusal at most {NOTE} bytes",
                event.seq
            )));
        }
    }
    let changes = log.events.iter().filter(|it| matches!(it.kind, Some(Kind::SeatChanged(_))));
    if changes.count() > MAX_SEAT_CHANGES {
        return Err(invalid_log(format!(
            "a match has at most {MAX_SEAT_CHANGES} changes of seats"
        )));
    }
    let joined = log.events.iter_mut().filter_map(|event| match &mut event.kind {
        Some(Kind::Joined(joined)) => Some(&mut joined.name),
        Some(Kind::SeatChanged(changed)) => Some(&mut changed.name),
        _ => None,
    });
    let players = log.header.players.iter_mut().map(|player| &mut player.name);
    let origin = log.header.fork.iter_mut().map(|fork| &mut fork.match_id);
    for name in players
        .chain(origin)
        .chain(joined)
        .chain([&mut log.header.timeout_bot, &mut log.header.rematch_of])
    {
        name.truncate(name.floor_char_boundary(NAME));
        *name = name.replace(char::is_control, " ");
    }
    Ok(log)
}

pub(super) fn wrong(file: &LogFile, mismatch: &Mismatch) -> Error {
    invalid_log(format!("the log does not verify: {}", file.locate(mismatch)))
}

pub(super) fn invalid_log(cause: impl ToString) -> Error {
    Error::new(ErrorReason::InvalidLog, cause.to_string())
}
