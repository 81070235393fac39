//! The log, spans and metrics of calls.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use backnine::proto;
use http_body_util::{BodyExt, Full};
use hyper_util::rt::{TokioExecutor, TokioIo};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use prost::Message;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::rig::{Server, eventually, fresh_id};

const TRACE_ID: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const PARENT_ID: &str = "00f067aa0ba902b7";
const SUBMIT: &str = "backnine.v1.MatchService/SubmitMove";

/// The lines of the log that have all of these fields.
fn lines_with(server: &Server, fields: &Value) -> Vec<Value> {
    let has_all = |line: &Value| fields.as_object().unwrap().iter().all(|(k, v)| line[k] == *v);
    server
        .logs()
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .filter(has_all)
        .collect()
}

fn hash(request_id: &str) -> String {
    hex::encode(&Sha256::digest(request_id)[..8])
}

/// A match that an account has made, in which seat 1 has joined, moved, and been refused a move.
struct Played {
    id: String,
    move_hash: String,
    secrets: Vec<String>,
}

async fn play(server: &Server) -> Played {
    let (key, create) = (server.new_key("app").await, order(&["greedy", "open"]));
    let tickets = server.try_create(&key, create.clone()).await.unwrap();
    let (id, join) = (&tickets.match_id, join_request(&tickets.match_id, "guest"));
    let token = server.join(&key, join.clone()).await.unwrap().seat_token;
    let first = move_request(id, server.decision(&token, id).await.decision_id, flip(0));
    let mut traced = by(&token, first.clone());
    let traceparent = format!("00-{TRACE_ID}-{PARENT_ID}-01").parse().unwrap();
    traced.metadata_mut().insert("traceparent", traceparent);
    let next = server.matches().submit_move(traced).await.unwrap().into_inner().decision.unwrap();
    let again = move_request(id, next.decision_id, flip(0));
    assert_eq!(reason(server.submit(&token, again).await), "ILLEGAL_MOVE");
    // A token where the id belongs, as from a caller that has mixed up its arguments.
    assert_eq!(reason(server.try_view(&token, &token).await), "MATCH_NOT_FOUND");
    let move_hash = hash(&first.request_id);
    let secrets = vec![key, token, tickets.host_token, create.request_id, join.request_id];
    Played { id: tickets.match_id, move_hash, secrets }
}

#[tokio::test]
async fn each_call_has_one_line_and_a_count_and_neither_holds_a_secret() {
    let server = Server::with(&["--log", "debug", "--log-json"]).await;
    let Played { id, move_hash, secrets } = play(&server).await;
    let method = |name: &str| format!("backnine.v1.MatchService/{name}");
    for fields in [
        json!({"method": method("CreateMatch"), "account": "app", "match_id": id, "seat": null}),
        json!({"method": method("JoinMatch"), "match_id": id, "seat": 1, "status": "OK"}),
        json!({"method": SUBMIT, "account": "app", "match_id": id, "seat": 1, "status": "OK",
               "request_hash": move_hash, "trace_id": TRACE_ID, "address": "127.0.0.1"}),
        json!({"method": SUBMIT, "status": "FAILED_PRECONDITION", "reason": "ILLEGAL_MOVE"}),
        json!({"method": method("GetView"), "status": "NOT_FOUND", "match_id": null}),
    ] {
        let lines = lines_with(&server, &fields);
        assert!(lines.len() == 1 && lines[0]["micros"].is_u64(), "{fields}");
    }
    drop(server.watch(&secrets[1], &id, 0).await.unwrap());
    let hung_up = json!({"method": method("WatchMatch"), "seat": 1, "status": "CANCELLED"});
    eventually("the watch's line", async || lines_with(&server, &hung_up).pop()).await;

    let headers = ["Host: localhost", &format!("Authorization: Bearer {}", secrets[0])];
    let metrics = server.http("GET /metrics", &headers, b"").1;
    for status in ["OK", "FAILED_PRECONDITION"] {
        let count = format!("backnine_calls_total{{method=\"{SUBMIT}\",status=\"{status}\"}} 1\n");
        assert!(metrics.contains(&count), "{metrics}");
    }
    let all = server.logs() + &metrics;
    assert!(!secrets.iter().any(|secret| all.contains(&secret[..20])));
}

#[tokio::test]
async fn refused_moves_timeouts_and_forfeits_name_the_seat_and_the_bot() {
    let server = Server::with(&["--log", "debug", "--log-json"]).await;
    let mut bot = Bot::welcomed(&server, &fresh_id(), hello("clumsy")).await.unwrap();
    let clock = proto::Clock { decision_ms: 600_000, max_timeouts: Some(2), ..Default::default() };
    let request = proto::CreateMatchRequest { clock: Some(clock), ..order(&["greedy", "clumsy"]) };
    let id = server.create(request).await.match_id;
    let about = |message| json!({"message": message, "match_id": id, "seat": 1, "bot": "clumsy"});
    // Three refusals count as a timeout.
    while lines_with(&server, &about("a seat forfeited")).is_empty() {
        for asked in bot.next().await.unwrap().decisions {
            bot.answer(&asked, flip(99));
        }
    }
    let count = |message| lines_with(&server, &about(message)).len();
    assert!(count("a seat ran out of time") >= 1);
    assert_eq!(count("a move was refused"), 3 * (count("a seat ran out of time") + 1));
}

/// Takes OTLP over gRPC or HTTP, and gives its URL and all that it has taken.
async fn collector() -> (String, Arc<Mutex<Vec<ResourceSpans>>>) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, taken) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
    let shared = Arc::<Mutex<Vec<_>>>::clone(&taken);
    let take = move |request: http::Request<hyper::body::Incoming>| {
        let taken = shared.clone();
        async move {
            assert_eq!(request.headers()["tenant"], "golf");
            let prefix = match request.uri().path() {
                "/opentelemetry.proto.collector.trace.v1.TraceService/Export" => 5,
                "/v1/traces" => 0,
                other => panic!("{other}"),
            };
            let body = request.collect().await.unwrap().to_bytes();
            let export = ExportTraceServiceRequest::decode(&body[prefix..]).unwrap();
            taken.lock().unwrap().extend(export.resource_spans);
            let ok = tonic::Status::ok("").into_http::<()>().into_parts().0.headers;
            let empty = Full::new(&[0; 5][..prefix]).with_trailers(async { Some(Ok(ok)) });
            Ok::<_, Infallible>(http::Response::new(empty))
        }
    };
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let service = hyper::service::service_fn(take.clone());
            tokio::spawn(async move {
                let http = hyper_util::server::conn::auto::Builder::new(TokioExecutor::new());
                let _ = http.serve_connection(TokioIo::new(socket), service).await;
            });
        }
    });
    (url, taken)
}

fn attribute(attributes: &[KeyValue], key: &str) -> String {
    let found = attributes.iter().find(|it| it.key == key).and_then(|it| it.value.clone()?.value);
    match found {
        Some(any_value::Value::StringValue(text)) => text,
        Some(any_value::Value::IntValue(number)) => number.to_string(),
        other => panic!("{key} is {other:?}"),
    }
}

#[tokio::test]
async fn spans_continue_the_callers_trace_and_reach_a_collector_by_either_protocol() {
    for protocol in ["grpc", "http/protobuf"] {
        let (url, taken) = collector().await;
        let mut server = Server::with(&[
            &format!("OTEL_EXPORTER_OTLP_ENDPOINT={url}"),
            &format!("OTEL_EXPORTER_OTLP_PROTOCOL={protocol}"),
            "OTEL_EXPORTER_OTLP_HEADERS=tenant=golf",
        ])
        .await;
        let Played { id, move_hash, secrets } = play(&server).await;
        // A server sends the spans that it still holds as it stops.
        assert!(server.terminate().await);
        assert!(!server.logs().contains("spans"), "{protocol}");

        let taken = taken.lock().unwrap();
        let resource = &taken[0].resource.as_ref().unwrap().attributes;
        assert_eq!(attribute(resource, "service.name"), "backnine");
        let spans = taken.iter().flat_map(|it| &it.scope_spans).flat_map(|it| &it.spans);
        let moves: Vec<_> = spans.filter(|span| span.name == SUBMIT).collect();
        let [moved, refused] = moves[..] else { panic!("{moves:?}") };
        let ids = [&moved.trace_id, &moved.parent_span_id].map(hex::encode);
        assert_eq!(ids, [TRACE_ID, PARENT_ID]);
        let keys = ["account", "match_id", "seat", "request_hash"];
        let found = keys.map(|key| attribute(&moved.attributes, &format!("backnine.{key}")));
        assert_eq!(found, ["app", &id, "1", &move_hash]);
        assert_eq!(attribute(&refused.attributes, "backnine.reason"), "ILLEGAL_MOVE");
        let all = format!("{taken:?}");
        assert!(!secrets.iter().any(|secret| all.contains(&secret[..20])));
    }
}

#[tokio::test]
async fn a_setting_of_the_exporter_that_cannot_be_honoured_is_named_and_stops_no_server() {
    let endpoint = format!("OTEL_EXPORTER_OTLP_ENDPOINT={}", collector().await.0);
    let server = Server::with(&[&endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json"]).await;
    server.create(order(&["greedy"; 2])).await;
    assert!(server.logs().contains("OTEL_EXPORTER_OTLP_PROTOCOL is http/json"));
}
