//! The configurations in `deploy/`, run by the real programs in front of two nodes.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use backnine::proto::bot_service_client::BotServiceClient;
use backnine::proto::replay_service_client::ReplayServiceClient;
use backnine::proto::{self, EndReason};
use prost::Message;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

use crate::bot::{Bot, hello};
use crate::calls::*;
use crate::database::fresh;
use crate::programs::{Program, free_port};
use crate::rig::{Server, command, eventually, fresh_id};

/// Two nodes, and a file of `deploy/` with their addresses in it.
async fn nodes_and_config(name: &str) -> ([Server; 2], String) {
    let flags = ["--trusted-proxy", "127.0.0.1", "--log", "info,backnine::server=debug"];
    let url = fresh().await;
    let nodes = [(); 2].map(|()| Server::on(Some(url.clone()), &flags));
    let config = std::fs::read_to_string(Path::new("deploy").join(name)).unwrap();
    let config =
        config.replace("node1:50051", &nodes[0].address).replace("node2:50051", &nodes[1].address);
    (nodes, config)
}

#[tokio::test]
async fn haproxy_passes_every_kind_of_call() {
    let ((nodes, config), port) = (nodes_and_config("haproxy.cfg").await, free_port());
    let config = config.replace("bind :50051", &format!("bind 127.0.0.1:{port}"));
    let _haproxy = Program::start("haproxy -n 500 -f config", &config, port).await;
    let url = format!("http://localhost:{port}");
    check(nodes, Endpoint::from_shared(url.clone()).unwrap(), &url, Path::new("unused")).await;
}

#[tokio::test]
async fn nginx_passes_every_kind_of_call() {
    let ((nodes, site), port) = (nodes_and_config("nginx.conf").await, free_port());
    let folder = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let certificate = folder.path().join("cert.pem");
    std::fs::write(&certificate, made.cert.pem()).unwrap();
    std::fs::write(folder.path().join("key.pem"), made.signing_key.serialize_pem()).unwrap();
    let site = site.replace("/etc/backnine", folder.path().to_str().unwrap());
    let site = site.replace("listen 443", &format!("listen 127.0.0.1:{port}"));
    let kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let scratch = kinds.map(|kind| format!("{kind}_temp_path temp;")).concat();
    let config =
        format!("daemon off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}");
    let _nginx = Program::start("nginx -e stderr -p $PWD -c config", &config, port).await;

    let url = format!("https://localhost:{port}");
    let trust = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(made.cert.pem()));
    let endpoint = Endpoint::from_shared(url.clone()).unwrap().tls_config(trust).unwrap();
    check(nodes, endpoint, &url, &certificate).await;
}

async fn check(mut nodes: [Server; 2], endpoint: Endpoint, url: &str, certificate: &Path) {
    nodes[0].channel = endpoint.connect().await.unwrap();
    let proxy = &nodes[0];

    let id = a_bot_plays_while_many_watch(proxy).await;
    let log = command(&["export", &id.0, "--token", &id.1, "--server", url])
        .env("BACKNINE_CA_FILE", certificate)
        .output()
        .unwrap();
    assert!(log.status.success(), "{log:?}");
    let mut log = log.stdout;
    log.extend(format!("{:1023}\n", "").repeat(10 << 10).bytes());
    let import =
        proto::ImportLogRequest { request_id: fresh_id(), file: log, ..Default::default() };
    ReplayServiceClient::new(proxy.channel.clone()).import_log(import).await.unwrap();

    let tickets = proxy.create(order(&["reserved", "greedy"])).await;
    for _ in 0..12 {
        let request =
            proto::GetViewRequest { match_id: tickets.match_id.clone(), ..Default::default() };
        let mut request = by(&tickets.host_token, request);
        request.metadata_mut().insert("backnine-match", tickets.match_id.parse().unwrap());
        proxy.matches().get_view(request).await.unwrap();
    }
    let mut views = nodes.each_ref().map(|node| node.logs().matches("/GetView").count());
    views.sort();
    assert_eq!(views, [0, 12], "one match's calls must go to one node");

    for version in ["--http1.1", "--http2"] {
        a_browser_loads_the_table_and_watches(proxy, &tickets, version, url, certificate);
    }
    proxy.abort(&tickets.host_token, &tickets.match_id).await.unwrap();
    eventually("the browser's own address in the log", async || {
        nodes.iter().any(|node| node.logs().contains("address=127.0.0.2")).then_some(())
    })
    .await;
    assert!(!nodes.iter().any(|node| node.logs().contains("192.0.2.9")));
}

/// Gives the finished match's id, and its host's token.
async fn a_bot_plays_while_many_watch(proxy: &Server) -> (String, String) {
    // nginx holds back a response's headers until its first message, so the hello goes first.
    let (requests, queue) = tokio::sync::mpsc::unbounded_channel();
    requests.send(proto::PlayRequest { hello: Some(hello("mine")), ..Default::default() }).unwrap();
    let call = by(&fresh_id(), UnboundedReceiverStream::new(queue));
    let responses = BotServiceClient::new(proxy.channel.clone()).play(call).await.unwrap();
    let mut bot = Bot { requests, responses: responses.into_inner() };
    assert!(bot.next().await.unwrap().welcome);
    let tickets = proxy.create(order(&["mine", "greedy"])).await;
    let (id, host) = (&tickets.match_id, &tickets.host_token);
    // More than either proxy allows on one connection by default.
    let mut watches = Vec::new();
    for _ in 0..130 {
        watches.push(proxy.watch(host, id, 0).await.unwrap());
    }
    drop(watches);

    // Together these pass nginx's default limit on a request.
    let junk = proto::Answer { note: "-".repeat(600_000), ..Default::default() };
    for _ in 0..3 {
        let request = proto::PlayRequest { answers: vec![junk.clone()], ..Default::default() };
        bot.requests.send(request).unwrap();
    }
    let answer_all = async {
        loop {
            for asked in &bot.next().await.unwrap().decisions {
                bot.answer(asked, some_move(asked.decision.as_ref().unwrap()));
            }
        }
    };
    let seen =
        tokio::select! { seen = proxy.play_out(host, id) => seen, never = answer_all => never };
    assert_eq!(ending(&seen).reason(), EndReason::Completed);
    (tickets.match_id, tickets.host_token)
}

/// The web table's requests, from an address of their own, and with a forged one.
fn a_browser_loads_the_table_and_watches(
    proxy: &Server,
    tickets: &proto::Tickets,
    version: &str,
    url: &str,
    certificate: &Path,
) {
    let curl = |path: &str| {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--show-error", "--fail", "--no-buffer", "--max-time", "10"]);
        curl.args(["--noproxy", "*", "--ipv4", "--interface", "127.0.0.2"]);
        // A browser speaks HTTP/2 only over TLS.
        if url.starts_with("https") {
            curl.args([version, "--cacert"]).arg(certificate);
        }
        curl.args(["--header", "X-Forwarded-For: 192.0.2.9", &format!("{url}{path}")]);
        curl
    };
    assert!(String::from_utf8(curl("/").output().unwrap().stdout).unwrap().contains("app.js"));
    let script = std::fs::read("clients/web/dist/app.js").unwrap();
    assert!(curl("/app.js").output().unwrap().stdout == script);

    let request =
        proto::WatchMatchRequest { match_id: tickets.match_id.clone(), ..Default::default() };
    let (request, file) = (request.encode_to_vec(), proxy.path("watch"));
    std::fs::write(&file, [&[0, 0, 0, 0, request.len() as u8], &request[..]].concat()).unwrap();
    let mut watch = curl("/backnine.v1.MatchService/WatchMatch")
        .args(["--header", "Content-Type: application/grpc-web+proto"])
        .args(["--header", &format!("Origin: {url}"), "--oauth2-bearer", &tickets.host_token])
        .args(["--data-binary", &format!("@{}", file.display())])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // The first update must come while the match is still running.
    let (mut prefix, mut output) = ([0; 5], watch.stdout.take().unwrap());
    output.read_exact(&mut prefix).unwrap();
    let mut update = vec![0; u32::from_be_bytes(*prefix.last_chunk().unwrap()) as usize];
    output.read_exact(&mut update).unwrap();
    assert!(!proto::WatchMatchResponse::decode(&*update).unwrap().events.is_empty());
    watch.kill().unwrap();
    watch.wait().unwrap();
}
