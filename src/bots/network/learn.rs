//! Gradient descent on a network, by Adam.

use arrayvec::ArrayVec;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::features::WANTS;
use super::revival::Revival;
use super::rows::{Active, Input, Vector, combine, gather, read_out, relu, scatter, transpose};
use super::{Context, Network, OtherUnits, random_weight};
use crate::game::Dice;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.998;
/// The steps over which the rate rises from 0, so that the first ones do not wreck trained weights.
const WARM_UP: f32 = 100.0;

/// A training sample: a position, and the network's target for it.
pub(in crate::bots) struct Sample {
    pub(super) context: Context,
    pub(super) own: Vec<Input>,
    pub(super) readout: ArrayVec<Input, { WANTS + 2 }>,
    pub(super) unit: f32,
    /// The strokes that the network should add.
    pub strokes: f32,
}

pub(in crate::bots) struct Learner {
    pub network: Network,
    /// As the network's rows, but with each block of a second layer transposed.
    transposed: Vec<Vector>,
    slopes: Vec<Vector>,
    means: Vec<Vector>,
    squares: Vec<Vector>,
    /// The share of `squares` that is still its starting 0.
    unwarmed: f32,
    others: OtherUnits,
    revival: Revival,
    steps: u32,
    warm_up: f32,
    buffer: Vec<Vector>,
}

impl Learner {
    /// Starts a blank network from random weights, or else from the values of `start`.
    pub fn new(mut network: Network, start: Option<&Network>, dice: &mut Dice) -> Learner {
        let (zeros, width) = (network.rows.clone(), network.width);
        for vector in &mut network.rows {
            vector.0.fill_with(|| random_weight(dice));
        }
        for head in network.heads.into_iter().flatten() {
            network.rows[head.table * width..head.own * width].fill(Vector::default());
            network.rows[(head.readout + 1) * width..head.end * width].fill(Vector::default());
        }
        start.inspect(|start| network.copy_from(start));
        let mut learner = Learner {
            network,
            transposed: zeros.clone(),
            slopes: zeros.clone(),
            means: zeros.clone(),
            squares: zeros,
            unwarmed: 1.0,
            others: OtherUnits::default(),
            revival: Revival::new(width, Dice::new(dice.bits())),
            steps: 0,
            warm_up: if start.is_some() { WARM_UP } else { 1.0 },
            buffer: Vec::new(),
        };
        learner.transpose();
        learner
    }

    /// Adds a sample to the next step, and gives the network's error on it, in strokes.
    pub fn add_sample(&mut self, sample: &Sample) -> f32 {
        let Learner { network, transposed, slopes, others, buffer, revival, .. } = self;
        let (context, width) = (&sample.context, network.width);
        let head = network.head(context);
        buffer.clear();
        buffer.resize((5 + super::BLOCKS) * width, Vector::default());
        let (own, rest) = buffer.split_at_mut(width);
        let (second, rest) = rest.split_at_mut(width);
        let (at_second, rest) = rest.split_at_mut(width);
        let (slope, at_blocks) = rest.split_at_mut(width);

        network.join(context, others, second);
        gather(own, &network.rows, &sample.own[..]);
        gather(second, network.matrix(head.own..head.others), Active::of(own));
        gather(at_second, network.matrix(head.readout..head.end), &sample.readout[..]);
        let error = read_out(second, at_second) - sample.strokes / sample.unit;

        revival.note(own, usize::from(Some(head) != network.heads[0]), second);
        combine(slope, second, |_, unit| relu(unit) * error);
        scatter(&mut slopes[head.readout * width..], &sample.readout[..], slope);
        combine(at_second, second, |weight, unit| if unit > 0.0 { weight * error } else { 0.0 });
        scatter(&mut slopes[head.table * width..], &context.table[..], at_second);
        scatter(&mut slopes[head.own * width..], Active::of(own), at_second);
        scatter(&mut slopes[head.others * width..], Active::of(&others.blocks), at_second);

        let blocks = (head.own..head.readout).step_by(network.units());
        for (first, slope) in blocks.zip(at_blocks.chunks_mut(width)) {
            gather(slope, &transposed[first * width..], Active { units: second, sizes: at_second });
        }
        let if_active = |slope, unit| if unit > 0.0 { slope } else { 0.0 };
        let at_block = |block: usize| &at_blocks[block * width..][..width];
        slope.copy_from_slice(at_block(0));
        combine(slope, own, if_active);
        scatter(slopes, &sample.own[..], slope);
        for (place, (inputs, units)) in context.grids().zip(others.grids.chunks(width)).enumerate()
        {
            slope.fill(Vector::default());
            if let Some(maximum) = others.blocks.get(3 * width..) {
                let share = 1.0 / context.ends.len() as f32;
                slope.copy_from_slice(maximum);
                combine(slope, units, |most, unit| f32::from(unit == most));
                combine(slope, at_block(4), |is_most, slope| is_most * slope);
                combine(slope, at_block(3), |sum, slope| sum + share * slope);
            }
            for (block, read) in [(1, 0), (2, context.nearest)] {
                if place == read {
                    combine(slope, at_block(block), |sum, slope| sum + slope);
                }
            }
            combine(slope, units, if_active);
            scatter(slopes, inputs, slope);
        }
        error * sample.unit
    }

    /// Moves the weights against the gradients of the samples added since the last step.
    pub fn step(&mut self, rate: f32) {
        self.unwarmed = (self.unwarmed * MEMORY).max(1e-9);
        self.steps += 1;
        self.revival.revive(&mut self.network, self.steps, rate);
        let rate =
            rate * (self.steps as f32 / self.warm_up).min(1.0) * (1.0 - self.unwarmed).sqrt();
        dispatch!(Level::new(), simd => self.step_with(simd, rate));
        self.transpose();
    }

    #[inline(always)]
    fn step_with<S: Simd>(&mut self, simd: S, rate: f32) {
        let moments = self.means.iter_mut().zip(&mut self.squares);
        for ((weights, slopes), (means, squares)) in
            self.network.rows.iter_mut().zip(&mut self.slopes).zip(moments)
        {
            // The tiny terms keep idle weights' moments from decaying into slow subnormals.
            let slope = f32x16::load_array(simd, slopes.0) + 1e-15;
            let mean = f32x16::load_array(simd, means.0) * MOMENTUM + slope * (1.0 - MOMENTUM);
            let square = f32x16::load_array(simd, squares.0) * MEMORY
                + (slope * slope + 1e-6) * (1.0 - MEMORY);
            weights.0 = *(f32x16::load_array(simd, weights.0) - mean * rate / square.sqrt());
            (slopes.0, means.0, squares.0) = ([0.0; _], *mean, *square);
        }
    }

    fn transpose(&mut self) {
        let (network, units) = (&self.network, self.network.units());
        for head in network.heads.into_iter().flatten() {
            for first in (head.own..head.readout).step_by(units) {
                let to = &mut self.transposed[first * network.width..][..units * network.width];
                transpose(to, network.matrix(first..first + units), network.width);
            }
        }
    }
}
