//! What the store holds of a match: one config, and a record for each commit. These messages and
//! their framing are part of the store's format.

use std::collections::BTreeMap;

use prost::Message;
use prost::encoding::WireType;
use sha2::{Digest as _, Sha256};

use crate::proto;
use crate::store::Digest;
use crate::wire::Malformed;

/// All that never changes about a match. Tokens and keys are here only as hashes.
#[derive(Clone, PartialEq, Message)]
pub(in crate::host) struct MatchConfig {
    #[prost(message, required, tag = "1")]
    pub header: proto::LogHeader,
    #[prost(bool, tag = "2")]
    pub listed: bool,
    #[prost(bool, tag = "3")]
    pub await_nonces: bool,
    /// An arena's match. Others share its seed, so no caller may read it, even once it is over.
    #[prost(bool, tag = "4")]
    pub for_arena: bool,
    #[prost(bytes, tag = "5")]
    pub owner: Vec<u8>,
    /// The fingerprint of the request that made it.
    #[prost(fixed64, tag = "6")]
    pub request: u64,
    #[prost(bytes, tag = "7")]
    pub host_token: Vec<u8>,
    #[prost(bytes, tag = "8")]
    pub spectator_token: Vec<u8>,
    /// For each seat: a reserved seat's token, a remote bot's key, or nothing.
    #[prost(bytes, repeated, tag = "9")]
    pub seat_secrets: Vec<Vec<u8>>,
    /// The service time of its creation.
    #[prost(int64, tag = "10")]
    pub at: i64,
    /// How long it may lie abandoned, in milliseconds.
    #[prost(int64, tag = "11")]
    pub abandon_after_ms: i64,
    /// These two are the app's own data, which is kept out of the header, and so out of the log.
    #[prost(btree_map = "string, string", tag = "12")]
    pub labels: BTreeMap<String, String>,
    /// For each seat, its first user.
    #[prost(string, repeated, tag = "13")]
    pub user_ids: Vec<String>,
    /// Its tokens name its account.
    #[prost(bool, tag = "15")]
    pub signed_tokens: bool,
    #[prost(bool, tag = "16")]
    pub shared_controls: bool,
    /// How many rematches in a row seats have made without the host, this match included.
    #[prost(uint32, tag = "17")]
    pub seat_rematches: u32,
}

/// One or more events that were committed together.
#[derive(Clone, PartialEq, Message)]
pub(in crate::host) struct CommitRecord {
    #[prost(message, repeated, tag = "1")]
    pub events: Vec<proto::Event>,
    /// The service time.
    #[prost(int64, tag = "2")]
    pub at: i64,
    /// The request that asked for the first event, if it may be repeated.
    #[prost(message, optional, tag = "3")]
    pub request: Option<Fingerprints>,
    /// The hash of the token that a seat was given, or the owner of the remote bot that took it.
    #[prost(bytes, tag = "4")]
    pub token: Vec<u8>,
    /// The user that a join seated, if it named one.
    #[prost(string, tag = "5")]
    pub user_id: String,
}

/// Fingerprints of a request's id, and of what it asked.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub(in crate::host) struct Fingerprints {
    #[prost(fixed64, tag = "1")]
    pub id: u64,
    #[prost(fixed64, tag = "2")]
    pub content: u64,
}

impl Fingerprints {
    /// `content` only catches a caller that uses one id for two requests, so it is kept short: these
    /// bits do not compress. Format 1 kept all 64.
    const CONTENT_BITS: u64 = (1 << 28) - 1;

    pub fn of(id: &[&[u8]], content: &[&[u8]]) -> Fingerprints {
        Fingerprints { id: fingerprint(id), content: fingerprint(content) & Self::CONTENT_BITS }
    }

    pub fn has_content_of(self, other: Fingerprints) -> bool {
        (self.content ^ other.content) & Self::CONTENT_BITS == 0
    }
}

pub(in crate::host) fn fingerprint(parts: &[&[u8]]) -> u64 {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u32).to_le_bytes());
        hash.update(part);
    }
    hash.finalize()[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Appends a message as its length, its bytes and their CRC-32.
pub(in crate::host) fn frame(message: &impl Message, out: &mut Vec<u8>) {
    let length = message.encoded_len();
    out.reserve(length + 8);
    prost::encoding::encode_varint(length as u64, out);
    message.encode_raw(out);
    out.extend(checksum(&out[out.len() - length..]));
}

/// Takes one framed message off the front.
pub(in crate::host) fn unframe<M: Message + Default>(bytes: &mut &[u8]) -> Result<M, Malformed> {
    let (body, sum) =
        split_frame(bytes).ok_or_else(|| Malformed("a record is cut short".into()))?;
    if sum != checksum(body) {
        return Err(Malformed("a record fails its checksum".into()));
    }
    M::decode(body).map_err(|error| Malformed(error.to_string()))
}

/// The owner in a framed [`MatchConfig`]. Nothing else of it is decoded.
pub(super) fn owner_of(mut config: &[u8]) -> Option<Digest> {
    #[derive(Message)]
    struct Owned {
        #[prost(bytes, tag = "5")]
        owner: Vec<u8>,
    }
    Digest::from_slice(&Owned::decode(split_frame(&mut config)?.0).ok()?.owner)
}

/// Takes one frame off the front, and gives its message's bytes and its checksum.
pub(in crate::host) fn split_frame<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    split_delimited(bytes).zip(bytes.split_off(..4))
}

/// The bytes of each event in a record's bytes, which begin with them.
pub(in crate::host) fn event_bytes(mut record: &[u8]) -> impl Iterator<Item = &[u8]> {
    const EVENTS_KEY: &[u8] = &[1 << 3 | WireType::LengthDelimited as u8];
    std::iter::from_fn(move || {
        record = record.strip_prefix(EVENTS_KEY)?;
        split_delimited(&mut record)
    })
}

fn split_delimited<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    // The end is usual, and prost would allocate an error for it.
    bytes.first()?;
    let length = prost::decode_length_delimiter(&mut *bytes).ok()?;
    bytes.split_off(..length)
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}
