//! What a game is: deck, grid, patterns and scoring.
//!
//! A loose [`Spec`] becomes checked [`Rules`] once, and nothing checks it again.

mod card;
mod catalog;
mod checked;
mod encoding;
mod entry;
mod error;
mod explain;
mod file;
mod hand;
pub mod limits;
mod overlay;
mod pattern;
mod place;
mod score;
mod settle;
mod sheet;
mod slot_bytes;
pub mod spec;
mod validate;
mod words;

pub use card::{Card, Counts, Hand};
pub use catalog::Catalog;
pub use checked::Rules;
pub(crate) use encoding::{decode, transcode};
pub use error::RulesError;
pub(crate) use file::is_path;
pub use hand::HandError;
pub use place::{Seat, Seats, Slot, Slots};
pub use score::{Combination, HandScore};
pub(crate) use settle::PENALTY;
pub use settle::{Adjusted, SeatScore};
pub(crate) use slot_bytes::SlotBytes;
pub use spec::Spec;
pub(crate) use words::{counted, excerpt, is_control, printable, suggest};
