//! Reading `--bots`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use crate::arena::{Entrant, EntrantKind, MAX_BOTS, MAX_NAME};
use crate::bots::{BotName, BotNameError};
use crate::cli::weights_arg;
use crate::host::limits::NAME;
use crate::rules::Rules;
use crate::tools::bot_process::Program;
use crate::tools::served_arena::ServedBot;

/// One entry of `--bots`.
pub(super) struct BotArg {
    /// What results and logs call it: the `NAME` of `NAME=BOT`, or else the bot as it was typed.
    pub label: String,
    /// The bot as it was typed.
    pub given: String,
    /// As a server knows it, unless it is a program.
    pub name: String,
    pub program: Option<Program>,
    /// The path in `expert:PATH`.
    weights: Option<String>,
}

pub(super) fn parse(lists: &[String]) -> Result<Vec<BotArg>> {
    let entry = |entry: &str| {
        // Every other kind of bot that may hold a "=" has a ":" before it.
        let named = entry.split_once('=').filter(|(label, _)| !label.contains(':'));
        let (label, given) = named.map_or((entry, entry), |(a, b)| (a.trim(), b.trim()));
        ensure!(
            !label.is_empty() && !given.is_empty(),
            "{entry:?} is not NAME=BOT, as in old=greedy"
        );
        ensure!(named.is_none() || label.len() <= NAME, "a bot's name has at most {NAME} bytes");
        let expert = weights_arg::path_of(given);
        Ok(BotArg {
            label: label[..label.floor_char_boundary(MAX_NAME)].into(),
            given: given.into(),
            name: if expert.is_some() { "expert" } else { given }.into(),
            program: Program::parse(given),
            weights: expert.map(Into::into),
        })
    };
    let entries: Vec<_> =
        lists.iter().flat_map(|list| split(list)).map(entry).collect::<Result<_>>()?;
    let clash = |entry: &&BotArg| {
        entries.iter().any(|it| it.label == entry.label && it.given != entry.given)
    };
    if let Some(entry) = entries.iter().take(MAX_BOTS).find(clash) {
        bail!("two different bots are named {}", entry.label);
    }
    Ok(entries)
}

impl BotArg {
    /// For an arena that a server runs.
    pub fn served(&self) -> ServedBot {
        self.program.clone().map_or_else(|| ServedBot::Named(self.name.clone()), ServedBot::Program)
    }

    /// For an arena with no `--server`.
    pub fn entrant(&self, rules: &Arc<Rules>, seats: usize) -> Result<Entrant> {
        let kind = match (&self.weights, self.name.parse()) {
            _ if self.program.is_some() => EntrantKind::Remote,
            (Some(path), _) => EntrantKind::Ready(weights_arg::expert(path, rules, seats)?),
            (None, Ok(name)) => EntrantKind::BuiltIn(name),
            (None, Err(error @ BotNameError::Unknown(_))) => bail!(
                "{error}\n(a program is named as stdio:\"python my_bot.py\" or cmd:\"…\", and a \
                 remote bot needs --server)"
            ),
            (None, Err(error)) => bail!(error),
        };
        Ok(Entrant { name: self.label.clone(), kind })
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
        "in an arena with a program, every expert must have the same weights"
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
