//! Writing a log as JSON Lines.

use std::io::{self, Write};

use super::Log;

impl Log {
    /// Writes in many small pieces, so give it a buffered writer.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut out, &self.header)?;
        out.write_all(b"\n")?;
        for event in &self.events {
            serde_json::to_writer(&mut out, event)?;
            out.write_all(b"\n")?;
        }
        out.flush()
    }
}
