//! Filling a server with matches: a history of finished ones, or live ones to measure their memory.

use std::time::Duration;

use anyhow::Result;
use futures_util::{TryStreamExt, stream};
use serde_json::{Value, json};

use super::server_process::{ServerProcess, create_request};
use crate::proto::{self, match_service_client::MatchServiceClient};

const CONCURRENCY: usize = 128;

/// Creates matches. If both seats are bots, waits until each match has ended.
pub(super) async fn create_matches(
    server: &ServerProcess,
    matches: u32,
    bots: [&str; 2],
    holes: u32,
) -> Result<()> {
    let create = |_| async {
        let mut client = MatchServiceClient::new(server.channel.clone());
        let tickets = client
            .create_match(proto::CreateMatchRequest { listed: true, ..create_request(bots, holes) })
            .await?;
        if !bots.contains(&"") {
            let match_id = tickets.into_inner().tickets.unwrap_or_default().match_id;
            let mut updates = client
                .watch_match(proto::WatchMatchRequest { match_id, ..Default::default() })
                .await?
                .into_inner();
            while updates.message().await?.is_some() {}
        }
        Ok(())
    };
    stream::iter((0..matches).map(Ok)).try_for_each_concurrent(CONCURRENCY, create).await
}

/// The growth of the whole process for each live match that is dealt and waits for its seats.
pub(super) async fn memory_per_match(
    server: &ServerProcess,
    matches: u32,
    holes: u32,
) -> Result<Value> {
    let settled = async |matches| {
        create_matches(server, matches, [""; 2], holes).await?;
        tokio::time::sleep(Duration::from_secs(1)).await;
        anyhow::Ok(server.resident_bytes())
    };
    let (before, after) = (settled(200).await?, settled(matches).await?);
    Ok(
        json!({ "rss_bytes_per_match": after.zip(before).map(|(after, before)| ((after - before) / f64::from(matches)).round() as i64) }),
    )
}
