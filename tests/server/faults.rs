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
    let nine_holes =
        backnine::proto::CreateMatchRequest { holes: None, ..order(&["reserved", "greedy"]) };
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
    assert_eq!(server.view(token, id).await.decision, Some(decision));

    prlimit(pid, Resource::Fsize, usual).unwrap();
    server.health_turns(200).await;
    acknowledged.extend(server.submit(token, refused).await.unwrap().events);
    server.restart();
    let seen = server.play_out(token, id).await;
    assert!(seen[acknowledged[0].seq as usize - 1..].starts_with(&acknowledged));
    assert_eq!(server.verified_log(id).len(), seen.len());
}
