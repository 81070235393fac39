//! A failed call.

use std::error::Error;
use std::iter::successors;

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
        if is_not_http2(&status) {
            let message = "the server does not answer in plain HTTP/2; if it uses TLS, write its address as https://HOST:PORT";
            return CallError { code: Code::Unimplemented, reason: None, message: message.into() };
        }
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

/// The first bytes of a TLS alert, or of an HTTP/1 response, read as a frame that is far too long.
fn is_not_http2(status: &Status) -> bool {
    successors(status.source(), |&error| error.source())
        .filter_map(|error| error.downcast_ref::<h2::Error>())
        .any(|error| error.is_library() && error.reason() == Some(h2::Reason::FRAME_SIZE_ERROR))
}
