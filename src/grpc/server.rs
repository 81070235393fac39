//! Putting a server together, accepting its connections, and stopping it.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::FutureExt;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use tonic::body::Body;

use super::gate::Limits;
use super::gather::{Unvectored, last_in_line};
use super::router::Router;
use super::tls::Identity;
use crate::host::{Config, Host, Metrics};
use crate::store::{self, Purpose};

/// A silent connection is pinged after this long, and closed if it is silent for as long again.
const KEEPALIVE: Duration = Duration::from_secs(20);

/// The time for a TLS handshake, and for an HTTP/1.1 request's headers.
const GREETING_PATIENCE: Duration = Duration::from_secs(30);

/// The time that calls under way have to finish when the server stops.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

const MAX_CONNECTIONS: usize = 50_000;
const MAX_STREAMS_PER_CONNECTION: u32 = 10_000;

/// `h2` hangs up on a flood when a connection's unread small frames, at up to 256 bytes each, pass
/// half its window. This has room for one in every stream, and for a bot's answers besides.
const CONNECTION_WINDOW: u32 = 16 << 20;

/// How to run a server. The defaults make a private one: in memory, on a free loopback port.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub listen: String,
    pub store: String,
    pub config: Config,
    pub limits: Limits,
    pub tls: Option<Identity>,
    pub allow_hosts: Vec<String>,
    pub allow_origins: Vec<String>,
    pub web: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            listen: "127.0.0.1:0".into(),
            store: "memory".into(),
            config: Config::default(),
            limits: Limits::default(),
            tls: None,
            allow_hosts: Vec::new(),
            allow_origins: Vec::new(),
            web: None,
        }
    }
}

/// A server that is running. It accepts no more connections once it is dropped.
pub(crate) struct Server {
    pub host: Arc<Host>,
    /// Where it listens, such as `http://127.0.0.1:50051`.
    pub url: String,
    door: Arc<Door>,
    tasks: [AbortOnDropHandle<()>; 2],
}

/// What every connection shares.
struct Door {
    router: Arc<Router>,
    tls: Option<TlsAcceptor>,
    http: auto::Builder<TokioExecutor>,
    connections: TaskTracker,
    closing: CancellationToken,
}

impl Server {
    /// The default rate limit, for a server that strangers can reach.
    pub const PUBLIC_RATE: u32 = 2000;

    pub async fn start(mut options: Options) -> Result<Server> {
        let tls = options.tls.as_ref().map(Identity::acceptor).transpose()?;
        let listen = &options.listen;
        let addresses: Vec<_> = tokio::net::lookup_host(listen)
            .await
            .with_context(|| format!("{listen:?} is not an address such as 127.0.0.1:50051"))?
            .collect();
        let metrics = Metrics::new();
        let store =
            store::open(&options.store, Purpose::Serve, metrics.commit_sizes.clone()).await?;
        let host = Host::start(store, options.config.clone(), metrics).await?;
        if !addresses.iter().all(|address| address.ip().is_loopback()) {
            ensure!(
                host.config.open || host.has_keys(),
                "other machines can reach {listen}, and the store has no API key; make one with `backnine keys create NAME`, or let anyone in with --open"
            );
            options.limits.rate.get_or_insert(Server::PUBLIC_RATE);
        }
        let listener = TcpListener::bind(&*addresses)
            .await
            .with_context(|| format!("cannot listen on {listen}"))?;
        let url = format!(
            "{}://{}",
            if tls.is_some() { "https" } else { "http" },
            listener.local_addr()?
        );
        let router = Arc::new(Router::new(host.clone(), &options)?);
        let door = Arc::new(Door {
            router: router.clone(),
            tls,
            http: http(),
            connections: TaskTracker::new(),
            closing: CancellationToken::new(),
        });
        let health = async move {
            loop {
                router.report_health().await;
                sleep(Duration::from_millis(500)).await;
            }
        };
        let tasks = [tokio::spawn(door.clone().accept(listener)), tokio::spawn(health)]
            .map(AbortOnDropHandle::new);
        Ok(Server { host, url, door, tasks })
    }

    /// Says that it is not healthy, and goes on serving.
    pub async fn drain(&self) {
        self.door.router.drain().await;
    }

    /// Ends the streams, lets the calls under way finish, and closes the store.
    pub async fn stop(self) {
        drop(self.tasks);
        self.host.stop();
        self.door.closing.cancel();
        self.door.connections.close();
        if timeout(STOP_PATIENCE, self.door.connections.wait()).await.is_err() {
            tracing::warn!(connections = self.door.connections.len(), "some callers are cut off");
        }
        self.host.close().await;
    }
}

fn http() -> auto::Builder<TokioExecutor> {
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1()
        .timer(TokioTimer::new())
        .header_read_timeout(GREETING_PATIENCE)
        .max_buf_size(64 << 10);
    http.http2()
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .max_concurrent_streams(MAX_STREAMS_PER_CONNECTION)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_send_buf_size(64 << 10)
        // A client that closes all its watches at once is not a flood of resets.
        .max_pending_accept_reset_streams(1024);
    http
}

impl Door {
    async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok(_) if self.connections.len() >= MAX_CONNECTIONS => {}
                Ok((socket, peer)) => {
                    drop(self.connections.spawn(self.clone().greet(socket, peer)))
                }
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    async fn greet(self: Arc<Self>, socket: TcpStream, peer: SocketAddr) {
        // Without this a move waits 40 ms for an acknowledgement. TCP's own keepalive is for
        // HTTP/1.1, which has no pings.
        let _ = socket.set_nodelay(true);
        let _ = socket2::SockRef::from(&socket)
            .set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(KEEPALIVE));
        match &self.tls {
            None => self.serve(socket, peer.ip()).await,
            Some(tls) => match timeout(GREETING_PATIENCE, tls.accept(socket)).await {
                Ok(Ok(socket)) => self.serve(socket, peer.ip()).await,
                _ => tracing::debug!(%peer, "a TLS handshake failed"),
            },
        }
    }

    async fn serve(
        &self,
        socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        peer: IpAddr,
    ) {
        let used = Arc::new(AtomicBool::new(false));
        let service =
            hyper::service::service_fn(|request: http::Request<hyper::body::Incoming>| {
                used.store(true, Ordering::Relaxed);
                let routed = self.router.clone().route(request.map(Body::new), peer);
                routed.map(Ok::<_, Infallible>)
            });
        let mut connection =
            pin!(self.http.serve_connection(TokioIo::new(Unvectored(socket)), service));
        // Until its first bytes say which HTTP it speaks, no other timer watches a connection.
        let unused = async {
            sleep(GREETING_PATIENCE * 2).await;
            if used.load(Ordering::Relaxed) {
                std::future::pending().await
            }
        };
        tokio::select! {
            biased;
            _ = last_in_line(connection.as_mut()) => return,
            () = self.closing.cancelled() => {}
            () = unused => {}
        }
        connection.as_mut().graceful_shutdown();
        let _ = timeout(STOP_PATIENCE, connection).await;
    }
}
