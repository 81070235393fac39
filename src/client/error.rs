//! A failed call.

use tonic::{Code, Status};

use crate::proto::ErrorReason;

/// A failed call, with the server's message unchanged.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct CallError {
    pub code: Code,
    /// None if the failure came from the connection, and `Unspecified` if the reason is newer than
    /// this client.
    pub reason: Option<ErrorReason>,
    pub message: String,
}

impl From<Status> for CallError {
    fn from(status: Status) -> CallError {
        let word = status.metadata().get("backnine-reason").and_then(|word| word.to_str().ok());
        let reason = word.map(|word| {
            ErrorReason::from_str_name(&format!("ERROR_REASON_{word}")).unwrap_or_default()
        });
        CallError { code: status.code(), reason, message: status.message().into() }
    }
}

impl CallError {
    /// Whether the same request may succeed later.
    pub(super) fn is_transient(&self) -> bool {
        match (self.code, self.reason) {
            (Code::Unavailable, _) | (_, Some(ErrorReason::RateLimited)) => true,
            // tonic reports a cut connection under any of these.
            (Code::Unknown | Code::Cancelled | Code::Internal, None) => true,
            _ => false,
        }
    }
}
