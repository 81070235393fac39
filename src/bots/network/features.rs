//! A network's inputs for a grid. Slots and lines that lie alike share their features, so it
//! cannot tell apart two grids that differ only by a symmetry.
//!
//! A grid's features are those of its lines, of its slots and of the whole. Most grids that a turn
//! leads to differ in one slot, so the features away from a slot can be listed apart.

use std::cmp::Reverse;
use std::ops::Range;

use super::rows::Input;
use crate::bots::layout::{Layout, PatternLine, cards_of};
use crate::bots::odds::PerCard;
use crate::bots::position::{BotPosition, KnownGrid};
use crate::rules::{Card, Hand, Slot, Slots, limits};

/// The strokes that a network counts as 1.
pub(super) fn unit(layout: &Layout) -> f32 {
    (2.5 * layout.deck.variance.sqrt()).max(1.0)
}

const MEASURES: usize = 7;
const PROSPECTS: usize = 3;
/// How many of a grid's worst cards have rows of their own.
const WORST: usize = 2;
/// A line lacks 0, 1 or 2 cards, and up to as many of those are unknown.
const LINE_STATES: usize = 6;
const SET_STATES: usize = 9;
/// See [`Tally::role`].
const ROLES: usize = 12;

/// Where each family of features starts among a grid's rows.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Features {
    down: usize,
    unknown: usize,
    slots: Option<usize>,
    pairs: usize,
    lines: usize,
    minus_lines: usize,
    sets: Option<usize>,
    /// Weights of format 1 have only the rows before these.
    pub prospects: usize,
    roles: Option<usize>,
    /// A row for each card of each field of [`Neighbours`].
    neighbours: usize,
    /// A row for each card of which a line may lack one.
    lacked: usize,
    worst: usize,
    pub grid_rows: usize,
    /// Each card's place among the cards, from the most strokes down.
    places: [u8; 64],
    /// For each slot, one bit for each line through it.
    through: [u64; limits::SLOTS],
}

/// What some of a grid's lines add up to.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// One bit for each card of which some line lacks 0, 1 or 2.
    pub lacking: [u64; 3],
    /// One bit for each card of which two or more lines are made.
    twice: u64,
    /// The slots of finished lines.
    pub locked: Slots,
    /// In lines of three or more that lack one card: the slots that match, those that do not, and
    /// those that do not in two such lines.
    matching: Slots,
    odd: Slots,
    odd_twice: Slots,
    /// The surplus of the cards of which lines lack 0, 1 or 2.
    surplus: [f32; 3],
    /// The strokes in lines that lack one card, times that card's surplus.
    weighted: f32,
    /// The strokes in lines that lack one card or two, times that card's chance; and in those that
    /// lack one that the seat before may discard.
    prospects: [f32; PROSPECTS],
}

impl Tally {
    /// A slot's part in the lines that are one card short, or 0 if it has none.
    #[inline]
    fn role(&self, slot: Slot) -> usize {
        let is = |slots: Slots| usize::from(slots.contains(slot));
        let role = is(self.matching) + 2 * (is(self.odd) + is(self.odd_twice));
        if role == 0 { 0 } else { role + ROLES / 2 * is(self.locked) }
    }

    /// The slots whose features differ between two tallies.
    #[inline]
    fn changes_since(&self, old: &Tally) -> Slots {
        (self.locked - old.locked)
            | (self.matching - old.matching)
            | (self.odd - old.odd)
            | (self.odd_twice - old.odd_twice)
    }
}

/// How the seats on either side stand with each card, one bit a card.
#[derive(Clone, Copy, Default)]
pub(super) struct Neighbours {
    /// The seat before holds it outside any finished line, and so may discard it.
    offered: u64,
    /// The seat before lacks one of it.
    contested: u64,
    /// The next seat lacks one of it.
    wanted: u64,
}

/// Lists the features of the grids in one position.
pub(super) struct GridReader<'a> {
    features: &'a Features,
    position: &'a BotPosition<'a>,
    /// Empty for the other seats' grids.
    pub neighbours: Neighbours,
    /// How much likelier each card is to be drawn than from a full deck, from −1 up.
    pub surplus: PerCard,
    pub per_unit: f32,
}

impl Features {
    pub fn new(layout: &Layout) -> Features {
        let (size, kinds) = (layout.rules.grid_size(), layout.kinds);
        let symbols = kinds + 3;
        let classes = |pairs: bool| {
            let lines = layout.lines.iter().filter(|line| line.equal && (line.len == 2) == pairs);
            lines.map(|line| line.class + 1).max().unwrap_or(0)
        };
        let slot_classes = layout.slot_class.iter().max().map_or(1, |class| class + 1);
        // Where the grid is all pairs, the pairs' features say everything about its slots.
        let all_pairs = layout.apart && classes(true) > 0;
        let set_bonus = layout.rules.spec().patterns.iter().any(|one| !one.set_bonus.is_empty());
        let mut through = [0; _];
        for (index, line) in layout.lines.iter().enumerate() {
            line.slots.iter().for_each(|slot| through[slot.index()] |= 1 << index);
        }
        let (mut cards, mut places) = (Vec::from_iter(layout.rules.cards()), [0; _]);
        cards.sort_by_key(|&card| Reverse(layout.rules.value(card)));
        cards.iter().zip(0..).for_each(|(card, place)| places[card.index()] = place);
        let mut rows = MEASURES;
        let mut family = |count: usize| {
            rows += count;
            rows - count
        };
        Features {
            down: family(size + 1),
            unknown: family(if layout.secrets { size + 1 } else { 0 }),
            slots: (!all_pairs).then(|| family((slot_classes + 1) * symbols)),
            pairs: family(classes(true) * symbols * (symbols + 1) / 2),
            lines: family(classes(false) * kinds * LINE_STATES),
            minus_lines: family(LINE_STATES),
            sets: set_bonus.then(|| family(kinds * SET_STATES)),
            prospects: family(PROSPECTS),
            roles: (classes(false) > 0).then(|| family(ROLES * symbols)),
            neighbours: family(3 * kinds),
            lacked: family(kinds),
            worst: family(WORST * kinds),
            grid_rows: rows,
            places,
            through,
        }
    }

    /// The rows for the number of face-down cards.
    pub fn down_rows(&self) -> Range<usize> {
        self.down..self.unknown
    }
}

impl<'a> GridReader<'a> {
    pub fn new(features: &'a Features, position: &'a BotPosition<'a>) -> GridReader<'a> {
        let (layout, mut surplus) = (position.layout, [0.0; _]);
        for card in layout.rules.cards() {
            let ratio = position.draw.of(card) / layout.deck.of(card).max(1e-3);
            surplus[card.index()] = (ratio - 1.0).min(2.0);
        }
        let (neighbours, per_unit) = (Neighbours::default(), 1.0 / unit(layout));
        GridReader { features, position, neighbours, surplus, per_unit }
    }

    /// Lists a grid's features. Gives a rough count of its strokes, and the tally of all its lines.
    pub fn grid(&self, grid: &KnownGrid, inputs: &mut Vec<Input>) -> (f32, Tally) {
        let (layout, mut tally) = (self.position.layout, Tally::default());
        layout.lines.iter().for_each(|line| self.line(grid, line, &mut tally, inputs));
        self.slots(grid, layout.rules.slots(), &tally, 1.0, inputs);
        (self.whole(grid, &tally, inputs), tally)
    }

    /// Lists the features that a grid has whatever lies in one slot.
    pub fn away_from(&self, grid: &KnownGrid, slot: Slot, inputs: &mut Vec<Input>) -> Tally {
        let (layout, mut tally) = (self.position.layout, Tally::default());
        for line in layout.lines.iter().filter(|line| !line.slots.contains(slot)) {
            self.line(grid, line, &mut tally, inputs);
        }
        self.slots(grid, layout.rules.slots() - Slots::only(slot), &tally, 1.0, inputs);
        tally
    }

    /// Lists what must be added to those of [`GridReader::away_from`] to make all of a grid's
    /// features. Gives a rough count of its strokes.
    pub fn around(
        &self,
        grid: &KnownGrid,
        slot: Slot,
        away: &Tally,
        inputs: &mut Vec<Input>,
    ) -> f32 {
        let (mut tally, mut lines) = (*away, self.features.through[slot.index()]);
        while lines != 0 {
            let line = &self.position.layout.lines[lines.trailing_zeros() as usize];
            self.line(grid, line, &mut tally, inputs);
            lines &= lines - 1;
        }
        let changed = tally.changes_since(away) - Slots::only(slot);
        self.slots(grid, changed, away, -1.0, inputs);
        self.slots(grid, changed | Slots::only(slot), &tally, 1.0, inputs);
        self.whole(grid, &tally, inputs)
    }

    #[inline]
    fn symbol(&self, grid: &KnownGrid, slot: Slot) -> usize {
        let kinds = self.position.layout.kinds;
        match grid.hand.at(slot) {
            Card::GONE => kinds + 2,
            Card::UNKNOWN => kinds + usize::from(grid.secret.contains(slot)),
            card => card.index(),
        }
    }

    #[inline]
    fn line(
        &self,
        grid: &KnownGrid,
        line: &PatternLine,
        tally: &mut Tally,
        inputs: &mut Vec<Input>,
    ) {
        let (features, BotPosition { layout, draw, .. }) = (self.features, self.position);
        let (kinds, symbols) = (layout.kinds, layout.kinds + 3);
        let mut set = |row: usize| inputs.push((row as u32, 1.0));
        let state = |lacks: usize, unknown: usize| lacks * (lacks + 1) / 2 + unknown;
        let unknown = (line.slots & grid.unknown).len();
        if !line.equal {
            let plus = |&slot: &_| layout.minus >> grid.hand.at(slot).index() & 1 == 0;
            let lacks = line.slots.iter().filter(plus).count();
            if lacks < 2 {
                set(features.minus_lines + state(lacks, unknown));
            }
            return;
        }
        if line.len == 2 {
            let mut pair = line.slots.iter().map(|slot| self.symbol(grid, slot));
            let (a, b) = (pair.next().unwrap_or(0), pair.next().unwrap_or(0));
            let first = features.pairs + line.class * symbols * (symbols + 1) / 2;
            set(first + state(a.max(b), a.min(b)));
        }
        shortfalls(layout, grid, line, |card, odd, worth| {
            let (lacks, bit) = (odd.len(), 1 << card.index());
            let (surplus, gain) = (self.surplus[card.index()], worth.max(0.0) * self.per_unit);
            if line.len != 2 {
                let first = features.lines + (line.class * kinds + card.index()) * LINE_STATES;
                set(first + state(lacks, unknown));
            }
            if lacks == 0 {
                tally.twice |= tally.lacking[0] & bit;
                tally.locked |= line.slots;
            } else {
                tally.prospects[lacks - 1] += draw.of(card) * gain;
            }
            tally.lacking[lacks] |= bit;
            tally.surplus[lacks] += surplus;
            if lacks != 1 {
                return;
            }
            tally.weighted += surplus * worth;
            if line.len != 2 {
                tally.matching |= line.slots - odd;
                tally.odd_twice |= tally.odd & odd;
                tally.odd |= odd;
            }
            if self.neighbours.offered & bit != 0 {
                tally.prospects[2] += gain;
                set(features.neighbours + card.index());
            }
            if line.len != 2 && self.neighbours.contested & bit != 0 {
                set(features.neighbours + kinds + card.index());
            }
        });
    }

    #[inline]
    fn slots(
        &self,
        grid: &KnownGrid,
        slots: Slots,
        tally: &Tally,
        size: f32,
        inputs: &mut Vec<Input>,
    ) {
        let (features, layout) = (self.features, self.position.layout);
        let symbols = layout.kinds + 3;
        let mut set = |row: usize| inputs.push((row as u32, size));
        for slot in slots.iter() {
            let (symbol, locked) = (self.symbol(grid, slot), tally.locked.contains(slot));
            if let Some(first) = features.slots {
                let class = if locked { 0 } else { layout.slot_class[slot.index()] + 1 };
                set(first + class * symbols + symbol);
            }
            if let (Some(first), role @ 1..) = (features.roles, tally.role(slot)) {
                set(first + role * symbols + symbol);
            }
            if !locked && self.neighbours.wanted >> grid.hand.at(slot).index() & 1 == 1 {
                set(features.neighbours + 2 * layout.kinds + symbol);
            }
        }
    }

    #[inline]
    fn whole(&self, grid: &KnownGrid, tally: &Tally, inputs: &mut Vec<Input>) -> f32 {
        let (features, layout) = (self.features, self.position.layout);
        let mut set = |row: usize| inputs.push((row as u32, 1.0));
        set(features.down + grid.down.len());
        if layout.secrets {
            set(features.unknown + grid.unknown.len());
        }
        if let Some(first) = features.sets {
            let (once, again) = loose_cards(grid, tally, Card::index);
            for card in cards_of(tally.lacking[0] | again) {
                let count =
                    |a: u64, b: u64| ((a >> card.index() & 1) + (b >> card.index() & 1)) as usize;
                let lines = count(tally.lacking[0], tally.twice);
                set(first + card.index() * SET_STATES + 3 * lines + count(once, again));
            }
        }
        let (mut once, mut again) =
            loose_cards(grid, tally, |card| features.places[card.index()].into());
        for first in (features.worst..).step_by(layout.kinds).take(WORST) {
            if once != 0 {
                let place = once.trailing_zeros();
                set(first + place as usize);
                once ^= !again & 1 << place;
                again &= !(1 << place);
            }
        }
        let lacked =
            |card: Card| ((features.lacked + card.index()) as u32, self.surplus[card.index()]);
        inputs.extend(cards_of(tally.lacking[1]).map(lacked));
        let unseen = grid.unseen_strokes(&self.position.flip);
        let strokes = layout.rules.strokes(&grid.hand) as f32 + unseen;
        let usual = layout.deck.mean * layout.rules.grid_size() as f32 / 2.0;
        let for_sets = cards_of(tally.lacking[0] & tally.lacking[1]);
        let (prospects, kinds) = (features.prospects as u32, layout.kinds as f32);
        let measures: [Input; MEASURES + PROSPECTS] = [
            (0, (strokes - usual) * self.per_unit),
            (1, (unseen - grid.unknown.len() as f32 * layout.deck.mean) * self.per_unit),
            (2, tally.weighted * self.per_unit),
            (3, tally.surplus[0]),
            (4, tally.surplus[1]),
            (5, tally.surplus[2] / 2.0),
            (6, for_sets.map(|card| self.surplus[card.index()]).sum()),
            (prospects, tally.prospects[0] * kinds / 2.0),
            (prospects + 1, tally.prospects[1] * kinds / 8.0),
            (prospects + 2, tally.prospects[2]),
        ];
        inputs.extend_from_slice(&measures);
        strokes
    }
}

impl Neighbours {
    /// `tallies` are those of the other seats' grids.
    pub fn new(position: &BotPosition<'_>, tallies: &[Tally]) -> Neighbours {
        let last = tallies.len() - 1;
        Neighbours {
            offered: loose_cards(&position.others[last], &tallies[last], Card::index).0,
            contested: tallies[last].lacking[1],
            wanted: tallies[0].lacking[1],
        }
    }
}

/// One bit for each card that a grid holds outside its finished lines, once and more than once.
#[inline]
fn loose_cards(grid: &KnownGrid, tally: &Tally, bit: impl Fn(Card) -> usize) -> (u64, u64) {
    let (mut once, mut again) = (0, 0);
    for slot in (grid.slots - grid.unknown - tally.locked).iter() {
        let card = 1 << bit(grid.hand.at(slot));
        again |= once & card;
        once |= card;
    }
    (once, again)
}

/// Visits each card of which a line has some and lacks at most two, with the slots that lack it and
/// the strokes lying in the line.
#[inline(always)]
pub(super) fn shortfalls(
    layout: &Layout,
    grid: &KnownGrid,
    line: &PatternLine,
    mut visit: impl FnMut(Card, Slots, f32),
) {
    let (mut held, mut worth) = (0, (line.slots & grid.unknown).len() as f32 * layout.deck.mean);
    for slot in line.slots.iter() {
        held |= 1 << grid.hand.at(slot).index();
        worth += layout.value(grid.hand.at(slot));
    }
    for card in cards_of(held & layout.all_cards()) {
        let odd = line.slots - holding(&grid.hand, line.slots, card);
        if odd.len() <= 2 {
            visit(card, odd, worth);
        }
    }
}

/// Those of some slots that hold a card, found with no branch that depends on the cards.
#[inline(always)]
fn holding(hand: &Hand, slots: Slots, card: Card) -> Slots {
    let only_if = |slot| [Slots::NONE, Slots::only(slot)][usize::from(hand.at(slot) == card)];
    slots.iter().fold(Slots::NONE, |all, slot| all | only_if(slot))
}
