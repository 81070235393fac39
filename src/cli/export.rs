//! `backnine export`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use prost::Message;

use super::link::Link;
use super::server_arg::ServerArg;
use super::{link, log_arg, store_arg};
use crate::host::read_log;
use crate::log::{DecisionTable, Log, LogFile};
use crate::proto::{self, MatchState};
use crate::store::{Filter, Purpose, Store};

const PAGE: u32 = 500;

/// Write a match's log, or many matches as one table of decisions
///
/// Matches come from a server, or from a store, which may be in use.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine export MATCH --server 127.0.0.1:50051 --token TOKEN > match.jsonl
  backnine export --all --store backnine.db --dir logs
  backnine export --decisions logs > decisions.csv")]
#[command(group = clap::ArgGroup::new("many").args(["dir", "decisions"]))]
pub(super) struct Args {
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
    /// Read this SQLite file or postgres://… database, and no server
    #[arg(long, conflicts_with = "server")]
    store: Option<String>,
    #[command(flatten)]
    server: ServerArg,
    /// One of the match's tokens, in place of the key
    #[arg(long, env = "BACKNINE_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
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

    let mut sink = match args.dir {
        Some(dir) => Sink::Folder(dir),
        None if args.decisions => Sink::Table(Box::new(DecisionTable::new(io::stdout()))),
        None => Sink::Stdout,
    };
    for path in files {
        sink.add(&log_arg::read(&path)?).with_context(|| log_arg::name(&path))?;
    }
    match &args.store {
        _ if ids.is_empty() && !args.all => {}
        Some(address) => store_arg::with_store(address, Purpose::Existing, async |store| {
            copy(&Source::Store(&*store), ids, &mut sink).await
        })?,
        None => tokio::runtime::Runtime::new()?.block_on(async {
            let link = args.server.connect().await?.with_token(args.token.as_deref())?;
            copy(&Source::Server(Box::new(link)), ids, &mut sink).await
        })?,
    }
    match sink {
        Sink::Table(table) => Ok(table.finish()?),
        Sink::Folder(_) | Sink::Stdout => Ok(()),
    }
}

/// With no ids, copies every finished match.
async fn copy(source: &Source<'_>, mut ids: Vec<String>, sink: &mut Sink) -> anyhow::Result<()> {
    if ids.is_empty() {
        ids = source.finished().await?;
        eprintln!("finished matches: {}", ids.len());
    }
    for id in ids {
        sink.add(&source.log(&id).await?).with_context(|| format!("match {id}"))?;
    }
    Ok(())
}

enum Source<'a> {
    Server(Box<Link>),
    Store(&'a dyn Store),
}

impl Source<'_> {
    async fn log(&self, id: &str) -> anyhow::Result<LogFile> {
        match self {
            Source::Server(link) => Ok(Log::read(&link.export(id).await?[..])?),
            Source::Store(store) => Ok(read_log(*store, id).await?.into()),
        }
    }

    /// The ids of the finished matches, oldest first.
    async fn finished(&self) -> anyhow::Result<Vec<String>> {
        let mut ids = match self {
            Source::Server(link) => listed(link).await?,
            Source::Store(store) => stored(*store).await?,
        };
        ids.reverse();
        Ok(ids)
    }
}

async fn listed(link: &Link) -> anyhow::Result<Vec<String>> {
    let (state, mut ids) = (MatchState::Ended.into(), Vec::new());
    let mut request = proto::ListMatchesRequest { page_size: PAGE, state, ..Default::default() };
    loop {
        let page = link.call(async || link.matches().list_matches(request.clone()).await).await;
        let page = page.map_err(link::failure)?.into_inner();
        ids.extend(page.matches.into_iter().map(|found| found.match_id));
        if page.next_page_token.is_empty() {
            return Ok(ids);
        }
        request.page_token = page.next_page_token;
    }
}

async fn stored(store: &dyn Store) -> anyhow::Result<Vec<String>> {
    let (state, mut before, mut ids) = (Some(MatchState::Ended), i64::MAX, Vec::new());
    loop {
        let filter = Filter { owner: None, unlisted: true, state, game: None, before, limit: PAGE };
        let page = store.list(filter).await?;
        let Some(&(last, _)) = page.last() else { return Ok(ids) };
        before = last;
        for (_, summary) in page {
            ids.push(proto::Match::decode(&*summary).context("the store is damaged")?.match_id);
        }
    }
}

enum Sink {
    Stdout,
    Folder(PathBuf),
    Table(Box<DecisionTable<io::Stdout>>),
}

impl Sink {
    fn add(&mut self, file: &LogFile) -> anyhow::Result<()> {
        match self {
            Sink::Stdout => Ok(file.log.write(BufWriter::new(io::stdout().lock()))?),
            Sink::Folder(dir) => save(&file.log, dir),
            Sink::Table(table) => {
                let rows = file.log.decisions().map_err(|it| anyhow!("{}", file.locate(&it)))?;
                Ok(table.add(&rows)?)
            }
        }
    }
}

fn save(log: &Log, dir: &Path) -> anyhow::Result<()> {
    let id = &log.header.match_id;
    // The id is a server's word, and must not lead out of the folder.
    ensure!(id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)), "a strange id");
    let path = dir.join(format!("{id}.jsonl"));
    let write = || -> io::Result<()> {
        fs::create_dir_all(dir)?;
        log.write(BufWriter::new(File::create(&path)?))
    };
    write().with_context(|| path.display().to_string())?;
    Ok(writeln!(io::stdout(), "{}", path.display())?)
}
