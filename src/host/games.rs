//! The rules that requests name or hold, and that matches share.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use prost::Message;

use super::context::Context;
use super::error::{Error, Result};
use crate::proto::{self, ErrorReason, rules_source::Source};
use crate::rules::{Rules, RulesError};
use crate::scheduler::{Job, Tenant};
use crate::store::Digest;
use crate::wire;

/// With more slots in a grid, or in all the groups of their patterns, rules are large.
const ORDINARY_SLOTS: usize = 16;
const ORDINARY_GROUP_SLOTS: usize = 96;

/// Whether a move or a score under these rules is too much work for the threads that make moves.
pub(super) fn is_large(rules: &Rules) -> bool {
    let group_slots = rules.groups().take(ORDINARY_GROUP_SLOTS + 1).map(|(_, slots)| slots.len());
    rules.grid_size() > ORDINARY_SLOTS || group_slots.sum::<usize>() > ORDINARY_GROUP_SLOTS
}

pub(crate) struct Games {
    context: Arc<Context>,
    /// The rules of the matches in memory, by the hash of their message.
    in_use: Mutex<HashMap<Digest, Weak<Rules>>>,
}

impl Games {
    pub(super) fn new(context: Arc<Context>) -> Games {
        Games { context, in_use: Mutex::default() }
    }

    /// The served games in order of name, from this name on. Letter case plays no part.
    pub fn list(&self, from: &str, limit: u32) -> Vec<proto::Rules> {
        let (from, games) = (from.to_lowercase(), self.context.config.catalog.iter());
        let games = games.filter(|rules| rules.name().to_lowercase() >= from);
        games.take(limit as usize).map(|rules| wire::rules_to_proto(rules)).collect()
    }

    /// Works with the rules that a request names or holds: at once for an ordinary game that is
    /// served here, and otherwise on the scheduler.
    pub async fn with_rules<T: Send + 'static>(
        self: &Arc<Self>,
        tenant: Tenant,
        source: Option<proto::RulesSource>,
        work: impl FnOnce(Arc<Rules>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let heavy = match source.as_ref().and_then(|source| source.source.as_ref()) {
            // An unknown name is compared with every game's, to suggest one.
            Some(Source::Game(name)) => {
                self.context.config.catalog.get(name).is_none_or(|rules| is_large(&rules))
            }
            source => source.is_some(),
        };
        let games = self.clone();
        let work = move |job: &Job<'_>| work(games.rules(source, job)?);
        self.context.scheduler.run_if(heavy, tenant, work).await?
    }

    /// Nothing here reads a file.
    fn rules(&self, source: Option<proto::RulesSource>, _: &Job<'_>) -> Result<Arc<Rules>> {
        let catalog = &self.context.config.catalog;
        match source.and_then(|source| source.source) {
            Some(Source::Game(name)) => catalog.find(&name).map_err(|error| {
                let is_file = name.contains(['.', '/', '=']);
                let remedy = if is_file { "; send a rules file's text as `toml`" } else { "" };
                Error::new(ErrorReason::GameNotFound, format!("{error}{remedy}"))
            }),
            Some(Source::Rules(rules)) => Ok(Arc::new(wire::rules_from_proto(rules)?)),
            Some(Source::Toml(text)) => Ok(Arc::new(catalog.parse(&text)?)),
            None => {
                Err(Error::invalid("rules is missing; give a game's name, whole rules, or TOML"))
            }
        }
    }

    /// The rules of a log's header. Matches with the same rules share one copy: `known`, if that
    /// is given and there is none yet.
    pub(super) fn shared(
        &self,
        header: &proto::LogHeader,
        known: Option<Arc<Rules>>,
        _: &Job<'_>,
    ) -> Result<Arc<Rules>, RulesError> {
        let message = header.rules.clone().unwrap_or_default();
        let key = Digest::of(message.encode_to_vec());
        if let Some(rules) = self.in_use.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(rules);
        }
        let rules = known.map_or_else(|| wire::rules_from_proto(message).map(Arc::new), Ok)?;
        self.in_use.lock().insert(key, Arc::downgrade(&rules));
        Ok(rules)
    }

    pub(super) fn forget_unused(&self) {
        self.in_use.lock().retain(|_, rules| rules.strong_count() > 0);
    }
}
