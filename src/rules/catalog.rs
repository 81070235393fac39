//! Games by name: the built-in ones, and any that are added to them.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::checked::Rules;
use super::file;
use super::validate::RulesError;

/// The name and text of each file in `games/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/games.rs"));

/// Games by name.
#[derive(Clone, Debug)]
pub struct Catalog {
    games: BTreeMap<String, Arc<Rules>>,
}

impl Catalog {
    /// The built-in games.
    pub fn built_in() -> &'static Catalog {
        static BUILT_IN: LazyLock<Catalog> = LazyLock::new(|| {
            let mut catalog = Catalog { games: BTreeMap::new() };
            for (file, text) in FILES {
                let rules = catalog.parse(text).unwrap_or_else(|error| panic!("{file}: {error}"));
                catalog.games.insert(rules.name().into(), Arc::new(rules));
            }
            catalog
        });
        &BUILT_IN
    }

    /// The game with this name.
    pub fn get(&self, name: &str) -> Option<Arc<Rules>> {
        self.games.get(name).cloned()
    }

    /// Every game, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Rules>> {
        self.games.values()
    }

    /// Reads the text of a rules file. Its `extends` may name one of these games, never a path.
    pub fn parse(&self, text: &str) -> Result<Rules, RulesError> {
        Rules::new(file::parse(text)?)
    }
}
