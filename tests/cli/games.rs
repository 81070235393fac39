//! `backnine games`, and the ways to name a game that every command shares.

use std::fs;

use crate::run::backnine;

fn names(listing: &str) -> Vec<&str> {
    listing.lines().map(|line| line.split(' ').next().unwrap()).collect()
}

#[test]
fn the_list_has_a_line_for_each_file_in_games() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/games")).unwrap();
    let stem = |file: fs::DirEntry| file.path().file_stem().unwrap().to_str().unwrap().to_owned();
    let mut stems: Vec<_> = files.map(|file| stem(file.unwrap())).collect();
    stems.sort();
    assert_eq!(names(&backnine(&["games"]).success()), stems);
}

#[test]
fn a_name_in_any_case_gives_the_rules_sheet() {
    assert!(backnine(&["games", "SKYJO"]).success().starts_with("Skyjo (skyjo)\n"));
}

#[test]
fn a_file_extends_a_path_relative_to_itself() {
    let sheet = backnine(&["games", "examples/rules/knockers-golf-18.toml"]).success();
    assert!(sheet.contains("Play 18 holes.") && sheet.contains("add 10 strokes"), "{sheet}");
}

#[test]
fn json_gives_the_rules_in_full() {
    let json = backnine(&["games", "examples/rules/ten-card-golf.toml", "--json"]).success();
    let rules: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(rules["grid"], serde_json::json!({ "rows": 2, "columns": 5 }));
    assert_eq!(rules["cards"].as_array().unwrap().len(), 14);
}

#[test]
fn a_misspelt_game_gets_a_suggestion() {
    backnine(&["games", "playnine"]).fails(1, "did you mean \"play-nine\"?");
}

#[test]
fn a_missing_file_is_named() {
    backnine(&["games", "no/such.toml"]).fails(1, "no/such.toml: cannot be read");
}

#[test]
fn a_mistake_names_the_file_and_the_line() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("ours.toml");
    fs::write(&file, "extends = 'golf-6'\n\n[hole]\nlast_trun = true\n").unwrap();
    backnine(&["games", file.to_str().unwrap()])
        .fails(1, "ours.toml:4: hole.last_trun: there is no such key; did you mean \"last_turn\"?");
}

#[test]
#[cfg(unix)]
fn an_endless_file_is_refused() {
    backnine(&["games", "/dev/zero"]).fails(1, "at most 65536 bytes");
}

#[test]
fn a_folder_adds_its_rules_files_and_nothing_else() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("Our Golf.TOML"), "extends = 'golf-6'").unwrap();
    fs::write(dir.path().join("._Our Golf.TOML"), [0, 5, 22, 7]).unwrap();
    fs::write(dir.path().join("notes.txt"), "not rules").unwrap();
    let listing = backnine(&["games", "--games", dir.path().to_str().unwrap()]).success();
    let built_in = backnine(&["games"]).success();
    let mut added = names(&listing);
    added.retain(|name| !names(&built_in).contains(name));
    assert_eq!(added, ["our-golf"]);
}

#[test]
fn a_folder_cannot_replace_a_built_in_game() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("mine.toml"), "extends = 'golf-6'\nname = 'Skyjo'").unwrap();
    backnine(&["games", "--games", dir.path().to_str().unwrap()])
        .fails(1, "mine.toml: name: another game is called \"Skyjo\"");
}
