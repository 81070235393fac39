//! Limits that the protocol states, for the server and for the commands that stand in for one.

use std::time::Duration;

/// How often a stream with nothing to say shows that it lives.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(15);

/// The most bytes in a player's name.
pub(crate) const NAME: usize = 64;

/// The most bytes in a note on a move.
pub(crate) const NOTE: usize = 1024;

/// The shortest key that a caller may make up, on a server that asks for none.
pub(crate) const SHORTEST_KEY: usize = 16;

/// The decisions that a bot takes at once, unless it says otherwise.
pub(crate) const USUAL_DECISIONS: u32 = 256;

/// The most that it may ask for.
pub(crate) const DECISIONS: u32 = 4096;

/// The most events that come with a bot's decision.
pub(crate) const DECISION_EVENTS: u32 = 2048;
