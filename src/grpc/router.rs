//! Where each request on the one port goes: gRPC, gRPC-Web, reflection, health, or a page.

use std::convert::Infallible;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::BoxFuture;
use http::header::{self, HeaderName};
use http::{Method, Request, Response, StatusCode, Version};
use tonic::body::Body;
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic::{Code, Status};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tonic_web::GrpcWebLayer;
use tower::{Layer, Service, ServiceExt, service_fn};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::gate::Gate;
use super::origin::Origins;
use super::server::Options;
use super::status::oversized;
use super::{Api, pages};
use crate::host::Host;
use crate::proto::served::arena_service_server::ArenaServiceServer;
use crate::proto::served::bot_service_server::BotServiceServer;
use crate::proto::served::env_service_server::EnvServiceServer;
use crate::proto::served::game_service_server::GameServiceServer;
use crate::proto::served::match_service_server::MatchServiceServer;
use crate::proto::served::replay_service_server::ReplayServiceServer;
use crate::proto::{self, ErrorReason};

/// The largest request, for services whose requests are small, and for the others.
const SMALL_MESSAGE: usize = 1 << 20;
const LARGE_MESSAGE: usize = 16 << 20;

/// Room for an answer to each decision that a bot may have open, each with a full note.
const BOT_MESSAGE: usize = 5 << 20;

pub(super) struct Router {
    api: Api,
    /// Nearly every call is for this service, which is spared the search among the routes.
    matches: MatchServiceServer<Api>,
    routes: Routes,
    origins: Origins,
    cors: CorsLayer,
    web: Option<PathBuf>,
    health: HealthReporter,
    /// It is about to stop, and asks load balancers to send nothing more.
    draining: std::sync::atomic::AtomicBool,
}

impl Router {
    pub fn new(host: Arc<Host>, options: &Options) -> Result<Router> {
        let api = Api { gate: Arc::new(Gate::new(host.clone(), options.limits)), host };
        let (health, health_service) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        };
        macro_rules! service {
            ($server:ty, $limit:expr) => {
                <$server>::new(api.clone()).max_decoding_message_size($limit)
            };
        }
        let routes = Routes::new(health_service)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?)
            .add_service(service!(GameServiceServer<Api>, SMALL_MESSAGE))
            .add_service(service!(BotServiceServer<Api>, BOT_MESSAGE))
            .add_service(service!(EnvServiceServer<Api>, SMALL_MESSAGE))
            .add_service(service!(ReplayServiceServer<Api>, LARGE_MESSAGE))
            .add_service(service!(ArenaServiceServer<Api>, SMALL_MESSAGE))
            .prepare();
        let origins =
            Origins { hosts: options.allow_hosts.clone(), origins: options.allow_origins.clone() };
        let (allowed, exposed) = (
            origins.clone(),
            ["grpc-status", "grpc-message", "grpc-status-details-bin", "backnine-reason"],
        );
        let cors = CorsLayer::new()
            .allow_origin(AllowOrigin::predicate(move |origin, _| allowed.allows(origin)))
            .allow_methods([Method::POST])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers(exposed.map(HeaderName::from_static))
            .max_age(Duration::from_secs(3600));
        Ok(Router {
            matches: service!(MatchServiceServer<Api>, SMALL_MESSAGE),
            api,
            routes,
            origins,
            cors,
            web: options.web.clone(),
            health,
            draining: false.into(),
        })
    }

    /// The future is boxed, since hyper copies it several times into a task.
    pub fn route(
        self: Arc<Self>,
        request: Request<Body>,
        peer: IpAddr,
    ) -> BoxFuture<'static, Response<Body>> {
        // A browser names its origin in every POST, so this is none.
        let is_native = content_type(&request).starts_with(b"application/grpc")
            && !content_type(&request).starts_with(b"application/grpc-web")
            && request.version() == Version::HTTP_2
            && request.method() == Method::POST
            && !request.headers().contains_key(header::ORIGIN);
        if is_native {
            Box::pin(self.call(request, peer))
        } else {
            Box::pin(self.browse(request, peer))
        }
    }

    /// Answers what may have come from a browser.
    async fn browse(self: Arc<Self>, request: Request<Body>, peer: IpAddr) -> Response<Body> {
        let is_grpc = content_type(&request).starts_with(b"application/grpc");
        if request.uri().path() == "/healthz" {
            let (status, line) = if self.is_healthy() {
                (StatusCode::OK, "ok")
            } else {
                (StatusCode::SERVICE_UNAVAILABLE, "not serving")
            };
            return pages::text(status, line);
        }
        // A page that passes for the server's own has no key, so a server with keys is safe.
        if let Err(refusal) = self.origins.check(&request, !self.api.host.asks_for_keys()) {
            return pages::text(StatusCode::FORBIDDEN, &refusal);
        }
        if is_grpc || request.method() == Method::OPTIONS {
            let router = self.clone();
            let call = service_fn(move |request| {
                let router = router.clone();
                async move { Ok::<_, Infallible>(router.call(request, peer).await) }
            });
            let Ok(response) =
                self.cors.layer(GrpcWebLayer::new().layer(call)).oneshot(request).await;
            return response;
        }
        let (request, _) = request.into_parts();
        match self.api.gate.admit(&request.headers, peer).await {
            Ok(admitted) => {
                pages::serve(
                    &self.api.host,
                    admitted.caller,
                    self.web.as_deref(),
                    &request.method,
                    request.uri.path(),
                )
                .await
            }
            Err(error) if error.reason == ErrorReason::RateLimited => {
                pages::text(StatusCode::TOO_MANY_REQUESTS, &error.message)
            }
            Err(error) => pages::text(StatusCode::UNAUTHORIZED, &error.message),
        }
    }

    async fn call(self: Arc<Self>, mut request: Request<Body>, peer: IpAddr) -> Response<Body> {
        let admitted = self.api.gate.admit(request.headers(), peer);
        match admitted.await {
            Ok(admitted) => drop(request.extensions_mut().insert(admitted)),
            Err(error) => return Status::from(error).into_http(),
        }
        let service = request.uri().path().split('/').nth(1);
        // Both services are always ready.
        let Ok(response) = if service == Some(MatchServiceServer::<Api>::NAME) {
            self.matches.clone().call(request).await
        } else {
            self.routes.clone().call(request).await
        };
        match response.extensions().get::<Status>() {
            Some(status) if status.code() == Code::OutOfRange => {
                oversized(status.clone()).into_http()
            }
            _ => response,
        }
    }

    fn is_healthy(&self) -> bool {
        self.api.host.is_healthy() && !self.draining.load(std::sync::atomic::Ordering::Relaxed)
    }

    pub async fn drain(&self) {
        self.draining.store(true, std::sync::atomic::Ordering::Relaxed);
        self.report_health().await;
    }

    /// Brings the gRPC health service up to date.
    pub async fn report_health(&self) {
        let status =
            if self.is_healthy() { ServingStatus::Serving } else { ServingStatus::NotServing };
        self.health.set_service_status("", status).await;
    }
}

fn content_type(request: &Request<Body>) -> &[u8] {
    request.headers().get(header::CONTENT_TYPE).map_or(&[], |value| value.as_bytes())
}
