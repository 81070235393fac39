//! Stores, logs and rule files of every released format open, whole. Never change the files in
//! `format-N/`: a later format gets a folder of its own.

use std::fs;
use std::io::Read;

use backnine::proto::{self, EndReason};
use serde_json::{Value, json};

use crate::calls::*;
use crate::rig::{Server, backnine, command, eventually};

const FORMATS: [u32; 2] = [1, 2];

fn path(format: u32, name: &str) -> String {
    format!("tests/release/format-{format}/{name}")
}

fn unzipped(format: u32, name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(fs::File::open(path(format, name)).unwrap())
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

fn expected(format: u32, name: &str) -> Value {
    serde_json::from_slice(&fs::read(path(format, name)).unwrap()).unwrap()
}

/// The files of every format that an index names, each with what is expected of it.
fn files(index: &str) -> impl Iterator<Item = (u32, String, Value)> {
    FORMATS.into_iter().flat_map(move |format| {
        let Value::Object(files) = expected(format, index) else { panic!("{index} is no object") };
        files.into_iter().map(move |(name, expected)| (format, name, expected))
    })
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

/// Format 2's stores have more matches than `CreateMatch` made.
fn match_count(expected: &Value) -> usize {
    let created = expected["matches"].as_array().unwrap().len();
    created + expected["otherMatches"].as_u64().unwrap_or(0) as usize
}

/// The store holds an API key, a bot's name, and matches that are over, running and waiting.
async fn check_store(server: &Server, expected: &Value) {
    let key = expected["key"].as_str().unwrap();
    check_rows(server, key, match_count(expected)).await;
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

/// Commands read a store as it is, with no migration.
fn check_unserved(store: &str, expected: &Value) {
    let count = match_count(expected);
    assert_eq!(printed(&["check", "--store", store]), format!("matches: {count}, damaged: 0\n"));
    assert!(printed(&["keys", "list", "--store", store]).contains("  active  "));
}

/// A new database with a format's dump in it, if the tests have a PostgreSQL.
async fn restore_postgres(format: u32) -> Option<(String, tokio_postgres::Client)> {
    let url = crate::rig::new_database(&std::env::var("BACKNINE_TEST_POSTGRES").ok()?).await;
    let (client, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let dump = unzipped(format, "postgres.sql.gz");
    client.batch_execute(str::from_utf8(&dump).unwrap()).await.unwrap();
    Some((url, client))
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
    let (folder, expected) = (tempfile::tempdir().unwrap(), expected(1, "sqlite.json"));
    let store = folder.path().join("store.db").display().to_string();
    fs::write(&store, unzipped(1, "sqlite.db.gz")).unwrap();
    check_unserved(&store, &expected);
    assert!(fs::read(&store).unwrap() == unzipped(1, "sqlite.db.gz"));

    // It writes more than the cache holds, which spills into the log, and then never ends.
    let stall = "CREATE TABLE ballast (data); CREATE TRIGGER stall AFTER UPDATE ON matches BEGIN
        INSERT INTO ballast VALUES (randomblob(20000000));
        SELECT count(*) FROM (WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n); END";
    let sql = |sql| rusqlite::Connection::open(&store).unwrap().execute_batch(sql).unwrap();
    sql(stall);
    let log_size = || fs::metadata(format!("{store}-wal")).map_or(0, |log| log.len());
    kill_migration(&store, async || log_size() > 1 << 20).await;
    sql("DROP TRIGGER stall");
    check_unserved(&store, &expected);
    check_store(&Server::on(Some(store), &[]), &expected).await;
}

#[tokio::test]
async fn a_postgres_store_does_too_and_then_refuses_the_writes_of_format_1() {
    let Some((url, client)) = restore_postgres(1).await else { return };
    let expected = expected(1, "postgres.json");
    let stall = "CREATE FUNCTION public.stall() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN PERFORM pg_sleep(2); RETURN NULL; END';
                 CREATE TRIGGER stall AFTER UPDATE ON backnine.heads EXECUTE FUNCTION public.stall()";
    client.batch_execute(stall).await.unwrap();
    let asleep = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
    kill_migration(&url, async || client.query_opt(asleep, &[]).await.unwrap().is_some()).await;
    client.batch_execute("DROP TRIGGER stall ON backnine.heads").await.unwrap();
    check_unserved(&url, &expected);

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

/// Format 2 also keeps replaced keys, an app's own data, bots' moves, pools and deleted matches.
async fn check_format_2(store: String, expected: &Value) {
    check_unserved(&store, expected);
    let server = Server::on(Some(store), &[]);
    let text = |name: &str| expected[name].as_str().unwrap();
    assert_eq!(
        reason(server.list(text("replacedKey"), Default::default()).await),
        "BAD_CREDENTIALS"
    );
    assert_eq!(reason(server.try_view(text("key"), text("deleted")).await), "MATCH_NOT_FOUND");
    for call in expected["calls"].as_array().unwrap() {
        let post = format!("POST /backnine.v1.{}", call["method"].as_str().unwrap());
        let bearer = format!("authorization: Bearer {}", call["bearer"].as_str().unwrap());
        let headers = ["host: localhost", "content-type: application/json", &bearer];
        let (_, answer) = server.http(&post, &headers, call["request"].to_string().as_bytes());
        let (_, body) = answer.split_once("\r\n\r\n").unwrap();
        assert_holds(&serde_json::from_str(body).unwrap(), &call["answer"]);
    }
    check_store(&server, expected).await;
}

#[tokio::test]
async fn an_sqlite_store_of_format_2_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("store.db").display().to_string();
    fs::write(&store, unzipped(2, "sqlite.db.gz")).unwrap();
    check_format_2(store, &expected(2, "sqlite.json")).await;
}

#[tokio::test]
async fn a_postgres_store_of_format_2_opens_whole() {
    let Some((url, _)) = restore_postgres(2).await else { return };
    check_format_2(url, &expected(2, "postgres.json")).await;
}

#[test]
fn logs_verify_and_end_as_they_did() {
    for (format, name, totals) in files("logs.json") {
        let name = &name;
        printed(&["replay", "--verify", &path(format, name)]);
        let text = String::from_utf8(unzipped(format, name)).unwrap();
        let told: Value = serde_json::from_str(&printed(&[
            "replay",
            &path(format, name),
            "--json",
            "--at",
            &(text.lines().count() - 1).to_string(),
        ]))
        .unwrap();
        let grids = told["view"]["grids"].as_array().unwrap();
        assert_eq!(
            json!(grids.iter().map(|grid| &grid["total"]).collect::<Vec<_>>()),
            totals,
            "{name}"
        );
    }
}

#[test]
fn rule_files_mean_what_they_did() {
    for (format, name, rules) in files("rules.json") {
        assert_holds(
            &serde_json::from_str(&printed(&["games", &path(format, &name), "--json"])).unwrap(),
            &rules,
        );
    }
}

/// `bots::tests` pins the values of these, and of those of format 1 in `weights-1/`.
#[test]
fn weights_of_format_2_still_beat_greedy() {
    let bots = format!("expert:{},greedy", path(2, "golf-6.weights"));
    let flags = ["--game=golf-6", "--holes=1", "--matches=20", "--seed=1", "--json"];
    let report = printed(&[&["arena", "--bots", &bots][..], &flags].concat());
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(report["bots"][0]["lead"].as_f64().unwrap() > 1.0, "{report}");
}
