//! One server on SQLite, through kills and a full disk. `tests/cluster` does the like on PostgreSQL.

use crate::rig::Server;
use crate::storm;

#[tokio::test]
async fn a_storm_of_kills_loses_nothing() {
    storm::run(vec![Server::on(None, &[])]).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_refuses_moves_until_there_is_room_and_loses_nothing() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    use crate::calls::*;

    let mut server = Server::on(None, &[]);
    let clock = Some(backnine::proto::Clock { decision_ms: 600_000, ..Default::default() });
    let nine_holes = backnine::proto::CreateMatchRequest {
        holes: None,
        clock,
        ..order(&["reserved", "greedy"])
    };
    let tickets = server.create(nine_holes).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let (pid, usual) = (Some(Pid::from_child(&server.process)), getrlimit(Resource::Fsize));
    // The log can grow by a few commits, and then by a part of one.
    let room = std::fs::metadata(server.path("test.db-wal")).unwrap().len() + 50_000;
    prlimit(pid, Resource::Fsize, Rlimit { current: Some(room), ..usual }).unwrap();

    let (mut decision, mut acknowledged) = (server.decision(token, id).await, Vec::new());
    let refused = loop {
        let request = move_request(id, decision.decision_id, some_move(&decision));
        match server.submit(token, request.clone()).await {
            Ok(answer) => {
                acknowledged.extend(answer.events);
                decision = answer.decision.expect("the disk never filled");
            }
            failed => {
                assert_eq!(refusal(failed), (tonic::Code::Unavailable, "UNAVAILABLE".into()));
                break request;
            }
        }
    };
    server.health_turns(503).await;
    // The heartbeat alone might still fit.
    let left = server.decision(token, id).await.time_left_ms;
    tokio::time::sleep(std::time::Duration::from_millis(2500)).await;
    let pending = server.decision(token, id).await;
    assert_eq!((pending.decision_id, pending.time_left_ms), (decision.decision_id, left));
    assert_eq!(server.get("/healthz").0, 503);

    prlimit(pid, Resource::Fsize, usual).unwrap();
    server.health_turns(200).await;
    acknowledged.extend(server.submit(token, refused).await.unwrap().events);
    server.restart();
    let seen = server.play_out(token, id).await;
    assert!(seen[acknowledged[0].seq as usize - 1..].starts_with(&acknowledged));
    assert_eq!(server.verified_log(id).len(), seen.len());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_server_starts_on_a_full_disk_and_plays_on_once_there_is_room() {
    use rustix::process::{Pid, Resource, getrlimit, prlimit};

    use crate::calls::*;

    let mut server = Server::on(None, &[]);
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    // Neither the file nor its log can be written past its first 32 KiB.
    server.restart_under(&["sh", "-c", r#"ulimit -S -f 64; exec "$@""#, "sh"]);
    assert_eq!(server.get("/healthz").0, 503);
    assert!(server.view(token, id).await.decision.is_some());
    let pid = Some(Pid::from_child(&server.process));
    prlimit(pid, Resource::Fsize, getrlimit(Resource::Fsize)).unwrap();
    server.health_turns(200).await;
    server.play_out(token, id).await;
}

#[tokio::test]
async fn no_seat_loses_time_while_commits_wait_for_a_lock() {
    use crate::calls::*;

    let server = Server::start().await;
    let clock = Some(backnine::proto::Clock { decision_ms: 600_000, ..Default::default() });
    let request = backnine::proto::CreateMatchRequest { clock, ..order(&["reserved", "greedy"]) };
    let tickets = server.create(request).await;
    let left =
        async || server.decision(&tickets.seat_tokens[0], &tickets.match_id).await.time_left_ms();
    // Shorter than a lapse, which the store itself would not count.
    let hold = std::time::Duration::from_millis(2000);
    let (before, began) = (left().await, std::time::Instant::now());
    if server.store.starts_with("postgres") {
        let (client, connection) =
            tokio_postgres::connect(&server.store, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        client.batch_execute("BEGIN; LOCK backnine.records IN SHARE MODE").await.unwrap();
        tokio::time::sleep(hold).await;
    } else {
        let connection = rusqlite::Connection::open(&server.store).unwrap();
        connection.execute_batch("BEGIN IMMEDIATE").unwrap();
        tokio::time::sleep(hold).await;
    }
    tokio::time::sleep(hold / 4).await;
    let charged = i64::from(before) - i64::from(left().await);
    assert!(charged <= (began.elapsed() - hold).as_millis() as i64 + 100, "{charged} ms");
}
