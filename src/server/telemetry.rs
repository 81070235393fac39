//! The layer that counts every call, and gives it a span and a line in the log when those are on.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, Request, Response};
use hyper::body::{Body as HttpBody, Frame};
use opentelemetry::KeyValue;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{self, Span as _, SpanContext, SpanKind, TraceContextExt, Tracer};
use opentelemetry_http::HeaderExtractor;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, Span};
use tonic::body::Body;
use tonic::{Code, Status};
use tower::Service;
use tracing::Level;

use super::call_details::{CallDetails, SharedDetails};
use super::methods::Methods;
use crate::host::Host;

pub(super) struct Telemetry {
    pub host: Arc<Host>,
    pub methods: Arc<Methods>,
    pub tracer: Option<SdkTracer>,
}

#[derive(Clone)]
pub(super) struct Observed<S> {
    pub telemetry: Arc<Telemetry>,
    pub inner: S,
}

impl<S> Service<Request<Body>> for Observed<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible>,
    S::Future: Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let mut call = ObservedCall::begin(self.telemetry.clone(), &mut request);
        let response = self.inner.call(request);
        Box::pin(async move {
            let response = response.await?;
            if call.end_if_status_in(response.headers()) {
                return Ok(response);
            }
            Ok(response.map(|body| Body::new(ObservedReply { body, call })))
        })
    }
}

/// A call that is under way. If it is dropped before its status, its caller has hung up.
struct ObservedCall {
    telemetry: Arc<Telemetry>,
    method: Arc<str>,
    /// None once the call has ended.
    began: Option<Instant>,
    trace: Option<Box<CallTrace>>,
}

struct CallTrace {
    details: SharedDetails,
    span: Option<Span>,
    /// The span's; or with no span, the one in the caller's `traceparent`.
    context: SpanContext,
}

impl ObservedCall {
    fn begin(telemetry: Arc<Telemetry>, request: &mut Request<Body>) -> ObservedCall {
        let method = telemetry.methods.name(request.uri().path());
        let is_traced = telemetry.tracer.is_some() || tracing::enabled!(Level::DEBUG);
        let trace = is_traced.then(|| {
            let parent = TraceContextPropagator::new().extract(&HeaderExtractor(request.headers()));
            let span = telemetry.tracer.as_ref().map(|tracer| {
                let builder = tracer.span_builder(method.to_string()).with_kind(SpanKind::Server);
                builder.start_with_context(tracer, &parent)
            });
            let context = match &span {
                Some(span) => span.span_context().clone(),
                None => parent.span().span_context().clone(),
            };
            let details = SharedDetails::default();
            request.extensions_mut().insert(details.clone());
            Box::new(CallTrace { details, span, context })
        });
        ObservedCall { telemetry, method, began: Some(Instant::now()), trace }
    }

    fn end_if_status_in(&mut self, headers: &HeaderMap) -> bool {
        let Some(code) = headers.get("grpc-status") else { return false };
        let reason = headers.get("backnine-reason").and_then(|reason| reason.to_str().ok());
        self.end(Code::from_bytes(code.as_bytes()), reason);
        true
    }

    fn end(&mut self, code: Code, reason: Option<&str>) {
        let Some(time) = self.began.take().map(|began| began.elapsed()) else { return };
        let host = &self.telemetry.host;
        host.context.metrics.calls.count(&self.method, status_name(code), time);
        if let Some(trace) = self.trace.take() {
            trace.end(host, &self.method, code, reason, time);
        }
    }
}

impl Drop for ObservedCall {
    fn drop(&mut self) {
        self.end(Code::Cancelled, None);
    }
}

impl CallTrace {
    /// A status's message is left out, since it can quote what the caller sent.
    fn end(self, host: &Host, method: &str, code: Code, reason: Option<&str>, time: Duration) {
        let CallDetails { caller, match_id, seat, request_hash } = *self.details.0.lock();
        let account = caller.map(|caller| host.auth.name(caller.tenant.account));
        let account = account.filter(|name| !name.is_empty());
        let seat = seat.or_else(|| host.matches.seat_of(caller?, match_id?).map(u32::from));
        let request_hash = request_hash.map(|hash| hex::encode(&hash.0[..8]));
        let address = caller.map(|caller| caller.address);
        tracing::debug!(
            method,
            account,
            match_id = match_id.map(display),
            seat,
            request_hash,
            status = status_name(code),
            reason,
            micros = time.as_micros() as u64,
            address = address.map(display),
            trace_id = self.context.is_valid().then(|| display(self.context.trace_id())),
            "call"
        );

        let Some(mut span) = self.span else { return };
        let (service, method) = method.split_once('/').unwrap_or(("", method));
        let texts = [
            ("rpc.system", Some("grpc".to_owned())),
            ("rpc.service", Some(service.to_owned())),
            ("rpc.method", Some(method.to_owned())),
            ("client.address", address.map(|address| address.to_string())),
            ("backnine.account", account),
            ("backnine.match_id", match_id.map(|id| id.to_string())),
            ("backnine.request_hash", request_hash),
            ("backnine.reason", reason.map(str::to_owned)),
        ];
        span.set_attributes(
            texts.into_iter().filter_map(|(key, it)| Some(KeyValue::new(key, it?))),
        );
        span.set_attribute(KeyValue::new("rpc.grpc.status_code", code as i64));
        span.set_attributes(seat.map(|seat| KeyValue::new("backnine.seat", i64::from(seat))));
        // OpenTelemetry's conventions count these as a server's faults, and the rest as its caller's.
        use Code::{DataLoss, DeadlineExceeded, Internal, Unavailable, Unimplemented, Unknown};
        if let Unknown | DeadlineExceeded | Unimplemented | Internal | Unavailable | DataLoss = code
        {
            span.set_status(trace::Status::error(status_name(code)));
        }
        span.end();
    }
}

fn status_name(code: Code) -> &'static str {
    const NAMES: [&str; 17] = [
        "OK",
        "CANCELLED",
        "UNKNOWN",
        "INVALID_ARGUMENT",
        "DEADLINE_EXCEEDED",
        "NOT_FOUND",
        "ALREADY_EXISTS",
        "PERMISSION_DENIED",
        "RESOURCE_EXHAUSTED",
        "FAILED_PRECONDITION",
        "ABORTED",
        "OUT_OF_RANGE",
        "UNIMPLEMENTED",
        "INTERNAL",
        "UNAVAILABLE",
        "DATA_LOSS",
        "UNAUTHENTICATED",
    ];
    NAMES[code as usize]
}

/// A reply's body, whose trailers end the call.
struct ObservedReply {
    body: Body,
    call: ObservedCall,
}

impl HttpBody for ObservedReply {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let next = ready!(Pin::new(&mut self.body).poll_frame(context));
        match next.as_ref().map(|frame| frame.as_ref().map(Frame::trailers_ref)) {
            Some(Ok(Some(trailers))) => drop(self.call.end_if_status_in(trailers)),
            Some(Err(status)) => self.call.end(status.code(), None),
            Some(Ok(None)) | None => {}
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
