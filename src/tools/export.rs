//! Copying logs from a server or a store into a stream, a folder or a table of decisions.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::client::{CallError, Client};
use crate::host::{self, read_log};
use crate::log::{DecisionRow, DecisionTable, Log, LogFile};
use crate::proto::{self, ErrorReason, MatchState};
use crate::store::Store;

/// Where matches are read from.
pub(crate) enum ExportSource<'a> {
    Server(Box<Client>),
    Store(&'a dyn Store),
}

impl ExportSource<'_> {
    pub async fn log(&self, id: &str) -> Result<LogFile> {
        match self {
            ExportSource::Server(client) => Ok(Log::read(&client.export_log(id).await?[..])?),
            ExportSource::Store(store) => Ok(read_log(*store, id).await?.into()),
        }
    }

    /// The ids of the finished matches, oldest first.
    pub async fn finished(&self) -> Result<Vec<String>> {
        Ok(match self {
            ExportSource::Server(client) => {
                let state = MatchState::Ended.into();
                let request = proto::ListMatchesRequest { state, ..Default::default() };
                let matches = client.list_matches(request, usize::MAX).await?;
                matches.into_iter().rev().map(|found| found.match_id).collect()
            }
            ExportSource::Store(store) => {
                store.match_ids(true).await?.iter().map(ToString::to_string).collect()
            }
        })
    }
}

/// Why a server or a store gave no log.
pub(crate) fn failure_reason(error: &anyhow::Error) -> Option<ErrorReason> {
    let from_server = error.downcast_ref::<CallError>().and_then(|error| error.reason);
    let from_store = error.downcast_ref::<host::Error>().map(|error| error.reason);
    from_server.or(from_store)
}

/// Where logs are written to.
pub(crate) enum ExportSink<W: Write> {
    /// Each log as it is.
    Stream(W),
    /// A file for each log, whose path is written to the stream.
    Folder(PathBuf, W),
    /// CSV, with a row for each decision.
    Decisions(Box<DecisionTable<W>>),
}

impl<W: Write> ExportSink<W> {
    pub fn add(&mut self, file: &LogFile) -> Result<()> {
        match self {
            ExportSink::Stream(out) => Ok(file.log.write(BufWriter::new(out))?),
            ExportSink::Folder(dir, out) => {
                Ok(writeln!(out, "{}", save(&file.log, dir)?.display())?)
            }
            ExportSink::Decisions(table) => Ok(table.add(&decision_rows(file, table.costs)?)?),
        }
    }

    pub fn finish(self) -> Result<()> {
        match self {
            ExportSink::Decisions(table) => Ok(table.finish()?),
            ExportSink::Stream(_) | ExportSink::Folder(..) => Ok(()),
        }
    }
}

pub(crate) fn decision_rows(file: &LogFile, costs: bool) -> Result<Vec<DecisionRow>> {
    file.log.decisions(costs).map_err(|it| anyhow!("{}", file.locate(&it)))
}

fn save(log: &Log, dir: &Path) -> Result<PathBuf> {
    let id = &log.header.match_id;
    // The id comes from a server, and must not lead out of the folder.
    ensure!(id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)), "a strange id");
    let path = dir.join(format!("{id}.jsonl"));
    let write = || -> io::Result<()> {
        fs::create_dir_all(dir)?;
        let file = File::create(&path)?;
        // The log of a running match holds its hidden cards.
        if !log.is_over() {
            file.set_permissions(Permissions::from_mode(0o600))?;
        }
        log.write(BufWriter::new(file))
    };
    write().with_context(|| path.display().to_string())?;
    Ok(path)
}
