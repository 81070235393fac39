//! What the text of a match needs to know of it: the rules, and the players' names.

use std::sync::Arc;

use super::{Line, Tone, comma_separated};
use crate::rules::{Rules, printable};

/// The most characters of a player's name that are shown.
const MAX_NAME: usize = 64;

/// Writes the events, tables and scorecards of one match.
pub(crate) struct Narrator {
    pub(super) rules: Arc<Rules>,
    /// No two are the same.
    pub(super) names: Vec<String>,
}

impl Narrator {
    /// `names` has one for each seat. An empty one becomes `seat 2`, and a shared one `ann#2`.
    pub fn new(rules: Arc<Rules>, names: &[&str]) -> Narrator {
        let unique = |(seat, &given): (usize, &&str)| {
            let name = printable(&given.chars().take(MAX_NAME).collect::<String>());
            if name.trim().is_empty() {
                format!("seat {seat}")
            } else if names.iter().filter(|&&other| other == given).count() > 1 {
                format!("{name}#{seat}")
            } else {
                name
            }
        };
        Narrator { rules, names: names.iter().enumerate().map(unique).collect() }
    }

    /// What a seat is called.
    pub fn name(&self, seat: impl Into<u32>) -> String {
        let seat = seat.into();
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
        Line::toned(self.rules.title(), Tone::Strong).plain(format!(": {}", comma_separated(seats)))
    }
}
