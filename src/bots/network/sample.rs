//! What a network learns from, and its error there.
//!
//! A turn leaves one card on the pile, but the next seat's lookahead tells what any other would have
//! been worth. So one sample trains the readout for every card: on its error for the card that was
//! left, and on how each other card's error differs from that.

use arrayvec::ArrayVec;

use super::Context;
use super::rows::Input;
use super::table::WANTS;
use crate::rules::limits;

/// How much the errors for the cards that were not left on the pile count, in all.
const OTHER_CARDS: f32 = 0.3;

/// Something for each row of a readout.
pub(super) type Readout<T> = ArrayVec<T, { 1 + WANTS + limits::KINDS }>;

/// A training sample: a position, and the network's target for it.
pub(in crate::bots) struct Sample {
    pub(super) context: Context,
    pub(super) own: Vec<Input>,
    /// One for each card; none where the pile no longer matters.
    pub(super) discards: Vec<Discard>,
    /// The card that was left on the pile.
    pub(super) top: Option<usize>,
    pub(super) unit: f32,
    /// The strokes that the network should add.
    pub strokes: f32,
}

/// A card that might have been left on the pile.
pub(super) struct Discard {
    pub wants: [f32; WANTS],
    /// How much it counts in the error.
    pub chance: f32,
    /// By how much the target would then have been higher.
    pub strokes: f32,
}

impl Sample {
    /// Gives it a target for every other card on the pile too, from a lead for each card. Only
    /// their differences matter.
    pub fn set_leads(&mut self, lead: impl Fn(usize) -> f32) {
        let Some(top) = self.top else { return };
        for (card, discard) in self.discards.iter_mut().enumerate() {
            discard.strokes = lead(card) - lead(top);
        }
    }

    /// The network's error, and its slope at each row of the readout, given that row's value.
    pub(super) fn errors(&self, values: &[f32]) -> (f32, Readout<Input>) {
        let Some(top) = self.top else {
            let error = values[0] - self.strokes / self.unit;
            return (error, ArrayVec::from_iter([(0, error)]));
        };
        let miss = |card: usize| {
            let Discard { wants, strokes, .. } = &self.discards[card];
            let wanted: f32 = wants.iter().zip(&values[1..]).map(|(by, value)| by * value).sum();
            values[0] + wanted + values[1 + WANTS + card] - (self.strokes + strokes) / self.unit
        };
        let error = miss(top);
        let mut slopes: Readout<Input> = (0..values.len() as u32).map(|row| (row, 0.0)).collect();
        let mut add = |card: usize, slope: f32| {
            let wants = self.discards[card].wants;
            slopes[1..].iter_mut().zip(wants).for_each(|((_, sum), by)| *sum += by * slope);
            slopes[1 + WANTS + card].1 += slope;
        };
        let mut at_top = error;
        for (card, discard) in self.discards.iter().enumerate() {
            let slope = OTHER_CARDS * discard.chance * (miss(card) - error);
            add(card, slope);
            at_top -= slope;
        }
        add(top, at_top);
        slopes[0].1 = error;
        (error, slopes)
    }
}
