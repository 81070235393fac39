//! Nothing that was acknowledged is lost, however the server ends.

use backnine::proto::{self, EndReason};
use tonic::Code;

use crate::calls::*;
use crate::rig::{Server, backnine, eventually, refusal_to_serve};

#[tokio::test]
async fn a_nine_hole_match_goes_on_from_each_acknowledged_move_after_kill_9() {
    let mut server = Server::start().await;
    let tickets = server
        .create(proto::CreateMatchRequest { holes: None, ..order(&["reserved", "greedy"]) })
        .await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let (mut next, mut acknowledged) = (Some(server.decision(token, id).await), Vec::new());
    while let Some(decision) = next {
        let answer = server
            .submit(token, move_request(id, decision.decision_id, some_move(&decision)))
            .await
            .unwrap();
        acknowledged.push(answer.events);
        if acknowledged.len() % 25 == 0 {
            server.restart();
            assert_eq!(server.view(token, id).await.decision, answer.decision);
        }
        next = answer.decision;
    }
    let (seen, acknowledged) = (server.play_out(token, id).await, acknowledged.concat());
    assert!(seen.ends_with(&acknowledged) && ending(&seen).reason() == EndReason::Completed);
    assert_eq!(server.verified_log(id).len(), seen.len());
}

#[tokio::test]
async fn bots_go_on_after_a_restart_with_nobody_asking() {
    let mut server = Server::with(&["--equal-priority"]).await;
    let tickets = server
        .create(proto::CreateMatchRequest { holes: Some(30), ..order(&["search:20", "greedy"]) })
        .await;
    server.restart();
    eventually("the match ending", async || {
        (server.metric("matches_ended_total") == 1.0).then_some(())
    })
    .await;
    assert!(matches!(
        server.verified_log(&tickets.match_id).pop().unwrap().kind,
        Some(proto::event::Kind::MatchEnded(_))
    ));
}

#[tokio::test]
async fn an_idle_match_leaves_memory_and_comes_back_as_it_was() {
    let server = Server::with(&["--idle-after", "1s"]).await;
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let before = server.view(token, id).await;
    for held in [1.0, 0.0] {
        eventually("the gauge moving", async || {
            (server.metric("matches_in_memory") == held).then_some(())
        })
        .await;
    }
    assert_eq!(server.view(token, id).await, before);
}

#[tokio::test]
async fn an_ephemeral_match_is_never_stored() {
    let mut server = Server::start().await;
    let tickets = server
        .create(proto::CreateMatchRequest { ephemeral: true, ..order(&["reserved", "greedy"]) })
        .await;
    assert_eq!(
        ending(&server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await).reason(),
        EndReason::Completed
    );
    server.restart();
    assert_eq!(
        reason(server.try_view(&tickets.host_token, &tickets.match_id).await),
        "MATCH_NOT_FOUND"
    );
}

#[tokio::test]
async fn sigterm_ends_watches_with_unavailable_and_exits_cleanly() {
    let mut server = Server::start().await;
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let mut updates = server.watch(&tickets.host_token, &tickets.match_id, 0).await.unwrap();
    updates.message().await.unwrap();
    assert!(server.terminate().await);
    assert_eq!(refusal(updates.message().await), (Code::Unavailable, "UNAVAILABLE".into()));
}

#[tokio::test]
async fn neither_the_logs_nor_the_store_hold_a_token_and_the_logs_no_card() {
    let mut server = Server::on(None, &["--log", "trace", "--log-json"]);
    let rules = toml("extends = 'play-nine'\ncards.Zebra = { value = 3, count = 200 }");
    let request = proto::CreateMatchRequest { rules, ..order(&["reserved", "greedy"]) };
    let tickets = server.create(request.clone()).await;
    server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await;
    assert!(server.terminate().await);

    let (logs, store) = (
        server.logs(),
        String::from_utf8_lossy(&std::fs::read(&server.store).unwrap()).into_owned(),
    );
    assert!(logs.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()));
    assert!(logs.contains(&tickets.match_id) && !logs.contains("Zebra") && store.contains("Zebra"));
    for secret in [
        &tickets.host_token,
        &tickets.spectator_token,
        &tickets.seat_tokens[0],
        &request.request_id,
    ] {
        assert!(!logs.contains(secret) && !store.contains(secret));
    }
}

#[tokio::test]
async fn a_second_server_on_the_same_file_is_refused_under_any_name() {
    let server = Server::on(None, &[]);
    std::os::unix::fs::symlink(&server.store, server.path("alias.db")).unwrap();
    for store in [&server.store, server.path("alias.db").to_str().unwrap()] {
        assert!(refusal_to_serve(store).contains("another server is using it"));
    }
}

#[tokio::test]
async fn a_newer_store_or_a_foreign_file_is_refused_by_name_and_left_alone() {
    let mut server = Server::on(None, &[]);
    assert!(server.terminate().await);
    let (foreign, text) = (server.path("foreign.db"), server.path("notes.txt"));
    rusqlite::Connection::open(&server.store)
        .unwrap()
        .execute_batch("PRAGMA user_version = 3")
        .unwrap();
    rusqlite::Connection::open(&foreign)
        .unwrap()
        .execute_batch("CREATE TABLE recipes (name)")
        .unwrap();
    std::fs::write(&text, "not a database, but long enough to be taken for one\n".repeat(9))
        .unwrap();
    for (path, words) in [
        (server.store.clone().into(), "store format 3"),
        (foreign, "another program's"),
        (text, "not a database"),
    ] {
        let (before, said) =
            (std::fs::read(&path).unwrap(), refusal_to_serve(path.to_str().unwrap()));
        assert!(said.contains(words) && std::fs::read(&path).unwrap() == before, "{said}");
    }
}

#[tokio::test]
async fn a_backup_made_while_serving_holds_every_acknowledged_move() {
    let server = Server::on(None, &[]);
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    server
        .submit(token, move_request(id, server.decision(token, id).await.decision_id, flip(2)))
        .await
        .unwrap();
    let copy = server.path("copy.db").display().to_string();
    for succeeds in [true, false] {
        assert_eq!(
            backnine(&["backup", "--store", &server.store, &copy]).status.success(),
            succeeds
        );
    }
    assert_eq!(Server::on(Some(copy), &[]).view(token, id).await, server.view(token, id).await);
}

#[tokio::test]
async fn a_damaged_match_is_reported_and_the_others_go_on() {
    let mut server = Server::on(None, &[]);
    let (damaged, whole) = (
        server.create(order(&["reserved", "greedy"])).await,
        server.create(order(&["reserved", "greedy"])).await,
    );
    server.kill();
    let database = rusqlite::Connection::open(&server.store).unwrap();
    let mut data: Vec<u8> = database
        .query_row("SELECT data FROM records WHERE match = 1 AND seq > 0", [], |row| row.get(0))
        .unwrap();
    data[200] ^= 1;
    database.execute("UPDATE records SET data = ? WHERE match = 1 AND seq > 0", [data]).unwrap();
    server.restart();

    assert_eq!(
        refusal(server.try_view(&damaged.host_token, &damaged.match_id).await),
        (Code::DataLoss, "MATCH_DAMAGED".into())
    );
    assert!(
        server
            .logs()
            .lines()
            .any(|line| line.contains("damaged") && line.contains(&damaged.match_id))
    );
    assert_eq!(
        ending(&server.play_out(&whole.seat_tokens[0], &whole.match_id).await).reason(),
        EndReason::Completed
    );
}
