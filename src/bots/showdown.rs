//! A hole as all its seats together know it. It is for training and analysis; no bot may use it.

use super::endgame::settle;
use super::layout::Layout;
use super::odds::Odds;
use super::position::KnownGrid;
use crate::game::{Match, Viewer};
use crate::rules::{Card, Counts, Slot};

pub(super) struct Showdown<'a> {
    layout: &'a Layout,
    /// The grid of each seat that is playing, as that seat knows it.
    pub grids: Vec<KnownGrid>,
    out: Option<usize>,
    /// The cards that could be on top of the stock.
    pub stock: Counts,
    /// The cards that could be in a slot that nobody has seen.
    pub undealt: Counts,
}

impl<'a> Showdown<'a> {
    pub fn new(layout: &'a Layout, game: &Match) -> Showdown<'a> {
        let all = game.view(Viewer::AllCards);
        let (mut stock, mut undealt) = (all.unseen(), Counts::NONE);
        if all.stock_pool() == 0 {
            undealt = stock;
        }
        for seat in all.dealt().iter() {
            let hand = all.hand(seat);
            (all.unknown_to_owner(seat) - all.spied(seat))
                .iter()
                .for_each(|slot| undealt[hand.at(slot)] += 1);
        }
        if all.stock_pool() == 0 {
            stock = undealt;
        }
        let grid = |seat| KnownGrid::seen(&game.view(Viewer::Seat(seat)), seat);
        let grids: Vec<KnownGrid> = all.playing().iter().map(grid).collect();
        let out = grids.iter().position(|grid| Some(grid.seat) == all.went_out());
        Showdown { layout, grids, out, stock, undealt }
    }

    /// Each grid's expected strokes if there are no more turns.
    pub fn strokes(&self) -> Vec<f32> {
        settle(self.layout, &self.grids, self.out, &Odds::new(&self.undealt, &self.layout.values))
    }

    /// The same, once a slot of one grid has shown this card.
    pub fn strokes_with(&self, place: usize, slot: Slot, card: Card) -> Vec<f32> {
        let (mut grids, mut undealt) = (self.grids.clone(), self.undealt);
        grids[place] = grids[place].with(slot, card);
        undealt[card] -= 1;
        settle(self.layout, &grids, self.out, &Odds::new(&undealt, &self.layout.values))
    }
}
