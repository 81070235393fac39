//! How tonic reads and writes messages: with prost, on a plain slice or vector, and with small
//! buffers. Tonic's own codec takes 1.15 times the instructions for a move, and 1.18 times for a
//! bot's batch (`call` in `benches/protobuf.rs`).

use std::marker::PhantomData;

use bytes::{Buf, BufMut};
use prost::Message;
use tonic::Status;
use tonic::codec::{BufferSettings, DecodeBuf, Decoder, EncodeBuf, Encoder};

/// Each call starts with two buffers of this size, which fits a move. Tonic's own is 8 KiB.
const FIRST_BUFFER: usize = 512;

/// A stream's messages that are ready together are sent together, up to this size.
const COALESCED: usize = 32 << 10;

/// A larger message is mostly long runs of bytes, and copying it again would gain nothing.
const LARGE: usize = 256 << 10;

/// Writes `Out` and reads `In`.
pub(super) struct Codec<Out, In>(PhantomData<fn(Out) -> In>);

impl<Out, In> Default for Codec<Out, In> {
    fn default() -> Self {
        Codec(PhantomData)
    }
}

impl<Out: Message + 'static, In: Message + Default + 'static> tonic::codec::Codec
    for Codec<Out, In>
{
    type Encode = Out;
    type Decode = In;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Out: Message, In> Encoder for Codec<Out, In> {
    type Item = Out;
    type Error = Status;

    fn encode(&mut self, message: Out, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        let length = message.encoded_len();
        buffer.reserve(length);
        if length < LARGE {
            let mut bytes = Vec::with_capacity(length);
            message.encode_raw(&mut bytes);
            buffer.put_slice(&bytes);
        } else {
            message.encode_raw(buffer);
        }
        Ok(())
    }

    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(FIRST_BUFFER, COALESCED)
    }
}

impl<Out, In: Message + Default> Decoder for Codec<Out, In> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<In>, Status> {
        let bytes = buffer.copy_to_bytes(buffer.remaining());
        // gRPC's table of codes gives INTERNAL for a message that cannot be parsed.
        In::decode(&*bytes).map(Some).map_err(|error| Status::internal(error.to_string()))
    }

    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(FIRST_BUFFER, COALESCED)
    }
}
