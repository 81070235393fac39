//! Who is calling: API keys, and the tokens of matches.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::RwLock;
use sha2::Sha256;

use super::context::Context;
use super::error::{Error, Result};
use super::limits::check_key;
use crate::proto::ErrorReason;
use crate::scheduler::Tenant;
use crate::store::{Digest, MatchId, random};

const TOKEN_PREFIX: &str = "bnt_";
const KEY_PREFIX: &str = "bnk_";

/// Who made a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Caller {
    pub(super) credential: Credential,
    pub tenant: Tenant,
}

/// What a request's `authorization` header shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Credential {
    Anonymous,
    /// An API key; or, on a server that asks for none, a secret that the caller made up.
    Key(Digest),
    /// What looks like a token of some match.
    Token(Digest),
}

impl Caller {
    pub(super) fn key(self) -> Option<Digest> {
        match self.credential {
            Credential::Key(key) => Some(key),
            Credential::Anonymous | Credential::Token(_) => None,
        }
    }
}

/// A new API key.
pub(crate) fn new_key() -> String {
    format!("{KEY_PREFIX}{}", URL_SAFE_NO_PAD.encode(random::<32>()))
}

pub(crate) struct Auth {
    context: Arc<Context>,
    keys: RwLock<Keys>,
}

#[derive(Default)]
struct Keys {
    /// The store has had a key. Revoking the last one must not open the server.
    any: bool,
    active: HashSet<Digest>,
}

impl Auth {
    pub(super) async fn new(context: Arc<Context>) -> Result<Auth> {
        let auth = Auth { context, keys: RwLock::default() };
        auth.reload_keys().await.map(|()| auth)
    }

    pub(super) async fn reload_keys(&self) -> Result<()> {
        let rows = self.context.store.keys().await?;
        let active = rows.iter().filter(|key| !key.revoked).map(|key| key.digest).collect();
        *self.keys.write() = Keys { any: !rows.is_empty(), active };
        Ok(())
    }

    pub fn asks_for_keys(&self) -> bool {
        !self.context.config.open && self.keys.read().any
    }

    /// Whether any API key could be used now.
    pub fn has_keys(&self) -> bool {
        !self.keys.read().active.is_empty()
    }

    /// Whether a key may be used now.
    pub(super) fn accepts(&self, key: Digest) -> bool {
        !self.asks_for_keys() || self.keys.read().active.contains(&key)
    }

    /// Reads a bearer token, and refuses none.
    pub fn identify(&self, bearer: Option<&str>, peer: IpAddr) -> Caller {
        let credential = match bearer {
            None => Credential::Anonymous,
            Some(token) if token.starts_with(TOKEN_PREFIX) => Credential::Token(Digest::of(token)),
            Some(key) => Credential::Key(Digest::of(key)),
        };
        let tenant = match (credential, peer.to_canonical()) {
            (Credential::Key(key), _) if self.asks_for_keys() && self.accepts(key) => {
                Tenant::Key(key)
            }
            // One subscriber has a whole /64.
            (_, IpAddr::V6(address)) => {
                Tenant::Address(Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into())
            }
            (_, address) => Tenant::Address(address),
        };
        Caller { credential, tenant }
    }

    /// Refuses a key that is not good here. A match's token is checked when its match is known.
    pub async fn authenticate(&self, caller: Caller, bearer: Option<&str>) -> Result<()> {
        let Some((key, bearer)) = caller.key().zip(bearer) else { return Ok(()) };
        if !self.accepts(key) && bearer.starts_with(KEY_PREFIX) {
            // It may have been made since the keys were last read.
            self.reload_keys().await?;
        }
        if !self.accepts(key) {
            return Err(Error::new(
                ErrorReason::BadCredentials,
                "this is not one of the server's API keys, or it was revoked",
            ));
        }
        check_key(bearer)
    }

    /// Lets a caller use the server's time and space: with a key, or on a server that asks for
    /// none. Gives the owner of whatever it makes.
    pub fn authorize(&self, caller: Caller) -> Result<Option<Digest>> {
        match caller.key() {
            None if self.asks_for_keys() => Err(Error::new(
                ErrorReason::BadCredentials,
                "this server needs an API key for that, as `authorization: Bearer KEY`",
            )),
            owner => Ok(owner),
        }
    }

    /// The id of the match that a request makes, so that a repeat makes no second one.
    pub(super) fn match_id(&self, owner: Option<Digest>, request_id: &str) -> MatchId {
        let owner = owner.as_ref().map_or(&[][..], |owner| &owner.0);
        let derived = self.derive(&[b"match", owner, request_id.as_bytes()]);
        MatchId(std::array::from_fn(|index| derived[index]))
    }

    /// The same request gets the same token again, though only its hash is kept.
    pub(super) fn token(&self, id: MatchId, role: &str, request_id: &str) -> String {
        let secret = self.derive(&[b"token", &id.0, role.as_bytes(), request_id.as_bytes()]);
        format!("{TOKEN_PREFIX}{}", URL_SAFE_NO_PAD.encode(secret))
    }

    /// A value that only this server, and whoever it is given to, can know.
    fn derive(&self, parts: &[&[u8]]) -> [u8; 32] {
        let mut mac = Hmac::<Sha256>::new_from_slice(&self.context.store.secret())
            .expect("HMAC takes a key of any length");
        for part in parts {
            mac.update(&(part.len() as u32).to_le_bytes());
            mac.update(part);
        }
        mac.finalize().into_bytes().into()
    }
}
