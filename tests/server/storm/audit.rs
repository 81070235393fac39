//! Holds what the clients were told against what the store kept.

use std::collections::HashMap;

use backnine::proto::{self, EndReason, Event, SeenEvent};

use super::players::Told;
use super::remote;
use crate::calls::*;
use crate::rig::{Server, command};

/// Gives the number of events in all the logs.
pub async fn check(
    server: &Server,
    played: &[Told],
    heard_by_bot: &HashMap<String, Vec<SeenEvent>>,
) -> usize {
    let (mut verify, mut events) = (command(&["replay", "--verify"]), 0);
    for told in played {
        let file = server.export("", &told.id).await;
        let log: Vec<Event> =
            file.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
        check_moves(told, &log);
        for viewer in &told.viewers {
            assert!(viewer.seen.iter().map(|event| event.seq as usize).eq(1..=log.len()), "a gap");
            let reason = ending(&viewer.seen).reason();
            assert!(
                reason == EndReason::Completed || (told.timed && reason == EndReason::Walkover)
            );
            assert_eq!(viewer.seen, server.play_out(&viewer.token, &told.id).await);
            check_events(&viewer.seen, &log);
        }
        check_events(heard_by_bot.get(&told.id).map_or(&[], Vec::as_slice), &log);
        events += log.len();
        let path = server.path(&format!("{}.jsonl", told.id));
        std::fs::write(&path, file).unwrap();
        verify.arg(path);
    }
    let verified = verify.output().unwrap();
    assert!(verified.status.success(), "{}", String::from_utf8_lossy(&verified.stderr));
    let checked = command(&["check", "--store", &server.store]).output().unwrap();
    assert!(checked.status.success(), "{checked:?}");
    let listed = server.list("", proto::ListMatchesRequest::default()).await.unwrap();
    assert_eq!(listed.len(), played.len(), "a repeated create made another match");
    events
}

/// Every acknowledged move is in the log once, where its answer said; and no other move is.
fn check_moves(told: &Told, log: &[Event]) {
    let mut places = HashMap::new();
    for event in log {
        if let Some(remarks) = event.remarks.as_ref().filter(|remarks| !remarks.note.is_empty()) {
            assert_eq!(places.insert(&remarks.note, event.seq), None, "{event:?} is there twice");
        }
    }
    for viewer in &told.viewers {
        for (note, answer) in &viewer.acknowledged {
            let seq = places.remove(note).unwrap_or_else(|| panic!("{answer:?} was lost"));
            let range = answer.events[0].seq as usize - 1..answer.seq as usize;
            assert!(range.contains(&(seq as usize - 1)), "{answer:?} is at event {seq}");
            assert_eq!(answer.events, viewer.seen[range]);
        }
    }
    places.retain(|note, _| !note.starts_with(remote::NAME));
    assert!(places.is_empty(), "moves that were refused are in the log: {places:?}");
}

/// A seen event lacks some cards, but its kind and its time to the millisecond tell it apart.
fn check_events(seen: &[SeenEvent], log: &[Event]) {
    let keys = |event: serde_json::Value| -> Vec<String> {
        event.as_object().unwrap().keys().filter(|&key| key != "remarks").cloned().collect()
    };
    for seen in seen {
        let event = &log[seen.seq as usize - 1];
        assert_eq!(
            (seen.seq, seen.time, keys(serde_json::to_value(seen).unwrap())),
            (event.seq, event.time, keys(serde_json::to_value(event).unwrap()))
        );
    }
}
