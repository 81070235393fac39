//! The gRPC handlers, one file for each service. Each converts a request, calls the host, and
//! converts the answer.

mod arena;
mod bots;
mod env;
mod games;
mod matches;
mod paging;
mod replay;
mod status;

use std::pin::Pin;
use std::sync::Arc;

use futures_util::{Stream, TryStreamExt};
use http::HeaderMap;
use tonic::{Request, Response, Status};

pub(crate) use self::status::undecodable;
use crate::host::{self, Caller, Error, Host};
use crate::proto::ErrorReason;
use crate::scheduler::Permit;

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

/// Implements every service. Each request must have its [`Caller`] among its extensions.
#[derive(Clone)]
pub(crate) struct Api {
    pub host: Arc<Host>,
}

/// Marks a reply that is to be encoded on the scheduler. It holds the reply's memory until then.
#[derive(Clone)]
pub(crate) struct LargeReply {
    _memory: Option<Arc<Permit>>,
}

fn large<T>(message: T, memory: Option<Permit>) -> Response<T> {
    let mut response = Response::new(message);
    response.extensions_mut().insert(LargeReply { _memory: memory.map(Arc::new) });
    response
}

fn caller<T>(request: &Request<T>) -> Caller {
    *request.extensions().get().expect("the admission layer identifies every caller")
}

fn replies<T>(stream: impl Stream<Item = host::Result<T>> + Send + 'static) -> Reply<Replies<T>> {
    Ok(Response::new(Box::pin(stream.map_err(Status::from))))
}

/// The secret in an `authorization` header. A `Basic` one is a proxy's, and is passed over.
pub(crate) fn bearer(headers: &HeaderMap) -> host::Result<Option<&str>> {
    let Some(value) = headers.get(http::header::AUTHORIZATION) else { return Ok(None) };
    match value.to_str().ok().and_then(|value| value.split_once(' ')) {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => Ok(Some(secret.trim())),
        Some((scheme, _)) if scheme.eq_ignore_ascii_case("basic") => Ok(None),
        _ => Err(Error::new(
            ErrorReason::BadCredentials,
            "the authorization header must read `Bearer TOKEN`",
        )),
    }
}
