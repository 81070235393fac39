//! The engine.
//!
//! [`Match::decide`] turns a move into an event, or refuses it. [`Match::due`] gives the event that
//! must follow with nobody deciding: a deal, a cleared column, a score. Neither changes anything.
//! [`Match::apply`] cannot fail, and is the only thing that does. [`Match::play`] is those three in
//! a loop. Whatever a player may know comes through a [`View`].

mod apply;
mod chance;
mod choices;
mod decide;
mod dice;
mod due;
mod event;
mod knowledge;
mod lead;
mod legal;
mod moves;
mod position;
mod refusal;
mod state;
mod targets;
mod turn;
mod view;

pub use chance::{Chance, Seed, Seeded, Shuffle};
pub use dice::Dice;
pub use event::{Deal, EndReason, Event, HoleScore, LeaveReason, Pick, Standings};
pub(crate) use lead::lead;
pub use legal::Legal;
pub use moves::Move;
pub(crate) use position::{GridSetup, PoolSetup, PositionSetup, SlotSetup};
pub use position::{Position, PositionError};
pub use refusal::Refusal;
pub use state::{Match, Phase, SetupError};
pub use targets::Targets;
pub use view::{View, Viewer};

pub use crate::rules::{Adjusted, SeatScore};
