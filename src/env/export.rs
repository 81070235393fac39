//! An episode's log. Steps keep no events, so the match is played again from its seed and actions.

use super::Refusal;
use super::episode::Episodes;
use super::plan::{MAX_ANSWER, Plan};
use super::table::Table;
use super::work::Work;
use crate::game::{Event, Match, Seed};
use crate::log::{self, Log};
use crate::proto::{self, ErrorReason};
use crate::wire;

/// No line of a log is shorter than 40 bytes, so more events than this cannot fit an answer.
const MAX_EVENTS: usize = MAX_ANSWER / 40;

/// The log of the running episode's match so far, or of the last episode's up to its end.
pub(super) fn export(
    plan: &Plan,
    index: usize,
    episodes: &Episodes,
    running: bool,
    work: &Work,
) -> Result<Vec<u8>, Refusal> {
    let (record, last_hole) = match &episodes.ended {
        _ if running => (&episodes.running, u32::MAX),
        Some(ending) => (ending.record.as_ref().unwrap_or(&episodes.running), ending.hole),
        None => {
            let message =
                format!("match {index} has ended no episode yet; ask for the running one");
            return Err(Refusal::new(ErrorReason::MatchRunning, message));
        }
    };
    let number = plan.match_seed(index, record.number);
    let (seed, rules) = (Seed::from_number(number), plan.unplayed.rules());
    let id = format!("env-{}-{index}-{}", plan.seed, record.number);
    let mut header = log::header(id, rules, plan.players.clone(), &seed);
    header.practice = Some(proto::Practice { seed: Some(number), ..Default::default() });

    let mut log = Log { header, events: Vec::new() };
    let (mut table, mut past_the_end) = (Table::new(plan, number), false);
    let moves = record.actions.iter().map(|&action| Some(plan.moves[usize::from(action)]));
    for mv in [None].into_iter().chain(moves) {
        work.check()?;
        table.play(plan, work, mv, |_: &Match, event: &Event| {
            past_the_end |= matches!(event, Event::Dealt(deal) if deal.hole > last_hole);
            if !past_the_end && log.events.len() <= MAX_EVENTS {
                log.push(wire::event_to_proto(rules, &seed, event));
            }
        })?;
        if past_the_end {
            break;
        }
    }
    let limit = |message: String| Refusal::new(ErrorReason::LimitReached, message);
    if record.cut_short && !past_the_end {
        return Err(limit(format!(
            "each of {} matches remembers {} actions for its log; use fewer matches or holes",
            plan.matches, plan.max_remembered
        )));
    }
    let mut file = Vec::new();
    log.write(&mut file).map_err(|error| Refusal::new(ErrorReason::Internal, error))?;
    if file.len() > MAX_ANSWER || log.events.len() > MAX_EVENTS {
        return Err(limit(format!("the log is over {} MiB; use fewer holes", MAX_ANSWER >> 20)));
    }
    Ok(file)
}
