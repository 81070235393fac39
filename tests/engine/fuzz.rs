//! The readers of hands and rules never panic, and their errors are short, plain and one line.

use std::fs;
use std::path::Path;

use backnine::game::{Dice, Match};
use backnine::rules::spec::Shape;
use backnine::rules::{Catalog, Rules, Spec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::library::{every_file, every_game, rules};

#[track_caller]
fn is_plain(error: impl ToString) {
    let text = error.to_string();
    assert!(text.len() < 2000 && !text.contains(char::is_control), "{text:?}");
}

fn is_refused_or_deals(read: Result<Rules, impl ToString>) {
    match read {
        Err(error) => is_plain(error),
        Ok(rules) => {
            assert!(!rules.sheet().contains(|c: char| c.is_control() && c != '\n'));
            let seats = *rules.seat_counts().end();
            let mut game = Match::new(rules.into(), seats).unwrap();
            game.advance(&mut Dice::new(0), |_| {});
            assert!(!game.deciding().is_empty());
        }
    }
}

const SPLICES: &[&str] = &[
    "",
    "0",
    "-",
    "99",
    "4294967296",
    "1e9",
    "0x",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    ".",
    ",",
    "=",
    "\n",
    "\r",
    "#",
    "false",
    "\\u001b",
    "\u{1b}",
    "\0",
    "é",
    "−",
    "\u{202e}",
    "1979-05-27",
    "[[cards]]",
];

/// Sets one field to a number, or to a list or a text of about that length.
fn tamper(spec: &mut Spec, field: usize, number: u32) {
    let length = number.min(5000) as usize;
    let numbers = [
        &mut spec.seats.min,
        &mut spec.seats.max,
        &mut spec.grid.rows,
        &mut spec.grid.columns,
        &mut spec.deck.packs,
        &mut spec.tee_off.cards,
        &mut spec.hole.max_turns,
        &mut spec.hole.penalty.add,
        &mut spec.r#match.max_holes,
    ];
    if let Some(place) = numbers.into_iter().nth(field) {
        return *place = number;
    }
    let (mut card, mut pattern) =
        (spec.cards.pop().unwrap_or_default(), spec.patterns.pop().unwrap_or_default());
    match field {
        9 => card.count = number,
        10 => card.value = number as i32,
        11 => card.name = "\u{7}é".repeat(length),
        12 => card.aliases = vec!["x".into(); length],
        13 => pattern.groups.push(vec![number, 0]),
        14 => pattern.groups = vec![vec![0, 1]; length],
        15 => pattern.groups.push((0..length as u32).collect()),
        16 => pattern.shapes = vec![Shape::Block; length],
        17 => pattern.set_bonus = vec![number as i32; length],
        18 => pattern.bonus = number as i32,
        19 => pattern.never_cancel = vec!["\n".repeat(length)],
        20 => spec.deck.extra_pack_at = vec![number; length],
        21 => (spec.r#match.holes, spec.r#match.target) = (Some(number), Some(number as i32)),
        22 => spec.cards.truncate(length),
        _ => spec.title = "\u{1b}".repeat(length),
    }
    spec.cards.push(card);
    spec.patterns.extend((pattern != Default::default()).then_some(pattern));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_a_hand_or_is_refused(
        game in select(&["play-nine", "golf-4", "skyjo"][..]),
        text in "(?s).{0,30}|([-−+]?[0-9]{1,2}[ ,/|;]|[_AKq?] |hio ){0,40}|([2-9][ ,]){4}",
    ) {
        let rules = rules(game);
        match rules.parse_hand(&text) {
            Ok(hand) => {
                prop_assert_eq!(rules.parse_hand(&rules.write_hand(&hand)), Ok(hand));
                prop_assert!(rules.explain(&hand).contains("stroke"));
            }
            Err(error) => is_plain(error),
        }
    }

    #[test]
    fn a_damaged_rules_file_is_playable_or_is_refused(
        file in select(every_file()),
        edits in prop::collection::vec((any::<Index>(), 0..4usize, select(SPLICES)), 1..3),
    ) {
        let mut bytes = fs::read(&file).unwrap();
        for (place, cut, splice) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..(start + cut).min(bytes.len()), splice.bytes());
        }
        let fetch = |path: &Path| if path == file { Ok(bytes.clone()) } else { fs::read(path) };
        is_refused_or_deals(Catalog::built_in().parse_file(&file, fetch));
    }

    #[test]
    fn any_bytes_are_refused_as_rules(
        mark in select(vec![&b""[..], b"\xff\xfe", b"\xfe\xff"]),
        bytes in prop::collection::vec(any::<u8>(), 0..40),
    ) {
        let read = Catalog::built_in().parse_file(Path::new("a.toml"), |_| Ok([mark, &bytes].concat()));
        is_plain(read.unwrap_err());
    }

    #[test]
    fn any_spec_is_playable_or_is_refused(
        game in select(every_game()),
        changes in prop::collection::vec(
            (0..24usize, select(&[0, 1, 2, 3, 16, 17, 32, 33, 513, 1 << 16, 1 << 31, u32::MAX][..])),
            1..4,
        ),
    ) {
        let mut spec = game.spec().clone();
        changes.into_iter().for_each(|(field, number)| tamper(&mut spec, field, number));
        is_refused_or_deals(Rules::new(spec));
    }
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    for text in [
        format!("a = {}", "[".repeat(30_000)),
        format!("a = {}", "{a=".repeat(20_000)),
        "a.".repeat(30_000) + "a = 1",
    ] {
        is_plain(Catalog::built_in().parse(&text).unwrap_err());
    }
}
