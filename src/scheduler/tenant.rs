//! Whom work and memory are charged to.

use std::net::IpAddr;

use crate::store::Digest;

/// An account, and one of its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tenant {
    pub account: Account,
    pub caller: CallerId,
}

/// What gets a fair share of a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Account {
    /// The holder of an API key, with the tokens of its matches.
    Named(Digest),
    /// All other callers, on a server that asks for keys.
    Guests,
    /// All callers, on a server that asks for none. Made-up keys are free, so they count for nothing.
    Open,
}

/// What gets a fair share of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CallerId {
    /// The key's holder, or the server working for it.
    Owner,
    /// The server, playing the key's matches that have only built-in bots.
    Background,
    /// The first bits of a token's hash, or of a match's id.
    Token(u64),
    Address(IpAddr),
}

impl CallerId {
    pub fn token(random_bytes: &[u8]) -> CallerId {
        CallerId::Token(random_bytes.first_chunk().copied().map_or(0, u64::from_le_bytes))
    }
}
