//! An app that follows its account's feed through whichever server is up, and counts results.

use std::cell::RefCell;
use std::collections::HashMap;

use backnine::game::Dice;
use backnine::proto::match_service_client::MatchServiceClient;
use backnine::proto::{self, MatchState};

use super::balancer::Balancer;
use super::fork;
use super::players::{KEY, Told};
use crate::calls::{by, ending};
use crate::rig::eventually;

#[derive(Default)]
pub struct Feed {
    ended: RefCell<HashMap<String, proto::Match>>,
}

impl Feed {
    /// Never returns. Small pages put many cursors between transactions that overlap.
    pub async fn follow(&self, balancer: &Balancer, mut dice: Dice) {
        let mut cursor = String::new();
        loop {
            let page_size = 1 + dice.below(4) as u32;
            let request = proto::ListChangesRequest { cursor, wait_ms: 1000, page_size };
            let ask = async |channel| {
                MatchServiceClient::new(channel).list_changes(by(KEY, request.clone())).await
            };
            let page = balancer.call(fork(&mut dice), ask).await.unwrap().into_inner();
            for row in page.matches {
                let mut ended = self.ended.borrow_mut();
                assert!(!ended.contains_key(&row.match_id), "told of after its end: {row:?}");
                if row.state() == MatchState::Ended {
                    ended.insert(row.match_id.clone(), row);
                }
            }
            cursor = page.cursor;
        }
    }

    /// Every match's result arrives, as its players saw it.
    pub async fn check(&self, played: &[Told]) {
        let has_all = async || (self.ended.borrow().len() == played.len()).then_some(());
        eventually("the feed telling of every ending", has_all).await;
        for told in played {
            let (row, end) = (&self.ended.borrow()[&told.id], ending(&told.viewers[0].seen));
            assert_eq!((&row.totals, &row.winners), (&end.totals, &end.winners));
        }
    }
}
