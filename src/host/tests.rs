//! Faults that are hard to cause from outside: panics, and a hang-up at just the wrong moment.
//! `tests/server` has the rest.

use std::sync::Arc;

use futures_util::FutureExt;

use super::draft::{Draft, choose};
use super::mailbox::to_the_end;
use super::table::State;
use super::*;
use crate::game::{Dice, Match, Move, Seed, View};
use crate::proto::{self, ErrorReason, PlayerKind};
use crate::rules::{Seat, Slot};
use crate::store::{self, Purpose};

/// A host with one match, that match's id, and its first seat.
async fn dealt() -> (Arc<Host>, String, Caller) {
    let store = store::open("memory", Purpose::Serve, store::commit_sizes()).await.unwrap();
    let host = Host::start(store, Config::default(), Metrics::new()).await.unwrap();
    let request = proto::CreateMatchRequest {
        request_id: "r".repeat(22),
        rules: Some(proto::RulesSource {
            source: Some(proto::rules_source::Source::Game("skyjo".into())),
        }),
        players: vec![proto::Player { kind: PlayerKind::Reserved.into(), ..Default::default() }; 2],
        ..Default::default()
    };
    let tickets = host.create(Caller::Anonymous, request).await.unwrap();
    (host, tickets.match_id, Host::caller(Some(&tickets.seat_tokens[0])))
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
    let mut watch = host.watch(seat, request).await.unwrap();
    let before = watch.next().await.unwrap().seq;

    // Holding the match's turn makes sure that the move is under way, and not done, when dropped.
    let table = host.current_table(&id).await.unwrap();
    let turn = table.mailbox.lock().await;
    assert!(host.submit(seat, first_flip(&id)).now_or_never().is_none());
    drop(turn);

    assert_eq!(watch.next().await.unwrap().seq, before + 1);
}

#[tokio::test]
async fn a_panic_in_the_middle_of_a_move_fails_that_call_and_changes_nothing() {
    let (host, id, seat) = dealt().await;
    let before = host.view(seat, &id).await.unwrap();

    let (doomed, table) = (Arc::clone(&host), host.current_table(&id).await.unwrap());
    let change = |_: &State, draft: &mut Draft| -> Result<()> {
        draft.make(Seat::new(0), Move::Flip(Slot::new(0)))?;
        panic!("on purpose")
    };
    let outcome = to_the_end(async move { doomed.commit(&table, change).await }).await;
    assert_eq!(outcome.unwrap_err().reason, ErrorReason::Internal);
    assert_eq!(
        host.heavy(|| panic!("on purpose")).await.unwrap_err().reason,
        ErrorReason::Internal
    );

    assert_eq!(host.view(seat, &id).await.unwrap(), before);
    let moved = host.submit(seat, first_flip(&id)).await.unwrap();
    assert_eq!(moved.seq, before.view.unwrap().seq + 1);
}

#[test]
fn a_bot_that_panics_or_cheats_is_given_a_legal_move() {
    struct Broken(Option<Move>);
    impl crate::bots::Bot for Broken {
        fn choose(&self, _: &View<'_>, _: &mut Dice) -> Move {
            self.0.expect("on purpose")
        }
    }
    let mut game = Match::new(Catalog::built_in().get("play-nine").unwrap(), 2).unwrap();
    game.advance(&mut Dice::new(0), drop);
    for bot in [Broken(None), Broken(Some(Move::Knock))] {
        assert_eq!(
            choose(&bot, &game, Seat::new(0), &Seed::from_number(0)),
            Move::Flip(Slot::new(0))
        );
    }
}
