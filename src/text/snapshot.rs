//! The part of a view that a table shows.

use crate::game::{Phase, View};
use crate::rules::{Card, Seat, Slots};

/// A copy of what one viewer can see on the table. Unlike a [`View`], it needs no match behind it,
/// so a client can build one from what a server sent.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TableSnapshot {
    pub phase: Phase,
    /// 0 before the first deal.
    pub hole: u32,
    pub playoff: bool,
    pub dealer: Option<Seat>,
    pub turn: Option<Seat>,
    pub went_out: Option<Seat>,
    /// The step that has been reached of the power of the pile's top card.
    pub power_step: Option<usize>,
    pub stock_size: usize,
    /// The last card is on top.
    pub pile: Vec<Card>,
    /// The drawn card, if the viewer may see it.
    pub held: Option<Card>,
    /// One for each seat.
    pub grids: Vec<GridSnapshot>,
}

/// One seat in a [`TableSnapshot`].
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct GridSnapshot {
    pub seat: Seat,
    /// With [`Card::UNKNOWN`] and [`Card::GONE`]; empty if the seat was not dealt this hole.
    pub cards: Vec<Card>,
    pub face_down: Slots,
    /// For the swap or the exchange that is under way.
    pub chosen: Slots,
    pub total: i32,
    /// The seat has left the match.
    pub left: bool,
}

impl TableSnapshot {
    /// Takes out every face-down card, which a real table leaves to memory.
    pub fn forget(&mut self) {
        for grid in &mut self.grids {
            grid.face_down.iter().for_each(|slot| grid.cards[slot.index()] = Card::UNKNOWN);
        }
    }
}

impl From<&View<'_>> for TableSnapshot {
    fn from(view: &View<'_>) -> TableSnapshot {
        let grid = |seat| {
            let dealt = view.dealt().contains(seat);
            GridSnapshot {
                seat,
                cards: if dealt { view.hand(seat).to_vec() } else { Vec::new() },
                face_down: if dealt { view.face_down(seat) } else { Slots::NONE },
                chosen: view.chosen(seat),
                total: view.total(seat),
                left: !view.present().contains(seat),
            }
        };
        TableSnapshot {
            phase: view.phase(),
            hole: view.hole(),
            playoff: view.is_playoff(),
            dealer: view.dealer(),
            turn: view.turn(),
            went_out: view.went_out(),
            power_step: view.power().map(|(_, step)| step),
            stock_size: view.stock_size(),
            pile: view.pile().into(),
            held: view.held(),
            grids: view.seats().iter().map(grid).collect(),
        }
    }
}
