//! What goes out on a remote bot's stream. A batch is built only when the stream can take one,
//! from each match as it stands then, so nothing queues up behind a slow bot.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use tokio::time::{Instant, Interval, MissedTickBehavior};

use super::admission::MatchAdmission;
use super::connection::BotConnection;
use super::protocol::{self, BotSeat, Extras, ResponseBuilder};
use super::registry::Registration;
use crate::game::Viewer;
use crate::host::error::Result;
use crate::host::limits::HEARTBEAT;
use crate::host::matches::{LiveMatch, LiveState, Matches, Snapshot, Subscriber};
use crate::proto::{self, MatchState, served};
use crate::rules::{Seat, Seats, limits};
use crate::scheduler::Job;
use crate::store::MatchId;

pub(super) struct Outbound {
    matches: Arc<Matches>,
    connection: Arc<BotConnection>,
    _registration: Registration,
    extras: Extras,
    admission: MatchAdmission,
    /// The seats that the bot knew on an earlier stream, and has not been told of on this one, each
    /// with the last hole whose outcome it has.
    known: HashMap<(MatchId, Seat), u32>,
    /// How many more decisions the bot will take.
    room: usize,
    seats: HashMap<(MatchId, Seat), SeatCursor>,
    /// Seats whose decisions wait for room, oldest first.
    waiting: VecDeque<(MatchId, Seat)>,
    welcomed: bool,
    heartbeat: Interval,
}

/// What this stream has been told of one seat.
struct SeatCursor {
    /// Keeps the match in memory.
    live: Arc<LiveMatch>,
    outcomes_to: u32,
    /// Its latest decision, which came with the events after `events_from`, up to `events_to`.
    decision_id: u32,
    events_from: u32,
    events_to: u32,
    /// That decision is with the bot.
    open: bool,
    waiting: bool,
}

impl Outbound {
    pub fn new(
        matches: Arc<Matches>,
        registration: Registration,
        hello: &proto::Hello,
    ) -> Outbound {
        let mut heartbeat = tokio::time::interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Outbound {
            matches,
            connection: registration.connection.clone(),
            _registration: registration,
            extras: hello.into(),
            admission: MatchAdmission::default(),
            known: hello.known_seats.iter().filter_map(known_seat).collect(),
            room: hello.max_decisions as usize,
            seats: HashMap::default(),
            waiting: VecDeque::new(),
            welcomed: false,
            heartbeat,
        }
    }

    /// Waits for the next message; none once the bot has closed its side.
    pub async fn next(mut self: Box<Self>) -> Result<Option<(served::PlayResponse, Box<Self>)>> {
        loop {
            if let Some(outcome) = self.connection.closed() {
                return outcome.map(|()| None);
            }
            let (context, connection) = (self.matches.context.clone(), self.connection.clone());
            let heavy = connection.is_heavy();
            let build = move |job: &Job<'_>| (self.build(heavy, job).finish(), self);
            let response;
            (response, self) = context.scheduler.run_if(heavy, connection.tenant, build).await?;
            if let Some(response) = response {
                return Ok(Some((response, self)));
            }
            if heavy != connection.is_heavy() {
                continue;
            }
            tokio::select! {
                // The other moves of the same commit are about to land, and belong in this batch.
                () = connection.wake.notified() => tokio::task::yield_now().await,
                _ = self.heartbeat.tick() => return Ok(Some((protocol::heartbeat(), self))),
            }
        }
    }

    /// `heavy` says whether this runs on the scheduler.
    fn build(&mut self, heavy: bool, _: &Job<'_>) -> ResponseBuilder {
        let mut batch = ResponseBuilder::default();
        if !std::mem::replace(&mut self.welcomed, true) {
            batch.welcome();
        }
        while !batch.is_full() && heavy == self.connection.is_heavy() {
            if let Some(refusal) = self.connection.next_refusal() {
                self.ask_again(&refusal);
                batch.refusal(refusal);
            } else if self.room > 0
                && let Some(key) = self.waiting.pop_front()
            {
                self.offer(key, &mut batch);
            } else if let Some(live) = self.connection.next_changed() {
                self.catch_up(&live, &mut batch);
            } else if let Some(&key @ (id, seat)) = self.known.keys().next() {
                // Each that the server has was in the queue of changes from the start.
                self.known.remove(&key);
                batch.lost(id.to_string(), seat);
            } else {
                if self.connection.is_draining() && self.admission.close() {
                    self.connection.close(Ok(()));
                }
                break;
            }
        }
        batch
    }

    /// Takes back a decision whose answer was refused, so that it is sent again if it still stands.
    fn ask_again(&mut self, refusal: &proto::Refusal) {
        let Ok(id) = refusal.match_id.parse() else { return };
        let is_refused =
            |cursor: &SeatCursor| cursor.open && cursor.decision_id == refusal.decision_id;
        let mut keys = (0..limits::SEATS).map(|seat| (id, Seat::new(seat)));
        let key = keys.find(|key| self.seats.get(key).is_some_and(is_refused));
        if let Some(cursor) = key.and_then(|key| self.seats.get_mut(&key)) {
            cursor.open = false;
            self.room += 1;
            self.connection.changed(&cursor.live);
        }
    }

    /// Tells the bot of its new seats and outcomes in a match, and queues its new decisions.
    fn catch_up(&mut self, live: &Arc<LiveMatch>, batch: &mut ResponseBuilder) {
        let state = live.state.lock();
        let (snapshot, over) =
            (&state.snapshot, state.snapshot.game.is_over() || live.is_deleted());
        if snapshot.roster.has_changed() {
            self.forget_lost_seats(live, &state, batch);
        }
        let own: Seats = snapshot
            .game
            .seats()
            .iter()
            .filter(|&seat| self.connection.plays(snapshot, seat))
            .collect();
        let active = !over && !(own & snapshot.game.view(Viewer::Spectator).present()).is_empty();
        let known = own.iter().any(|seat| self.known.contains_key(&(live.id, seat)));
        if !self.admission.admit(&self.connection, live, active, known) {
            return;
        }
        for seat in own.iter() {
            let (key, at) = ((live.id, seat), bot_seat(live, snapshot, seat));
            let cursor = match self.seats.entry(key) {
                Entry::Occupied(cursor) => cursor.into_mut(),
                Entry::Vacant(_) if over && !self.known.contains_key(&key) => continue,
                Entry::Vacant(place) => {
                    let commitment = live.seed.commitment();
                    let awaited =
                        snapshot.state() == MatchState::Waiting && snapshot.awaited.contains(seat);
                    batch.seating(at, if live.for_arena { &[] } else { &commitment }, awaited);
                    let from = snapshot.player(seat).moved_after;
                    let outcomes_to = self.known.remove(&key).map_or(from, |hole| {
                        state
                            .history
                            .outcomes(0)
                            .iter()
                            .take(hole as usize)
                            .next_back()
                            .copied()
                            .unwrap_or(0)
                    });
                    let live = live.clone();
                    place.insert(SeatCursor {
                        live,
                        outcomes_to,
                        decision_id: 0,
                        events_from: from,
                        events_to: from,
                        open: false,
                        waiting: false,
                    })
                }
            };
            for &seq in state.history.outcomes(cursor.outcomes_to) {
                if batch.is_full() {
                    // The rest of this match goes in the next batch.
                    return self.connection.changed(live);
                }
                state
                    .history
                    .event(seq)
                    .into_iter()
                    .for_each(|kind| batch.outcome(at, kind, live.for_arena));
                cursor.outcomes_to = seq;
            }
            cursor.outcomes_to = snapshot.seq;
            let pending = snapshot.decision_id(seat).filter(|_| !over);
            if cursor.open && pending != Some(cursor.decision_id) {
                cursor.open = false;
                self.room += 1;
            }
            if over {
                self.seats.remove(&key);
            } else if pending.is_some()
                && !cursor.open
                && !std::mem::replace(&mut cursor.waiting, true)
            {
                self.waiting.push_back(key);
            }
        }
    }

    /// Tells the bot of the seats that it was told of, on any stream, and no longer has under those
    /// numbers.
    fn forget_lost_seats(
        &mut self,
        live: &LiveMatch,
        state: &LiveState,
        batch: &mut ResponseBuilder,
    ) {
        let (snapshot, connection) = (&state.snapshot, &self.connection);
        // A hello may name any match, and must learn nothing of one that its bot was never in.
        let has_played = || {
            let mut bots = state.remote_bots().chain(state.former_remote_bots());
            bots.any(|name| **name == connection.bot.name)
        };
        let seats = (0..limits::SEATS).map(Seat::new);
        for seat in seats.filter(|&seat| !connection.plays(snapshot, seat)) {
            let key = (live.id, seat);
            if let Some(cursor) = self.seats.remove(&key) {
                self.room += usize::from(cursor.open);
                batch.unseated(bot_seat(live, snapshot, seat));
            } else if self.known.contains_key(&key) && has_played() {
                self.known.remove(&key);
                batch.unseated(bot_seat(live, snapshot, seat));
            }
        }
    }

    fn offer(&mut self, key @ (_, seat): (MatchId, Seat), batch: &mut ResponseBuilder) {
        let Some(cursor) = self.seats.get_mut(&key) else { return };
        cursor.waiting = false;
        let state = cursor.live.state.lock();
        let snapshot = &state.snapshot;
        // The seat may have changed hands while its decision waited for room.
        let offered = !cursor.open && self.connection.plays(snapshot, seat);
        let Some(decision_id) = snapshot.decision_id(seat).filter(|_| offered) else { return };
        if cursor.decision_id != decision_id {
            (cursor.decision_id, cursor.events_from) = (decision_id, cursor.events_to);
        }
        (cursor.events_to, cursor.open) = (snapshot.seq, true);
        self.room -= 1;
        batch.decision(
            bot_seat(&cursor.live, snapshot, seat),
            cursor.events_from,
            |seq| state.history.events(seq),
            snapshot.time_left_ms(seat, self.matches.context.time.now()),
            self.extras,
        );
    }
}

fn bot_seat<'a>(live: &'a LiveMatch, snapshot: &'a Snapshot, seat: Seat) -> BotSeat<'a> {
    BotSeat { match_id: &live.id, game: &snapshot.game, seat, seq: snapshot.seq }
}

/// None for a seat that no match can have.
fn known_seat(known: &proto::KnownSeat) -> Option<((MatchId, Seat), u32)> {
    let seat = known.seat.map(|seat| seat as usize).filter(|&seat| seat < limits::SEATS)?;
    Some(((known.match_id.parse().ok()?, Seat::new(seat)), known.hole))
}
