//! Telling the other servers, through `LISTEN` and `NOTIFY`. The connection that listens also finds
//! out when its host has stopped being the primary.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::connect::{Connector, OnNotify, is_read_only};
use crate::store::{Digest, Notice, Result, StoreError};

/// PostgreSQL refuses a payload of 8,000 bytes or more.
const MAX_PAYLOAD: usize = 7900;

/// Notices that wait past this many are dropped; the host's poll makes up for them.
const BACKLOG: usize = 65_536;

/// How often the host is asked whether it takes writes.
const PROBE_INTERVAL: Duration = Duration::from_millis(500);

/// A host that does not answer in this time is given up.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// One notice a line, in as few payloads as will hold them.
pub(super) fn payloads(notices: &[Notice]) -> Vec<String> {
    let mut payloads: Vec<String> = Vec::new();
    for notice in notices {
        let line = match notice {
            Notice::Appended(id, seq) => format!("{id}={seq}\n"),
            Notice::Seated(id, bot) => format!("{id}@{bot}\n"),
            Notice::Changed(owner) => format!("+{}\n", hex::encode(owner.0)),
        };
        match payloads.last_mut().filter(|payload| payload.len() + line.len() <= MAX_PAYLOAD) {
            Some(payload) => payload.push_str(&line),
            None => payloads.push(line),
        }
    }
    payloads
}

fn parse(line: &str) -> Option<Notice> {
    if let Some(owner) = line.strip_prefix('+') {
        return Digest::from_slice(&hex::decode(owner).ok()?).map(Notice::Changed);
    }
    match line.split_once('@') {
        Some((id, bot)) => Some(Notice::Seated(id.parse().ok()?, bot.into())),
        None => line
            .split_once('=')
            .and_then(|(id, seq)| Some(Notice::Appended(id.parse().ok()?, seq.parse().ok()?))),
    }
}

/// Listens, and reconnects, until the receiver is dropped.
pub(super) fn listen(connector: Connector) -> mpsc::Receiver<Notice> {
    let (sender, receiver) = mpsc::channel(BACKLOG);
    let heard = sender.clone();
    // It never waits, since a listener that does not read holds up the database's queue of notices.
    let on_notify: OnNotify = Arc::new(move |payload| {
        payload.lines().filter_map(parse).for_each(|notice| drop(heard.try_send(notice)));
    });
    tokio::spawn(async move {
        let listening = async {
            let mut last_failure = String::new();
            loop {
                let Err(error) = watch_host(&connector, &on_notify, &mut last_failure).await;
                if error.0 != last_failure {
                    tracing::warn!(%error, "not listening; other servers' moves arrive a second late");
                }
                last_failure = error.0;
                sleep(PROBE_INTERVAL).await;
            }
        };
        tokio::select! { () = sender.closed() => {}, () = listening => {} }
    });
    receiver
}

/// Listens to one host until it fails. If it falls silent or turns read-only, its other
/// connections would stay open and useless, so they are closed.
async fn watch_host(
    connector: &Connector,
    on_notify: &OnNotify,
    last_failure: &mut String,
) -> Result<std::convert::Infallible> {
    let client = connector.connect(Some(on_notify.clone())).await?;
    let give_up = |why: &str| {
        connector.fail_over();
        StoreError(format!("PostgreSQL {why}; looking for the primary"))
    };
    let silent = |_| give_up("does not answer");
    timeout(PROBE_TIMEOUT, client.batch_execute("LISTEN backnine")).await.map_err(silent)??;
    last_failure.clear();
    while !timeout(PROBE_TIMEOUT, is_read_only(&client)).await.map_err(silent)?? {
        sleep(PROBE_INTERVAL).await;
    }
    Err(give_up("has turned read-only"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::MatchId;

    #[test]
    fn a_large_commit_is_told_in_payloads_that_postgres_takes() {
        let notice = |n: u32| match n % 3 {
            1 => Notice::Changed(Digest([n as u8; 32])),
            0 => Notice::Appended(MatchId([n as u8; 16]), n),
            _ => Notice::Seated(MatchId([n as u8; 16]), "b".repeat(64)),
        };
        let notices: Vec<_> = (0..4096).map(notice).collect();
        let payloads = payloads(&notices);
        assert!(payloads.iter().all(|payload| payload.len() < 8000));
        assert_eq!(
            payloads
                .iter()
                .flat_map(|payload| payload.lines())
                .filter_map(parse)
                .collect::<Vec<_>>(),
            notices
        );
    }
}
