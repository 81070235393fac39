//! The layer that holds every call to its caller's budget and deadline.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::future::{BoxFuture, OptionFuture};
use http::{HeaderMap, Request, Response};
use http_body_util::Full;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::body::Body;
use tower::Service;

use super::call_details::SharedDetails;
use super::connect::json::to_json;
use super::gzip;
use super::methods::{Framing, Methods, SMALL_MESSAGE};
use super::reply::{Interruptible, MeteredReply};
use super::request::RequestReader;
use super::services::Services;
use crate::grpc::{LargeReply, undecodable};
use crate::host::limits::CALL_SIZE;
use crate::host::{Caller, Error, Host, Result};
use crate::scheduler::Resource;

/// How many times as long an answer may be in JSON.
const JSON_GROWTH: usize = 8;

/// The most that a caller can send on a stream before the server has read any of it.
pub(super) const STREAM_WINDOW: u32 = 256 << 10;

#[derive(Clone)]
pub(super) struct Metered {
    pub host: Arc<Host>,
    pub methods: Arc<Methods>,
    pub services: Services,
}

impl Service<Request<Body>> for Metered {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let this = self.clone();
        Box::pin(async move {
            match gzip::negotiate(request.headers_mut()) {
                Ok(true) => request.extensions_mut().get_or_insert_default::<Framing>().gzip = true,
                Ok(false) => {}
                Err(refusal) => return Ok(refusal.into_http()),
            }
            let deadline =
                timeout_of(request.headers()).and_then(|it| Instant::now().checked_add(it));
            let answer = match deadline {
                Some(at) => {
                    timeout_at(at, this.serve(request, deadline)).await.map_err(|_| too_late())
                }
                None => Ok(this.serve(request, None).await),
            };
            Ok(answer
                .and_then(|answer| answer.map_err(Status::from))
                .unwrap_or_else(Status::into_http))
        })
    }
}

impl Metered {
    async fn serve(
        self,
        request: Request<Body>,
        deadline: Option<Instant>,
    ) -> Result<Response<Body>> {
        let Metered { host, methods, mut services } = self;
        let caller: Caller = *request.extensions().get().expect("admission comes first");
        let (context, tenant) = (&host.context, caller.tenant);
        let ((head, body), mut memory) = (
            request.into_parts(),
            context.budget.acquire(tenant, Resource::CallMemory, CALL_SIZE)?,
        );
        let method = methods.get(head.uri.path());
        let framing: Framing = head.extensions.get().copied().unwrap_or_default();
        let (streams, is_list, mut max_answer) =
            (method.server_streams, method.is_list, method.max_answer);
        let json_output = method.descriptor.as_ref().filter(|_| framing.json).map(|it| it.output());
        let stream = (method.is_foreign && method.server_streams)
            .then(|| context.budget.acquire(tenant, Resource::Streams, 1))
            .transpose()?;
        let details = head.extensions.get::<SharedDetails>();
        let details = details.and_then(|it| Some((it.clone(), method.descriptor.clone()?)));
        let reader = RequestReader {
            host: host.clone(),
            framing,
            method,
            caller,
            body,
            received: bytes::Bytes::new(),
        };

        let (body, is_large) = if reader.method.client_streams {
            if reader.method.pauses_reading {
                memory.reserve(STREAM_WINDOW as usize)?;
            }
            (reader.into_body(memory.empty()), false)
        } else {
            let message = reader.only_message(&mut memory).await?;
            if let Some((details, method)) = &details {
                details.read_request(method, &message);
            }
            let is_large = message.len() > SMALL_MESSAGE;
            (Body::new(Full::new(message)), is_large)
        };
        let call = services.call(Request::from_parts(head, body));
        let Ok(mut response) = if is_list {
            Box::pin(context.scheduler.drive(tenant, call)).await?
        } else if is_large {
            // The first step of a call decodes its request.
            match context.scheduler.poll_once(tenant, Box::pin(call), Waker::noop().clone()).await?
            {
                (Poll::Ready(response), _) => response,
                (Poll::Pending, call) => call.await,
            }
        } else {
            call.await
        };

        if let Some(fault) = response.extensions().get().and_then(undecodable) {
            return Err(fault);
        }
        let large = response.extensions_mut().remove::<LargeReply>();
        let (head, mut body) = response.into_parts();
        if let Some((details, method)) = details.filter(|_| !streams) {
            body = details.read_answer(&method, body);
        }
        if let Some(output) = json_output {
            (body, max_answer) =
                (to_json(host.clone(), tenant, output, body), JSON_GROWTH * max_answer);
        }
        let mut reply = MeteredReply::new(body, streams, max_answer, memory, stream);
        if is_list || large.is_some() {
            reply = Box::pin(context.scheduler.drive(tenant, reply.prefetch())).await?;
        }
        let mut body = Body::new(reply);
        let revocation = streams.then(|| host.auth.revocation(caller)).flatten();
        if streams && (revocation.is_some() || deadline.is_some()) {
            body = Body::new(Interruptible::new(body, interruption(revocation, deadline)));
        }
        Ok(Response::from_parts(head, body))
    }
}

async fn interruption(revocation: Option<CancellationToken>, deadline: Option<Instant>) -> Status {
    tokio::select! {
        Some(()) = OptionFuture::from(revocation.map(CancellationToken::cancelled_owned)) => {
            Error::revoked().into()
        }
        Some(()) = OptionFuture::from(deadline.map(sleep_until)) => too_late(),
    }
}

fn too_late() -> Status {
    Status::deadline_exceeded("the call's deadline has passed")
}

/// A call's `grpc-timeout`: at most eight digits, and a unit.
fn timeout_of(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get("grpc-timeout")?.to_str().ok()?;
    let (digits, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(digits.parse().ok()?)
}
