//! Gradient descent on a network, by Adam.

use super::features::Input;
use super::rows::{Firing, Row, WIDTH, add, dot, gather};
use super::{Network, Setting};
use crate::bots::layout::Layout;
use crate::game::Dice;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.998;

/// A position, and what the network should make of it.
pub(in crate::bots) struct Lesson {
    pub(super) setting: Setting,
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

    /// Adds a lesson to the next step, and gives the network's error on it, in strokes.
    pub fn study(&mut self, lesson: &Lesson) -> f32 {
        let (network, slopes, setting) = (&self.network, &mut self.slopes, &lesson.setting);
        let (rows, head) = (&network.rows, setting.head);
        let own = network.grid_units(&lesson.own);
        let others: Vec<Row> = setting.others.iter().map(|grid| network.grid_units(grid)).collect();
        let blocks = Network::blocks(setting, &others);
        let second =
            gather(network.joined(setting, &blocks), &rows[head.own..], Firing::of(&own).inputs());
        let second = second.map(|unit| unit.max(0.0));
        let weights = gather([0.0; WIDTH], rows, &lesson.readout);
        let error = dot(&second, &weights) - lesson.strokes / lesson.unit;

        let blame = |units: &Row, slope: Row| -> Row {
            std::array::from_fn(|unit| if units[unit] > 0.0 { slope[unit] } else { 0.0 })
        };
        let at_second = blame(&second, weights.map(|weight| weight * error));
        scatter(slopes, &lesson.readout, &second.map(|unit| unit * error));
        scatter(slopes, &setting.table, &at_second);
        let mut back = |first: usize, units: &Row| {
            let (firing, mut slope) = (Firing::of(units), [0.0; WIDTH]);
            scatter(&mut slopes[first..], firing.inputs(), &at_second);
            for &(unit, _) in firing.inputs() {
                slope[unit as usize] = dot(&rows[first + unit as usize], &at_second);
            }
            slope
        };
        let at_own = back(head.own, &own);
        let at_blocks: [Row; 3] =
            std::array::from_fn(|block| back(head.others + block * WIDTH, &blocks[block]));
        scatter(slopes, &lesson.own, &at_own);
        for (place, (inputs, units)) in setting.others.iter().zip(&others).enumerate() {
            let mut slope = [0.0; WIDTH];
            setting
                .shares(place)
                .zip(&at_blocks)
                .for_each(|(share, at)| add(&mut slope, share, at));
            scatter(slopes, inputs, &blame(units, slope));
        }
        error * lesson.unit
    }

    /// Moves the weights against the slopes of the lessons studied since the last step.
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
