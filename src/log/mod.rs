//! The log file. A log stands alone: it needs no server, no database and no rules file.

mod setup;
mod write;

pub(crate) use setup::{MAX_NONCE, Setup, header};

use crate::proto;

/// The version of the log format that this release writes, and the newest that it reads.
pub(crate) const FORMAT: u32 = 1;

/// A match's header and events.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Log {
    pub header: proto::LogHeader,
    pub events: Vec<proto::Event>,
}

impl Log {
    /// Adds an event, with the next number and no time.
    pub fn push(&mut self, kind: proto::event::Kind) {
        let seq = self.events.len() as u32 + 1;
        self.events.push(proto::Event { seq, kind: Some(kind), ..Default::default() });
    }
}
