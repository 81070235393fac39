//! Who is calling, and what that allows. `docs/protocol.md` has the table.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::limits::SHORTEST_KEY;
use super::position::{Occupant, Position};
use super::table::Table;
use super::{Error, Host, Result};
use crate::game::Viewer;
use crate::proto::{ErrorReason, MatchState};
use crate::rules::Seat;
use crate::store::{Digest, KeyRow, random};

const TOKEN_PREFIX: &str = "bnt_";
const KEY_PREFIX: &str = "bnk_";

/// What a request's `authorization` header shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    Anonymous,
    /// An API key; or, on a server that asks for none, a secret that the caller made up.
    Key(Digest),
    /// What looks like a token of some match.
    Token(Digest),
}

impl Caller {
    pub fn key(self) -> Option<Digest> {
        match self {
            Caller::Key(key) => Some(key),
            Caller::Anonymous | Caller::Token(_) => None,
        }
    }
}

/// What a caller is to one match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Host,
    Seat(Seat),
    Spectator,
    Stranger,
}

pub(super) struct Keys {
    /// The store has had a key. Revoking the last one must not open the server.
    any: bool,
    active: HashSet<Digest>,
}

impl Keys {
    pub fn new(rows: Vec<KeyRow>) -> Keys {
        Keys {
            any: !rows.is_empty(),
            active: rows.iter().filter(|key| !key.revoked).map(|key| key.digest).collect(),
        }
    }
}

/// A new API key.
pub(crate) fn new_key() -> String {
    format!("{KEY_PREFIX}{}", URL_SAFE_NO_PAD.encode(random::<32>()))
}

impl Host {
    pub fn asks_for_keys(&self) -> bool {
        !self.config.open && self.keys.read().any
    }

    /// Whether any API key could be used now.
    pub fn has_keys(&self) -> bool {
        !self.keys.read().active.is_empty()
    }

    /// Whether a key may be used now.
    pub fn accepts(&self, key: Digest) -> bool {
        !self.asks_for_keys() || self.keys.read().active.contains(&key)
    }

    /// Reads a bearer token, without yet checking it against anything.
    pub fn caller(bearer: Option<&str>) -> Caller {
        match bearer {
            None => Caller::Anonymous,
            Some(token) if token.starts_with(TOKEN_PREFIX) => Caller::Token(Digest::of(token)),
            Some(key) => Caller::Key(Digest::of(key)),
        }
    }

    /// Refuses a key that is not good here. A match's token is checked when its match is known.
    pub async fn authenticate(&self, key: Digest, bearer: &str) -> Result<()> {
        if !self.accepts(key) && bearer.starts_with(KEY_PREFIX) {
            // It may have been made since the last beat.
            self.reload_keys().await?;
        }
        if !self.accepts(key) {
            return Err(Error::new(
                ErrorReason::BadCredentials,
                "this is not one of the server's API keys, or it was revoked",
            ));
        }
        if bearer.len() < SHORTEST_KEY {
            let message = format!(
                "this is no match's token, and too short for a key, which has {SHORTEST_KEY} characters or more"
            );
            return Err(Error::new(ErrorReason::BadCredentials, message));
        }
        Ok(())
    }

    pub(super) async fn reload_keys(&self) -> Result<()> {
        let keys = Keys::new(self.store.keys().await?);
        *self.keys.write() = keys;
        Ok(())
    }

    /// Lets a caller use the server's time and space: with a key, or on a server that asks for
    /// none. Gives the owner of whatever it makes.
    pub fn authorize(&self, caller: Caller) -> Result<Option<Digest>> {
        match caller {
            Caller::Key(key) => Ok(Some(key)),
            _ if !self.asks_for_keys() => Ok(None),
            _ => Err(Error::new(
                ErrorReason::BadCredentials,
                "this server needs an API key for that, as `authorization: Bearer KEY`",
            )),
        }
    }

    /// A value that only this server, and whoever it is given to, can know.
    pub(super) fn derive(&self, parts: &[&[u8]]) -> [u8; 32] {
        let mut mac = Hmac::<Sha256>::new_from_slice(&self.store.secret())
            .expect("HMAC takes a key of any length");
        for part in parts {
            mac.update(&(part.len() as u32).to_le_bytes());
            mac.update(part);
        }
        mac.finalize().into_bytes().into()
    }

    /// The same request gets the same token again, though only its hash is kept.
    pub(super) fn token(&self, id: crate::store::MatchId, role: &str, request_id: &str) -> String {
        let secret = self.derive(&[b"token", &id.0, role.as_bytes(), request_id.as_bytes()]);
        format!("{TOKEN_PREFIX}{}", URL_SAFE_NO_PAD.encode(secret))
    }
}

/// A request id from which tokens are derived must be as hard to guess as they are.
pub(super) fn check_secret_request_id(request_id: &str) -> Result<()> {
    if (22..=128).contains(&request_id.len()) {
        return Ok(());
    }
    Err(Error::invalid("request_id must be random, with 22 to 128 characters; a UUID will do"))
}

impl Table {
    pub(super) fn role(&self, position: &Position, caller: Caller) -> Result<Role> {
        let holder = |secret, remote: bool| {
            position.game.seats().iter().find(|&seat| {
                let player = position.player(seat);
                player.secret == Some(secret) && (player.occupant == Occupant::Remote) == remote
            })
        };
        match caller {
            _ if self.sealed => Err(Error::new(
                ErrorReason::NotAllowed,
                "this match is an arena's, and only the arena can read it",
            )),
            Caller::Anonymous => Ok(Role::Stranger),
            Caller::Key(key) if self.owner == Some(key) => Ok(Role::Host),
            Caller::Key(key) => Ok(holder(key, true).map_or(Role::Stranger, |_| Role::Spectator)),
            Caller::Token(token) if self.host_token == Some(token) => Ok(Role::Host),
            Caller::Token(token) if self.spectator_token == Some(token) => Ok(Role::Spectator),
            Caller::Token(token) => {
                let foreign = || {
                    Error::new(ErrorReason::BadCredentials, "this token is not one of this match's")
                };
                holder(token, false).map(Role::Seat).ok_or_else(foreign)
            }
        }
    }

    /// The eyes through which a caller may follow the match.
    pub(super) fn viewer(&self, position: &Position, caller: Caller) -> Result<Viewer> {
        match self.role(position, caller)? {
            Role::Seat(seat) => Ok(Viewer::Seat(seat)),
            Role::Stranger if !self.listed => {
                Err(denied(caller, "this match is not listed, so that takes one of its tokens"))
            }
            Role::Host | Role::Spectator | Role::Stranger => Ok(Viewer::Spectator),
        }
    }

    pub(super) fn seat(&self, position: &Position, caller: Caller) -> Result<Seat> {
        match self.role(position, caller)? {
            Role::Seat(seat) => Ok(seat),
            _ => Err(denied(caller, "that takes a seat's token")),
        }
    }

    pub(super) fn check_host(&self, position: &Position, caller: Caller) -> Result<()> {
        match self.role(position, caller)? {
            Role::Host => Ok(()),
            _ => Err(denied(
                caller,
                "that takes the host's token, or the key that created the match",
            )),
        }
    }

    /// The one gate before every road to hidden cards: export, frames, fork and review.
    pub(super) fn check_log_reader(&self, position: &Position, caller: Caller) -> Result<()> {
        self.viewer(position, caller)?;
        if position.state() == MatchState::Ended
            || (self.role(position, caller)? == Role::Host && self.is_practice())
        {
            return Ok(());
        }
        let message = "the log holds hidden cards, so until the match is over only a practice match's host may have it";
        Err(Error::new(ErrorReason::MatchRunning, message))
    }
}

fn denied(caller: Caller, message: &str) -> Error {
    match caller {
        Caller::Anonymous => Error::new(
            ErrorReason::BadCredentials,
            format!("{message}, as `authorization: Bearer TOKEN`"),
        ),
        Caller::Key(_) | Caller::Token(_) => Error::new(ErrorReason::NotAllowed, message),
    }
}
