//! A network's inputs for the table as a whole, with rows counted from the first of them, and for
//! the card left on the pile.

use std::ops::Range;

use super::features::{Tally, shortfalls, unit};
use super::rows::Input;
use crate::bots::layout::{Layout, cards_of};
use crate::bots::odds::PerCard;
use crate::bots::position::{BotPosition, TurnStage};
use crate::rules::{Card, limits};

/// The numbers that tell how much the next seat wants a card.
pub(super) const WANTS: usize = 5;
const STAGES: usize = 6;
const TURNS: usize = 16;
/// The rows for the stage of the hole.
pub(super) const STAGE_ROWS: Range<usize> = 2..2 + STAGES;
/// The leads that have a row, a quarter of a unit apart. Those between are a mix of two.
const LEADS: usize = 17;

/// The rows that weights of format 1 have.
pub(super) fn format_1_rows(layout: &Layout) -> usize {
    2 + STAGES + TURNS + limits::SEATS + layout.rules.grid_size() + 1
}

pub(super) fn table_rows(layout: &Layout) -> usize {
    format_1_rows(layout) + LEADS + layout.kinds * (1 + usize::from(layout.secrets))
}

/// The inputs for a rough count of the seat's lead. Whether to go out turns on it sharply.
#[inline]
pub(super) fn lead_inputs(layout: &Layout, units: f32) -> [Input; 2] {
    let last = (LEADS - 1) as f32;
    let place = (4.0 * units + last / 2.0).clamp(0.0, last - 0.001);
    let (row, share) = (format_1_rows(layout) as u32 + place as u32, place - place as u32 as f32);
    [(row, 1.0 - share), (row + 1, share)]
}

/// The inputs that do not depend on the seat's own grid. `surplus` is that of each card.
pub(super) fn table(position: &BotPosition<'_>, surplus: &PerCard, out: bool) -> Vec<Input> {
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
        (STAGE_ROWS.start + stage, 1.0),
        (2 + STAGES + turns, 1.0),
        (2 + STAGES + TURNS + others.len(), 1.0),
        (2 + STAGES + TURNS + limits::SEATS + fewest_down, 1.0),
    ];
    let first = format_1_rows(layout) + LEADS;
    let counts = (first..).zip(surplus[..layout.kinds].iter().copied());
    // What the seat before threw away tells something of the cards that it keeps.
    let thrown = (layout.secrets && position.top.is_real())
        .then(|| (first + layout.kinds + position.top.index(), 1.0));
    inputs.into_iter().chain(counts).chain(thrown).map(|(row, size)| (row as u32, size)).collect()
}

/// How much the next seat wants each card. `tally` is that of its grid.
pub(super) fn next_wants(position: &BotPosition<'_>, tally: &Tally) -> [PerCard; WANTS] {
    let (layout, grid) = (position.layout, &position.others[0]);
    let (mut table, unit) = ([[0.0f32; _]; WANTS], unit(layout));
    for (row, cards) in
        [(0, tally.lacking[1]), (1, tally.lacking[2]), (3, tally.lacking[0] & tally.lacking[1])]
    {
        cards_of(cards).for_each(|card| table[row][card.index()] = 1.0);
    }
    for line in layout.lines.iter().filter(|line| line.equal) {
        shortfalls(layout, grid, line, |card, odd, worth| {
            if odd.len() == 1 {
                table[2][card.index()] = table[2][card.index()].max(worth / unit);
            }
        });
    }
    let loose = (grid.slots - tally.locked).iter().map(|slot| match grid.hand.at(slot) {
        Card::UNKNOWN => position.flip.mean,
        card => layout.value(card),
    });
    let worst = loose.fold(f32::MIN, f32::max);
    for card in layout.rules.cards() {
        table[4][card.index()] = (worst - layout.value(card)).max(0.0) / unit;
    }
    table
}
