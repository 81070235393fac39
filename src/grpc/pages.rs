//! What is served over plain HTTP: the web table, health and metrics.

use std::path::Path;

use bytes::Bytes;
use http::header::{self, HeaderValue};
use http::{Method, Response, StatusCode};
use http_body_util::Full;
use tonic::body::Body;

use crate::host::{Caller, Host};

/// The name and contents of each built file of the web table.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/web.rs"));

const POLICY: &str = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

/// `web` is a folder to serve in place of the built-in files.
pub(super) async fn serve(
    host: &Host,
    caller: Caller,
    web: Option<&Path>,
    method: &Method,
    path: &str,
) -> Response<Body> {
    if method != Method::GET && method != Method::HEAD {
        return text(
            StatusCode::METHOD_NOT_ALLOWED,
            "this port speaks gRPC and gRPC-Web, and serves pages to GET",
        );
    }
    let name = match path {
        "/metrics" if host.authorize(caller).is_err() => {
            return text(StatusCode::UNAUTHORIZED, "metrics need an API key");
        }
        "/metrics" => {
            return page(
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
                host.metrics.text().into(),
            );
        }
        "/" => "index.html",
        path => path.trim_start_matches('/'),
    };
    let is_plain = |part: &str| {
        !part.starts_with('.')
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let contents = match web {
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

pub(super) fn text(status: StatusCode, line: &str) -> Response<Body> {
    let mut response = page("text/plain; charset=utf-8", format!("{line}\n").into());
    *response.status_mut() = status;
    response
}

fn page(media_type: &'static str, contents: Bytes) -> Response<Body> {
    let mut response = Response::new(Body::new(Full::new(contents)));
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
