//! Showing text on the terminal: its width, and the colour of each tone.

use std::io::{self, IsTerminal};
use std::sync::LazyLock;

use crossterm::style::Stylize;

use crate::text::{Line, Tone};

/// The width of output that goes to a pipe.
const PIPE_WIDTH: usize = 80;

static USES_COLOUR: LazyLock<bool> = LazyLock::new(|| {
    let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    io::stdout().is_terminal() && !no_colour && !dumb
});

/// The columns that standard output has now.
pub(super) fn width() -> usize {
    let size = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    size.map(|(columns, _)| columns.into()).filter(|&columns| columns > 0).unwrap_or(PIPE_WIDTH)
}

/// Writes lines that are meant for standard output.
pub(super) fn print(out: &mut impl io::Write, lines: &[Line]) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(out, "{}", paint(line)))
}

/// A line in colour, if standard output takes colour.
pub(super) fn paint(line: &Line) -> String {
    if !*USES_COLOUR {
        return line.to_string();
    }
    line.styled(|text, tone| match tone {
        Tone::Plain => text.into(),
        Tone::Strong => text.bold().to_string(),
        Tone::Faint => text.dim().to_string(),
        Tone::Good => text.green().bold().to_string(),
        Tone::Bad => text.red().to_string(),
        Tone::Notice => text.dark_yellow().to_string(),
    })
}
