//! What a remote bot says that it plays: games by name, and the moves that only some rules have.

use crate::proto;
use crate::rules::Rules;
use crate::store::BotRow;

/// The moves that a bot claims and that this server knows.
pub(super) fn known_moves(hello: &proto::Hello) -> Vec<String> {
    let is_claimed = |name: &&str| hello.moves.iter().any(|it| it.eq_ignore_ascii_case(name));
    Rules::EXTRA_MOVES.into_iter().filter(is_claimed).map(Into::into).collect()
}

/// Why a bot cannot be seated under these rules, in words that follow its name.
pub(super) fn refusal(bot: &BotRow, rules: &Rules) -> Option<String> {
    let game = rules.name();
    if !bot.games.is_empty() && !bot.games.iter().any(|claimed| claimed == game) {
        return Some(format!("does not play {game}; it plays {}", bot.games.join(", ")));
    }
    let unclaimed = rules.extra_moves().filter(|name| !bot.moves.iter().any(|it| it == name));
    let unclaimed = Vec::from_iter(unclaimed);
    (!unclaimed.is_empty()).then(|| {
        format!("does not play {game}, whose moves {unclaimed:?} it must name in Hello.moves")
    })
}
