//! `--state`: an arena's progress on disk.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

const FILE: &str = "arena.json";

/// A folder that this arena alone may write to.
pub(super) struct StateFolder {
    pub path: PathBuf,
    /// An earlier run has been here, and may have written logs.
    pub was_used: bool,
    pub saved: SavedArena,
    _lock: File,
}

#[derive(Deserialize, Serialize)]
pub(super) struct SavedArena {
    pub seed: u64,
    /// As they were typed. The checkpoint knows only their names.
    bots: Vec<String>,
    /// Empty until there are results.
    pub checkpoint: String,
}

impl StateFolder {
    /// `seed` is the one that was asked for, and `fresh_seed` serves if there is no other.
    pub fn open(
        path: &Path,
        bots: Vec<String>,
        seed: Option<u64>,
        fresh_seed: u64,
    ) -> Result<StateFolder> {
        let lock = fs::create_dir_all(path).and_then(|()| File::open(path));
        let lock = lock.with_context(|| format!("cannot keep the state in {}", path.display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another arena is using {}", path.display()),
            locked => locked?,
        }
        let file = path.join(FILE);
        let earlier: Option<SavedArena> = match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            bytes => {
                let read = bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
                Some(read.with_context(|| format!("cannot read {}", file.display()))?)
            }
        };
        let was_used = earlier.is_some();
        let saved = match earlier {
            Some(earlier) if !earlier.checkpoint.is_empty() => {
                ensure!(
                    earlier.bots == bots && seed.is_none_or(|seed| seed == earlier.seed),
                    "{} holds another arena, of {} with seed {}; remove it or name another folder",
                    path.display(),
                    earlier.bots.join(","),
                    earlier.seed
                );
                earlier
            }
            earlier => {
                let seed = seed.or(earlier.map(|earlier| earlier.seed)).unwrap_or(fresh_seed);
                SavedArena { seed, bots, checkpoint: String::new() }
            }
        };
        Ok(StateFolder { path: path.into(), was_used, saved, _lock: lock })
    }

    /// Whenever the process or the machine stops, the file is this one or the one before.
    pub fn save(&self) -> Result<()> {
        let (file, draft) = (self.path.join(FILE), self.path.join("arena.json.new"));
        let write = || {
            let mut out = File::create(&draft)?;
            out.write_all(&serde_json::to_vec(&self.saved)?)?;
            out.sync_all()?;
            fs::rename(&draft, &file)
        };
        write().with_context(|| format!("cannot write {}", file.display()))
    }
}
