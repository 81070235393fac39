//! What a caller may do in one match. `docs/protocol.md` has the table.

use super::live::LiveMatch;
use super::occupants::Occupant;
use super::snapshot::Snapshot;
use crate::game::Viewer;
use crate::host::auth::{Caller, Credential};
use crate::host::error::{Error, Result};
use crate::proto::{self, ErrorReason, MatchState};
use crate::rules::Seat;

/// What a caller is to one match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::host) enum Role {
    Host,
    Seat(Seat),
    /// A seat's player, while a bot stands in.
    Absent(Seat),
    Spectator,
    Stranger,
}

impl Role {
    pub fn seat(self) -> Option<Seat> {
        match self {
            Role::Seat(seat) | Role::Absent(seat) => Some(seat),
            Role::Host | Role::Spectator | Role::Stranger => None,
        }
    }
}

impl From<Role> for proto::Role {
    fn from(role: Role) -> proto::Role {
        match role {
            Role::Host => proto::Role::Host,
            Role::Seat(_) | Role::Absent(_) => proto::Role::Player,
            Role::Spectator => proto::Role::Spectator,
            Role::Stranger => proto::Role::Stranger,
        }
    }
}

impl LiveMatch {
    pub fn role(&self, snapshot: &Snapshot, caller: Caller) -> Result<Role> {
        let has_bot = |account| {
            snapshot
                .players
                .iter()
                .any(|it| it.occupant == Occupant::Remote && it.secret == Some(account))
        };
        match caller.credential {
            _ if self.for_arena => Err(Error::new(
                ErrorReason::NotAllowed,
                "this match is an arena's, and only the arena can read it",
            )),
            Credential::Anonymous => Ok(Role::Stranger),
            Credential::Key { account, .. } if self.owner == Some(account) => Ok(Role::Host),
            Credential::Key { account, .. } => {
                Ok(if has_bot(account) { Role::Spectator } else { Role::Stranger })
            }
            Credential::Token(token) if self.host_token == Some(token) => Ok(Role::Host),
            Credential::Token(token) if self.spectator_token == Some(token) => Ok(Role::Spectator),
            Credential::Token(token) => match snapshot.seat_of(token) {
                Some(seat) if snapshot.player(seat).is_bot() => Ok(Role::Absent(seat)),
                Some(seat) => Ok(Role::Seat(seat)),
                None => {
                    let ended = snapshot.roster.former.iter().any(|it| it.token == Some(token));
                    let why = if ended {
                        "no longer has a seat in this match"
                    } else {
                        "is not one of this match's"
                    };
                    Err(Error::new(ErrorReason::BadCredentials, format!("this token {why}")))
                }
            },
        }
    }

    /// As whom a caller may follow the match.
    pub fn viewer(&self, snapshot: &Snapshot, caller: Caller) -> Result<Viewer> {
        match self.role(snapshot, caller)? {
            Role::Seat(seat) => Ok(Viewer::Seat(seat)),
            Role::Stranger if !self.listed => {
                Err(denied(caller, "this match is not listed, so that takes one of its tokens"))
            }
            Role::Host | Role::Absent(_) | Role::Spectator | Role::Stranger => {
                Ok(Viewer::Spectator)
            }
        }
    }

    pub fn seat(&self, snapshot: &Snapshot, caller: Caller) -> Result<Seat> {
        match self.role(snapshot, caller)? {
            Role::Seat(seat) => Ok(seat),
            Role::Absent(_) => Err(denied(
                caller,
                "a bot stands in at this seat; take it back with SetSeat's give_back",
            )),
            _ => Err(denied(caller, "that takes a seat's token")),
        }
    }

    pub fn check_host(&self, snapshot: &Snapshot, caller: Caller) -> Result<()> {
        match self.role(snapshot, caller)? {
            Role::Host => Ok(()),
            _ => Err(denied(
                caller,
                "that takes the host's token, or the key that created the match",
            )),
        }
    }

    /// Who may start the match, change its clocks, and seat a built-in bot for someone else.
    pub fn check_controls(&self, snapshot: &Snapshot, caller: Caller) -> Result<()> {
        match self.role(snapshot, caller)?.seat() {
            Some(seat) if snapshot.roster.shared_controls && snapshot.is_present(seat) => Ok(()),
            _ => self.check_host(snapshot, caller),
        }
    }

    /// Who may step through the match as a spectator saw it.
    pub fn check_frames_reader(&self, snapshot: &Snapshot, caller: Caller) -> Result<()> {
        self.check_host(snapshot, caller).or_else(|_| self.check_log_reader(snapshot, caller))
    }

    /// The one check before all that shows hidden cards: export, frames, fork and review.
    pub fn check_log_reader(&self, snapshot: &Snapshot, caller: Caller) -> Result<()> {
        self.viewer(snapshot, caller)?;
        if snapshot.state() == MatchState::Ended
            || (self.role(snapshot, caller)? == Role::Host && self.practice)
        {
            return Ok(());
        }
        let message = "the log holds hidden cards, so until the match is over only a practice match's host may have it";
        Err(Error::new(ErrorReason::MatchRunning, message))
    }
}

pub(in crate::host) fn denied(caller: Caller, message: &str) -> Error {
    match caller.credential {
        Credential::Anonymous => Error::new(
            ErrorReason::BadCredentials,
            format!("{message}, as `authorization: Bearer TOKEN`"),
        ),
        Credential::Key { .. } | Credential::Token(_) => {
            Error::new(ErrorReason::NotAllowed, message)
        }
    }
}
