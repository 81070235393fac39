//! A log as text or JSON: the whole match, or the table at one event.

use std::io::{self, BufWriter, Write};

use super::Reel;
use crate::cli::screen::{Line, Tone};
use crate::game::Viewer;
use crate::log::Replay;
use crate::proto::{event::Kind, seen_event};
use crate::wire;

/// Every event in words, with the table at the end of each hole.
pub(super) fn story(reel: &Reel<'_>, viewer: Viewer) -> anyhow::Result<()> {
    let (screen, mut replay) = (&reel.screen, reel.start.clone());
    let mut out = BufWriter::new(io::stdout().lock());
    screen.print(&mut out, &[screen.heading(), Line::default()])?;
    while reel.step(&mut replay)? {
        let kind = replay.seen(viewer).and_then(|event| event.kind);
        if matches!(kind, Some(seen_event::Kind::HoleScored(_))) {
            let lines = [vec![Line::default()], reel.table(&replay, viewer), vec![Line::default()]];
            screen.print(&mut out, &lines.concat())?;
        }
        screen.print(&mut out, &reel.story(&replay, viewer))?;
    }
    if !replay.game().is_over() {
        let stops = Line::toned("The log stops here, before the end of the match.", Tone::Notice);
        screen.print(&mut out, &[Line::default(), stops, Line::default()])?;
        screen.print(&mut out, &reel.table(&replay, viewer))?;
    }
    screen.print(&mut out, &reel.scorecard(&replay))?;
    Ok(out.flush()?)
}

/// One JSON array, with a frame to a line.
pub(super) fn frames(reel: &Reel<'_>, viewer: Viewer) -> anyhow::Result<()> {
    let (mut replay, mut out) = (reel.start.clone(), BufWriter::new(io::stdout().lock()));
    write!(out, "[")?;
    while reel.step(&mut replay)? {
        let comma = if replay.seq() > 1 { "," } else { "" };
        write!(out, "{comma}\n{}", serde_json::to_string(&replay.frame(viewer))?)?;
    }
    writeln!(out, "\n]")?;
    Ok(out.flush()?)
}

pub(super) fn table_at(
    reel: &Reel<'_>,
    viewer: Viewer,
    seq: u32,
    json: bool,
) -> anyhow::Result<()> {
    let (mut replay, mut out) = (reel.start.clone(), io::stdout().lock());
    replay.run_to(seq).map_err(|mismatch| reel.wrong(mismatch))?;
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&replay.frame(viewer))?)?);
    }
    let (story, table) = (reel.story(&replay, viewer), reel.table(&replay, viewer));
    let gap = vec![Line::default(); usize::from(!story.is_empty())];
    Ok(reel.screen.print(&mut out, &[story, gap, table, reel.scorecard(&replay)].concat())?)
}

impl Reel<'_> {
    /// The last event that a replay took.
    pub(super) fn story(&self, replay: &Replay<'_>, viewer: Viewer) -> Vec<Line> {
        let columns = replay.game().rules().spec().grid.columns;
        let Some(event) = replay.seen(viewer) else { return Vec::new() };
        let mut lines = self.screen_at(event.seq).story(&event, columns);
        if event.seq == self.file.log.inherited() {
            let words = "The fork begins here. Other players made the moves so far.";
            lines.push(Line::toned(words, Tone::Notice));
        }
        lines
    }

    pub(super) fn table(&self, replay: &Replay<'_>, viewer: Viewer) -> Vec<Line> {
        let view = wire::view(&replay.game().view(viewer), replay.seq());
        // It is the table at which the next event happens.
        self.screen_at(replay.seq() + 1).table(&view)
    }

    pub(super) fn scorecard(&self, replay: &Replay<'_>) -> Vec<Line> {
        let events = &self.file.log.events[..replay.seq() as usize];
        let holes = events.iter().filter_map(|event| match &event.kind {
            Some(Kind::HoleScored(hole)) => Some(hole.clone()),
            _ => None,
        });
        self.screen.scorecard(&holes.collect::<Vec<_>>())
    }
}
