//! Rules files: what `extends` keeps and changes, and files as editors save them.

use std::io::ErrorKind;
use std::path::Path;

use backnine::rules::spec::TeeOffChoice;
use backnine::rules::{Catalog, Rules, RulesError};

use crate::library::{every_file, rules};
use crate::table::says;

/// Reads the first of these files, which are all that there are.
fn read(files: &[(&str, &str)]) -> Result<Rules, RulesError> {
    Catalog::built_in().parse_file(Path::new(files[0].0), |path| {
        let file = files.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(_, text)| text.as_bytes().to_vec()).ok_or(ErrorKind::NotFound.into())
    })
}

#[test]
fn a_file_changes_only_what_it_gives() {
    let (ours, mut expected) =
        (rules("skyjo; hole.penalty.add = 5; cards.12.count = 4"), rules("skyjo").spec().clone());
    (expected.hole.penalty.add, expected.cards[14].count) = (5, 4);
    (expected.name, expected.title) = ("house-rules".into(), "house-rules".into());
    expected.description = "House rules, based on Skyjo.".into();
    assert_eq!(*ours.spec(), expected);
}

#[test]
fn a_new_card_comes_last_and_a_dropped_one_closes_up() {
    let rules = rules("golf-4; cards.Joker = { value = -2, count = 2 }; cards.a = false");
    let names = Vec::from_iter(rules.cards().map(|card| rules.card_name(card)));
    assert_eq!(names.join(" "), "2 3 4 5 6 7 8 9 10 J Q K Joker");
}

#[test]
fn dropping_a_card_drops_it_from_patterns_too() {
    assert!(rules("play-nine; cards.-5 = false").spec().patterns[0].never_cancel.is_empty());
}

#[test]
fn a_pattern_names_cards_as_a_typed_hand_does() {
    let rules = rules("play-nine; patterns.pair.never_cancel = ['hio', 0]");
    assert_eq!(rules.spec().patterns[0].never_cancel, ["-5", "0"]);
}

#[test]
fn a_penalty_can_be_dropped() {
    assert_eq!(rules("skyjo; hole.penalty = false").penalty(20, 10), 0);
}

#[test]
fn giving_only_holes_or_only_a_target_clears_the_other() {
    let end = |game| (rules(game).spec().r#match.holes, rules(game).spec().r#match.target);
    assert_eq!(end("skyjo; match.holes = 18"), (Some(18), None));
    assert_eq!(end("golf-6; match.target = 50"), (None, Some(50)));
    assert_eq!(end("golf-6; match = { holes = 18, target = 50 }"), (Some(18), Some(50)));
    assert_eq!(end("skyjo; match.playoff = true"), (None, Some(100)));
}

#[test]
fn giving_a_number_of_opening_cards_frees_the_choice() {
    let rules = rules("golf-8; tee_off.cards = 3");
    assert_eq!((rules.spec().tee_off.choose, rules.tee_off_cards()), (TeeOffChoice::Any, 3));
}

#[test]
fn a_file_without_a_name_takes_its_own_and_never_its_parents() {
    let name = |file| read(&[(file, "extends = 'skyjo'")]).unwrap().name().to_owned();
    assert_eq!(name("dir/Grandma's Skyjo (2).toml"), "grandma-s-skyjo-2");
    assert_eq!(name("Skyjo.toml"), "house-rules");
    assert_eq!(name("().toml"), "house-rules");
}

#[test]
fn a_path_is_relative_to_the_file_that_gives_it() {
    let rules = read(&[
        ("a/top.toml", "extends = 'b\\middle.toml'\nmatch.holes = 3"),
        ("a/b/middle.toml", "extends = 'base.toml'\nmatch.holes = 2\nseats.max = 3"),
        ("a/b/base.toml", "extends = 'golf-6'"),
    ]);
    let spec = rules.unwrap().spec().clone();
    assert_eq!((spec.r#match.holes, spec.seats.max, spec.grid.columns), (Some(3), 3, 3));
}

#[test]
fn a_circle_of_files_is_refused_by_name() {
    let error = read(&[("a.toml", "extends = 'b.toml'"), ("b.toml", "\nextends = 'x/../a.toml'")]);
    says(
        error.unwrap_err(),
        "b.toml:2: extends: goes in a circle: a.toml extends b.toml extends x/../a.toml",
    );
}

#[test]
fn a_chain_that_never_ends_is_refused() {
    let read = Catalog::built_in()
        .parse_file(Path::new("a.toml"), |_| Ok(b"extends = 'link/a.toml'".to_vec()));
    says(read.unwrap_err(), "more than 16 files");
}

#[test]
fn a_mistake_in_a_parent_names_the_parent() {
    let files =
        [("a.toml", "extends = 'b.toml'"), ("b.toml", "extends = 'golf-6'\nseats.max = 99")];
    assert_eq!(
        read(&files).unwrap_err().to_string(),
        "b.toml:2: seats.max: must be from 2 to 16, not 99"
    );
    says(read(&files[..1]).unwrap_err(), "a.toml:1: extends: cannot read b.toml");
}

#[test]
fn rules_given_as_text_can_never_name_a_file() {
    for path in every_file() {
        let error = Catalog::built_in().parse(&format!("extends = '{}'", path.display()));
        says(error.unwrap_err(), "is a path, and these rules are not in a file");
    }
}

#[test]
fn text_may_extend_a_game_that_was_added() {
    let mut catalog = Catalog::built_in().clone();
    catalog
        .insert(catalog.parse("extends = 'golf-6'\nname = 'Ours'\nseats.max = 3").unwrap())
        .unwrap();
    assert_eq!(catalog.parse("extends = 'ours'").unwrap().seat_counts(), 2..=3);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "extends = \"golf-6\"\ntitle = \"José’s\"\ndescription = \"\"\"\nOne\ntwo\"\"\"\n\n[turn]\nafter_discard = \"may-flip\"\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let ansi = text.chars().map(|c| if c == '’' { 0x92 } else { c as u8 }).collect();
    let shouted = text
        .replace("golf", "GOLF")
        .replace("[turn]\nafter_discard", "[Turn]\nAfter-Discard")
        .replace("may-flip", "MAY_FLIP");
    let saved: [Vec<u8>; 7] = [
        text.replace(' ', "\u{a0}").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
        text.replace('\n', "\r").into(),
        ansi,
        shouted.into(),
    ];
    let clean = read(&[("a.toml", text)]).unwrap();
    assert_eq!((clean.title(), clean.spec().description.as_str()), ("José’s", "One two"));
    for bytes in saved {
        assert_eq!(
            Catalog::built_in().parse_file(Path::new("a.toml"), |_| Ok(bytes.clone())).as_ref(),
            Ok(&clean)
        );
    }
}
