//! What is served over plain HTTP: the web table and metrics.

use std::path::Path;
use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use axum::response::Response;
use bytes::Bytes;
use http::header::{self, HeaderValue};
use http::{Method, StatusCode, Uri};

use super::reply::charged;
use crate::host::limits::CALL_SIZE;
use crate::host::{Caller, Error, Host};
use crate::proto::ErrorReason;
use crate::scheduler::Resource;

/// The name and contents of each built file of the web table.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/web.rs"));

/// The fields of a rules file, which the web table shows beside its box for house rules.
const RULES_MANUAL: &str = include_str!("../../docs/rules-file.md");

const POLICY: &str = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

/// A folder to serve in place of the built-in files.
#[derive(Clone)]
pub(super) struct WebFolder(pub Option<Arc<Path>>);

pub(super) async fn metrics(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<Caller>,
) -> Response {
    if host.auth.authorize(caller).is_err() {
        return text(StatusCode::UNAUTHORIZED, "metrics need an API key");
    }
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    page(media_type, host.metrics_text().into())
}

/// Counts a page against its caller until it has been sent.
pub(super) async fn meter(
    State(host): State<Arc<Host>>,
    Extension(caller): Extension<Caller>,
    response: Response,
) -> Response {
    let (head, body) = response.into_parts();
    let contents = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let bytes = CALL_SIZE + contents.len();
    match host.context.budget.acquire(caller.tenant, Resource::for_bytes(bytes), bytes) {
        Ok(memory) => Response::from_parts(head, charged(contents, memory).into()),
        Err(limit) => text(StatusCode::TOO_MANY_REQUESTS, &limit.to_string()),
    }
}

/// The answer to a request that was not admitted.
pub(super) fn refuse(error: Error) -> Response {
    let status = match error.reason {
        ErrorReason::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        // A key that is new to this server could not be looked up.
        ErrorReason::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::UNAUTHORIZED,
    };
    text(status, &error.message)
}

pub(super) async fn file(
    Extension(WebFolder(web)): Extension<WebFolder>,
    method: Method,
    uri: Uri,
) -> Response {
    if method != Method::GET && method != Method::HEAD {
        return text(
            StatusCode::METHOD_NOT_ALLOWED,
            "this port speaks gRPC, gRPC-Web and Connect, and serves pages to GET",
        );
    }
    let name = match uri.path() {
        "/" => "index.html",
        path => path.trim_start_matches('/'),
    };
    let is_plain = |part: &str| {
        !part.starts_with('.')
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let contents = match web {
        _ if name == "rules-file.txt" => Some(RULES_MANUAL.into()),
        Some(folder) if name.split('/').all(is_plain) => {
            tokio::fs::read(folder.join(name)).await.ok().map(Bytes::from)
        }
        Some(_) => None,
        None => FILES.iter().find(|file| file.0 == name).map(|file| Bytes::from_static(file.1)),
    };
    contents.map_or_else(
        || text(StatusCode::NOT_FOUND, "there is no such page"),
        |contents| page(media_type(name), contents),
    )
}

pub(super) fn text(status: StatusCode, line: &str) -> Response {
    let mut response = page("text/plain; charset=utf-8", format!("{line}\n").into());
    *response.status_mut() = status;
    response
}

pub(super) fn page(media_type: &'static str, contents: Bytes) -> Response {
    let mut response = Response::new(contents.into());
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        _ => "application/octet-stream",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_that_is_down_is_not_taken_for_a_wrong_key() {
        let reasons =
            [ErrorReason::BadCredentials, ErrorReason::RateLimited, ErrorReason::Unavailable];
        assert_eq!(reasons.map(|reason| refuse(Error::new(reason, "")).status()), [401, 429, 503]);
    }
}
