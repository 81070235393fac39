//! What is hard to cause or see from outside: panics, a hang-up at just the wrong moment, and tasks
//! that are left behind. `tests/server` has the rest.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use tokio::time::timeout;

use super::matches::{Draft, LiveState};
use super::uncancelled::uncancelled;
use super::*;
use crate::game::Move;
use crate::proto::{self, ErrorReason, PlayerKind};
use crate::rules::{Seat, Slot};
use crate::store::{self, Purpose};

async fn host() -> Host {
    let store = store::open("memory", Purpose::Serve, store::commit_sizes()).await.unwrap();
    Host::start(store, Config::default(), Metrics::new()).await.unwrap()
}

fn caller(host: &Host, bearer: Option<&str>) -> Caller {
    host.auth.identify(bearer, [127, 0, 0, 1].into())
}

async fn create(host: &Host, clock: Option<proto::Clock>) -> proto::Tickets {
    let request = proto::CreateMatchRequest {
        request_id: store::random_id(),
        rules: Some(proto::RulesSource {
            source: Some(proto::rules_source::Source::Game("skyjo".into())),
        }),
        players: vec![proto::Player { kind: PlayerKind::Reserved.into(), ..Default::default() }; 2],
        clock,
        ..Default::default()
    };
    host.lobby.create(caller(host, None), request).await.unwrap()
}

/// A host with one match, that match's id, and its first seat.
async fn dealt() -> (Host, String, Caller) {
    let host = host().await;
    let tickets = create(&host, None).await;
    let seat = caller(&host, Some(&tickets.seat_tokens[0]));
    (host, tickets.match_id, seat)
}

fn first_flip(match_id: &str) -> proto::SubmitMoveRequest {
    proto::SubmitMoveRequest {
        match_id: match_id.into(),
        request_id: "1".into(),
        decision_id: 1,
        r#move: Some(Move::Flip(Slot::new(0)).into()),
        ..Default::default()
    }
}

#[tokio::test]
async fn a_move_whose_caller_hangs_up_half_way_still_reaches_the_watchers() {
    let (host, id, seat) = dealt().await;
    let request = proto::WatchMatchRequest { match_id: id.clone(), ..Default::default() };
    let mut watch = host.matches.watch(seat, request).await.unwrap();
    let before = watch.next().await.unwrap().seq;

    // Holding the match's write lock makes sure that the move is under way, and not done, when dropped.
    let live = host.matches.current(&id).await.unwrap();
    let turn = live.write_lock.lock().await;
    assert!(host.matches.submit(seat, first_flip(&id)).now_or_never().is_none());
    drop(turn);

    assert_eq!(watch.next().await.unwrap().seq, before + 1);
}

#[tokio::test]
async fn a_panic_in_the_middle_of_a_move_fails_that_call_and_changes_nothing() {
    let (host, id, seat) = dealt().await;
    let view = proto::GetViewRequest { match_id: id.clone(), include_text: false };
    let before = host.matches.view(seat, &view).await.unwrap().0;

    let (doomed, live) =
        (Arc::clone(&host.matches.driver), host.matches.current(&id).await.unwrap());
    let change = |_: &LiveState, draft: &mut Draft| -> Result<()> {
        draft.make(Seat::new(0), Move::Flip(Slot::new(0)))?;
        panic!("on purpose")
    };
    let outcome = uncancelled(async move { doomed.commit(&live, change).await }).await;
    assert_eq!(outcome.unwrap_err().reason, ErrorReason::Internal);
    assert!(host.context.scheduler.run(seat.tenant, |_| panic!("on purpose")).await.is_err());

    assert_eq!(host.matches.view(seat, &view).await.unwrap().0, before);
    let moved = host.matches.submit(seat, first_flip(&id)).await.unwrap();
    assert_eq!(moved.seq, before.view.unwrap().seq + 1);
}

#[tokio::test]
async fn watchers_that_are_left_unpolled_keep_no_turn_from_the_next() {
    let (host, id, seat) = dealt().await;
    let live = host.matches.current(&id).await.unwrap();
    while live.seq() < 200 {
        let change = |state: &LiveState, draft: &mut Draft| {
            let game = &state.snapshot.game;
            let mover = game.deciding().first().unwrap();
            draft.make(mover, game.legal(mover).iter().next().unwrap())?;
            draft.finish()
        };
        host.matches.driver.commit(&live, change).await.unwrap();
    }
    let watch = async || {
        let request = proto::WatchMatchRequest { match_id: id.clone(), ..Default::default() };
        Box::pin(host.matches.watch(seat, request).await.unwrap().updates())
    };
    let mut stalled = Vec::new();
    for _ in 0..40 {
        let mut updates = watch().await;
        updates.next().now_or_never();
        stalled.push(updates);
    }
    let update = timeout(Duration::from_secs(30), watch().await.next()).await;
    assert_eq!(update.unwrap().unwrap().unwrap().seq, live.seq());
}

#[tokio::test]
async fn a_match_that_has_left_memory_leaves_no_timer_behind() {
    let (host, runtime) = (host().await, tokio::runtime::Handle::current().metrics());
    let (before, day) = (runtime.num_alive_tasks(), 24 * 3600 * 1000);
    for _ in 0..40 {
        let tickets =
            create(&host, Some(proto::Clock { decision_ms: day, ..Default::default() })).await;
        let owner = caller(&host, Some(&tickets.host_token));
        host.matches.abort(owner, &tickets.match_id).await.unwrap();
        host.matches.delete(owner, &tickets.match_id).await.unwrap();
    }
    // The background tasks start a few of their own now and then.
    let left = runtime.num_alive_tasks().saturating_sub(before);
    assert!(left < 20, "{left} tasks are left");
}
