//! What the protos say of each method, and how much memory its request takes once decoded.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{DescriptorPool, MessageDescriptor, MethodDescriptor};

use crate::host::limits::ANSWER;
use crate::proto;

/// The bytes before a message in gRPC: a flag, and the message's length.
pub(super) const PREFIX: usize = 5;

/// The most bytes in a request, but for logs and bots' answers, which need a key.
pub(super) const USUAL_REQUEST: usize = 1 << 20;

/// A longer message is examined and decoded on the scheduler.
pub(super) const SMALL_MESSAGE: usize = 16 << 10;

/// Deeper than any message nests.
const MAX_DEPTH: u32 = 16;

/// How a call's messages are written, if not as in gRPC. It is an extension of the request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Framing {
    pub json: bool,
    /// The request's body is its one message, with no prefix.
    pub bare: bool,
    /// A message whose flag is set is in gzip.
    pub gzip: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Method {
    pub descriptor: Option<MethodDescriptor>,
    pub client_streams: bool,
    pub server_streams: bool,
    /// Its requests may wait unread, and so fill the stream's window.
    pub pauses_reading: bool,
    /// It is not one of Backnine's, so no part of the host counts its streams.
    pub is_foreign: bool,
    /// Its work grows with a page's size, so all of it runs on the scheduler.
    pub is_list: bool,
    pub max_request: usize,
    pub max_answer: usize,
}

/// Reflection, and any path that is no method.
const OTHER: Method = Method {
    descriptor: None,
    client_streams: true,
    server_streams: true,
    pauses_reading: true,
    is_foreign: true,
    is_list: false,
    max_request: 16 << 10,
    max_answer: ANSWER,
};

pub(super) struct Methods {
    pub pool: DescriptorPool,
    /// By a method's path, without its first slash.
    by_path: HashMap<Arc<str>, Method>,
}

impl Methods {
    pub fn new() -> Result<Methods> {
        let mut pool = DescriptorPool::decode(proto::DESCRIPTORS)?;
        pool.decode_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)?;
        let mut by_path = HashMap::default();
        for service in pool.services() {
            for method in service.methods() {
                let path = format!("{}/{}", service.full_name(), method.name());
                let known = Method {
                    client_streams: method.is_client_streaming(),
                    server_streams: method.is_server_streaming(),
                    pauses_reading: method.name() != "PlayMatches",
                    is_foreign: !service.package_name().starts_with("backnine"),
                    is_list: method.name().starts_with("List"),
                    max_request: match (service.name(), method.name()) {
                        (_, "PlayMatches") => SMALL_MESSAGE,
                        ("ReplayService", _) => 16 << 20,
                        // Room for an answer to each open decision, each with a full note.
                        ("BotService", _) => 5 << 20,
                        _ => USUAL_REQUEST,
                    },
                    max_answer: if method.name() == "RunEnv" { 16 << 20 } else { ANSWER },
                    descriptor: Some(method),
                };
                by_path.insert(path.into(), known);
            }
        }
        Ok(Methods { pool, by_path })
    }

    pub fn get(&self, path: &str) -> Method {
        self.find(path).map_or(OTHER, |(_, method)| method.clone())
    }

    /// What logs and metrics call a path. No caller can add to the names.
    pub fn name(&self, path: &str) -> Arc<str> {
        self.find(path).map_or_else(|| "other".into(), |(name, _)| name.clone())
    }

    fn find(&self, path: &str) -> Option<(&Arc<str>, &Method)> {
        self.by_path.get_key_value(path.strip_prefix('/')?)
    }
}

/// The strings and nested messages in an encoded message. Two bytes can hold one, and each takes
/// far more once decoded. It stops at the first fault, as decoding will.
pub(super) fn count_objects(
    message: Option<&MessageDescriptor>,
    mut bytes: &[u8],
    depth: u32,
) -> usize {
    let mut count = 0;
    while !bytes.is_empty()
        && let Ok((tag, wire_type)) = decode_key(&mut bytes)
    {
        if wire_type != WireType::LengthDelimited {
            if skip_field(wire_type, tag, &mut bytes, DecodeContext::default()).is_err() {
                break;
            }
            continue;
        }
        let length = decode_varint(&mut bytes).ok();
        let Some(field) = length.and_then(|length| bytes.split_off(..length as usize)) else {
            break;
        };
        count += 1;
        let kind = message.and_then(|message| message.get_field(tag)).map(|field| field.kind());
        if let Some(nested) = kind.as_ref().and_then(|kind| kind.as_message())
            && depth < MAX_DEPTH
        {
            count += count_objects(Some(nested), field, depth + 1);
        }
    }
    count
}
