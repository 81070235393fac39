//! An app's users and labels, the lists that find matches by them, and the account's feed.

use std::collections::BTreeMap;

use backnine::proto::{self, EndReason, ListMatchesRequest, MatchState};
use tonic::Status;

use crate::calls::*;
use crate::rig::{Server, backnine, eventually, fresh_id};

fn labels(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

fn among(users: &[&str], pairs: &[(&str, &str)]) -> proto::CreateMatchRequest {
    let mut request = order(&vec!["reserved"; users.len()]);
    request.players.iter_mut().zip(users).for_each(|(it, &user)| it.user_id = user.into());
    proto::CreateMatchRequest { labels: labels(pairs), ..request }
}

fn of_user(user: &str, to_move: bool) -> ListMatchesRequest {
    ListMatchesRequest { user_id: user.into(), to_move, ..Default::default() }
}

/// The ids on every page.
async fn ids(server: &Server, key: &str, request: ListMatchesRequest) -> Vec<String> {
    server.list(key, request).await.unwrap().into_iter().map(|row| row.match_id).collect()
}

#[tokio::test]
async fn a_row_follows_each_move_at_once_and_tells_how_the_match_ended() {
    let (mut server, key) = (Server::start().await, &fresh_id());
    let clock = Some(proto::Clock { decision_ms: 600_000, ..Default::default() });
    let request = proto::CreateMatchRequest { clock, ..among(&["ann", "bob"], &[]) };
    let tickets = server.try_create(key, request).await.unwrap();
    let id = &tickets.match_id;
    for moves in 0.. {
        if moves == 7 {
            server.restart();
        }
        let mut pending = Vec::new();
        for (token, user) in tickets.seat_tokens.iter().zip(["ann", "bob"]) {
            let decision = server.view(token, id).await.decision;
            let found = ids(&server, key, of_user(user, true)).await;
            assert_eq!(found.len(), usize::from(decision.is_some()), "{user} after {moves}");
            pending.extend(decision.map(|decision| (token, decision)));
        }
        let row = server.list(key, of_user("bob", false)).await.unwrap().remove(0);
        let Some((token, decision)) = pending.first() else { break };
        assert!(row.to_move.iter().copied().eq(pending.iter().map(|it| it.1.seat())));
        let left = row.deadline.unwrap().millis() - proto::Timestamp::now().millis();
        assert!(row.hole >= 1 && (500_000..610_000).contains(&left), "{row:?}");
        let request = move_request(id, decision.decision_id, some_move(decision));
        server.submit(token, request).await.unwrap();
    }
    let (row, seen) =
        (server.list(key, of_user("ann", false)).await, server.play_out(key, id).await);
    let (row, end) = (row.unwrap().remove(0), ending(&seen));
    assert_eq!((row.end_reason(), &row.ranks), (EndReason::Completed, &end.ranks));
    assert_eq!(
        (row.end_time, row.deadline, row.to_move),
        (seen.last().unwrap().time, None, vec![])
    );
}

#[tokio::test]
async fn filters_combine_over_pages_and_a_late_finisher_is_found_by_its_end() {
    let (server, key) = (Server::start().await, &fresh_id());
    let mut made = Vec::new();
    for number in 0..12 {
        let (user, league) = (["ann", "bob"][number % 2], ["a", "b", "c"][number % 3]);
        let rules = game(["golf-4", "skyjo"][number / 6]);
        let request = among(&[user, "eve"], &[("league", league), ("app", "x")]);
        let request = proto::CreateMatchRequest { rules, listed: number < 3, ..request };
        made.push(server.try_create(key, request).await.unwrap().match_id);
    }
    let mut end_times = Vec::new();
    for number in [7, 6, 0, 1] {
        server.abort(key, &made[number]).await.unwrap();
        let row = server.view(key, &made[number]).await.r#match.unwrap();
        assert_eq!((row.end_reason(), row.ranks), (EndReason::Aborted, vec![]));
        end_times.push(row.end_time);
        tokio::time::sleep(std::time::Duration::from_millis(3)).await;
    }
    let any = || ListMatchesRequest { page_size: 2, ..Default::default() };
    let league =
        |name| ListMatchesRequest { labels: labels(&[("league", name), ("app", "x")]), ..any() };
    let (ended, ended_after) = (MatchState::Ended.into(), end_times[0]);
    for (bearer, request, expected) in [
        (&**key, any(), &[11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0][..]),
        ("", any(), &[2, 1, 0]),
        (key, league("a"), &[9, 6, 3, 0]),
        (key, ListMatchesRequest { user_id: "ann".into(), ..league("a") }, &[6, 0]),
        (key, ListMatchesRequest { game: "skyjo".into(), state: ended, ..league("b") }, &[7]),
        (key, ListMatchesRequest { game: "skyjo".into(), ..of_user("bob", true) }, &[11, 9]),
        (key, ListMatchesRequest { ended_after, ..any() }, &[1, 0, 6]),
        (key, ListMatchesRequest { ended_after, ..of_user("ann", false) }, &[0, 6]),
        ("", ListMatchesRequest { ended_after, ..any() }, &[1, 0]),
        (key, league("z"), &[]),
        (&fresh_id(), league("a"), &[]),
        (&fresh_id(), of_user("ann", false), &[]),
    ] {
        let expected: Vec<_> = expected.iter().map(|&number| made[number].clone()).collect();
        assert_eq!(ids(&server, bearer, request.clone()).await, expected, "{request:?}");
    }

    let list = |flags: &[&str]| {
        let output =
            backnine(&[&["list", "--server", &server.address, "--key", key], flags].concat());
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let text = list(&["--user", "bob", "--to-move", "--label", "league=c", "--limit", "1"]);
    let is_right = text.starts_with(&made[11]) && text.contains("hole 1: bob and eve to move");
    assert!(is_right && text.lines().count() == 1, "{text}");
    assert_eq!(list(&["--ended-after", "1h"]).matches("  aborted  ").count(), 4);
    let json =
        list(&["--ended-after", "2020-01-31", "--game", "skyjo", "--label", "league=a", "--json"]);
    assert_eq!(serde_json::from_str::<proto::Match>(&json).unwrap().match_id, made[6]);
}

#[tokio::test]
async fn users_and_labels_reach_only_their_account_and_no_log() {
    let (server, key) = (Server::with(&["--log", "trace"]).await, &fresh_id());
    let mut request = among(&["Zed-1", ""], &[("Zed-key", "Zed-value")]);
    (request.listed, request.players[1].kind) = (true, proto::PlayerKind::Open.into());
    let tickets = server.try_create(key, request.clone()).await.unwrap();
    assert_eq!(server.try_create(key, request).await.unwrap(), tickets);
    let id = &tickets.match_id;
    let join = proto::JoinMatchRequest { user_id: "Zed-2".into(), ..join_request(id, "") };
    assert_eq!(reason(server.join(&fresh_id(), join.clone()).await), "NOT_ALLOWED");
    let guest = server.join(key, join).await.unwrap().seat_token;
    server.abort(key, id).await.unwrap();

    let shown = async |bearer: &str| {
        let (view, list) =
            (server.view(bearer, id).await, server.list(bearer, Default::default()).await);
        let (events, log) = (server.play_out(bearer, id).await, server.export(bearer, id).await);
        format!("{view:?} {:?} {events:?} {log}", list.unwrap()).matches("Zed-").count()
    };
    assert_eq!((shown(key).await, ids(&server, key, of_user("Zed-2", false)).await.len()), (8, 1));
    for bearer in ["", &fresh_id(), &guest, &tickets.host_token, &tickets.spectator_token] {
        assert_eq!(shown(bearer).await, 0);
    }
    assert!(!server.logs().contains("Zed-"));
}

#[tokio::test]
async fn bad_users_labels_filters_and_cursors_are_refused_by_name() {
    fn said<T: std::fmt::Debug>(outcome: Result<T, Status>) -> String {
        outcome.unwrap_err().message().into()
    }
    let (server, key, long) = (Server::start().await, &fresh_id(), &*"x".repeat(129));
    let many = (0..17).map(|number| (number.to_string(), String::new())).collect();
    for (request, words) in [
        (among(&[long, ""], &[]), "user_id has at most 128 bytes"),
        (among(&["a\n", ""], &[]), "control character"),
        (among(&["", ""], &[("", "x")]), "must not be empty"),
        (among(&["", ""], &[(&long[..65], "x")]), "key has at most 64"),
        (among(&["", ""], &[("x", long)]), "value has at most 128"),
        (proto::CreateMatchRequest { labels: many, ..among(&["", ""], &[]) }, "at most 16"),
    ] {
        assert!(said(server.try_create(key, request).await).contains(words), "{words}");
    }
    assert!(said(server.list(key, of_user("", true)).await).contains("needs a user_id"));
    assert_eq!(reason(server.list("", of_user("ann", false)).await), "BAD_CREDENTIALS");
    assert_eq!(reason(server.changes("", "", 0).await), "BAD_CREDENTIALS");
    let others = server.changes(&fresh_id(), "", 0).await.unwrap().cursor;
    for cursor in [&*others, "7", long] {
        assert!(said(server.changes(key, cursor, 0).await).contains("not from this account's"));
    }
}

#[tokio::test]
async fn the_feed_tells_of_each_match_once_in_order_of_change_across_a_restart() {
    let (mut server, key) = (Server::start().await, &fresh_id());
    let mut made = Vec::new();
    for _ in 0..4 {
        made.push(server.try_create(key, among(&["ann", "bob"], &[])).await.unwrap());
    }
    server.try_create(&fresh_id(), order(&["reserved"; 2])).await.unwrap();
    let flip_in = async |server: &Server, tickets: &proto::Tickets| {
        let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
        let decision = server.decision(token, id).await;
        let request = move_request(id, decision.decision_id, some_move(&decision));
        server.submit(token, request).await.unwrap();
    };
    let told = |page: &proto::ListChangesResponse| -> Vec<_> {
        let number = |id: &String| made.iter().position(|it| it.match_id == *id).unwrap();
        page.matches.iter().map(|row| number(&row.match_id)).collect()
    };
    flip_in(&server, &made[1]).await;
    let first = server.changes(key, "", 0).await.unwrap();
    assert_eq!(told(&first), [0, 2, 3, 1]);

    flip_in(&server, &made[2]).await;
    for tickets in [&made[3], &made[0]] {
        server.abort(key, &tickets.match_id).await.unwrap();
    }
    flip_in(&server, &made[2]).await;
    server.delete(key, &made[3].match_id).await.unwrap();
    server.restart();
    let second = server.changes(key, &first.cursor, 0).await.unwrap();
    assert_eq!(
        (told(&second), &second.deleted_ids[..]),
        (vec![0, 2], &[made[3].match_id.clone()][..])
    );
    assert_eq!(
        (second.matches[0].state(), &second.matches[1].to_move[..]),
        (MatchState::Ended, &[1][..])
    );
    let third = server.changes(key, &second.cursor, 50).await.unwrap();
    assert_eq!((told(&third), &third.cursor), (vec![], &second.cursor));
    assert_eq!(server.metric("matches_in_memory"), 0.0);

    let move_later = async {
        eventually("the call waiting", async || (server.metric("streams") == 1.0).then_some(()))
            .await;
        flip_in(&server, &made[1]).await;
    };
    let woken = server.changes(key, &third.cursor, u32::MAX);
    let woken = tokio::time::timeout(std::time::Duration::from_secs(50), woken);
    assert_eq!(told(&tokio::join!(woken, move_later).0.unwrap().unwrap()), [1]);
}

#[tokio::test]
async fn an_imported_match_that_was_played_with_no_server_is_listed_with_no_time() {
    use backnine::proto::{ImportLogRequest, replay_service_client::ReplayServiceClient};

    let server = Server::start().await;
    let file = std::fs::read("tests/release/format-1/golf-4.jsonl.gz").unwrap();
    let import = ImportLogRequest { request_id: fresh_id(), file, listed: true };
    ReplayServiceClient::new(server.channel.clone()).import_log(import).await.unwrap();
    let text = String::from_utf8(backnine(&["list", "--server", &server.address]).stdout).unwrap();
    assert_eq!(Vec::from_iter(text.split_whitespace().skip(1).take(2)), ["-", "golf-4"], "{text}");
}
