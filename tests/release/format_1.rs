//! Stores, logs and rule files of format 1 open, whole, in every release. Never change the files
//! in `format-1/`: a later format gets a folder of its own.

use std::fs;
use std::io::Read;

use backnine::proto::{self, EndReason};
use serde_json::{Value, json};

use crate::calls::*;
use crate::rig::{Server, backnine, command, eventually};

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
    check_rows(server, key, expected["matches"].as_array().unwrap().len()).await;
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

/// Before anything else has loaded them, matches have the rows that new ones would have.
async fn check_rows(server: &Server, key: &str, count: usize) {
    let mut rows = server.list(key, Default::default()).await.unwrap();
    let mut changed = server.changes(key, "", 0).await.unwrap().matches;
    let since_ever =
        proto::ListMatchesRequest { ended_after: Some(Default::default()), ..Default::default() };
    let ended = server.list(key, since_ever).await.unwrap();
    assert_eq!(ended.len(), rows.iter().filter(|row| row.end_time.is_some()).count());
    assert!(!ended.is_empty() && rows.len() == count);
    for rows in [&mut rows, &mut changed] {
        rows.sort_by_key(|row| row.match_id.clone());
    }
    assert_eq!(rows, changed);
    for row in rows {
        let seen = server.view(key, &row.match_id).await.r#match.unwrap();
        assert_eq!(proto::Match { rules: row.rules.clone(), ..seen }, row);
    }
}

/// Commands read a store of format 1 as it is.
fn check_unmigrated(store: &str, expected: &Value) {
    let count = expected["matches"].as_array().unwrap().len();
    assert_eq!(printed(&["check", "--store", store]), format!("matches: {count}, damaged: 0\n"));
    assert!(printed(&["keys", "list", "--store", store]).contains("  active  "));
}

/// Kills a server once its migration has come to a trigger that holds it up.
async fn kill_migration(store: &str, mut is_held_up: impl AsyncFnMut() -> bool) {
    let mut serve = command(&["serve", "--listen", "127.0.0.1:0", "--store", store]);
    let mut serve = serve.stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually("the migration", async || is_held_up().await.then_some(())).await;
    serve.kill().and_then(|()| serve.wait()).unwrap();
}

#[tokio::test]
async fn an_sqlite_store_outlasts_a_killed_migration_with_every_match_token_and_key() {
    let (folder, expected) = (tempfile::tempdir().unwrap(), expected("sqlite.json"));
    let store = folder.path().join("store.db").display().to_string();
    fs::write(&store, unzipped("sqlite.db.gz")).unwrap();
    check_unmigrated(&store, &expected);
    assert!(fs::read(&store).unwrap() == unzipped("sqlite.db.gz"));

    // It writes more than the cache holds, which spills into the log, and then never ends.
    let stall = "CREATE TABLE ballast (data); CREATE TRIGGER stall AFTER UPDATE ON matches BEGIN
        INSERT INTO ballast VALUES (randomblob(20000000));
        SELECT count(*) FROM (WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n); END";
    let sql = |sql| rusqlite::Connection::open(&store).unwrap().execute_batch(sql).unwrap();
    sql(stall);
    let log_size = || fs::metadata(format!("{store}-wal")).map_or(0, |log| log.len());
    kill_migration(&store, async || log_size() > 1 << 20).await;
    sql("DROP TRIGGER stall");
    check_unmigrated(&store, &expected);
    check_store(&Server::on(Some(store), &[]), &expected).await;
}

#[tokio::test]
async fn a_postgres_store_does_too_and_then_refuses_the_writes_of_format_1() {
    let Ok(url) = std::env::var("BACKNINE_TEST_POSTGRES") else { return };
    let (url, expected) = (crate::rig::new_database(&url).await, expected("postgres.json"));
    let (client, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    client.batch_execute(str::from_utf8(&unzipped("postgres.sql.gz")).unwrap()).await.unwrap();
    let stall = "CREATE FUNCTION public.stall() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN PERFORM pg_sleep(2); RETURN NULL; END';
                 CREATE TRIGGER stall AFTER UPDATE ON backnine.heads EXECUTE FUNCTION public.stall()";
    client.batch_execute(stall).await.unwrap();
    let asleep = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
    kill_migration(&url, async || client.query_opt(asleep, &[]).await.unwrap().is_some()).await;
    client.batch_execute("DROP TRIGGER stall ON backnine.heads").await.unwrap();
    check_unmigrated(&url, &expected);

    // The columns that a node of format 1 names to beat, append, create, delete and seat a bot.
    let mut old_writes = Vec::new();
    for write in [
        "service SET beat = 0",
        "heads SET due = 0",
        "matches SET charter = ''",
        "bots SET seen = 0",
    ] {
        old_writes.push(client.prepare(&format!("UPDATE backnine.{write}")).await.unwrap());
    }
    let server = Server::on(Some(url), &[]);
    for write in old_writes {
        assert!(client.execute(&write, &[]).await.is_err());
    }
    check_store(&server, &expected).await;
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
