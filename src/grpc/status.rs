//! The one place where errors become statuses.

use std::collections::HashMap;

use tonic::metadata::MetadataValue;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::host::Error;
use crate::proto::ErrorReason;

/// A status travels in headers, once as text and once in base64, and clients allow those 8 KiB.
const MAX_MESSAGE_BYTES: usize = 1200;

impl From<Error> for Status {
    fn from(Error { reason, mut message }: Error) -> Status {
        if message.len() > MAX_MESSAGE_BYTES {
            message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
            message.push_str("...");
        }
        let word = reason.as_str_name().trim_start_matches("ERROR_REASON_");
        let details = ErrorDetails::with_error_info(word, "backnine", HashMap::new());
        let mut status = Status::with_error_details(code(reason), message, details);
        status.metadata_mut().insert("backnine-reason", MetadataValue::from_static(word));
        status
    }
}

/// tonic calls a message that is too large `OUT_OF_RANGE`, where gRPC has `RESOURCE_EXHAUSTED`.
pub(crate) fn oversized(status: Status) -> Status {
    match status.code() {
        Code::OutOfRange => Error::new(ErrorReason::LimitReached, status.message()).into(),
        _ => status,
    }
}

/// Why a message on a caller's stream could not be read.
pub(super) fn unreadable(status: Status) -> Error {
    match status.code() {
        Code::OutOfRange => Error::new(ErrorReason::LimitReached, status.message()),
        _ => Error::invalid(status.message()),
    }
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
