//! Turning a row into a call, and making it with no generated client.

use std::time::Duration;

use backnine::proto;
use base64::Engine;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MethodDescriptor};
use serde_json::json;
use tokio_stream::wrappers::ReceiverStream;
use tonic::body::Body;
use tonic::transport::Channel;
use tonic::{Code, Status};
use tower::ServiceExt;

use super::table::{Bearer, Row, Subject};
use crate::calls::*;
use crate::rig::fresh_id;
use crate::usage::{SharedServer, largest_order};

pub fn methods() -> Vec<(String, MethodDescriptor)> {
    let pool = DescriptorPool::decode(proto::DESCRIPTORS).unwrap();
    let methods = pool.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    methods.map(|it| (format!("{}/{}", it.parent_service().name(), it.name()), it)).collect()
}

pub struct Fixture {
    pub shared: SharedServer,
    methods: Vec<(String, MethodDescriptor)>,
    rules: Option<proto::RulesSource>,
    hand: String,
    finished: proto::Tickets,
    file: String,
}

impl Fixture {
    /// Under the largest rules, or else under Play Nine's, given whole.
    pub async fn new(largest: bool) -> Fixture {
        // Nothing leaves memory, and stored bytes are counted as they are written.
        let shared =
            SharedServer::with(&["--idle-after=1day", "--max-stored-per-key=1TiB", "--test-clock"])
                .await;
        let (key, server) = (&shared.key, &shared.server);
        let request = if largest { largest_order(&[], 1) } else { order(&["greedy"; 2]) };
        let finished = shared.finished(key, request.clone()).await;
        let whole = server.view(key, &finished.match_id).await.r#match.unwrap().rules;
        let whole = proto::RulesSource { source: whole.map(proto::rules_source::Source::Rules) };
        let file = server.export(key, &finished.match_id).await;
        Fixture {
            methods: methods(),
            rules: if largest { request.rules } else { Some(whole) },
            hand: if largest {
                ["one one one one one"; 3].join(" / ")
            } else {
                "1 2 3 4 / 1 2 3 4".into()
            },
            file: base64::engine::general_purpose::STANDARD.encode(file),
            finished,
            shared,
        }
    }

    /// The row's call, on a subject of its own.
    pub async fn prepare(&self, &(rpc, bearer, subject, _, request): &Row) -> Call {
        let (key, server) = (&self.shared.key, &self.shared.server);
        let seats =
            &["reserved", "reserved", "open"][..2 + usize::from(subject == Subject::Waiting)];
        let tickets = if matches!(subject, Subject::Nothing | Subject::Finished) {
            self.finished.clone()
        } else {
            let clock = Some(proto::Clock { decision_ms: 3_600_000, ..Default::default() });
            let practice = Some(proto::Practice { dealer: Some(1), ..Default::default() });
            let request = proto::CreateMatchRequest {
                rules: self.rules.clone(),
                practice,
                clock,
                ..order(seats)
            };
            server.try_create(key, request).await.unwrap()
        };
        let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
        if subject == Subject::Aborted {
            server.abort(key, id).await.unwrap();
        }
        let decision = if request.contains("$DECISION") {
            server.decision(token, id).await
        } else {
            Default::default()
        };
        let values = [
            ("$MATCH", json!(id)),
            ("$NEW", json!(fresh_id())),
            ("$DECISION", json!(decision.decision_id)),
            ("$MOVE", json!(decision.legal_moves.first())),
            ("$RULES", json!(self.rules)),
            ("$HAND", json!(self.hand)),
            ("$PLAYERS", json!(players(&["reserved"; 2]))),
        ];
        let text = values
            .iter()
            .fold(request.to_owned(), |text, (name, value)| text.replace(name, &value.to_string()));
        let text = text.replace("$FILE", &format!("\"{}\"", self.file));
        let (_, method) = self.methods.iter().find(|(name, _)| name == rpc).unwrap();
        let request = DynamicMessage::deserialize(
            method.input(),
            &mut serde_json::Deserializer::from_str(&text),
        );
        let bearer = match bearer {
            Bearer::Key => key.clone(),
            Bearer::Seat => token.clone(),
        };
        Call { rpc, bearer, request: request.unwrap(), stays_open: method.is_client_streaming() }
    }
}

#[derive(Clone)]
pub struct Call {
    rpc: &'static str,
    bearer: String,
    pub request: DynamicMessage,
    stays_open: bool,
}

impl Call {
    /// Gives the answer's body, unread.
    pub async fn start(&self, channel: &Channel) -> Result<Body, Status> {
        let mut message = vec![0];
        message.extend((self.request.encoded_len() as u32).to_be_bytes());
        self.request.encode(&mut message).unwrap();
        let frames = stream::iter([Ok::<_, Status>(Frame::data(Bytes::from(message)))]);
        // A stream of requests stays open until its answer is dropped.
        let (held, dropped) = tokio::sync::mpsc::channel(1);
        let held = self.stays_open.then_some(held);
        let frames = frames.chain(ReceiverStream::new(dropped));
        let request = http::Request::post(format!("/backnine.v1.{}", self.rpc))
            .header("content-type", "application/grpc")
            .header("authorization", format!("Bearer {}", self.bearer))
            .body(Body::new(StreamBody::new(frames)));
        let (head, body) = channel.clone().oneshot(request.unwrap()).await.unwrap().into_parts();
        let body = Body::new(body.map_frame(move |frame| (frame, &held).0));
        Status::from_header_map(&head.headers).map_or(Ok(body), Err)
    }

    /// Gives the length of the answer's first message, and hangs up. A call that takes longer than
    /// the timeout is `CANCELLED`.
    pub async fn first_answer(
        &self,
        channel: &Channel,
        timeout: Duration,
    ) -> Result<usize, Status> {
        let first = async { self.start(channel).await?.frame().await.unwrap() };
        let frame =
            tokio::time::timeout(timeout, first).await.map_err(|_| Status::cancelled(""))??;
        match frame.into_data() {
            Ok(data) => Ok(u32::from_be_bytes(data[1..5].try_into().unwrap()) as usize),
            Err(trailers) => {
                let status = Status::from_header_map(trailers.trailers_ref().unwrap()).unwrap();
                if status.code() == Code::Ok { Ok(0) } else { Err(status) }
            }
        }
    }
}
