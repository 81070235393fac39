//! What a call was about, for its span and its line in the log. It is read from the messages by
//! their fields' names, so a new method needs nothing here.
//!
//! No text of a caller's is kept: a match's id must parse as one, and a request's id is hashed.

use std::sync::Arc;

use http_body_util::BodyExt;
use parking_lot::Mutex;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{MessageDescriptor, MethodDescriptor};
use tonic::body::Body;

use super::methods::PREFIX;
use crate::host::Caller;
use crate::store::{Digest, MatchId};

/// The fields of one message that are looked at. Those that matter come first.
const MAX_FIELDS: usize = 32;

/// The longest `request_id`.
const MAX_REQUEST_ID: usize = 128;

#[derive(Clone, Copy, Default)]
pub(super) struct CallDetails {
    pub caller: Option<Caller>,
    pub match_id: Option<MatchId>,
    /// The seat that the answer gives to the caller.
    pub seat: Option<u32>,
    pub request_hash: Option<Digest>,
}

/// An extension of a request that is being traced or logged, and of no other.
#[derive(Clone, Default)]
pub(super) struct SharedDetails(pub Arc<Mutex<CallDetails>>);

impl SharedDetails {
    pub fn read_request(&self, method: &MethodDescriptor, frame: &[u8]) {
        self.0.lock().read(
            &method.input(),
            frame.get(PREFIX..).unwrap_or_default(),
            Place::Request,
        );
    }

    /// Reads a unary call's answer as it passes.
    pub fn read_answer(self, method: &MethodDescriptor, body: Body) -> Body {
        let output = method.output();
        Body::new(body.map_frame(move |frame| {
            if let Some(message) = frame.data_ref().and_then(|data| data.get(PREFIX..)) {
                self.0.lock().read(&output, message, Place::Answer);
            }
            frame
        }))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Request,
    Answer,
    /// A message within one of those, such as tickets or the source of a log.
    Nested,
}

impl CallDetails {
    fn read(&mut self, message: &MessageDescriptor, mut bytes: &[u8], place: Place) -> Option<()> {
        for _ in 0..MAX_FIELDS {
            let (tag, wire_type) = decode_key(&mut bytes).ok()?;
            let field = message.get_field(tag).filter(|field| !field.is_list());
            let name = field.as_ref().map_or("", |field| field.name());
            match wire_type {
                WireType::Varint if name == "seat" && place == Place::Answer => {
                    self.seat = decode_varint(&mut bytes).ok()?.try_into().ok();
                }
                WireType::LengthDelimited => {
                    let length = decode_varint(&mut bytes).ok()?;
                    let value = bytes.split_off(..length as usize)?;
                    let text =
                        || str::from_utf8(value.get(..value.len().min(MAX_REQUEST_ID))?).ok();
                    let kind = field.as_ref().map(|field| field.kind());
                    match (name, kind.as_ref().and_then(|kind| kind.as_message())) {
                        ("match_id", _) => {
                            self.match_id = self.match_id.or_else(|| text()?.parse().ok());
                        }
                        ("request_id", _) if place == Place::Request => {
                            self.request_hash = text().map(Digest::of);
                        }
                        (_, Some(nested)) if place != Place::Nested => {
                            self.read(nested, value, Place::Nested);
                        }
                        _ => {}
                    }
                }
                // A group could be of any length, and no message has one.
                WireType::StartGroup => return None,
                _ => skip_field(wire_type, tag, &mut bytes, DecodeContext::default()).ok()?,
            }
        }
        None
    }
}
