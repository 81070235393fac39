//! `backnine serve`.

use std::io::{IsTerminal, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use bytesize::ByteSize;
use opentelemetry::trace::TracerProvider;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;

use super::store_arg::StoreArg;
use crate::host::Config;
use crate::server::{Identity, Options, Server, TrustedProxies, tracer_provider};

const DEFAULT_LOG: &str = "info";

/// Run the server: gRPC, gRPC-Web, reflection, health, metrics and the web table, on one port
#[derive(clap::Args)]
#[command(after_help = "Examples:
  backnine serve
  backnine serve --listen 127.0.0.1:0 --store memory --games my-games/
  backnine serve --listen 0.0.0.0:443 --store postgres://db/golf --tls-cert cert.pem --tls-key key.pem")]
pub(super) struct ServeArgs {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "BACKNINE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:50051")]
    listen: String,
    #[command(flatten)]
    store: StoreArg,
    /// Also serve each rules file in this folder
    #[arg(long, env = "BACKNINE_GAMES", value_name = "DIR")]
    games: Option<PathBuf>,
    /// Serve this folder's pages in place of the built-in web table
    #[arg(long, env = "BACKNINE_WEB", value_name = "DIR")]
    web: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Access")]
    access: AccessArgs,
    #[command(flatten, next_help_heading = "Limits")]
    limits: LimitArgs,
    /// On SIGTERM, report unhealthy but keep serving for this long, so that a load balancer notices
    #[arg(long, env = "BACKNINE_DRAIN", value_name = "TIME", default_value = "0s", value_parser = humantime::parse_duration, help_heading = "Operation")]
    drain: Duration,
    /// Stop when standard input closes, as it does when the program that started the server ends
    #[arg(long, env = "BACKNINE_STOP_WITH_STDIN", value_parser = clap::builder::BoolishValueParser::new(), help_heading = "Operation")]
    stop_with_stdin: bool,
    /// The threads that answer calls [default: one for each core, less one for the store]
    #[arg(long, env = "BACKNINE_THREADS", value_name = "N", help_heading = "Operation")]
    threads: Option<NonZero<u8>>,
    /// What to log: error, warn, info, debug or trace, or a filter such as info,backnine=debug
    #[arg(
        long,
        env = "BACKNINE_LOG",
        value_name = "FILTER",
        default_value = DEFAULT_LOG,
        help_heading = "Operation"
    )]
    log: String,
    /// Log one JSON object a line
    #[arg(long, env = "BACKNINE_LOG_JSON", value_parser = clap::builder::BoolishValueParser::new(), help_heading = "Operation")]
    log_json: bool,
}

#[derive(clap::Args)]
struct AccessArgs {
    /// Ask nobody for an API key, on any address
    #[arg(long, env = "BACKNINE_OPEN", value_parser = clap::builder::BoolishValueParser::new())]
    open: bool,
    /// Serve TLS with this certificate chain (PEM)
    #[arg(long, env = "BACKNINE_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key (PEM)
    #[arg(long, env = "BACKNINE_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let pages of these origins call the server, such as http://localhost:5173
    #[arg(long, env = "BACKNINE_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<String>,
    /// Answer browsers under these names, besides localhost and IP addresses; not needed with API keys
    #[arg(long, env = "BACKNINE_ALLOW_HOST", value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// Believe X-Forwarded-For from these proxies' addresses or networks, such as 10.0.0.0/8
    #[arg(long, env = "BACKNINE_TRUSTED_PROXY", value_name = "ADDR", value_delimiter = ',', value_parser = TrustedProxies::parse)]
    trusted_proxy: Vec<ipnet::IpNet>,
}

#[derive(clap::Args)]
struct LimitArgs {
    /// The most unfinished matches
    #[arg(long, env = "BACKNINE_MAX_MATCHES", value_name = "N", default_value_t = Config::default().max_matches)]
    max_matches: u32,
    /// The most unfinished matches of one account
    #[arg(long, env = "BACKNINE_MAX_MATCHES_PER_KEY", value_name = "N", default_value_t = Config::default().max_matches_per_key)]
    max_matches_per_key: u32,
    /// The most watches, exports, and bots' and seats' streams at once
    #[arg(long, env = "BACKNINE_MAX_STREAMS", value_name = "N", default_value_t = Config::default().max_streams)]
    max_streams: u32,
    /// The most arenas, environments, hints and calls on logs at once
    #[arg(long, env = "BACKNINE_MAX_JOBS", value_name = "N", default_value_t = Config::default().max_jobs)]
    max_jobs: u32,
    /// The memory that callers can make the server hold; under a rate limit, a quarter for one account
    #[arg(long, env = "BACKNINE_MAX_MEMORY", value_name = "SIZE", default_value = "1GiB", value_parser = memory_size)]
    max_memory: ByteSize,
    /// The most that one account may have in the store, such as 10GiB [default: no limit]
    #[arg(long, env = "BACKNINE_MAX_STORED_PER_KEY", value_name = "SIZE")]
    max_stored_per_key: Option<ByteSize>,
    /// Run bots, arenas and environments at normal priority, on a server with no live matches
    #[arg(long, env = "BACKNINE_EQUAL_PRIORITY", value_parser = clap::builder::BoolishValueParser::new())]
    equal_priority: bool,
    #[arg(long, env = "BACKNINE_MAX_RATE", value_name = "N", value_parser = clap::value_parser!(u32).range(1..),
        help = format!("The most requests a second from one key or address [default: {}, or no limit on loopback]", Server::PUBLIC_RATE))]
    max_rate: Option<u32>,
    /// End a new match once nothing has happened in it for this long
    #[arg(long, env = "BACKNINE_ABANDON_AFTER", value_name = "TIME", default_value_t = Config::default().abandon_after.into())]
    abandon_after: humantime::Duration,
    /// Delete finished matches at this age, such as 90d [default: keep them]
    #[arg(long, env = "BACKNINE_PRUNE_AFTER", value_name = "TIME")]
    prune_after: Option<humantime::Duration>,
    /// Let a match leave memory once nobody has used it for this long; it comes back from the store
    #[arg(long, env = "BACKNINE_IDLE_AFTER", value_name = "TIME", default_value_t = Config::default().idle_after.into())]
    idle_after: humantime::Duration,
    /// Let callers move the clock forward with AdvanceClock, to test timeouts; never for real matches
    #[arg(long, env = "BACKNINE_TEST_CLOCK", value_parser = clap::builder::BoolishValueParser::new())]
    test_clock: bool,
}

impl ServeArgs {
    /// Values with which the server can run, but which cannot do what was meant.
    fn likely_mistakes(&self) -> Vec<String> {
        let mut mistakes = Vec::new();
        for word in self.log.split(',').map(str::trim) {
            let is_filter = word.contains(['=', ':', '[']) || word == "backnine";
            if !is_filter && word.parse::<LevelFilter>().is_err() {
                let levels = "error, warn, info, debug or trace";
                mistakes.push(format!("--log {word} is taken for a module; a level is {levels}"));
            }
        }
        for folder in self.web.iter().filter(|folder| !folder.is_dir()) {
            mistakes.push(format!("--web {} is not a folder", folder.display()));
        }
        let is_origin = |text: &str| {
            let after_scheme = text.trim_end_matches('/').split_once("://");
            after_scheme.is_some_and(|(_, host)| !host.contains(['/', '*']))
                || matches!(text, "" | "*" | "null")
        };
        for origin in self.access.allow_origin.iter().filter(|it| !is_origin(it)) {
            let form = "https://example.com or http://localhost:5173";
            mistakes.push(format!("--allow-origin {origin} allows nothing; write {form}"));
        }
        let is_name = |text: &str| text == "*" || !text.contains([':', '/', '*']);
        for host in self.access.allow_host.iter().filter(|it| !is_name(it)) {
            mistakes
                .push(format!("--allow-host {host} allows nothing; write one name, with no port"));
        }
        mistakes
    }
}

pub(super) fn run(args: ServeArgs) -> anyhow::Result<()> {
    start_logging(&args.log, args.log_json)?;
    for mistake in args.likely_mistakes() {
        eprintln!("warning: {}", super::plain(&mistake));
    }
    allow_many_connections();
    let ServeArgs { listen, store, games, web, access, limits, drain, threads, .. } = args;
    let config = Config {
        catalog: super::game_arg::catalog(games.as_deref())?,
        open: access.open,
        max_matches: limits.max_matches,
        max_matches_per_key: limits.max_matches_per_key,
        abandon_after: limits.abandon_after.into(),
        prune_after: limits.prune_after.map(Into::into),
        idle_after: limits.idle_after.into(),
        max_streams: limits.max_streams,
        max_jobs: limits.max_jobs,
        max_memory: limits.max_memory.0,
        max_stored_per_key: limits.max_stored_per_key.map(|size| size.0),
        max_rate: limits.max_rate.and_then(NonZero::new),
        low_priority_work: !limits.equal_priority,
        test_clock: limits.test_clock,
    };
    let options = Options {
        listen,
        store: store.store,
        config,
        tls: access
            .tls_cert
            .zip(access.tls_key)
            .map(|(certificate, key)| Identity { certificate, key }),
        allow_hosts: access.allow_host,
        allow_origins: access.allow_origin,
        trusted_proxies: TrustedProxies(access.trusted_proxy),
        tracer: None,
        web,
    };
    let interrupted = super::interrupt::watch()?;
    if args.stop_with_stdin {
        let closed = interrupted.clone();
        std::thread::spawn(move || {
            std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
            closed.cancel();
        });
    }
    runtime(threads)?.block_on(async {
        // A limit on file size is then a full disk like any other, and no longer fatal.
        let _caught = tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into())?;
        let spans = tracer_provider();
        let tracer = spans.as_ref().map(|spans| spans.tracer("backnine"));
        let server = Server::start(Options { tracer, ..options }).await?;
        // Whoever started the server may have stopped reading, which is no reason to stop.
        let _ = writeln!(std::io::stdout(), "listening on {}", server.url);
        tracing::info!(url = server.url, api_keys = server.host.auth.asks_for_keys(), "serving");
        interrupted.cancelled().await;
        tracing::info!("stopping");
        server.drain();
        tokio::time::sleep(drain).await;
        server.stop().await;
        if let Some(spans) = spans {
            // It sends the spans that are left. The exporter logs a failure.
            let _ = tokio::task::spawn_blocking(move || spans.shutdown()).await;
        }
        Ok(())
    })
}

fn memory_size(text: &str) -> Result<ByteSize, String> {
    let (size, least) = (text.parse()?, ByteSize::mib(8));
    if size < least { Err(format!("a server needs at least {least}")) } else { Ok(size) }
}

/// A thread too many makes every move dearer: they take turns on the cores, and wake each other.
fn runtime(threads: Option<NonZero<u8>>) -> std::io::Result<tokio::runtime::Runtime> {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let threads = threads.map_or((cores - 1).max(1), |threads| threads.get().into());
    // The store's answers share tokio's global queue with every finished job. By default a busy
    // thread takes one task from it each 200 µs, so a move would wait long behind them.
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(threads).global_queue_interval(2).enable_all().build()
}

fn start_logging(filter: &str, json: bool) -> anyhow::Result<()> {
    let filter = if filter.trim().is_empty() { DEFAULT_LOG } else { filter };
    // These libraries log whole frames and rows, and so tokens and hidden cards.
    let filter = format!(
        "{filter},h2=warn,hyper=warn,hyper_util=warn,tonic=warn,tonic_web=warn,tokio_postgres=warn,rustls=warn"
    );
    let filter = EnvFilter::try_new(filter).context("--log")?;
    let logger = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    if json {
        logger.json().flatten_event(true).init();
    } else {
        logger.with_ansi(std::io::stderr().is_terminal()).with_target(false).init();
    }
    std::panic::set_hook(Box::new(|panic| tracing::error!(%panic, "a task panicked")));
    Ok(())
}

/// The usual soft limit of 1,024 open files is far below what a server can handle.
fn allow_many_connections() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum.or(Some(1 << 20)), maximum });
}
