//! One match in memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;
use prost::Message;
use tokio::sync::Notify;

use super::Result;
use super::history::History;
use super::position::{Occupant, Position};
use super::record::{Charter, Record, unframe};
use crate::game::Seed;
use crate::log::Setup;
use crate::proto::{self, MatchState, event::Kind};
use crate::rules::{Rules, Seat};
use crate::store::{Digest, MatchId, Summary};
use crate::wire::Malformed;

pub(super) struct Table {
    pub id: MatchId,
    pub seed: Seed,
    pub listed: bool,
    pub sealed: bool,
    pub ephemeral: bool,
    pub owner: Option<Digest>,
    pub host_token: Option<Digest>,
    pub spectator_token: Option<Digest>,
    /// Whoever holds this is the only one changing the match. It is taken in order of asking.
    pub mailbox: tokio::sync::Mutex<()>,
    /// What has been committed. It is never held across a wait.
    pub state: Mutex<State>,
    pub changed: Notify,
    /// The charter, encoded and without its rules, since it is seldom read.
    charter: Box<[u8]>,
}

pub(super) struct State {
    pub position: Box<Position>,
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
    pub alarm: Option<i64>,
    /// The service time of its last use.
    pub used: i64,
}

impl Table {
    pub fn new(
        id: MatchId,
        mut charter: Charter,
        rules: Arc<Rules>,
        ephemeral: bool,
    ) -> std::result::Result<Table, Malformed> {
        let setup = Setup::with_rules(&charter.header, rules)?;
        charter.header.rules = None;
        let seed = setup.seed;
        let (position, history) = (Box::new(Position::new(&charter, setup)), History::default());
        let state = State {
            position,
            history,
            refused: Vec::new(),
            in_doubt: false,
            deleted: false,
            thinking: false,
            alarm: None,
            used: charter.at,
        };
        Ok(Table {
            id,
            seed,
            listed: charter.listed,
            sealed: charter.sealed,
            ephemeral,
            owner: Digest::from_slice(&charter.owner),
            host_token: Digest::from_slice(&charter.host_token),
            spectator_token: Digest::from_slice(&charter.spectator_token),
            mailbox: tokio::sync::Mutex::new(()),
            state: Mutex::new(state),
            changed: Notify::new(),
            charter: charter.encode_to_vec().into(),
        })
    }

    /// The charter, without its rules.
    pub fn charter(&self) -> Charter {
        // These bytes are this process's own encoding.
        Charter::decode(&*self.charter).unwrap_or_default()
    }

    pub fn is_practice(&self) -> bool {
        self.charter().header.practice.is_some()
    }

    /// Takes in stored records, passing over those that it has. Says whether any was new. If one
    /// is damaged, those before it stay.
    pub fn absorb(
        &self,
        state: &mut State,
        mut bytes: &[u8],
    ) -> std::result::Result<bool, Malformed> {
        let seq = state.position.seq;
        while !bytes.is_empty() {
            let start = bytes;
            let record: Record = unframe(&mut bytes)?;
            if record.events.last().is_some_and(|last| last.seq > state.position.seq) {
                let mut position = state.position.clone();
                let unfit = |_| {
                    Malformed(format!(
                        "what follows event {} cannot happen there",
                        state.position.seq
                    ))
                };
                catch_unwind(AssertUnwindSafe(|| position.fold(&record))).map_err(unfit)??;
                self.install(state, position, &record, &start[..start.len() - bytes.len()]);
            }
        }
        Ok(state.position.seq > seq)
    }

    /// Makes a committed record, and the position after it, the match's state.
    pub fn install(
        &self,
        state: &mut State,
        position: Box<Position>,
        record: &Record,
        framed: &[u8],
    ) {
        let is_pending = |id| {
            position.game.seat_of_decision(id).and_then(|seat| position.decision_id(seat))
                == Some(id)
        };
        state.refused.retain(|&(id, _)| is_pending(id));
        state.position = position;
        state.history.push(record, framed);
        if matches!(record.events[0].kind, Some(Kind::Joined(_))) {
            state.position.chance = self.start(state).map_or_else(
                |_| state.position.chance.clone(),
                |(_, setup)| setup.chance(state.history.events(0)),
            );
        }
    }

    /// The position just after an earlier record.
    pub fn position_at(&self, state: &State, seq: u32) -> Result<Position> {
        let (charter, setup) = self.start(state)?;
        let mut position = Position::new(&charter, setup);
        let mut records = state.history.records(0);
        while position.seq < seq
            && let Some(record) = records.next()
        {
            position.fold(&record)?;
        }
        Ok(position)
    }

    fn start(&self, state: &State) -> std::result::Result<(Charter, Setup), Malformed> {
        let charter = self.charter();
        let setup = Setup::with_rules(&charter.header, state.position.game.rules().clone())?;
        Ok((charter, setup))
    }

    /// The match as a list shows it. `last` is its last event.
    pub fn describe(&self, position: &Position, last: Option<&proto::Event>) -> proto::Match {
        let (header, spec) = (self.charter().header, position.game.rules().spec());
        let player = |(seat, player): (Seat, &proto::Player)| proto::Player {
            kind: player.kind,
            name: position.player(seat).name.to_string(),
            awaited: position.state() == MatchState::Waiting && position.awaited.contains(seat),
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
            players: position.game.seats().iter().zip(&header.players).map(player).collect(),
            state: position.state().into(),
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

    pub fn summary(&self, position: &Position, last: Option<&proto::Event>) -> Summary {
        Summary { state: position.state(), encoded: self.describe(position, last).encode_to_vec() }
    }
}

impl State {
    /// What a seat has tried in vain for its pending decision.
    pub fn remarks(&self, seat: Seat) -> proto::Remarks {
        let id = self.position.game.decision_id(seat);
        self.refused
            .iter()
            .find(|refused| refused.0 == id)
            .map(|refused| refused.1.clone())
            .unwrap_or_default()
    }

    pub fn remote_bots(&self) -> impl Iterator<Item = &Arc<str>> {
        self.position
            .players
            .iter()
            .filter(|player| player.occupant == Occupant::Remote)
            .map(|player| &player.name)
    }
}
