//! The table: the stock, the pile and every seat's grid, with each slot's number on its top edge.

use super::{Line, Screen, Tone};
use crate::proto::{self, Phase};

/// The columns between two grids.
const GAP: usize = 3;
/// How many cards of the pile are named.
const PILE_SHOWN: usize = 6;

impl Screen {
    pub fn table(&self, view: &proto::View) -> Vec<Line> {
        let title = Line::toned(&self.title, Tone::Strong);
        if view.hole == 0 {
            return vec![title.plain(", before the first deal")];
        }
        let playoff = if view.playoff { " (playoff)" } else { "" };
        let title = title.plain(format!(", hole {}{playoff}: {}", view.hole, self.stage(view)));
        let mut lines = vec![title, self.middle(view)];
        let grids: Vec<_> =
            (0..).zip(&view.grids).map(|(seat, it)| self.grid(view, seat, it)).collect();
        let width = grids.iter().flatten().map(Line::width).max().unwrap_or(0) + GAP;
        for row in grids.chunks(((self.width() + GAP) / width).max(1)) {
            lines.push(Line::default());
            for at in 0..row.iter().map(Vec::len).max().unwrap_or(0) {
                let parts = row.iter().map(|grid| grid.get(at).cloned().unwrap_or_default());
                let placed = |line: Line, (place, part)| line.padded(place * width).then(part);
                lines.push(parts.enumerate().fold(Line::default(), placed));
            }
        }
        lines
    }

    fn stage(&self, view: &proto::View) -> String {
        let last = if view.went_out.is_some() { ", a last turn" } else { "" };
        match view.phase() {
            Phase::TeeOff => "tee-off".into(),
            Phase::Turn | Phase::Holding => format!("{} to play{last}", self.name(view.turn())),
            Phase::Ended => "the match is over".into(),
            Phase::Scoring | Phase::Waiting | Phase::Unspecified => "scoring".into(),
        }
    }

    fn middle(&self, view: &proto::View) -> Line {
        let boxed = |card| Line::from("[").then(face(card)).plain("]");
        let mut line = Line::from(&*format!("Stock {} cards   Pile ", view.stock_size));
        let mut pile = view.pile.iter().rev();
        line = line.then(pile.next().map_or_else(|| "empty".into(), boxed));
        for card in pile.by_ref().take(PILE_SHOWN - 1) {
            line = line.add(format!(" {}", card.name), Tone::Faint);
        }
        if pile.len() > 0 {
            line = line.add(format!(" +{}", pile.len()), Tone::Faint);
        }
        if view.phase() == Phase::Holding {
            line = line
                .plain("   Drawn ")
                .then(view.held.as_ref().map_or_else(|| "[?]".into(), boxed));
        }
        line
    }

    fn grid(&self, view: &proto::View, seat: u32, grid: &proto::Grid) -> Vec<Line> {
        let name =
            format!("{seat} {}", self.name(seat).trim_start_matches(&format!("seat {seat}")));
        let name = match view.turn {
            Some(turn) if turn == seat => Line::toned(format!("▸ {name}"), Tone::Notice),
            _ => Line::toned(name, Tone::Strong),
        };
        let marks = [
            (view.dealer == Some(seat), ", dealer"),
            (view.went_out == Some(seat), ", out"),
            (grid.left, ", left"),
            (grid.slots.is_empty() && !grid.left, ", not dealt"),
        ];
        let marks: String =
            marks.iter().filter(|(shown, _)| *shown).map(|(_, mark)| *mark).collect();
        let mut lines =
            vec![name, Line::toned(format!("total {}{marks}", grid.total()), Tone::Faint)];
        let (columns, width) = (view.columns.max(1) as usize, self.card_width.max(2) + 2);
        let edge = |[left, between, right]: [&str; 3], label: &dyn Fn(usize) -> String| {
            let parts: Vec<_> = (0..columns).map(|at| format!("{:─<width$}", label(at))).collect();
            Line::toned(format!("{left}{}{right}", parts.join(between)), Tone::Faint)
        };
        for (row, slots) in grid.slots.chunks(columns).enumerate() {
            let corners = if row == 0 { ["┌", "┬", "┐"] } else { ["├", "┼", "┤"] };
            lines.push(edge(corners, &|column| (row * columns + column).to_string()));
            let add = |line: Line, slot| line.then(cell(slot, width)).add("│", Tone::Faint);
            lines.push(slots.iter().fold(Line::toned("│", Tone::Faint), add));
        }
        if !grid.slots.is_empty() {
            lines.push(edge(["└", "┴", "┘"], &|_| String::new()));
        }
        lines
    }
}

/// A card that the viewer knows though it lies face down is in brackets.
fn cell(slot: &proto::Slot, width: usize) -> Line {
    match &slot.card {
        Some(card) if slot.face_up => face(card).centred(width),
        Some(card) => Line::toned(format!("({})", card.name), Tone::Notice).centred(width),
        None if slot.gone => Line::default().padded(width),
        None => Line::toned("░".repeat(width), Tone::Faint),
    }
}

fn face(card: &proto::Card) -> Line {
    let tone = match card.value() {
        ..=0 => Tone::Good,
        1..8 => Tone::Strong,
        8.. => Tone::Bad,
    };
    Line::toned(&card.name, tone)
}
