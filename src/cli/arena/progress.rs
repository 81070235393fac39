//! An arena's output while it runs: a progress bar, and its logs.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::table;
use crate::proto;

/// How often the lead is worked out, which takes longer than a quick match does.
const REFRESH: Duration = Duration::from_millis(250);

pub(super) struct ArenaProgress {
    /// Shows only on a terminal.
    bar: ProgressBar,
    refreshed: Instant,
    logs: Option<PathBuf>,
    /// Every log's number has as many digits, so that their names sort.
    digits: usize,
}

impl ArenaProgress {
    pub fn new(
        request: &proto::RunArenaRequest,
        logs: Option<PathBuf>,
    ) -> anyhow::Result<ArenaProgress> {
        if let Some(dir) = &logs {
            let cannot = || format!("cannot write logs into {}", dir.display());
            fs::create_dir_all(dir).with_context(cannot)?;
            let is_log = |name: &str| name.starts_with("match-") && name.ends_with(".jsonl");
            let mut files = dir.read_dir().with_context(cannot)?.flatten();
            if files.any(|file| is_log(&file.file_name().to_string_lossy())) {
                bail!("{} holds another arena's logs; remove them or name another", dir.display());
            }
        }
        let template = if request.until_significant {
            "{spinner} {human_pos} matches, {elapsed}  {wide_msg}"
        } else {
            "{bar:30} {human_pos}/{human_len} matches, {eta} left  {wide_msg}"
        };
        let bar = ProgressBar::new(request.matches.into())
            .with_style(ProgressStyle::with_template(template)?)
            .with_finish(ProgressFinish::AndClear);
        let digits = request.matches.to_string().len().max(4);
        Ok(ArenaProgress { bar, refreshed: Instant::now(), logs, digits })
    }

    pub fn show(&mut self, matches: u32, report: impl FnOnce() -> proto::ArenaReport) {
        self.bar.set_position(matches.into());
        if !self.bar.is_hidden() && self.refreshed.elapsed() >= REFRESH {
            self.refreshed = Instant::now();
            if let Some(bot) = report().bots.first().filter(|bot| bot.lead.is_some()) {
                let name = crate::cli::plain(&bot.name);
                self.bar.set_message(format!("lead {} for {name}", table::lead(bot.lead)));
            }
        }
    }

    pub fn set_message(&self, message: String) {
        self.bar.set_message(message);
    }

    pub fn write_logs(&self, logs: Vec<proto::ArenaLog>) -> anyhow::Result<()> {
        let Some(dir) = &self.logs else { return Ok(()) };
        logs.into_iter().try_for_each(|log| {
            let path = dir.join(format!("match-{:01$}.jsonl", log.number, self.digits));
            fs::write(&path, log.file).with_context(|| format!("cannot write {}", path.display()))
        })
    }
}
