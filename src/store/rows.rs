//! What goes into a store, and what comes out.

use super::id::{Digest, MatchId};
use super::index::{IndexEntries, IndexEntry};
use super::wall_clock::wall_time_bounds;
use crate::proto::MatchState;

#[derive(Clone, Debug)]
pub(crate) struct NewMatch {
    pub id: MatchId,
    /// All that never changes about it.
    pub config: Vec<u8>,
    pub owner: Option<Digest>,
    /// The number of its last event; 0 if it has no records yet.
    pub seq: u32,
    pub records: Vec<u8>,
    pub due: Option<i64>,
    pub turn: Turn,
    pub summary: Summary,
}

#[derive(Clone, Debug)]
pub(crate) struct Append {
    pub id: MatchId,
    pub owner: Option<Digest>,
    /// The number of the match's last event, before and after.
    pub expected_seq: u32,
    pub seq: u32,
    pub records: Vec<u8>,
    /// When a server must next act on it unasked.
    pub due: Option<i64>,
    pub turn: Turn,
    /// Given only when it may have changed.
    pub summary: Option<Summary>,
}

/// A write that waits for the next commit.
#[expect(clippy::large_enum_variant, reason = "nearly every write is an append")]
pub(super) enum Write {
    Create(Box<NewMatch>),
    Append(Append),
}

impl Write {
    pub fn is_create(&self) -> bool {
        matches!(self, Write::Create(_))
    }

    pub fn id(&self) -> MatchId {
        match self {
            Write::Create(new) => new.id,
            Write::Append(append) => append.id,
        }
    }

    pub fn owner(&self) -> Option<Digest> {
        match self {
            Write::Create(new) => new.owner,
            Write::Append(append) => append.owner,
        }
    }

    /// About how many bytes it adds.
    pub fn size(&self) -> usize {
        64 + match self {
            Write::Create(new) => new.config.len() + new.records.len(),
            Write::Append(append) => append.records.len(),
        }
    }
}

/// The part of a match's row that ordinary moves leave alone.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub state: MatchState,
    pub encoded: Vec<u8>,
    pub entries: IndexEntries,
    /// The remote bots that have seats in it, each once.
    pub bots: Vec<String>,
}

impl Summary {
    pub(super) fn has_ended(&self) -> bool {
        self.state == MatchState::Ended
    }

    /// The wall time from which the age of a match that ends now is counted.
    pub(super) fn ended_ms(&self) -> Option<i64> {
        self.has_ended().then(|| wall_time_bounds().1)
    }

    pub(super) fn seated_bots(&self) -> &[String] {
        if self.has_ended() { &[] } else { &self.bots }
    }
}

/// The part of a match's row that every move rewrites.
#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Turn {
    /// A bit for each seat that has a pending decision.
    #[prost(uint32, tag = "1")]
    pub seats: u32,
    #[prost(uint32, tag = "2")]
    pub hole: u32,
    /// The service time at which the first of them runs out of time.
    #[prost(int64, optional, tag = "3")]
    pub deadline: Option<i64>,
    /// One for each of their users.
    #[prost(message, repeated, tag = "4")]
    pub entries: Vec<IndexEntry>,
}

/// A match or a tombstone, as lists and feeds read it.
#[derive(Clone, Debug)]
pub(crate) struct MatchRow {
    pub(super) number: i64,
    pub id: MatchId,
    pub owner: Option<Digest>,
    /// None in a tombstone.
    pub summary: Option<Vec<u8>>,
    pub turn: Turn,
    pub(super) entries: IndexEntries,
}

/// What a server does for a stored match in the background, once.
#[derive(Clone, Debug)]
pub(crate) enum Maintenance {
    /// Gives a migrated match the row that this format has.
    Refresh(Summary, Turn),
    /// Replaces all the records of a finished match with these bytes.
    Pack(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stored {
    pub config: Vec<u8>,
    /// The records, joined in order.
    pub records: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BotRow {
    pub name: String,
    pub owner: Digest,
    /// Any game if empty.
    pub games: Vec<String>,
    /// The moves that it can make, of those that only some rules have.
    pub moves: Vec<String>,
    /// A random number for its newest stream.
    pub stream: i64,
    /// The service time at which that stream was last known to live.
    pub seen: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KeyRow {
    /// The account's name.
    pub name: String,
    pub digest: Digest,
    /// The account's id, which is the digest of its first key.
    pub account: Digest,
    pub created_ms: i64,
    /// The wall time at which it stops, if it has been replaced.
    pub expires_ms: Option<i64>,
    pub revoked: bool,
}

impl KeyRow {
    /// Whether it can be used at this wall time.
    pub fn is_active(&self, now_ms: i64) -> bool {
        !self.revoked && self.expires_ms.is_none_or(|expires| now_ms < expires)
    }
}

/// The query for [`KeyRow`]s in a store of this format.
pub(super) fn keys_sql(table: &str, format: i32) -> String {
    let (account, expires) = match format {
        1 => ("digest", "CAST(NULL AS bigint)"),
        _ => ("coalesce(account, digest)", "expires"),
    };
    format!(
        "SELECT name, created, digest, {account}, {expires}, revoked FROM {table}
         ORDER BY name, created"
    )
}

/// Something that a server on the same store did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Notice {
    /// A match now has this last event.
    Appended(MatchId, u32),
    /// A match has a new seat for this bot.
    Seated(MatchId, String),
    /// This owner's feed has more to tell.
    Changed(Digest),
}
