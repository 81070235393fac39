//! Where matches are kept. A store holds bytes that only the host can read, and promises two
//! things: what it acknowledges is durable, and of two appends after the same event one fails.

mod batch;
mod id;
mod index;
mod list;
mod postgres;
mod rows;
mod sqlite;
#[cfg(test)]
mod tests;
mod wall_clock;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use tokio::sync::mpsc;

pub(crate) use id::{Digest, MatchId, random, random_id};
pub(crate) use index::{IndexEntry, ListPosition, Scan, Searchable};
pub(crate) use list::{Filter, list};
pub(crate) use rows::{
    Append, BotRow, KeyRow, Maintenance, MatchRow, NewMatch, Notice, Stored, Summary, Turn,
};
pub(crate) use wall_clock::wall_time_bounds;

use rows::Write;

/// The version of the schema that this release writes, and the newest that it reads.
const FORMAT: i32 = 2;

/// A gap between beats that is longer than this is downtime.
pub(crate) const DOWNTIME_MS: i64 = 3000;

/// A deleted match leaves a *tombstone*: a row in state 0 that keeps its id taken. Otherwise a repeated
/// create would make a second match, and a server that still held the first could append to it.
/// A tombstone counts as ending a day from now, so it outlasts any such copy, and then goes by pruning.
fn tombstone_ended_ms() -> i64 {
    wall_time_bounds().1 + 24 * 3600 * 1000
}

/// A finished match is packed this long after its end, by when its players have read it.
const PACK_AFTER_MS: i64 = 1000;

/// The store could not do it. A write may or may not have happened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct StoreError(pub String);

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// Times are *service time*: milliseconds on a clock that runs only while some server does.
#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// Whether other servers may write to it too.
    fn is_shared(&self) -> bool;

    /// The secret from which match ids and tokens are derived.
    fn secret(&self) -> [u8; 32];

    /// Adds a match; false if its id is taken, even by a tombstone.
    async fn create(&self, new: NewMatch) -> Result<bool>;

    /// Adds to a match; false if it is gone, or its last event is not the expected one.
    async fn append(&self, append: Append) -> Result<bool>;

    /// A match, with at least its records that hold events after this one.
    async fn load(&self, id: MatchId, after_seq: u32) -> Result<Option<Stored>>;

    /// The last event of each of these matches that exists.
    async fn last_seqs(&self, ids: Vec<MatchId>) -> Result<Vec<(MatchId, u32)>>;

    /// A match's owner, whatever has become of its config.
    async fn owner(&self, id: MatchId) -> Result<Option<Digest>>;

    /// A range of the index, for [`list()`]. Each entry comes with whether it passes `also`.
    async fn scan(&self, scan: Scan) -> Result<Vec<(ListPosition, bool)>>;

    /// The rows of the matches with these numbers, in any order.
    async fn match_rows(&self, numbers: Vec<i64>) -> Result<Vec<MatchRow>>;

    /// An owner's matches and tombstones whose last change comes after this one, in that order,
    /// and the last of those changes. A later change never takes an earlier place.
    async fn changes(&self, owner: Digest, after: i64, limit: u32) -> Result<(Vec<MatchRow>, i64)>;

    /// Every match, or every finished one, oldest first.
    async fn match_ids(&self, only_ended: bool) -> Result<Vec<MatchId>>;

    /// The number of unfinished matches of each owner.
    async fn count_live(&self) -> Result<Vec<(Option<Digest>, u32)>>;

    /// Deletes all of a match but a [tombstone](tombstone_ended_ms).
    async fn delete(&self, id: MatchId) -> Result<()>;

    /// Deletes some of the matches and tombstones that ended before this wall time, and says which.
    async fn prune(&self, ended_before_ms: i64, limit: u32) -> Result<Vec<MatchId>>;

    /// Some matches whose work was due by `due_by`. Nobody is given them again before `until`.
    async fn claim_due(&self, due_by: i64, until: i64, limit: u32) -> Result<Vec<MatchId>>;

    /// The same for [`Maintenance`], in wall time. With each comes whether its row is still of format 1;
    /// those are due at a time below 0.
    async fn claim_maintenance(
        &self,
        due_by_ms: i64,
        until_ms: i64,
        limit: u32,
    ) -> Result<Vec<(MatchId, bool)>>;

    /// Stores each match's maintenance, unless its last event is no longer this one.
    async fn finish_maintenance(&self, done: Vec<(MatchId, u32, Maintenance)>) -> Result<()>;

    /// Gives up a damaged match's maintenance, and puts off its work until this time.
    async fn set_aside(&self, id: MatchId, until: i64) -> Result<()>;

    /// Clears away what deleted rows leave behind. A server calls it every second.
    async fn tidy(&self) -> Result<()>;

    /// Waits for whatever a move would wait for. After a failure, it also needs room for many moves.
    async fn probe(&self, after_failure: bool) -> Result<()>;

    /// The service time at the last beat.
    async fn time(&self) -> Result<i64>;

    /// Says that this server runs, and gives the service time. The time since the last beat of
    /// any server is downtime if it is a lapse, or if this one `resumed` after being away.
    async fn heartbeat(&self, resumed: bool) -> Result<i64>;

    /// Moves service time forward.
    async fn advance_time(&self, ms: i64) -> Result<()>;

    /// The match that a key is an alias of. An alias is deleted with its match.
    async fn alias(&self, key: Digest) -> Result<Option<MatchId>>;

    /// Points an alias at `new` if it is unset or is as `expected`, and gives what it then is.
    async fn swap_alias(
        &self,
        key: Digest,
        expected: Option<MatchId>,
        new: MatchId,
    ) -> Result<Option<MatchId>>;

    /// Registers a bot's new stream; false if the name has another owner.
    async fn claim_bot(&self, bot: BotRow) -> Result<bool>;

    /// Marks these (name, stream) pairs as seen at this time, and gives those that are current.
    async fn touch_bots(
        &self,
        streams: Vec<(String, i64)>,
        seen: i64,
    ) -> Result<Vec<(String, i64)>>;

    /// Bots in order of name, starting at this one.
    async fn bots(&self, from: String, limit: u32) -> Result<Vec<BotRow>>;

    /// The unfinished matches in which a bot has a seat.
    async fn seatings(&self, bot: String) -> Result<Vec<MatchId>>;

    /// The bytes that each owner has stored: its matches and its bots' rows. It may lag a second.
    async fn stored_bytes(&self) -> Result<Vec<(Option<Digest>, u64)>>;

    /// Adds an account with its first key; false if the name is taken.
    async fn add_account(&self, name: String, key: Digest, now_ms: i64) -> Result<bool>;

    /// Gives an account a new key, and stops its others at `expires_ms` if not before; false if
    /// there is no such account.
    async fn rotate_key(
        &self,
        name: String,
        key: Digest,
        now_ms: i64,
        expires_ms: i64,
    ) -> Result<bool>;

    /// Revokes all of an account's keys; false if there is no such account.
    async fn revoke_keys(&self, name: String) -> Result<bool>;

    /// Every API key, in order of name and then of age.
    async fn keys(&self) -> Result<Vec<KeyRow>>;

    /// What is wrong with the store's own structure.
    async fn check(&self) -> Result<Vec<String>>;

    /// Writes a consistent copy to a new file.
    async fn backup(&self, to: &Path) -> Result<()>;

    /// What other servers do, as far as it is heard. Notices can be lost.
    fn listen(&self) -> Option<mpsc::Receiver<Notice>>;

    /// Finishes what is under way. Nothing is lost if it is never called.
    async fn close(&self);
}

/// What a store is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To run its matches. Only one server may, unless the store is shared.
    Serve,
    /// To add a key or look for one, perhaps beside a server. The store is made if it is missing.
    Administer,
    /// To revoke a key, even beside a server of format 1.
    Revoke,
    /// To make a change that needs this release's format.
    Migrate,
    /// To read it, in whichever format it has, and change nothing.
    Read,
}

impl Purpose {
    fn creates(self) -> bool {
        matches!(self, Purpose::Serve | Purpose::Administer)
    }

    fn migrates(self) -> bool {
        matches!(self, Purpose::Serve | Purpose::Migrate)
    }
}

/// Counts the writes in each transaction.
pub(crate) fn commit_sizes() -> Histogram {
    Histogram::new(exponential_buckets(1.0, 2.0, 13))
}

/// Opens `memory`, a `postgres://` URL, or the path of an SQLite file.
pub(crate) async fn open(
    address: &str,
    purpose: Purpose,
    commit_sizes: Histogram,
) -> Result<Arc<dyn Store>> {
    if address.starts_with("postgres://") || address.starts_with("postgresql://") {
        return Ok(Arc::new(postgres::Postgres::open(address, purpose, commit_sizes).await?));
    }
    let choices = "give a file's path, postgres://… or memory";
    if address.is_empty() {
        return Err(StoreError(format!("the store's name is empty; {choices}")));
    }
    if let Some((scheme, _)) = address.split_once("://") {
        return Err(StoreError(format!("there is no {scheme}:// store; {choices}")));
    }
    if postgres::is_keyword_list(address) && !Path::new(address).exists() {
        let advice =
            "write PostgreSQL's parameters as a URL: postgres://USER@HOST/DBNAME?KEY=VALUE";
        return Err(StoreError(advice.into()));
    }
    let path = (address != "memory").then(|| Path::new(address));
    let opened = sqlite::Sqlite::open(path, purpose, commit_sizes);
    Ok(Arc::new(opened.map_err(|error| StoreError(format!("{address}: {error}")))?))
}

fn check_format(found: i32) -> Result<()> {
    if found > FORMAT {
        return Err(StoreError(format!(
            "it has store format {found}, and this Backnine reads format {FORMAT}; upgrade Backnine"
        )));
    }
    Ok(())
}
