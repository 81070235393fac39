//! Converting messages from and to JSON, by their descriptors and within their caller's budget.

use std::sync::Arc;

use bytes::{BufMut, Bytes};
use futures_util::{TryFutureExt, TryStreamExt};
use http_body_util::{BodyStream, StreamBody};
use hyper::body::Frame;
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor};
use tonic::Status;
use tonic::body::Body;

use crate::host::{Error, Host, Result};
use crate::proto::ErrorReason;
use crate::rules::decode;
use crate::scheduler::{Job, Permit, Resource, Tenant};
use crate::server::methods::{PREFIX, count_objects};

/// A longer message is converted on the scheduler.
const SMALL: usize = 2 << 10;

/// The most memory that a value of a dynamic message takes, with its name in JSON.
const VALUE_SIZE: usize = 192;

/// A request's JSON as a gRPC frame. No text at all is an empty message.
pub(in crate::server) async fn from_json(
    host: &Host,
    descriptor: MessageDescriptor,
    text: Bytes,
    memory: &Permit,
) -> Result<Bytes> {
    let (mut memory, heavy) = (memory.empty(), text.len() > SMALL);
    let tenant = memory.tenant();
    let convert = move |_: &Job<'_>| {
        let size = VALUE_SIZE * text.iter().filter(|byte| b"{[,".contains(byte)).count();
        memory.grow(Resource::for_bytes(size), size)?;
        let text = decode(&text);
        let mut reader =
            serde_json::Deserializer::from_str(if text.is_empty() { "{}" } else { &text });
        let name = descriptor.name().to_owned();
        let message = DynamicMessage::deserialize(descriptor, &mut reader)
            .and_then(|message| reader.end().map(|()| message))
            .map_err(|error| Error::invalid(format!("the JSON is not a {name}: {error}")))?;
        let mut frame = Vec::new();
        put_frame(&mut frame, 0, &message.encode_to_vec());
        Ok(frame.into())
    };
    host.context.scheduler.run_if(heavy, tenant, convert).await?
}

/// A reply whose messages are in JSON.
pub(in crate::server) fn to_json(
    host: Arc<Host>,
    tenant: Tenant,
    descriptor: MessageDescriptor,
    body: Body,
) -> Body {
    let convert = move |frame: Frame<Bytes>| {
        let (host, descriptor) = (host.clone(), descriptor.clone());
        let converted = async move {
            let data = match frame.into_data() {
                Ok(data) => data,
                Err(trailers) => return Ok(trailers),
            };
            let (mut memory, heavy) = (host.context.budget.reserve(tenant, 0)?, data.len() > SMALL);
            let write = move |_: &Job<'_>| write_frames(&descriptor, &data, &mut memory);
            host.context.scheduler.run_if(heavy, tenant, write).await?.map(Frame::data)
        };
        converted.map_err(|error: Error| Status::from(error))
    };
    Body::new(StreamBody::new(BodyStream::new(body).and_then(convert)))
}

/// Tonic gives whole frames, several at a time if they are small.
fn write_frames(
    descriptor: &MessageDescriptor,
    mut frames: &[u8],
    memory: &mut Permit,
) -> Result<Bytes> {
    let fault = |error: String| Error::new(ErrorReason::Internal, error);
    let mut out = Vec::new();
    while let Some((&[_, length @ ..], rest)) = frames.split_first_chunk::<PREFIX>() {
        let message;
        (message, frames) = rest.split_at(u32::from_be_bytes(length) as usize);
        let size = 3 * message.len() + VALUE_SIZE * count_objects(Some(descriptor), message, 0);
        memory.resize(Resource::for_bytes(size), size)?;
        let message = DynamicMessage::decode(descriptor.clone(), message);
        let text = serde_json::to_vec(&message.map_err(|error| fault(error.to_string()))?);
        put_frame(&mut out, 0, &text.map_err(|error| fault(error.to_string()))?);
    }
    Ok(out.into())
}

pub(in crate::server) fn put_frame(out: &mut Vec<u8>, flags: u8, message: &[u8]) {
    out.put_u8(flags);
    out.put_u32(message.len() as u32);
    out.put_slice(message);
}
