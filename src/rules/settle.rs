//! Settling a hole: from each seat's hand to its strokes and its total.

use arrayvec::ArrayVec;

use super::card::{Counts, Hand};
use super::checked::Rules;
use super::limits;
use super::place::{Seat, Seats};
use super::spec::{Adjustment, Affects, Rank, Score, Spec, Who};

/// The name of the adjustments that `hole.penalty` stands for.
pub(crate) const PENALTY: &str = "penalty";

/// One seat's score for one hole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeatScore {
    /// The seat.
    pub seat: Seat,
    /// Its cards.
    pub hand: Hand,
    /// Its strokes, `penalty` included. Outside a playoff, its total has changed by this much.
    pub strokes: i32,
    /// The strokes that all adjustments added, or took off.
    pub penalty: i32,
    /// Its total for the match so far.
    pub total: i32,
    /// For each adjustment that has an `nth`, in order, how often the seat has met its conditions.
    /// The count stops at `nth`.
    pub times_met: [u8; limits::COUNTERS],
}

/// One adjustment, as it applied to one seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adjusted {
    /// The seat.
    pub seat: Seat,
    /// The place in [`Rules::adjustments`] of the first one with its name.
    pub adjustment: usize,
    /// The strokes that it added.
    pub strokes: i32,
    /// It put the seat out of the match.
    pub dropped_out: bool,
}

/// All the adjustments that a spec has or stands for, in the order in which they apply.
pub(super) fn in_order(spec: &Spec) -> Vec<Adjustment> {
    let penalty = spec.hole.penalty;
    let beaten = Adjustment {
        name: PENALTY.into(),
        who: Who::WentOut,
        when: if penalty.on_tie { Rank::BeatenOrTied } else { Rank::Beaten },
        ..Adjustment::default()
    };
    let mut all = Vec::new();
    if penalty.double {
        all.push(Adjustment { min: Some(1), multiply: Some(2.0), ..beaten.clone() });
    }
    if penalty.add > 0 {
        all.push(Adjustment { add: penalty.add as i32, ..beaten });
    }
    all.extend(spec.adjustments.iter().cloned());
    all.sort_by_key(|adjustment| adjustment.on == Score::Total);
    all
}

impl Rules {
    /// The strokes that the hole's adjustments add to the score of the seat that went out, against
    /// one other seat with this score. Those that ask for certain cards are left out.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let rules = Catalog::built_in().find("skyjo")?;
    /// assert_eq!(rules.penalty(12, 10), 12); // Beaten, so its score doubles.
    /// assert_eq!(rules.penalty(9, 10), 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn penalty(&self, strokes: i32, lowest_other: i32) -> i32 {
        let mut scores = [(0, strokes), (1, lowest_other)].map(|(seat, strokes)| SeatScore {
            seat: Seat::new(seat),
            hand: Hand::new(&[]),
            strokes,
            penalty: 0,
            total: 0,
            times_met: [0; _],
        });
        self.settle(&mut scores, Some(Seat::new(0)), true);
        scores[0].penalty
    }

    /// Applies every adjustment, and lists those that changed anything. `scores` come with the
    /// strokes of their hands, and with their totals and counts from before this hole.
    ///
    /// A playoff hole changes only its own strokes.
    pub(crate) fn settle(
        &self,
        scores: &mut [SeatScore],
        went_out: Option<Seat>,
        playoff: bool,
    ) -> Vec<Adjusted> {
        let (mut applied, mut counters) = (Vec::new(), 0..limits::COUNTERS);
        for stage in self.adjustments().chunk_by(|a, b| a.on == b.on) {
            let on = stage[0].on;
            let unadjusted = Unadjusted::new(scores, on, went_out);
            for adjustment in stage {
                let counter = adjustment.nth.and_then(|nth| Some((counters.next()?, nth)));
                if playoff && (on == Score::Total || counter.is_some()) {
                    continue;
                }
                let meets = |score: &mut SeatScore| {
                    let met =
                        unadjusted.allows(adjustment, score.seat) && self.fits(adjustment, score);
                    let Some((counter, nth)) = counter.filter(|_| met) else { return met };
                    let times = &mut score.times_met[counter];
                    let counts = u32::from(*times) < nth;
                    *times += u8::from(counts);
                    counts && u32::from(*times) == nth
                };
                let met: Seats = scores
                    .iter_mut()
                    .filter_map(|score| meets(score).then_some(score.seat))
                    .collect();
                let affected = |seat| match adjustment.affects {
                    Affects::Them => met.contains(seat),
                    Affects::Others => !met.is_empty() && !met.contains(seat),
                };
                for score in scores.iter_mut().filter(|score| affected(score.seat)) {
                    let strokes = change(adjustment, score, unadjusted.worst);
                    let dropped_out = adjustment.drop_out && !playoff;
                    let adjustment = self.adjustment_called(&adjustment.name).unwrap_or(0);
                    note(
                        &mut applied,
                        Adjusted { seat: score.seat, adjustment, strokes, dropped_out },
                    );
                }
            }
        }
        for score in scores.iter_mut().filter(|_| !playoff) {
            score.total = score.total.saturating_add(score.strokes);
        }
        spare_the_last(scores, &mut applied);
        applied.retain(|one| one.strokes != 0 || one.dropped_out);
        applied
    }

    /// The place in [`Rules::adjustments`] of the first one with this name.
    pub(crate) fn adjustment_called(&self, name: &str) -> Option<usize> {
        self.adjustments().iter().position(|adjustment| adjustment.name == name)
    }

    /// The `nth` of each adjustment that has one, in order.
    pub(crate) fn counters(&self) -> impl Iterator<Item = u32> {
        self.adjustments().iter().filter_map(|adjustment| adjustment.nth)
    }

    /// Whether a seat's own score and cards are what an adjustment asks for.
    fn fits(&self, adjustment: &Adjustment, score: &SeatScore) -> bool {
        let now = value(score, adjustment.on);
        let held = || score.hand.iter().copied().filter(|card| card.is_real()).collect::<Counts>();
        let named = adjustment.hand.iter().filter_map(|name| self.card(name));
        adjustment.min.is_none_or(|min| now >= min.into())
            && adjustment.max.is_none_or(|max| now <= max.into())
            && (adjustment.hand.is_empty() || held() == named.collect())
            && (adjustment.of_a_kind)
                .is_none_or(|equal| held().iter().any(|(_, count)| u32::from(count) >= equal))
    }
}

/// The table before any adjustment of one kind of score.
struct Unadjusted {
    scores: ArrayVec<(Seat, i64), { limits::SEATS }>,
    went_out: Option<Seat>,
    worst: i64,
}

impl Unadjusted {
    fn new(scores: &[SeatScore], on: Score, went_out: Option<Seat>) -> Unadjusted {
        let scores: ArrayVec<_, _> =
            scores.iter().map(|score| (score.seat, value(score, on))).collect();
        let worst = scores.iter().map(|&(_, score)| score).max().unwrap_or(0);
        Unadjusted { scores, went_out, worst }
    }

    fn of(&self, seat: Seat) -> Option<i64> {
        self.scores.iter().find(|entry| entry.0 == seat).map(|entry| entry.1)
    }

    /// Whether a seat is one that an adjustment is for, and stands where it asks.
    fn allows(&self, adjustment: &Adjustment, seat: Seat) -> bool {
        let (own, out) = (self.of(seat), self.went_out == Some(seat));
        let others = self.scores.iter().filter(|entry| entry.0 != seat);
        let best = others.map(|entry| Some(entry.1)).min().unwrap_or(Some(i64::MAX));
        let who = match adjustment.who {
            Who::Anyone => true,
            Who::WentOut => out,
            Who::NotOut => !out,
        };
        who && match adjustment.when {
            Rank::Always => true,
            Rank::Lowest => own <= best,
            Rank::SoleLowest => own < best,
            Rank::Tied => own == best,
            Rank::Winner => {
                own <= best && (out || self.went_out.and_then(|out| self.of(out)) != own)
            }
            Rank::Beaten => own > best,
            Rank::BeatenOrTied => own >= best,
            Rank::Highest => own > best && own == Some(self.worst),
        }
    }
}

/// A score as it stands while the hole is being settled.
fn value(score: &SeatScore, on: Score) -> i64 {
    i64::from(score.strokes) + if on == Score::Total { score.total.into() } else { 0 }
}

/// Changes a score, and gives the strokes added. A change of a total counts among the hole's
/// strokes, so that whatever sums strokes gets the total.
fn change(adjustment: &Adjustment, score: &mut SeatScore, worst: i64) -> i32 {
    let old = value(score, adjustment.on);
    let new = adjustment.set.map_or(if adjustment.take_worst { worst } else { old }, i64::from);
    let new = adjustment.multiply.map_or(new, |factor| (new as f64 * factor).round() as i64);
    let most = i64::from(limits::STROKES);
    let strokes = i64::from(score.strokes) + new + i64::from(adjustment.add) - old;
    let added = (strokes.clamp(-most, most) as i32).saturating_sub(score.strokes);
    score.strokes = score.strokes.saturating_add(added);
    score.penalty = score.penalty.saturating_add(added);
    added
}

/// The two adjustments that a penalty stands for are told as one.
fn note(applied: &mut Vec<Adjusted>, new: Adjusted) {
    match applied.last_mut() {
        Some(last) if (last.seat, last.adjustment) == (new.seat, new.adjustment) => {
            last.strokes = last.strokes.saturating_add(new.strokes);
        }
        _ => applied.push(new),
    }
}

/// If every seat would drop out, those with the lowest total stay.
fn spare_the_last(scores: &[SeatScore], applied: &mut [Adjusted]) {
    let dropped: Seats = applied.iter().filter(|one| one.dropped_out).map(|one| one.seat).collect();
    if dropped.len() == scores.len() {
        let total = |seat| scores.iter().find(|score| score.seat == seat).map(|score| score.total);
        let spared = dropped.lowest(total);
        applied.iter_mut().for_each(|one| one.dropped_out &= !spared.contains(one.seat));
    }
}
