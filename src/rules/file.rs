//! Reading a rules file, and the chain of files and games that it extends.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::catalog::Catalog;
use super::checked::Rules;
use super::encoding::decode;
use super::entry::{TomlEntry, document};
use super::error::RulesError;
use super::spec::{MatchRule, Spec};
use super::validate::fits_name;
use super::words::{excerpt, fold, printable};
use super::{limits, overlay};

/// The name of rules that give none and come from no file.
const UNNAMED: &str = "house-rules";

/// Fetches a file's bytes.
pub(super) type Fetch<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// A file being read, and how to fetch those that it extends.
#[derive(Clone, Copy)]
pub(super) struct SourceFile<'a> {
    pub path: &'a Path,
    pub fetch: Fetch<'a>,
    /// The files that led here, the first one first.
    pub children: &'a [&'a Path],
}

/// Whether a game is given by the path of a file, rather than by name.
pub(crate) fn is_path(game: &str) -> bool {
    game.contains(['/', '\\', '.'])
}

pub(super) fn parse_bytes(
    catalog: &Catalog,
    bytes: &[u8],
    origin: SourceFile<'_>,
) -> Result<Rules, RulesError> {
    let rules = check_size(bytes.len()).and_then(|()| parse(catalog, &decode(bytes), Some(origin)));
    rules.map_err(|error| error.in_file(origin.path))
}

/// Without an origin, no file is ever asked for.
pub(super) fn parse(
    catalog: &Catalog,
    text: &str,
    origin: Option<SourceFile<'_>>,
) -> Result<Rules, RulesError> {
    check_size(text.len())?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // Text that is copied from a web page has no-break spaces, which TOML does not allow.
    let text = text.replace('\u{a0}', " ");
    let value = document(&text)?;
    let top = TomlEntry::top(&text, &value);
    let mut spec = match overlay::extends(&top)? {
        Some(extends) => derived_spec(&parent(catalog, &extends, origin)?, origin),
        None => Spec {
            name: own_name(origin),
            r#match: MatchRule { holes: Some(9), ..MatchRule::default() },
            ..Spec::default()
        },
    };
    overlay::apply(&mut spec, &top)?;
    if spec.title.is_empty() {
        spec.title = spec.name.clone();
    }
    Rules::new(spec).map_err(|error| {
        let line = top.line_of(error.field());
        error.on_line(line)
    })
}

fn check_size(bytes: usize) -> Result<(), RulesError> {
    if bytes > limits::FILE {
        return Err(RulesError::new(
            "",
            format!("a rules file has at most {} bytes", limits::FILE),
        ));
    }
    Ok(())
}

fn parent(
    catalog: &Catalog,
    extends: &TomlEntry<'_>,
    origin: Option<SourceFile<'_>>,
) -> Result<Rules, RulesError> {
    let game = extends.text()?;
    if !is_path(&game) {
        let found = catalog.find(&game).map_err(|error| extends.error(error.to_string()))?;
        return Ok(Rules::clone(&found));
    }
    let Some(origin) = origin else {
        let problem =
            format!("\"{}\" is a path, and these rules are not in a file", excerpt(&game));
        return Err(extends.error(format!("{problem}; name a game, or give the rules in full")));
    };
    // Forward slashes work everywhere, so a file from Windows does too.
    let path = origin.path.parent().unwrap_or(Path::new("")).join(game.replace('\\', "/"));
    let children = [origin.children, &[origin.path]].concat();
    let shown = |path: &Path| printable(&path.to_string_lossy());
    if children.iter().any(|child| normalize(child) == normalize(&path)) {
        let chain = Vec::from_iter(children.iter().map(|child| shown(child))).join(" extends ");
        return Err(extends.error(format!("goes in a circle: {chain} extends {}", shown(&path))));
    }
    if children.len() >= limits::EXTENDS {
        let problem = format!("goes in a circle, or through more than {} files", limits::EXTENDS);
        return Err(extends.error(problem));
    }
    let bytes = (origin.fetch)(&path)
        .map_err(|error| extends.error(format!("cannot read {}: {error}", shown(&path))))?;
    parse_bytes(catalog, &bytes, SourceFile { path: &path, children: &children, ..origin })
}

/// The parent's rules under a name of their own: bots and statistics go by a game's name.
fn derived_spec(parent: &Rules, origin: Option<SourceFile<'_>>) -> Spec {
    let name = match own_name(origin) {
        name if name != fold(parent.name()) => name,
        name if name == UNNAMED => format!("{UNNAMED}-2"),
        _ => UNNAMED.into(),
    };
    let description = format!("House rules, based on {}.", parent.title());
    Spec { name, title: String::new(), description, ..parent.spec().clone() }
}

fn own_name(origin: Option<SourceFile<'_>>) -> String {
    let stem = origin.and_then(|origin| origin.path.file_stem()).unwrap_or_default();
    let stem = fold(&stem.to_string_lossy());
    let words = stem.split(|c| !fits_name(c)).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("-");
    match name.trim_start_matches(['-', '_']) {
        "" => UNNAMED.into(),
        name => name.chars().take(limits::NAME).collect(),
    }
}

/// A path without `.` and `..`. A symbolic link can still hide a cycle, which the limit on files
/// then ends.
fn normalize(path: &Path) -> PathBuf {
    let mut normalize = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normalize.file_name().is_some() => drop(normalize.pop()),
            part => normalize.push(part),
        }
    }
    normalize
}
