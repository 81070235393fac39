//! The layer that every call and page passes first: it identifies the caller, limits its rate,
//! and checks its key.

use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::{HeaderMap, Request};
use tower::{Layer, Service};

use super::call_details::SharedDetails;
use super::connections::Connection;
use super::forwarded::TrustedProxies;
use crate::grpc::bearer;
use crate::host::{Caller, Error, Host, Result};

pub(super) struct Admission {
    pub host: Arc<Host>,
    pub proxies: TrustedProxies,
}

impl Admission {
    async fn admit(
        &self,
        headers: &HeaderMap,
        connection: &Connection,
        details: Option<&SharedDetails>,
    ) -> Result<Caller> {
        let bearer = bearer(headers)?;
        let caller = self.host.auth.identify(bearer, self.proxies.caller(connection.peer, headers));
        let note = |caller| details.inspect(|details| details.0.lock().caller = Some(caller));
        note(caller);
        self.host.auth.count_request(caller)?;
        let caller = self.host.auth.authenticate(caller, bearer).await?;
        note(caller);
        connection.used_by(caller);
        Ok(caller)
    }
}

/// Adds the [`Caller`] to a request's extensions, or answers with `refuse`.
pub(super) struct AdmissionLayer<R> {
    pub admission: Arc<Admission>,
    pub refuse: fn(Error) -> R,
}

impl<R> Clone for AdmissionLayer<R> {
    fn clone(&self) -> Self {
        AdmissionLayer { admission: self.admission.clone(), refuse: self.refuse }
    }
}

impl<S, R> Layer<S> for AdmissionLayer<R> {
    type Service = Admit<S, R>;

    fn layer(&self, inner: S) -> Admit<S, R> {
        Admit { layer: self.clone(), inner }
    }
}

pub(super) struct Admit<S, R> {
    layer: AdmissionLayer<R>,
    inner: S,
}

impl<S: Clone, R> Clone for Admit<S, R> {
    fn clone(&self) -> Self {
        self.layer.layer(self.inner.clone())
    }
}

impl<S, R: 'static, B: Send + 'static> Service<Request<B>> for Admit<S, R>
where
    S: Service<Request<B>, Response = R, Future: Send> + Clone + Send + 'static,
{
    type Response = R;
    type Error = S::Error;
    type Future = BoxFuture<'static, std::result::Result<R, S::Error>>;

    /// The services within are always ready.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<std::result::Result<(), S::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<B>) -> Self::Future {
        let Admit { layer, mut inner } = self.clone();
        Box::pin(async move {
            let connection: Arc<Connection> =
                request.extensions_mut().remove().expect("the acceptor names every connection");
            let admitted =
                layer.admission.admit(request.headers(), &connection, request.extensions().get());
            match admitted.await {
                Ok(caller) => drop(request.extensions_mut().insert(caller)),
                Err(error) => return Ok((layer.refuse)(error)),
            }
            inner.call(request).await
        })
    }
}
