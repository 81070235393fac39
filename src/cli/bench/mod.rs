//! `backnine bench`: loads a real server, in a process of its own, over real sockets.

mod batches;
mod burden;
mod glance;
mod meter;
mod stock;
mod subject;
mod tables;

use std::io::Write;
use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Value, json};

use self::subject::Subject;

/// Load-test a server that this command starts itself
///
/// Every match is two-seat Play Nine with random moves, and every move is durable. The load runs
/// on the same machine as the server. CPU and memory figures need Linux.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine bench
  backnine bench --only served --matches 640 --json
  backnine bench --only served --seconds 600    # a soak: watch rss_mib")]
pub(super) struct Args {
    /// Run only these parts
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<Part>,
    /// How long each timed part is measured, after a second of warming up
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    seconds: u64,
    /// The matches at once [default: 64 served or busy, 512 for bots, 100000 for memory or held]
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
    /// First fill the store with this many finished matches, and restart the server
    #[arg(long, value_name = "N", default_value_t = 0)]
    history: u32,
    /// A scratch store, which keeps the test's matches [default: a new SQLite file for each part]
    #[arg(long, value_name = "STORE")]
    store: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// One match, one move at a time
    Single,
    /// Many matches, with unary moves, and both seats watching
    Served,
    /// Many matches, played by a remote bot on one batched stream
    Bots,
    /// The same as served, while an arena, reviews and an environment take all the CPU they can
    Busy,
    /// Many live matches that wait for their seats, and so may leave memory
    Memory,
    /// The same, all held in memory
    Held,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    if cfg!(debug_assertions) {
        eprintln!("note: this build is not optimised; measure with `cargo run --release -- bench`");
    }
    let interrupted = super::interrupt::watch()?;
    // One thread, since whatever the load takes is taken from the server.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut results, mut out) = (serde_json::Map::new(), std::io::stdout());
    for &part in Part::value_variants()
        .iter()
        .filter(|part| args.only.is_empty() || args.only.contains(part))
    {
        let name =
            part.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        eprintln!("measuring {name}…");
        let measured = runtime.block_on(interrupted.run_until_cancelled(measure(part, &args)));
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

async fn measure(part: Part, args: &Args) -> anyhow::Result<Value> {
    let mut subject = Subject::start(args.store.as_deref(), part == Part::Held).await?;
    if args.history > 0 {
        stock::fill(&subject, args.history, ["random"; 2], args.holes).await?;
        subject.restart().await?;
    }
    let matches = match part {
        Part::Single => 1,
        Part::Served | Part::Busy => args.matches.unwrap_or(64),
        Part::Bots => args.matches.unwrap_or(512),
        Part::Memory | Part::Held => args.matches.unwrap_or(100_000),
    };
    let (meter, time) = (meter::Meter::default(), Duration::from_secs(args.seconds));
    let served = tables::Load {
        matches,
        holes: args.holes,
        spectators: args.spectators,
        connections: args.connections,
    };
    let mut figures = match part {
        Part::Single | Part::Served => {
            meter.measure(&subject, time, served.run(&subject, &meter)).await?
        }
        Part::Bots => {
            meter
                .measure(&subject, time, batches::run(&subject, &meter, matches, args.holes))
                .await?
        }
        Part::Busy => {
            let both = async {
                tokio::select! { end = served.run(&subject, &meter) => end, end = burden::run(&subject) => end }
            };
            meter.measure(&subject, time, both).await?
        }
        Part::Memory | Part::Held => stock::memory(&subject, matches, args.holes).await?,
    };
    figures["matches"] = json!(matches);
    figures["start_seconds"] = meter::rounded(subject.start_time.as_secs_f64());
    Ok(figures)
}
