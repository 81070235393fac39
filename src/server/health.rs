//! Whether the server should be sent work: `/healthz`, and gRPC's health service.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::State;
use axum::response::Response;
use http::StatusCode;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use super::pages::text;
use crate::host::Host;

pub(super) struct Health {
    host: Arc<Host>,
    pub reporter: HealthReporter,
    /// It is about to stop, and asks load balancers to send nothing more.
    draining: AtomicBool,
}

impl Health {
    pub fn new(host: Arc<Host>) -> Health {
        Health { host, reporter: HealthReporter::new(), draining: false.into() }
    }

    pub async fn drain(&self) {
        self.draining.store(true, Ordering::Relaxed);
        self.report().await;
    }

    /// Brings the gRPC health service up to date.
    pub async fn report(&self) {
        let status = if self.is_ok() { ServingStatus::Serving } else { ServingStatus::NotServing };
        self.reporter.set_service_status("", status).await;
    }

    fn is_ok(&self) -> bool {
        self.host.context.is_healthy() && !self.draining.load(Ordering::Relaxed)
    }
}

pub(super) async fn page(State(health): State<Arc<Health>>) -> Response {
    if health.is_ok() {
        text(StatusCode::OK, "ok")
    } else {
        text(StatusCode::SERVICE_UNAVAILABLE, "not serving")
    }
}
