//! What the protos' descriptors say of a message, for tests that must cover every field.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use prost::Message;
use prost::encoding::{self, DecodeContext, WireType};
use prost_types::field_descriptor_proto::Type;
use prost_types::{FieldDescriptorProto, FileDescriptorSet};

use crate::proto::DESCRIPTORS;

/// The fields of a message, by its full name, such as `.backnine.v1.View`.
fn fields(message: &str) -> &'static [FieldDescriptorProto] {
    static MESSAGES: LazyLock<BTreeMap<String, Vec<FieldDescriptorProto>>> = LazyLock::new(|| {
        let files = FileDescriptorSet::decode(DESCRIPTORS).unwrap().file;
        let mut scopes = Vec::from_iter(
            files.into_iter().map(|file| (format!(".{}", file.package()), file.message_type)),
        );
        let mut messages = BTreeMap::new();
        while let Some((scope, declared)) = scopes.pop() {
            for message in declared {
                let name = format!("{scope}.{}", message.name());
                messages.insert(name.clone(), message.field);
                scopes.push((name, message.nested_type));
            }
        }
        messages
    });
    &MESSAGES[message]
}

/// The fields of a message, and of all messages within it, that no sample has held yet.
pub struct FieldCoverage {
    root: &'static str,
    missing: BTreeSet<(&'static str, &'static str)>,
}

impl FieldCoverage {
    pub fn of(root: &'static str) -> FieldCoverage {
        let (mut missing, mut messages) = (BTreeSet::new(), vec![root]);
        while let Some(message) = messages.pop() {
            for field in fields(message) {
                if missing.insert((message, field.name())) && field.r#type() == Type::Message {
                    messages.push(field.type_name());
                }
            }
        }
        FieldCoverage { root, missing }
    }

    /// Counts each field in these bytes as covered. Panics at a number that the protos lack.
    pub fn add(&mut self, bytes: &[u8]) {
        self.add_message(self.root, bytes);
    }

    /// The same for a message within the root.
    pub fn add_message(&mut self, message: &'static str, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (number, wire_type) = encoding::decode_key(&mut bytes).unwrap();
            let field = fields(message).iter().find(|field| field.number() == number as i32);
            let field = field.unwrap_or_else(|| panic!("{message} has no field {number}"));
            self.missing.remove(&(message, field.name()));
            if field.r#type() == Type::Message {
                let length = encoding::decode_varint(&mut bytes).unwrap() as usize;
                self.add_message(field.type_name(), bytes.split_off(..length).unwrap());
            } else {
                encoding::skip_field(wire_type, number, &mut bytes, DecodeContext::default())
                    .unwrap();
            }
        }
    }

    pub fn missing(&self) -> Vec<String> {
        self.missing.iter().map(|(message, field)| format!("{message}.{field}")).collect()
    }
}

/// The bytes of a message with every field set, and likewise the messages within it.
pub fn filled(message: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for field in fields(message) {
        let number = field.number() as u32;
        match field.r#type() {
            Type::Message => {
                encoding::bytes::encode(number, &filled(field.type_name()), &mut bytes)
            }
            Type::String | Type::Bytes => {
                encoding::string::encode(number, &field.name().into(), &mut bytes);
            }
            Type::Double | Type::Fixed64 | Type::Sfixed64 => {
                encoding::double::encode(number, &1.0, &mut bytes);
            }
            Type::Float | Type::Fixed32 | Type::Sfixed32 => {
                encoding::float::encode(number, &1.0, &mut bytes);
            }
            _ => {
                encoding::encode_key(number, WireType::Varint, &mut bytes);
                encoding::encode_varint(number.into(), &mut bytes);
            }
        }
    }
    bytes
}
