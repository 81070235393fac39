//! The first place where a log is wrong, in words.

use serde_json::Value;

use super::excerpt;
use crate::proto::{self, event::Kind};

/// Events whose JSON is longer than this are described by the first field that differs.
const SHORT: usize = 120;

/// The first place where a log is not what the rules give.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: expected {expected}, found {found}", self.place())]
#[non_exhaustive]
pub struct Mismatch {
    /// The number of the event that belongs there; 0 for the header.
    pub seq: u32,
    /// What the rules give, in words.
    pub expected: String,
    /// What the log has, in words.
    pub found: String,
}

impl Mismatch {
    pub(crate) fn place(&self) -> String {
        if self.seq == 0 { "the header".into() } else { format!("event {}", self.seq) }
    }

    pub(super) fn header(expected: impl Into<String>, found: impl Into<String>) -> Mismatch {
        Mismatch { seq: 0, expected: expected.into(), found: found.into() }
    }

    pub(super) fn between(seq: u32, expected: &Kind, found: Option<&Kind>) -> Mismatch {
        let (wanted, there) = (json(Some(expected)), json(found));
        let long = wanted.to_string().len().max(there.to_string().len()) > SHORT;
        let same_kind = found.map(std::mem::discriminant) == Some(std::mem::discriminant(expected));
        let (expected, found) = if long && same_kind {
            first_difference(String::new(), &wanted, &there)
        } else {
            (describe(Some(expected)), describe(found))
        };
        Mismatch { seq, expected, found }
    }
}

/// An event's kind as the log writes it, cut short if it is long.
pub(super) fn describe(kind: Option<&Kind>) -> String {
    match kind {
        Some(_) => excerpt(&serde_json::to_string(&bare(kind)).unwrap_or_default()),
        None => "no known kind of event".into(),
    }
}

fn bare(kind: Option<&Kind>) -> proto::Event {
    proto::Event { kind: kind.cloned(), ..Default::default() }
}

fn json(kind: Option<&Kind>) -> Value {
    serde_json::to_value(bare(kind)).unwrap_or_default()
}

/// The two sides of the first field that differs, under its `jq` path.
fn first_difference(path: String, a: &Value, b: &Value) -> (String, String) {
    match (a, b) {
        (Value::Object(x), Value::Object(y)) => {
            if let Some(key) = x.keys().chain(y.keys()).find(|&key| a[key] != b[key]) {
                return first_difference(format!("{path}.{key}"), &a[key], &b[key]);
            }
        }
        (Value::Array(x), Value::Array(y)) => {
            if let Some(at) = (0..x.len().max(y.len())).find(|&at| a[at] != b[at]) {
                return first_difference(format!("{path}[{at}]"), &a[at], &b[at]);
            }
        }
        _ => {}
    }
    let side = |value: &Value| match value {
        Value::Null => format!("no {path}"),
        value => format!("{path} = {}", excerpt(&value.to_string())),
    };
    (side(a), side(b))
}
