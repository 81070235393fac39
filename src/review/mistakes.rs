//! One player's mistakes over many matches: summed by kind, and the worst kept as positions.

use std::collections::{BTreeMap, HashSet};

use super::whole_log::NOTICEABLE;
use crate::bots::Analyst;
use crate::game::{Move, Position, Viewer};
use crate::log::{Log, Mismatch, Replay};
use crate::rules::Seat;

/// What was played in place of what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MistakeKind {
    played: Wording,
    best: Wording,
}

/// The words for a kind of move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Wording {
    did: &'static str,
    doing: &'static str,
    /// For the right kind of move with the wrong slot.
    misplaced: &'static str,
}

impl MistakeKind {
    pub fn new(played: Move, best: Move) -> MistakeKind {
        MistakeKind { played: wording(played), best: wording(best) }
    }

    pub fn describe(self) -> String {
        let MistakeKind { played, best } = self;
        if played == best {
            played.misplaced.into()
        } else {
            format!("{} instead of {}", played.did, best.doing)
        }
    }
}

fn wording(mv: Move) -> Wording {
    let (did, doing, misplaced) = match mv {
        Move::Flip(_) => ("flipped a card", "flipping a card", "flipped the wrong slot"),
        Move::DrawStock => ("drew", "drawing", ""),
        Move::TakeDiscard(_) => (
            "took the pile's card",
            "taking the pile's card",
            "took the pile's card for the wrong slot",
        ),
        Move::Swap(_) => (
            "kept the drawn card",
            "keeping the drawn card",
            "swapped the drawn card into the wrong slot",
        ),
        Move::DiscardAndFlip(_) => (
            "discarded and flipped",
            "discarding and flipping",
            "flipped the wrong slot after discarding",
        ),
        Move::Discard => ("only discarded", "only discarding", ""),
        Move::Knock => ("knocked", "knocking", ""),
        Move::Pass => ("passed", "passing", ""),
        Move::Choose(..) => ("chose a card", "choosing a card", "chose the wrong card"),
    };
    Wording { did, doing, misplaced }
}

/// One costly decision.
pub(crate) struct Mistake {
    /// The number that its log was given.
    pub log: usize,
    pub seq: u32,
    pub played: Move,
    pub best: Move,
    pub cost: f64,
    /// As text, which is far smaller.
    pub position: String,
}

/// What some seats' decisions cost, over any number of logs.
#[derive(Default)]
pub(crate) struct CostSummary {
    /// Those in which they moved.
    pub matches: usize,
    /// Each seat's holes count, if it made a decision in them.
    pub holes: usize,
    pub decisions: usize,
    /// The moves that the server made, which are left out of everything else.
    pub timeouts: usize,
    /// That of all decisions, including those too cheap to be mistakes.
    pub cost: f64,
    /// The number of mistakes of each kind, and their cost.
    pub kinds: BTreeMap<MistakeKind, (usize, f64)>,
    /// The costliest first, and no position twice.
    pub worst: Vec<Mistake>,
    /// Some log's rules had no weights, so that `search` judged it.
    pub untrained: bool,
}

impl CostSummary {
    /// The decisions in log `number` whose seat and player are wanted, with the `keep` worst.
    pub fn of(
        log: &Log,
        number: usize,
        is_wanted: impl Fn(Seat, &str) -> bool,
        keep: usize,
    ) -> Result<CostSummary, Mismatch> {
        let mut replay = Replay::new(log)?;
        let analyst = Analyst::new(replay.game().rules(), replay.game().seats().len());
        let mut summary =
            CostSummary { untrained: analyst.judge() != "expert", ..Default::default() };
        let mut holes = HashSet::new();
        while let Some(step) = replay.step()? {
            let seq = step.record.seq;
            // A fork's first moves were made by the players of another match.
            let own = step.mv().filter(|&(seat, _)| {
                is_wanted(seat, &step.players[seat.index()].name) && seq > log.inherited()
            });
            let Some((seat, played)) = own else { continue };
            if log.timed_out(seq) {
                summary.timeouts += 1;
                continue;
            }
            let view = step.before.view(Viewer::Seat(seat));
            let (cost, best) = analyst.cost_of(&view, played);
            holes.insert((seat, view.hole()));
            summary.decisions += 1;
            summary.cost += cost;
            if cost >= NOTICEABLE {
                summary.count(MistakeKind::new(played, best), (1, cost));
                let position = Position::of(&view).expect("the seat has a decision").to_string();
                summary.worst.push(Mistake { log: number, seq, played, best, cost, position });
            }
        }
        summary.matches = usize::from(summary.decisions + summary.timeouts > 0);
        summary.holes = holes.len();
        summary.keep_worst(keep);
        Ok(summary)
    }

    /// Adds the summaries of more logs.
    pub fn extend(&mut self, others: impl IntoIterator<Item = CostSummary>, keep: usize) {
        for other in others {
            self.matches += other.matches;
            self.holes += other.holes;
            self.decisions += other.decisions;
            self.timeouts += other.timeouts;
            self.cost += other.cost;
            self.untrained |= other.untrained;
            other.kinds.into_iter().for_each(|(kind, sums)| self.count(kind, sums));
            self.worst.extend(other.worst);
        }
        self.keep_worst(keep);
    }

    fn count(&mut self, kind: MistakeKind, (count, cost): (usize, f64)) {
        let sums = self.kinds.entry(kind).or_default();
        *sums = (sums.0 + count, sums.1 + cost);
    }

    fn keep_worst(&mut self, keep: usize) {
        self.worst.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        let mut seen = HashSet::new();
        self.worst.retain(|mistake| seen.len() < keep && seen.insert(mistake.position.clone()));
    }
}
