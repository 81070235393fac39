//! The rules that tests play by.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use backnine::rules::{Catalog, Rules};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A built-in game with lines changed, parted by semicolons: `"golf-6; hole.last_turn = true"`.
#[track_caller]
pub fn rules(game: &str) -> Arc<Rules> {
    let Some((parent, changes)) = game.split_once(';') else {
        return Catalog::built_in().find(game).unwrap();
    };
    let text = format!("extends = '{parent}'\n{}", changes.replace(';', "\n"));
    Arc::new(Catalog::built_in().parse(&text).unwrap_or_else(|error| panic!("{error}")))
}

/// The house rule whose row in the manual starts with these words, in the form that [`rules`] reads.
#[track_caller]
pub fn said(words: &str) -> String {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/rules-file.md")).unwrap();
    let row = page.lines().find(|line| line.starts_with(&format!("| {words}"))).unwrap();
    Vec::from_iter(row.split('`').skip(1).step_by(2)).join("; ")
}

/// Every rules file in the project, so that a new one is tested without a word here.
pub fn every_file() -> Vec<PathBuf> {
    let files = |dir| fs::read_dir(Path::new(ROOT).join(dir)).unwrap();
    let all = files("games").chain(files("examples/rules"));
    let mut paths: Vec<_> = all.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn every_game() -> Vec<Arc<Rules>> {
    let read = |path: &PathBuf| Catalog::built_in().parse_file(path, |path| fs::read(path));
    every_file().iter().map(|path| Arc::new(read(path).unwrap())).collect()
}

/// The same game with a deck so thin that a table of this size soon has to reshuffle.
pub fn thinned(rules: &Rules, seats: usize) -> Arc<Rules> {
    let mut spec = rules.spec().clone();
    (spec.seats.min, spec.seats.max) = (seats as u32, seats as u32);
    (spec.deck.packs, spec.deck.extra_pack_at) = (1, Vec::new());
    let (size, kinds) = (seats * rules.grid_size() + 6, spec.cards.len());
    for (index, kind) in spec.cards.iter_mut().enumerate() {
        kind.count = (size / kinds + usize::from(index < size % kinds)).max(1) as u32;
    }
    Arc::new(Rules::new(spec).unwrap())
}
