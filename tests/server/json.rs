//! Calls as plain JSON, over the Connect protocol and HTTP/1.1.

use std::io::{Read, Write};

use backnine::proto;
use prost::Message;
use serde_json::{Value, json};

use crate::calls::*;
use crate::rig::{Server, fresh_id};

const JSON: &str = "Content-Type: application/json";

/// The status and the body. HTTP/1.0 keeps a streamed body free of chunk marks.
fn post(server: &Server, method: &str, headers: &[&str], body: &[u8]) -> (u16, Vec<u8>) {
    let mut socket = std::net::TcpStream::connect(&server.address).unwrap();
    let (headers, length) = (headers.join("\r\n"), body.len());
    let head = format!(
        "POST /backnine.v1.{method} HTTP/1.0\r\nHost: localhost\r\n{headers}\r\nContent-Length: {length}\r\n\r\n"
    );
    socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
    let mut response = Vec::new();
    socket.read_to_end(&mut response).unwrap();
    let end = response.windows(4).position(|four| four == b"\r\n\r\n").unwrap();
    (str::from_utf8(&response[9..12]).unwrap().parse().unwrap(), response.split_off(end + 4))
}

fn call(server: &Server, method: &str, bearer: &str, request: &Value) -> (u16, Value) {
    let authorization = format!("Authorization: Bearer {bearer}");
    let headers = [JSON, &authorization];
    let headers = &headers[..if bearer.is_empty() { 1 } else { 2 }];
    let (status, body) = post(server, method, headers, request.to_string().as_bytes());
    (status, serde_json::from_slice(&body).unwrap())
}

/// Each frame's flags and message.
fn stream(server: &Server, method: &str, headers: &[&str], request: &Value) -> Vec<(u8, Value)> {
    let text = request.to_string();
    let frame = [&[0][..], &(text.len() as u32).to_be_bytes(), text.as_bytes()].concat();
    let headers = [&["Content-Type: application/connect+json"], headers].concat();
    let (status, body) = post(server, method, &headers, &frame);
    assert_eq!(status, 200);
    let (mut frames, mut rest) = (Vec::new(), &body[..]);
    while let Some((&[flags, length @ ..], after)) = rest.split_first_chunk::<5>() {
        let message;
        (message, rest) = after.split_at(u32::from_be_bytes(length) as usize);
        frames.push((flags, serde_json::from_slice(message).unwrap()));
    }
    frames
}

fn reason_of(error: &Value) -> &str {
    error["details"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|it| it["debug"]["reason"].as_str())
        .unwrap()
}

#[tokio::test]
async fn json_says_what_grpc_says_and_obeys_the_same_checks() {
    let server = Server::start().await;
    let key = server.new_key("app").await;
    let create = serde_json::to_value(order(&["reserved", "greedy"])).unwrap();
    let (status, error) = call(&server, "MatchService/CreateMatch", "", &create);
    assert_eq!(
        (status, &error["code"], reason_of(&error)),
        (401, &json!("unauthenticated"), "BAD_CREDENTIALS")
    );

    let (_, created) = call(&server, "MatchService/CreateMatch", &key, &create);
    let tickets: proto::Tickets = serde_json::from_value(created["tickets"].clone()).unwrap();
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let (_, view) = call(&server, "MatchService/GetView", token, &json!({"match_id": id}));
    assert_eq!(
        serde_json::from_value::<proto::GetViewResponse>(view).unwrap(),
        server.view(token, id).await
    );

    let submit = |mv| json!({"matchId": id, "requestId": fresh_id(), "decisionId": 1, "move": mv});
    let (status, error) =
        call(&server, "MatchService/SubmitMove", token, &submit(json!({"drawStock": {}})));
    assert_eq!((status, reason_of(&error)), (400, "ILLEGAL_MOVE"));
    let (status, moved) =
        call(&server, "MatchService/SubmitMove", token, &submit(json!({"flip": {"slot": 0}})));
    assert_eq!((status, &moved["events"][0]["flipped"]["slot"]), (200, &json!(0)));

    let request =
        proto::GetViewRequest { match_id: id.clone(), include_text: false }.encode_to_vec();
    let headers = ["Content-Type: application/proto", &format!("Authorization: Bearer {token}")];
    let (_, body) = post(&server, "MatchService/GetView", &headers, &request);
    assert_eq!(proto::GetViewResponse::decode(&*body).unwrap(), server.view(token, id).await);
}

#[tokio::test]
async fn a_stream_ends_with_a_frame_that_holds_any_error() {
    let server = Server::start().await;
    let listed = |players| proto::CreateMatchRequest { listed: true, ..order(players) };
    let watch = |id: &str, headers| {
        stream(&server, "MatchService/WatchMatch", headers, &json!({"matchId": id}))
    };

    let frames = watch(&server.create(listed(&["greedy"; 2])).await.match_id, &[]);
    let [.., (0, last), (2, end)] = &frames[..] else { panic!("{frames:?}") };
    assert_eq!((&last["ended"], end), (&json!(true), &json!({})));

    let [(2, end)] = &watch(&"0".repeat(32), &[])[..] else { panic!() };
    assert_eq!(reason_of(&end["error"]), "MATCH_NOT_FOUND");

    let idle = server.create(listed(&["reserved"; 2])).await.match_id;
    let frames = watch(&idle, &["Connect-Timeout-Ms: 300"]);
    assert_eq!(frames.last().unwrap().1["error"]["code"], "deadline_exceeded");
}

#[tokio::test]
async fn no_form_and_no_page_of_another_site_can_make_a_call() {
    let server = Server::with(&["--allow-origin", "https://friend.example"]).await;
    let status = |headers: &[&str]| post(&server, "GameService/ListGames", headers, b"{}").0;
    for form in ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data"] {
        assert_eq!(status(&[&format!("Content-Type: {form}")]), 415);
    }
    assert_eq!(status(&["Content-Type: text/plain; application/json"]), 415);
    assert_eq!(status(&[JSON, "Origin: https://other.example"]), 403);
    assert_eq!(status(&[JSON, "Origin: https://friend.example"]), 200);
    assert_eq!(server.get("/backnine.v1.GameService/ListGames").0, 405);
}

#[tokio::test]
async fn bad_json_is_refused_with_its_cause_and_a_saved_file_is_read() {
    let server = Server::with(&["--max-memory", "8MiB"]).await;
    let send = |body: &str| {
        let headers = ["Content-Type: Application/JSON; charset=utf-8"];
        let (status, body) = post(&server, "MatchService/CreateMatch", &headers, body.as_bytes());
        (status, String::from_utf8(body).unwrap())
    };
    let many_players = format!("{{\"players\": [{}{{}}]}}", "{},".repeat(100_000));
    for (body, expected, cause) in [
        ("{\"listd\": true}", 400, "listd"),
        ("{\"holes\": \"many\"}", 400, "not a CreateMatchRequest"),
        ("{} {}", 400, "trailing"),
        ("", 400, "request_id"),
        (&many_players, 429, "--max-memory"),
    ] {
        let (status, text) = send(body);
        assert!(status == expected && text.contains(cause), "{status} {text}");
    }
    let saved =
        serde_json::to_string_pretty(&order(&["reserved"; 2])).unwrap().replace('\n', "\r\n");
    assert_eq!(send(&format!("\u{feff}{saved}\r\n")).0, 200);
    assert_eq!(post(&server, "MatchService/Nothing", &[JSON], b"{}").0, 404);
}

#[tokio::test]
async fn the_openapi_description_has_every_call_that_a_post_can_make_and_no_loose_reference() {
    let (_, response) = Server::start().await.get("/openapi.json");
    let text = response.split_once("\r\n\r\n").unwrap().1;
    let api: Value = serde_json::from_str(text).unwrap();
    for file in prost_types::FileDescriptorSet::decode(proto::DESCRIPTORS).unwrap().file {
        for (service, method) in
            file.service.iter().flat_map(|it| it.method.iter().map(move |m| (it, m)))
        {
            let post =
                &api["paths"][format!("/backnine.v1.{}/{}", service.name(), method.name())]["post"];
            let is_described = post["description"].as_str().is_some_and(|text| !text.is_empty());
            assert_eq!(is_described, !method.client_streaming(), "{}", method.name());
        }
    }
    for reference in text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap())
    {
        assert!(api.pointer(reference).is_some(), "{reference}");
    }
}
