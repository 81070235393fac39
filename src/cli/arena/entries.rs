//! Reading `--bots`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use crate::arena::{Entrant, EntrantKind};
use crate::bots::{BotName, BotNameError};
use crate::cli::weights_arg;
use crate::rules::Rules;
use crate::tools::bot_process::command_of;
use crate::tools::served_arena::ServedBot;

/// One name of `--bots`.
pub(super) struct BotArg {
    /// As it was typed.
    pub given: String,
    /// As a server knows it, unless it is a program.
    pub name: String,
    pub command: Option<String>,
    /// The path in `expert:PATH`.
    weights: Option<String>,
}

pub(super) fn parse(lists: &[String]) -> Vec<BotArg> {
    let entry = |given: &str| {
        let expert = weights_arg::path_of(given);
        BotArg {
            given: given.into(),
            name: if expert.is_some() { "expert" } else { given }.into(),
            command: command_of(given),
            weights: expert.map(Into::into),
        }
    };
    lists.iter().flat_map(|list| split(list)).map(entry).collect()
}

impl BotArg {
    /// For an arena that a server runs.
    pub fn served(&self) -> ServedBot {
        self.command.clone().map_or_else(|| ServedBot::Named(self.name.clone()), ServedBot::Command)
    }

    /// For an arena with no `--server`.
    pub fn entrant(&self, rules: &Arc<Rules>, seats: usize) -> Result<Entrant> {
        let kind = match (&self.weights, self.name.parse()) {
            _ if self.command.is_some() => EntrantKind::Remote,
            (Some(path), _) => EntrantKind::Ready(weights_arg::expert(path, rules, seats)?),
            (None, Ok(name)) => EntrantKind::BuiltIn(name),
            (None, Err(error @ BotNameError::Unknown(_))) => bail!(
                "{error}\n(a program is named as cmd:\"python my_bot.py\", and a remote bot \
                 needs --server)"
            ),
            (None, Err(error)) => bail!(error),
        };
        Ok(Entrant { name: self.given.clone(), kind })
    }
}

/// A server seats bots by name alone, so `expert:PATH` can only take the place of `expert`, and
/// only on a private one.
pub(super) fn register_weights(entries: &[BotArg], private: bool) -> Result<()> {
    let Some(path) = entries.iter().find_map(|entry| entry.weights.as_ref()) else { return Ok(()) };
    ensure!(private, "a server cannot read {path}; leave --server out, or name plain expert");
    let mut experts = entries.iter().filter(|entry| entry.name.parse() == Ok(BotName::Expert));
    ensure!(
        experts.all(|entry| entry.weights.as_ref() == Some(path)),
        "in an arena with a cmd: bot, every expert must have the same weights"
    );
    weights_arg::read(Path::new(path))?.register();
    Ok(())
}

/// Splits at commas, apart from those that a command has in quotes or after a backslash.
fn split(list: &str) -> Vec<&str> {
    let (mut quote, mut escaped) = (None, false);
    let separates = |c: char| {
        match c {
            _ if escaped => escaped = false,
            '\\' if quote != Some('\'') => escaped = true,
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            ',' => return quote.is_none(),
            _ => {}
        }
        false
    };
    list.split(separates).map(str::trim).filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_quoted_comma_stays_in_its_command() {
        assert_eq!(split("greedy, random,"), ["greedy", "random"]);
        assert_eq!(split("cmd:a -x '1,\"2',greedy"), ["cmd:a -x '1,\"2'", "greedy"]);
        assert_eq!(split(r#"cmd:"a 1,2",cmd:b 3\,4"#), [r#"cmd:"a 1,2""#, r"cmd:b 3\,4"]);
    }
}
