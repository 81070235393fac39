//! Players, as messages.

use crate::proto::{Player, PlayerKind};

pub(crate) fn player(kind: PlayerKind, name: impl Into<String>) -> Player {
    Player { kind: kind.into(), name: name.into(), ..Player::default() }
}
