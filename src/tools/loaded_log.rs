//! A log that has been read, with all that is needed to replay it and to show it as text.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};

use crate::game::{Position, Viewer};
use crate::log::{Lineup, LogFile, Mismatch, Replay};
use crate::proto::{self, event::Kind};
use crate::text::{Line, Narrator, TableSnapshot, Tone};
use crate::wire;

pub(crate) struct LoadedLog<'a> {
    pub file: &'a LogFile,
    /// The replay before its first event.
    pub start: Replay<'a>,
    /// It names the players who began the match.
    pub narrator: Narrator,
    /// What errors call the file.
    name: String,
    /// For the events that a fork inherits, whose players the log does not name.
    anonymous: Narrator,
    /// Each event from which the players are others, and who they are. The first is event 0.
    lineups: Vec<(u32, Vec<proto::Player>, Narrator)>,
}

impl<'a> LoadedLog<'a> {
    /// Fails if the header describes no match that can be played.
    pub fn new(file: &'a LogFile, name: String) -> Result<LoadedLog<'a>> {
        let start = Replay::new(&file.log).map_err(|it| anyhow!("{name}: {}", file.locate(&it)))?;
        let (rules, players) = (start.game().rules(), file.log.players());
        let narrator = wire::text::narrator(rules, &players);
        let anonymous = Narrator::new(rules.clone(), &vec![""; players.len()]);
        let from =
            |seq, players: &[_]| (seq, players.to_vec(), wire::text::narrator(rules, players));
        let (mut lineup, mut lineups) = (Lineup::new(&file.log.header), vec![from(0, &players)]);
        for event in &file.log.events {
            let is_change = matches!(event.kind, Some(Kind::SeatChanged(_)));
            if lineup.apply(event).is_ok() && is_change && lineup.has_begun() {
                lineups.push(from(event.seq, lineup.players()));
            }
        }
        Ok(LoadedLog { file, start, narrator, name, anonymous, lineups })
    }

    /// The narrator that names the players of this event.
    pub fn narrator_at(&self, seq: u32) -> &Narrator {
        if seq <= self.file.log.inherited() { &self.anonymous } else { &self.lineup_at(seq).2 }
    }

    /// Who has each seat at this event.
    pub fn players_at(&self, seq: u32) -> &[proto::Player] {
        &self.lineup_at(seq).1
    }

    /// Each set of players that the match has had.
    pub fn all_players(&self) -> impl Iterator<Item = &[proto::Player]> {
        self.lineups.iter().map(|lineup| &lineup.1[..])
    }

    fn lineup_at(&self, seq: u32) -> &(u32, Vec<proto::Player>, Narrator) {
        &self.lineups[self.lineups.partition_point(|lineup| lineup.0 <= seq).saturating_sub(1)]
    }

    /// The events of a hole, from its deal to its scores or else the log's end.
    pub fn hole(&self, hole: u32) -> Result<RangeInclusive<u32>> {
        let events = || {
            (1..).zip(&self.file.log.events).filter_map(|(seq, it)| Some((seq, it.kind.as_ref()?)))
        };
        let deals = || events().filter(|(_, kind)| matches!(kind, Kind::Dealt(_)));
        let deal = (hole as usize).checked_sub(1).and_then(|index| deals().nth(index));
        let (first, _) = deal.ok_or_else(|| {
            anyhow!("there is no hole {hole}; the log has {}, counted from 1", deals().count())
        })?;
        let scored =
            events().find(|&(seq, kind)| seq > first && matches!(kind, Kind::HoleScored(_)));
        Ok(first..=scored.map_or(u32::MAX, |(seq, _)| seq))
    }

    /// A mismatch, with the file's name and line.
    pub fn error(&self, mismatch: Mismatch) -> anyhow::Error {
        anyhow!("{}: {}", self.name, self.file.locate(&mismatch))
    }

    /// A replay that has taken the events up to `seq`, or all if there are fewer.
    pub fn replay_to(&self, seq: u32) -> Result<Replay<'a>> {
        let mut replay = self.start.clone();
        replay.run_to(seq).map_err(|mismatch| self.error(mismatch))?;
        Ok(replay)
    }

    /// Takes the next event, and says whether there was one.
    pub fn step(&self, replay: &mut Replay<'_>) -> Result<bool> {
        Ok(replay.step().map_err(|mismatch| self.error(mismatch))?.is_some())
    }

    /// The last event that a replay took, in words.
    pub fn last_event(&self, replay: &Replay<'_>, viewer: Viewer) -> Vec<Line> {
        let Some(event) = replay.seen(viewer) else { return Vec::new() };
        let mut lines = wire::text::narrate(self.narrator_at(event.seq), replay.game(), &event);
        if event.seq == self.file.log.inherited() {
            let words = "The fork begins here. Other players made the moves so far.";
            lines.push(Line::toned(words, Tone::Notice));
        }
        lines
    }

    /// The table at which a replay's next event happens.
    pub fn table(&self, replay: &Replay<'_>, viewer: Viewer, width: usize) -> Vec<Line> {
        let table = TableSnapshot::from(&replay.game().view(viewer));
        self.narrator_at(replay.seq() + 1).table(&table, width)
    }

    /// The position of the seat that decides next, unless it holds a card that the viewer may not
    /// see.
    pub fn position(&self, replay: &Replay<'_>, viewer: Viewer) -> Option<Line> {
        let game = replay.game();
        let seat = viewer.seat().or(game.deciding().first())?;
        let position = Position::of(&game.view(Viewer::Seat(seat)))?;
        Some(if viewer.sees(seat) || position.view().unseen() == game.view(viewer).unseen() {
            position.line()
        } else {
            Line::toned(format!("The position shows in the view of seat {seat}."), Tone::Faint)
        })
    }

    /// The holes that a replay has scored.
    pub fn scorecard(&self, replay: &Replay<'_>, width: usize) -> Vec<Line> {
        let events = &self.file.log.events[..replay.seq() as usize];
        let holes = events.iter().filter_map(|event| match &event.kind {
            Some(Kind::HoleScored(hole)) => Some(hole),
            _ => None,
        });
        let holes = wire::text::hole_scores(replay.game(), holes);
        self.narrator.scorecard(&holes.expect("the replay has read these events"), width)
    }
}
