//! Reading a log file in any form that editors and tools save it in. Events are not checked here.

use std::io::{self, ErrorKind, Read};

use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::{FORMAT, Log};
use crate::rules::decode;

/// The largest log file, in bytes, before and after gunzip.
const MAX_BYTES: usize = 256 << 20;
/// The same for one that is sent to a server. Gzip makes no room for more than a message holds.
pub(crate) const MAX_SENT: usize = 16 << 20;
/// The most events in a log file.
const MAX_EVENTS: usize = 2_000_000;
/// No event's line is shorter, so a smaller limit on bytes is also one on events.
const SHORTEST_LINE: usize = 24;
/// A value that must be tidied takes a hundred times its length meanwhile, so it may be only one part
/// in this many of the limit on a file.
const UNTIDY_SHARE: usize = 64;
/// The first bytes of gzip, and the most that it can expand by.
const GZIP: &[u8] = &[0x1f, 0x8b];
const GZIP_RATIO: usize = 1032;

/// A log, and where in its file each part was.
#[derive(Clone, Debug, PartialEq)]
pub struct LogFile {
    /// All of the log that could be read.
    pub log: Log,
    /// The line, from 1, on which the header starts, and then each event.
    lines: Vec<u32>,
    /// The line at which the file stops short, if it does. The log holds all before it.
    pub cut_off: Option<u32>,
}

/// Why a file is not a log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the gzip data is damaged: {0}")]
    Gzip(io::Error),
    #[error("the log is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the log has more events than the limit of {0}")]
    TooLong(usize),
    #[error("the file is empty, so it is not a log")]
    Empty,
    #[error("line {line} is not a log's header, which is a JSON object with \"format\": {cause}")]
    NoHeader { line: u32, cause: String },
    #[error("this is log format {0}, and this Backnine reads format {FORMAT}; upgrade it")]
    Newer(f64),
    #[error("line {line} is not {what}: {cause}")]
    Line { line: u32, what: &'static str, cause: String },
}

impl Log {
    /// Reads JSON Lines, pretty-printed JSON or a JSON array; plain or gzipped; UTF-8 or UTF-16.
    ///
    /// # Errors
    ///
    /// If the input is not a log, is of a newer format, or is over 256 MiB or 2,000,000 events. The
    /// events are not checked against the rules: [`LogFile::verify`] does that.
    pub fn read(input: impl Read) -> Result<LogFile, ReadError> {
        LogText::unpack(input, MAX_BYTES)?.parse_while(|| true)
    }
}

/// A log file that has been gunzipped, and not yet parsed.
pub(crate) struct LogText {
    bytes: Vec<u8>,
    /// Any gzip around it was whole.
    whole: bool,
    limit: usize,
}

impl LogText {
    /// Refuses more than `limit` bytes, before or after gunzip.
    pub fn unpack(input: impl Read, limit: usize) -> Result<LogText, ReadError> {
        unpack(input, limit).map(|(bytes, whole)| LogText { bytes, whole, limit })
    }

    /// The most memory that [`LogText::unpack`] takes.
    pub fn most_unpacked(file: &[u8], limit: usize) -> usize {
        let unpacked =
            if file.starts_with(GZIP) { file.len().saturating_mul(GZIP_RATIO) } else { 0 };
        2 * (file.len() + unpacked.min(limit))
    }

    /// The most memory that parsing takes, by the number of objects, items and strings.
    pub fn decoded_size(&self) -> usize {
        let size = |byte: &u8| match byte {
            b'{' | b'[' => 160,
            b',' => 32,
            b'"' => 8,
            _ => 2,
        };
        self.bytes.iter().map(size).sum()
    }

    /// Stops early, with the events so far, if `keep_going` says so.
    pub fn parse_while(self, keep_going: impl Fn() -> bool) -> Result<LogFile, ReadError> {
        let LogText { bytes, whole, limit } = self;
        let text = decode(&bytes);
        let mut values = JsonValues::new(text.as_bytes(), limit / UNTIDY_SHARE);
        if !values.skip_gap() {
            return Err(ReadError::Empty);
        }
        check_format(values.clone())?;
        let line = values.line;
        let header = values.take().map_err(|error| values.unreadable("a log's header", &error))?;
        let log = Log { header, events: Vec::new() };
        let mut file = LogFile { log, lines: vec![line], cut_off: None };
        let max_events = MAX_EVENTS.min(limit / SHORTEST_LINE);
        while values.skip_gap() && keep_going() {
            if file.log.events.len() == max_events {
                return Err(ReadError::TooLong(max_events));
            }
            let line = values.line;
            match values.take() {
                Ok(event) => file.log.events.push(event),
                Err(error) if error.is_eof() => return Ok(LogFile { cut_off: Some(line), ..file }),
                Err(error) => return Err(values.unreadable("an event", &error)),
            }
            file.lines.push(line);
        }
        Ok(LogFile { cut_off: (!whole).then_some(values.line + 1), ..file })
    }
}

impl LogFile {
    /// The line of the event at this place, from 1, or of the header for 0.
    pub(crate) fn line(&self, place: u32) -> u32 {
        self.lines.get(place as usize).copied().unwrap_or(place + 1)
    }

    /// What to tell whoever uses a file that stops short.
    pub(crate) fn warning(&self) -> Option<String> {
        let (line, events) = (self.cut_off?, self.log.events.len());
        Some(format!("the log is cut off at line {line}, after event {events}"))
    }
}

/// A log that never was a file has the lines that it would be written on.
impl From<Log> for LogFile {
    fn from(log: Log) -> LogFile {
        LogFile { log, lines: Vec::new(), cut_off: None }
    }
}

/// The file's bytes after gunzip, and whether any gzip around it was whole.
fn unpack(input: impl Read, limit: usize) -> Result<(Vec<u8>, bool), ReadError> {
    let (mut bytes, mut whole) = (Vec::new(), true);
    input.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() <= limit && bytes.starts_with(GZIP) {
        let packed = std::mem::take(&mut bytes);
        match MultiGzDecoder::new(&packed[..]).take(limit as u64 + 1).read_to_end(&mut bytes) {
            Ok(_) => {}
            Err(error) if error.kind() == ErrorKind::UnexpectedEof && !bytes.is_empty() => {
                whole = false;
            }
            Err(error) => return Err(ReadError::Gzip(error)),
        }
    }
    if bytes.len() > limit {
        return Err(ReadError::TooLarge(limit));
    }
    Ok((bytes, whole))
}

/// Looks at the format alone, since a newer one may have changed anything else.
fn check_format(mut values: JsonValues<'_>) -> Result<(), ReadError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Versioned {
        format: Option<Version>,
    }
    /// Unlike a `Value`, this keeps nothing of an array or an object.
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Version {
        Number(f64),
        Text(String),
        Other(IgnoredAny),
    }
    let line = values.line;
    let no_header = |cause| ReadError::NoHeader { line, cause };
    let format = values.take::<Versioned>().map_err(|error| no_header(cause(&error)))?.format;
    let format = format.ok_or_else(|| no_header("it has none".into()))?;
    let number = match format {
        Version::Number(number) => Some(number),
        Version::Text(text) => text.parse().ok(),
        Version::Other(_) => None,
    };
    match number {
        Some(number) if number > FORMAT.into() => Err(ReadError::Newer(number)),
        Some(number) if number >= 1.0 => Ok(()),
        _ => Err(no_header("its format is not a number from 1".into())),
    }
}

/// JSON values, one after another.
#[derive(Clone)]
struct JsonValues<'a> {
    rest: &'a [u8],
    /// The line on which `rest` starts.
    line: u32,
    /// They are the items of one array, as `jq --slurp` writes them.
    in_array: bool,
    /// The longest value that gets a second reading.
    max_untidy: usize,
}

impl<'a> JsonValues<'a> {
    fn new(text: &'a [u8], max_untidy: usize) -> JsonValues<'a> {
        // A crash can leave NULs at the end of a file, and DOS tools a Ctrl-Z.
        let last =
            text.iter().rposition(|byte| !byte.is_ascii_whitespace() && !b"\0\x1a".contains(byte));
        let rest = &text[..last.map_or(0, |last| last + 1)];
        JsonValues {
            rest,
            line: 1,
            max_untidy,
            in_array: rest.trim_ascii_start().starts_with(b"["),
        }
    }

    /// Goes to the next value, and says whether there is one.
    fn skip_gap(&mut self) -> bool {
        let in_gap =
            |byte: &&u8| byte.is_ascii_whitespace() || (self.in_array && b"[,]".contains(byte));
        self.pass(self.rest.iter().take_while(in_gap).count());
        !self.rest.is_empty()
    }

    /// Proto JSON allows `null` for an absent field and `1.0` for 1. The generated readers do not,
    /// so a value that they refuse gets a second, slower reading.
    fn take<T: DeserializeOwned>(&mut self) -> serde_json::Result<T> {
        self.parse().or_else(|error| {
            let mut again = self.clone();
            again.parse::<IgnoredAny>()?;
            if self.rest.len() - again.rest.len() > self.max_untidy {
                return Err(error);
            }
            let mut again = self.clone();
            let mut value = again.parse()?;
            if !tidy(&mut value) {
                return Err(error);
            }
            let parsed = serde_json::from_value(value)?;
            *self = again;
            Ok(parsed)
        })
    }

    fn parse<T: DeserializeOwned>(&mut self) -> serde_json::Result<T> {
        let mut stream = serde_json::Deserializer::from_slice(self.rest).into_iter();
        let value = stream.next().unwrap_or_else(|| serde_json::from_slice(b""))?;
        self.pass(stream.byte_offset());
        Ok(value)
    }

    fn pass(&mut self, bytes: usize) {
        let (passed, rest) = self.rest.split_at(bytes);
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.rest = rest;
    }

    fn unreadable(&self, what: &'static str, error: &serde_json::Error) -> ReadError {
        ReadError::Line { line: self.line, what, cause: cause(error) }
    }
}

/// Drops null fields and makes whole numbers integers. Says whether anything changed.
fn tidy(value: &mut Value) -> bool {
    match value {
        Value::Object(fields) => {
            let count = fields.len();
            fields.retain(|_, field| !field.is_null());
            let dropped = fields.len() < count;
            fields.values_mut().fold(dropped, |changed, field| changed | tidy(field))
        }
        Value::Array(items) => items.iter_mut().fold(false, |changed, item| changed | tidy(item)),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 1e15);
            whole.map(|whole| *value = (whole as i64).into()).is_some()
        }
        _ => false,
    }
}

/// The parser's words, without its position, which counts from the start of the value.
fn cause(error: &serde_json::Error) -> String {
    if error.is_eof() {
        return "it is cut off".into();
    }
    let text = error.to_string();
    if text.contains("untagged enum Content") {
        return "a field that takes a whole number has something else, or one out of range".into();
    }
    super::excerpt(text.rsplit_once(" at line ").map_or(&text, |(cause, _)| cause))
}
