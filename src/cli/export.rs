//! `backnine export`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use rayon::prelude::*;

use super::closed_pipe::LossyStdout;
use super::server_arg::ServerArg;
use super::{log_arg, store_arg};
use crate::log::DecisionTable;
use crate::proto::ErrorReason;
use crate::store::Purpose;
use crate::tools::export::{ExportSink, ExportSource, decision_rows, failure_reason};

/// Write a match's log, or many matches as one table of decisions
///
/// Matches come from a server, or from a store, which may be in use.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine export MATCH --server 127.0.0.1:50051 --token TOKEN > match.jsonl
  backnine export --all --store backnine.db --dir logs
  backnine export --decisions logs > decisions.csv")]
#[command(group = clap::ArgGroup::new("many").args(["dir", "decisions"]))]
pub(super) struct ExportArgs {
    /// A match's id. With --decisions, also a log file, a folder of them, or - for stdin
    #[arg(value_name = "MATCH", required_unless_present = "all")]
    matches: Vec<String>,
    /// Every finished match of the store; or of the server, if it is listed or the key's own
    #[arg(long, conflicts_with = "matches", requires = "many")]
    all: bool,
    /// Write each log to MATCH.jsonl in this folder
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Write CSV, with a row for each decision
    #[arg(long, visible_alias = "csv")]
    decisions: bool,
    /// Add each move's cost, and the best move, as `review` judges them
    #[arg(long, requires = "decisions")]
    costs: bool,
    /// Read this SQLite file or postgres://… database, and no server
    #[arg(long, conflicts_with = "server")]
    store: Option<String>,
    #[command(flatten)]
    server: ServerArg,
    /// One of the match's tokens, in place of the key
    #[arg(long, env = "BACKNINE_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

type Sink = ExportSink<Box<dyn Write>>;

pub(super) fn run(args: ExportArgs) -> anyhow::Result<()> {
    if args.matches.len() > 1 && args.dir.is_none() && !args.decisions {
        super::misuse("several matches need --dir or --decisions");
    }
    // An id has neither a dot nor a slash, so a mistyped path is never sent to a server.
    let is_file = |name: &&String| {
        args.decisions && (*name == "-" || name.contains(['.', '/']) || Path::new(name).exists())
    };
    let (files, ids): (Vec<_>, Vec<_>) = args.matches.iter().partition(is_file);
    let files = log_arg::expand(&files.into_iter().map(PathBuf::from).collect::<Vec<_>>())?;
    let ids: Vec<String> = ids.into_iter().cloned().collect();
    if let Some(name) =
        ids.iter().find(|id| args.decisions && id.parse::<crate::store::MatchId>().is_err())
    {
        anyhow::bail!("{name:?} is neither a file nor a match's id, which has 32 hex digits");
    }

    let mut sink: Sink = match args.dir {
        Some(dir) => ExportSink::Folder(dir, Box::new(LossyStdout)),
        None if args.decisions => {
            let out: Box<dyn Write> = Box::new(io::stdout());
            ExportSink::Decisions(Box::new(DecisionTable::new(out, args.costs)))
        }
        None => ExportSink::Stream(Box::new(io::stdout())),
    };
    if let ExportSink::Decisions(table) = &mut sink {
        let rows = |path: &PathBuf| {
            decision_rows(&log_arg::read(path)?, args.costs).with_context(|| log_arg::name(path))
        };
        for batch in files.chunks(log_arg::BATCH) {
            for rows in batch.par_iter().map(rows).collect::<Vec<_>>() {
                table.add(&rows?)?;
            }
        }
    }
    let damaged = match &args.store {
        _ if ids.is_empty() && !args.all => 0,
        Some(address) => store_arg::with_store(address, Purpose::Read, async |store| {
            copy(&ExportSource::Store(&*store), ids, &mut sink).await
        })?,
        None => tokio::runtime::Runtime::new()?.block_on(async {
            let client = args.server.connect().await?.with_token(args.token.as_deref())?;
            copy(&ExportSource::Server(Box::new(client)), ids, &mut sink).await
        })?,
    };
    sink.finish()?;
    ensure!(damaged == 0, "damaged matches were left out: {damaged}");
    Ok(())
}

/// With no ids, copies every finished match that can be read, and gives the number of damaged ones.
async fn copy(
    source: &ExportSource<'_>,
    mut ids: Vec<String>,
    sink: &mut Sink,
) -> anyhow::Result<usize> {
    let (all, mut damaged) = (ids.is_empty(), 0);
    if all {
        ids = source.finished().await?;
        eprintln!("finished matches: {}", ids.len());
    }
    for id in ids {
        match source.log(&id).await {
            Err(error) if all && failure_reason(&error) == Some(ErrorReason::MatchNotFound) => {
                eprintln!("note: match {id} has been deleted")
            }
            Err(error) if all && failure_reason(&error) == Some(ErrorReason::MatchDamaged) => {
                eprintln!("warning: {}", super::plain(&error.to_string()));
                damaged += 1;
            }
            log => sink.add(&log?).with_context(|| format!("match {id}"))?,
        }
    }
    Ok(damaged)
}
