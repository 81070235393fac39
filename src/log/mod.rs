//! The log file. A log stands alone: it needs no server, no database and no rules file.
//!
//! `docs/log-format.md` specifies it. This records a match, reads its file back, and replays it:
//!
//! ```
//! use backnine::bots::{Bot, Greedy};
//! use backnine::game::{Match, Seed, Seeded};
//! use backnine::log::{Log, Replay, Verdict};
//! use backnine::play::{MatchLoop, Players};
//! use backnine::{proto::Player, rules::Catalog};
//!
//! let (rules, seed) = (Catalog::built_in().find("golf-4")?, Seed::from_number(7));
//! let mut log = Log::new("example".into(), &rules, vec![Player::default(); 2], &seed);
//! let (mut game, mut chance) = (Match::new(rules, 2)?, Seeded::without_nonces(&seed, 2));
//! let mut players =
//!     Players::new(game.seats(), seed.for_bots(), |_, view, dice| Greedy.choose(view, dice));
//! MatchLoop::new(&mut game, &mut chance, log.recorder(&seed)).run(&mut players);
//!
//! let mut bytes = Vec::new();
//! log.write(&mut bytes)?;
//! let file = Log::read(&bytes[..])?;
//! assert_eq!(file.verify(), Verdict::Complete);
//!
//! let mut replay = Replay::new(&file.log)?;
//! while let Some(step) = replay.step()? {
//!     if let Some((seat, mv)) = step.mv() {
//!         println!("seat {seat}: {mv}");
//!     }
//! }
//! assert_eq!(replay.game(), &game);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decisions;
mod derive;
mod episode;
mod fork;
mod frame;
mod lineup;
mod mismatch;
mod read;
mod recorder;
mod redeal;
mod replay;
mod setup;
#[cfg(test)]
pub(crate) mod tests;
mod verify;
mod write;

pub(crate) use decisions::{DecisionRow, DecisionTable};
pub(crate) use fork::{ForkError, fork};
pub(crate) use lineup::{Lineup, is_outside_play};
pub use mismatch::Mismatch;
pub(crate) use read::LogText;
pub(crate) use read::MAX_SENT;
pub use read::{LogFile, ReadError};
pub use recorder::Recorder;
pub use replay::{Replay, ReplayStep};
pub(crate) use setup::{MAX_NONCE, Setup, format_for, header};
pub use verify::Verdict;
pub(crate) use write::write_line;

use crate::game::Seed;
use crate::proto::{self, event::Kind};
use crate::rules::Rules;

/// The newest log format that this release reads. It writes the lowest that a log allows.
pub(crate) const FORMAT: u32 = 2;

/// A match's header and events.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Log {
    /// The rules, the players and the seed.
    pub header: proto::LogHeader,
    /// The events, with nothing hidden.
    pub events: Vec<proto::Event>,
}

impl Log {
    /// The log of a match in which nothing has happened. Its shuffles must come from
    /// [`Seeded::without_nonces`](crate::game::Seeded::without_nonces) with this seed.
    pub fn new(match_id: String, rules: &Rules, players: Vec<proto::Player>, seed: &Seed) -> Log {
        Log { header: header(match_id, rules, players, seed), events: Vec::new() }
    }

    /// The number of events that come from another match.
    pub(crate) fn inherited(&self) -> u32 {
        self.header.fork.as_ref().map_or(0, |fork| fork.seq)
    }

    /// The players as they sat when play began. Joins that a fork inherited do not count.
    pub fn players(&self) -> Vec<proto::Player> {
        self.first_lineup().players().into()
    }

    /// Who sat where when play began. An event that is wrong ends the search.
    pub(crate) fn first_lineup(&self) -> Lineup {
        let mut lineup = Lineup::new(&self.header);
        let is_early = |event: &&proto::Event| {
            event.seq <= self.inherited() || event.kind.as_ref().is_none_or(is_outside_play)
        };
        for event in self.events.iter().take_while(is_early) {
            if lineup.apply(event).is_err() {
                break;
            }
        }
        lineup
    }

    /// Gives the header the lowest format that its rules and the events allow.
    pub(crate) fn set_format(&mut self) {
        let mut lineup = Lineup::new(&self.header);
        let fits = self.events.iter().all(|event| lineup.apply(event).is_ok());
        let of_events = if fits { lineup.format() } else { FORMAT };
        self.header.format = of_events.max(format_for(self.header.rules.as_ref()));
    }

    /// The event with the remarks on the move of event `seq`. For a reshuffle that is the draw.
    pub(crate) fn remarked(&self, seq: u32) -> Option<&proto::Event> {
        self.event(seq + u32::from(self.is_reshuffle(seq)))
    }

    /// Whether its last event ends the match.
    pub(crate) fn is_over(&self) -> bool {
        self.events.last().is_some_and(|last| matches!(last.kind, Some(Kind::MatchEnded(_))))
    }

    /// Whether the server made the move of event `seq`, because its seat ran out of time.
    pub(crate) fn timed_out(&self, seq: u32) -> bool {
        self.remarked(seq).is_some_and(|record| record.timed_out)
    }

    /// The event at which the decision behind event `seq` was made: for a draw, any reshuffle.
    pub(crate) fn decision_of(&self, seq: u32) -> u32 {
        seq - u32::from(self.is_reshuffle(seq.saturating_sub(1)))
    }

    fn is_reshuffle(&self, seq: u32) -> bool {
        self.event(seq).is_some_and(|event| matches!(event.kind, Some(Kind::Reshuffled(_))))
    }

    fn event(&self, seq: u32) -> Option<&proto::Event> {
        self.events.get((seq as usize).checked_sub(1)?)
    }

    /// The number of events before the first card is picked or dealt.
    fn lobby_len(&self) -> usize {
        self.events.iter().take_while(|it| it.kind.as_ref().is_some_and(is_outside_play)).count()
    }
}

/// As much of a file's text as belongs in a message.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(160) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
