//! Turning a request to change a match's clocks into a draft, or refusing it.

use prost::Message;

use super::draft::Draft;
use super::live::{LiveMatch, LiveState};
use super::moves::check_playing;
use super::record::Fingerprints;
use super::snapshot::Snapshot;
use crate::host::auth::Caller;
use crate::host::error::{Error, Result};
use crate::host::limits::{CLOCK_CHANGES, check_request_id};
use crate::proto::clock_changed::Change;
use crate::proto::set_clock_request::Change as Asked;
use crate::proto::{self, ErrorReason, event::Kind};
use crate::rules::Seats;
use crate::wire;

/// With a week for the decision itself, the time left still fits in 32 bits.
const MAX_BANK_MS: u32 = 30 * 24 * 3600 * 1000;

/// Even a pause of paused clocks is an event, so that a late repeat of it can be recognised.
pub(super) fn draft_set_clock(
    live: &LiveMatch,
    state: &LiveState,
    draft: &mut Draft,
    caller: Caller,
    request: &proto::SetClockRequest,
) -> Result<()> {
    let snapshot = &*state.snapshot;
    live.check_controls(snapshot, caller)?;
    check_request_id(&request.request_id)?;
    let asked =
        Fingerprints::of(&[b"clock", request.request_id.as_bytes()], &[&request.encode_to_vec()]);
    if state.history.answered(asked)?.is_some() {
        return Ok(());
    }
    if snapshot.clock.is_none() {
        return Err(Error::invalid("the match was created with no clock"));
    }
    let change = match request.change {
        Some(Asked::Pause(true)) => Change::Paused(true),
        Some(Asked::Resume(true)) => Change::Resumed(true),
        Some(Asked::Add(time)) => check_added(snapshot, time).map(|()| Change::Added(time))?,
        _ => return Err(Error::invalid("set pause or resume to true, or give add")),
    };
    check_playing(snapshot)?;
    // A match that grows too long expires for all its players, so none of them may bring that about.
    let ends_pause = snapshot.is_paused() && matches!(change, Change::Resumed(_));
    if snapshot.roster.clock_changes >= CLOCK_CHANGES
        && !ends_pause
        && live.check_host(snapshot, caller).is_err()
    {
        let message = format!(
            "after {CLOCK_CHANGES} changes of a match's clocks, a player may only end a pause"
        );
        return Err(Error::new(ErrorReason::LimitReached, message));
    }
    draft.record.request = Some(asked);
    draft.push(Kind::ClockChanged(proto::ClockChanged { change: Some(change) }))?;
    draft.finish()
}

fn check_added(snapshot: &Snapshot, time: proto::AddedTime) -> Result<()> {
    let seats = match time.seat {
        Some(_) => Seats::only(wire::seat_from_proto(&snapshot.game, time.seat)?),
        None => snapshot.game.seats(),
    };
    let largest = seats.iter().map(|seat| snapshot.player(seat).bank_ms).max().unwrap_or(0);
    let room = MAX_BANK_MS.saturating_sub(largest);
    if !(1..=room).contains(&time.ms) {
        let message = format!("add.ms must be from 1 to {room}, as a bank holds at most 30 days");
        return Err(Error::invalid(message));
    }
    Ok(())
}
