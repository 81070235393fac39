//! Sending spans to an OpenTelemetry collector, as the standard `OTEL_*` variables say.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use hyper_rustls::HttpsConnectorBuilder;
use opentelemetry::KeyValue;
use opentelemetry_http::hyper::HyperClient;
use opentelemetry_otlp::{WithHttpConfig, WithTonicConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::resource::EnvResourceDetector;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use tokio::runtime::Handle;
use tonic::transport::{Certificate, ClientTlsConfig};

use crate::trust::{Verification, Verifier};

/// OpenTelemetry's default for `OTEL_EXPORTER_OTLP_TIMEOUT`.
const EXPORT_TIMEOUT: Duration = Duration::from_secs(10);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A setting of the exporter: the one for traces, or else the one for all signals.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// None unless the variables ask for spans. A fault in them is logged and stops no server, since
/// a platform may set them for every program that it runs.
pub(crate) fn tracer_provider() -> Option<SdkTracerProvider> {
    let is_wanted = match variable("OTEL_TRACES_EXPORTER") {
        Some(names) => names.split(',').any(|name| name.trim().eq_ignore_ascii_case("otlp")),
        None => setting("ENDPOINT").is_some(),
    };
    if !is_wanted || variable("OTEL_SDK_DISABLED").is_some_and(|it| it.eq_ignore_ascii_case("true"))
    {
        return None;
    }
    let otlp = exporter().inspect_err(|error| tracing::error!(%error, "spans are off")).ok()?;
    let exporter = Exporter { otlp, runtime: Handle::current(), is_failing: false.into() };
    // Each step overrides the one before.
    let mut resource = Resource::builder()
        .with_service_name("backnine")
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_detector(Box::new(EnvResourceDetector::new()));
    if let Some(name) = variable("OTEL_SERVICE_NAME") {
        resource = resource.with_service_name(name);
    }
    let provider = SdkTracerProvider::builder().with_resource(resource.build());
    Some(provider.with_batch_exporter(exporter).build())
}

fn exporter() -> Result<opentelemetry_otlp::SpanExporter> {
    let builder = opentelemetry_otlp::SpanExporter::builder();
    let roots = setting("CERTIFICATE").map(PathBuf::from);
    match setting("PROTOCOL").map(|name| name.to_ascii_lowercase()).as_deref() {
        Some("grpc") => {
            let tls = match roots {
                Some(path) => {
                    let pem =
                        std::fs::read(&path).map_err(|why| anyhow!("{}: {why}", path.display()));
                    ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem?))
                }
                None => ClientTlsConfig::new().with_native_roots(),
            };
            let is_plain = setting("ENDPOINT").is_none_or(|url| url.starts_with("http://"));
            let builder = builder.with_tonic();
            Ok(if is_plain { builder } else { builder.with_tls_config(tls) }.build()?)
        }
        Some("http/protobuf") | None => {
            let verifier = Verifier::new(Verification::Full, roots.as_deref());
            #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is light")]
            let tls = rustls::ClientConfig::builder()
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(verifier.map_err(|why| anyhow!(why))?))
                .with_no_client_auth();
            let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
            let millis = setting("TIMEOUT").and_then(|millis| millis.parse().ok());
            let timeout = millis.map_or(EXPORT_TIMEOUT, Duration::from_millis);
            let client = HyperClient::new(connector.enable_http1().build(), timeout, None);
            Ok(builder.with_http().with_http_client(client).build()?)
        }
        Some(other) => bail!("OTEL_EXPORTER_OTLP_PROTOCOL is {other}; use grpc or http/protobuf"),
    }
}

/// The library exports from a thread of its own, which has no runtime for its sockets and timers.
#[derive(Debug)]
struct Exporter {
    otlp: opentelemetry_otlp::SpanExporter,
    runtime: Handle,
    is_failing: AtomicBool,
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let outcome = self.runtime.block_on(self.otlp.export(batch));
        let was_failing = self.is_failing.swap(outcome.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (&outcome, was_failing) {
            tracing::warn!(%error, "spans are dropped until the collector takes them");
        }
        outcome
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.otlp.set_resource(resource);
    }
}
