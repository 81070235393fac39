//! Replays and reviews, for an assistant.

use std::fs::File;

use anyhow::{Context, Result, anyhow, ensure};

use super::requests::{ReplayLog, ReviewLog};
use super::seats::AssistantSeats;
use crate::game::Viewer;
use crate::log::{Log, LogFile};
use crate::text::Line;
use crate::tools::loaded_log::LoadedLog;
use crate::tools::review_text;
use crate::wire;

/// The events that one call tells.
const PAGE: u32 = 200;
const WIDTH: usize = 80;

pub(super) async fn replay(seats: &AssistantSeats, request: ReplayLog) -> Result<String> {
    let (file, own) = read(seats, request.match_id, request.path).await?;
    let (log, last) = (LoadedLog::new(&file, "the log".into())?, file.log.events.len() as u32);
    let seat = request.seat.or(own).map(|seat| wire::seat_from_proto(log.start.game(), Some(seat)));
    let viewer = seat.transpose()?.map_or(Viewer::Spectator, Viewer::Seat);
    let first = request.at.or(request.from).unwrap_or(1).max(1);
    ensure!(first <= last, "there is no event {first}; the log has {last}");
    let end = if request.at.is_some() { first } else { last.min(first + PAGE - 1) };
    let (mut replay, mut lines) = (log.replay_to(first - 1)?, vec![log.narrator.heading()]);
    while replay.seq() < end && log.step(&mut replay)? {
        lines.extend(log.last_event(&replay, viewer));
    }
    lines.push(Line::default());
    lines.extend(log.table(&replay, viewer, WIDTH));
    lines.extend(log.scorecard(&replay, WIDTH));
    if request.at.is_none() && end < last {
        lines.push(Line::from(&*format!(
            "The log has {last} events; go on with from = {}.",
            end + 1
        )));
    }
    Ok(Line::join(&lines))
}

pub(super) async fn review(seats: &AssistantSeats, request: ReviewLog) -> Result<String> {
    let (file, own) = read(seats, request.match_id, request.path).await?;
    let log = LoadedLog::new(&file, "the log".into())?;
    let review = crate::review::review(&file.log, request.seat.or(own), None)?;
    Ok(Line::join(&review_text::lines(&log, &review, false)?))
}

/// A log, and the assistant's own seat in it.
async fn read(
    seats: &AssistantSeats,
    match_id: Option<String>,
    path: Option<String>,
) -> Result<(LogFile, Option<u32>)> {
    let (file, seat) = match path {
        Some(path) => {
            ensure!(match_id.is_none(), "give a path or a match_id, not both");
            // Anything else could block, or be this server's own input.
            ensure!(std::path::Path::new(&path).is_file(), "there is no file {path}");
            let opened = File::open(&path).with_context(|| format!("cannot open {path}"))?;
            // The reader's own message would quote the file, whatever it is.
            let unreadable =
                |_| anyhow!("{path} is not a log; `backnine replay --verify` says why");
            (Log::read(opened).map_err(unreadable)?, None)
        }
        None => {
            let (bytes, seat) = seats.log(match_id).await?;
            (Log::read(&bytes[..])?, seat)
        }
    };
    // A practice match's log can be had while it runs, with every card in it.
    ensure!(file.log.is_over(), "the match is not over, so its log would show hidden cards");
    Ok((file, seat))
}
