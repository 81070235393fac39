//! The table: the stock, the pile and every seat's grid, with each slot's number on its top edge.

use super::{GridSnapshot, Line, Narrator, TableSnapshot, Tone};
use crate::game::{Phase, View};
use crate::rules::spec::PowerStep;
use crate::rules::{Card, Seat, Slot};

/// The columns between two grids.
const GAP: usize = 3;
/// How many cards of the pile are named.
const PILE_SHOWN: usize = 6;

impl Narrator {
    /// The table, with as many grids side by side as fit in `width` columns.
    pub fn table(&self, table: &TableSnapshot, width: usize) -> Vec<Line> {
        let title = Line::toned(self.rules.title(), Tone::Strong);
        if table.hole == 0 {
            return vec![title.plain(", before the first deal")];
        }
        let playoff = if table.playoff { " (playoff)" } else { "" };
        let title = title.plain(format!(", hole {}{playoff}: {}", table.hole, self.phase(table)));
        let mut lines = vec![title, self.stock_and_pile(table)];
        lines.extend(self.power(table));
        let grids: Vec<_> = table.grids.iter().map(|grid| self.grid(table, grid)).collect();
        let stride = grids.iter().flatten().map(Line::width).max().unwrap_or(0) + GAP;
        for row in grids.chunks((width.saturating_add(GAP) / stride).max(1)) {
            lines.push(Line::default());
            for at in 0..row.iter().map(Vec::len).max().unwrap_or(0) {
                let parts = row.iter().map(|grid| grid.get(at).cloned().unwrap_or_default());
                let placed = |line: Line, (place, part)| line.padded(place * stride).then(part);
                lines.push(parts.enumerate().fold(Line::default(), placed));
            }
        }
        lines
    }

    fn phase(&self, table: &TableSnapshot) -> String {
        let last = if table.went_out.is_some() { ", a last turn" } else { "" };
        match table.phase {
            Phase::TeeOff => "tee-off".into(),
            Phase::Turn | Phase::Holding | Phase::Power | Phase::TurnEnd => {
                format!("{} to play{last}", self.name(table.turn.map_or(0, u32::from)))
            }
            Phase::Ended => "the match is over".into(),
            Phase::Scoring | Phase::Waiting => "scoring".into(),
        }
    }

    /// What choosing a card does, while a power is in use.
    fn power(&self, table: &TableSnapshot) -> Option<Line> {
        let power = self.rules.power(*table.pile.last()?)?;
        let begun = table.grids.iter().any(|grid| !grid.chosen.is_empty());
        let task = match power.steps.get(table.power_step?)? {
            _ if begun => "a card of another seat to exchange with the one marked *",
            PowerStep::LookOwn => "a card of one's own to look at",
            PowerStep::LookOther => "a card of another seat to look at",
            PowerStep::LookAny => "any card to look at",
            PowerStep::Exchange => "a card of one's own to exchange",
            PowerStep::ExchangeAny => "the first of two cards to exchange",
        };
        Some(Line::toned(format!("Power {}: choose {task}", power.name), Tone::Notice))
    }

    fn stock_and_pile(&self, table: &TableSnapshot) -> Line {
        let boxed = |card| Line::from("[").then(self.face(card)).plain("]");
        let mut line = Line::from(&*format!("Stock {} cards   Pile ", table.stock_size));
        let mut pile = table.pile.iter().copied().rev();
        line = line.then(pile.next().map_or_else(|| "empty".into(), boxed));
        for card in pile.by_ref().take(PILE_SHOWN - 1) {
            line = line.add(format!(" {}", self.rules.card_name(card)), Tone::Faint);
        }
        if pile.len() > 0 {
            line = line.add(format!(" +{}", pile.len()), Tone::Faint);
        }
        if table.phase == Phase::Holding {
            line = line.plain("   Drawn ").then(table.held.map_or_else(|| "[?]".into(), boxed));
        }
        line
    }

    fn grid(&self, table: &TableSnapshot, grid: &GridSnapshot) -> Vec<Line> {
        let rules = &self.rules;
        let names = rules.cards().map(|card| Line::from(rules.card_name(card)).width());
        let width = names.max().unwrap_or(0).max(2) + 2;
        let columns = rules.spec().grid.columns as usize;
        let edge = |[left, between, right]: [&str; 3], label: &dyn Fn(usize) -> String| {
            let parts: Vec<_> = (0..columns).map(|at| format!("{:─<width$}", label(at))).collect();
            Line::toned(format!("{left}{}{right}", parts.join(between)), Tone::Faint)
        };
        let mut lines = self.grid_heading(table, grid).to_vec();
        let slots: Vec<_> = rules.slots().iter().zip(grid.cards.iter().copied()).collect();
        for (row, slots) in slots.chunks(columns).enumerate() {
            let corners = if row == 0 { ["┌", "┬", "┐"] } else { ["├", "┼", "┤"] };
            let mark = |slot| if grid.chosen.contains(slot) { "*" } else { "" };
            lines.push(edge(corners, &|column| {
                format!("{}{}", slots[column].0, mark(slots[column].0))
            }));
            let add = |line: Line, &(slot, card): &(Slot, Card)| {
                let cell = self.cell(card, grid.face_down.contains(slot), width);
                line.then(cell).add("│", Tone::Faint)
            };
            lines.push(slots.iter().fold(Line::toned("│", Tone::Faint), add));
        }
        if !slots.is_empty() {
            lines.push(edge(["└", "┴", "┘"], &|_| String::new()));
        }
        lines
    }

    /// The seat's number and name, and under them its total.
    fn grid_heading(&self, table: &TableSnapshot, grid: &GridSnapshot) -> [Line; 2] {
        let seat = grid.seat;
        let name =
            format!("{seat} {}", self.name(seat).trim_start_matches(&format!("seat {seat}")));
        let name = match table.turn {
            Some(turn) if turn == seat => Line::toned(format!("▸ {name}"), Tone::Notice),
            _ => Line::toned(name, Tone::Strong),
        };
        let marks = [
            (table.dealer == Some(seat), ", dealer"),
            (table.went_out == Some(seat), ", out"),
            (grid.left, ", left"),
            (grid.cards.is_empty() && !grid.left, ", not dealt"),
        ];
        let marks: String =
            marks.iter().filter(|(shown, _)| *shown).map(|(_, mark)| *mark).collect();
        [name, Line::toned(format!("total {}{marks}", grid.total), Tone::Faint)]
    }

    /// A card that the viewer knows though it lies face down is in brackets.
    fn cell(&self, card: Card, face_down: bool, width: usize) -> Line {
        match card {
            Card::GONE => Line::default().padded(width),
            Card::UNKNOWN => Line::toned("░".repeat(width), Tone::Faint),
            _ if face_down => {
                let name = format!("({})", self.rules.card_name(card));
                Line::toned(name, Tone::Notice).centred(width)
            }
            _ => self.face(card).centred(width),
        }
    }

    fn face(&self, card: Card) -> Line {
        let tone = match self.rules.value(card) {
            ..=0 => Tone::Good,
            1..8 => Tone::Strong,
            8.. => Tone::Bad,
        };
        Line::toned(self.rules.card_name(card), tone)
    }
}

/// A seat's hand and the card that it is deciding about, in one line.
pub(crate) fn situation(view: &View<'_>, seat: Seat) -> String {
    let rules = view.rules();
    let card = match (view.held(), view.pile().last()) {
        (Some(held), _) => format!(", holding {}", rules.card_name(held)),
        (None, Some(&top)) => format!(", {} on the pile", rules.card_name(top)),
        (None, None) => String::new(),
    };
    let last = if view.went_out().is_some() { ", last turn" } else { "" };
    format!("{}{card}{last}", rules.write_hand(&view.hand(seat)))
}
