//! Where each request on the one port goes, and through which layers.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use axum::routing::{any, get};
use axum::{Extension, middleware};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use http::header::{self, HeaderName, HeaderValue};
use http::{Method, Request, Response, Version};
use tonic::Status;
use tonic::body::Body;
use tonic_web::GrpcWebLayer;
use tower::{Layer, Service, ServiceBuilder, ServiceExt, service_fn};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::admission::{Admission, AdmissionLayer, Admit};
use super::connect;
use super::health::{self, Health};
use super::metering::Metered;
use super::methods::Methods;
use super::options::Options;
use super::origin::{self, Origins};
use super::pages::{self, WebFolder};
use super::services::Services;
use super::telemetry::{Observed, Telemetry};
use crate::host::Host;

#[derive(Clone)]
pub(super) struct Router {
    /// Native gRPC carries every move, and needs none of the layers that browsers do.
    native: Observed<Admit<Metered, Response<Body>>>,
    browsers: axum::Router,
}

impl Router {
    pub fn new(
        host: Arc<Host>,
        admission: Arc<Admission>,
        health: Arc<Health>,
        methods: Arc<Methods>,
        options: &Options,
    ) -> Result<Router> {
        let origins = Arc::new(Origins {
            hosts: options.allow_hosts.clone(),
            origins: options.allow_origins.clone(),
        });
        let services = Services::new(host.clone(), health.clone())?;
        let metered = Metered { host: host.clone(), methods: methods.clone(), services };
        let refuse = |error| Status::from(error).into_http();
        let (known, tracer) = (methods.clone(), options.tracer.clone());
        let native = Observed {
            telemetry: Arc::new(Telemetry { host: host.clone(), methods: known, tracer }),
            inner: AdmissionLayer { admission: admission.clone(), refuse }.layer(metered),
        };
        let grpc_web = ServiceBuilder::new()
            .map_response(|response: Response<Body>| response.map(axum::body::Body::new))
            .layer(cors(origins.clone()))
            .layer(GrpcWebLayer::new())
            .service(native.clone());
        let (grpc, known) = (native.clone(), methods.clone());
        let connect = cors(origins.clone()).layer(service_fn(move |request| {
            connect::call(grpc.clone(), known.clone(), request).map(Ok::<_, Infallible>)
        }));
        let (pool, made) = (methods.pool.clone(), Arc::new(OnceLock::new()));
        let openapi = move || {
            let text =
                made.get_or_init(|| Bytes::from(connect::openapi::describe(&pool).to_string()));
            std::future::ready(pages::page("application/json", text.clone()))
        };
        let pages = axum::Router::new()
            .route("/metrics", get(pages::metrics))
            .route("/openapi.json", get(openapi))
            .fallback(pages::file)
            .layer(Extension(WebFolder(options.web.as_deref().map(Arc::from))))
            .layer(middleware::map_response_with_state(host.clone(), pages::meter))
            .layer(AdmissionLayer { admission, refuse: pages::refuse })
            .with_state(host.clone());
        let by_content_type = service_fn(move |request: axum::extract::Request| {
            if is_grpc(&request) || request.method() == Method::OPTIONS {
                grpc_web.clone().oneshot(request).boxed()
            } else if connect::is_call(&methods, &request) {
                connect.clone().oneshot(request).boxed()
            } else {
                pages.clone().oneshot(request).boxed()
            }
        });
        let browsers = axum::Router::new()
            .fallback_service(by_content_type)
            .layer(middleware::from_fn_with_state((host, origins), origin::check))
            .route("/healthz", any(health::page).with_state(health));
        Ok(Router { native, browsers })
    }

    /// The future is boxed, since hyper copies it several times into a task.
    pub fn route(
        &self,
        request: Request<Body>,
    ) -> BoxFuture<'static, Result<Response<Body>, Infallible>> {
        // A browser names its origin in every POST, so this is from no browser.
        let is_native = is_grpc(&request)
            && !content_type(&request).starts_with(b"application/grpc-web")
            && request.version() == Version::HTTP_2
            && request.method() == Method::POST
            && !request.headers().contains_key(header::ORIGIN);
        if is_native {
            self.native.clone().call(request)
        } else {
            Box::pin(self.browsers.clone().oneshot(request).map_ok(|mut reply| {
                // Without this, nginx's `proxy_pass` holds back a stream's messages.
                reply.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
                reply.map(Body::new)
            }))
        }
    }
}

fn cors(origins: Arc<Origins>) -> CorsLayer {
    let exposed = [
        "grpc-status",
        "grpc-message",
        "grpc-status-details-bin",
        "backnine-reason",
        "retry-after",
    ];
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| origins.allows(origin)))
        .allow_methods([Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(exposed.map(HeaderName::from_static))
        .max_age(Duration::from_secs(3600))
}

fn is_grpc<B>(request: &Request<B>) -> bool {
    content_type(request).starts_with(b"application/grpc")
}

fn content_type<B>(request: &Request<B>) -> &[u8] {
    request.headers().get(header::CONTENT_TYPE).map_or(&[], |value| value.as_bytes())
}
