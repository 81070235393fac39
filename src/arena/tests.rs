//! The statistics, on real matches with fixed seeds.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::sequential::{Equivalence, Evidence};
use super::*;
use crate::bots::Bot;
use crate::game::{Dice, Move, View};
use crate::proto::{ArenaReport, Estimate, RunArenaRequest};
use crate::rules::Catalog;

/// Keeps a drawn card up to a value, in a random face-down slot. Two of one limit and different
/// salts are equally good and yet play differently.
pub struct Picky {
    pub limit: i32,
    pub salt: u64,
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
    Entrant {
        name: format!("{limit}-{salt}"),
        kind: EntrantKind::Ready(Arc::new(Picky { limit, salt })),
    }
}

pub fn named(name: &str) -> Entrant {
    Entrant {
        name: name.into(),
        kind: name.parse().map_or(EntrantKind::Remote, EntrantKind::BuiltIn),
    }
}

pub fn request(matches: u32) -> RunArenaRequest {
    RunArenaRequest { matches, holes: Some(1), remove_luck: Some(false), ..Default::default() }
}

pub fn plan(bots: &[Entrant], seed: u64, request: &RunArenaRequest) -> Arc<ArenaPlan> {
    let rules = Catalog::built_in().get("play-nine").unwrap();
    Arc::new(ArenaPlan::new(rules, bots.to_vec(), seed, request).unwrap())
}

fn run(plan: Arc<ArenaPlan>, threads: usize) -> ArenaReport {
    LocalArena::new(plan).unwrap().run(threads, |_| ControlFlow::Continue(())).unwrap().report()
}

pub fn covers(estimate: Option<Estimate>, truth: f64) -> bool {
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

#[test]
fn a_bots_illegal_moves_are_replaced_and_counted() {
    struct Knocks;
    impl Bot for Knocks {
        fn choose(&self, _: &View<'_>, _: &mut Dice) -> Move {
            Move::Knock
        }
    }
    let faulty = Entrant { name: "faulty".into(), kind: EntrantKind::Ready(Arc::new(Knocks)) };
    let bots = run(plan(&[faulty, named("greedy")], 1, &request(4)), 1).bots;
    assert!(bots[0].decisions > 0);
    assert_eq!((bots[0].illegal_moves, bots[1].illegal_moves), (bots[0].decisions, 0));
}

/// The share of 200 runs of 3,000 deals that are ever called equal within a margin of 1.
fn called_equal(difference: impl Fn(&mut Dice) -> f64) -> f64 {
    let mut dice = Dice::new(1);
    let mut run = || {
        let mut equivalence = Equivalence::default();
        (0..3000).any(|_| {
            equivalence.add(difference(&mut dice), 1.0);
            equivalence.convinces(0.05)
        })
    };
    (0..200).filter(|_| run()).count() as f64 / 200.0
}

#[test]
fn a_lead_of_just_the_margin_is_seldom_called_equal_and_no_lead_nearly_always() {
    let noise = |dice: &mut Dice| 20.0 * (dice.unit() - dice.unit());
    let rarely =
        |one_in: usize| move |dice: &mut Dice| f64::from(dice.below(one_in) == 0) * one_in as f64;
    let wrong = [
        called_equal(|dice| 1.0 + noise(dice)),
        called_equal(|dice| -1.0 + noise(dice)),
        // Two versions of a bot that play alike on all but a few deals.
        called_equal(rarely(10)),
        called_equal(rarely(40)),
    ];
    assert!(wrong.iter().all(|&share| share <= 0.05), "{wrong:?}");
    assert!(called_equal(noise) > 0.95);
}

#[test]
fn a_margin_stops_equal_bots_and_does_not_hide_a_better_one() {
    let request = RunArenaRequest { until_significant: true, margin: 2.0, ..request(100_000) };
    let twins = run(plan(&[picky(6, 1), picky(6, 2)], 1, &request), 2);
    assert!(twins.equal && twins.concluded && twins.best.is_none() && twins.matches < 10_000);
    let apart = run(plan(&[named("random"), named("greedy")], 1, &request), 2);
    assert_eq!((apart.equal, apart.best), (false, Some(1)));
}

#[test]
fn a_gauntlet_seats_its_first_bot_at_every_table_and_ends_when_each_rival_is_settled() {
    let request = RunArenaRequest { gauntlet: true, until_significant: true, ..request(100_000) };
    let report = run(plan(&[picky(6, 1), named("random"), named("greedy")], 1, &request), 2);
    assert_eq!((report.seats, report.bots[0].matches), (2, report.matches));
    let pairs = report.pairs.iter().map(|pair| (pair.bot(), pair.opponent(), pair.better));
    assert_eq!(pairs.collect::<Vec<_>>(), [(0, 1, Some(0)), (0, 2, Some(2))]);
    assert!(report.concluded && report.best.is_none());
}

#[test]
fn an_arena_goes_on_from_a_checkpoint_to_the_very_same_figures() {
    let bots = [picky(1, 1), picky(6, 2), named("greedy")];
    let whole = RunArenaRequest { seats: 2, remove_luck: Some(true), ..request(40) };
    let untimed = |mut report: ArenaReport| {
        report.bots.iter_mut().for_each(|bot| bot.ms_per_decision = 0.0);
        ArenaReport { seconds: 0.0, ..report }
    };
    let start = LocalArena::new(plan(&bots, 1, &RunArenaRequest { matches: 14, ..whole.clone() }));
    let resume_from = start.unwrap().run(2, |_| ControlFlow::Continue(())).unwrap().checkpoint();
    let rest = RunArenaRequest { resume_from, ..whole.clone() };
    assert_eq!(untimed(run(plan(&bots, 1, &rest), 2)), untimed(run(plan(&bots, 1, &whole), 1)));

    let refusal = |seed, request: &RunArenaRequest| {
        let rules = Catalog::built_in().get("play-nine").unwrap();
        ArenaPlan::new(rules, bots.to_vec(), seed, request).err().unwrap().to_string()
    };
    assert!(refusal(2, &rest).contains("other rules, bots or settings"));
    assert!(refusal(1, &RunArenaRequest { matches: 8, ..rest.clone() }).contains("14 matches"));
    let text = String::from_utf8(rest.resume_from.clone()).unwrap();
    let resume_from = text.replace("\"pairs\":[[],", "\"pairs\":[").into();
    assert!(refusal(1, &RunArenaRequest { resume_from, ..rest }).contains("damaged"));
}
