//! Copying logs from a server or a store into a stream, a folder or a table of decisions.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use prost::Message;

use crate::client::Client;
use crate::host::read_log;
use crate::log::{DecisionRow, DecisionTable, Log, LogFile};
use crate::proto::{self, MatchState};
use crate::store::{Filter, Store};

/// The matches in each page that is read from a store.
const PAGE_SIZE: u32 = 500;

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
        let mut ids = match self {
            ExportSource::Server(client) => client.finished_matches().await?,
            ExportSource::Store(store) => finished_in_store(*store).await?,
        };
        ids.reverse();
        Ok(ids)
    }
}

/// Newest first.
async fn finished_in_store(store: &dyn Store) -> Result<Vec<String>> {
    let (state, mut before, mut ids) = (Some(MatchState::Ended), i64::MAX, Vec::new());
    loop {
        let filter =
            Filter { owner: None, unlisted: true, state, game: None, before, limit: PAGE_SIZE };
        let page = store.list(filter).await?;
        let Some(&(last, _)) = page.last() else { return Ok(ids) };
        before = last;
        for (_, summary) in page {
            ids.push(proto::Match::decode(&*summary).context("the store is damaged")?.match_id);
        }
    }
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
        log.write(BufWriter::new(File::create(&path)?))
    };
    write().with_context(|| path.display().to_string())?;
    Ok(path)
}
