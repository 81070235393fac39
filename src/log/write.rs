//! Writing a log as JSON Lines.

use std::io::{self, Write};

use serde::Serialize;

use super::Log;

/// A piece ends with the line that takes it past this many bytes.
const PIECE: usize = 64 << 10;

impl Log {
    /// Writes the log file. It makes many small writes, so give it a buffered writer.
    ///
    /// # Errors
    ///
    /// If the writer fails.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        write_line(&mut out, &self.header)?;
        self.events.iter().try_for_each(|event| write_line(&mut out, event))?;
        out.flush()
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut file = Vec::new();
        self.write(&mut file).expect("a log can be written to memory");
        file
    }

    /// The file in pieces of whole lines, each made when it is asked for.
    pub(crate) fn into_pieces(self) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        let (mut header, mut events) = (Some(self.header), self.events.into_iter());
        let mut next = move || {
            let mut piece = Vec::new();
            header.take().map_or(Ok(()), |header| write_line(&mut piece, &header))?;
            while piece.len() < PIECE
                && let Some(event) = events.next()
            {
                write_line(&mut piece, &event)?;
            }
            Ok((!piece.is_empty()).then_some(piece))
        };
        std::iter::from_fn(move || next().transpose())
    }
}

fn write_line(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, message)?;
    out.write_all(b"\n")
}
