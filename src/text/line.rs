//! Lines of styled text. Text enters only through [`Line::add`], which escapes control characters.

use std::fmt;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::rules::printable;

/// What a piece of text means, which a terminal shows as a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Notice,
}

/// One line, in pieces that each have a tone. It displays as plain text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Line(Vec<(String, Tone)>);

impl From<&str> for Line {
    fn from(text: &str) -> Line {
        Line::toned(text, Tone::Plain)
    }
}

impl Line {
    pub fn toned(text: impl AsRef<str>, tone: Tone) -> Line {
        Line::default().add(text, tone)
    }

    /// Lines as plain text, with no newline at the end.
    pub fn join(lines: &[Line]) -> String {
        lines.iter().map(Line::to_string).collect::<Vec<_>>().join("\n")
    }

    pub fn add(mut self, text: impl AsRef<str>, tone: Tone) -> Line {
        self.0.push((printable(text.as_ref()), tone));
        self
    }

    pub fn plain(self, text: impl AsRef<str>) -> Line {
        self.add(text, Tone::Plain)
    }

    pub fn then(mut self, other: Line) -> Line {
        self.0.extend(other.0);
        self
    }

    /// The columns that it takes.
    pub fn width(&self) -> usize {
        self.0.iter().map(|(text, _)| text.width()).sum()
    }

    pub fn padded(self, width: usize) -> Line {
        let spaces = width.saturating_sub(self.width());
        self.plain(" ".repeat(spaces))
    }

    pub fn right_aligned(self, width: usize) -> Line {
        Line::default().padded(width.saturating_sub(self.width())).then(self)
    }

    pub fn centred(self, width: usize) -> Line {
        let left = width.saturating_sub(self.width()).div_ceil(2);
        Line::default().padded(left).then(self).padded(width)
    }

    /// The line in pieces of at most this width.
    pub fn wrapped(&self, width: usize) -> Vec<Line> {
        let (mut lines, mut line, mut used) = (Vec::new(), Line::default(), 0);
        for (text, tone) in &self.0 {
            let mut piece = String::new();
            for c in text.chars() {
                let columns = c.width().unwrap_or(0);
                if used > 0 && used + columns > width {
                    line.0.push((std::mem::take(&mut piece), *tone));
                    lines.push(std::mem::take(&mut line));
                    used = 0;
                }
                piece.push(c);
                used += columns;
            }
            line.0.push((piece, *tone));
        }
        lines.push(line);
        lines
    }

    /// The line with each piece passed through `style`, and no space at its end.
    pub fn styled(&self, style: impl Fn(&str, Tone) -> String) -> String {
        let pieces = self.0.iter().map(|(text, tone)| style(text, *tone));
        pieces.collect::<String>().trim_end().into()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.styled(|text, _| text.into()))
    }
}
