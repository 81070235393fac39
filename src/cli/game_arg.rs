//! Games as the command line names them: built in, in a file, or in a folder of files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow};

use crate::game::Position;
use crate::rules::{Catalog, Rules, is_path, limits};

/// The built-in game with this name, or the rules in the file at this path.
pub(super) fn load(game: &str) -> anyhow::Result<Arc<Rules>> {
    let (built_in, path) = (Catalog::built_in(), Path::new(game));
    match built_in.find(game) {
        Ok(rules) => Ok(rules),
        Err(_) if is_path(game) || path.is_file() => Ok(Arc::new(read(path)?)),
        Err(error) => Err(anyhow!("{error}\n(a game can also be the path of a rules file)")),
    }
}

/// A position of this game, or else of the built-in one that it names.
pub(super) fn position(text: &str, game: Option<&str>) -> anyhow::Result<Position> {
    Position::parse(text, game.map(load).transpose()?.as_ref()).context("the position")
}

/// The built-in games, and that of each `.toml` file in a folder.
pub(super) fn catalog(dir: Option<&Path>) -> anyhow::Result<Catalog> {
    let mut catalog = Catalog::built_in().clone();
    let Some(dir) = dir else { return Ok(catalog) };
    let files =
        rules_files(dir).with_context(|| format!("cannot read the folder {}", dir.display()))?;
    for path in files {
        // Read against the built-in games alone, a file means the same here as after `--game`.
        let rules = read(&path)?;
        catalog.insert(rules).with_context(|| path.display().to_string())?;
    }
    Ok(catalog)
}

/// Reads a rules file, and any weights that lie beside it.
fn read(path: &Path) -> anyhow::Result<Rules> {
    let rules = Catalog::built_in().parse_file(path, fetch)?;
    super::weights_arg::register_beside(path, &rules);
    Ok(rules)
}

fn rules_files(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in dir.read_dir()? {
        let name = entry?.file_name();
        let lower = name.to_string_lossy().to_lowercase();
        // Editors and macOS leave hidden files beside the real ones.
        if lower.ends_with(".toml") && !lower.starts_with('.') {
            files.push(dir.join(name));
        }
    }
    files.sort();
    Ok(files)
}

/// Reads one byte past the limit at most, which is enough to have the file refused.
fn fetch(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::FILE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
