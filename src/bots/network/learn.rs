//! Gradient descent on a network, by AdamW.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::revival::Revival;
use super::rows::{Activation, Active, Vector, combine, dot, gather, scatter, transpose};
use super::sample::{Readout, Sample};
use super::{Network, OtherUnits, random_weight};
use crate::game::Dice;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.998;
const WEIGHT_DECAY: f32 = 0.03;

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
    /// The rate rises from 0 over `warm_up` steps.
    pub fn new(
        mut network: Network,
        start: Option<&Network>,
        warm_up: f32,
        dice: &mut Dice,
    ) -> Learner {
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
            warm_up,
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

        network.forward(sample, others, own, second);
        let readout = network.matrix(head.readout..head.end);
        let mut values = Readout::new();
        dispatch!(Level::new(), _ => for row in readout.chunks(width) {
            values.push(dot(second, row));
        });
        let (error, at_readout) = sample.errors(&values);

        revival.note(own, usize::from(Some(head) != network.heads[0]), second);
        scatter(&mut slopes[head.readout * width..], &at_readout[..], second);
        gather(at_second, readout, &at_readout[..]);
        let through = |slope, unit| slope * Activation::slope_at(unit);
        combine(at_second, second, through);
        scatter(&mut slopes[head.table * width..], &context.table[..], at_second);
        scatter(&mut slopes[head.own * width..], Active::of(own), at_second);
        scatter(&mut slopes[head.others * width..], Active::of(&others.blocks), at_second);

        let blocks = (head.own..head.readout).step_by(network.units());
        for (first, slope) in blocks.zip(at_blocks.chunks_mut(width)) {
            gather(slope, &transposed[first * width..], Active { units: second, sizes: at_second });
        }
        let at_block = |block: usize| &at_blocks[block * width..][..width];
        slope.copy_from_slice(at_block(0));
        combine(slope, own, through);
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
            combine(slope, units, through);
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
        let kept = 1.0 - rate * WEIGHT_DECAY;
        let moments = self.means.iter_mut().zip(&mut self.squares);
        for ((weights, slopes), (means, squares)) in
            self.network.rows.iter_mut().zip(&mut self.slopes).zip(moments)
        {
            // The tiny terms keep idle weights' moments from decaying into slow subnormals.
            let slope = f32x16::load_array(simd, slopes.0) + 1e-15;
            let mean = f32x16::load_array(simd, means.0) * MOMENTUM + slope * (1.0 - MOMENTUM);
            let square = f32x16::load_array(simd, squares.0) * MEMORY
                + (slope * slope + 1e-6) * (1.0 - MEMORY);
            weights.0 = *(f32x16::load_array(simd, weights.0) * kept - mean * rate / square.sqrt());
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
