//! What a game is: deck, grid, patterns and scoring.
//!
//! A loose [`Spec`] becomes checked [`Rules`] once, and nothing checks it again.

mod card;
mod catalog;
mod checked;
mod file;
pub mod limits;
mod pattern;
mod place;
mod score;
pub mod spec;
mod validate;

pub use card::{Card, Counts, Hand};
pub use catalog::Catalog;
pub use checked::Rules;
pub use place::{Seat, Seats, Slot, Slots};
pub use score::{Breakdown, Combination};
pub use spec::Spec;
pub use validate::RulesError;
