//! Where a match stands: the game, who sits where, and their clocks. It follows from the config
//! and the records alone, so a restart or another server arrives at the same one.

use std::sync::Arc;

use super::record::{CommitRecord, MatchConfig};
use crate::bots::BotName;
use crate::game::{Match, Seeded, Viewer};
use crate::log::Setup;
use crate::proto::{self, MatchState, PlayerKind, event::Kind};
use crate::rules::{Seat, Seats};
use crate::store::Digest;
use crate::wire::{self, Malformed};

const DEFAULT_MAX_TIMEOUTS: u32 = 3;

#[derive(Clone)]
pub(in crate::host) struct Snapshot {
    pub game: Match,
    pub chance: Seeded,
    pub seq: u32,
    pub players: Box<[SeatState]>,
    /// The seats that must join before play begins.
    pub awaited: Seats,
    pub clock: Option<proto::Clock>,
    /// Events up to this one are another match's, and say nothing of these players.
    inherited: u32,
    /// The service time of the last record.
    at: i64,
    abandon_after_ms: i64,
}

#[derive(Clone)]
pub(in crate::host) struct SeatState {
    pub occupant: Occupant,
    pub name: Arc<str>,
    /// The hash of its token, or of a remote bot's key.
    pub secret: Option<Digest>,
    pub joined: bool,
    /// The last event before its latest move.
    pub moved_after: u32,
    timeouts: u32,
    bank_used: u32,
    /// Its latest decision, and the service time at which that began.
    deciding: (u32, i64),
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::host) enum Occupant {
    Reserved,
    Open,
    BuiltIn(BotName),
    Remote,
}

impl Snapshot {
    pub fn new(config: &MatchConfig, setup: Setup) -> Snapshot {
        let player = |(index, player): (usize, &proto::Player)| {
            let secret =
                config.seat_secrets.get(index).and_then(|secret| Digest::from_slice(secret));
            let occupant = match (player.kind(), secret) {
                (PlayerKind::Open, _) => Occupant::Open,
                (PlayerKind::Bot, Some(_)) => Occupant::Remote,
                // An imported log can name any bot, and is over before that matters.
                (PlayerKind::Bot, None) => {
                    Occupant::BuiltIn(player.name.parse().unwrap_or(BotName::Greedy))
                }
                (PlayerKind::Reserved | PlayerKind::Unspecified, _) => Occupant::Reserved,
            };
            let name = player.name.as_str().into();
            SeatState {
                occupant,
                name,
                secret,
                joined: false,
                moved_after: 0,
                timeouts: 0,
                bank_used: 0,
                deciding: (0, 0),
            }
        };
        let players: Box<[SeatState]> =
            config.header.players.iter().enumerate().map(player).collect();
        let is_awaited = |seat: &Seat| match players[seat.index()].occupant {
            Occupant::Open => true,
            Occupant::Reserved | Occupant::Remote => config.await_nonces,
            Occupant::BuiltIn(_) => false,
        };
        Snapshot {
            chance: setup.chance(std::iter::empty::<proto::Event>()),
            seq: 0,
            awaited: setup.game.seats().iter().filter(is_awaited).collect(),
            game: setup.game,
            players,
            clock: config.header.clock,
            inherited: config.header.fork.as_ref().map_or(0, |fork| fork.seq),
            at: config.at,
            abandon_after_ms: config.abandon_after_ms,
        }
    }

    /// Applies a stored record.
    pub fn fold(&mut self, record: &CommitRecord) -> Result<(), Malformed> {
        for (event, due) in record.events.iter().zip(self.seq + 1..) {
            if event.seq != due {
                return Err(Malformed(format!(
                    "event {} stands where event {due} belongs",
                    event.seq
                )));
            }
            match (wire::event_from_proto(&self.game, event)?, &event.kind) {
                (Some(event), _) => self.game.apply(&event),
                (None, Some(Kind::Joined(joined))) => {
                    wire::seat_from_proto(&self.game, joined.seat)?;
                }
                (None, _) => {}
            }
        }
        self.track(record);
        Ok(())
    }

    /// Updates the seats and clocks for a record whose events the game has already applied.
    pub fn track(&mut self, record: &CommitRecord) {
        let inherited = self.inherited;
        for event in record.events.iter().filter(|event| event.seq > inherited) {
            if let Some(Kind::Joined(joined)) = &event.kind {
                let player = &mut self.players[joined.seat() as usize];
                (player.name, player.joined) = (joined.name.as_str().into(), true);
                player.secret = Digest::from_slice(&record.token).or(player.secret);
                self.awaited -= Seats::only(Seat::new(joined.seat() as usize));
            } else if let (Some(seat), Some(remarks)) = (wire::mover(event), &event.remarks) {
                let player = &mut self.players[seat as usize];
                let allowed = self.clock.map_or(u32::MAX, |clock| clock.decision_ms);
                player.bank_used =
                    player.bank_used.saturating_add(remarks.elapsed_ms.saturating_sub(allowed));
                player.timeouts += u32::from(event.timed_out);
                player.moved_after = self.seq;
            }
        }
        (self.seq, self.at) = (record.events.last().map_or(self.seq, |event| event.seq), record.at);
        for seat in self.deciding().iter() {
            let (id, player) = (self.game.decision_id(seat), &mut self.players[seat.index()]);
            if player.deciding.0 != id {
                player.deciding = (id, record.at);
            }
        }
    }

    pub fn player(&self, seat: Seat) -> &SeatState {
        &self.players[seat.index()]
    }

    pub fn state(&self) -> MatchState {
        match (self.game.is_over(), self.awaited.is_empty()) {
            (true, _) => MatchState::Ended,
            (false, true) => MatchState::Playing,
            (false, false) => MatchState::Waiting,
        }
    }

    /// Whether everyone has come, and the first hole is still to be dealt.
    pub fn can_start(&self) -> bool {
        self.state() == MatchState::Playing && self.game.deciding().is_empty()
    }

    /// The seats with a pending decision. A fork has none while it waits for players.
    pub fn deciding(&self) -> Seats {
        if self.awaited.is_empty() { self.game.deciding() } else { Seats::NONE }
    }

    pub fn decision_id(&self, seat: Seat) -> Option<u32> {
        self.deciding().contains(seat).then(|| self.game.decision_id(seat))
    }

    /// The bytes of a seat's pending [`proto::Decision`]; none if it has none.
    pub fn decision(&self, seat: Seat, now: i64) -> Vec<u8> {
        let left = self.time_left_ms(seat, now);
        let encoded = |_| wire::encoded_decision(&self.game, seat, self.seq, left);
        self.decision_id(seat).map(encoded).unwrap_or_default()
    }

    pub fn time_left_ms(&self, seat: Seat, now: i64) -> Option<u32> {
        self.deadline(seat).map(|deadline| (deadline - now).max(0) as u32)
    }

    /// Whether anyone but built-in bots plays in it, or it is over.
    pub fn is_attended(&self) -> bool {
        let present = self.game.view(Viewer::Spectator).present();
        self.game.is_over() || self.bots(present).count() < present.len()
    }

    /// The built-in bots that must decide.
    pub fn bots_deciding(&self) -> impl Iterator<Item = (Seat, &BotName)> {
        self.bots(self.deciding())
    }

    /// The built-in bots among these seats.
    pub fn bots(&self, seats: Seats) -> impl Iterator<Item = (Seat, &BotName)> {
        seats.iter().filter_map(|seat| match &self.player(seat).occupant {
            Occupant::BuiltIn(bot) => Some((seat, bot)),
            _ => None,
        })
    }

    /// How long a seat has had its pending decision.
    pub fn elapsed_ms(&self, seat: Seat, now: i64) -> u32 {
        (now - self.player(seat).deciding.1).clamp(0, u32::MAX.into()) as u32
    }

    pub fn must_forfeit(&self, seat: Seat) -> bool {
        self.player(seat).timeouts
            >= self.clock.and_then(|clock| clock.max_timeouts).unwrap_or(DEFAULT_MAX_TIMEOUTS)
    }

    /// The server's own slowness is never held against a built-in bot.
    fn deadline(&self, seat: Seat) -> Option<i64> {
        let (clock, player) = (self.clock?, self.player(seat));
        let allowed = i64::from(clock.decision_ms)
            + i64::from(clock.bank_ms.saturating_sub(player.bank_used));
        (!matches!(player.occupant, Occupant::BuiltIn(_))).then_some(player.deciding.1 + allowed)
    }

    /// The earliest deadline, and whose it is.
    pub fn next_deadline(&self) -> Option<(i64, Seat)> {
        self.deciding().iter().filter_map(|seat| Some((self.deadline(seat)?, seat))).min()
    }

    /// When it counts as abandoned: never while the server has anything else to do for it.
    pub fn expiry(&self) -> Option<i64> {
        let idle =
            !self.game.is_over() && !self.is_servers_turn() && self.next_deadline().is_none();
        idle.then(|| self.at.saturating_add(self.abandon_after_ms))
    }

    /// When a server must next act on it unasked.
    pub fn due(&self) -> Option<i64> {
        if self.is_servers_turn() {
            return Some(self.at);
        }
        self.next_deadline().map(|(deadline, _)| deadline).or_else(|| self.expiry())
    }

    fn is_servers_turn(&self) -> bool {
        self.can_start() || self.bots_deciding().next().is_some()
    }
}
