//! A status as Connect writes it.

use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, StatusCode};
use prost::Message;
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

pub(super) fn json(status: &Status) -> Value {
    let details = tonic_types::pb::Status::decode(status.details()).unwrap_or_default().details;
    let details = details.iter().map(|detail| {
        let name = detail.type_url.rsplit('/').next().unwrap_or_default();
        let mut written = json!({"type": name, "value": STANDARD_NO_PAD.encode(&detail.value)});
        if let ("google.rpc.ErrorInfo", Some(info)) = (name, status.get_details_error_info()) {
            written["debug"] = json!({"reason": info.reason, "domain": info.domain});
        }
        written
    });
    let details: Vec<_> = details.collect();
    json!({"code": describe(status.code()).0, "message": status.message(), "details": details})
}

/// The response to a unary call that failed.
pub(super) fn unary(status: &Status) -> Response {
    let mut response = Response::new(json(status).to_string().into());
    *response.status_mut() = StatusCode::from_u16(describe(status.code()).1).unwrap_or_default();
    let headers = response.headers_mut();
    headers.extend(
        status
            .metadata()
            .clone()
            .into_headers()
            .remove("backnine-reason")
            .map(|reason| (http::HeaderName::from_static("backnine-reason"), reason)),
    );
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Some(delay) = status.get_details_retry_info().and_then(|info| info.retry_delay) {
        headers.insert(RETRY_AFTER, delay.as_secs().into());
    }
    response
}

/// A code's name and HTTP status, from the protocol's table.
fn describe(code: Code) -> (&'static str, u16) {
    match code {
        Code::Cancelled => ("canceled", 499),
        Code::Ok | Code::Unknown => ("unknown", 500),
        Code::InvalidArgument => ("invalid_argument", 400),
        Code::DeadlineExceeded => ("deadline_exceeded", 504),
        Code::NotFound => ("not_found", 404),
        Code::AlreadyExists => ("already_exists", 409),
        Code::PermissionDenied => ("permission_denied", 403),
        Code::ResourceExhausted => ("resource_exhausted", 429),
        Code::FailedPrecondition => ("failed_precondition", 400),
        Code::Aborted => ("aborted", 409),
        Code::OutOfRange => ("out_of_range", 400),
        Code::Unimplemented => ("unimplemented", 501),
        Code::Internal => ("internal", 500),
        Code::Unavailable => ("unavailable", 503),
        Code::DataLoss => ("data_loss", 500),
        Code::Unauthenticated => ("unauthenticated", 401),
    }
}
