//! What a browser, a load balancer and a scraper get from the one port.

use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_request::MessageRequest,
};

use crate::calls::*;
use crate::rig::{Server, command, eventually};

const LIST_GAMES: &str = "POST /backnine.v1.GameService/ListGames";

fn from_page(server: &Server, host: &str, origin: &str) -> (u16, String) {
    let headers = [
        &*format!("Host: {host}"),
        &format!("Origin: {origin}"),
        "Content-Type: application/grpc-web+proto",
    ];
    server.http(LIST_GAMES, &headers, &[0; 5])
}

#[tokio::test]
async fn only_the_servers_own_pages_and_allowed_origins_can_call_it() {
    let server =
        Server::with(&["--allow-origin", "http://app.test:5173", "--allow-host", "golf.test"])
            .await;
    for (host, origin, status) in [
        ("localhost:1", "http://localhost:1", 200),
        ("127.0.0.1:1", "http://127.0.0.1:1", 200),
        ("golf.test", "https://golf.test", 200),
        ("localhost:1", "http://app.test:5173", 200),
        ("localhost:1", "http://localhost:2", 403),
        ("localhost:1", "http://other.test", 403),
        ("localhost:1", "null", 403),
        // A site that has pointed its own name at this machine.
        ("other.test:1", "http://other.test:1", 403),
    ] {
        let (got, response) = from_page(&server, host, origin);
        assert_eq!(
            (got, response.contains("play-nine")),
            (status, status == 200),
            "{host} from {origin}"
        );
    }
    let preflight = |origin: &str| {
        let headers = [
            "Host: localhost",
            &format!("Origin: {origin}"),
            "Access-Control-Request-Method: POST",
            "Access-Control-Request-Headers: authorization",
        ];
        server.http("OPTIONS /backnine.v1.GameService/ListGames", &headers, b"").1
    };
    assert!(
        preflight("http://app.test:5173")
            .contains("access-control-allow-origin: http://app.test:5173")
    );
    assert!(!preflight("http://other.test").contains("access-control-allow-origin"));
    assert_eq!(server.http("GET /", &["Host: other.test"], b"").0, 403);
}

#[tokio::test]
async fn the_web_table_is_built_in_and_a_folder_in_its_place_gives_up_nothing_else() {
    let (status, page) = Server::start().await.get("/");
    assert!(
        status == 200
            && page.contains("app.js")
            && page.contains("content-security-policy: default-src 'self'")
    );
    let server = Server::with(&["--web", "games"]).await;
    assert_eq!(
        ["/skyjo.toml", "/../Cargo.toml", "/%2e%2e/Cargo.toml", "/"].map(|path| server.get(path).0),
        [200, 404, 404, 404]
    );
}

#[tokio::test]
async fn health_fails_while_a_server_drains_and_it_serves_on_meanwhile() {
    let server = Server::with(&["--drain", "10m"]).await;
    let health = async || {
        HealthClient::new(server.channel.clone())
            .check(HealthCheckRequest::default())
            .await
            .unwrap()
            .into_inner()
            .status()
    };
    eventually("health", async || {
        (health().await == ServingStatus::Serving && server.get("/healthz").0 == 200).then_some(())
    })
    .await;
    server.signal(rustix::process::Signal::TERM);
    eventually("draining", async || (health().await == ServingStatus::NotServing).then_some(()))
        .await;
    assert_eq!(server.get("/healthz").0, 503);
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    assert_eq!(
        ending(&server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await).totals.len(),
        2
    );
    assert!(server.metric("move_seconds_count") > 0.0 && server.metric("commit_size_count") > 0.0);
}

#[tokio::test]
async fn reflection_describes_the_services_and_the_error_details() {
    let server = Server::start().await;
    for symbol in ["backnine.v1.MatchService", "google.rpc.ErrorInfo", "grpc.health.v1.Health"] {
        let request = ServerReflectionRequest {
            host: String::new(),
            message_request: Some(MessageRequest::FileContainingSymbol(symbol.into())),
        };
        let answers = ServerReflectionClient::new(server.channel.clone())
            .server_reflection_info(tokio_stream::once(request))
            .await;
        assert!(
            format!("{:?}", answers.unwrap().into_inner().message().await.unwrap())
                .contains("FileDescriptorResponse"),
            "{symbol}"
        );
    }
}

#[tokio::test]
async fn a_server_with_a_certificate_speaks_only_tls() {
    let (folder, made) = (
        tempfile::tempdir().unwrap(),
        rcgen::generate_simple_self_signed(["localhost".into()]).unwrap(),
    );
    let [certificate, key] =
        ["certificate.pem", "key.pem"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&certificate, made.cert.pem()).unwrap();
    std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let mut server = Server::with(&["--tls-cert", &certificate, "--tls-key", &key]).await;
    assert!(server.try_create("", order(&["greedy"; 2])).await.is_err());

    let trust = ClientTlsConfig::new()
        .ca_certificate(Certificate::from_pem(made.cert.pem()))
        .domain_name("localhost");
    server.channel = Endpoint::from_shared(format!("https://{}", server.address))
        .unwrap()
        .tls_config(trust)
        .unwrap()
        .connect_lazy();
    let tickets = server.create(order(&["greedy"; 2])).await;
    server.play_out(&tickets.host_token, &tickets.match_id).await;

    let url = format!("https://{}", server.address.replace("127.0.0.1", "localhost"));
    let mut export = command(&["export", &tickets.match_id, "--token", &tickets.host_token]);
    let said = String::from_utf8(export.args(["--server", &url]).output().unwrap().stderr).unwrap();
    assert!(said.contains("name its PEM file in BACKNINE_CA_FILE"), "{said}");
    assert!(export.env("BACKNINE_CA_FILE", certificate).output().unwrap().status.success());

    let plain = command(&["list", "--server", &server.address]).output().unwrap();
    let said = String::from_utf8(plain.stderr).unwrap();
    assert!(said.contains("https://HOST:PORT") && !said.contains("no answer from"), "{said}");
}
