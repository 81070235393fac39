//! Stepping forward and back through a log, on the whole terminal.

use std::io::{self, Write};

use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use crossterm::terminal::{self, ClearType};
use crossterm::{cursor, execute, queue};

use crate::cli::terminal::{paint, width};
use crate::game::Viewer;
use crate::log::{Mismatch, Replay};
use crate::proto::event::Kind;
use crate::text::{Line, Tone};
use crate::tools::loaded_log::LoadedLog;

/// The events between two checkpoints, and so the most that going to any event replays.
const STRIDE: u32 = 64;
/// The most events listed before the present one.
const HISTORY: u32 = 5;
const KEYS: &str = "←→ event  [ ] hole  12⏎ event 12  3h hole 3  v viewer  ↑↓ scroll  q quit";

/// The outer result is the terminal's, and the inner the log's.
pub(super) fn run(
    log: &LoadedLog<'_>,
    viewer: Viewer,
    at: Option<u32>,
) -> io::Result<anyhow::Result<()>> {
    let (mut stepper, mismatch) = Stepper::new(log, viewer);
    stepper.go(at.or(stepper.deals.first().copied()).unwrap_or(0));
    let _screen = AlternateScreen::enter()?;
    loop {
        stepper.draw(mismatch.as_ref())?;
        if let Event::Key(key) = event::read()?
            && key.kind != KeyEventKind::Release
        {
            let control = key.modifiers.contains(KeyModifiers::CONTROL);
            match key.code {
                KeyCode::Char('q') => break,
                KeyCode::Char('c' | 'd') if control => break,
                code => stepper.press(code),
            }
        }
    }
    Ok(mismatch.map_or(Ok(()), |mismatch| Err(log.error(mismatch))))
}

struct Stepper<'a> {
    log: &'a LoadedLog<'a>,
    /// The replay at every `STRIDE` events.
    checkpoints: Vec<Replay<'a>>,
    /// The event that deals each hole.
    deals: Vec<u32>,
    /// The last event that can be shown.
    last: u32,
    seq: u32,
    viewer: Viewer,
    typed: Option<u32>,
    scroll: usize,
}

impl<'a> Stepper<'a> {
    /// A log that goes wrong is shown up to there.
    fn new(log: &'a LoadedLog<'a>, viewer: Viewer) -> (Stepper<'a>, Option<Mismatch>) {
        let (mut replay, mut checkpoints, mut deals) = (log.start.clone(), Vec::new(), Vec::new());
        let mismatch = loop {
            if replay.seq() % STRIDE == 0 {
                checkpoints.push(replay.clone());
            }
            match replay.step() {
                Ok(Some(step)) if matches!(step.record.kind, Some(Kind::Dealt(_))) => {
                    deals.push(step.record.seq);
                }
                Ok(Some(_)) => {}
                end => break end.err(),
            }
        };
        let last = replay.seq();
        (
            Stepper { log, checkpoints, deals, last, seq: 0, viewer, typed: None, scroll: 0 },
            mismatch,
        )
    }

    fn go(&mut self, seq: u32) {
        self.seq = seq.min(self.last);
    }

    fn press(&mut self, key: KeyCode) {
        let (seq, deals) = (self.seq, self.deals.iter().copied());
        match (key, self.typed.take()) {
            (KeyCode::Char(digit @ '0'..='9'), typed) => {
                let tens = typed.unwrap_or(0).saturating_mul(10);
                self.typed = Some(tens.saturating_add(digit as u32 - '0' as u32));
            }
            (KeyCode::Backspace, Some(typed)) => self.typed = Some(typed / 10).filter(|&n| n > 0),
            (KeyCode::Enter | KeyCode::Char('g'), Some(seq)) => self.go(seq),
            (KeyCode::Char('h'), Some(hole)) => {
                self.go(deals.take(hole.max(1) as usize).next_back().unwrap_or(0));
            }
            (KeyCode::Right | KeyCode::Enter | KeyCode::Char(' ' | 'l' | 'n'), count) => {
                self.go(seq.saturating_add(count.unwrap_or(1)));
            }
            (KeyCode::Left | KeyCode::Backspace | KeyCode::Char('h' | 'p'), count) => {
                self.go(seq.saturating_sub(count.unwrap_or(1)));
            }
            (KeyCode::PageDown | KeyCode::Char(']'), _) => {
                self.go(deals.filter(|&deal| deal > seq).min().unwrap_or(u32::MAX));
            }
            (KeyCode::PageUp | KeyCode::Char('['), _) => {
                self.go(deals.filter(|&deal| deal < seq).max().unwrap_or(0));
            }
            (KeyCode::Home | KeyCode::Char('g'), _) => self.go(0),
            (KeyCode::End | KeyCode::Char('G'), _) => self.go(u32::MAX),
            (KeyCode::Tab | KeyCode::Char('v'), seat) => self.change_viewer(seat),
            (KeyCode::Down | KeyCode::Char('j'), _) => self.scroll += 1,
            (KeyCode::Up | KeyCode::Char('k'), _) => self.scroll = self.scroll.saturating_sub(1),
            _ => {}
        }
    }

    /// To the seat that was typed; or else from everyone's through each seat's to all cards.
    fn change_viewer(&mut self, typed: Option<u32>) {
        let seat = |number| self.log.start.game().seat(number).map(Viewer::Seat);
        self.viewer = match (typed, self.viewer) {
            (Some(number), viewer) => seat(number).unwrap_or(viewer),
            (None, Viewer::Spectator) => seat(0).unwrap_or(Viewer::AllCards),
            (None, Viewer::Seat(own)) => seat(u32::from(own) + 1).unwrap_or(Viewer::AllCards),
            (None, Viewer::AllCards) => Viewer::Spectator,
        };
    }

    /// The table and the latest events, with as many earlier ones as fit in this height.
    fn body(&self, width: usize, height: usize) -> Vec<Line> {
        let fit = |lines: Vec<Line>| lines.iter().flat_map(|line| line.wrapped(width)).collect();
        let from = self.seq.saturating_sub(HISTORY + 1);
        let mut replay = self.checkpoints[(from / STRIDE) as usize].clone();
        let mut events: Vec<Vec<Line>> = Vec::new();
        while replay.seq() < self.seq && matches!(replay.step(), Ok(Some(_))) {
            if replay.seq() > from {
                events.push(fit(self.log.last_event(&replay, self.viewer)));
            }
        }
        let table: Vec<Line> = fit(self.log.table(&replay, self.viewer, width));
        let scorecard: Vec<Line> = fit(self.log.scorecard(&replay, width));
        let room = height.saturating_sub(table.len() + 1 + scorecard.len());
        while events.len() > 1 && events.iter().map(Vec::len).sum::<usize>() > room {
            events.remove(0);
        }
        let position = fit(Vec::from_iter(self.log.position(&replay, self.viewer)));
        [table, vec![Line::default()], events.concat(), scorecard, position].concat()
    }

    fn status(&self, mismatch: Option<&Mismatch>) -> Line {
        let viewer = match self.viewer {
            Viewer::Spectator => "as everyone saw it".into(),
            Viewer::Seat(seat) => format!("as {} saw it", self.log.narrator.name(seat)),
            Viewer::AllCards => "with all cards".into(),
        };
        let line =
            Line::toned(format!("Event {} of {}, {viewer}", self.seq, self.last), Tone::Strong);
        match (self.typed, mismatch, self.log.file.cut_off) {
            (Some(typed), ..) => line.add(format!("   {typed}_"), Tone::Notice),
            (_, Some(_), _) => line.add("; the log is wrong after its last", Tone::Bad),
            (.., Some(_)) => line.add("; the log is cut off", Tone::Bad),
            _ => line,
        }
    }

    fn draw(&mut self, mismatch: Option<&Mismatch>) -> io::Result<()> {
        let (_, rows) = terminal::size()?;
        let (width, height) = (width(), usize::from(rows).saturating_sub(2).max(1));
        let mut body = self.body(width, height);
        self.scroll = self.scroll.min(body.len().saturating_sub(height));
        body.drain(..self.scroll);
        body.resize(height, Line::default());
        body.extend([self.status(mismatch), Line::toned(KEYS, Tone::Faint)]);
        let mut out = Vec::new();
        for (row, line) in (0..).zip(&body) {
            queue!(out, cursor::MoveTo(0, row), terminal::Clear(ClearType::UntilNewLine))?;
            write!(out, "{}", paint(&line.wrapped(width)[0]))?;
        }
        io::stdout().write_all(&out)?;
        io::stdout().flush()
    }
}

/// Gives the terminal back as it was, however the stepper ends.
struct AlternateScreen;

impl AlternateScreen {
    fn enter() -> io::Result<AlternateScreen> {
        terminal::enable_raw_mode()?;
        let screen = AlternateScreen;
        execute!(io::stdout(), terminal::EnterAlternateScreen, cursor::Hide)?;
        Ok(screen)
    }
}

impl Drop for AlternateScreen {
    fn drop(&mut self) {
        // There is nowhere to report that the terminal has gone.
        execute!(io::stdout(), cursor::Show, terminal::LeaveAlternateScreen).ok();
        terminal::disable_raw_mode().ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::{LogFile, tests::sample};
    use crate::rules::Seat;

    fn typed(stepper: &mut Stepper<'_>, keys: &str) -> u32 {
        let code = |key| if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) };
        keys.chars().for_each(|key| stepper.press(code(key)));
        stepper.seq
    }

    #[test]
    fn keys_go_to_events_and_holes_and_stop_at_the_ends() {
        let file = LogFile::from(sample::plain(1));
        let log = LoadedLog::new(&file, "log".into()).unwrap();
        let (mut stepper, _) = Stepper::new(&log, Viewer::Spectator);
        let (last, second) = (file.log.events.len() as u32, stepper.deals[1]);
        let steps = [
            ("p", 0),
            ("12\n", 12),
            ("  p", 13),
            ("]", second),
            ("]", last),
            ("[", second),
            ("g2h", second),
            ("99999999999\n ", last),
        ];
        for (keys, seq) in steps {
            assert_eq!(typed(&mut stepper, keys), seq, "{keys:?}");
        }
        typed(&mut stepper, "vv");
        assert_eq!(stepper.viewer, Viewer::Seat(Seat::new(1)));
    }

    #[test]
    fn going_back_shows_the_table_that_going_forward_did() {
        let file = LogFile::from(sample::plain(1));
        let log = LoadedLog::new(&file, "log".into()).unwrap();
        let (mut stepper, _) = Stepper::new(&log, Viewer::AllCards);
        let text = |lines: Vec<Line>| lines.iter().map(Line::to_string).collect::<String>();
        for seq in (0..=stepper.last).rev() {
            let replay = log.replay_to(seq).unwrap();
            stepper.go(seq);
            let table = text(log.table(&replay, Viewer::AllCards, 500));
            assert!(text(stepper.body(500, 50)).starts_with(&table), "event {seq}");
        }
    }
}
