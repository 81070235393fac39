//! What an arena shows while it runs: a progress bar, or with no terminal, its standings.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::table;
use crate::cli::plain;
use crate::proto;

/// How often the lead is worked out, which takes longer than a quick match does.
const REFRESH: Duration = Duration::from_millis(250);
/// The time to the first standings. Each wait is twice the last, up to the longest.
const FIRST_STANDINGS: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(300);

pub(super) struct ArenaProgress {
    /// Shows only on a terminal.
    bar: ProgressBar,
    seed: Option<u64>,
    shown: Instant,
    wait: Duration,
}

impl ArenaProgress {
    pub fn new(request: &proto::RunArenaRequest) -> anyhow::Result<ArenaProgress> {
        let template = if request.until_significant {
            "{spinner} {human_pos} matches, {elapsed}  {wide_msg}"
        } else {
            "{bar:30} {human_pos}/{human_len} matches, {eta} left  {wide_msg}"
        };
        let bar = ProgressBar::new(request.matches.into())
            .with_style(ProgressStyle::with_template(template)?)
            .with_finish(ProgressFinish::AndClear);
        let wait = if bar.is_hidden() { FIRST_STANDINGS } else { REFRESH };
        Ok(ArenaProgress { bar, seed: request.seed, shown: Instant::now(), wait })
    }

    pub fn show(&mut self, matches: u32, report: impl FnOnce() -> proto::ArenaReport) {
        self.bar.set_position(matches.into());
        if self.shown.elapsed() < self.wait {
            return;
        }
        self.shown = Instant::now();
        let report = proto::ArenaReport { seed: self.seed, ..report() };
        if self.bar.is_hidden() {
            self.wait = (self.wait * 2).min(LONGEST_WAIT);
            tell(&format!("Standings so far, {}", table::standings(&report)));
        } else if let Some(bot) = report.bots.first().filter(|bot| bot.lead.is_some()) {
            self.set_message(format!("lead {} for {}", table::lead(bot.lead), plain(&bot.name)));
        }
    }

    pub fn set_message(&self, message: String) {
        self.bar.set_message(message);
    }

    /// Prints above the bar.
    pub fn tell(&self, words: &str) {
        self.bar.suspend(|| tell(words));
    }
}

/// Prints to stderr. A terminal that has closed must not keep the results from stdout.
pub(super) fn tell(words: &str) {
    let _ = writeln!(io::stderr(), "{}", plain(words));
}
