//! Gradient descent on a network, by Adam.

use super::features::Input;
use super::rows::{ActiveUnits, Row, WIDTH, add, dot, gather};
use super::{ContextInputs, Network};
use crate::bots::layout::Layout;
use crate::game::Dice;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.998;

/// A training sample: a position, and the network's target for it.
pub(in crate::bots) struct Sample {
    pub(super) context: ContextInputs,
    pub(super) own: Vec<Input>,
    pub(super) readout: Vec<Input>,
    pub(super) unit: f32,
    /// The strokes that the network should add.
    pub strokes: f32,
}

pub(in crate::bots) struct Learner {
    pub network: Network,
    slopes: Vec<Row>,
    means: Vec<Row>,
    squares: Vec<Row>,
    /// The share of `squares` that is still its starting 0.
    unwarmed: f32,
}

impl Learner {
    pub fn new(layout: &Layout, dice: &mut Dice) -> Learner {
        let mut network = Network::blank(layout);
        let zeros = network.rows.clone();
        network.weights_mut().fill_with(|| 0.3 * (dice.unit() as f32 - 0.5));
        for head in network.heads {
            network.rows[head.table..head.own].fill([0.0; WIDTH]);
            let readout = &mut network.rows[head.readout..][..1 + super::WANTS + layout.kinds];
            readout[1..].fill([0.0; WIDTH]);
        }
        Learner {
            network,
            slopes: zeros.clone(),
            means: zeros.clone(),
            squares: zeros,
            unwarmed: 1.0,
        }
    }

    /// Adds a sample to the next step, and gives the network's error on it, in strokes.
    pub fn add_sample(&mut self, sample: &Sample) -> f32 {
        let (network, slopes, context) = (&self.network, &mut self.slopes, &sample.context);
        let (rows, head) = (&network.rows, context.head);
        let own = network.grid_units(&sample.own);
        let others: Vec<Row> = context.others.iter().map(|grid| network.grid_units(grid)).collect();
        let blocks = Network::blocks(context, &others);
        let second = gather(
            network.joined(context, &blocks),
            &rows[head.own..],
            ActiveUnits::of(&own).inputs(),
        );
        let second = second.map(|unit| unit.max(0.0));
        let weights = gather([0.0; WIDTH], rows, &sample.readout);
        let error = dot(&second, &weights) - sample.strokes / sample.unit;

        let blame = |units: &Row, slope: Row| -> Row {
            std::array::from_fn(|unit| if units[unit] > 0.0 { slope[unit] } else { 0.0 })
        };
        let at_second = blame(&second, weights.map(|weight| weight * error));
        scatter(slopes, &sample.readout, &second.map(|unit| unit * error));
        scatter(slopes, &context.table, &at_second);
        let mut back = |first: usize, units: &Row| {
            let (active, mut slope) = (ActiveUnits::of(units), [0.0; WIDTH]);
            scatter(&mut slopes[first..], active.inputs(), &at_second);
            for &(unit, _) in active.inputs() {
                slope[unit as usize] = dot(&rows[first + unit as usize], &at_second);
            }
            slope
        };
        let at_own = back(head.own, &own);
        let at_blocks: [Row; 3] =
            std::array::from_fn(|block| back(head.others + block * WIDTH, &blocks[block]));
        scatter(slopes, &sample.own, &at_own);
        for (place, (inputs, units)) in context.others.iter().zip(&others).enumerate() {
            let mut slope = [0.0; WIDTH];
            context
                .shares(place)
                .zip(&at_blocks)
                .for_each(|(share, at)| add(&mut slope, share, at));
            scatter(slopes, inputs, &blame(units, slope));
        }
        error * sample.unit
    }

    /// Moves the weights against the gradients of the samples added since the last step.
    pub fn step(&mut self, rate: f32) {
        self.unwarmed = (self.unwarmed * MEMORY).max(1e-9);
        let rate = rate * (1.0 - self.unwarmed).sqrt();
        let moments = self.means.iter_mut().zip(&mut self.squares);
        for ((row, slopes), (means, squares)) in
            self.network.rows.iter_mut().zip(&mut self.slopes).zip(moments)
        {
            for unit in 0..WIDTH {
                // The tiny terms keep idle weights' moments from decaying into slow subnormals.
                let slope = slopes[unit] + 1e-15;
                means[unit] = MOMENTUM * means[unit] + (1.0 - MOMENTUM) * slope;
                squares[unit] = MEMORY * squares[unit] + (1.0 - MEMORY) * (slope * slope + 1e-6);
                row[unit] -= rate * means[unit] / squares[unit].sqrt();
            }
            *slopes = [0.0; WIDTH];
        }
    }
}

#[inline]
fn scatter(slopes: &mut [Row], inputs: &[Input], slope: &Row) {
    for &(row, size) in inputs {
        add(&mut slopes[row as usize], size, slope);
    }
}
