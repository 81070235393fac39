//! What an arena writes while it runs: its logs, its state, and the match that failed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::state::StateFolder;
use crate::log::{Log, Replay};
use crate::proto;
use crate::tools::bot_process::failed_match;

/// How often the state is saved, and so about the most work that a kill loses.
const SAVE_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct ArenaFiles {
    logs: Option<PathBuf>,
    /// Every log's number has as many digits, so that their names sort.
    digits: usize,
    state: Option<StateFolder>,
    saved: Instant,
}

/// A match that was running when a bot failed.
pub(super) struct KeptMatch {
    pub path: PathBuf,
    /// The names of the players that had a decision.
    pub deciding: Vec<String>,
}

impl ArenaFiles {
    pub fn new(
        matches: u32,
        logs: Option<PathBuf>,
        state: Option<StateFolder>,
    ) -> Result<ArenaFiles> {
        if let Some(dir) = &logs {
            let cannot = || format!("cannot write logs into {}", dir.display());
            fs::create_dir_all(dir).with_context(cannot)?;
            let is_log = |name: &str| name.starts_with("match-") && name.ends_with(".jsonl");
            let mut files = dir.read_dir().with_context(cannot)?.flatten();
            if !state.as_ref().is_some_and(|state| state.was_used)
                && files.any(|file| is_log(&file.file_name().to_string_lossy()))
            {
                bail!("{} holds another arena's logs; remove them or name another", dir.display());
            }
        }
        state.as_ref().map(StateFolder::save).transpose()?;
        Ok(ArenaFiles {
            logs,
            digits: matches.to_string().len().max(4),
            state,
            saved: Instant::now(),
        })
    }

    pub fn write_logs(&self, logs: Vec<proto::ArenaLog>) -> Result<()> {
        let Some(dir) = &self.logs else { return Ok(()) };
        logs.into_iter().try_for_each(|log| write(&self.path_in(dir, log.number), &log.file))
    }

    /// Saves the results now and then, and always the `last`. Their logs must have been written.
    pub fn save(&mut self, last: bool, checkpoint: impl FnOnce() -> Vec<u8>) -> Result<()> {
        let Some(state) =
            self.state.as_mut().filter(|_| last || self.saved.elapsed() >= SAVE_INTERVAL)
        else {
            return Ok(());
        };
        let checkpoint = String::from_utf8(checkpoint())?;
        if !checkpoint.is_empty() {
            (state.saved.checkpoint, self.saved) = (checkpoint, Instant::now());
            state.save()?;
        }
        Ok(())
    }

    /// Keeps the match that a failure names, or else all that were running.
    pub fn keep_failed(
        &self,
        failure: &str,
        unfinished: &[proto::ArenaLog],
    ) -> Result<Vec<KeptMatch>> {
        let read = |sent: &proto::ArenaLog| Ok(Log::read(&sent.file[..])?.log);
        let logs: Vec<_> = unfinished.iter().map(read).collect::<Result<_>>()?;
        let named = failed_match(failure, logs.iter().map(|log| &*log.header.match_id));
        let dir = match self.logs.as_ref().or(self.state.as_ref().map(|state| &state.path)) {
            _ if logs.is_empty() => return Ok(Vec::new()),
            Some(dir) => dir.join("failed"),
            None => tempfile::Builder::new().prefix("backnine-failed-").tempdir()?.keep(),
        };
        fs::create_dir_all(&dir).with_context(|| format!("cannot make {}", dir.display()))?;
        let keep = |(sent, log): (&proto::ArenaLog, &Log)| {
            let (path, mut replay) = (self.path_in(&dir, sent.number), Replay::new(log)?);
            write(&path, &sent.file)?;
            replay.run_to(u32::MAX)?;
            let deciding = replay.game().deciding().iter();
            let deciding = deciding.map(|seat| log.header.players[seat.index()].name.clone());
            Ok(KeptMatch { path, deciding: deciding.collect() })
        };
        let kept = unfinished.iter().zip(&logs);
        kept.filter(|(_, log)| named.is_none_or(|id| log.header.match_id == id)).map(keep).collect()
    }

    fn path_in(&self, dir: &Path, number: u32) -> PathBuf {
        dir.join(format!("match-{number:0digits$}.jsonl", digits = self.digits))
    }
}

/// Leaves no part of a log behind on a full disk.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::write(path, bytes).inspect_err(|_| drop(fs::remove_file(path)));
    written.with_context(|| format!("cannot write {}", path.display()))
}
