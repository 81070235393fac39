//! What happens when the reader of stdout, such as `head`, has gone.
//!
//! Most commands then stop, and succeed. One that gives a verdict or changes something must run to
//! its end, or its exit code would be wrong.

use std::io::{self, ErrorKind, Write};

pub(super) fn is_cause_of(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// Stdout, for a command that must run to its end. What nobody reads is dropped.
pub(super) struct LossyStdout;

impl Write for LossyStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(io::stdout().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush())
    }
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
