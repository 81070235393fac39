//! An SQLite store's files in an operator's hands: backups, damage, erasing and the disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use backnine::proto;
use rusqlite::Connection;

use crate::calls::*;
use crate::rig::{Server, backnine, command, eventually, fresh_id, refusal_to_serve};

/// The name and the bytes of the store's file and of those beside it.
fn files(store: &str) -> Vec<(String, Vec<u8>)> {
    let read = |suffix: &str| Some((suffix.into(), fs::read(format!("{store}{suffix}")).ok()?));
    ["", "-wal", "-journal"].into_iter().filter_map(read).collect()
}

fn size(store: &str) -> usize {
    files(store).iter().map(|(_, bytes)| bytes.len()).sum()
}

fn succeeds(args: &[&str]) -> String {
    let output = backnine(args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn count(store: &str, sql: &str) -> i64 {
    Connection::open(store).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[tokio::test]
async fn no_command_changes_a_backup_or_a_crashed_store_by_reading_it() {
    let mut server = Server::on(None, &[]);
    let id = &server.create(order(&["reserved", "greedy"])).await.match_id;
    let copy = server.path("copy.db").display().to_string();
    succeeds(&["backup", "--store", &server.store, &copy]);
    server.kill();
    for store in [&copy, &server.store] {
        let (before, again) = (files(store), format!("{store}.again"));
        for args in [&["check"][..], &["keys", "list"], &["export", id], &["backup", &again]] {
            succeeds(&[args, &["--store", store]].concat());
            assert!(files(store) == before, "{args:?} changed {store}");
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_backup_that_is_killed_half_way_leaves_nothing_that_can_be_served() {
    let server = Server::on(None, &[]);
    let ballast = "CREATE TABLE ballast AS SELECT zeroblob(5000000)";
    Connection::open(&server.store).unwrap().execute_batch(ballast).unwrap();
    let (vault, copy) = (server.path("vault"), server.path("vault/copy.db"));
    fs::create_dir(&vault).unwrap();
    // The system kills it when it has written a megabyte or two.
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -c 0; ulimit -f 2000; exec "$@""#, "sh"]);
    limited.args([env!("CARGO_BIN_EXE_backnine"), "backup", "--store", &server.store]).arg(&copy);
    assert!(limited.status().unwrap().code().is_none() && !copy.exists());
    let mut left = fs::read_dir(vault).unwrap().map(|entry| entry.unwrap().path());
    let partial = left.find(|path| path.extension().is_some_and(|it| it == "partial")).unwrap();
    assert!(refusal_to_serve(partial.to_str().unwrap()).contains("cut short"));
}

#[tokio::test]
async fn a_file_with_anothers_log_or_a_damaged_one_is_refused_by_name_and_left_alone() {
    let (mut server, mut other) = (Server::on(None, &[]), Server::on(None, &[]));
    server.new_key("app").await;
    assert!(other.terminate().await && server.terminate().await);
    let (stranger, older) = (fs::read(&other.store).unwrap(), fs::read(&server.store).unwrap());
    let copy = server.path("copy.db");
    succeeds(&["backup", "--store", &server.store, copy.to_str().unwrap()]);
    for column in ["time", "checkpointed"] {
        server.restart();
        let (store, sql) = (&server.store, format!("SELECT {column} FROM service"));
        let before = count(store, &sql);
        eventually("a beat", async || {
            (count(store, &sql) > before || column != "time").then_some(())
        })
        .await;
        server.kill();
    }
    let (store, own) = (&server.store, fs::read(&server.store).unwrap());
    let refused = |bytes: &[u8], words| {
        fs::write(store, bytes).unwrap();
        let (before, said) = (files(store), refusal_to_serve(store));
        assert!(said.contains(store) && said.contains(words) && files(store) == before, "{said}");
    };
    for bytes in [fs::read(copy).unwrap(), stranger, older, Vec::new()] {
        refused(&bytes, "-wal is the log of another file");
    }
    fs::write(store, &own).unwrap();
    let page = count(store, "SELECT rootpage FROM sqlite_schema WHERE name = 'keys'") as usize;
    let mut whole = fs::read(store).unwrap();
    refused(&whole[..whole.len() / 2], "damaged");
    whole[(page - 1) * 4096..][..4096].fill(0);
    refused(&whole, "damaged");
}

#[tokio::test]
async fn check_names_damaged_matches_and_their_owner_host_or_operator_can_delete_them() {
    let (mut server, key) = (Server::on(None, &["--max-matches", "4"]), &fresh_id());
    let mut made = Vec::new();
    for _ in 0..4 {
        made.push(server.try_create(key, order(&["reserved", "greedy"])).await.unwrap());
    }
    let store = server.store.clone();
    assert_eq!(succeeds(&["check", "--store", &store]), "matches: 4, damaged: 0\n");
    server.kill();
    let damage = "UPDATE records SET data = substr(data, 1, 99) WHERE match <= 3 AND (seq > 0) = (match > 1)";
    Connection::open(&store).unwrap().execute_batch(damage).unwrap();
    server.restart();
    let checked = backnine(&["check", "--store", &store]);
    let said = String::from_utf8(checked.stdout).unwrap();
    assert!(made.iter().map(|it| said.contains(&it.match_id)).eq([true, true, true, false]));
    assert_eq!(checked.status.code(), Some(1));
    let (_, unread) = std::io::pipe().unwrap();
    let checked = command(&["check", "--store", &store]).stdout(unread).output().unwrap();
    assert_eq!(checked.status.code(), Some(1));

    for stranger in [&fresh_id(), &made[1].spectator_token, &made[3].host_token] {
        assert_eq!(reason(server.delete(stranger, &made[1].match_id).await), "NOT_ALLOWED");
    }
    for (bearer, tickets) in [(key, &made[0]), (&made[1].host_token, &made[1])] {
        server.delete(bearer, &tickets.match_id).await.unwrap();
        assert_eq!(reason(server.try_view(key, &tickets.match_id).await), "MATCH_NOT_FOUND");
        server.create(order(&["reserved", "greedy"])).await;
    }
    server.kill();
    assert!(succeeds(&["check", "--delete-damaged", "--store", &store]).ends_with("deleted: 1\n"));
    assert_eq!(succeeds(&["check", "--store", &store]), "matches: 3, damaged: 0\n");
}

#[tokio::test]
async fn why_the_store_failed_is_told_to_its_operator_and_to_no_caller() {
    let mut server = Server::on(None, &[]);
    let id = &server.create(order(&["reserved"; 2])).await.match_id;
    server.restart();
    let damage = "ALTER TABLE records RENAME TO mislaid";
    Connection::open(&server.store).unwrap().execute_batch(damage).unwrap();
    for _ in 0..3 {
        let status = server.try_view("", id).await.unwrap_err();
        assert_eq!(status.code(), tonic::Code::Unavailable);
        assert_eq!(status.message(), "the store is unavailable");
    }
    let cause = "no such table: records";
    assert!(server.logs().contains(cause));
    for args in [&["check"][..], &["export", id]] {
        let output = backnine(&[args, &["--store", &server.store]].concat());
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[tokio::test]
async fn an_export_of_all_matches_leaves_out_only_the_damaged_ones_and_fails() {
    let (mut server, key) = (Server::on(None, &[]), &fresh_id());
    let mut ids = Vec::new();
    for _ in 0..2 {
        let tickets = server.try_create(key, order(&["reserved"; 2])).await.unwrap();
        server.abort(key, &tickets.match_id).await.unwrap();
        ids.push(tickets.match_id);
    }
    server.kill();
    let damage = "UPDATE records SET data = substr(data, 1, 99) WHERE match = 1 AND seq = 0";
    Connection::open(&server.store).unwrap().execute_batch(damage).unwrap();
    server.restart();
    let dir = server.path("logs").display().to_string();
    for source in [["--store", &server.store], ["--server", &server.address]] {
        let output =
            backnine(&[&["export", "--all", "--key", key, "--dir", &dir], &source[..]].concat());
        assert!(
            output.status.code() == Some(1)
                && String::from_utf8_lossy(&output.stderr).contains(&ids[0])
        );
        assert_eq!(output.stdout, format!("{dir}/{}.jsonl\n", ids[1]).as_bytes(), "{output:?}");
    }
}

#[tokio::test]
async fn a_deleted_matchs_bytes_leave_the_files_even_if_the_server_is_killed_at_once() {
    let mut server = Server::on(None, &[]);
    let store = server.store.clone();
    let is_there =
        || files(&store).iter().any(|(_, bytes)| bytes.windows(8).any(|it| it == b"ERASE-ME"));
    for is_killed in [false, true] {
        let tickets = server.create(order(&["open", "greedy"])).await;
        let (id, host) = (&tickets.match_id, &tickets.host_token);
        server.join("", join_request(id, "ERASE-ME")).await.unwrap();
        server.abort(host, id).await.unwrap();
        assert!(is_there());
        server.delete(host, id).await.unwrap();
        if is_killed {
            server.restart();
            assert!(!is_there());
        }
        eventually("the name going", async || (!is_there()).then_some(())).await;
    }
}

#[tokio::test]
async fn a_finished_match_is_packed_and_pruning_gives_the_disk_back() {
    let mut server = Server::on(None, &[]);
    let nine_holes = |names| proto::CreateMatchRequest { holes: None, ..order(names) };
    let tickets = server.create(nine_holes(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let decision = server.decision(token, id).await;
    let request = move_request(id, decision.decision_id, some_move(&decision));
    let answer = server.submit(token, request.clone()).await.unwrap();
    server.play_out(token, id).await;
    let log = server.export(token, id).await;
    for _ in 0..30 {
        let file = log.clone().into_bytes();
        let import = proto::ImportLogRequest { request_id: fresh_id(), file, listed: false };
        let mut replays =
            proto::replay_service_client::ReplayServiceClient::new(server.channel.clone());
        replays.import_log(import).await.unwrap();
    }
    let unpacked = "SELECT count(*) FROM matches WHERE maintenance IS NOT NULL";
    eventually("packing", async || (count(&server.store, unpacked) == 0).then_some(())).await;

    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    std::io::Write::write_all(&mut gzip, log.as_bytes()).unwrap();
    let stored = count(&server.store, "SELECT sum(length(data)) FROM records WHERE match = 1");
    let ratio = stored as f64 / gzip.finish().unwrap().len() as f64;
    assert!(ratio < 1.3, "{ratio}");
    server.restart();
    assert_eq!(server.export(token, id).await, log);
    assert_eq!(server.submit(token, request).await.unwrap(), answer);

    assert!(server.terminate().await);
    let (store, full) = (&server.store, size(&server.store));
    let _pruning = Server::on(Some(store.clone()), &["--prune-after", "1s"]);
    eventually("the file shrinking", async || {
        (fs::metadata(store).unwrap().len() < full as u64 * 2 / 3).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_store_made_in_an_existing_file_and_a_running_matchs_log_are_private() {
    let folder = tempfile::tempdir().unwrap();
    let (dir, store) = (folder.path().to_str().unwrap(), folder.path().join("golf.db"));
    fs::File::create(&store).unwrap().set_permissions(PermissionsExt::from_mode(0o644)).unwrap();
    let server = Server::on(Some(store.display().to_string()), &[]);
    let tickets = server.create(order(&["reserved"; 2])).await;
    succeeds(&["export", &tickets.match_id, "--store", &server.store, "--dir", dir]);
    let modes =
        fs::read_dir(dir).unwrap().map(|it| it.unwrap().metadata().unwrap().permissions().mode());
    assert_eq!(modes.map(|mode| mode & 0o777).collect::<Vec<_>>(), [0o600; 5]);
}
