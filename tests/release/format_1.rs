//! Stores, logs and rule files of format 1 open, whole, in every release. Never change the files
//! in `format-1/`: a later format gets a folder of its own.

use std::fs;
use std::io::Read;

use backnine::proto::{self, EndReason};
use serde_json::{Value, json};

use crate::calls::*;
use crate::rig::{Server, backnine};

fn path(name: &str) -> String {
    format!("tests/release/format-1/{name}")
}

fn unzipped(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(fs::File::open(path(name)).unwrap())
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

fn expected(name: &str) -> Value {
    serde_json::from_slice(&fs::read(path(name)).unwrap()).unwrap()
}

/// Later releases may add fields, and nothing else.
#[track_caller]
fn assert_holds(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(key, value)| assert_holds(&found[key], value))
        }
        (Value::Array(found), Value::Array(items)) if found.len() == items.len() => {
            found.iter().zip(items).for_each(|(found, item)| assert_holds(found, item));
        }
        _ => assert_eq!(found, expected),
    }
}

fn printed(args: &[&str]) -> String {
    let output = backnine(args);
    assert!(output.status.success(), "{args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The store holds an API key, a bot's name, and matches that are over, running and waiting.
async fn check_store(server: &Server, expected: &Value) {
    let key = expected["key"].as_str().unwrap();
    let name = crate::calls::players(&["regular", "greedy"]);
    server
        .try_create(key, proto::CreateMatchRequest { players: name, ..order(&[]) })
        .await
        .unwrap();
    assert_eq!(reason(server.try_create("", order(&["greedy"; 2])).await), "BAD_CREDENTIALS");
    for stored in expected["matches"].as_array().unwrap() {
        let tickets = server
            .try_create(key, serde_json::from_value(stored["request"].clone()).unwrap())
            .await
            .unwrap();
        assert_holds(&json!(tickets), &stored["tickets"]);
        let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
        assert_holds(&json!(server.view(token, id).await), &stored["view"]);
        if !stored["move"].is_null() {
            let repeat = server
                .submit(token, serde_json::from_value(stored["move"].clone()).unwrap())
                .await
                .unwrap();
            assert_holds(&json!(repeat), &stored["answer"]);
        }
        if stored["view"]["match"]["state"] == "MATCH_STATE_WAITING" {
            let guest = server.join(key, join_request(id, "guest")).await.unwrap();
            server.resign(&guest.seat_token, id).await.unwrap();
        }
        assert_eq!(ending(&server.play_out(token, id).await).reason(), EndReason::Completed);
        server.verified_log(id);
    }
}

#[tokio::test]
async fn a_store_opens_with_every_match_token_and_key_and_its_matches_play_on() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("store.db");
    fs::write(&file, unzipped("sqlite.db.gz")).unwrap();
    check_store(&Server::on(Some(file.display().to_string()), &[]), &expected("sqlite.json")).await;

    if let Ok(url) = std::env::var("BACKNINE_TEST_POSTGRES") {
        let url = crate::rig::new_database(&url).await;
        let (client, connection) =
            tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        client.batch_execute(str::from_utf8(&unzipped("postgres.sql.gz")).unwrap()).await.unwrap();
        check_store(&Server::on(Some(url), &[]), &expected("postgres.json")).await;
    }
}

#[test]
fn logs_verify_and_end_as_they_did() {
    for (name, totals) in expected("logs.json").as_object().unwrap() {
        printed(&["replay", "--verify", &path(name)]);
        let text = String::from_utf8(unzipped(name)).unwrap();
        let told: Value = serde_json::from_str(&printed(&[
            "replay",
            &path(name),
            "--json",
            "--at",
            &(text.lines().count() - 1).to_string(),
        ]))
        .unwrap();
        let grids = told["view"]["grids"].as_array().unwrap();
        assert_eq!(
            &json!(grids.iter().map(|grid| &grid["total"]).collect::<Vec<_>>()),
            totals,
            "{name}"
        );
    }
}

#[test]
fn rule_files_mean_what_they_did() {
    for (name, rules) in expected("rules.json").as_object().unwrap() {
        assert_holds(
            &serde_json::from_str(&printed(&["games", &path(name), "--json"])).unwrap(),
            rules,
        );
    }
}
