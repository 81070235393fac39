//! A `LOG` on the command line: a path, or `-` for stdin.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use crate::log::{Log, LogFile, MAX_SENT, ReadError};

/// How many logs are worked on side by side before their results are used.
pub(super) const BATCH: usize = 256;

/// Reads a log, and warns if it is cut off.
pub(super) fn read(path: &Path) -> anyhow::Result<LogFile> {
    let file = read_quietly(path).with_context(|| name(path))?;
    if let Some(warning) = file.warning() {
        eprintln!("warning: {}: {warning}", name(path));
    }
    Ok(file)
}

pub(super) fn read_quietly(path: &Path) -> Result<LogFile, ReadError> {
    Log::read(open(path)?)
}

/// A log's file as it is, for a server to read.
pub(super) fn bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = open(path).and_then(|file| file.take(MAX_SENT as u64 + 1).read_to_end(&mut bytes));
    if read.with_context(|| name(path))? > MAX_SENT {
        bail!("{}: {}", name(path), ReadError::TooLarge(MAX_SENT));
    }
    Ok(bytes)
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    if path.is_dir() {
        return Err(io::Error::other("it is a folder; give one log in it"));
    }
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// What messages call it.
pub(super) fn name(path: &Path) -> String {
    if path == "-" { "stdin".into() } else { super::plain(&path.display().to_string()) }
}

/// The paths, with each folder replaced by the logs in it, in order of name.
pub(super) fn expand(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut logs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            logs.push(path.clone());
            continue;
        }
        let start = logs.len();
        for entry in path.read_dir().with_context(|| name(path))? {
            let entry = entry.with_context(|| name(path))?;
            let file = entry.file_name().to_string_lossy().to_lowercase();
            if !file.starts_with('.') && file.trim_end_matches(".gz").ends_with(".jsonl") {
                logs.push(entry.path());
            }
        }
        if logs.len() == start {
            bail!("{} has no .jsonl or .jsonl.gz file", name(path));
        }
        logs[start..].sort();
    }
    Ok(logs)
}
