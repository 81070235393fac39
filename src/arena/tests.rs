//! The statistics, on real matches with fixed seeds.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::pace::Pace;
use super::played::Played;
use super::sequential::Evidence;
use super::*;
use crate::bots::Bot;
use crate::game::{Dice, Match, Move, Seed, Seeded, View, Viewer};
use crate::log::{self, Log};
use crate::proto::{self, ArenaReport, Estimate, RunArenaRequest};
use crate::rules::{Catalog, Rules, Seat};
use crate::wire::{self, Malformed};

/// Keeps a drawn card up to a value, in a random face-down slot. Two of one limit and different
/// salts are equally good and yet play differently.
struct Picky {
    limit: i32,
    salt: u64,
}

impl Bot for Picky {
    fn choose(&self, view: &View<'_>, dice: &mut Dice) -> Move {
        let slots = view.face_down(view.viewer().seat().unwrap());
        let slot = slots.iter().nth(Dice::new(dice.bits() ^ self.salt).below(slots.len())).unwrap();
        match view.held() {
            Some(card) if view.rules().value(card) <= self.limit => Move::Swap(slot),
            Some(_) => Move::DiscardAndFlip(slot),
            None if view.legal().draw_stock => Move::DrawStock,
            None => Move::Flip(slot),
        }
    }
}

fn picky(limit: i32, salt: u64) -> Entrant {
    Entrant { name: format!("{limit}-{salt}"), kind: Kind::Ready(Arc::new(Picky { limit, salt })) }
}

fn named(name: &str) -> Entrant {
    Entrant { name: name.into(), kind: name.parse().map_or(Kind::Remote, Kind::BuiltIn) }
}

fn request(matches: u32) -> RunArenaRequest {
    RunArenaRequest { matches, holes: Some(1), remove_luck: Some(false), ..Default::default() }
}

fn plan(bots: &[Entrant], seed: u64, request: &RunArenaRequest) -> Arc<Plan> {
    let rules = Catalog::built_in().get("play-nine").unwrap();
    Arc::new(Plan::new(rules, bots.to_vec(), seed, request).unwrap())
}

fn run(plan: Arc<Plan>, threads: usize) -> ArenaReport {
    Local::new(plan).unwrap().run(threads, |_| ControlFlow::Continue(())).unwrap().report()
}

fn covers(estimate: Option<Estimate>, truth: f64) -> bool {
    (estimate.unwrap().low.unwrap()..=estimate.unwrap().high.unwrap()).contains(&truth)
}

fn width(estimate: Option<Estimate>) -> f64 {
    estimate.unwrap().high() - estimate.unwrap().low()
}

#[test]
fn intervals_cover_the_truth_and_equal_bots_are_seldom_called_different() {
    let bots = [picky(6, 1), picky(6, 2)];
    let reports: Vec<_> = (0..300).map(|seed| run(plan(&bots, seed, &request(40)), 1)).collect();
    let strokes = |report: &ArenaReport| report.bots[0].strokes_per_hole;
    let mean = reports.iter().map(|report| strokes(report).unwrap().value).sum::<f64>() / 300.0;
    let count = |test: &dyn Fn(&ArenaReport) -> bool| reports.iter().filter(|r| test(r)).count();
    // 95% of 300 is 285, with a standard deviation under 4.
    for covered in [count(&|r| covers(r.bots[0].lead, 0.0)), count(&|r| covers(strokes(r), mean))] {
        assert!((276..=294).contains(&covered), "{covered} of 300");
    }
    assert!(count(&|report| covers(report.bots[0].win_rate, 0.5)) >= 276);
    assert!(count(&|report| report.best.is_some()) <= 24);
}

#[test]
fn looking_after_every_deal_seldom_tells_equal_bots_apart() {
    let request = RunArenaRequest { until_significant: true, ..request(200) };
    let bots = [picky(6, 1), picky(6, 2)];
    let wrong = (0..60).filter(|&seed| run(plan(&bots, seed, &request), 1).best.is_some());
    assert!(wrong.count() <= 3);
}

#[test]
fn the_sequential_test_keeps_its_risk_over_long_runs_with_wild_differences() {
    let mut dice = Dice::new(1);
    let mut ever_convinced = || {
        let mut evidence = Evidence::default();
        (0..2000).any(|_| {
            let size = 10.0 / dice.unit().sqrt();
            evidence.add(if dice.below(2) == 0 { size } else { -size });
            evidence.convinces(0.025) || evidence.reversed().convinces(0.025)
        })
    };
    let wrong = (0..400).filter(|_| ever_convinced()).count();
    assert!(wrong <= 20, "{wrong} of 400");
}

#[test]
fn a_real_difference_stops_the_arena_at_the_same_deal_on_any_number_of_threads() {
    let request = RunArenaRequest { until_significant: true, ..request(100_000) };
    let [one, many] =
        [1, 5].map(|threads| run(plan(&[picky(1, 1), picky(6, 2)], 3, &request), threads));
    assert_eq!((one.best, many.best), (Some(1), Some(1)));
    assert!(one.matches < 2000, "{}", one.matches);
    assert_eq!((one.matches, one.bots[0].lead), (many.matches, many.bots[0].lead));
}

#[test]
fn a_deal_puts_each_bot_in_each_seat_and_neighbours_change_between_deals() {
    let plan = plan(&["random", "greedy", "search"].map(named), 1, &request(61));
    let mut orders = HashSet::new();
    for deal in (0..20).map(|number| plan.deal(number)) {
        let seatings: Vec<Vec<_>> =
            (0..3).map(|rotation| deal.seating(rotation).collect()).collect();
        assert!((0..3).all(|seat| (0..3).all(|bot| seatings.iter().any(|bots| bots[seat] == bot))));
        orders.extend(seatings);
    }
    assert_eq!(orders.len(), 6);
    assert_eq!((plan.deals(), plan.deal(20).rotations), (21, 1));
}

#[test]
fn a_pairs_lead_is_the_gap_between_their_strokes_at_any_table() {
    let report = run(plan(&[picky(1, 1), picky(6, 2), picky(12, 3)], 1, &request(31)), 1);
    let strokes = |bot: u32| report.bots[bot as usize].strokes_per_hole.unwrap().value;
    assert_eq!(report.pairs.len(), 3);
    for pair in &report.pairs {
        let gap = strokes(pair.opponent()) - strokes(pair.bot());
        assert!((pair.lead.unwrap().value - gap).abs() < 1e-9, "{pair:?} is not {gap}");
    }
    let wins: f64 = report.bots.iter().map(|bot| bot.win_rate.unwrap().value).sum();
    assert!((wins - 1.0).abs() < 1e-9);
}

#[test]
fn taking_luck_out_narrows_the_lead_and_does_not_move_it_for_a_bot_it_knows_nothing_of() {
    let bots = [picky(3, 1), named("greedy")];
    let plain = run(plan(&bots, 1, &request(3000)), 2).bots[0].lead.unwrap();
    let few = RunArenaRequest { fresh_deals: true, ..request(200) };
    let [raw, adjusted] = [false, true].map(|remove_luck| {
        let request = RunArenaRequest { remove_luck: Some(remove_luck), ..few.clone() };
        run(plan(&bots, 2, &request), 2).bots[0].lead
    });
    assert!(width(adjusted) < width(raw) * 0.75, "{adjusted:?} against {raw:?}");
    let error = width(adjusted).hypot(width(Some(plain))) / 4.0;
    assert!((adjusted.unwrap().value - plain.value).abs() < 3.0 * error, "{adjusted:?} {plain:?}");
}

/// Seats every bot as a [`Picky`]. The one called "cheat" knows the deals that it has met, and
/// then keeps a drawn card only if it is lower than the one that it would replace.
#[derive(Default)]
struct Casino {
    met: Arc<Mutex<HashSet<[u8; 32]>>>,
}

#[derive(Debug)]
struct Failure;

impl From<Stalled> for Failure {
    fn from(_: Stalled) -> Failure {
        Failure
    }
}

impl From<Malformed> for Failure {
    fn from(_: Malformed) -> Failure {
        Failure
    }
}

fn cheat(game: &Match, seat: Seat) -> Option<Move> {
    let view = game.view(Viewer::AllCards);
    let value = |slot| game.rules().value(view.hand(seat).at(slot));
    let (held, slots) = (game.rules().value(view.held()?), view.face_down(seat));
    let worst = slots.iter().max_by_key(|&slot| value(slot))?;
    let best = slots.iter().min_by_key(|&slot| value(slot))?;
    Some(if held < value(worst) { Move::Swap(worst) } else { Move::DiscardAndFlip(best) })
}

impl Venue for Casino {
    type Error = Failure;

    async fn play(
        &self,
        rules: Arc<Rules>,
        bots: Vec<String>,
        seed: Seed,
        _: proto::Clock,
    ) -> Result<Log, Failure> {
        let met = !self.met.lock().insert(seed.0);
        tokio::task::yield_now().await;
        let players = vec![proto::Player::default(); bots.len()];
        let mut log =
            Log { header: log::header("m".into(), &rules, players, &seed), events: vec![] };
        let mut record = |event| log.push(wire::event_to_proto(&rules, &seed, &event));
        let mut game = Match::new(rules.clone(), bots.len()).unwrap();
        let mut chance = Seeded::without_nonces(&seed, bots.len());
        game.advance(&mut chance, &mut record);
        while let Some(seat) = game.deciding().first() {
            let name = &bots[seat.index()];
            let mut dice = Dice::for_decision(seed.for_bots(), game.decision_id(seat));
            let limit = if name == "rash" { 12 } else { 6 };
            let honest = Picky { limit, salt: name.len() as u64 }
                .choose(&game.view(Viewer::Seat(seat)), &mut dice);
            let mv = cheat(&game, seat).filter(|_| met && name == "cheat").unwrap_or(honest);
            game.play(seat, mv, &mut chance, &mut record).unwrap();
        }
        Ok(log)
    }

    async fn work<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Failure> {
        Ok(work())
    }
}

async fn at_the_casino(request: RunArenaRequest) -> ArenaReport {
    let (sender, mut updates) = tokio::sync::mpsc::channel(10_000);
    let plan = plan(&["cheat", "honest"].map(named), 1, &request);
    host(plan, Casino::default(), &sender).await.unwrap();
    let updates = std::iter::from_fn(|| updates.try_recv().ok());
    updates.last().unwrap().unwrap().report.unwrap()
}

#[tokio::test]
async fn a_bot_that_uses_its_memory_of_a_deal_is_noticed_and_fresh_deals_stop_it() {
    let duplicate = at_the_casino(request(1500)).await;
    let flags: Vec<_> = duplicate.bots.iter().map(|bot| bot.remembers_deals).collect();
    assert_eq!(flags, [true, false], "{duplicate:?}");
    let fresh = at_the_casino(RunArenaRequest { fresh_deals: true, ..request(500) }).await;
    assert!(fresh.bots[0].memory_gain.is_none() && covers(fresh.bots[0].lead, 0.0), "{fresh:?}");
}

#[tokio::test]
async fn an_arena_that_stops_early_has_begun_at_most_twice_the_deals_that_it_needed() {
    let (sender, mut updates) = tokio::sync::mpsc::channel(10_000);
    let (casino, request) =
        (Casino::default(), RunArenaRequest { until_significant: true, ..request(2000) });
    let begun = casino.met.clone();
    host(plan(&["rash", "honest"].map(named), 1, &request), casino, &sender).await.unwrap();
    let last = std::iter::from_fn(|| updates.try_recv().ok()).last().unwrap().unwrap();
    let needed = last.report.unwrap().matches as usize / 2;
    assert!(needed < 100 && begun.lock().len() <= 2 * needed, "{needed}, {}", begun.lock().len());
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
        let mut pace = Pace::new(&plan);
        let time = began..began + Duration::from_millis(ms);
        pace.learn(&plan, &[0, 1], &played(false), time, crowd).unwrap();
        assert_eq!(pace.concurrency(), expected, "{ms} ms a match");
    }
}

#[test]
fn a_bot_is_given_up_only_after_it_has_forfeited_every_match_for_a_while() {
    let (plan, began) = (plan(&["mine", "greedy"].map(named), 1, &request(2)), Instant::now());
    let mut pace = Pace::new(&plan);
    let mut learn = |forfeited, from: u64| {
        let time = began + Duration::from_secs(from)..began + Duration::from_secs(from + 10);
        pace.learn(&plan, &[0, 1], &played(forfeited), time, 1).map_err(|error| error.to_string())
    };
    assert_eq!([learn(true, 0), learn(false, 10), learn(true, 20)], [Ok(()), Ok(()), Ok(())]);
    assert!(learn(true, 30).unwrap_err().starts_with("mine stopped answering"));
}
