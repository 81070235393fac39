//! `backnine bench`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use serde_json::Value;

use crate::tools::bench::{BenchPart, Benchmark, SharedLoad};

/// Load-test a server that this command starts itself
///
/// Every measured match is two-seat Play Nine with random moves, and every move is durable
/// unless you ask for --ephemeral. The load runs on the same machine as the server. CPU and memory figures need Linux.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine bench
  backnine bench --only served --matches 640 --json
  backnine bench --only shared --loads idle,imports
  backnine bench --only served --seconds 600    # a soak: watch rss_mib")]
pub(super) struct BenchArgs {
    /// Run only these parts
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<BenchPart>,
    /// How long each timed part is measured, after a second of warming up
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    seconds: u64,
    /// The matches at once [default: 64 served, streamed or busy, 512 for bots, 100000 for memory or held]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=200_000))]
    matches: Option<u32>,
    /// The holes in each match
    #[arg(long, value_name = "N", default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..=1000))]
    holes: u32,
    /// Spectators of each served match, besides its two seats
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=1000))]
    spectators: u32,
    /// The connections over which served matches are spread
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=512))]
    connections: u32,
    /// Keep served matches in memory only
    #[arg(long)]
    ephemeral: bool,
    /// First fill the store with this many finished matches, and restart the server
    #[arg(long, value_name = "N", default_value_t = 0)]
    history: u32,
    /// A scratch store, which keeps the test's matches [default: a new SQLite file for each part]
    #[arg(long, value_name = "STORE")]
    store: Option<String>,
    /// What the other account does in the shared part [default: each in turn]
    #[arg(long, value_name = "LOADS", value_delimiter = ',')]
    loads: Vec<SharedLoad>,
    /// Measure this `backnine` as the server, such as another release [default: this one]
    #[arg(long, value_name = "FILE")]
    server_binary: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: BenchArgs) -> anyhow::Result<()> {
    if cfg!(debug_assertions) {
        eprintln!("note: this build is not optimised; measure with `cargo run --release -- bench`");
    }
    let benchmark = Benchmark {
        duration: Duration::from_secs(args.seconds),
        matches: args.matches,
        holes: args.holes,
        spectators: args.spectators,
        connections: args.connections,
        ephemeral: args.ephemeral,
        history: args.history,
        store: args.store,
        server_binary: args
            .server_binary
            .map_or_else(std::env::current_exe, std::path::absolute)?,
        loads: args.loads,
    };
    let interrupted = super::interrupt::watch()?;
    // One thread, since the load shares its CPU with the server.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut results, mut out) = (serde_json::Map::new(), std::io::stdout());
    for &part in BenchPart::value_variants().iter().filter(|&part| {
        if args.only.is_empty() { *part != BenchPart::Shared } else { args.only.contains(part) }
    }) {
        let name =
            part.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        eprintln!("measuring {name}…");
        let measured = runtime.block_on(interrupted.run_until_cancelled(benchmark.measure(part)));
        let figures = measured.ok_or_else(|| anyhow::anyhow!("interrupted"))??;
        if !args.json {
            writeln!(out, "{name}")?;
            for (key, value) in figures.as_object().into_iter().flatten() {
                writeln!(out, "  {key:24} {value}")?;
            }
        }
        results.insert(name, figures);
    }
    if args.json {
        writeln!(out, "{}", Value::Object(results))?;
    }
    Ok(())
}
