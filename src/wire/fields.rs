//! Writing a message's fields straight into its bytes, as prost would write them.

use prost::Message;
use prost::encoding::{encode_varint, encoded_len_varint};

/// A message so far. Field numbers are under 16, so that each key is one byte.
pub(super) struct Fields(Vec<u8>);

impl Fields {
    /// The bytes of the message that `write` fills in.
    pub fn encode(capacity: usize, write: impl FnOnce(&mut Fields)) -> Vec<u8> {
        let mut fields = Fields(Vec::with_capacity(capacity));
        write(&mut fields);
        fields.0
    }

    /// A `uint32`, a `bool` or an enum, which is left out if it is 0.
    #[inline]
    pub fn number(&mut self, field: u8, value: impl Into<u32>) {
        self.optional(field, Some(value.into()).filter(|&value| value != 0));
    }

    /// An `optional uint32`.
    #[inline]
    pub fn optional(&mut self, field: u8, value: Option<impl Into<u32>>) {
        if let Some(value) = value {
            self.0.push(field << 3);
            self.varint(value.into());
        }
    }

    /// An `optional sint32` that is present.
    #[inline]
    pub fn signed(&mut self, field: u8, value: i32) {
        self.optional(field, Some((value << 1 ^ value >> 31) as u32));
    }

    /// A `string` that is not empty.
    #[inline]
    pub fn text(&mut self, field: u8, text: &str) {
        self.nested(field, |out| out.0.extend(text.bytes()));
    }

    /// A `repeated uint32` that is not empty.
    #[inline]
    pub fn numbers(&mut self, field: u8, values: impl Iterator<Item = u32>) {
        self.nested(field, |out| values.for_each(|value| out.varint(value)));
    }

    /// A message that is already built.
    #[inline]
    pub fn message(&mut self, field: u8, message: &impl Message) {
        self.nested(field, |out| message.encode_raw(&mut out.0));
    }

    /// A message that `write` fills in.
    #[inline]
    pub fn nested(&mut self, field: u8, write: impl FnOnce(&mut Fields)) {
        self.0.extend([field << 3 | 2, 0]);
        let start = self.0.len();
        write(self);
        match u8::try_from(self.0.len() - start) {
            Ok(length @ ..0x80) => self.0[start - 1] = length,
            _ => self.widen_length(start),
        }
    }

    /// Puts a length of several bytes in place of the one kept for it, just before `start`.
    fn widen_length(&mut self, start: usize) {
        let (length, mut digits) = ((self.0.len() - start) as u64, [0; 10]);
        encode_varint(length, &mut &mut digits[..]);
        self.0.splice(start - 1..start, digits.into_iter().take(encoded_len_varint(length)));
    }

    #[inline]
    fn varint(&mut self, mut value: u32) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto;

    #[test]
    fn fields_of_every_width_are_written_as_prost_writes_them() {
        for length in [1, 125, 126, 127, 128, 16_380, 16_383, 16_384] {
            for value in [0, 1, -1, 63, 64, -64, -65, 8192, i32::MAX, i32::MIN] {
                let name = "x".repeat(length);
                let written = Fields::encode(0, |out| {
                    out.nested(1, |out| {
                        out.text(1, &name);
                        out.signed(2, value);
                    });
                    out.number(4, value as u32);
                });
                let card = Some(proto::Card { name, value: Some(value) });
                let slot = proto::Slot { card, pool: value as u32, ..Default::default() };
                assert_eq!(written, slot.encode_to_vec(), "{length} letters, and {value}");
            }
        }
    }
}
