//! `replay --verify`: any number of logs, on all cores.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use rayon::prelude::*;
use serde_json::json;

use crate::cli::closed_pipe::LossyStdout;
use crate::cli::log_arg;
use crate::log::Verdict;
use crate::proto::VerifyLogResponse;
use crate::rules::printable;

pub(super) fn run(paths: &[PathBuf], json: bool) -> anyhow::Result<()> {
    // A lone failure is also the error, which a terminal shows on the next line.
    let repeats_error = paths.len() == 1 && !json && io::stdout().is_terminal();
    let mut failed = Vec::new();
    for batch in paths.chunks(log_arg::BATCH) {
        let results: Vec<_> = batch.par_iter().map(|path| check(path)).collect();
        for (path, (passed, report)) in batch.iter().zip(results) {
            let line =
                if json { as_json(path, passed, &report) } else { as_text(path, passed, &report) };
            if passed || !repeats_error {
                writeln!(LossyStdout, "{line}")?;
            }
            if !passed {
                failed.push(format!("{}: {}", log_arg::name(path), printable(&report.summary)));
            }
        }
    }
    if let Some(first) = failed.first() {
        ensure!(paths.len() > 1, "{first}");
        anyhow::bail!("{} of {} logs failed; the first is {first}", failed.len(), paths.len());
    }
    Ok(())
}

fn check(path: &Path) -> (bool, VerifyLogResponse) {
    match log_arg::read_quietly(path) {
        Ok(file) => {
            let verdict = file.verify();
            (matches!(verdict, Verdict::Complete | Verdict::Unfinished), file.report(verdict))
        }
        Err(error) => {
            (false, VerifyLogResponse { summary: error.to_string(), ..Default::default() })
        }
    }
}

fn as_text(path: &Path, passed: bool, report: &VerifyLogResponse) -> String {
    let word = if passed { "ok" } else { "FAILED" };
    format!("{word} {}: {}", log_arg::name(path), printable(&report.summary))
}

/// Every key is there, which proto JSON would not do for `false` and 0.
fn as_json(path: &Path, passed: bool, report: &VerifyLogResponse) -> String {
    let mismatch = report.mismatch.as_ref().map(
        |it| json!({"line": it.line, "seq": it.seq, "expected": it.expected, "found": it.found}),
    );
    let result = json!({
        "file": path.to_string_lossy(),
        "ok": passed,
        "valid": report.valid,
        "complete": report.complete,
        "events": report.events,
        "mismatch": mismatch,
        "summary": report.summary,
    });
    result.to_string()
}
