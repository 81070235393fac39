//! A match at one moment, as `GetView` gives it.

use prost::Message;

use super::access::Role;
use super::encoder::Encoder;
use super::live::LiveMatch;
use super::row::complete;
use crate::game::Viewer;
use crate::host::auth::Caller;
use crate::host::error::Result;
use crate::host::service_time::ServiceTime;
use crate::proto::{self, event::Kind};
use crate::scheduler::Job;
use crate::wire;

/// A scorecard shows hands until it has this many bytes. Later holes have only their scores.
pub(super) const SCORECARD_HANDS: usize = 2 << 20;

/// A longer scorecard is built on the scheduler. Nine holes at six seats take about half this.
pub(super) const SHORT_SCORECARD: usize = 8 << 10;

pub(super) fn view(
    live: &LiveMatch,
    caller: Caller,
    include_text: bool,
    time: &ServiceTime,
    job: &Job<'_>,
) -> Result<proto::GetViewResponse> {
    let state = live.state.lock();
    let (snapshot, history) = (&state.snapshot, &state.history);
    // Whoever may join must be able to read the commitment first.
    let role = live.role(snapshot, caller)?;
    let invites = !snapshot.open_seats().is_empty() && role == Role::Stranger;
    let viewer = if invites { Viewer::Spectator } else { live.viewer(snapshot, caller)? };
    let last = history.events(snapshot.seq.saturating_sub(1)).next();
    let rules = Some(wire::rules_to_proto(snapshot.game.rules()));
    let encoder = Encoder { snapshot, viewer, include_text };
    let mut described = proto::Match { rules, ..live.describe(snapshot, last.as_ref()) };
    complete(&mut described, &live.turn(snapshot), time, caller.owns(live.owner));
    let mut response = proto::GetViewResponse {
        r#match: Some(described),
        view: Some(wire::decoded(&encoder.view()).unwrap_or_default()),
        decision: wire::decoded(&encoder.decision(time.now())),
        scorecard: Vec::new(),
        role: proto::Role::from(role).into(),
        seat: role.seat().map(u32::from),
    };
    let (outcomes, mut bytes) = (history.outcomes(0).to_vec(), 0);
    let rules = snapshot.game.rules().clone();
    drop(state);
    for seq in outcomes {
        job.check()?;
        let Some(Kind::HoleScored(mut hole)) = live.state.lock().history.event(seq) else {
            continue;
        };
        bytes += hole.encoded_len();
        if bytes > SCORECARD_HANDS {
            hole.scores.iter_mut().for_each(|score| score.hand = None);
        }
        response.scorecard.push(wire::seen_hole(&rules, hole));
    }
    Ok(response)
}
