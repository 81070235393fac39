//! What gRPC's own documents ask of a server: health, compression, and faults in a request.

use std::io::Write;

use backnine::proto;
use flate2::{Compression, write::GzEncoder};
use prost::Message;
use rustix::process::Signal;
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::calls::*;
use crate::rig::Server;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The whole response to one gRPC-Web message, which is marked as compressed or not.
fn send(server: &Server, method: &str, header: &str, compressed: bool, message: &[u8]) -> String {
    let frame = [&[compressed.into()][..], &(message.len() as u32).to_be_bytes(), message].concat();
    let headers = ["Host: localhost", "Content-Type: application/grpc-web+proto", header];
    server.http(&format!("POST /backnine.v1.{method}"), &headers, &frame).1
}

#[tokio::test]
async fn a_gzip_request_is_unpacked_within_the_limits_of_a_plain_one() {
    let server = Server::start().await;
    let rules = |padding: usize| {
        let text = format!("name = 'padded'\nextends = 'skyjo'\n#{}", "-".repeat(padding));
        proto::GetRulesRequest { rules: toml(&text) }.encode_to_vec()
    };
    let (small, huge) = (gzip(&rules(20_000)), gzip(&rules(1 << 20)));
    let mut understated = huge.clone();
    *understated.last_chunk_mut().unwrap() = 100u32.to_le_bytes();
    for (encoding, compressed, message, expected) in [
        ("gzip", true, &small, "padded"),
        ("gzip", false, &rules(0), "padded"),
        ("gzip", true, &huge, "backnine-reason: LIMIT_REACHED"),
        ("gzip", true, &understated, "backnine-reason: INVALID_REQUEST"),
        ("gzip", true, &small.repeat(2), "backnine-reason: INVALID_REQUEST"),
        ("gzip", true, &vec![1], "backnine-reason: INVALID_REQUEST"),
        ("identity", true, &small, "backnine-reason: INVALID_REQUEST"),
        ("snappy", true, &small, "grpc-accept-encoding: gzip,identity"),
    ] {
        let header = format!("grpc-encoding: {encoding}");
        let response = send(&server, "GameService/GetRules", &header, compressed, message);
        assert!(response.contains(expected), "{encoding}, {} bytes: {response}", message.len());
    }
}

#[tokio::test]
async fn malformed_protobuf_is_the_callers_fault() {
    let server = Server::start().await;
    for method in ["MatchService/SubmitMove", "MatchService/WatchMatch", "GameService/GetRules"] {
        let response = send(&server, method, "Accept: */*", false, &[0x0a, 0x7f, 1]);
        assert!(response.contains("grpc-status: 3"), "{response}");
        assert!(response.contains("backnine-reason: INVALID_REQUEST"), "{response}");
    }
}

#[tokio::test]
async fn a_health_watch_tells_only_changes_and_ends_with_the_server() {
    let mut server = Server::with(&["--max-streams", "2"]).await;
    let mut health = HealthClient::new(server.channel.clone());
    let about = |service: &str| HealthCheckRequest { service: service.into() };
    let checked = health.check(about("backnine.v1.BotService")).await.unwrap();
    assert_eq!(checked.get_ref().status(), ServingStatus::Serving);
    assert_eq!(health.check(about("nonesuch")).await.unwrap_err().code(), Code::NotFound);

    let known = health.watch(about("backnine.v1.MatchService")).await.unwrap().into_inner();
    let unknown = health.watch(about("nonesuch")).await.unwrap().into_inner();
    assert_eq!(reason(health.watch(about("")).await), "LIMIT_REACHED");
    // The server looks at its health twice meanwhile.
    tokio::time::sleep(std::time::Duration::from_millis(1100)).await;
    assert!(server.terminate().await);
    for (mut watch, expected) in [
        (known, &[ServingStatus::Serving, ServingStatus::NotServing][..]),
        (unknown, &[ServingStatus::ServiceUnknown]),
    ] {
        let mut told = Vec::new();
        while let Some(response) = watch.message().await.unwrap() {
            told.push(response.status());
        }
        assert_eq!(told, expected);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn connections_that_arrive_together_wait_in_the_listen_queue() {
    let server = Server::start().await;
    let allowed = std::fs::read_to_string("/proc/sys/net/core/somaxconn").unwrap();
    server.signal(Signal::STOP);
    // A connection that finds the queue full does not open until the server accepts another.
    let (address, wait) = (server.address.parse().unwrap(), std::time::Duration::from_secs(5));
    for _ in 0..allowed.trim().parse::<u32>().unwrap().min(2000) {
        std::net::TcpStream::connect_timeout(&address, wait).unwrap();
    }
}

#[tokio::test]
async fn a_forwarded_address_counts_only_from_a_trusted_proxy() {
    for (proxy, second_caller) in [("127.0.0.0/8", 200), ("192.0.2.7", 429)] {
        let server = Server::with(&["--max-rate", "1", "--trusted-proxy", proxy]).await;
        let get = |caller: &str| {
            server.http("GET /", &["Host: localhost", &format!("X-Forwarded-For: {caller}")], b"").0
        };
        assert!((0..100).any(|_| get("192.0.2.1") == 429));
        // Of two in a row, the second finds no allowance that time has given back.
        assert_eq!(get("192.0.2.2").max(get("192.0.2.2")), second_caller, "{proxy}");
    }
}

#[tokio::test]
async fn a_proxys_own_password_and_a_scrapers_host_name_are_no_obstacle() {
    let server = Server::with(&["--open"]).await;
    let basic = "Authorization: Basic bWU6aHVzaA==";
    assert_eq!(server.http("GET /", &["Host: localhost", basic], b"").0, 200);
    let games = send(&server, "GameService/ListGames", basic, false, b"");
    assert!(games.contains("play-nine") && games.contains("x-accel-buffering: no"), "{games}");
    let by_name = |server: &Server, request| server.http(request, &["Host: node1"], b"").0;
    assert_eq!([by_name(&server, "GET /metrics"), by_name(&server, "GET /")], [200, 403]);
    assert_eq!(by_name(&Server::start().await, "GET /metrics"), 403);
}
