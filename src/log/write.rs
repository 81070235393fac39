//! Writing a log as JSON Lines.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::Log;
use crate::rules::is_control;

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
}

/// Writes a header or an event. Characters that a terminal would obey are escaped.
pub(crate) fn write_line(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    message.serialize(&mut Serializer::with_formatter(&mut *out, EscapeControls))?;
    out.write_all(b"\n")
}

/// JSON itself escapes only the controls of ASCII below the space.
struct EscapeControls;

impl Formatter for EscapeControls {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| {
            if is_control(c) { write!(out, "\\u{:04x}", u32::from(c)) } else { write!(out, "{c}") }
        })
    }
}
