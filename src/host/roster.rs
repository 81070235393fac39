//! The bots that can be seated, by name.

use super::limits::DECISIONS;
use super::{Error, Host, Result};
use crate::bots::{BotName, BotNameError};
use crate::proto::{self, ErrorReason};
use crate::rules::Rules;
use crate::store::{BotRow, LAPSE_MS};

const MAX_GAMES: usize = 256;

impl Host {
    /// A remote bot that has connected at some time, and plays this game.
    pub async fn remote_bot(&self, name: &str, rules: &Rules) -> Result<BotRow> {
        let here = self.links.read().get(name).map(|link| link.bot.clone());
        let bot = match here {
            Some(bot) => Some(bot),
            None => self
                .store
                .bots(name.replace('\0', ""), 1)
                .await?
                .pop()
                .filter(|bot| bot.name == name),
        };
        let missing = |message| Error::new(ErrorReason::BotNotFound, message);
        match bot {
            None => Err(missing(format!(
                "no bot called {name:?} has connected; the built-in ones are {}",
                BotName::ALL.join(", ")
            ))),
            Some(bot)
                if bot.games.is_empty() || bot.games.iter().any(|game| game == rules.name()) =>
            {
                Ok(bot)
            }
            Some(bot) => Err(missing(format!(
                "{name} does not play {}; it plays {}",
                rules.name(),
                bot.games.join(", ")
            ))),
        }
    }

    /// Whether a remote bot has a stream, on this server or another.
    pub fn is_connected(&self, bot: &BotRow) -> bool {
        self.links.read().contains_key(bot.name.as_str())
            || (self.store.is_shared() && bot.seen >= self.time.now() - LAPSE_MS)
    }

    /// Built-in and remote bots in order of name, starting at this one.
    pub async fn bots(&self, from: &str, limit: u32) -> Result<Vec<proto::Bot>> {
        let built_in = BotName::ALL.iter().filter(|&&name| name >= from);
        let mut bots: Vec<_> = built_in
            .map(|&name| proto::Bot {
                name: name.into(),
                games: Vec::new(),
                built_in: true,
                connected: true,
            })
            .collect();
        for bot in self.store.bots(from.into(), limit).await? {
            bots.push(proto::Bot {
                connected: self.is_connected(&bot),
                name: bot.name,
                games: bot.games,
                built_in: false,
            });
        }
        bots.sort_by(|a, b| a.name.cmp(&b.name));
        bots.truncate(limit as usize);
        Ok(bots)
    }
}

pub(crate) fn check_hello(hello: &proto::Hello) -> Result<()> {
    let is_word = |word: &str| {
        (1..=64).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    if !is_word(&hello.name) {
        return Err(Error::invalid(
            "a bot's name has 1 to 64 letters, digits, \"-\", \"_\" and \".\"",
        ));
    }
    if !matches!(hello.name.parse::<BotName>(), Err(BotNameError::Unknown(_))) {
        return Err(Error::new(
            ErrorReason::BotNameTaken,
            format!("{} is a built-in bot; pick another name", hello.name),
        ));
    }
    if hello.games.len() > MAX_GAMES
        || !hello
            .games
            .iter()
            .all(|game| !game.is_empty() && super::create::check_name(game).is_ok())
    {
        return Err(Error::invalid(format!(
            "games holds at most {MAX_GAMES} names, such as \"play-nine\""
        )));
    }
    if hello.max_decisions > DECISIONS {
        return Err(Error::invalid(format!(
            "max_decisions is at most {DECISIONS}, not {}",
            hello.max_decisions
        )));
    }
    Ok(())
}
