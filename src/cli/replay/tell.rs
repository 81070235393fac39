//! Printing a log as text or JSON: the whole match, or the table at one event.

use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;

use crate::cli::terminal::{self, print};
use crate::game::Viewer;
use crate::proto::seen_event::Kind;
use crate::text::{Line, Tone};
use crate::tools::loaded_log::LoadedLog;

/// These events in words, with the table at the end of each hole.
pub(super) fn events(
    log: &LoadedLog<'_>,
    viewer: Viewer,
    seqs: RangeInclusive<u32>,
) -> anyhow::Result<()> {
    let (mut replay, width) = (log.replay_to(seqs.start() - 1)?, terminal::width());
    let mut out = BufWriter::new(io::stdout().lock());
    print(&mut out, &[log.narrator.heading(), Line::default()])?;
    while replay.seq() < *seqs.end() && log.step(&mut replay)? {
        if matches!(replay.seen(viewer).and_then(|event| event.kind), Some(Kind::HoleScored(_))) {
            let table = log.table(&replay, viewer, width);
            print(&mut out, &[vec![Line::default()], table, vec![Line::default()]].concat())?;
        }
        print(&mut out, &log.last_event(&replay, viewer))?;
    }
    if !replay.game().is_over() && replay.seq() < *seqs.end() {
        let stops = Line::toned("The log stops here, before the end of the match.", Tone::Notice);
        print(&mut out, &[Line::default(), stops, Line::default()])?;
        print(&mut out, &log.table(&replay, viewer, width))?;
    }
    print(&mut out, &log.scorecard(&replay, width))?;
    Ok(out.flush()?)
}

/// One JSON array, with a frame on each line.
pub(super) fn frames(
    log: &LoadedLog<'_>,
    viewer: Viewer,
    seqs: RangeInclusive<u32>,
) -> anyhow::Result<()> {
    let (mut replay, mut out) =
        (log.replay_to(seqs.start() - 1)?, BufWriter::new(io::stdout().lock()));
    write!(out, "[")?;
    while replay.seq() < *seqs.end() && log.step(&mut replay)? {
        let comma = if replay.seq() > *seqs.start() { "," } else { "" };
        write!(out, "{comma}\n{}", serde_json::to_string(&replay.frame(viewer))?)?;
    }
    writeln!(out, "\n]")?;
    Ok(out.flush()?)
}

pub(super) fn table_at(
    log: &LoadedLog<'_>,
    viewer: Viewer,
    seq: u32,
    json: bool,
) -> anyhow::Result<()> {
    let (replay, mut out) = (log.replay_to(seq)?, io::stdout().lock());
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&replay.frame(viewer))?)?);
    }
    let (event, width) = (log.last_event(&replay, viewer), terminal::width());
    let gap = vec![Line::default(); usize::from(!event.is_empty())];
    let (table, scorecard) = (log.table(&replay, viewer, width), log.scorecard(&replay, width));
    let position = Vec::from_iter(log.position(&replay, viewer));
    Ok(print(&mut out, &[event, gap, table, scorecard, position].concat())?)
}
