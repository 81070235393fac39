//! A server's copy of the store's API keys.

use std::collections::HashMap;

use tokio_util::sync::CancellationToken;

use super::secret::{AccountTag, Secret};
use crate::proto::Timestamp;
use crate::store::{Digest, KeyRow};

#[derive(Default)]
pub(super) struct Keys {
    /// Every key that the store has had.
    by_digest: HashMap<Digest, Key>,
    accounts: HashMap<Digest, AccountState>,
    by_tag: HashMap<AccountTag, Digest>,
    /// Cancelled when the store gets its first key, which ends the keys that callers made up.
    pub first_key: CancellationToken,
}

pub(super) struct Key {
    pub account: Digest,
    expires_ms: Option<i64>,
    /// Cancelled once the key is revoked, or its grace has passed.
    pub ended: CancellationToken,
}

impl Key {
    pub fn is_active(&self) -> bool {
        !self.ended.is_cancelled() && !has_passed(self.expires_ms)
    }
}

pub(super) struct AccountState {
    pub name: String,
    pub is_active: bool,
}

impl Keys {
    /// Takes in the store's rows, and ends the streams of keys that no longer work.
    pub fn update(&mut self, rows: Vec<KeyRow>, secret: &Secret) {
        if !rows.is_empty() {
            self.first_key.cancel();
        }
        self.accounts.values_mut().for_each(|account| account.is_active = false);
        for KeyRow { name, digest, account, expires_ms, revoked, .. } in rows {
            let new = || Key { account, expires_ms, ended: CancellationToken::new() };
            let key = self.by_digest.entry(digest).or_insert_with(new);
            key.expires_ms = expires_ms;
            if revoked || has_passed(expires_ms) {
                key.ended.cancel();
            }
            let state = self.accounts.entry(account).or_insert_with(|| {
                self.by_tag.insert(secret.account_tag(Some(account)), account);
                AccountState { name, is_active: false }
            });
            state.is_active |= key.is_active();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_digest.is_empty()
    }

    pub fn key(&self, digest: Digest) -> Option<&Key> {
        self.by_digest.get(&digest)
    }

    pub fn account(&self, account: Digest) -> Option<&AccountState> {
        self.accounts.get(&account)
    }

    pub fn tagged(&self, tag: AccountTag) -> Option<Digest> {
        self.by_tag.get(&tag).copied()
    }
}

fn has_passed(time_ms: Option<i64>) -> bool {
    time_ms.is_some_and(|time_ms| time_ms <= Timestamp::now().millis())
}
