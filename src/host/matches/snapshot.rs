//! Where a match stands: the game, who sits where, and their clocks. It follows from the config
//! and the records alone, so a restart or another server arrives at the same one.

use std::sync::Arc;

use super::occupants::{FormerOccupant, Occupant, SeatState};
use super::record::{CommitRecord, MatchConfig};
use crate::bots::BotName;
use crate::game::{Match, Seeded, Viewer};
use crate::log::{Lineup, Setup, is_outside_play};
use crate::proto::clock_changed::Change;
use crate::proto::{self, LeaveReason, MatchState, SeatChange, SeatChangeCause, event::Kind};
use crate::rules::{Seat, Seats};
use crate::store::Digest;
use crate::text::Narrator;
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
    /// The service time at which the clocks were paused.
    paused_at: Option<i64>,
    pub roster: Arc<Roster>,
    /// Events up to this one are another match's, and say nothing of these players.
    inherited: u32,
    /// The service time of the last record.
    at: i64,
    abandon_after_ms: i64,
}

/// What no move changes. A snapshot is copied for every move, and its copies share this.
#[derive(Clone)]
pub(in crate::host) struct Roster {
    pub lineup: Lineup,
    pub managed: bool,
    pub shared_controls: bool,
    pub seed_is_chosen: bool,
    pub timeout_bot: Option<String>,
    /// How often the host has changed a seat.
    pub host_changes: u32,
    /// How often anyone has changed the clocks.
    pub clock_changes: u32,
    /// In order.
    pub(super) former: Vec<FormerOccupant>,
    /// Kept until the first card, since the table depends on who comes.
    setup: Option<Arc<Setup>>,
    await_nonces: bool,
}

impl Roster {
    /// Whether any seat has changed hands or been dropped.
    pub fn has_changed(&self) -> bool {
        !self.former.is_empty()
    }
}

impl Snapshot {
    pub fn new(config: &MatchConfig, setup: Setup) -> Result<Snapshot, Malformed> {
        let (header, lineup) = (&config.header, Lineup::new(&config.header));
        let (game, chance) = setup.table(&lineup)?;
        let player = |(index, player): (usize, &proto::Player)| {
            let secret = config.seat_secrets.get(index).and_then(|it| Digest::from_slice(it));
            let mut seat = SeatState::new(player, secret, header.clock.map_or(0, |it| it.bank_ms));
            seat.user_id = config.user_ids.get(index).map_or("", String::as_str).into();
            seat
        };
        let players: Box<[SeatState]> = header.players.iter().enumerate().map(player).collect();
        let is_awaited = |seat: &Seat| match players[seat.index()].occupant {
            Occupant::Open => true,
            Occupant::Reserved => config.await_nonces || !header.rematch_of.is_empty(),
            Occupant::Remote => config.await_nonces,
            Occupant::BuiltIn(_) => false,
        };
        let roster = Roster {
            lineup,
            managed: header.managed,
            shared_controls: config.shared_controls,
            seed_is_chosen: header.practice.as_ref().is_some_and(|it| it.seed.is_some()),
            timeout_bot: Some(header.timeout_bot.clone()).filter(|name| !name.is_empty()),
            host_changes: 0,
            clock_changes: 0,
            former: Vec::new(),
            setup: Some(Arc::new(setup)),
            await_nonces: config.await_nonces,
        };
        Ok(Snapshot {
            awaited: game.seats().iter().filter(is_awaited).collect(),
            game,
            chance,
            seq: 0,
            players,
            clock: header.clock,
            paused_at: None,
            roster: Arc::new(roster),
            inherited: header.fork.as_ref().map_or(0, |fork| fork.seq),
            at: config.at,
            abandon_after_ms: config.abandon_after_ms,
        })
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
            if let Some(event) = wire::event_from_proto(&self.game, event)? {
                self.game.apply(&event);
            }
            self.follow(event, record)?;
        }
        self.close(record);
        Ok(())
    }

    /// Updates the seats and clocks for a draft's record. The game has applied its events of play,
    /// and [`Snapshot::follow`] the others.
    pub fn track(&mut self, record: &CommitRecord) -> Result<(), Malformed> {
        for event in
            record.events.iter().filter(|it| !it.kind.as_ref().is_some_and(is_outside_play))
        {
            self.follow(event, record)?;
        }
        self.close(record);
        Ok(())
    }

    /// Updates the seats and clocks for one event of a record.
    pub(super) fn follow(
        &mut self,
        event: &proto::Event,
        record: &CommitRecord,
    ) -> Result<(), Malformed> {
        if self.roster.lineup.heeds(event) {
            let roster = Arc::make_mut(&mut self.roster);
            let unfit = |expected| Malformed(format!("event {} is not {expected}", event.seq));
            roster.lineup.apply(event).map_err(unfit)?;
            roster.setup.take_if(|_| roster.lineup.has_begun());
            if let Some(setup) = &roster.setup {
                (self.game, self.chance) = setup.table(&roster.lineup)?;
            }
        }
        // The lineup has checked the seats of the first four kinds.
        match event.kind.as_ref().filter(|_| event.seq > self.inherited) {
            Some(Kind::Joined(joined)) => self.follow_join(joined, record),
            Some(Kind::SeatChanged(changed)) => self.follow_change(changed, event.seq, record),
            Some(Kind::SeatsDropped(dropped)) => self.follow_drop(&dropped.seats, event.seq),
            Some(Kind::ClockChanged(changed)) => self.follow_clock(changed.change, record.at),
            Some(Kind::Left(left)) if left.reason() == LeaveReason::Removed => {
                let seat = Seat::new(left.seat() as usize);
                let player = &mut self.players[seat.index()];
                Arc::make_mut(&mut self.roster).former.push(player.former(seat, event.seq));
                (player.secret, player.absent) = (None, None);
            }
            Some(_) => self.follow_move(event),
            None => {}
        }
        Ok(())
    }

    fn follow_move(&mut self, event: &proto::Event) {
        let (Some(seat), Some(remarks)) = (wire::mover(event), &event.remarks) else { return };
        let player = &mut self.players[seat as usize];
        let allowed = self.clock.map_or(u32::MAX, |clock| clock.decision_ms);
        player.bank_ms = player.bank_ms.saturating_sub(remarks.elapsed_ms.saturating_sub(allowed));
        player.timeouts += u32::from(event.timed_out);
        player.moved_after = self.seq;
    }

    fn follow_join(&mut self, joined: &proto::Joined, record: &CommitRecord) {
        let player = &mut self.players[joined.seat() as usize];
        (player.name, player.joined) = (joined.name.as_str().into(), true);
        player.secret = Digest::from_slice(&record.token).or(player.secret);
        if !record.user_id.is_empty() {
            player.user_id = record.user_id.as_str().into();
        }
        self.awaited -= Seats::only(Seat::new(joined.seat() as usize));
    }

    fn follow_change(&mut self, changed: &proto::SeatChanged, seq: u32, record: &CommitRecord) {
        let (seat, now) = (Seat::new(changed.seat() as usize), self.clock_time(record.at));
        let (player, roster) = (&mut self.players[seat.index()], Arc::make_mut(&mut self.roster));
        let (mut former, by_player) =
            (player.former(seat, seq), changed.cause() == SeatChangeCause::Player);
        player.change(changed, Digest::from_slice(&record.token), &record.user_id);
        former.token.take_if(|token| player.holder().is_some_and(|it| it.token == *token));
        former.left = by_player && changed.change() == SeatChange::Freed;
        roster.former.push(former);
        match changed.change() {
            SeatChange::Freed => self.awaited |= Seats::only(seat),
            SeatChange::NewToken if roster.await_nonces => {}
            _ => self.awaited -= Seats::only(seat),
        }
        // A player gains no time by changing its own seat.
        player.own_changes += u32::from(by_player);
        if !by_player {
            player.deciding.1 = now;
        }
        if changed.cause() == SeatChangeCause::Host {
            (player.timeouts, roster.host_changes) = (0, roster.host_changes + 1);
        }
    }

    fn follow_drop(&mut self, dropped: &[u32], seq: u32) {
        let (mut kept, former) = (Vec::new(), &mut Arc::make_mut(&mut self.roster).former);
        for (number, player) in (0..).zip(std::mem::take(&mut self.players)) {
            if dropped.contains(&number) {
                former.push(player.former(Seat::new(number as usize), seq));
            } else {
                kept.push(player);
            }
        }
        (self.players, self.awaited) = (kept.into(), Seats::NONE);
    }

    fn follow_clock(&mut self, change: Option<Change>, now: i64) {
        Arc::make_mut(&mut self.roster).clock_changes += 1;
        match change {
            Some(Change::Paused(_)) => self.paused_at = self.paused_at.or(Some(now)),
            Some(Change::Resumed(_)) => {
                let pause = now - self.paused_at.take().unwrap_or(now);
                self.players.iter_mut().for_each(|player| player.deciding.1 += pause);
            }
            Some(Change::Added(time)) => {
                for (seat, player) in (0..).zip(&mut self.players) {
                    if time.seat.is_none_or(|given| given == seat) {
                        player.bank_ms = player.bank_ms.saturating_add(time.ms);
                    }
                }
            }
            None => {}
        }
    }

    /// Starts the clock of each new decision, once all of a record's events have been followed.
    fn close(&mut self, record: &CommitRecord) {
        (self.seq, self.at) = (record.events.last().map_or(self.seq, |event| event.seq), record.at);
        let now = self.clock_time(record.at) + self.reading_time_ms(record);
        for seat in self.deciding().iter() {
            let (id, player) = (self.game.decision_id(seat), &mut self.players[seat.index()]);
            if player.deciding.0 != id {
                player.deciding = (id, now);
            }
        }
    }

    /// How long the clocks wait, if this record scores a hole.
    fn reading_time_ms(&self, record: &CommitRecord) -> i64 {
        let scores = |event: &proto::Event| matches!(event.kind, Some(Kind::HoleScored(_)));
        let clock = self.clock.filter(|_| record.events.iter().any(scores));
        clock.map_or(0, |clock| clock.between_holes_ms.into())
    }

    pub fn player(&self, seat: Seat) -> &SeatState {
        &self.players[seat.index()]
    }

    /// The seat that a token plays, or may take back from a bot.
    pub fn seat_of(&self, token: Digest) -> Option<Seat> {
        self.game.seats().iter().find(|&seat| {
            let player = self.player(seat);
            let held = player.absent.as_ref().map(|absent| absent.token);
            Some(token) == if player.is_bot() { held } else { player.secret }
        })
    }

    /// Whether a seat has not left.
    pub fn is_present(&self, seat: Seat) -> bool {
        self.game.view(Viewer::Spectator).present().contains(seat)
    }

    /// The seats that anyone may take.
    pub fn open_seats(&self) -> Seats {
        let is_open = |&seat: &Seat| self.player(seat).occupant == Occupant::Open;
        self.awaited.iter().filter(is_open).filter(|_| !self.game.is_over()).collect()
    }

    /// Names the players as they were at event `seq`. Whoever made an inherited move has no name.
    pub fn narrator(&self, seq: u32) -> Narrator {
        let former = &self.roster.former;
        let later = &former[former.partition_point(|it| it.until <= seq)..];
        let name = |seat| match later.iter().find(|it| it.seat == seat) {
            _ if seq < self.inherited => "",
            Some(former) => &former.name,
            None => &self.player(seat).name,
        };
        let names = Vec::from_iter(self.game.seats().iter().map(name));
        Narrator::new(self.game.rules().clone(), &names)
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

    pub fn is_paused(&self) -> bool {
        self.paused_at.is_some() && !self.game.is_over()
    }

    /// The service time as its clocks see it.
    fn clock_time(&self, now: i64) -> i64 {
        self.paused_at.unwrap_or(now)
    }

    /// How long a seat has had its pending decision.
    pub fn elapsed_ms(&self, seat: Seat, now: i64) -> u32 {
        (self.clock_time(now) - self.player(seat).deciding.1).clamp(0, u32::MAX.into()) as u32
    }

    pub fn must_forfeit(&self, seat: Seat) -> bool {
        self.player(seat).timeouts
            >= self.clock.and_then(|clock| clock.max_timeouts).unwrap_or(DEFAULT_MAX_TIMEOUTS)
    }

    /// The server's own slowness is never held against a built-in bot.
    fn deadline(&self, seat: Seat) -> Option<i64> {
        let (clock, player) = (self.clock?, self.player(seat));
        let runs = self.paused_at.is_none() && !matches!(player.occupant, Occupant::BuiltIn(_));
        runs.then(|| player.deciding.1 + i64::from(clock.decision_ms) + i64::from(player.bank_ms))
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
