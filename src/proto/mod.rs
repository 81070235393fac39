//! The `backnine.v1` protocol: generated messages, with their JSON forms, and tonic clients.
//!
//! Later releases add fields, variants and methods here as they do in the protos. Build messages
//! with `..Default::default()`, and give each `match` on a generated enum a wildcard arm.
#![allow(missing_docs, clippy::all, rustdoc::all, reason = "generated code")]

mod timestamp;

pub use timestamp::Timestamp;

include!(concat!(env!("OUT_DIR"), "/backnine.v1.rs"));
include!(concat!(env!("OUT_DIR"), "/backnine.v1.serde.rs"));

/// Every proto file, as an encoded `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
