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
    // The first events hold the nonces, without which the later deals would change.
    replay.run_to(seq.max(log.lobby_len() as u32))?;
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
    if fork.is_over() {
        return Err(ForkError::Request(format!(
            "nobody has a decision left after event {seq}; fork from an earlier event"
        )));
    }
    fork.header.fork = Some(proto::ForkOrigin {
        match_id: log.header.match_id.clone(),
        seq: fork.events.len() as u32,
        redealt_for: redeal_for,
    });
    fork.set_format();
    Ok(fork)
}

/// The first events under a header that takes all their shuffles as inherited. Kinds that this
/// release does not know are left out, as it cannot tell what they give away.
fn beginning(log: &Log, seq: u32) -> Log {
    let (lineup, (lobby, play)) =
        (log.first_lineup(), log.events[..seq as usize].split_at(log.lobby_len()));
    let mut lobby = lobby.to_vec();
    if !lobby.iter().all(|event| matches!(event.kind, Some(Kind::Joined(_)))) {
        // Of those who came and went before the deal, only the nonces that count are kept.
        let joined = |(seat, nonce): (u32, &Vec<u8>)| {
            let name = lineup.players()[seat as usize].name.clone();
            let kind = Kind::Joined(proto::Joined { seat: Some(seat), name, nonce: nonce.clone() });
            proto::Event { kind: Some(kind), ..Default::default() }
        };
        lobby = (0..).zip(lineup.nonces()).filter(|it| !it.1.is_empty()).map(joined).collect();
    }
    let known = lobby.iter().chain(play).filter(|event| event.kind.is_some());
    let events: Vec<_> =
        known.zip(1..).map(|(event, seq)| proto::Event { seq, ..event.clone() }).collect();
    let practice = log.header.practice.clone().unwrap_or_default();
    let header = proto::LogHeader {
        format: 1,
        rules: log.header.rules.clone(),
        players: lineup.players().into(),
        commitment: log.header.commitment.clone(),
        seed: log.header.seed.clone(),
        practice: Some(proto::Practice { dealer: lineup.dealer(), ..practice }),
        fork: Some(proto::ForkOrigin { seq: events.len() as u32, ..Default::default() }),
        ..Default::default()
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
    let (mut game, mut chance) = (replay.game().clone(), setup.table(&fork.first_lineup())?.1);
    MatchLoop::new(&mut game, &mut chance, fork.recorder(&setup.seed)).advance();
    Ok(())
}
