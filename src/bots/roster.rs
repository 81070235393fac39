//! The built-in bots, by name.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{Bot, Expert, Greedy, Random, Search};
use crate::rules::Rules;

/// A built-in bot, as a command line or a request names it.
///
/// ```
/// use backnine::bots::BotName;
/// use backnine::rules::Catalog;
///
/// let name: BotName = "search:2000".parse()?;
/// assert_eq!(name, BotName::Search(2000));
/// let bot = name.build(&Catalog::built_in().find("skyjo")?, 4);
/// assert_eq!(bot.notice(), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BotName {
    /// See [`Random`].
    Random,
    /// See [`Greedy`].
    Greedy,
    /// See [`Search`]; with its budget.
    Search(u32),
    /// See [`Expert`].
    Expert,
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
    pub const ALL: &[&str] = &["random", "greedy", "search", "expert"];

    /// The bot, ready to play these rules at a table of this many seats. Cheap enough to call for
    /// each decision.
    pub fn build(self, rules: &Arc<Rules>, seats: usize) -> Arc<dyn Bot> {
        match self {
            BotName::Random => Arc::new(Random),
            BotName::Greedy => Arc::new(Greedy),
            BotName::Search(budget) => Arc::new(Search::new(rules, budget)),
            BotName::Expert => Arc::new(Expert::new(rules, seats)),
        }
    }

    /// Whether it decides in microseconds, and so needs no thread of its own.
    pub(crate) fn is_quick(self) -> bool {
        matches!(self, BotName::Random | BotName::Greedy)
    }
}

impl FromStr for BotName {
    type Err = BotNameError;

    fn from_str(name: &str) -> Result<BotName, BotNameError> {
        let (kind, setting) = name.split_once(':').map_or((name, None), |(a, b)| (a, Some(b)));
        let refuse = |problem: &str| Err(BotNameError::Setting(format!("{name:?}: {problem}")));
        match (kind.to_ascii_lowercase().as_str(), setting) {
            ("random", None) => Ok(BotName::Random),
            ("greedy", None) => Ok(BotName::Greedy),
            ("search", None) => Ok(BotName::Search(Search::BUDGET)),
            ("expert", None) => Ok(BotName::Expert),
            ("search", Some(budget)) => match budget.parse() {
                Ok(budget @ 1..=Search::MAX_BUDGET) => Ok(BotName::Search(budget)),
                _ => refuse(&format!(
                    "the budget is a count from 1 to {}, as in search:2000",
                    Search::MAX_BUDGET
                )),
            },
            ("expert", Some(_)) => refuse(
                "only `backnine arena` reads weights by their path; elsewhere, put GAME.weights \
                 beside GAME.toml and name plain expert",
            ),
            (kind @ ("random" | "greedy"), Some(_)) => refuse(&format!("{kind} takes no setting")),
            _ => Err(BotNameError::Unknown(name.into())),
        }
    }
}

impl fmt::Display for BotName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            BotName::Random => f.pad("random"),
            BotName::Greedy => f.pad("greedy"),
            BotName::Search(Search::BUDGET) => f.pad("search"),
            BotName::Search(budget) => f.pad(&format!("search:{budget}")),
            BotName::Expert => f.pad("expert"),
        }
    }
}
