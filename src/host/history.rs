//! A match's records in memory, in the form that the store holds, with an index to read them by.

use std::collections::HashMap;

use super::record::{Record, Request, unframe};
use super::{Error, Result};
use crate::proto::{self, event::Kind};

#[derive(Default)]
pub(super) struct History {
    bytes: Vec<u8>,
    /// Each record's last event, and where the record starts.
    index: Vec<(u32, u32)>,
    /// The last event of the record that answered each request.
    requests: HashMap<u64, u32>,
    /// The events that score a hole or end the match.
    outcomes: Vec<u32>,
}

impl History {
    /// `framed` is `record` as the store holds it.
    pub fn push(&mut self, record: &Record, framed: &[u8]) {
        let Some(last) = record.events.last() else { return };
        self.index.push((last.seq, self.bytes.len() as u32));
        self.bytes.extend_from_slice(framed);
        self.requests.extend(record.request.map(|request| (request.id, last.seq)));
        let is_outcome = |event: &&proto::Event| {
            matches!(event.kind, Some(Kind::HoleScored(_) | Kind::MatchEnded(_)))
        };
        self.outcomes.extend(record.events.iter().filter(is_outcome).map(|event| event.seq));
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The records that hold events after this one.
    pub fn records(&self, after_seq: u32) -> impl Iterator<Item = Record> + '_ {
        let first = self.index.partition_point(|&(last, _)| last <= after_seq);
        records(self.index.get(first).map_or(&[], |&(_, start)| &self.bytes[start as usize..]))
    }

    pub fn events(&self, after_seq: u32) -> impl Iterator<Item = proto::Event> + '_ {
        self.records(after_seq)
            .flat_map(|record| record.events)
            .filter(move |event| event.seq > after_seq)
    }

    /// The events after this one that score a hole or end the match.
    pub fn outcomes(&self, after_seq: u32) -> impl Iterator<Item = Kind> + '_ {
        let later = &self.outcomes[self.outcomes.partition_point(|&seq| seq <= after_seq)..];
        later.iter().filter_map(|&seq| self.events(seq - 1).next()?.kind)
    }

    /// The record that answered this request before, if any did.
    pub fn answered(&self, request: Request) -> Result<Option<Record>> {
        let record = self.requests.get(&request.id).and_then(|&seq| self.records(seq - 1).next());
        match record {
            Some(record) if record.request != Some(request) => Err(Error::reused_request()),
            record => Ok(record),
        }
    }
}

/// Reads bytes that came from a [`History`], and so were checked on their way in.
pub(super) fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record> + '_ {
    std::iter::from_fn(move || if bytes.is_empty() { None } else { unframe(&mut bytes).ok() })
}
