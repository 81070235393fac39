//! Starting a new match from an event of a log.

use super::derive::Cause;
use super::{Log, Mismatch, Replay, Setup, redeal};
use crate::game::Seed;
use crate::play::MatchLoop;
use crate::proto::{self, event::Kind};
use crate::wire::{self, Malformed};

/// Why there is no fork.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ForkError {
    #[error("the log does not verify: {0}")]
    Log(#[from] Mismatch),
    #[error("{0}")]
    Request(String),
}

impl From<Malformed> for ForkError {
    fn from(error: Malformed) -> ForkError {
        ForkError::Request(error.0)
    }
}

/// The log of a practice match that shares events up to `seq`, and stands at its next decision.
///
/// With `redeal_for`, all that this seat had not seen follows from `seed`, as do later holes.
/// Without, `seed` is not used. The header keeps the old players, and has no id, clock or time.
pub(crate) fn fork(
    log: &Log,
    seq: u32,
    redeal_for: Option<u32>,
    seed: Seed,
) -> Result<Log, ForkError> {
    let last = log.events.len() as u32;
    if seq > last {
        return Err(ForkError::Request(format!("there is no event {seq}; the log has {last}")));
    }
    let mut replay = Replay::seeded(log)?;
    // The first joins hold the nonces, without which the later deals would change.
    replay.run_to(seq.max(log.joins() as u32))?;
    let mut kept = replay.seq();
    let mut fork = match redeal_for {
        Some(seat) => {
            let seat = wire::seat_from_proto(replay.game(), Some(seat))?;
            redeal::redeal(&beginning(log, kept), seat, &seed)?
        }
        None => {
            while replay.game().deciding().is_empty()
                && replay.step()?.is_some_and(|step| step.cause == Cause::Due)
            {
                kept += 1;
            }
            let mut fork = beginning(log, kept);
            keep_inherited_deals(log, kept, &mut fork.header);
            fork
        }
    };
    append_due(&mut fork)?;
    if fork.events.last().is_some_and(|event| matches!(event.kind, Some(Kind::MatchEnded(_)))) {
        return Err(ForkError::Request(format!(
            "nobody has a decision left after event {seq}; fork from an earlier event"
        )));
    }
    fork.header.fork = Some(proto::ForkOrigin {
        match_id: log.header.match_id.clone(),
        seq: fork.events.len() as u32,
        redealt_for: redeal_for,
    });
    Ok(fork)
}

/// The first events under a header that takes all their shuffles as inherited. Kinds that this
/// release does not know are left out, as it cannot tell what they give away.
fn beginning(log: &Log, seq: u32) -> Log {
    let known = log.events[..seq as usize].iter().filter(|event| event.kind.is_some());
    let events = known.zip(1..).map(|(event, seq)| proto::Event { seq, ..event.clone() }).collect();
    let header = proto::LogHeader {
        match_id: String::new(),
        practice: Some(log.header.practice.clone().unwrap_or_default()),
        clock: None,
        create_time: None,
        fork: Some(proto::ForkOrigin { seq, ..Default::default() }),
        ..log.header.clone()
    };
    Log { header, events }
}

/// In a fork of a fork, later deals that the parent inherited do not follow from the seed, so they
/// stay as stacked decks.
fn keep_inherited_deals(parent: &Log, kept: u32, header: &mut proto::LogHeader) {
    let Ok(mut replay) = Replay::seeded(parent) else { return };
    let decks = &mut header.practice.get_or_insert_default().decks;
    while replay.seq() < parent.inherited() {
        let Ok(Some(step)) = replay.step() else { break };
        if let Some(Kind::Dealt(deal)) = &step.record.kind
            && step.record.seq > kept
        {
            let hole = deal.hole as usize;
            decks.resize(decks.len().max(hole), proto::StackedDeck::default());
            decks[hole - 1].cards.clone_from(&deal.cards);
        }
    }
}

/// Adds the events that are due.
fn append_due(fork: &mut Log) -> Result<(), ForkError> {
    let setup = Setup::new(&fork.header)?;
    let mut replay = Replay::new(fork)?;
    replay.run_to(u32::MAX)?;
    let (mut game, mut chance) = (replay.game().clone(), setup.chance(&fork.events));
    MatchLoop::new(&mut game, &mut chance, fork.recorder(&setup.seed)).advance();
    Ok(())
}
