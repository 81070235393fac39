use std::io::{self, Write};

use flate2::write::GzEncoder;
use serde_json::Value;

use super::sample::{plain, text};
use crate::game::Dice;
use crate::log::{Log, Verdict, fork};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn values(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn pretty(text: &str) -> String {
    values(text).iter().map(|value| format!("{value:#}\n")).collect()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    Log::read(bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let log = plain(1);
    let text = text(&log);
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    let (head, tail) = text.as_bytes().split_at(text.len() / 2);
    let forms: [(&str, Vec<u8>); 15] = [
        ("as written", text.clone().into()),
        ("BOM and CRLF", format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
        ("blank lines", format!("\n{}", text.replace('\n', " \n\n")).into()),
        ("no last line end", text.trim_end().into()),
        ("NULs at the end", format!("{text}\0\0\0").into()),
        ("pretty, keys sorted", pretty(&text).into()),
        ("one array", format!("{:#}", Value::from(values(&text))).into()),
        ("unknown fields", text.replace("{\"se", "{\"new\":[{}],\"se").into()),
        ("proto field names", text.replace("holeScored", "hole_scored").into()),
        ("nulls", text.replace("{\"seq", "{\"timedOut\":null,\"seq").into()),
        ("points", text.replace("\"seat\":1,", "\"seat\":1.0,").into()),
        ("gzip", gzip(text.as_bytes())),
        ("two gzip members", [gzip(head), gzip(tail)].concat()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
    ];
    for (form, bytes) in forms {
        let file = Log::read(&bytes[..]).unwrap_or_else(|error| panic!("{form}: {error}"));
        assert!(file.log == log && file.cut_off.is_none(), "{form}");
    }
}

#[test]
fn a_line_number_is_the_files_own() {
    let text = pretty(&text(&plain(1))).replace('\n', "\r\n");
    let starts = (1..).zip(text.lines()).filter(|(_, line)| *line == "{").map(|(number, _)| number);
    let file = Log::read(text.as_bytes()).unwrap();
    for (place, line) in (0..).zip(starts) {
        assert_eq!(file.line(place), line);
    }
}

#[test]
fn a_log_cut_anywhere_in_a_line_reads_up_to_that_line() {
    let text = text(&plain(1)).replace("thinks", "pensé");
    let start: usize = text.lines().take(20).map(|line| line.len() + 1).sum();
    for length in 1..text.lines().nth(20).unwrap().len() {
        for end in ["", "\r\n"] {
            let bytes = [&text.as_bytes()[..start + length], end.as_bytes()].concat();
            let file = Log::read(&bytes[..]).unwrap();
            assert_eq!((file.log.events.len(), file.cut_off), (19, Some(21)));
            assert_eq!(file.verify(), Verdict::Truncated);
        }
    }
}

#[test]
fn a_cut_gzip_reads_as_far_as_it_goes() {
    let log = plain(1);
    let packed = gzip(text(&log).as_bytes());
    let file = Log::read(&packed[..packed.len() * 3 / 4]).unwrap();
    assert!(file.cut_off.is_some() && !file.log.events.is_empty());
    assert!(log.events.starts_with(&file.log.events));
}

#[test]
fn a_newer_format_is_refused_by_name_whatever_else_changed() {
    let error = refusal("{\"rules\": 7, \"format\": 3}\nnot even JSON");
    assert_eq!(error, "this is log format 3, and this Backnine reads format 2; upgrade it");
}

#[test]
fn a_file_that_is_no_log_is_refused_with_its_line() {
    let text = text(&plain(1));
    assert_eq!(refusal(" \n"), "the file is empty, so it is not a log");
    assert!(refusal(text.split_once('\n').unwrap().1).starts_with("line 1 is not a log's header"));
    assert!(refusal(&text[..50]).ends_with("it is cut off"));
    let error = refusal(text.replace("{\"seq\":9,", "{\"seq\":9,,"));
    assert!(error.starts_with("line 10 is not an event: "), "{error}");
    assert!(refusal(text.replace("{\"seq\":9,", "{\"seq\":9.5,")).contains("a whole number"));
}

#[test]
fn a_log_past_the_limit_is_refused_also_once_unpacked() {
    let refusal = |input: &mut dyn io::Read| {
        crate::log::LogText::unpack(input, 1 << 20)
            .and_then(|text| text.parse_while(|| true))
            .unwrap_err()
    };
    let too_large = "the log is larger than the limit of 1 MiB";
    assert_eq!(refusal(&mut io::repeat(b' ')).to_string(), too_large);
    assert_eq!(refusal(&mut &gzip(&vec![b' '; 2 << 20])[..]).to_string(), too_large);
    let empties = format!("{{\"format\":1}}{}", "{}".repeat(50_000));
    assert!(refusal(&mut empties.as_bytes()).to_string().contains("more events than the limit"));
}

#[test]
fn no_damage_makes_reading_verifying_or_forking_panic() {
    const PIECES: [&str; 12] =
        ["0", "1", "2", "7", "15", "99", "4294967295", "-1", "null", "[]", "{}", "\"?\""];
    let rules = super::sample::thin("skyjo", 3).with_holes(1).unwrap();
    let (text, mut dice) = (text(&super::sample::played(&rules, 3, 1)), Dice::new(1));
    let digits: Vec<usize> = text.match_indices(char::is_numeric).map(|(at, _)| at).collect();
    let (mut unreadable, mut wrong) = (0, 0);
    for round in 0..600 {
        let mut bytes = text.clone().into_bytes();
        // Half of the damage goes to the header, which is a small part of the file.
        let at = digits[dice.below(if round % 2 == 0 { 120 } else { digits.len() })];
        if round % 5 == 0 {
            bytes[at - dice.below(10)] = dice.bits() as u8;
        } else {
            bytes.splice(at..=at, PIECES[dice.below(PIECES.len())].bytes());
        }
        let Ok(file) = Log::read(&bytes[..]) else {
            unreadable += 1;
            continue;
        };
        wrong += usize::from(!file.report(file.verify()).valid);
        if let Ok(fork) = fork(&file.log, 30, Some(0), crate::game::Seed([1; 32])) {
            fork.verify().unwrap();
        }
    }
    assert!(unreadable > 50 && wrong > 50, "{unreadable} unreadable, {wrong} wrong");
}
