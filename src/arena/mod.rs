//! Duplicate tournaments and their statistics. `docs/arena.md` explains the method.
//!
//! An [`ArenaPlan`] says who sits where for each deal. Deals are played in any order, here by a
//! [`LocalArena`] or else by a server. [`ArenaResults`] counts them in the plan's order, so that no
//! result depends on threads or timing.
//!
//! ```
//! use std::{ops::ControlFlow, sync::Arc};
//!
//! use backnine::arena::{ArenaPlan, Entrant, EntrantKind, LocalArena};
//! use backnine::{bots::BotName, proto::RunArenaRequest, rules::Catalog};
//!
//! let entrant = |bot: BotName| Entrant { name: bot.to_string(), kind: EntrantKind::BuiltIn(bot) };
//! let bots = vec![entrant(BotName::Random), entrant(BotName::Greedy)];
//! let request = RunArenaRequest { matches: 20, ..Default::default() };
//! let plan = ArenaPlan::new(Catalog::built_in().find("play-nine")?, bots, 7, &request)?;
//!
//! let arena = LocalArena::new(Arc::new(plan)).expect("no bot is remote");
//! let results = arena.run(2, |_| ControlFlow::Continue(()))?;
//! assert_eq!(results.report().best, Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod estimate;
mod ladder;
mod local;
mod plan;
mod played;
mod rating;
mod results;
mod sequential;
mod shuffles;
mod tally;
#[cfg(test)]
pub(crate) mod tests;
mod verdict;

pub(crate) use ladder::{Ladder, Placings, RatedPlayer};
pub use local::LocalArena;
pub(crate) use local::{BatchLimits, BatchStopped};
pub use plan::{ArenaError, ArenaPlan, Entrant, EntrantKind};
pub(crate) use plan::{MAX_BOTS, MAX_CONCURRENCY, MAX_NAME, seat_count};
pub(crate) use played::{Played, PlayedDeal};
pub use results::ArenaResults;
