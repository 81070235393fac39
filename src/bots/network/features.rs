//! A network's inputs. Slots and lines that lie alike share their features, so it
//! cannot tell apart two grids that differ only by a symmetry.

use crate::bots::layout::{Layout, cards_of};
use crate::bots::odds::PerCard;
use crate::bots::position::{BotPosition, KnownGrid, TurnStage};
use crate::rules::{Card, Slots, limits};

/// A row of weights, and how much of it to add.
pub(super) type Input = (u32, f32);

/// The strokes that a network counts as 1.
pub(super) fn unit(layout: &Layout) -> f32 {
    (2.5 * layout.deck.variance.sqrt()).max(1.0)
}

/// The numbers that tell how much the next seat wants a card.
pub(super) const WANTS: usize = 5;
const MEASURES: usize = 7;
const TURNS: usize = 16;
const STAGES: usize = 6;
/// A line lacks 0, 1 or 2 cards, and up to as many of those are unknown.
const LINE_STATES: usize = 6;
const SET_STATES: usize = 9;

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
    pub grid_rows: usize,
    pub table_rows: usize,
}

/// How a grid stands with each card, one bit a card.
#[derive(Default)]
struct Wants {
    /// Some line lacks 0, 1 or 2 of it.
    lacking: [u64; 3],
    /// Two or more lines are made of it.
    twice: u64,
    /// The slots of finished lines.
    locked: Slots,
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
            grid_rows: rows,
            table_rows: 2 + STAGES + TURNS + limits::SEATS + size + 1,
        }
    }

    /// Lists a grid's features, and gives a rough count of its strokes.
    pub fn grid(
        &self,
        position: &BotPosition<'_>,
        grid: &KnownGrid,
        inputs: &mut Vec<Input>,
    ) -> f32 {
        let layout = position.layout;
        let (kinds, hand, symbols) = (layout.kinds, &grid.hand, layout.kinds + 3);
        let symbol = |slot| match hand.at(slot) {
            Card::GONE => kinds + 2,
            Card::UNKNOWN => kinds + usize::from(grid.secret.contains(slot)),
            card => card.index(),
        };
        let mut set = |row: usize| inputs.push((row as u32, 1.0));
        set(self.down + grid.down.len());
        if layout.secrets {
            set(self.unknown + grid.unknown.len());
        }
        let state = |lacks: usize, unknown: usize| lacks * (lacks + 1) / 2 + unknown;
        for line in &layout.lines {
            if !line.equal {
                let plus = |&slot: &_| layout.minus >> hand.at(slot).index() & 1 == 0;
                let lacks = line.slots.iter().filter(plus).count();
                if lacks < 2 {
                    set(self.minus_lines + state(lacks, (line.slots & grid.unknown).len()));
                }
            } else if line.len == 2 {
                let mut pair = line.slots.iter().map(symbol);
                let (a, b) = (pair.next().unwrap_or(0), pair.next().unwrap_or(0));
                let first = self.pairs + line.class * symbols * (symbols + 1) / 2;
                set(first + state(a.max(b), a.min(b)));
            }
        }
        let (mut plain, mut weighted) = ([0.0; 3], 0.0);
        let wants = wants(layout, grid, |line, card, lacks, worth| {
            let line = &layout.lines[line];
            if line.len != 2 {
                let first = self.lines + (line.class * kinds + card.index()) * LINE_STATES;
                set(first + state(lacks, (line.slots & grid.unknown).len()));
            }
            let surplus = surplus(position, card);
            plain[lacks] += surplus;
            weighted += if lacks == 1 { surplus * worth } else { 0.0 };
        });
        if let Some(first) = self.slots {
            for slot in layout.rules.slots().iter() {
                let locked = wants.locked.contains(slot);
                let class = if locked { 0 } else { layout.slot_class[slot.index()] + 1 };
                set(first + class * symbols + symbol(slot));
            }
        }
        if let Some(first) = self.sets {
            let (mut once, mut again) = (0, 0);
            for slot in (grid.slots - grid.unknown - wants.locked).iter() {
                again |= once & 1 << hand.at(slot).index();
                once |= 1 << hand.at(slot).index();
            }
            for card in cards_of(wants.lacking[0] | again) {
                let count =
                    |a: u64, b: u64| ((a >> card.index() & 1) + (b >> card.index() & 1)) as usize;
                let lines = count(wants.lacking[0], wants.twice);
                set(first + card.index() * SET_STATES + 3 * lines + count(once, again));
            }
        }
        let unseen = grid.unseen_strokes(&position.flip);
        let strokes = layout.rules.strokes(hand) as f32 + unseen;
        let usual = layout.deck.mean * layout.rules.grid_size() as f32 / 2.0;
        let for_sets = cards_of(wants.lacking[0] & wants.lacking[1]);
        let measures: [f32; MEASURES] = [
            (strokes - usual) / unit(layout),
            (unseen - grid.unknown.len() as f32 * layout.deck.mean) / unit(layout),
            weighted / unit(layout),
            plain[0],
            plain[1],
            plain[2] / 2.0,
            for_sets.map(|card| surplus(position, card)).sum(),
        ];
        inputs.extend((0..).zip(measures).filter(|&(_, size)| size != 0.0));
        strokes
    }

    /// Lists the features of the table as a whole, with rows counted from `first`.
    pub fn table(&self, position: &BotPosition<'_>, out: bool, first: usize) -> Vec<Input> {
        let BotPosition { layout, draw, others, .. } = position;
        let stage = match position.stage {
            _ if out => 0,
            TurnStage::Last(_) => 1,
            TurnStage::Open => 2,
            TurnStage::TeeOff(0) => 3,
            TurnStage::TeeOff(before) => 4 + usize::from(before == others.len()),
        };
        // Only where cards are secret does the time taken say anything that the grids do not.
        let timed = layout.secrets || layout.rules.spec().hole.max_turns <= TURNS as u32;
        let turns = if timed { (position.turns as usize).min(TURNS - 1) } else { 0 };
        let fewest_down = others.iter().map(|grid| grid.down.len()).min().unwrap_or(0);
        let below_mean = |card| (layout.deck.mean - layout.value(card)).max(0.0);
        let low = |card| (draw.of(card) - layout.deck.of(card)) * below_mean(card);
        let scale = 10.0 / unit(layout);
        let inputs = [
            (0, (draw.mean - layout.deck.mean) * scale),
            (1, 2.0 * layout.rules.cards().map(low).sum::<f32>() * scale),
            (2 + stage, 1.0),
            (2 + STAGES + turns, 1.0),
            (2 + STAGES + TURNS + others.len(), 1.0),
            (2 + STAGES + TURNS + limits::SEATS + fewest_down, 1.0),
        ];
        inputs.map(|(row, size)| ((first + row) as u32, size)).into()
    }
}

/// How much likelier a card is to be drawn than from a full deck, from −1 up.
#[inline]
fn surplus(position: &BotPosition<'_>, card: Card) -> f32 {
    (position.draw.of(card) / position.layout.deck.of(card).max(1e-3) - 1.0).min(2.0)
}

/// Visits each line and card of which the line lacks at most two, with the strokes lying in it.
#[inline]
fn wants(
    layout: &Layout,
    grid: &KnownGrid,
    mut visit: impl FnMut(usize, Card, usize, f32),
) -> Wants {
    let mut wants = Wants::default();
    for (index, line) in layout.lines.iter().enumerate().filter(|(_, line)| line.equal) {
        let (mut held, mut worth) =
            (0, (line.slots & grid.unknown).len() as f32 * layout.deck.mean);
        for slot in line.slots.iter() {
            held |= 1 << grid.hand.at(slot).index();
            worth += layout.value(grid.hand.at(slot));
        }
        for card in cards_of(held & layout.all_cards()) {
            let lacks = line.slots.iter().filter(|&slot| grid.hand.at(slot) != card).count();
            if lacks == 0 {
                wants.twice |= wants.lacking[0] & 1 << card.index();
                wants.locked |= line.slots;
            }
            if let Some(lacking) = wants.lacking.get_mut(lacks) {
                *lacking |= 1 << card.index();
                visit(index, card, lacks, worth);
            }
        }
    }
    wants
}

/// How much the next seat wants each card.
pub(super) fn next_wants(position: &BotPosition<'_>) -> [PerCard; WANTS] {
    let (layout, grid) = (position.layout, &position.others[0]);
    let mut table = [[0.0f32; _]; WANTS];
    let wants = wants(layout, grid, |_, card, lacks, worth| {
        if lacks > 0 {
            table[lacks - 1][card.index()] = 1.0;
        }
        if lacks == 1 {
            table[2][card.index()] = table[2][card.index()].max(worth / unit(layout));
        }
    });
    cards_of(wants.lacking[0] & wants.lacking[1]).for_each(|card| table[3][card.index()] = 1.0);
    let loose = (grid.slots - wants.locked).iter().map(|slot| match grid.hand.at(slot) {
        Card::UNKNOWN => position.flip.mean,
        card => layout.value(card),
    });
    let worst = loose.fold(f32::MIN, f32::max);
    for card in layout.rules.cards() {
        table[4][card.index()] = (worst - layout.value(card)).max(0.0) / unit(layout);
    }
    table
}
