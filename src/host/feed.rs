//! What goes out on a remote bot's stream. A batch is built only when the stream can take one,
//! from each match as it stands then, so nothing queues up behind a slow bot.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use tokio::time::{Instant, Interval, MissedTickBehavior};

use super::limits::{DECISION_EVENTS, HEARTBEAT};
use super::remote::Link;
use super::table::{State, Table};
use super::{Host, Result};
use crate::game::Viewer;
use crate::proto::{self, MatchState, event::Kind, outcome, served};
use crate::rules::Seat;
use crate::store::MatchId;
use crate::wire;

/// A batch is sent once it weighs this much, so that the bot works on one while the next is built.
/// A decision weighs 1, which is about a kilobyte.
const MAX_WEIGHT: usize = 128;

pub(crate) struct Feed {
    host: Arc<Host>,
    link: Arc<Link>,
    observations: bool,
    /// How many more decisions the bot will take.
    room: usize,
    seats: HashMap<(MatchId, Seat), Told>,
    /// Seats whose decisions wait for room, oldest first.
    waiting: VecDeque<(MatchId, Seat)>,
    welcomed: bool,
    heartbeat: Interval,
}

/// What this stream has been told of one seat.
struct Told {
    /// Keeps the match in memory.
    table: Arc<Table>,
    outcomes_to: u32,
    /// Its latest decision, which came with the events after `events_from`, up to `events_to`.
    decision_id: u32,
    events_from: u32,
    events_to: u32,
    /// That decision is with the bot.
    open: bool,
    waiting: bool,
}

#[derive(Default)]
struct Batch {
    message: served::PlayResponse,
    weight: usize,
}

impl Feed {
    pub(super) fn new(host: Arc<Host>, link: Arc<Link>, room: usize, observations: bool) -> Feed {
        let mut heartbeat = tokio::time::interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Feed {
            host,
            link,
            observations,
            room,
            seats: HashMap::new(),
            waiting: VecDeque::new(),
            welcomed: false,
            heartbeat,
        }
    }

    /// Waits for the next message; none once the bot has closed its side.
    pub async fn next(&mut self) -> Option<Result<served::PlayResponse>> {
        loop {
            if let Some(outcome) = self.link.inbox.lock().closed.clone() {
                return outcome.err().map(Err);
            }
            let mut batch = self.gather();
            batch.message.welcome = !std::mem::replace(&mut self.welcomed, true);
            if batch.weight > 0 || batch.message.welcome {
                return Some(Ok(batch.message));
            }
            tokio::select! {
                // The other moves of the same commit are about to land, and belong in this batch.
                () = self.link.wake.notified() => tokio::task::yield_now().await,
                _ = self.heartbeat.tick() => return Some(Ok(batch.message)),
            }
        }
    }

    fn gather(&mut self) -> Batch {
        let mut batch = Batch::default();
        let refusals = std::mem::take(&mut self.link.inbox.lock().refusals);
        for (refusal, _permit) in refusals {
            self.ask_again(&refusal);
            batch.message.refusals.push(refusal);
            batch.weight += 1;
        }
        while batch.weight < MAX_WEIGHT {
            if self.room > 0
                && let Some(key) = self.waiting.pop_front()
            {
                self.offer(key, &mut batch);
            } else if let Some(table) = self.next_changed() {
                self.look_at(&table, &mut batch);
            } else {
                break;
            }
        }
        batch
    }

    fn next_changed(&self) -> Option<Arc<Table>> {
        let mut inbox = self.link.inbox.lock();
        let table = inbox.changed.pop_front()?;
        inbox.queued.remove(&table.id);
        Some(table)
    }

    /// Takes back a decision whose answer was refused, so that it is sent again if it still stands.
    fn ask_again(&mut self, refusal: &proto::Refusal) {
        let Some(table) = refusal.match_id.parse().ok().and_then(|id| self.host.resident(id))
        else {
            return;
        };
        let seat = table.state.lock().position.game.seat_of_decision(refusal.decision_id);
        if let Some(told) = seat.and_then(|seat| self.seats.get_mut(&(table.id, seat)))
            && told.open
            && told.decision_id == refusal.decision_id
        {
            told.open = false;
            self.room += 1;
            self.link.poke(&table);
        }
    }

    /// Tells the bot of its new seats and outcomes in a match, and queues its new decisions.
    fn look_at(&mut self, table: &Arc<Table>, batch: &mut Batch) {
        let state = table.state.lock();
        let (position, over) = (&state.position, state.position.game.is_over() || state.deleted);
        for seat in position.game.seats().iter().filter(|&seat| self.link.plays(position, seat)) {
            let key = (table.id, seat);
            let told = match self.seats.entry(key) {
                Entry::Occupied(told) => told.into_mut(),
                Entry::Vacant(_) if over => continue,
                Entry::Vacant(place) => {
                    batch.seating(table, &state, seat);
                    let from = position.player(seat).moved_after;
                    let table = table.clone();
                    place.insert(Told {
                        table,
                        outcomes_to: from,
                        decision_id: 0,
                        events_from: from,
                        events_to: from,
                        open: false,
                        waiting: false,
                    })
                }
            };
            state
                .history
                .outcomes(told.outcomes_to)
                .for_each(|kind| batch.outcome(table, seat, kind));
            told.outcomes_to = position.seq;
            let pending = position.decision_id(seat).filter(|_| !over);
            if told.open && pending != Some(told.decision_id) {
                told.open = false;
                self.room += 1;
            }
            if over {
                self.seats.remove(&key);
            } else if pending.is_some() && !told.open && !std::mem::replace(&mut told.waiting, true)
            {
                self.waiting.push_back(key);
            }
        }
    }

    fn offer(&mut self, key @ (id, seat): (MatchId, Seat), batch: &mut Batch) {
        let Some(told) = self.seats.get_mut(&key) else { return };
        told.waiting = false;
        let state = told.table.state.lock();
        let (position, viewer) = (&state.position, Viewer::Seat(seat));
        let Some(decision_id) = position.decision_id(seat) else { return };
        if told.decision_id != decision_id {
            (told.decision_id, told.events_from) = (decision_id, told.events_to);
        }
        (told.events_to, told.open) = (position.seq, true);
        self.room -= 1;
        let from = told.events_from.max(position.seq.saturating_sub(DECISION_EVENTS));
        let events: Vec<_> = state
            .history
            .events(from)
            .map(|event| wire::encoded_seen(position.game.rules(), event, viewer))
            .collect();
        let (observation, action_mask) = if self.observations {
            crate::env::arrays(&position.game.view(viewer))
        } else {
            Default::default()
        };
        batch.weight += 1 + events.len() / 16 + observation.len() / 1024;
        batch.message.decisions.push(served::BotDecision {
            match_id: id.to_string(),
            decision: position.decision(seat, self.host.time.now()),
            events,
            observation,
            action_mask,
        });
    }
}

impl Batch {
    fn seating(&mut self, table: &Table, state: &State, seat: Seat) {
        let position = &state.position;
        self.weight += 4;
        self.message.seatings.push(proto::Seating {
            match_id: table.id.to_string(),
            seat: Some(seat.into()),
            rules: Some(wire::rules_to_proto(position.game.rules())),
            // An arena's seeds can be small numbers, which a commitment would give away.
            commitment: if table.sealed { Vec::new() } else { table.seed.commitment().to_vec() },
            awaited: position.state() == MatchState::Waiting && position.awaited.contains(seat),
        });
    }

    fn outcome(&mut self, table: &Table, seat: Seat, event: Kind) {
        let kind = match event {
            Kind::HoleScored(hole) => outcome::Kind::HoleScored(hole),
            Kind::MatchEnded(end) if table.sealed => {
                outcome::Kind::MatchEnded(proto::MatchEnded { seed: Vec::new(), ..end })
            }
            Kind::MatchEnded(end) => outcome::Kind::MatchEnded(end),
            _ => return,
        };
        self.weight += 1;
        self.message.outcomes.push(proto::Outcome {
            match_id: table.id.to_string(),
            seat: Some(seat.into()),
            kind: Some(kind),
        });
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.host.disconnect(&self.link);
    }
}
