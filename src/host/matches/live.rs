//! One match in memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use parking_lot::Mutex;
use prost::Message;
use tokio_util::task::AbortOnDropHandle;

use super::history::{self, History};
use super::occupants::Occupant;
use super::packed::unpack;
use super::record::{CommitRecord, MatchConfig, unframe};
use super::snapshot::Snapshot;
use super::waiters::Waiters;
use crate::game::Seed;
use crate::host::auth::{Auth, Tokens};
use crate::host::error::Result;
use crate::host::games::is_large;
use crate::host::limits::REFUSED;
use crate::log::{Log, Setup};
use crate::proto::{self, event::Kind};
use crate::rules::{Rules, Seat};
use crate::scheduler::{CallerId, Job, Permit, Tenant};
use crate::store::{Digest, MatchId};
use crate::wire::{self, Malformed};

/// A match with more bytes of records is long. Eighteen holes at six seats take about half this.
pub(super) const LONG_HISTORY: usize = 256 << 10;

/// A larger config has stacked decks, which are copied for every move.
const LARGE_CONFIG: usize = 4 << 10;

/// Records are copied out of a match about this many bytes at a time, so that its lock is brief.
const PIECE: usize = 16 << 10;

/// The memory that a match takes besides its config, rules and history.
const FIXED_SIZE: usize = 3 << 10;

/// The memory that a note of a seat's former occupant takes.
const FORMER_SIZE: usize = 192;

/// The bytes of memory that a message takes once decoded, for each byte of its encoding.
pub(in crate::host) const DECODED: usize = 12;

pub(in crate::host) struct LiveMatch {
    pub id: MatchId,
    pub seed: Seed,
    pub listed: bool,
    pub for_arena: bool,
    pub ephemeral: bool,
    pub practice: bool,
    /// Whom the server's own work on it, and its memory, are charged to.
    pub tenant: Tenant,
    pub owner: Option<Digest>,
    pub host_token: Option<Digest>,
    pub spectator_token: Option<Digest>,
    /// Held by whoever is changing the match, across the write to the store. It is fair.
    pub write_lock: tokio::sync::Mutex<()>,
    /// What has been committed. It is never held across a wait.
    pub state: Mutex<LiveState>,
    /// Those who wait for a change. A crowd of spectators does not stand ahead of the players.
    pub players: Arc<Waiters>,
    pub spectators: Arc<Waiters>,
    /// The config, encoded and without its rules, since it is seldom read.
    config: Box<[u8]>,
    signed_tokens: bool,
    /// The memory that it takes besides its history.
    base_size: usize,
    large: AtomicBool,
    attended: AtomicBool,
    /// The snapshot's, for those who must not wait for the lock.
    seq: AtomicU32,
    /// Another server has deleted it, perhaps before this one had read its end.
    deleted: AtomicBool,
}

pub(in crate::host) struct LiveState {
    pub snapshot: Box<Snapshot>,
    pub history: History,
    /// Counts the match's memory against its account.
    pub memory: Permit,
    /// The refused moves of pending decisions. They reach the log with the move that follows.
    pub refused: Vec<(u32, proto::Remarks)>,
    /// The store may have more than this does.
    pub in_doubt: bool,
    /// A slow bot is thinking.
    pub thinking: bool,
    /// The service time for which a timer is set, and its task, which ends with the match.
    pub timer: Option<(i64, AbortOnDropHandle<()>)>,
    /// The service time of its last use.
    pub used: i64,
}

impl LiveMatch {
    pub fn new(
        id: MatchId,
        mut config: MatchConfig,
        rules: Arc<Rules>,
        ephemeral: bool,
        memory: Permit,
    ) -> Result<LiveMatch, Malformed> {
        let large_rules = is_large(&rules);
        let setup = Setup::with_rules(&config.header, rules)?;
        let rules_size = config.header.rules.take().map_or(0, |rules| rules.encoded_len());
        let encoded: Box<[u8]> = config.encode_to_vec().into();
        let tenant = memory.tenant();
        let seed = setup.seed;
        let (snapshot, history) = (Box::new(Snapshot::new(&config, setup)?), History::default());
        let state = LiveState {
            snapshot,
            history,
            memory,
            refused: Vec::new(),
            in_doubt: false,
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
            players: Arc::default(),
            spectators: Arc::default(),
            practice: config.header.practice.is_some(),
            tenant,
            signed_tokens: config.signed_tokens,
            base_size: FIXED_SIZE + 2 * encoded.len() + 4 * rules_size,
            large: (large_rules || encoded.len() > LARGE_CONFIG).into(),
            attended: true.into(),
            seq: 0.into(),
            deleted: false.into(),
            config: encoded,
        })
    }

    /// The config, without its rules.
    pub fn config(&self) -> MatchConfig {
        // These bytes are this process's own encoding.
        MatchConfig::decode(&*self.config).unwrap_or_default()
    }

    pub fn tokens<'a>(&self, auth: &'a Auth) -> Tokens<'a> {
        auth.secret.tokens(self.id, self.owner, self.signed_tokens)
    }

    /// Whether its rules, config or history are large.
    pub fn is_large(&self) -> bool {
        self.large.load(Ordering::Relaxed)
    }

    /// Whether all work on it belongs on the scheduler: it is large, or has only built-in bots,
    /// which play there. The threads that make moves never wait for the lock of such a match.
    pub fn is_heavy(&self) -> bool {
        self.is_large() || !self.attended.load(Ordering::Relaxed)
    }

    /// Whose turn the server's work on it takes. A match that somebody plays in has turns of its
    /// own, and neither it nor the key's calls queue behind the account's matches among bots.
    pub fn job_tenant(&self) -> Tenant {
        let caller = match self.tenant.caller {
            _ if self.attended.load(Ordering::Relaxed) => CallerId::token(&self.id.0),
            CallerId::Owner => CallerId::Background,
            caller => caller,
        };
        Tenant { caller, ..self.tenant }
    }

    /// The number of its last event.
    pub fn seq(&self) -> u32 {
        self.seq.load(Ordering::SeqCst)
    }

    pub fn is_deleted(&self) -> bool {
        self.deleted.load(Ordering::SeqCst)
    }

    pub fn mark_deleted(&self) {
        self.deleted.store(true, Ordering::SeqCst);
    }

    /// The memory that it takes.
    pub fn size(&self, state: &LiveState) -> usize {
        self.base_size + state.history.size() + FORMER_SIZE * state.snapshot.roster.former.len()
    }

    /// Applies stored records, skipping those that it has. Says whether any was new. If one
    /// is damaged, those before it stay.
    pub fn apply_stored(
        &self,
        state: &mut LiveState,
        bytes: &[u8],
        _: &Job<'_>,
    ) -> Result<bool, Malformed> {
        let (seq, bytes) = (state.snapshot.seq, unpack(bytes)?);
        let mut bytes = &*bytes;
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
        self.seq.store(state.snapshot.seq, Ordering::SeqCst);
        state.memory.set(self.size(state));
        self.large.fetch_or(state.history.bytes().len() > LONG_HISTORY, Ordering::Relaxed);
        self.attended.store(state.snapshot.is_attended(), Ordering::Relaxed);
        if let Some(Kind::SeatChanged(changed)) = &record.events[0].kind {
            // One player's refused moves must not be put down to the next.
            let game = &state.snapshot.game;
            state
                .refused
                .retain(|&(id, _)| game.seat_of_decision(id).map(u32::from) != changed.seat);
        }
    }

    /// The snapshot just after an earlier record.
    pub fn snapshot_at(&self, seq: u32, job: &Job<'_>) -> Result<Snapshot> {
        let (config, setup) = self.start(&self.state.lock())?;
        let mut snapshot = Snapshot::new(&config, setup)?;
        while snapshot.seq < seq {
            job.check()?;
            let piece = self.state.lock().history.copy_records(snapshot.seq, PIECE);
            for record in history::records(&piece) {
                if snapshot.seq < seq {
                    snapshot.fold(&record)?;
                }
            }
        }
        Ok(snapshot)
    }

    fn start(&self, state: &LiveState) -> Result<(MatchConfig, Setup), Malformed> {
        let config = self.config();
        let setup = Setup::with_rules(&config.header, state.snapshot.game.rules().clone())?;
        Ok((config, setup))
    }

    /// The header of its log.
    pub fn header(&self, _: &Job<'_>) -> proto::LogHeader {
        let (rules, format) = {
            let snapshot = &self.state.lock().snapshot;
            (snapshot.game.rules().clone(), snapshot.roster.lineup.format())
        };
        let rules = wire::rules_to_proto(&rules);
        let format = format.max(crate::log::format_for(Some(&rules)));
        proto::LogHeader { format, rules: Some(rules), ..self.config().header }
    }

    /// The events of the next few records after one that ends at `seq`, hidden cards and all.
    pub fn events_after(&self, seq: u32, job: &Job<'_>) -> Result<Vec<proto::Event>> {
        job.check()?;
        let piece = self.state.lock().history.copy_records(seq, PIECE);
        Ok(history::records(&piece).flat_map(|record| record.events).collect())
    }

    /// The whole log, hidden cards and all. Its memory is added to the permit.
    pub fn log(&self, memory: &mut Permit, job: &Job<'_>) -> Result<Log> {
        let (last, bytes) = {
            let state = self.state.lock();
            (state.snapshot.seq, state.history.bytes().len())
        };
        memory.reserve(DECODED * (bytes + self.config.len()))?;
        let mut log = Log { header: self.header(job), events: Vec::with_capacity(last as usize) };
        while log.events.len() < last as usize {
            log.events.extend(self.events_after(log.events.len() as u32, job)?);
        }
        Ok(log)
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
        if remarks.refused.len() < REFUSED {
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

    /// The remote bots that have lost a seat, and may not have been told.
    pub fn former_remote_bots(&self) -> impl Iterator<Item = &Arc<str>> {
        self.snapshot.roster.former.iter().filter(|it| it.is_remote).map(|it| &it.name)
    }
}
