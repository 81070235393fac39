//! Finding a match: in memory, or else in the store.

use std::sync::Arc;

use prost::Message;

use super::record::{Charter, unframe};
use super::table::Table;
use super::{Error, Host, Result};
use crate::proto::{self, ErrorReason};
use crate::rules::Rules;
use crate::store::{Digest, MatchId};
use crate::wire::{self, Malformed};

pub(super) fn parse_id(text: &str) -> Result<MatchId> {
    match text.parse() {
        Ok(id) => Ok(id),
        Err(_) if text.is_empty() => Err(Error::invalid("match_id is missing")),
        Err(_) => Err(Error::new(
            ErrorReason::MatchNotFound,
            "there is no such match; an id has 32 hex digits",
        )),
    }
}

impl Host {
    /// A match from memory, or else from the store. On a shared store it may be a little behind.
    pub(super) async fn table(&self, id: MatchId) -> Result<Arc<Table>> {
        if let Some(table) = self.resident(id) {
            return Ok(table);
        }
        let missing = || Error::new(ErrorReason::MatchNotFound, format!("there is no match {id}"));
        let stored = self.store.load(id, 0).await?.ok_or_else(missing)?;
        let table = self
            .rebuild(id, &stored.charter, &stored.records)
            .map_err(|error| self.damaged(id, &error))?;
        table.state.lock().used = self.time.now();
        Ok(self.tables.write().entry(id).or_insert_with(|| Arc::new(table)).clone())
    }

    /// A match with every move that has been acknowledged, by any server.
    pub(super) async fn current_table(&self, id: &str) -> Result<Arc<Table>> {
        self.caught_up(parse_id(id)?).await
    }

    pub(super) async fn caught_up(&self, id: MatchId) -> Result<Arc<Table>> {
        let table = self.table(id).await?;
        if self.may_lag(&table) || table.state.lock().in_doubt {
            let _turn = table.mailbox.lock().await;
            self.catch_up(&table).await?;
        }
        table.state.lock().used = self.time.now();
        Ok(table)
    }

    pub(super) fn resident(&self, id: MatchId) -> Option<Arc<Table>> {
        self.tables.read().get(&id).cloned()
    }

    pub(super) fn may_lag(&self, table: &Table) -> bool {
        self.store.is_shared() && !table.ephemeral
    }

    fn rebuild(
        &self,
        id: MatchId,
        mut charter: &[u8],
        records: &[u8],
    ) -> std::result::Result<Table, Malformed> {
        let charter: Charter = unframe(&mut charter)?;
        let message = charter.header.rules.clone().unwrap_or_default();
        let rules =
            self.shared_rules(&message, || wire::rules_from_proto(message.clone()).map(Arc::new));
        let table =
            Table::new(id, charter, rules.map_err(|error| Malformed(error.to_string()))?, false)?;
        table.absorb(&mut table.state.lock(), records)?;
        Ok(table)
    }

    /// The rules that other matches in memory already use for this message, or else new ones.
    pub(super) fn shared_rules<E>(
        &self,
        message: &proto::Rules,
        make: impl FnOnce() -> std::result::Result<Arc<Rules>, E>,
    ) -> std::result::Result<Arc<Rules>, E> {
        let key = Digest::of(message.encode_to_vec());
        if let Some(rules) = self.rules.lock().get(&key).and_then(std::sync::Weak::upgrade) {
            return Ok(rules);
        }
        make().inspect(|rules| drop(self.rules.lock().insert(key, Arc::downgrade(rules))))
    }

    pub(super) fn damaged(&self, id: MatchId, error: &Malformed) -> Error {
        self.metrics.matches_damaged.inc();
        tracing::error!(match_id = %id, %error, "a stored match is damaged");
        Error::new(
            ErrorReason::MatchDamaged,
            format!("match {id} is damaged in the store: {error}"),
        )
    }
}
