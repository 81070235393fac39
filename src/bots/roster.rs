//! The built-in bots, by name.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{Bot, Greedy, Random};
use crate::rules::Rules;

/// A built-in bot, as a command line or a request names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BotName {
    /// See [`Random`].
    Random,
    /// See [`Greedy`].
    Greedy,
}

/// Why a name is not a built-in bot's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BotNameError {
    /// No built-in bot is called that; a remote one may be.
    #[error("no built-in bot is called {0:?}; they are {all}", all = BotName::ALL.join(", "))]
    Unknown(String),
    /// It names a built-in bot, with a setting that the bot does not take.
    #[error("{0}")]
    Setting(String),
}

impl BotName {
    /// Every built-in bot's name.
    pub const ALL: &[&str] = &["random", "greedy"];

    /// The bot, ready to play these rules at a table of this many seats. Cheap enough to call for
    /// each decision.
    pub fn build(self, _rules: &Arc<Rules>, _seats: usize) -> Arc<dyn Bot> {
        match self {
            BotName::Random => Arc::new(Random),
            BotName::Greedy => Arc::new(Greedy),
        }
    }

    /// Whether it decides in microseconds, and so needs no thread of its own.
    pub fn is_quick(self) -> bool {
        matches!(self, BotName::Random | BotName::Greedy)
    }
}

impl FromStr for BotName {
    type Err = BotNameError;

    fn from_str(name: &str) -> Result<BotName, BotNameError> {
        match name.to_ascii_lowercase().as_str() {
            "random" => Ok(BotName::Random),
            "greedy" => Ok(BotName::Greedy),
            _ => Err(BotNameError::Unknown(name.into())),
        }
    }
}

impl fmt::Display for BotName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            BotName::Random => "random",
            BotName::Greedy => "greedy",
        })
    }
}
