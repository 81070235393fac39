//! Sends each call to any server that is up, and again until it has an answer.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use backnine::game::Dice;
use tokio::time::{sleep, timeout};
use tonic::transport::Channel;
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::rig::Server;

/// Only there so that a fault cannot hang the suite.
pub const TIMEOUT: Duration = Duration::from_secs(180);

pub struct Balancer {
    channels: RefCell<Vec<Option<Channel>>>,
    /// Moves that were acknowledged.
    pub moves: Cell<u64>,
    /// Calls and streams that failed for want of a server.
    pub broken: Cell<u64>,
    /// Calls and streams on which the client hung up.
    pub dropped: Cell<u64>,
}

impl Balancer {
    pub fn new(servers: &[Server]) -> Balancer {
        let channels = servers.iter().map(|server| Some(server.channel.clone())).collect();
        let (moves, broken, dropped) = Default::default();
        Balancer { channels: RefCell::new(channels), moves, broken, dropped }
    }

    pub fn set(&self, node: usize, server: Option<&Server>) {
        self.channels.borrow_mut()[node] = server.map(|server| server.channel.clone());
    }

    /// Whether a failure is the connection's or the store's, and so no answer.
    pub fn is_broken(&self, status: &Status) -> bool {
        let broken =
            status.code() == Code::Unavailable || status.get_details_error_info().is_none();
        self.broken.update(|count| count + u64::from(broken));
        broken
    }

    /// Whether a client hangs up now, as it does once in so many times.
    pub fn hangs_up(&self, dice: &mut Dice, once_in: usize) -> bool {
        let hangs_up = dice.below(once_in) == 0;
        self.dropped.update(|count| count + u64::from(hangs_up));
        hangs_up
    }

    pub async fn call<T>(
        &self,
        mut dice: Dice,
        call: impl AsyncFn(Channel) -> Result<T, Status>,
    ) -> Result<T, Status> {
        let mut last = None;
        let tries = async {
            loop {
                let up: Vec<_> = self.channels.borrow().iter().flatten().cloned().collect();
                if let Some(channel) = up.get(dice.below(up.len())).cloned() {
                    if self.hangs_up(&mut dice, 8) {
                        let wait = Duration::from_millis(dice.below(6) as u64);
                        let _ = timeout(wait, call(channel)).await;
                        continue;
                    }
                    match call(channel).await {
                        Err(status) if self.is_broken(&status) => last = Some(status),
                        answer => return answer,
                    }
                }
                sleep(Duration::from_millis(dice.below(20) as u64)).await;
            }
        };
        let answer = timeout(TIMEOUT, tries).await;
        answer.unwrap_or_else(|_| panic!("a call was never answered; it last failed with {last:?}"))
    }
}
