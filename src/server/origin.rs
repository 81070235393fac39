//! Keeps other sites' pages from driving a server through their visitors' browsers.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::State;
use axum::middleware::Next;
use axum::response::Response;
use http::header::{HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderValue, Request, StatusCode};

use super::pages::text;
use crate::host::Host;

/// The middleware in front of all that a browser can ask for.
pub(super) async fn check(
    State((host, origins)): State<(Arc<Host>, Arc<Origins>)>,
    request: axum::extract::Request,
    next: Next,
) -> Response {
    // A page that passes for the server's own has no key, so a server with keys is safe. The
    // metrics of an open one are for anyone, and scrapers ask for them by name.
    let is_public = host.context.config.open && request.uri().path() == "/metrics";
    match origins.check(&request, !host.auth.asks_for_keys() && !is_public) {
        Ok(()) => next.run(request).await,
        Err(refusal) => text(StatusCode::FORBIDDEN, &refusal),
    }
}

/// The names and origins that an operator has allowed, besides the server's own.
#[derive(Clone, Debug, Default)]
pub(super) struct Origins {
    pub hosts: Vec<String>,
    pub origins: Vec<String>,
}

impl Origins {
    /// Refuses a page of another origin. If `check_host`, also refuses a name that the server was
    /// not told is its own: a site can point its own name at any address, and so pass for the
    /// same origin.
    fn check<B>(&self, request: &Request<B>, check_host: bool) -> Result<(), String> {
        let named =
            request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let authority = request.uri().authority().or(named.as_ref());
        if check_host && !authority.is_some_and(|authority| self.is_own(authority.host())) {
            let host = authority.map_or("", Authority::host);
            return Err(format!(
                "this server does not answer to the name {host:?}; start it with --allow-host NAME"
            ));
        }
        let Some(origin) = request.headers().get(ORIGIN) else { return Ok(()) };
        let origins_host =
            origin.to_str().ok().and_then(|origin| origin.split_once("://")).map(|(_, host)| host);
        if self.allows(origin)
            || authority.zip(origins_host).is_some_and(|(authority, host)| authority == host)
        {
            return Ok(());
        }
        Err(format!(
            "pages of {origin:?} may not call this server; start it with --allow-origin ORIGIN"
        ))
    }

    pub fn allows(&self, origin: &HeaderValue) -> bool {
        let matches = |allowed: &String| {
            allowed == "*"
                || allowed.trim_end_matches('/').as_bytes().eq_ignore_ascii_case(origin.as_bytes())
        };
        self.origins.iter().any(matches)
    }

    fn is_own(&self, host: &str) -> bool {
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || host.eq_ignore_ascii_case("localhost")
            || self.hosts.iter().any(|allowed| allowed == "*" || allowed.eq_ignore_ascii_case(host))
    }
}
