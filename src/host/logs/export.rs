//! A match's log file, made piece by piece as it is read.

use std::sync::Arc;

use futures_util::{Stream, stream};

use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::limits::{ANSWER, STREAM_PIECE};
use crate::host::matches::LiveMatch;
use crate::log::write_line;
use crate::proto::ErrorReason;
use crate::scheduler::{Job, Permit, Resource};

/// A piece holds whole lines, unless one line is longer than this.
const LONGEST_PIECE: usize = ANSWER - STREAM_PIECE;

/// Only a cursor, so an export that is never read holds one piece at most.
struct Export {
    live: Arc<LiveMatch>,
    /// The last event that has been written; none before the header has.
    written: Option<u32>,
    last: u32,
    /// What did not fit the last piece.
    unsent: Vec<u8>,
    memory: Permit,
}

pub(super) fn pieces(
    context: Arc<Context>,
    live: Arc<LiveMatch>,
    stream: Permit,
    memory: Permit,
) -> impl Stream<Item = Result<Vec<u8>>> {
    let export = Export { last: live.seq(), live, written: None, unsent: Vec::new(), memory };
    stream::try_unfold((context, export, stream), |(context, mut export, stream)| async move {
        if export.unsent.is_empty() && export.written.is_some_and(|seq| seq >= export.last) {
            return Ok(None);
        }
        let next = move |job: &Job<'_>| export.next(job).map(|piece| (piece, export));
        let (piece, export) = context.scheduler.run(stream.tenant(), next).await??;
        Ok(Some((piece, (context, export, stream))))
    })
}

impl Export {
    fn next(&mut self, job: &Job<'_>) -> Result<Vec<u8>> {
        let damaged =
            |error: std::io::Error| Error::new(ErrorReason::MatchDamaged, error.to_string());
        let mut piece = std::mem::take(&mut self.unsent);
        if piece.is_empty() {
            if self.written.is_none() {
                write_line(&mut piece, &self.live.header(job)).map_err(damaged)?;
            }
            let written = self.written.get_or_insert(0);
            for event in
                self.live.events_after(*written, job)?.iter().filter(|it| it.seq <= self.last)
            {
                write_line(&mut piece, event).map_err(damaged)?;
                *written = event.seq;
            }
        }
        let fitting = &piece[..piece.len().min(LONGEST_PIECE)];
        let end =
            fitting.iter().rposition(|&byte| byte == b'\n').map_or(fitting.len(), |at| at + 1);
        self.unsent = piece.split_off(end);
        self.memory.resize(Resource::Memory, self.unsent.len())?;
        Ok(piece)
    }
}
