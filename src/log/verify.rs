//! Checking a whole log: its commitment, and every move, score and shuffle.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Log, LogFile, Mismatch, Replay};
use crate::game::Match;
use crate::proto;

/// How a log came out of its check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is right, to the end of the match.
    Complete,
    /// It is right, and stops where a practice match that is still being played would.
    Unfinished,
    /// It is right as far as it goes, but its last lines are lost.
    Truncated,
    /// It is not what the rules and the seed give.
    Wrong(Mismatch),
}

impl Log {
    /// Checks the commitment and every move, score and shuffle, and gives the game after the last
    /// event.
    ///
    /// # Errors
    ///
    /// At the first place where the log is wrong.
    pub fn verify(&self) -> Result<Match, Mismatch> {
        let mut replay = Replay::seeded(self)?;
        let hash = replay.seed().commitment();
        if self.header.commitment != hash {
            return Err(Mismatch::header(
                format!("the commitment {}, the seed's SHA-256", STANDARD.encode(hash)),
                super::excerpt(&STANDARD.encode(&self.header.commitment)),
            ));
        }
        if self.header.fork.is_some() && self.header.practice.is_none() {
            return Err(Mismatch::header("\"practice\" in a fork", "none"));
        }
        replay.run_to(u32::MAX)?;
        Ok(replay.game().clone())
    }
}

impl LogFile {
    /// Like [`Log::verify`], and also tells whether the log is whole.
    pub fn verify(&self) -> Verdict {
        let (log, whole) = (&self.log, self.cut_off.is_none());
        let waiting = log.lobby_len() == log.events.len();
        match log.verify() {
            Err(mismatch) => Verdict::Wrong(mismatch),
            Ok(game) if game.is_over() && whole => Verdict::Complete,
            // Only a practice match gives its log before the end: between two moves, or, as a
            // training episode, between two holes.
            Ok(game)
                if whole
                    && log.header.practice.is_some()
                    && log.events.len() >= log.inherited() as usize
                    && (waiting || !game.deciding().is_empty() || game.is_between_holes()) =>
            {
                Verdict::Unfinished
            }
            Ok(_) => Verdict::Truncated,
        }
    }

    /// A mismatch in words, with its line.
    pub fn locate(&self, mismatch: &Mismatch) -> String {
        format!("line {}, {mismatch}", self.line(mismatch.seq))
    }

    /// A verdict on this file, as the protocol and `--json` give it.
    pub(crate) fn report(&self, verdict: Verdict) -> proto::VerifyLogResponse {
        let events = self.log.events.len() as u32;
        let ending = match &verdict {
            Verdict::Wrong(mismatch) => return self.mismatch_report(mismatch),
            Verdict::Complete => "to the end of the match".into(),
            Verdict::Unfinished => "and the match is not over".into(),
            Verdict::Truncated => match self.cut_off {
                Some(line) => format!("but the log is cut off at line {line}"),
                None => "but the log is cut off before the end of the match".into(),
            },
        };
        let mut summary = format!("{events} events verified, {ending}");
        if self.log.header.fork.is_some() {
            let inherited = self.log.inherited();
            summary += &format!("; a fork, whose shuffles up to event {inherited} are inherited");
        } else if self.log.header.practice.as_ref().is_some_and(|it| !it.decks.is_empty()) {
            summary += "; the deck was stacked";
        }
        let unknown = self.log.events.iter().filter(|event| event.kind.is_none()).count();
        if unknown > 0 {
            summary += &format!("; skipped {unknown} of unknown kinds");
        }
        let complete = verdict == Verdict::Complete;
        proto::VerifyLogResponse { valid: true, complete, events, mismatch: None, summary }
    }

    fn mismatch_report(&self, mismatch: &Mismatch) -> proto::VerifyLogResponse {
        let Mismatch { seq, expected, found } = mismatch.clone();
        proto::VerifyLogResponse {
            events: seq.saturating_sub(1),
            mismatch: Some(proto::Mismatch { line: self.line(seq), seq, expected, found }),
            summary: self.locate(mismatch),
            ..Default::default()
        }
    }
}
