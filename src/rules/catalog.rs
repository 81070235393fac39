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
///
/// ```
/// use backnine::rules::Catalog;
///
/// let mut catalog = Catalog::built_in().clone();
/// catalog.insert(catalog.parse("name = 'ours'\nextends = 'golf-6'")?)?;
/// assert_eq!(catalog.find("Ours")?.grid_size(), 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Catalog {
    games: BTreeMap<String, Arc<Rules>>,
}

impl Catalog {
    /// The built-in games. Clone it to add others.
    ///
    /// # Panics
    ///
    /// If a file in `games/` was invalid when the crate was built, which its tests rule out.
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

    /// The game with this name.
    ///
    /// ```
    /// let error = backnine::rules::Catalog::built_in().find("skyo").unwrap_err();
    /// assert!(error.to_string().contains("skyjo"));
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no such game. The message suggests a name that would work.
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

    /// Adds a game.
    ///
    /// # Errors
    ///
    /// If another game has its name.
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
    ///
    /// # Errors
    ///
    /// If the text is not a rules file, is over [`limits::FILE`] bytes, extends a path or an
    /// unknown game, or fails the checks of [`Rules::new`].
    pub fn parse(&self, text: &str) -> Result<Rules, RulesError> {
        file::parse(self, text, None)
    }

    /// Reads a rules file, whose `extends` may also be a path relative to it. Every file comes
    /// through `fetch`, such as `|path| std::fs::read(path)`.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let fetch = |_: &_| Ok(b"extends = 'golf-6'".to_vec());
    /// let rules = Catalog::built_in().parse_file("club.toml".as_ref(), fetch)?;
    /// assert_eq!(rules.name(), "club");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `fetch` fails, if files extend each other in a cycle, or if one has a mistake that
    /// [`Catalog::parse`] would refuse.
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
