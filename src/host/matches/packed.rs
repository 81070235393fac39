//! A finished match's records, packed for the store. What deflate cannot shrink is taken out first:
//! checksums and event numbers, which follow from the rest; times, which are kept as differences;
//! and requests' fingerprints, which are random. This is part of the store's format.

use std::borrow::Cow;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use prost::Message;

use super::record::{CommitRecord, Fingerprints, frame, unframe};
use crate::proto::Timestamp;
use crate::wire::Malformed;

/// Comes before a framed [`Packed`]. Plain records start with a length, which is never 0.
const MARK: u8 = 0;

#[derive(Message)]
struct Packed {
    /// The size of the plain records.
    #[prost(uint32, tag = "1")]
    size: u32,
    /// Deflated: each record after its length, with no numbers or times, and its fingerprints 0.
    #[prost(bytes, tag = "2")]
    records: Vec<u8>,
    /// A deflated [`Times`].
    #[prost(bytes, tag = "3")]
    times: Vec<u8>,
    /// These two have one item for each record that has fingerprints.
    #[prost(fixed64, repeated, tag = "4")]
    ids: Vec<u64>,
    #[prost(uint64, repeated, tag = "5")]
    contents: Vec<u64>,
}

#[derive(Message)]
struct Times {
    /// For each event, the milliseconds since the one before.
    #[prost(sint64, repeated, tag = "1")]
    events: Vec<i64>,
    /// For each record, how much more the service time has advanced than its events' times.
    #[prost(sint64, repeated, tag = "2")]
    records: Vec<i64>,
}

/// Packs plain records, and gives the last of them too. Records that would not come back exactly,
/// as an imported log's might not, stay plain.
pub(super) fn pack(plain: &[u8]) -> Result<(Vec<u8>, CommitRecord), Malformed> {
    let (mut rest, mut last, mut stripped) = (plain, CommitRecord::default(), Vec::new());
    let (mut times, mut time, mut lead) = (Times::default(), 0, 0);
    let (mut ids, mut contents) = (Vec::new(), Vec::new());
    while !rest.is_empty() {
        let mut record: CommitRecord = unframe(&mut rest)?;
        if rest.is_empty() {
            last = record.clone();
        }
        for event in &mut record.events {
            event.seq = 0;
            times.events.push(step(&mut time, event.time.take().map_or(0, Timestamp::millis)));
        }
        times.records.push(step(&mut lead, std::mem::take(&mut record.at).wrapping_sub(time)));
        if let Some(request) = record.request.as_mut().map(std::mem::take) {
            ids.push(request.id);
            contents.push(request.content);
        }
        stripped.extend(record.encode_length_delimited_to_vec());
    }
    let (records, times) = (deflate(&stripped), deflate(&times.encode_to_vec()));
    let mut packed = vec![MARK];
    frame(&Packed { size: plain.len() as u32, records, times, ids, contents }, &mut packed);
    let is_better = packed.len() < plain.len() && unpack(&packed).is_ok_and(|back| *back == *plain);
    Ok((if is_better { packed } else { plain.to_vec() }, last))
}

/// Plain records, from stored ones of either kind.
pub(super) fn unpack(stored: &[u8]) -> Result<Cow<'_, [u8]>, Malformed> {
    let Some(mut framed) = stored.strip_prefix(&[MARK]) else { return Ok(stored.into()) };
    let packed: Packed = unframe(&mut framed)?;
    let unfit = |error: prost::DecodeError| Malformed(error.to_string());
    let (stripped, times) = (inflate(&packed.records)?, inflate(&packed.times)?);
    let (mut rest, times) = (&stripped[..], Times::decode(&*times).map_err(unfit)?);
    let mut steps = times.events.into_iter();
    let mut requests = packed.ids.into_iter().zip(packed.contents);
    let (mut plain, mut seq, mut time, mut lead) = (Vec::new(), 0, 0_i64, 0_i64);
    for lead_step in times.records {
        let mut record = CommitRecord::decode_length_delimited(&mut rest).map_err(unfit)?;
        for (event, step) in record.events.iter_mut().zip(&mut steps) {
            (seq, time) = (seq + 1, time.wrapping_add(step));
            (event.seq, event.time) = (seq, Some(Timestamp::from_millis(time)));
        }
        lead = lead.wrapping_add(lead_step);
        record.at = time.wrapping_add(lead);
        let request = record.request.and_then(|_| requests.next());
        record.request = request.map(|(id, content)| Fingerprints { id, content });
        frame(&record, &mut plain);
    }
    Ok(plain.into())
}

/// The size of what [`unpack`] gives, found without the work.
pub(super) fn unpacked_size(stored: &[u8]) -> usize {
    let size = |mut framed: &[u8]| {
        prost::decode_length_delimiter(&mut framed).ok()?;
        prost::decode_length_delimiter(framed.get(1..)?).ok()
    };
    let size = stored.strip_prefix(&[MARK]).and_then(size);
    // A damaged size must not be refused as too large before it is found to be damaged.
    size.map_or(stored.len(), |size| size.min(2 * crate::host::limits::HISTORY))
}

fn step(last: &mut i64, next: i64) -> i64 {
    next.wrapping_sub(std::mem::replace(last, next))
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes any write")
}

fn inflate(bytes: &[u8]) -> Result<Vec<u8>, Malformed> {
    let mut plain = Vec::new();
    let read = DeflateDecoder::new(bytes).read_to_end(&mut plain);
    read.map(|_| plain).map_err(|error| Malformed(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto;

    fn records(time: impl Fn(u32) -> Option<Timestamp>) -> Vec<u8> {
        let mut plain = Vec::new();
        for seq in (1..200).step_by(2) {
            let event = |seq| proto::Event { seq, time: time(seq), ..Default::default() };
            let request = (seq % 3 == 0).then_some(Fingerprints { id: seq.into(), content: !0 });
            let (events, at) = (vec![event(seq), event(seq + 1)], i64::from(seq % 7) - 3);
            frame(&CommitRecord { events, at, request, ..Default::default() }, &mut plain);
        }
        plain
    }

    #[test]
    fn records_come_back_byte_for_byte_and_any_flipped_bit_is_noticed() {
        let plain = records(|seq| Some(Timestamp::from_millis(i64::from(seq * 7919 % 1000) << 30)));
        let (packed, last) = pack(&plain).unwrap();
        assert!(packed.len() < plain.len() / 2 && last.events[1].seq == 200);
        assert_eq!((&*unpack(&packed).unwrap(), unpacked_size(&packed)), (&*plain, plain.len()));
        for index in 1..packed.len() {
            let mut damaged = packed.clone();
            damaged[index] ^= 1;
            assert!(unpack(&damaged).is_err(), "byte {index}");
        }
    }

    #[test]
    fn records_whose_times_are_missing_or_finer_than_milliseconds_stay_plain() {
        for time in [None, Some(Timestamp { seconds: 1, nanos: 1 })] {
            let plain = records(|_| time);
            assert_eq!(pack(&plain).unwrap().0, plain);
        }
    }
}
