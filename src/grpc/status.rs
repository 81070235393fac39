//! The one place where errors become statuses.

use std::collections::HashMap;
use std::time::Duration;

use tonic::metadata::MetadataValue;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::host::Error;
use crate::proto::{CallFailure, ErrorReason};

/// A status travels in headers, once as text and once in base64, and clients allow those 8 KiB.
const MAX_MESSAGE_BYTES: usize = 1200;

/// When a caller is told that it may try again, after a limit that time lifts.
const RETRY_AFTER: Duration = Duration::from_secs(1);

impl From<Error> for Status {
    fn from(Error { reason, mut message, .. }: Error) -> Status {
        if message.len() > MAX_MESSAGE_BYTES {
            message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
            message.push_str("...");
        }
        let word = reason.as_str_name().trim_start_matches("ERROR_REASON_");
        let mut details = ErrorDetails::with_error_info(word, "backnine", HashMap::new());
        if message.contains("try again") && code(reason) == Code::ResourceExhausted {
            details.set_retry_info(Some(RETRY_AFTER));
        }
        let mut status = Status::with_error_details(code(reason), message, details);
        status.metadata_mut().insert("backnine-reason", MetadataValue::from_static(word));
        status
    }
}

/// The failure of one call among those on a stream.
pub(super) fn call_failure(Error { reason, message, .. }: Error) -> CallFailure {
    CallFailure { code: code(reason) as u32, reason: reason.into(), message }
}

/// Why a message on a caller's stream could not be read.
pub(super) fn unreadable(status: Status) -> Error {
    match status.code() {
        Code::ResourceExhausted => Error::new(ErrorReason::LimitReached, status.message()),
        _ => Error::invalid(status.message()),
    }
}

/// Tonic fails a request that it cannot decode as `INTERNAL` with no reason, which clients retry.
pub(crate) fn undecodable(status: &Status) -> Option<Error> {
    let is_tonics =
        status.code() == Code::Internal && !status.metadata().contains_key("backnine-reason");
    is_tonics.then(|| Error::invalid(status.message()))
}

fn code(reason: ErrorReason) -> Code {
    use ErrorReason::*;
    match reason {
        InvalidRequest | InvalidRules | InvalidHand | InvalidMove | InvalidLog
        | RequestIdReused => Code::InvalidArgument,
        IllegalMove | MatchOver | MatchRunning | MatchWaiting | SeatTaken | NotPractice => {
            Code::FailedPrecondition
        }
        StaleDecision | StreamReplaced => Code::Aborted,
        GameNotFound | MatchNotFound | BotNotFound => Code::NotFound,
        BadCredentials => Code::Unauthenticated,
        NotAllowed | BotNameTaken => Code::PermissionDenied,
        LimitReached | RateLimited => Code::ResourceExhausted,
        Unavailable => Code::Unavailable,
        MatchDamaged => Code::DataLoss,
        Internal | Unspecified => Code::Internal,
    }
}
