//! Faults that no caller can cause: a panic in a match, or in a bot. `tests/server` has the rest.

use std::sync::Arc;

use super::draft::{Draft, choose};
use super::mailbox::detached;
use super::table::State;
use super::*;
use crate::game::{Dice, Match, Move, Seed, View};
use crate::proto::{self, ErrorReason, PlayerKind};
use crate::rules::{Seat, Slot};
use crate::store::{self, Purpose};

#[tokio::test]
async fn a_panic_in_the_middle_of_a_move_fails_that_call_and_changes_nothing() {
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
    let (id, seat) = (tickets.match_id, Host::caller(Some(&tickets.seat_tokens[0])));
    let before = host.view(seat, &id).await.unwrap();

    let (doomed, table) = (Arc::clone(&host), host.current_table(&id).await.unwrap());
    let change = |_: &State, draft: &mut Draft| -> Result<()> {
        draft.make(Seat::new(0), Move::Flip(Slot::new(0)))?;
        panic!("on purpose")
    };
    let outcome = detached(async move { doomed.commit(&table, change).await }).await;
    assert_eq!(outcome.unwrap_err().reason, ErrorReason::Internal);
    assert_eq!(
        host.heavy(|| panic!("on purpose")).await.unwrap_err().reason,
        ErrorReason::Internal
    );

    assert_eq!(host.view(seat, &id).await.unwrap(), before);
    let r#move = Some(Move::Flip(Slot::new(0)).into());
    let request = proto::SubmitMoveRequest {
        match_id: id,
        request_id: "1".into(),
        decision_id: 1,
        r#move,
        ..Default::default()
    };
    assert_eq!(host.submit(seat, request).await.unwrap().seq, before.view.unwrap().seq + 1);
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
