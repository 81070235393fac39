//! Who has each seat, as the events of a log tell it.

use super::MAX_NONCE;
use crate::proto::{self, PlayerKind, SeatChange, clock_changed::Change, event::Kind};
use crate::rules::{Seat, Seats, limits};
use crate::wire;

/// The players and their nonces after some of a match's events.
#[derive(Clone, Debug)]
pub(crate) struct Lineup {
    /// The events that a fork inherits say nothing of these.
    players: Vec<proto::Player>,
    /// These are final once a card has been picked or dealt.
    nonces: Vec<Vec<u8>>,
    /// The first dealer, if the header chose one.
    dealer: Option<u32>,
    inherited: u32,
    /// Some card has been picked or dealt.
    begun: bool,
    /// These players have yet to play.
    waiting: bool,
    /// The seats that may still join.
    unseated: Seats,
    /// A seat has changed hands since this match began.
    changed: bool,
    format: u32,
}

impl Lineup {
    pub fn new(header: &proto::LogHeader) -> Lineup {
        Lineup {
            players: header.players.clone(),
            nonces: vec![Vec::new(); header.players.len()],
            dealer: header.practice.as_ref().and_then(|practice| practice.dealer),
            inherited: header.fork.as_ref().map_or(0, |fork| fork.seq),
            begun: false,
            waiting: true,
            unseated: Seats::below(header.players.len().min(limits::SEATS)),
            changed: false,
            format: 1,
        }
    }

    pub fn players(&self) -> &[proto::Player] {
        &self.players
    }

    /// The players' names for telling event `seq`. Whoever made an inherited move has none.
    pub fn names(&self, seq: u32) -> Vec<&str> {
        let is_own = seq > self.inherited || self.inherited == 0;
        self.players.iter().map(|player| if is_own { &*player.name } else { "" }).collect()
    }

    pub(super) fn nonces(&self) -> &[Vec<u8>] {
        &self.nonces
    }

    pub(super) fn dealer(&self) -> Option<u32> {
        self.dealer
    }

    /// Whether any card has been picked or dealt.
    pub fn has_begun(&self) -> bool {
        self.begun
    }

    /// The lowest log format whose readers get the events so far right. A reader of format 1 skips
    /// every change of seats and clocks, and reads no join after one.
    pub fn format(&self) -> u32 {
        self.format
    }

    /// Whether [`Lineup::apply`] could change anything for this event.
    pub fn heeds(&self, event: &proto::Event) -> bool {
        let matters = |kind| is_outside_play(kind) || is_removal(kind);
        self.waiting || !self.begun || event.kind.as_ref().is_some_and(matters)
    }

    /// Takes in the next event. The error is what was expected, and nothing has then changed.
    pub fn apply(&mut self, event: &proto::Event) -> Result<(), String> {
        let is_own = event.seq > self.inherited;
        match &event.kind {
            None => {}
            Some(Kind::Joined(joined)) => self.join(joined, is_own)?,
            Some(Kind::SeatChanged(changed)) => self.change(changed, is_own)?,
            Some(Kind::SeatsDropped(dropped)) => self.drop_seats(&dropped.seats)?,
            Some(Kind::ClockChanged(changed)) => {
                if let Some(Change::Added(proto::AddedTime { seat: Some(seat), .. })) =
                    changed.change
                {
                    self.seat(Some(seat))?;
                }
            }
            Some(kind) => {
                (self.begun, self.waiting) = (true, !is_own);
                self.unseated = if is_own { Seats::NONE } else { self.seats() };
                if is_removal(kind) {
                    self.format = 2;
                }
            }
        }
        Ok(())
    }

    fn join(&mut self, joined: &proto::Joined, is_own: bool) -> Result<(), String> {
        if self.unseated.is_empty() {
            return Err("no join, as every seat is taken".into());
        }
        let seat = self.seat(joined.seat).ok().filter(|&seat| self.unseated.contains(seat));
        let seat = seat.ok_or_else(|| format!("a join by one of seats {}", self.unseated))?;
        if joined.nonce.len() > MAX_NONCE {
            return Err(format!("a nonce of at most {MAX_NONCE} bytes"));
        }
        if !self.begun {
            self.nonces[seat.index()].clone_from(&joined.nonce);
        }
        if is_own {
            self.unseated -= Seats::only(seat);
            if !joined.name.is_empty() {
                self.players[seat.index()].name.clone_from(&joined.name);
            }
        }
        if self.changed {
            self.format = 2;
        }
        Ok(())
    }

    fn change(&mut self, changed: &proto::SeatChanged, is_own: bool) -> Result<(), String> {
        let seat = self.seat(changed.seat)?;
        let kind = match changed.change() {
            SeatChange::Freed if self.waiting => PlayerKind::Open,
            SeatChange::Freed => return Err("no freed seat once play has begun".into()),
            SeatChange::NewToken | SeatChange::GivenBack => PlayerKind::Reserved,
            SeatChange::Bot | SeatChange::StandIn => PlayerKind::Bot,
            SeatChange::Unspecified => return Err("a known change of seat".into()),
        };
        if kind == PlayerKind::Open {
            self.unseated |= Seats::only(seat);
            if !self.begun {
                self.nonces[seat.index()].clear();
            }
        }
        if is_own {
            let old = &mut self.players[seat.index()];
            let was_bot = old.kind() == PlayerKind::Bot;
            if old.name != changed.name
                || was_bot != (kind == PlayerKind::Bot)
                || kind == PlayerKind::Open
            {
                self.format = 2;
            }
            let stand_in = changed.change() == SeatChange::StandIn;
            *old = proto::Player { stand_in, ..wire::player(kind, &changed.name) };
            self.changed = true;
        }
        Ok(())
    }

    fn drop_seats(&mut self, dropped: &[u32]) -> Result<(), String> {
        if self.begun || !self.waiting {
            return Err("no dropped seats once play has begun".into());
        }
        let last = self.seat(dropped.last().copied())?;
        if !dropped.is_sorted_by(|a, b| a < b) || dropped.len() == self.players.len() {
            return Err(format!("some of the seats up to {last}, in order"));
        }
        for &seat in dropped.iter().rev() {
            self.players.remove(seat as usize);
            self.nonces.remove(seat as usize);
        }
        // If the dealer is dropped, the next seat deals.
        let kept_before = |dealer| dealer - dropped.partition_point(|&seat| seat < dealer) as u32;
        self.dealer = self.dealer.map(|dealer| kept_before(dealer) % self.players.len() as u32);
        (self.waiting, self.unseated, self.format) = (false, Seats::NONE, 2);
        Ok(())
    }

    fn seats(&self) -> Seats {
        Seats::below(self.players.len().min(limits::SEATS))
    }

    fn seat(&self, number: Option<u32>) -> Result<Seat, String> {
        let seat = self.seats().iter().find(|&seat| Some(seat.into()) == number);
        seat.ok_or_else(|| format!("one of seats {}", self.seats()))
    }
}

/// Whether an event is about players or clocks, and so is no concern of the engine's.
pub(crate) fn is_outside_play(kind: &Kind) -> bool {
    matches!(
        kind,
        Kind::Joined(_) | Kind::SeatChanged(_) | Kind::SeatsDropped(_) | Kind::ClockChanged(_)
    )
}

fn is_removal(kind: &Kind) -> bool {
    matches!(kind, Kind::Left(left) if left.reason() == proto::LeaveReason::Removed)
}
