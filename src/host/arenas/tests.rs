//! Arenas among remote bots, with a mock in place of the host.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::concurrency::*;
use super::deals::*;
use crate::arena::tests::{Picky, covers, named, plan, request};
use crate::arena::*;
use crate::game::Seed;
use crate::game::{Match, Move, Seeded, Viewer};
use crate::host::error::Result;
use crate::log::Log;
use crate::play::{MatchLoop, ask};
use crate::proto;
use crate::proto::{ArenaReport, RunArenaRequest};
use crate::rules::Rules;
use crate::rules::Seat;
use crate::scheduler::{Budget, BudgetLimits, Job, Permit};

/// Seats every bot as a [`Picky`]. The one called "cheat" knows the deals that it has met, and
/// then keeps a drawn card only if it is lower than the one that it would replace.
#[derive(Default)]
struct MockRunner {
    met: Arc<Mutex<HashSet<[u8; 32]>>>,
}

fn memory() -> Permit {
    let limits = BudgetLimits { streams: 0, jobs: 0, memory: 1 << 30, shared: false };
    Arc::new(Budget::new(limits)).for_server()
}

fn cheat(game: &Match, seat: Seat) -> Option<Move> {
    let view = game.view(Viewer::AllCards);
    let value = |slot| game.rules().value(view.hand(seat).at(slot));
    let (held, slots) = (game.rules().value(view.held()?), view.face_down(seat));
    let worst = slots.iter().max_by_key(|&slot| value(slot))?;
    let best = slots.iter().min_by_key(|&slot| value(slot))?;
    Some(if held < value(worst) { Move::Swap(worst) } else { Move::DiscardAndFlip(best) })
}

impl MatchRunner for MockRunner {
    async fn play(
        &self,
        rules: Arc<Rules>,
        bots: Vec<String>,
        seed: Seed,
        _: proto::Clock,
        memory: Permit,
    ) -> Result<(Log, Permit)> {
        let met = !self.met.lock().insert(seed.0);
        tokio::task::yield_now().await;
        let players = vec![proto::Player::default(); bots.len()];
        let mut log = Log::new("m".into(), &rules, players, &seed);
        let mut game = Match::new(rules.clone(), bots.len()).unwrap();
        let mut chance = Seeded::without_nonces(&seed, bots.len());
        let mut play = MatchLoop::new(&mut game, &mut chance, log.recorder(&seed));
        let bot_seed = seed.for_bots();
        play.advance();
        while let Some(seat) = play.game().deciding().first() {
            let name = &bots[seat.index()];
            let bot = Picky { limit: if name == "rash" { 12 } else { 6 }, salt: name.len() as u64 };
            let honest = ask(&bot, play.game(), seat, bot_seed).mv;
            let mv = cheat(play.game(), seat).filter(|_| met && name == "cheat").unwrap_or(honest);
            play.play(seat, mv).unwrap();
        }
        Ok((log, memory))
    }

    async fn work<T: Send>(&self, work: impl FnOnce(&Job<'_>) -> T + Send) -> Result<T> {
        Ok(Job::inline(work))
    }
}

async fn last_report(request: RunArenaRequest) -> ArenaReport {
    let (sender, mut updates) = tokio::sync::mpsc::channel(10_000);
    let plan = plan(&["cheat", "honest"].map(named), 1, &request);
    run(plan, MockRunner::default(), ArenaHandle::new(None).into(), memory(), &sender)
        .await
        .unwrap();
    let updates = std::iter::from_fn(|| updates.try_recv().ok());
    updates.last().unwrap().unwrap().report.unwrap()
}

#[tokio::test]
async fn a_bot_that_uses_its_memory_of_a_deal_is_noticed_and_fresh_deals_stop_it() {
    let duplicate = last_report(request(1500)).await;
    let flags: Vec<_> = duplicate.bots.iter().map(|bot| bot.remembers_deals).collect();
    assert_eq!(flags, [true, false], "{duplicate:?}");
    let fresh = last_report(RunArenaRequest { fresh_deals: true, ..request(500) }).await;
    assert!(fresh.bots[0].memory_gain.is_none() && covers(fresh.bots[0].lead, 0.0), "{fresh:?}");
}

#[tokio::test]
async fn an_arena_that_stops_early_has_begun_few_more_deals_than_it_needed() {
    let (sender, mut updates) = tokio::sync::mpsc::channel(10_000);
    let (runner, request) =
        (MockRunner::default(), RunArenaRequest { until_significant: true, ..request(2000) });
    let begun = runner.met.clone();
    run(
        plan(&["rash", "honest"].map(named), 1, &request),
        runner,
        ArenaHandle::new(None).into(),
        memory(),
        &sender,
    )
    .await
    .unwrap();
    let last = std::iter::from_fn(|| updates.try_recv().ok()).last().unwrap().unwrap();
    let needed = last.report.unwrap().matches as usize / 2;
    assert!(
        needed < 100 && begun.lock().len() <= needed + (needed / 4).max(4),
        "{needed}, {}",
        begun.lock().len()
    );
}

#[test]
fn an_arena_of_a_fixed_size_soon_plays_many_deals_at_once_unless_it_is_saved() {
    let rounds_for_300_deals = |request: RunArenaRequest| {
        let plan = plan(&["mine", "greedy"].map(named), 1, &request);
        let counted = std::iter::successors(Some(0), |&done| Some(done + deals_ahead(&plan, done)));
        counted.take_while(|&done| done < 300).count()
    };
    assert_eq!(rounds_for_300_deals(request(600)), 4);
    assert!(rounds_for_300_deals(RunArenaRequest { checkpoints: true, ..request(600) }) > 15);
}

/// A match between a remote bot and `greedy`, with a hundred decisions by the first.
fn played(forfeited: bool) -> Played {
    let mut played = Played::new(2);
    (played.seats[0].decisions, played.seats[0].forfeited) = (100, forfeited);
    played
}

#[test]
fn a_slow_bot_gets_few_matches_at_once_and_a_quick_one_many() {
    let (plan, began) = (plan(&["mine", "greedy"].map(named), 1, &request(2)), Instant::now());
    for (ms, crowd, expected) in [(10, 1, 256), (1000, 1, 10), (100_000, 64, 6), (100_000, 1, 1)] {
        let mut control = ConcurrencyControl::new(&plan);
        let time = began..began + Duration::from_millis(ms);
        control.update(&plan, &[0, 1], &played(false), time, crowd).unwrap();
        assert_eq!(control.concurrency(), expected, "{ms} ms a match");
    }
}

#[test]
fn a_bot_is_given_up_only_after_it_has_forfeited_every_match_for_a_while() {
    let (plan, began) = (plan(&["mine", "greedy"].map(named), 1, &request(2)), Instant::now());
    let mut control = ConcurrencyControl::new(&plan);
    let mut update = |forfeited, from: u64| {
        let time = began + Duration::from_secs(from)..began + Duration::from_secs(from + 10);
        control
            .update(&plan, &[0, 1], &played(forfeited), time, 1)
            .map_err(|error| error.to_string())
    };
    assert_eq!([update(true, 0), update(false, 10), update(true, 20)], [Ok(()), Ok(()), Ok(())]);
    assert!(update(true, 30).unwrap_err().starts_with("mine stopped answering"));
}
