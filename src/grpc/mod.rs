//! The gRPC face of the host: one file per service, whose handlers convert, call and convert.
//!
//! A connection is accepted in `server`; `router` sends each of its requests through the `gate` to
//! a service or to the `pages`; and `status` turns what fails into a status.

mod arena;
mod bots;
mod env;
mod games;
mod gate;
mod gather;
mod matches;
mod origin;
mod pages;
mod paging;
mod replay;
mod router;
mod server;
mod status;
mod tls;

use std::pin::Pin;
use std::sync::Arc;

use futures_util::Stream;
use tonic::{Request, Response, Status};

pub(crate) use gate::Limits;
pub(crate) use server::{Options, Server};
pub(crate) use tls::Identity;

use self::gate::{Admitted, Gate, Load, Permit};
use crate::host::{self, Caller, Host};

type Reply<T> = Result<Response<T>, Status>;
type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

/// Implements every service.
#[derive(Clone)]
struct Api {
    host: Arc<Host>,
    gate: Arc<Gate>,
}

impl Api {
    /// Counts a stream or a long call against the limits, for as long as the permit is held.
    fn permit<T>(&self, request: &Request<T>, load: Load) -> host::Result<Permit> {
        self.gate.permit(admitted(request), load)
    }
}

fn caller<T>(request: &Request<T>) -> Caller {
    admitted(request).caller
}

fn admitted<T>(request: &Request<T>) -> Admitted {
    *request.extensions().get().expect("the router lets no request past the gate")
}
