//! Why rules do not make a game, and where the mistake is.

use std::fmt;
use std::path::{Path, PathBuf};

/// Why rules do not make a game. It reads as `file:line: field: problem`, as far as each is known.
///
/// ```
/// let text = "extends = 'golf-6'\ngrid.rows = 'two'";
/// let error = backnine::rules::Catalog::built_in().parse(text).unwrap_err();
/// assert!(error.to_string().starts_with("line 2: grid.rows: "));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct RulesError {
    file: Option<PathBuf>,
    line: Option<usize>,
    field: String,
    problem: String,
}

impl RulesError {
    /// `field` is a dotted path as a rules file writes it, or empty.
    pub(crate) fn new(field: impl Into<String>, problem: impl Into<String>) -> RulesError {
        RulesError { file: None, line: None, field: field.into(), problem: problem.into() }
    }

    pub(super) fn field(&self) -> &str {
        &self.field
    }

    pub(super) fn on_line(self, line: Option<usize>) -> RulesError {
        RulesError { line, ..self }
    }

    /// An error in a file that this one extends keeps that file's name.
    pub(super) fn in_file(self, file: &Path) -> RulesError {
        RulesError { file: self.file.or_else(|| Some(file.into())), ..self }
    }
}

impl fmt::Display for RulesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_ref().map(|file| super::words::printable(&file.to_string_lossy()));
        match (file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        if !self.field.is_empty() {
            write!(f, "{}: ", self.field)?;
        }
        f.write_str(&self.problem)
    }
}
