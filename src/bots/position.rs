//! A hole as one seat knows it, in a form that is cheap to change and evaluate.

use arrayvec::ArrayVec;

use super::layout::{Layout, cards_of};
use super::odds::Odds;
use crate::game::{Event, Legal, Phase, View};
use crate::rules::{Card, Counts, Hand, Seat, Slot, Slots, limits};

/// One seat's cards, as the thinking seat knows them.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnownGrid {
    pub seat: Seat,
    pub hand: Hand,
    pub slots: Slots,
    pub down: Slots,
    pub unknown: Slots,
    /// The unknown cards that their own seat knows.
    pub secret: Slots,
    /// How far below the mean a secret card is likely to be, since its seat chose to keep it.
    pub secret_discount: f32,
    /// It has a turn to come, even though the hole is closing.
    pub has_turn: bool,
}

impl KnownGrid {
    pub fn seen(view: &View<'_>, seat: Seat) -> KnownGrid {
        let unknown = view.unknown(seat);
        let uncapped = view.turns(seat) < view.rules().spec().hole.max_turns;
        KnownGrid {
            seat,
            hand: view.hand(seat),
            slots: view.slots(seat),
            down: view.face_down(seat),
            unknown,
            secret: unknown - view.unknown_to_owner(seat),
            secret_discount: 0.0,
            has_turn: view.went_out().map_or(uncapped, |_| view.last_turns().contains(seat)),
        }
    }

    /// The same grid with a card known to lie in a slot.
    #[inline]
    pub fn with(&self, slot: Slot, card: Card) -> KnownGrid {
        let only = Slots::only(slot);
        let hand = self.hand.with(slot, card);
        KnownGrid { hand, unknown: self.unknown - only, secret: self.secret - only, ..*self }
    }

    /// What the unknown cards are likely to count, patterns aside.
    #[inline]
    pub fn unseen_strokes(&self, odds: &Odds) -> f32 {
        self.unknown.len() as f32 * odds.mean - self.secret.len() as f32 * self.secret_discount
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TurnStage {
    /// With the number of seats that are likely to take a turn before this one.
    TeeOff(usize),
    Open,
    /// This seat's last turn: another went out, or else the hole is at its cap.
    Last(Option<Seat>),
}

/// What a turn does to the seat's own grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GridChange {
    Nothing,
    Knock,
    Lay(Slot, Card),
    Reveal(Slot, Card),
}

impl GridChange {
    /// The change that an event ends a turn with, and the card that it puts on the pile.
    pub fn of(event: &Event) -> Option<(GridChange, Option<Card>)> {
        Some(match *event {
            Event::Looked { slot, card, .. } | Event::Flipped { slot, card, .. } => {
                (GridChange::Reveal(slot, card), None)
            }
            Event::Took { slot, card, replaced, .. }
            | Event::Swapped { slot, card, replaced, .. } => {
                (GridChange::Lay(slot, card), Some(replaced))
            }
            Event::Discarded { card, flipped, .. } => (
                flipped.map_or(GridChange::Nothing, |(slot, up)| GridChange::Reveal(slot, up)),
                Some(card),
            ),
            Event::Knocked { .. } => (GridChange::Knock, None),
            _ => return None,
        })
    }
}

/// The seat's own grid after its turn.
pub(super) struct AfterTurn {
    pub grid: KnownGrid,
    /// It has just gone out.
    pub out: bool,
    /// It has no more turns in this hole.
    pub closing: bool,
    /// The card that left the grid, and so tops the pile.
    pub cleared: Option<Card>,
}

#[derive(Clone)]
pub(super) struct BotPosition<'a> {
    pub layout: &'a Layout,
    pub own: KnownGrid,
    /// In the order of their turns; never empty.
    pub others: ArrayVec<KnownGrid, { limits::SEATS }>,
    pub top: Card,
    pub stage: TurnStage,
    /// The turns that this seat has finished.
    pub turns: u32,
    /// The odds of the stock's next card.
    pub draw: Odds,
    /// The odds of a card that has lain face down since the deal.
    pub flip: Odds,
}

impl<'a> BotPosition<'a> {
    /// The position of a seat that is playing a hole with at least one other.
    pub fn new(layout: &'a Layout, view: &View<'_>, seat: Seat) -> BotPosition<'a> {
        let odds = |counts: &Counts| match counts.total() {
            0 => layout.deck.clone(),
            _ => Odds::new(counts, &layout.values),
        };
        let flip = odds(&view.pool(0));
        let (top, under) = view.pile().split_last().unwrap_or((&Card::UNKNOWN, &[]));
        let draw = match (view.stock_size(), view.stock_pool()) {
            (0, _) => odds(&under.iter().copied().collect()),
            (_, 0) => flip.clone(),
            (_, pool) => odds(&view.pool(pool)),
        };
        let (playing, turns) = (view.playing(), view.turns(seat));
        let lefts = std::iter::successors(Some(seat), |&seat| Some(playing.left_of(seat)));
        let mut others: ArrayVec<KnownGrid, _> =
            lefts.take(playing.len()).skip(1).map(|other| KnownGrid::seen(view, other)).collect();
        if layout.secrets {
            let share = 1.6 / layout.rules.grid_size() as f32;
            let kept =
                (0..turns.min(30)).fold(flip.mean, |now, _| improved(layout, &draw, now, share));
            others.iter_mut().for_each(|other| other.secret_discount = flip.mean - kept);
        }
        let capped = turns + 1 >= layout.rules.spec().hole.max_turns;
        let stage = if view.phase() == Phase::TeeOff {
            let dealer = others.iter().position(|other| Some(other.seat) == view.dealer());
            TurnStage::TeeOff(others.len() - dealer.map_or(0, |place| place + 1))
        } else if view.went_out().is_some() || capped {
            TurnStage::Last(view.went_out())
        } else {
            TurnStage::Open
        };
        let own = KnownGrid::seen(view, seat);
        BotPosition { layout, own, others, top: *top, stage, turns, draw, flip }
    }

    /// The moves that would begin a turn here.
    pub fn turn_moves(&self) -> Legal {
        let spec = self.layout.rules.spec();
        Legal::beginning(spec, self.swappable(), self.own.down, self.may_go_out())
    }

    /// The moves that would follow a draw.
    pub fn holding_moves(&self) -> Legal {
        Legal::holding(self.layout.rules.spec(), self.swappable(), self.own.down)
    }

    fn swappable(&self) -> Slots {
        if self.layout.rules.spec().turn.lock_face_up { self.own.down } else { self.own.slots }
    }

    fn may_go_out(&self) -> bool {
        matches!(self.stage, TurnStage::Open | TurnStage::Last(None))
    }

    #[inline]
    pub fn after(&self, change: GridChange) -> AfterTurn {
        let (rules, mut grid, mut cleared) = (&self.layout.rules, self.own, None);
        let spec = rules.spec();
        let teeing = matches!(self.stage, TurnStage::TeeOff(_));
        if let GridChange::Lay(slot, card) | GridChange::Reveal(slot, card) = change {
            grid = grid.with(slot, card);
            let face_down = match change {
                GridChange::Lay(..) => spec.turn.swap_face_down,
                _ => teeing && spec.tee_off.private,
            };
            grid.down -= Slots::only(slot);
            if face_down {
                grid.down |= Slots::only(slot);
            }
            while let Some((slots, card)) = rules.removable(&grid.hand, grid.slots - grid.down) {
                grid = slots.iter().fold(grid, |grid, slot| grid.with(slot, Card::GONE));
                grid.slots -= slots;
                cleared = Some(card);
            }
        }
        let all_up = spec.hole.all_face_up && grid.down.is_empty();
        let out = self.may_go_out() && (all_up || change == GridChange::Knock);
        AfterTurn { grid, out, closing: out || matches!(self.stage, TurnStage::Last(_)), cleared }
    }
}

/// What a slot that counts `now` is likely to count after a turn in which it gets this share of
/// the chance to keep a drawn card.
pub(super) fn improved(layout: &Layout, draw: &Odds, now: f32, share: f32) -> f32 {
    let gain = |card| draw.of(card) * (now - layout.value(card)).max(0.0);
    now - share.min(1.0) * cards_of(draw.possible).map(gain).sum::<f32>()
}
