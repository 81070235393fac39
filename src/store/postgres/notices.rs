//! Telling the other servers, through `LISTEN` and `NOTIFY`.

use std::future::poll_fn;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_postgres::AsyncMessage;

use super::PATIENCE;
use super::connect::Connector;
use crate::store::{Notice, Result, StoreError};

/// PostgreSQL refuses a payload of 8,000 bytes or more.
const MAX_PAYLOAD: usize = 7900;

/// Notices that wait past this many are dropped; the host's poll makes up for them.
const BACKLOG: usize = 65_536;

/// One notice a line, in as few payloads as will hold them.
pub(super) fn payloads(notices: &[Notice]) -> Vec<String> {
    let mut payloads: Vec<String> = Vec::new();
    for notice in notices {
        let line = match notice {
            Notice::Appended(id, seq) => format!("{id}={seq}\n"),
            Notice::Seated(id, bot) => format!("{id}@{bot}\n"),
        };
        match payloads.last_mut().filter(|payload| payload.len() + line.len() <= MAX_PAYLOAD) {
            Some(payload) => payload.push_str(&line),
            None => payloads.push(line),
        }
    }
    payloads
}

fn parse(line: &str) -> Option<Notice> {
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
    tokio::spawn(async move {
        let listening = async {
            loop {
                if let Err(error) = relay(&connector, &sender).await {
                    tracing::debug!(%error, "not listening to the other servers");
                }
                tokio::time::sleep(Duration::from_millis(500)).await;
            }
        };
        tokio::select! { () = sender.closed() => {}, () = listening => {} }
    });
    receiver
}

/// It always reads, since a listener that does not holds up the database's queue of notices.
async fn relay(connector: &Connector, sender: &mpsc::Sender<Notice>) -> Result<()> {
    // The driver's own time limit does not cover the greeting.
    let connecting = timeout(PATIENCE, connector.config.connect(connector.tls.clone())).await;
    let (client, mut connection) = connecting.map_err(|error| StoreError(error.to_string()))??;
    let messages = async {
        while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message? {
                notification
                    .payload()
                    .lines()
                    .filter_map(parse)
                    .for_each(|notice| drop(sender.try_send(notice)));
            }
        }
        Ok(())
    };
    tokio::try_join!(client.batch_execute("LISTEN backnine"), messages)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::MatchId;

    #[test]
    fn a_large_commit_is_told_in_payloads_that_postgres_takes() {
        let notice = |n: u32| match n % 2 {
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
