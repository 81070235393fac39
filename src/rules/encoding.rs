//! Bytes into text, for every file that people save: rules, hands and logs.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The text of a file in UTF-8, UTF-16 or Windows-1252, without its byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // `encoding_rs` goes by the mark. This is the encoding of a file that has none, as the formats
    // promise it. A file that is cut off within its last character is still UTF-8.
    let unmarked = match bytes {
        [b'{', 0, ..] => UTF_16LE,
        [0, b'{', ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some()) => WINDOWS_1252,
        _ => UTF_8,
    };
    unmarked.decode(bytes).0
}

/// A stream with UTF-16 turned into UTF-8, so that it can be split into lines for [`decode`].
pub(crate) fn transcode(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_the_same_in_each_encoding_with_or_without_a_mark() {
        for text in ["{José’s €5}", "\u{feff}{José’s €5}"] {
            let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
            for bytes in [Vec::from(text), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
                assert_eq!(decode(&bytes), "{José’s €5}", "{bytes:x?}");
            }
        }
        assert_eq!(decode(b"{Jos\xe9\x92s \x805}"), "{José’s €5}");
    }

    #[test]
    fn a_file_cut_within_a_character_keeps_the_characters_before_it() {
        assert_eq!(decode(&"José ♠".as_bytes()[..8]), "José \u{fffd}");
    }
}
