//! A match as people see it in a terminal. All of it is drawn from what one viewer was sent, so it
//! cannot show more than that viewer may know.

mod ink;
mod scorecard;
mod story;
mod table;

use std::io::{self, IsTerminal};

pub(super) use ink::{Line, Tone};
pub(super) use story::move_words;

use crate::proto;
use crate::rules::printable;

/// The width in a pipe.
const PIPE_WIDTH: usize = 80;

/// The game and its players, and the terminal that shows them.
pub(super) struct Screen {
    title: String,
    names: Vec<String>,
    /// The width of the longest name of a card.
    card_width: usize,
    colour: bool,
}

impl Screen {
    pub fn new(rules: Option<&proto::Rules>, players: &[proto::Player]) -> Screen {
        let title =
            rules.map(|rules| if rules.title.is_empty() { &rules.name } else { &rules.title });
        let cards = rules.iter().flat_map(|rules| &rules.cards);
        let unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
        let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Screen {
            title: printable(title.map_or("", String::as_str)),
            names: names(players),
            card_width: cards.map(|kind| Line::from(&*kind.name).width()).max().unwrap_or(0),
            colour: io::stdout().is_terminal() && unset("NO_COLOR") && !dumb,
        }
    }

    /// What a seat is called.
    pub fn name(&self, seat: u32) -> String {
        self.names.get(seat as usize).cloned().unwrap_or_else(|| format!("seat {seat}"))
    }

    /// The game and who sits where, in a line.
    pub fn heading(&self) -> Line {
        let seats = self.names.iter().enumerate().map(|(seat, name)| {
            if *name == format!("seat {seat}") {
                name.clone()
            } else {
                format!("{name} in seat {seat}")
            }
        });
        Line::toned(&self.title, Tone::Strong).plain(format!(": {}", list(seats)))
    }

    pub fn print(&self, out: &mut impl io::Write, lines: &[Line]) -> io::Result<()> {
        lines.iter().try_for_each(|line| writeln!(out, "{}", self.paint(line)))
    }

    pub fn paint(&self, line: &Line) -> String {
        line.paint(self.colour)
    }

    pub fn width(&self) -> usize {
        let size = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
        size.map(|(columns, _)| columns.into()).filter(|&columns| columns > 0).unwrap_or(PIPE_WIDTH)
    }
}

/// A name for each seat that no other seat has.
fn names(players: &[proto::Player]) -> Vec<String> {
    let name = |(seat, player): (usize, &proto::Player)| {
        let name = printable(&player.name.chars().take(64).collect::<String>());
        if name.trim().is_empty() {
            format!("seat {seat}")
        } else if players.iter().filter(|other| other.name == player.name).count() > 1 {
            format!("{name}#{seat}")
        } else {
            name
        }
    };
    players.iter().enumerate().map(name).collect()
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
