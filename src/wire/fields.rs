//! Writing a message's fields straight into its bytes, as prost would write them.

use prost::Message;
use prost::encoding::{WireType, encode_varint, encoded_len_varint};

/// The bytes of a message so far. Each method appends one field, under its number in the proto.
pub(super) struct FieldWriter(Vec<u8>);

impl FieldWriter {
    /// The bytes of the message that `write` fills in.
    pub fn encode(capacity: usize, write: impl FnOnce(&mut FieldWriter)) -> Vec<u8> {
        let mut writer = FieldWriter(Vec::with_capacity(capacity));
        write(&mut writer);
        writer.0
    }

    /// A `uint32`, a `bool` or an enum, which is left out if it is 0.
    #[inline(always)]
    pub fn number(&mut self, field: u32, value: impl Into<u32>) {
        self.optional(field, Some(value.into()).filter(|&value| value != 0));
    }

    /// An `optional uint32`.
    #[inline(always)]
    pub fn optional(&mut self, field: u32, value: Option<impl Into<u32>>) {
        if let Some(value) = value {
            self.key(field, WireType::Varint);
            self.varint(value.into());
        }
    }

    /// An `optional sint32` that is present, in zigzag form.
    #[inline(always)]
    pub fn signed(&mut self, field: u32, value: i32) {
        self.optional(field, Some((value << 1 ^ value >> 31) as u32));
    }

    /// A `string` that is not empty.
    #[inline(always)]
    pub fn text(&mut self, field: u32, text: &str) {
        self.nested(field, |out| out.0.extend_from_slice(text.as_bytes()));
    }

    /// A `repeated uint32` that is not empty.
    #[inline(always)]
    pub fn numbers(&mut self, field: u32, values: impl Iterator<Item = u32>) {
        self.nested(field, |out| values.for_each(|value| out.varint(value)));
    }

    /// A message that is already built.
    #[inline(always)]
    pub fn message(&mut self, field: u32, message: &impl Message) {
        self.nested(field, |out| message.encode_raw(&mut out.0));
    }

    /// A message that `write` fills in. Its length is not known yet, so one byte is kept for it,
    /// which is nearly always enough.
    #[inline(always)]
    pub fn nested(&mut self, field: u32, write: impl FnOnce(&mut FieldWriter)) {
        self.key(field, WireType::LengthDelimited);
        self.0.push(0);
        let start = self.0.len();
        write(self);
        match u8::try_from(self.0.len() - start) {
            Ok(length @ ..0x80) => self.0[start - 1] = length,
            _ => self.widen_length(start),
        }
    }

    #[inline(always)]
    fn key(&mut self, field: u32, wire_type: WireType) {
        self.varint(field << 3 | wire_type as u32);
    }

    /// Nearly every number takes one byte, and prost's loop is not inlined.
    #[inline(always)]
    fn varint(&mut self, value: u32) {
        match u8::try_from(value) {
            Ok(byte @ ..0x80) => self.0.push(byte),
            _ => encode_varint(value.into(), &mut self.0),
        }
    }

    /// Puts a length of several bytes in place of the one kept for it, just before `start`.
    fn widen_length(&mut self, start: usize) {
        let (end, length) = (self.0.len(), (self.0.len() - start) as u64);
        let more = encoded_len_varint(length) - 1;
        self.0.resize(end + more, 0);
        self.0.copy_within(start..end, start + more);
        encode_varint(length, &mut &mut self.0[start - 1..]);
    }
}
