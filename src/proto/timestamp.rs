//! `google.protobuf.Timestamp`. The type that pbjson ships writes `+00:00` where canonical JSON
//! has `Z`.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A point in time.
///
/// ```
/// let time = backnine::proto::Timestamp::from_millis(1_500);
/// assert_eq!((time.seconds, time.nanos, time.millis()), (1, 500_000_000, 1_500));
/// assert_eq!(serde_json::to_string(&time)?, r#""1970-01-01T00:00:01.500Z""#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, prost::Message)]
pub struct Timestamp {
    /// Whole seconds since 1970, UTC.
    #[prost(int64, tag = "1")]
    pub seconds: i64,
    /// The nanoseconds past that second.
    #[prost(int32, tag = "2")]
    pub nanos: i32,
}

impl Timestamp {
    /// The present, to the millisecond.
    pub fn now() -> Timestamp {
        let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Timestamp::from_millis(since.as_millis() as i64)
    }

    /// The time this many milliseconds after 1970.
    pub fn from_millis(millis: i64) -> Timestamp {
        Timestamp {
            seconds: millis.div_euclid(1000),
            nanos: millis.rem_euclid(1000) as i32 * 1_000_000,
        }
    }

    /// The milliseconds since 1970.
    pub fn millis(self) -> i64 {
        self.seconds.saturating_mul(1000).saturating_add((self.nanos / 1_000_000).into())
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&prost_types::Timestamp { seconds: self.seconds, nanos: self.nanos })
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
        let text = String::deserialize(deserializer)?;
        let wrong = |_| {
            de::Error::custom(format!("{text:?} is not a time such as \"2026-01-31T12:00:00Z\""))
        };
        let time: prost_types::Timestamp = text.parse().map_err(wrong)?;
        Ok(Timestamp { seconds: time.seconds, nanos: time.nanos })
    }
}
