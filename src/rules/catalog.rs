//! Games by name: the built-in ones, and any that are added to them.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::checked::Rules;
use super::error::RulesError;
use super::file::{self, SourceFile};
use super::limits;
use super::words::{excerpt, fold, suggest};

/// The name and text of each file in `games/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/games.rs"));

/// Games by name, in any letter case.
#[derive(Clone, Debug)]
pub struct Catalog {
    games: BTreeMap<String, Arc<Rules>>,
}

impl Catalog {
    /// The built-in games. Clone it to add others.
    pub fn built_in() -> &'static Catalog {
        static BUILT_IN: LazyLock<Catalog> = LazyLock::new(|| {
            let mut catalog = Catalog { games: BTreeMap::new() };
            for (file, text) in FILES {
                let added = catalog.parse(text).and_then(|rules| catalog.insert(rules));
                added.unwrap_or_else(|error| panic!("games/{file}: {error}"));
            }
            catalog
        });
        &BUILT_IN
    }

    /// The game with this name.
    pub fn get(&self, name: &str) -> Option<Arc<Rules>> {
        let could_be_one = name.len() <= limits::NAME * char::MAX.len_utf8();
        could_be_one.then(|| self.games.get(&fold(name)).cloned()).flatten()
    }

    /// The game with this name, or an error that says which name would work.
    pub fn find(&self, name: &str) -> Result<Arc<Rules>, RulesError> {
        self.get(name).ok_or_else(|| {
            let remedy = suggest(name, self.iter().map(|rules| rules.name()));
            RulesError::new("", format!("there is no game \"{}\"; {remedy}", excerpt(name)))
        })
    }

    /// Every game, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Rules>> {
        self.games.values()
    }

    /// Adds a game, unless its name is taken.
    pub fn insert(&mut self, rules: Rules) -> Result<Arc<Rules>, RulesError> {
        if self.get(rules.name()).is_some() {
            let problem = format!("another game is called \"{}\"; choose another", rules.name());
            return Err(RulesError::new("name", problem));
        }
        Ok(self.games.entry(fold(rules.name())).or_insert(Arc::new(rules)).clone())
    }

    /// Reads the text of a rules file. Its `extends` may name one of these games, never a path,
    /// so the text may come from anyone.
    ///
    /// ```
    /// let text = "extends = 'golf-6'\ncards.Joker = { value = -2, count = 2 }";
    /// let rules = backnine::rules::Catalog::built_in().parse(text)?;
    /// assert_eq!(rules.deck(2).len(), 54);
    /// # Ok::<(), backnine::rules::RulesError>(())
    /// ```
    pub fn parse(&self, text: &str) -> Result<Rules, RulesError> {
        file::parse(self, text, None)
    }

    /// Reads a rules file, whose `extends` may also be a path relative to it. Every file comes
    /// through `fetch`, such as `|path| std::fs::read(path)`.
    pub fn parse_file(
        &self,
        path: &Path,
        fetch: impl Fn(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Rules, RulesError> {
        let unreadable =
            |error| RulesError::new("", format!("cannot be read: {error}")).in_file(path);
        let bytes = fetch(path).map_err(unreadable)?;
        file::parse_bytes(self, &bytes, SourceFile { path, fetch: &fetch, children: &[] })
    }
}
