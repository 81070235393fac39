//! The gRPC side of the mock service, which forwards whatever a bot sends to a blocking reader.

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
use crate::host::remote_bots::protocol;
use crate::proto::served::bot_service_server::{BotService, BotServiceServer};
use crate::proto::{ListBotsRequest, ListBotsResponse, PlayRequest, served::PlayResponse};
use crate::{grpc, host};

/// The most messages that wait to be read. A bot that sends more has to wait.
const BACKLOG: usize = 256;
/// The number of recent connections that are kept, so that they can be dropped.
const SOCKETS: usize = 16;

/// One call of `Play`.
pub(super) struct PlayCall {
    pub id: u64,
    /// The bearer in its `authorization` header, or why a server would refuse the header.
    pub key: host::Result<Option<String>>,
    pub sender: UnboundedSender<PlayResponse>,
}

pub(super) enum TransportEvent {
    /// A call, with its first message.
    Opened(PlayCall, PlayRequest),
    Message(u64, PlayRequest),
    Closed(u64),
}

/// The service, on a port and a thread of its own.
pub(super) struct MockListener {
    pub address: SocketAddr,
    pub events: mpsc::Receiver<TransportEvent>,
    sockets: Arc<Mutex<VecDeque<TcpStream>>>,
    _runtime: Runtime,
}

impl MockListener {
    pub fn bind(address: SocketAddr) -> io::Result<MockListener> {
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
        let (sender, events) = mpsc::sync_channel(BACKLOG);
        let service =
            BotServiceServer::new(ForwardingService { events: sender, calls: AtomicU64::new(0) });
        runtime.spawn(Server::builder().serve_with_incoming(service, incoming));
        Ok(MockListener { address, events, sockets, _runtime: runtime })
    }

    /// Drops every connection, as a failing network would.
    pub fn drop_connections(&self) {
        for socket in self.sockets.lock().drain(..) {
            // It fails if the other side has gone already.
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

struct ForwardingService {
    events: mpsc::SyncSender<TransportEvent>,
    calls: AtomicU64,
}

#[tonic::async_trait]
impl BotService for ForwardingService {
    type PlayStream = BoxStream<'static, Result<PlayResponse, Status>>;

    async fn play(
        &self,
        request: Request<Streaming<PlayRequest>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let key = grpc::bearer(request.metadata().as_ref()).map(|key| key.map(String::from));
        let (sender, responses) = unbounded_channel();
        let id = self.calls.fetch_add(1, Ordering::Relaxed);
        let call = PlayCall { id, key, sender };
        tokio::spawn(forward(call, request.into_inner(), self.events.clone()));
        let responses = futures_util::stream::unfold(responses, async |mut responses| {
            let next = tokio::time::timeout(HEARTBEAT, responses.recv()).await;
            Some((Ok(next.unwrap_or_else(|_| Some(protocol::heartbeat()))?), responses))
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

async fn forward(
    call: PlayCall,
    mut requests: Streaming<PlayRequest>,
    to: mpsc::SyncSender<TransportEvent>,
) {
    let pass = |event| tokio::task::block_in_place(|| to.send(event).is_ok());
    let (id, mut call) = (call.id, Some(call));
    while let Ok(Some(request)) = requests.message().await {
        let event = match call.take() {
            Some(call) => TransportEvent::Opened(call, request),
            None => TransportEvent::Message(id, request),
        };
        if !pass(event) {
            return;
        }
    }
    pass(TransportEvent::Closed(id));
}
