//! Whether the server should be sent work: `/healthz`, and gRPC's health service.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::State;
use futures_util::stream::{self, BoxStream, StreamExt};
use http::StatusCode;
use tokio::sync::watch;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_server};

use super::pages::text;
use crate::host::Host;

pub(super) struct Health {
    host: Arc<Host>,
    /// The full names of the services. Each is as healthy as the server.
    services: Vec<String>,
    /// It is about to stop, and asks load balancers to send nothing more.
    draining: AtomicBool,
    /// What watchers are told: whether it serves, or nothing once it has stopped.
    reported: watch::Sender<Option<bool>>,
}

impl Health {
    pub fn new(host: Arc<Host>, services: Vec<String>) -> Health {
        let reported = watch::Sender::new(Some(host.context.is_healthy()));
        Health { host, services, draining: false.into(), reported }
    }

    pub fn drain(&self) {
        self.draining.store(true, Ordering::Relaxed);
        self.report();
    }

    /// Tells watchers of a change. Once the host has stopped, it ends their streams.
    pub fn report(&self) {
        self.reported.send_if_modified(|reported| {
            let now = (!self.host.context.is_stopping()).then(|| self.is_ok());
            std::mem::replace(reported, now) != now
        });
    }

    fn is_ok(&self) -> bool {
        self.host.context.is_healthy() && !self.draining.load(Ordering::Relaxed)
    }

    fn knows(&self, request: &HealthCheckRequest) -> bool {
        request.service.is_empty() || self.services.contains(&request.service)
    }
}

fn status(is_known: bool, is_ok: bool) -> HealthCheckResponse {
    let status = match (is_known, is_ok) {
        (false, _) => ServingStatus::ServiceUnknown,
        (true, false) => ServingStatus::NotServing,
        (true, true) => ServingStatus::Serving,
    };
    HealthCheckResponse { status: status.into() }
}

/// The service in `tonic_health` cannot end its watches, and so would hold up a server's exit.
#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        if !self.knows(request.get_ref()) {
            return Err(Status::not_found("there is no such service"));
        }
        Ok(Response::new(status(true, self.is_ok())))
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let is_known = self.knows(request.get_ref());
        let changes = stream::unfold((self.reported.subscribe(), None), move |state| async move {
            let (mut reported, sent) = state;
            let response = |now: &Option<bool>| status(is_known, *now == Some(true));
            let is_news = |now: &Option<bool>| now.is_none() || sent != Some(response(now));
            let next = response(&*reported.wait_for(is_news).await.ok()?);
            (sent != Some(next)).then_some((Ok(next), (reported, Some(next))))
        });
        Ok(Response::new(changes.boxed()))
    }
}

pub(super) async fn page(State(health): State<Arc<Health>>) -> axum::response::Response {
    if health.is_ok() {
        text(StatusCode::OK, "ok")
    } else {
        text(StatusCode::SERVICE_UNAVAILABLE, "not serving")
    }
}
