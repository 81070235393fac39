//! Match ids and tokens, which are derived from the store's secret.
//!
//! A token is `bnt_`, a secret, and a signature that names the account of its match. The signature
//! grants nothing. It lets a server charge a call to that account before it reads the request.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::store::{Digest, MatchId};

pub(super) const TOKEN_PREFIX: &str = "bnt_";

/// The length of a token without its signature.
const UNSIGNED: usize = TOKEN_PREFIX.len() + 43;

/// Stands for an account, and tells nothing of its key.
pub(super) type AccountTag = [u8; 6];

pub(in crate::host) struct Secret(Hmac<Sha256>);

impl Secret {
    pub(super) fn new(secret: [u8; 32]) -> Secret {
        Secret(Hmac::new_from_slice(&secret).expect("HMAC takes a key of any length"))
    }

    /// The id of the match that a request makes, so that a repeat makes no second one.
    pub fn match_id(&self, owner: Option<Digest>, request_id: &str) -> MatchId {
        let owner = owner.as_ref().map_or(&[][..], |owner| &owner.0);
        MatchId(self.derive(&[b"match", owner, request_id.as_bytes()]))
    }

    /// The tokens of one match.
    pub fn tokens(&self, id: MatchId, owner: Option<Digest>, signed: bool) -> Tokens<'_> {
        Tokens { secret: self, id, tag: signed.then(|| self.account_tag(owner)) }
    }

    /// The hash by which a match knows a token, and the token's account if it is signed.
    pub(super) fn read_token(&self, token: &str) -> (Digest, Option<AccountTag>) {
        let signed = || {
            let (unsigned, signature) = token.split_at_checked(UNSIGNED)?;
            let mut bytes = [0; 18];
            URL_SAFE_NO_PAD.decode_slice(signature, &mut bytes).ok().filter(|&it| it == 18)?;
            let (tag, mac) = bytes.split_first_chunk()?;
            self.mac(&[tag, unsigned.as_bytes()]).verify_truncated_left(mac).ok()?;
            Some((Digest::of(unsigned), Some(*tag)))
        };
        signed().unwrap_or_else(|| (Digest::of(token), None))
    }

    pub(super) fn account_tag(&self, owner: Option<Digest>) -> AccountTag {
        self.derive(&[b"account", owner.as_ref().map_or(&[], |owner| &owner.0)])
    }

    /// A value that only this server, and whoever it is given to, can know.
    fn derive<const N: usize>(&self, parts: &[&[u8]]) -> [u8; N] {
        let bytes = self.mac(parts).finalize().into_bytes();
        std::array::from_fn(|index| bytes[index])
    }

    fn mac(&self, parts: &[&[u8]]) -> Hmac<Sha256> {
        let mut mac = self.0.clone();
        for part in parts {
            mac.update(&(part.len() as u32).to_le_bytes());
            mac.update(part);
        }
        mac
    }
}

/// Makes the tokens of one match. The same request gets the same token again, though only its hash
/// is stored.
pub(in crate::host) struct Tokens<'a> {
    secret: &'a Secret,
    id: MatchId,
    /// Matches of store format 1 have unsigned tokens.
    tag: Option<AccountTag>,
}

impl Tokens<'_> {
    pub fn token(&self, role: &str, request_id: &str) -> String {
        let mut token = self.unsigned(role, request_id);
        if let Some(tag) = self.tag {
            let mac: [u8; 12] = self.secret.derive(&[&tag, token.as_bytes()]);
            URL_SAFE_NO_PAD.encode_string([&tag[..], &mac].concat(), &mut token);
        }
        token
    }

    /// What the store holds of that token.
    pub fn hash(&self, role: &str, request_id: &str) -> Vec<u8> {
        Digest::of(self.unsigned(role, request_id)).0.to_vec()
    }

    fn unsigned(&self, role: &str, request_id: &str) -> String {
        let parts = [b"token", &self.id.0[..], role.as_bytes(), request_id.as_bytes()];
        format!("{TOKEN_PREFIX}{}", URL_SAFE_NO_PAD.encode(self.secret.derive::<32>(&parts)))
    }
}
