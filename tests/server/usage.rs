//! What a server says that an account uses, and rules that make it use much.

use backnine::proto;
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::calls::{order, reason, toml};
use crate::rig::{Server, eventually};

/// An account's metrics.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub memory: usize,
    pub stored: usize,
    pub streams: usize,
    pub jobs: usize,
    pub job_seconds: f64,
}

/// A server that holds accounts to their shares, and has two of them.
pub struct SharedServer {
    pub server: Server,
    /// The key of the account `app`, which is the one that is measured.
    pub key: String,
    pub other_key: String,
}

impl SharedServer {
    pub async fn with(flags: &[&str]) -> SharedServer {
        let usual = ["--max-rate=1000000", "--equal-priority"];
        let server = Server::with(&[&usual, flags].concat()).await;
        let (key, other_key) = (server.new_key("app").await, server.new_key("other").await);
        SharedServer { server, key, other_key }
    }

    /// The value of the line that starts with this, or 0 if there is none.
    pub fn metrics<const N: usize>(&self, names: [String; N]) -> [f64; N] {
        let bearer = format!("Authorization: Bearer {}", self.other_key);
        let (status, text) = self.server.http("GET /metrics", &["Host: localhost", &bearer], b"");
        assert_eq!(status, 200, "{text}");
        names.map(|name| {
            let value =
                text.lines().find_map(|line| line.strip_prefix(&format!("backnine_{name} ")));
            value.map_or(0.0, |value| value.parse().unwrap())
        })
    }

    pub fn usage(&self) -> Usage {
        let names = ["memory_bytes", "stored_bytes", "streams", "jobs", "job_seconds_total"];
        let values = self.metrics(names.map(|name| format!("account_{name}{{account=\"app\"}}")));
        let [memory, stored, streams, jobs, _] = values.map(|value| value as usize);
        Usage { memory, stored, streams, jobs, job_seconds: values[4] }
    }

    /// Waits until the account's usage passes a test.
    pub async fn until(&self, what: &str, test: impl Fn(Usage) -> bool) -> Usage {
        eventually(what, async || Some(self.usage()).filter(|&usage| test(usage))).await
    }

    /// Waits until the account has no stream or job, and its work has stopped.
    pub async fn until_idle(&self, what: &str) -> Usage {
        let mut last = None;
        eventually(what, async || {
            let now = self.usage();
            (last.replace(now) == Some(now) && now.streams + now.jobs == 0).then_some(now)
        })
        .await
    }

    /// A match that has been played to its end, with the first seat's moves if that is reserved.
    pub async fn finished(&self, key: &str, request: proto::CreateMatchRequest) -> proto::Tickets {
        let tickets = self.server.try_create(key, request).await.unwrap();
        let bearer = Some(&*tickets.seat_tokens[0]).filter(|token| !token.is_empty());
        self.server.play_out(bearer.unwrap_or(key), &tickets.match_id).await;
        tickets
    }

    /// Fails unless the other account can create, play and export a match.
    pub async fn serves_the_other_account(&self) {
        let tickets = self.finished(&self.other_key, order(&["reserved", "greedy"])).await;
        assert!(
            self.server.export(&self.other_key, &tickets.match_id).await.contains("matchEnded")
        );
    }
}

/// Fails unless a limit refused the call, and the refusal names its flag and says when to retry.
#[track_caller]
pub fn assert_at_limit(status: Status, flag: &str) {
    let retry = status.get_details_retry_info().and_then(|info| info.retry_delay);
    let said = status.message();
    assert!(said.contains(flag) && said.contains("try again") && retry.is_some(), "{status:?}");
    assert_eq!(status.code(), Code::ResourceExhausted);
    assert_eq!(reason::<()>(Err(status)), "LIMIT_REACHED");
}

/// The rules that score the most: 16 seats, and 1,024 groups of which every one matches. A hole
/// is one turn each, and its score takes over 500 KB.
pub fn largest_rules() -> String {
    let pairs = (0..15).flat_map(|high| (0..high).map(move |low| [low, high]));
    let groups: Vec<_> = pairs.take(64).collect();
    let pattern = |n| {
        format!("patterns.the-longest-name-is-{n:04} = {{ bonus = -1, groups = {groups:?} }}\n")
    };
    let rest = "name = 'largest'\ngrid = { rows = 3, columns = 5 }\nseats = { min = 2, max = 16 }\n\
                hole.max_turns = 1\ntee_off.cards = 0\nstart.dealer = 'last-seat'\n\
                match = { holes = 1, max_holes = 1000 }\ncards.one = { value = 1, count = 512 }\n";
    rest.to_owned() + &(0..16).map(pattern).collect::<String>()
}

/// A match under those rules: these players, and `random` in the other seats.
pub fn largest_order(first: &[&str], holes: u32) -> proto::CreateMatchRequest {
    let names = [first, &vec!["random"; 16 - first.len()]].concat();
    proto::CreateMatchRequest { rules: toml(&largest_rules()), holes: Some(holes), ..order(&names) }
}
