//! What goes into a store, and what comes out.

use super::id::{Digest, MatchId};
use crate::proto::MatchState;

#[derive(Clone, Debug)]
pub(crate) struct NewMatch {
    pub id: MatchId,
    /// All that never changes about it.
    pub config: Vec<u8>,
    pub owner: Option<Digest>,
    pub listed: bool,
    pub game: String,
    /// The remote bots that have seats in it, each once.
    pub bots: Vec<String>,
    /// The number of its last event; 0 if it has no records yet.
    pub seq: u32,
    pub records: Vec<u8>,
    pub due: Option<i64>,
    pub summary: Summary,
}

#[derive(Clone, Debug)]
pub(crate) struct Append {
    pub id: MatchId,
    /// The number of the match's last event, before and after.
    pub expected_seq: u32,
    pub seq: u32,
    pub records: Vec<u8>,
    /// When a server must next act on it unasked.
    pub due: Option<i64>,
    /// Given only when it changes.
    pub summary: Option<Summary>,
}

/// A write that waits for the next commit.
pub(super) enum Write {
    Create(Box<NewMatch>),
    Append(Append),
}

impl Write {
    pub fn id(&self) -> MatchId {
        match self {
            Write::Create(new) => new.id,
            Write::Append(append) => append.id,
        }
    }
}

/// A match as a list shows it.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    pub state: MatchState,
    pub encoded: Vec<u8>,
}

impl Summary {
    /// The wall time from which the age of a match that ends now is counted.
    pub(super) fn ended_ms(&self) -> Option<i64> {
        (self.state == MatchState::Ended).then(|| crate::proto::Timestamp::now().millis())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stored {
    pub config: Vec<u8>,
    /// The records, joined in order.
    pub records: Vec<u8>,
}

/// Which matches to list: the listed ones and the owner's.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    pub owner: Option<Digest>,
    /// Also everyone's unlisted matches, for whoever can open the store itself.
    pub unlisted: bool,
    pub state: Option<MatchState>,
    pub game: Option<String>,
    pub before: i64,
    pub limit: u32,
}

impl Filter {
    /// The matches that are wanted whoever owns them, as SQL.
    pub(super) fn shown_sql(&self) -> &'static str {
        if self.unlisted { "TRUE" } else { "listed" }
    }

    /// The state as SQL. It is a literal, so that the planner can use the index of live matches.
    pub(super) fn state_sql(&self) -> String {
        match self.state {
            Some(MatchState::Ended) => "ended IS NOT NULL AND state <> 0".into(),
            Some(state) => format!("ended IS NULL AND state = {}", i32::from(state)),
            None => "state <> 0".into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BotRow {
    pub name: String,
    pub owner: Digest,
    pub games: Vec<String>,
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
    /// A new match has a seat for this bot.
    Seated(MatchId, String),
}
