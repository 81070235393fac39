//! Who plays a seat, and who did before.

use std::sync::Arc;

use crate::bots::BotName;
use crate::proto::{self, PlayerKind, SeatChange};
use crate::rules::Seat;
use crate::store::Digest;

#[derive(Clone)]
pub(in crate::host) struct SeatState {
    pub occupant: Occupant,
    pub name: Arc<str>,
    /// The hash of its token, or of a remote bot's key.
    pub secret: Option<Digest>,
    /// The app's id for its player. It stays while a bot stands in.
    pub user_id: Arc<str>,
    /// The player for whom a bot stands in.
    pub absent: Option<Arc<TokenHolder>>,
    pub joined: bool,
    /// The last event before its latest move.
    pub moved_after: u32,
    /// How many new tokens it has been given.
    pub tokens_issued: u32,
    /// How often its own players have changed it.
    pub own_changes: u32,
    pub(super) timeouts: u32,
    pub(super) bank_ms: u32,
    /// Its latest decision, and the service time at which that began, less any pause.
    pub(super) deciding: (u32, i64),
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::host) enum Occupant {
    Reserved,
    Open,
    BuiltIn(BotName),
    Remote,
}

/// Someone who plays with a token.
#[derive(Clone)]
pub(in crate::host) struct TokenHolder {
    pub name: Arc<str>,
    pub token: Digest,
}

/// Who had a seat until it changed.
#[derive(Clone)]
pub(super) struct FormerOccupant {
    pub seat: Seat,
    /// The event that changed it.
    pub until: u32,
    pub name: Arc<str>,
    pub is_remote: bool,
    /// The token that stopped working then.
    pub token: Option<Digest>,
    /// Its holder left before the deal.
    pub left: bool,
}

impl Occupant {
    fn bot(name: &str, owner: Option<Digest>) -> Occupant {
        // An imported log can name any bot, and is over before that matters.
        owner.map_or_else(
            || Occupant::BuiltIn(name.parse().unwrap_or(BotName::Greedy)),
            |_| Occupant::Remote,
        )
    }
}

impl SeatState {
    /// For the server's log, which names no person.
    pub fn bot_name(&self) -> Option<&str> {
        matches!(self.occupant, Occupant::BuiltIn(_) | Occupant::Remote).then_some(&self.name)
    }

    pub(super) fn new(player: &proto::Player, secret: Option<Digest>, bank_ms: u32) -> SeatState {
        SeatState {
            occupant: match player.kind() {
                PlayerKind::Open => Occupant::Open,
                PlayerKind::Bot => Occupant::bot(&player.name, secret),
                PlayerKind::Reserved | PlayerKind::Unspecified => Occupant::Reserved,
            },
            name: player.name.as_str().into(),
            secret,
            user_id: Arc::default(),
            absent: None,
            joined: false,
            moved_after: 0,
            tokens_issued: 0,
            own_changes: 0,
            timeouts: 0,
            bank_ms,
            deciding: (0, 0),
        }
    }

    pub fn is_bot(&self) -> bool {
        matches!(self.occupant, Occupant::BuiltIn(_) | Occupant::Remote)
    }

    /// Whoever has a working token for it, even if a bot stands in.
    pub fn holder(&self) -> Option<TokenHolder> {
        if self.is_bot() {
            return self.absent.as_deref().cloned();
        }
        self.secret.map(|token| TokenHolder { name: self.name.clone(), token })
    }

    /// A bot only stands in if the seat has a player who could come back.
    pub fn change_to_bot(&self) -> SeatChange {
        if self.holder().is_some() { SeatChange::StandIn } else { SeatChange::Bot }
    }

    /// `secret` is that of a new token or of a remote bot, and `user_id` a new player's.
    pub(super) fn change(
        &mut self,
        to: &proto::SeatChanged,
        secret: Option<Digest>,
        user_id: &str,
    ) {
        let (holder, change) = (self.holder(), to.change());
        (self.occupant, self.secret) = match change {
            SeatChange::Freed | SeatChange::Unspecified => (Occupant::Open, None),
            SeatChange::NewToken => (Occupant::Reserved, secret),
            SeatChange::Bot | SeatChange::StandIn => (Occupant::bot(&to.name, secret), secret),
            SeatChange::GivenBack => (Occupant::Reserved, holder.as_ref().map(|it| it.token)),
        };
        self.absent = holder.filter(|_| change == SeatChange::StandIn).map(Arc::new);
        self.name = to.name.as_str().into();
        if !matches!(change, SeatChange::StandIn | SeatChange::GivenBack) {
            self.user_id = user_id.into();
        }
        self.joined &= change != SeatChange::Freed;
        self.tokens_issued += u32::from(change == SeatChange::NewToken);
    }

    /// A note of who has it now, for when event `until` changes that.
    pub(super) fn former(&self, seat: Seat, until: u32) -> FormerOccupant {
        FormerOccupant {
            seat,
            until,
            name: self.name.clone(),
            is_remote: self.occupant == Occupant::Remote,
            token: self.holder().map(|holder| holder.token),
            left: false,
        }
    }
}
