//! What a remote bot says that it plays: games by name, and the moves that only some rules have.

use crate::proto;
use crate::rules::Rules;

/// The store keeps both in one list. No game's name has a control character, so this marks a move.
const MOVE: char = '\t';

pub(super) struct Claims {
    /// Any game if empty.
    pub games: Vec<String>,
    pub moves: Vec<String>,
}

impl Claims {
    /// The list to store for a bot.
    pub fn stored(hello: &proto::Hello) -> Vec<String> {
        let known = Rules::EXTRA_MOVES.into_iter();
        let moves = known.filter(|name| hello.moves.iter().any(|it| it.eq_ignore_ascii_case(name)));
        hello.games.iter().cloned().chain(moves.map(|name| format!("{MOVE}{name}"))).collect()
    }

    pub fn read(stored: &[String]) -> Claims {
        Claims {
            games: stored.iter().filter(|it| !it.starts_with(MOVE)).cloned().collect(),
            moves: stored.iter().filter_map(|it| Some(it.strip_prefix(MOVE)?.into())).collect(),
        }
    }

    /// Why the bot cannot be seated under these rules, in words that follow its name.
    pub fn refusal(&self, rules: &Rules) -> Option<String> {
        let game = rules.name();
        if !self.games.is_empty() && !self.games.iter().any(|claimed| claimed == game) {
            return Some(format!("does not play {game}; it plays {}", self.games.join(", ")));
        }
        let unclaimed = rules.extra_moves().filter(|name| !self.moves.iter().any(|it| it == name));
        let unclaimed = Vec::from_iter(unclaimed);
        (!unclaimed.is_empty()).then(|| {
            format!("does not play {game}, whose moves {unclaimed:?} it must name in Hello.moves")
        })
    }
}
