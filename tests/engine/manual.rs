//! The two pages on games and rules files say what the engine does.

use std::fs;
use std::path::Path;

use backnine::rules::{Catalog, limits};

use crate::library::{ROOT, every_file, rules};
use crate::table::says;

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join("docs").join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn every_rules_file_that_is_shown_is_valid() {
    let page = page("rules-file.md");
    assert!(blocks(&page, "toml").len() > 3);
    for text in blocks(&page, "toml") {
        Catalog::built_in().parse(text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    }
}

#[test]
fn every_hand_that_is_shown_scores_what_it_says() {
    let (page, mut game, mut hands) = (page("games.md"), "", 0);
    for line in page.lines() {
        game =
            line.strip_prefix("## ").and_then(|heading| heading.split('`').nth(1)).unwrap_or(game);
        let cells = Vec::from_iter(line.split('|').map(|cell| cell.trim().trim_matches('`')));
        if let (Some(hand), true) =
            (cells.get(1), cells.get(1).is_some_and(|cell| cell.contains(" / ")))
        {
            let strokes = rules(game).strokes(&rules(game).parse_hand(hand).unwrap());
            assert_eq!(strokes.to_string(), cells[2].replace('−', "-"), "{hand}");
            hands += 1;
        }
    }
    assert!(hands > 10);
}

#[test]
fn the_explanation_that_is_shown_is_the_real_one() {
    let rules = rules("play-nine");
    says(page("games.md"), &rules.explain(&rules.parse_hand("7 7 3 12 / 7 7 3 0").unwrap()));
}

#[test]
fn every_key_and_choice_is_in_the_reference() {
    // A wrong word is answered with all the right ones.
    let tables = "seats grid cards.A deck tee_off turn start hole hole.penalty match patterns.pair \
        knocking powers.peek adjustments.a";
    let choices = "tee_off.choose turn.after_discard start.dealer start.first_hole patterns.pair.cards \
        turn.face_up_if knocking.at adjustments.a.on adjustments.a.who adjustments.a.when adjustments.a.affects";
    let probes = (tables.split(' ').map(|table| format!("{table}.zzz = 1")))
        .chain(choices.split(' ').map(|key| format!("{key} = 'zzz'")))
        .chain([
            "zzz = 1".into(),
            "patterns.pair.shapes = ['zzz']".into(),
            "powers.a.steps = ['zzz']".into(),
        ]);
    let page = page("rules-file.md").replace('"', "");
    for probe in probes {
        let error = Catalog::built_in().parse(&format!("extends = 'golf-6'\n{probe}")).unwrap_err();
        for word in
            error.to_string().split_once("; use ").unwrap().1.replace(" or ", ", ").split(", ")
        {
            let forms = [format!("`{word}`"), format!("`[{word}]`"), format!("`[{word}.NAME]`")];
            assert!(forms.iter().any(|form| page.contains(form)), "{word} is not in the reference");
        }
    }
}

#[test]
fn the_limits_that_are_stated_are_the_real_ones() {
    let page = page("rules-file.md");
    let rows = [
        ("Seats", limits::SEATS),
        ("Slots in a grid", limits::SLOTS),
        ("Cards in all grids together", limits::DEALT),
        ("Cards in the deck", limits::DECK),
        ("Kinds of card", limits::KINDS),
        ("Patterns", limits::PATTERNS),
        ("Groups in a pattern", limits::GROUPS),
        ("Powers", limits::POWERS),
        ("Steps in a power", limits::STEPS),
        ("Cards in all grids, with powers or `swap_several`", limits::TARGETS),
        ("Adjustments", limits::ADJUSTMENTS),
        ("Adjustments with an `nth`", limits::COUNTERS),
        ("Bytes in a file", limits::FILE),
    ];
    for (what, limit) in rows {
        says(&page, &format!("| {what} | {limit} |"));
    }
}

#[test]
fn every_rules_file_is_named_in_the_docs() {
    let pages = page("games.md") + &page("rules-file.md");
    for file in every_file() {
        says(&pages, file.file_stem().unwrap().to_str().unwrap());
    }
}
