//! The `backnine.v1` protocol: generated messages, with their JSON forms, and, with the `server`
//! feature, tonic clients.
//!
//! Later releases add fields, variants and methods here as they do in the protos. Build messages
//! with `..Default::default()`, and give each `match` on a generated enum a wildcard arm.
//!
//! ```
//! use backnine::proto::{self, SubmitMoveRequest};
//! use prost::Message;
//!
//! let draw = proto::Move::from(backnine::game::Move::DrawStock);
//! let request = SubmitMoveRequest { decision_id: 17, r#move: Some(draw), ..Default::default() };
//! assert_eq!(SubmitMoveRequest::decode(&*request.encode_to_vec())?, request);
//! assert_eq!(serde_json::to_string(&draw)?, r#"{"drawStock":{}}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(missing_docs, clippy::all, clippy::pedantic, rustdoc::all, reason = "generated code")]

#[cfg(feature = "server")]
mod codec;
mod timestamp;

pub use timestamp::Timestamp;

include!(concat!(env!("OUT_DIR"), "/backnine.v1.rs"));
include!(concat!(env!("OUT_DIR"), "/backnine.v1.serde.rs"));

/// The services as the server implements them. The messages that carry every move are copied here,
/// with bytes in place of each view, decision and event, which `wire` writes. On the wire a message
/// and its bytes are the same, and empty bytes are an absent one. Prost encodes the events, but
/// relaying one as a message takes 1.4 times the instructions
/// (`relay_event` in `benches/protobuf.rs`).
#[cfg(feature = "server")]
#[allow(dead_code, reason = "generated code")]
pub(crate) mod served {
    include!(concat!(env!("OUT_DIR"), "/served/backnine.v1.rs"));
}

/// Every proto file, as an encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
