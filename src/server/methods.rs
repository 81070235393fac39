//! What the protos say of each method, and how much memory its request takes once decoded.

use std::collections::HashMap;

use anyhow::Result;
use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FileDescriptorSet};

use crate::host::limits::ANSWER;
use crate::proto;

/// The most memory that one string or nested message takes, besides its bytes.
const OBJECT_SIZE: usize = 128;

/// Deeper than any request's messages nest.
const MAX_DEPTH: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Method {
    /// The index of its request's type, if that is known.
    request: Option<usize>,
    pub client_streams: bool,
    pub server_streams: bool,
    /// It is not one of Backnine's, so no part of the host counts its streams.
    pub is_foreign: bool,
    pub max_request: usize,
    pub max_answer: usize,
}

/// Reflection, and any path that is no method.
const OTHER: Method = Method {
    request: None,
    client_streams: true,
    server_streams: true,
    is_foreign: true,
    max_request: 16 << 10,
    max_answer: ANSWER,
};

pub(super) struct Methods {
    by_path: HashMap<String, Method>,
    /// For each type of message, the types of its fields that are messages.
    nested: Vec<HashMap<u32, usize>>,
}

impl Methods {
    pub fn new() -> Result<Methods> {
        let mut files = FileDescriptorSet::decode(proto::DESCRIPTORS)?.file;
        files.extend(FileDescriptorSet::decode(tonic_health::pb::FILE_DESCRIPTOR_SET)?.file);
        let mut types = Vec::new();
        for file in &files {
            collect_types(&format!(".{}", file.package()), &file.message_type, &mut types);
        }
        let index = |name: &str| types.iter().position(|(known, _)| known == name);
        let nested = types.iter().map(|(_, message)| {
            let fields = message.field.iter().filter(|field| field.r#type() == Type::Message);
            fields.filter_map(|it| Some((it.number() as u32, index(it.type_name())?))).collect()
        });
        let mut by_path = HashMap::new();
        for (file, service) in files.iter().flat_map(|it| it.service.iter().map(move |s| (it, s))) {
            for method in &service.method {
                let path = format!("/{}.{}/{}", file.package(), service.name(), method.name());
                let known = Method {
                    request: index(method.input_type()),
                    client_streams: method.client_streaming(),
                    server_streams: method.server_streaming(),
                    is_foreign: !file.package().starts_with("backnine"),
                    max_request: match service.name() {
                        "ReplayService" => 16 << 20,
                        // Room for an answer to each open decision, each with a full note.
                        "BotService" => 5 << 20,
                        _ => 1 << 20,
                    },
                    max_answer: if method.name() == "RunEnv" { 16 << 20 } else { ANSWER },
                };
                by_path.insert(path, known);
            }
        }
        Ok(Methods { by_path, nested: nested.collect() })
    }

    pub fn get(&self, path: &str) -> Method {
        self.by_path.get(path).copied().unwrap_or(OTHER)
    }

    /// The memory that a request's strings and nested messages take, besides their bytes. Two bytes
    /// can hold one, so this can be sixty times the request's length.
    pub fn decoded_overhead(&self, method: Method, request: &[u8]) -> usize {
        OBJECT_SIZE * self.count_objects(method.request, request, 0)
    }

    /// Stops at the first fault, as decoding will.
    fn count_objects(&self, message: Option<usize>, mut bytes: &[u8], depth: u32) -> usize {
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
            let nested = message.and_then(|message| self.nested[message].get(&tag).copied());
            if nested.is_some() && depth < MAX_DEPTH {
                count += self.count_objects(nested, field, depth + 1);
            }
        }
        count
    }
}

fn collect_types<'a>(
    scope: &str,
    messages: &'a [DescriptorProto],
    types: &mut Vec<(String, &'a DescriptorProto)>,
) {
    for message in messages {
        let name = format!("{scope}.{}", message.name());
        collect_types(&name, &message.nested_type, types);
        types.push((name, message));
    }
}
