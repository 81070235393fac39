//! Requests whose messages are compressed.

use std::io::Read;

use bytes::Bytes;
use flate2::bufread::GzDecoder;
use http::{HeaderMap, HeaderValue};
use tonic::Status;

use super::methods::PREFIX;
use crate::host::{Error, Result};
use crate::scheduler::Job;

/// How much is unpacked between two offers to let another job run.
const CHUNK: u64 = 256 << 10;

/// Whether a request's messages may be in gzip. It takes the header away, since tonic gets them
/// unpacked.
pub(super) fn negotiate(headers: &mut HeaderMap) -> Result<bool, Status> {
    match headers.remove("grpc-encoding").as_ref().map(HeaderValue::as_bytes) {
        None | Some(b"identity") => Ok(false),
        Some(b"gzip") => Ok(true),
        Some(_) => {
            let mut refusal = Status::unimplemented("a request may be compressed only with gzip");
            let accepted = tonic::metadata::MetadataValue::from_static("gzip,identity");
            refusal.metadata_mut().insert("grpc-accept-encoding", accepted);
            Err(refusal)
        }
    }
}

/// The length that a frame's message claims to have once unpacked: gzip ends with it.
pub(super) fn unpacked_length(frame: &[u8]) -> usize {
    frame[PREFIX..].last_chunk().map_or(0, |&length| u32::from_le_bytes(length) as usize)
}

/// The frame with its message unpacked. It writes no more than the length that was claimed.
pub(super) fn unpack(frame: &[u8], job: &Job<'_>) -> Result<Bytes> {
    let invalid = |why: String| Error::invalid(format!("the message is not valid gzip: {why}"));
    let length = unpacked_length(frame);
    let mut unpacked = Vec::with_capacity(PREFIX + length + 1);
    unpacked.push(0);
    unpacked.extend((length as u32).to_be_bytes());
    let mut decoder = GzDecoder::new(&frame[PREFIX..]).take(length as u64 + 1);
    let mut read_chunk = || decoder.by_ref().take(CHUNK).read_to_end(&mut unpacked);
    while read_chunk().map_err(|error| invalid(error.to_string()))? > 0 {
        job.check()?;
    }
    if unpacked.len() != PREFIX + length || !decoder.get_ref().get_ref().is_empty() {
        return Err(invalid("it must be one stream, of the length that it states".into()));
    }
    Ok(unpacked.into())
}
