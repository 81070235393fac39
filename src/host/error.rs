//! Why the host refuses or fails. `error.proto` lists the reasons.

use std::sync::LazyLock;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::game::Refusal;
use crate::proto::ErrorReason;
use crate::rules::RulesError;
use crate::scheduler::{AtLimit, Cancelled, Panicked};
use crate::store::{MatchId, StoreError};
use crate::wire::Malformed;

/// In an outage every call fails, so the log gets a cause no more often than this.
const STORE_LOG_INTERVAL: Duration = Duration::from_secs(10);

/// A reason for programs and a message for people. Both go to the caller, so neither may depend
/// on a hidden card.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Error {
    pub reason: ErrorReason,
    pub message: String,
    /// For the operator alone, since it can name the database's host, user or files.
    #[source]
    cause: Option<Box<StoreError>>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(reason: ErrorReason, message: impl Into<String>) -> Error {
        Error { reason, message: message.into(), cause: None }
    }

    pub fn invalid(message: impl Into<String>) -> Error {
        Error::new(ErrorReason::InvalidRequest, message)
    }

    pub fn stopping() -> Error {
        Error::new(ErrorReason::Unavailable, "the server is stopping; try again")
    }

    pub(super) fn deleted_request() -> Error {
        Error::new(
            ErrorReason::RequestIdReused,
            "this request_id made a match that has since been deleted; use a new one",
        )
    }

    pub(super) fn reused_request() -> Error {
        Error::new(
            ErrorReason::RequestIdReused,
            "this request_id was used for a different request; use a new one",
        )
    }

    pub(super) fn match_over() -> Error {
        Error::new(ErrorReason::MatchOver, "the match is over")
    }

    pub(super) fn no_match(id: MatchId) -> Error {
        Error::new(ErrorReason::MatchNotFound, format!("there is no match {id}"))
    }

    pub fn revoked() -> Error {
        Error::new(ErrorReason::BadCredentials, "the API key was revoked")
    }

    pub(super) fn deleted(id: MatchId) -> Error {
        Error::new(ErrorReason::MatchNotFound, format!("match {id} was deleted"))
    }

    /// The panic's own words go to the server's log, not to the caller.
    pub(super) fn panicked() -> Error {
        Error::new(ErrorReason::Internal, "a fault in the server; its log has the details")
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Error {
        static LOG_LIMIT: LazyLock<DefaultDirectRateLimiter> = LazyLock::new(|| {
            RateLimiter::direct(Quota::with_period(STORE_LOG_INTERVAL).expect("it is not zero"))
        });
        let message = "the store is unavailable";
        if LOG_LIMIT.check().is_ok() {
            tracing::warn!(%error, "{message}");
        }
        Error { cause: Some(error.into()), ..Error::new(ErrorReason::Unavailable, message) }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        match refusal {
            Refusal::Never(message) => Error::new(ErrorReason::InvalidMove, message),
            Refusal::NotNow(message) => Error::new(ErrorReason::IllegalMove, message),
        }
    }
}

impl From<Malformed> for Error {
    fn from(error: Malformed) -> Error {
        Error::invalid(error.0)
    }
}

impl From<RulesError> for Error {
    fn from(error: RulesError) -> Error {
        Error::new(ErrorReason::InvalidRules, error.to_string())
    }
}

impl From<AtLimit> for Error {
    fn from(error: AtLimit) -> Error {
        Error::new(ErrorReason::LimitReached, error.to_string())
    }
}

impl From<Panicked> for Error {
    fn from(_: Panicked) -> Error {
        Error::panicked()
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Error {
        Error::new(ErrorReason::Unavailable, "the call was cancelled")
    }
}
