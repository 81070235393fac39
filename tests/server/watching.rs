//! Watches are ordered, gapless and resumable.

use backnine::proto;

use crate::calls::*;
use crate::rig::Server;

#[tokio::test]
async fn a_watch_resumes_from_any_cursor_with_no_gap_and_ends_with_the_match() {
    let server = Server::start().await;
    let tickets = server
        .create(proto::CreateMatchRequest { holes: Some(36), ..order(&["random", "random"]) })
        .await;
    let (id, token) = (&tickets.match_id, &tickets.spectator_token);
    let all = server.play_out(token, id).await;
    let last = all.len() as u32;
    assert!(last > 1024 && all.iter().map(|event| event.seq).eq(1..=last));

    for after in [1, 2, 77, 511, 512, 513, last - 1, last] {
        let (mut updates, mut events, mut ends) =
            (server.watch(token, id, after).await.unwrap(), Vec::new(), Vec::new());
        while let Some(update) = updates.message().await.unwrap() {
            assert!(update.events.len() <= 512 && update.view.is_some() == update.ended);
            ends.push(update.ended);
            events.extend(update.events);
            assert_eq!(update.seq, after + events.len() as u32);
        }
        assert_eq!(
            (ends.pop(), ends.contains(&true), &events[..]),
            (Some(true), false, &all[after as usize..])
        );
    }
    assert_eq!(reason(server.watch(token, id, last + 1).await), "INVALID_REQUEST");
}

#[tokio::test]
async fn a_watch_speaks_at_once_and_carries_the_pending_decision() {
    let server = Server::start().await;
    let tickets = server.create(order(&["reserved", "reserved"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[1]);
    let decision = server.decision(token, id).await;
    let mut updates = server.watch(token, id, decision.view.as_ref().unwrap().seq).await.unwrap();
    let first = updates.message().await.unwrap().unwrap();
    assert_eq!((first.events.len(), first.decision), (0, Some(decision)));
}

#[tokio::test]
async fn watchers_that_never_read_do_not_hold_up_a_match() {
    let server = Server::start().await;
    let tickets = server
        .create(proto::CreateMatchRequest { holes: Some(9), ..order(&["reserved", "random"]) })
        .await;
    // A connection whose windows are full after a few updates.
    let endpoint =
        tonic::transport::Endpoint::from_shared(format!("http://{}", server.address)).unwrap();
    let mut deaf = proto::match_service_client::MatchServiceClient::new(
        endpoint.initial_stream_window_size(1024).connect_lazy(),
    );
    let request = proto::WatchMatchRequest {
        match_id: tickets.match_id.clone(),
        after_seq: 0,
        include_view: true,
        include_text: false,
    };
    let mut unread =
        deaf.watch_match(by(&tickets.spectator_token, request)).await.unwrap().into_inner();

    let events = server.play_out(&tickets.seat_tokens[0], &tickets.match_id).await;
    let mut seqs = Vec::new();
    while let Some(update) = unread.message().await.unwrap() {
        seqs.extend(update.events.iter().map(|event| event.seq));
    }
    assert!(seqs.into_iter().eq(1..=events.len() as u32));
}
