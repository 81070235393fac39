//! Match ids, hashes of secrets, and random bytes for new secrets.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest as _, Sha256};

/// A match's id: 128 bits, written as 32 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MatchId(pub [u8; 16]);

impl fmt::Display for MatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 32];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.pad(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for MatchId {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<MatchId, Self::Err> {
        let mut id = [0; 16];
        hex::decode_to_slice(text, &mut id).map(|()| MatchId(id))
    }
}

/// The SHA-256 of a token or a key. These are long and random, so they need no slow hash; and
/// comparing hashes tells a timer nothing about the secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(secret: impl AsRef<[u8]>) -> Digest {
        Digest(Sha256::digest(secret).into())
    }

    pub fn from_slice(bytes: &[u8]) -> Option<Digest> {
        bytes.try_into().ok().map(Digest)
    }
}

/// Bytes for a secret, from a cryptographic generator that the operating system seeds.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    rand::random()
}

/// 128 random bits as text: enough for a request id from which tokens come, or for a made-up key.
pub(crate) fn random_id() -> String {
    hex::encode(random::<16>())
}
