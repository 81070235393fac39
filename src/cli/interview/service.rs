//! A BotService with no matches behind it. It passes on whatever a bot says.

use std::collections::VecDeque;
use std::io;
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status, Streaming};

use crate::host::limits::HEARTBEAT;
use crate::proto::served::bot_service_server::{BotService, BotServiceServer};
use crate::proto::{ListBotsRequest, ListBotsResponse, PlayRequest, served::PlayResponse};

/// The most messages that wait to be read. A bot that sends more is held back.
const BACKLOG: usize = 256;
/// The latest connections are kept, so that they can be cut.
const SOCKETS: usize = 16;

/// One call of `Play`.
pub(super) struct Call {
    pub id: u64,
    /// The bearer in its `authorization` header.
    pub key: Option<String>,
    pub sender: UnboundedSender<PlayResponse>,
}

pub(super) enum Traffic {
    /// A call, with its first message.
    Opened(Call, PlayRequest),
    Message(u64, PlayRequest),
    Closed(u64),
}

/// The service, on a port and a thread of its own.
pub(super) struct Listener {
    pub address: SocketAddr,
    pub traffic: mpsc::Receiver<Traffic>,
    sockets: Arc<Mutex<VecDeque<TcpStream>>>,
    _runtime: Runtime,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> io::Result<Listener> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let incoming = runtime.block_on(async { TcpIncoming::bind(address) })?;
        let address = incoming.local_addr()?;
        let sockets = Arc::<Mutex<VecDeque<TcpStream>>>::default();
        let kept = sockets.clone();
        let incoming = incoming.with_nodelay(Some(true)).map(move |socket| {
            let (socket, mut kept) = (socket?.into_std()?, kept.lock());
            kept.truncate(SOCKETS - 1);
            kept.push_front(socket.try_clone()?);
            tokio::net::TcpStream::from_std(socket)
        });
        let (sender, traffic) = mpsc::sync_channel(BACKLOG);
        let service = BotServiceServer::new(Relay { traffic: sender, calls: AtomicU64::new(0) });
        runtime.spawn(Server::builder().serve_with_incoming(service, incoming));
        Ok(Listener { address, traffic, sockets, _runtime: runtime })
    }

    /// Drops every connection, as a failing network would.
    pub fn cut(&self) {
        for socket in self.sockets.lock().drain(..) {
            // It fails if the other side has gone already.
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

struct Relay {
    traffic: mpsc::SyncSender<Traffic>,
    calls: AtomicU64,
}

#[tonic::async_trait]
impl BotService for Relay {
    type PlayStream = BoxStream<'static, Result<PlayResponse, Status>>;

    async fn play(
        &self,
        request: Request<Streaming<PlayRequest>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let header = request.metadata().get("authorization").and_then(|text| text.to_str().ok());
        let bearer = header.and_then(|text| text.split_once(' '));
        let key = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let (sender, responses) = unbounded_channel();
        let id = self.calls.fetch_add(1, Ordering::Relaxed);
        let call = Call { id, key: key.map(|(_, key)| key.trim().into()), sender };
        tokio::spawn(relay(call, request.into_inner(), self.traffic.clone()));
        let responses = futures_util::stream::unfold(responses, async |mut responses| {
            let next = tokio::time::timeout(HEARTBEAT, responses.recv()).await;
            Some((Ok(next.unwrap_or_else(|_| Some(PlayResponse::default()))?), responses))
        });
        Ok(Response::new(responses.boxed()))
    }

    async fn list_bots(
        &self,
        _: Request<ListBotsRequest>,
    ) -> Result<Response<ListBotsResponse>, Status> {
        Ok(Response::new(ListBotsResponse::default()))
    }
}

async fn relay(call: Call, mut requests: Streaming<PlayRequest>, to: mpsc::SyncSender<Traffic>) {
    let pass = |traffic| tokio::task::block_in_place(|| to.send(traffic).is_ok());
    let (id, mut call) = (call.id, Some(call));
    while let Ok(Some(request)) = requests.message().await {
        let traffic = match call.take() {
            Some(call) => Traffic::Opened(call, request),
            None => Traffic::Message(id, request),
        };
        if !pass(traffic) {
            return;
        }
    }
    pass(Traffic::Closed(id));
}
