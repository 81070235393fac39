//! Accepting connections, and serving HTTP on each.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::body::Body;

use super::coalesce::{Unvectored, after_ready_tasks};
use super::connections::{Connection, Connections};
use super::metering::STREAM_WINDOW;
use super::router::Router;
use crate::scheduler::seldom;

/// A silent connection is pinged after this long, and closed if it is silent for as long again.
const KEEPALIVE: Duration = Duration::from_secs(20);

/// The time for a TLS handshake, and for an HTTP/1.1 request's headers.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

/// The time that calls under way have to finish when the server stops.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

const MAX_STREAMS_PER_CONNECTION: u32 = 10_000;

/// `h2` hangs up on a flood when a connection's unread small frames, at up to 256 bytes each, pass
/// half its window. This has room for one in every stream, and for a bot's answers besides.
const CONNECTION_WINDOW: u32 = 16 << 20;

/// What every connection shares.
pub(super) struct Acceptor {
    router: Router,
    tls: Option<TlsAcceptor>,
    http: auto::Builder<TokioExecutor>,
    open: Arc<Connections>,
    connections: TaskTracker,
    closing: CancellationToken,
}

impl Acceptor {
    pub fn new(router: Router, tls: Option<TlsAcceptor>, open: Connections) -> Acceptor {
        let (connections, closing) = Default::default();
        Acceptor { router, tls, http: http(), open: Arc::new(open), connections, closing }
    }

    /// Lets the calls under way finish, and closes every connection.
    pub async fn close(&self) {
        self.closing.cancel();
        self.connections.close();
        if timeout(SHUTDOWN_TIMEOUT, self.connections.wait()).await.is_err() {
            tracing::warn!(connections = self.connections.len(), "some callers are cut off");
        }
    }

    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((socket, peer)) => {
                    let connection = Arc::new(self.open.add(peer.ip()));
                    let replaced = seldom(connection.replaced.clone().cancelled_owned());
                    let served = self.clone().handshake(socket, peer, connection);
                    self.connections.spawn(after_ready_tasks(async {
                        tokio::select! {
                            biased;
                            () = replaced => {}
                            () = served => {}
                        }
                    }));
                    // A replaced connection gives its descriptor back before another is taken.
                    tokio::task::yield_now().await;
                }
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    async fn handshake(
        self: Arc<Self>,
        socket: TcpStream,
        peer: SocketAddr,
        connection: Arc<Connection>,
    ) {
        // Without this a move waits 40 ms for an acknowledgement. TCP's own keepalive is for
        // HTTP/1.1, which has no pings.
        let _ = socket.set_nodelay(true);
        let _ = socket2::SockRef::from(&socket)
            .set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(KEEPALIVE));
        match &self.tls {
            None => self.serve(socket, connection).await,
            Some(tls) => match timeout(HANDSHAKE_TIMEOUT, tls.accept(socket)).await {
                Ok(Ok(socket)) => self.serve(socket, connection).await,
                Ok(Err(error)) => tracing::debug!(%peer, %error, "a TLS handshake failed"),
                Err(_) => tracing::debug!(%peer, "a TLS handshake took too long"),
            },
        }
    }

    async fn serve(
        &self,
        socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        counted: Arc<Connection>,
    ) {
        let used = Arc::new(AtomicBool::new(false));
        let service =
            hyper::service::service_fn(|mut request: http::Request<hyper::body::Incoming>| {
                used.store(true, Ordering::Relaxed);
                request.extensions_mut().insert(counted.clone());
                self.router.route(request.map(Body::new))
            });
        let mut connection =
            pin!(self.http.serve_connection(TokioIo::new(Unvectored::new(socket)), service));
        // Until its first bytes say which HTTP it speaks, no other timer watches a connection.
        let unused = async {
            sleep(HANDSHAKE_TIMEOUT * 2).await;
            if used.load(Ordering::Relaxed) {
                std::future::pending().await
            }
        };
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            _ = seldom(self.closing.run_until_cancelled(unused)) => {}
        }
        connection.as_mut().graceful_shutdown();
        let _ = timeout(SHUTDOWN_TIMEOUT, connection).await;
    }
}

fn http() -> auto::Builder<TokioExecutor> {
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1()
        .timer(TokioTimer::new())
        .header_read_timeout(HANDSHAKE_TIMEOUT)
        .max_buf_size(64 << 10);
    http.http2()
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .max_concurrent_streams(MAX_STREAMS_PER_CONNECTION)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .initial_stream_window_size(STREAM_WINDOW)
        .max_send_buf_size(64 << 10)
        // A client that closes all its watches at once is not a flood of resets.
        .max_pending_accept_reset_streams(1024);
    http
}
