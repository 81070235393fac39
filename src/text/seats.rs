//! Changes of players and clocks, in words.

use std::fmt;

use super::comma_separated;

/// An event that moves no card. Before the deal a seat may have a number that it later loses, so
/// these name seats by number, and carry the players' names themselves.
pub(crate) enum SeatEvent {
    Joined { seat: u32, name: String },
    Freed { seat: u32 },
    NewToken { seat: u32, name: String },
    Bot { seat: u32, name: String, stands_in: bool },
    GivenBack { seat: u32, name: String },
    Dropped(Vec<u32>),
    Paused,
    Resumed,
    TimeAdded { seat: Option<u32>, ms: u32 },
}

impl fmt::Display for SeatEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SeatEvent::Joined { seat, name } if name.is_empty() => {
                write!(f, "Seat {seat} is taken")
            }
            SeatEvent::Joined { seat, name } => write!(f, "{name} takes seat {seat}"),
            SeatEvent::Freed { seat } => write!(f, "Seat {seat} is open again"),
            SeatEvent::NewToken { seat, name } => {
                write!(f, "{} has seat {seat}, with a new token", or_else(name, "A player"))
            }
            SeatEvent::Bot { seat, name, stands_in: true } => {
                write!(f, "The bot {name} stands in at seat {seat}")
            }
            SeatEvent::Bot { seat, name, .. } => write!(f, "The bot {name} takes seat {seat}"),
            SeatEvent::GivenBack { seat, name } => {
                write!(f, "{} is back in seat {seat}", or_else(name, "Its player"))
            }
            SeatEvent::Dropped(seats) => {
                let noun = if seats.len() == 1 { "seat" } else { "seats" };
                write!(f, "The match starts without {noun} {}", comma_separated(seats))
            }
            SeatEvent::Paused => f.write_str("The clocks are paused"),
            SeatEvent::Resumed => f.write_str("The clocks run again"),
            SeatEvent::TimeAdded { seat, ms } => {
                let whose = seat.map_or("Each seat".into(), |seat| format!("Seat {seat}"));
                write!(f, "{whose} gets {} s more", f64::from(*ms) / 1000.0)
            }
        }
    }
}

fn or_else<'a>(name: &'a str, nameless: &'a str) -> &'a str {
    if name.is_empty() { nameless } else { name }
}
