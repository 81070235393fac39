//! The scorecard: a row for each seat, a column for each hole.

use super::{Line, Narrator, Tone};
use crate::game::{Adjusted, HoleScore};

impl Narrator {
    /// As many of the latest holes as fit in `width` columns. The best score of each stands out.
    pub fn scorecard(&self, holes: &[HoleScore], width: usize) -> Vec<Line> {
        if holes.is_empty() {
            return Vec::new();
        }
        let scores = || holes.iter().flat_map(|hole| &hole.scores);
        let labels = holes.iter().map(label).chain(scores().map(|it| it.strokes.to_string()));
        let cell_width = labels.map(|text| text.len()).max().unwrap_or(0).max(2) + 2;
        let names = self.names.iter().map(|name| Line::from(&**name).width());
        let margin = names.max().unwrap_or(0).max("Hole".len());
        let room = width.saturating_sub(margin + "  Total".len()) / cell_width;
        let shown = &holes[holes.len().saturating_sub(room.max(1))..];

        let row = |name: Line, cells: Vec<Line>, total: Line| {
            let add = |line: Line, cell: Line| line.then(cell.right_aligned(cell_width));
            cells.into_iter().fold(name.padded(margin), add).then(total.right_aligned(7))
        };
        let faint = |text: &str| Line::toned(text, Tone::Faint);
        let labels = shown.iter().map(|hole| faint(&label(hole))).collect();
        let mut lines = vec![Line::default(), row(faint("Hole"), labels, faint("Total"))];
        for (seat, name) in (0..).zip(&self.names) {
            let total =
                scores().rfind(|score| u32::from(score.seat) == seat).map_or(0, |it| it.total);
            let cells = shown.iter().map(|hole| strokes(hole, seat)).collect();
            lines.push(row(
                Line::from(&**name),
                cells,
                Line::toned(total.to_string(), Tone::Strong),
            ));
        }
        lines.extend(shown.iter().flat_map(|hole| self.notes(hole, width)));
        lines
    }

    /// A hole's adjustments, as many to a line as fit.
    fn notes(&self, hole: &HoleScore, width: usize) -> Vec<Line> {
        let note = |one: &Adjusted| {
            let strokes =
                if one.strokes == 0 { String::new() } else { format!(" {:+}", one.strokes) };
            let out = if one.dropped_out { " (drops out)" } else { "" };
            format!("{} {}{strokes}{out}", self.name(one.seat), self.adjustment_name(one))
        };
        let mut lines: Vec<String> = Vec::new();
        for note in hole.adjustments.iter().map(note) {
            match lines.last_mut() {
                Some(line) if line.len() + note.len() + 2 <= width => *line += &format!(", {note}"),
                _ => lines.push(format!("Hole {}: {note}", label(hole))),
            }
        }
        lines.into_iter().map(|line| Line::toned(line, Tone::Faint)).collect()
    }
}

fn label(hole: &HoleScore) -> String {
    format!("{}{}", if hole.playoff { "P" } else { "" }, hole.hole)
}

fn strokes(hole: &HoleScore, seat: u32) -> Line {
    let best = hole.scores.iter().map(|score| score.strokes).min();
    match hole.scores.iter().find(|score| u32::from(score.seat) == seat).map(|score| score.strokes)
    {
        Some(strokes) if Some(strokes) == best => Line::toned(strokes.to_string(), Tone::Good),
        Some(strokes) => Line::from(&*strokes.to_string()),
        None => Line::toned("·", Tone::Faint),
    }
}
