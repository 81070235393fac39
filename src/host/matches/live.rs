//! One match in memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use prost::Message;
use tokio::sync::Notify;

use super::history::{self, History};
use super::record::{CommitRecord, MatchConfig, unframe};
use super::snapshot::{Occupant, Snapshot};
use crate::game::Seed;
use crate::host::error::Result;
use crate::log::{Log, Setup};
use crate::proto::{self, MatchState, event::Kind};
use crate::rules::{Rules, Seat};
use crate::store::{Digest, MatchId, Summary};
use crate::wire::{self, Malformed};

/// The most refused moves that the log keeps for one decision.
const MAX_REFUSED: usize = 4;

pub(in crate::host) struct LiveMatch {
    pub id: MatchId,
    pub seed: Seed,
    pub listed: bool,
    pub for_arena: bool,
    pub ephemeral: bool,
    pub owner: Option<Digest>,
    pub host_token: Option<Digest>,
    pub spectator_token: Option<Digest>,
    /// Held by whoever is changing the match, across the write to the store. It is fair.
    pub write_lock: tokio::sync::Mutex<()>,
    /// What has been committed. It is never held across a wait.
    pub state: Mutex<LiveState>,
    pub changed: Notify,
    /// The config, encoded and without its rules, since it is seldom read.
    config: Box<[u8]>,
}

pub(in crate::host) struct LiveState {
    pub snapshot: Box<Snapshot>,
    pub history: History,
    /// The refused moves of pending decisions. They reach the log with the move that follows.
    pub refused: Vec<(u32, proto::Remarks)>,
    /// The store may have more than this does.
    pub in_doubt: bool,
    /// Another server has deleted it, perhaps before this one had read its end.
    pub deleted: bool,
    /// A slow bot is thinking.
    pub thinking: bool,
    /// The earliest service time for which a timer is set.
    pub timer: Option<i64>,
    /// The service time of its last use.
    pub used: i64,
}

impl LiveMatch {
    pub fn new(
        id: MatchId,
        mut config: MatchConfig,
        rules: Arc<Rules>,
        ephemeral: bool,
    ) -> Result<LiveMatch, Malformed> {
        let setup = Setup::with_rules(&config.header, rules)?;
        config.header.rules = None;
        let seed = setup.seed;
        let (snapshot, history) = (Box::new(Snapshot::new(&config, setup)), History::default());
        let state = LiveState {
            snapshot,
            history,
            refused: Vec::new(),
            in_doubt: false,
            deleted: false,
            thinking: false,
            timer: None,
            used: config.at,
        };
        Ok(LiveMatch {
            id,
            seed,
            listed: config.listed,
            for_arena: config.for_arena,
            ephemeral,
            owner: Digest::from_slice(&config.owner),
            host_token: Digest::from_slice(&config.host_token),
            spectator_token: Digest::from_slice(&config.spectator_token),
            write_lock: tokio::sync::Mutex::new(()),
            state: Mutex::new(state),
            changed: Notify::new(),
            config: config.encode_to_vec().into(),
        })
    }

    /// The config, without its rules.
    pub fn config(&self) -> MatchConfig {
        // These bytes are this process's own encoding.
        MatchConfig::decode(&*self.config).unwrap_or_default()
    }

    pub fn is_practice(&self) -> bool {
        self.config().header.practice.is_some()
    }

    /// Applies stored records, skipping those that it has. Says whether any was new. If one
    /// is damaged, those before it stay.
    pub fn apply_stored(&self, state: &mut LiveState, mut bytes: &[u8]) -> Result<bool, Malformed> {
        let seq = state.snapshot.seq;
        while !bytes.is_empty() {
            let start = bytes;
            let record: CommitRecord = unframe(&mut bytes)?;
            if record.events.last().is_some_and(|last| last.seq > state.snapshot.seq) {
                let mut snapshot = state.snapshot.clone();
                let unfit = |_| {
                    Malformed(format!(
                        "what follows event {} cannot happen there",
                        state.snapshot.seq
                    ))
                };
                catch_unwind(AssertUnwindSafe(|| snapshot.fold(&record))).map_err(unfit)??;
                self.install(state, snapshot, &record, &start[..start.len() - bytes.len()]);
            }
        }
        Ok(state.snapshot.seq > seq)
    }

    /// Makes a committed record, and the snapshot after it, the match's state.
    pub fn install(
        &self,
        state: &mut LiveState,
        snapshot: Box<Snapshot>,
        record: &CommitRecord,
        framed: &[u8],
    ) {
        let is_pending = |id| {
            snapshot.game.seat_of_decision(id).and_then(|seat| snapshot.decision_id(seat))
                == Some(id)
        };
        state.refused.retain(|&(id, _)| is_pending(id));
        state.snapshot = snapshot;
        state.history.push(record, framed);
        if matches!(record.events[0].kind, Some(Kind::Joined(_))) {
            state.snapshot.chance = self.start(state).map_or_else(
                |_| state.snapshot.chance.clone(),
                |(_, setup)| setup.chance(state.history.events(0)),
            );
        }
    }

    /// The snapshot just after an earlier record.
    pub fn snapshot_at(&self, state: &LiveState, seq: u32) -> Result<Snapshot> {
        let (config, setup) = self.start(state)?;
        let mut snapshot = Snapshot::new(&config, setup);
        let mut records = state.history.records(0);
        while snapshot.seq < seq
            && let Some(record) = records.next()
        {
            snapshot.fold(&record)?;
        }
        Ok(snapshot)
    }

    fn start(&self, state: &LiveState) -> Result<(MatchConfig, Setup), Malformed> {
        let config = self.config();
        let setup = Setup::with_rules(&config.header, state.snapshot.game.rules().clone())?;
        Ok((config, setup))
    }

    /// The whole log, hidden cards and all.
    pub fn log(&self) -> Log {
        let state = self.state.lock();
        let (rules, bytes) = (state.snapshot.game.rules().clone(), state.history.bytes().to_vec());
        drop(state);
        let header =
            proto::LogHeader { rules: Some(wire::rules_to_proto(&rules)), ..self.config().header };
        Log { header, events: history::records(&bytes).flat_map(|record| record.events).collect() }
    }

    /// The match as a list shows it. `last` is its last event.
    pub fn describe(&self, snapshot: &Snapshot, last: Option<&proto::Event>) -> proto::Match {
        let (header, spec) = (self.config().header, snapshot.game.rules().spec());
        let player = |(seat, player): (Seat, &proto::Player)| proto::Player {
            kind: player.kind,
            name: snapshot.player(seat).name.to_string(),
            awaited: snapshot.state() == MatchState::Waiting && snapshot.awaited.contains(seat),
        };
        let (winners, totals) = match last.and_then(|event| event.kind.as_ref()) {
            Some(Kind::MatchEnded(end)) => (end.winners.clone(), end.totals.clone()),
            _ => Default::default(),
        };
        proto::Match {
            match_id: header.match_id,
            rules: Some(proto::Rules {
                name: spec.name.clone(),
                title: spec.title.clone(),
                ..Default::default()
            }),
            players: snapshot.game.seats().iter().zip(&header.players).map(player).collect(),
            state: snapshot.state().into(),
            practice: header.practice.is_some(),
            listed: self.listed,
            ephemeral: self.ephemeral,
            clock: header.clock,
            commitment: header.commitment,
            create_time: header.create_time,
            winners,
            totals,
        }
    }

    pub fn summary(&self, snapshot: &Snapshot, last: Option<&proto::Event>) -> Summary {
        Summary { state: snapshot.state(), encoded: self.describe(snapshot, last).encode_to_vec() }
    }
}

impl LiveState {
    /// Keeps a refused move for the log. Gives the number refused for its decision so far.
    pub fn note_refused(&mut self, decision_id: u32, refused: proto::RefusedMove) -> u32 {
        let index = self.refused.iter().position(|(id, _)| *id == decision_id);
        let index = index.unwrap_or_else(|| {
            self.refused.push((decision_id, proto::Remarks::default()));
            self.refused.len() - 1
        });
        let remarks = &mut self.refused[index].1;
        if remarks.refused.len() < MAX_REFUSED {
            remarks.refused.push(refused);
        }
        remarks.refused_count = remarks.refused_count.saturating_add(1);
        remarks.refused_count
    }

    /// The refused moves of a seat's pending decision.
    pub fn remarks(&self, seat: Seat) -> proto::Remarks {
        let id = self.snapshot.game.decision_id(seat);
        self.refused
            .iter()
            .find(|refused| refused.0 == id)
            .map(|refused| refused.1.clone())
            .unwrap_or_default()
    }

    pub fn remote_bots(&self) -> impl Iterator<Item = &Arc<str>> {
        self.snapshot
            .players
            .iter()
            .filter(|player| player.occupant == Occupant::Remote)
            .map(|player| &player.name)
    }
}
