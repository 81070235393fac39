//! A match's records in memory, in the form that the store holds, with an index to read them by.

use foldhash::HashMap;
use prost::Message;

use super::record::{CommitRecord, Fingerprints, event_bytes, split_frame};
use crate::host::error::{Error, Result};
use crate::proto::{self, event::Kind};

#[derive(Default)]
pub(in crate::host) struct History {
    bytes: Vec<u8>,
    /// Each record's last event, and where the record starts.
    index: Vec<(u32, u32)>,
    /// The last event of the record that answered each request.
    requests: HashMap<u64, u32>,
    /// The events that score a hole or end the match.
    outcomes: Vec<u32>,
    /// The size of those events.
    pub outcome_bytes: usize,
}

impl History {
    /// `framed` is `record` as the store holds it.
    pub fn push(&mut self, record: &CommitRecord, framed: &[u8]) {
        let Some(last) = record.events.last() else { return };
        self.index.push((last.seq, self.bytes.len() as u32));
        self.bytes.extend_from_slice(framed);
        self.requests.extend(record.request.map(|request| (request.id, last.seq)));
        let is_outcome = |event: &&proto::Event| {
            matches!(event.kind, Some(Kind::HoleScored(_) | Kind::MatchEnded(_)))
        };
        for event in record.events.iter().filter(is_outcome) {
            self.outcomes.push(event.seq);
            self.outcome_bytes += event.encoded_len();
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes of memory that it takes.
    pub fn size(&self) -> usize {
        self.bytes.capacity() + 8 * self.index.capacity() + 17 * self.requests.capacity()
    }

    /// A copy of the records that hold events after this one. It ends with the record that takes
    /// it past `bytes`.
    pub fn copy_records(&self, after_seq: u32, bytes: usize) -> Vec<u8> {
        let all = self.after(after_seq).1;
        let mut rest = all;
        while all.len() - rest.len() < bytes && split_frame(&mut rest).is_some() {}
        all[..all.len() - rest.len()].to_vec()
    }

    pub fn event(&self, seq: u32) -> Option<Kind> {
        self.events(seq.checked_sub(1)?).next()?.kind
    }

    /// The events after this one. Each is decoded only when it is taken, since a deal is costly.
    pub fn events(&self, after_seq: u32) -> impl Iterator<Item = proto::Event> + '_ {
        let (before, bytes) = self.after(after_seq);
        let events = bodies(bytes).flat_map(event_bytes).skip((after_seq - before) as usize);
        events.map_while(|event| proto::Event::decode(event).ok())
    }

    /// The records that hold events after this one, and the number of events before them.
    fn after(&self, seq: u32) -> (u32, &[u8]) {
        // Nearly every reader is at most a few records behind.
        let behind = self.index.iter().rev().take(4).position(|&(last, _)| last <= seq);
        let first = match behind {
            Some(behind) => self.index.len() - behind,
            None => self.index.partition_point(|&(last, _)| last <= seq),
        };
        let start = self.index.get(first).map_or(self.bytes.len(), |&(_, start)| start as usize);
        (self.index[..first].last().map_or(0, |&(last, _)| last), &self.bytes[start..])
    }

    /// The numbers of the events after this one that score a hole or end the match.
    pub fn outcomes(&self, after_seq: u32) -> &[u32] {
        &self.outcomes[self.outcomes.partition_point(|&seq| seq <= after_seq)..]
    }

    /// The record that answered this request before, if any did.
    pub fn answered(&self, request: Fingerprints) -> Result<Option<CommitRecord>> {
        let record =
            self.requests.get(&request.id).and_then(|&seq| records(self.after(seq - 1).1).next());
        match record {
            Some(record) if !record.request.is_some_and(|it| it.has_content_of(request)) => {
                Err(Error::reused_request())
            }
            record => Ok(record),
        }
    }
}

/// Reads bytes that came from a [`History`], and so were checked on their way in.
pub(in crate::host) fn records(bytes: &[u8]) -> impl Iterator<Item = CommitRecord> + '_ {
    bodies(bytes).map_while(|body| CommitRecord::decode(body).ok())
}

fn bodies(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || Some(split_frame(&mut bytes)?.0))
}
