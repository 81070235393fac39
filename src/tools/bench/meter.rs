//! Counts a load's moves, and turns them into figures.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::server_process::ServerProcess;

pub(super) const WARM_UP: Duration = Duration::from_secs(1);

/// Memory is sampled this many times, to show whether it grows.
const SAMPLES: u32 = 10;

/// The latencies kept, at most; past that, an even sample of them.
const MAX_LATENCIES: usize = 1 << 22;

#[derive(Clone, Default)]
pub(super) struct Meter(Arc<Mutex<LoadCounters>>);

#[derive(Default)]
struct LoadCounters {
    moves: u64,
    /// Events that reached a watcher.
    events: u64,
    latencies: Vec<Duration>,
    /// One latency in `2^sample_shift` is kept.
    sample_shift: u32,
}

impl Meter {
    pub fn count_move(&self, latency: Duration) {
        let counters = &mut *self.0.lock();
        counters.moves += 1;
        if counters.moves.trailing_zeros() >= counters.sample_shift {
            counters.latencies.push(latency);
        }
        if counters.latencies.len() == MAX_LATENCIES {
            counters.latencies = counters.latencies.iter().step_by(2).copied().collect();
            counters.sample_shift += 1;
        }
    }

    pub fn count_events(&self, events: usize) {
        self.0.lock().events += events as u64;
    }

    /// Runs a load, which ends only if it fails, and measures it for this long.
    pub async fn measure(
        &self,
        server: &ServerProcess,
        time: Duration,
        load: impl Future<Output = Result<()>>,
    ) -> Result<Value> {
        tokio::select! {
            end = load => Err(end.err().unwrap_or_else(|| anyhow::anyhow!("the load stopped early"))),
            figures = self.figures(server, time) => figures,
        }
    }

    async fn figures(&self, server: &ServerProcess, time: Duration) -> Result<Value> {
        sleep(WARM_UP).await;
        *self.0.lock() = LoadCounters::default();
        let (began, cpu_before, mut memory) = (Instant::now(), server.cpu_seconds(), Vec::new());
        for _ in 0..SAMPLES {
            sleep(time / SAMPLES).await;
            memory.push(
                server.resident_bytes().map(|bytes| (bytes / f64::from(1 << 20)).round() as u64),
            );
        }
        let (seconds, cpu) = (
            began.elapsed().as_secs_f64(),
            server.cpu_seconds().zip(cpu_before).map(|(now, before)| now - before),
        );
        let LoadCounters { moves, events, mut latencies, .. } = std::mem::take(&mut *self.0.lock());
        anyhow::ensure!(moves > 0, "no move was made in {seconds:.0} s; measure for longer");
        latencies.sort_unstable();
        let percentile = |percent: usize| {
            rounded(latencies[latencies.len() * percent / 100].as_secs_f64() * 1e3)
        };
        Ok(json!({
            "moves_per_second": (moves as f64 / seconds).round() as u64,
            "p50_ms": percentile(50),
            "p99_ms": percentile(99),
            "server_cpu_us_per_move": cpu.map(|cpu| rounded(cpu * 1e6 / moves as f64)),
            "server_cpu_us_per_event": cpu.map(|cpu| rounded(cpu * 1e6 / events as f64)),
            "server_cores": cpu.map(|cpu| rounded(cpu / seconds)),
            "rss_mib": memory,
        }))
    }
}

pub(super) fn rounded(figure: f64) -> Value {
    json!((figure * 1000.0).round() / 1000.0)
}
