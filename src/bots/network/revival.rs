//! Keeping a network's units in use. A ReLU that is never above 0 gets no gradient, and so would
//! stay dead for the rest of the training.

use std::ops::Range;

use super::rows::{LANES, Vector, combine};
use super::table::STAGE_ROWS;
use super::{Network, random_weight};
use crate::game::Dice;

/// The steps between two checks.
const INTERVAL: u32 = 16;
/// A layer is not judged on fewer samples than this.
const FEWEST_SAMPLES: f32 = 1000.0;
/// A unit that is active in less than this share of samples has its bias raised.
const RARE: f32 = 0.05;
/// One that is active in less than this share starts afresh, during the first steps.
const DEAD: f32 = 0.001;
const FIRST_STEPS: u32 = 64;

/// How often each unit of a layer has been active since the last check.
#[derive(Clone)]
struct Activity {
    samples: f32,
    active: Vec<Vector>,
}

pub(super) struct Revival {
    /// For the first layer, and then for each second one.
    layers: [Activity; 3],
    dice: Dice,
}

impl Revival {
    pub fn new(width: usize, dice: Dice) -> Revival {
        let none = |_| Activity { samples: 0.0, active: vec![Vector::default(); width] };
        Revival { layers: std::array::from_fn(none), dice }
    }

    /// Counts one sample's units. `head` is the place of its second layer.
    pub fn note(&mut self, first: &[Vector], head: usize, second: &[Vector]) {
        for (layer, units) in [(0, first), (1 + head, second)] {
            let Activity { samples, active } = &mut self.layers[layer];
            *samples += 1.0;
            combine(active, units, |count, unit| count + f32::from(unit > 0.0));
        }
    }

    /// To be called at each step.
    pub fn revive(&mut self, network: &mut Network, step: u32, rate: f32) {
        for (layer, Activity { samples, active }) in self.layers.iter_mut().enumerate() {
            if !step.is_multiple_of(INTERVAL) || *samples < FEWEST_SAMPLES {
                continue;
            }
            let head = layer.checked_sub(1).and_then(|head| network.heads[head]);
            // Every sample sets just one of a family's rows, so together they act as a bias.
            let (incoming, bias) = match head {
                None => (0..network.grid_rows, network.features.down_rows()),
                Some(head) => (
                    head.table..head.readout,
                    head.table + STAGE_ROWS.start..head.table + STAGE_ROWS.end,
                ),
            };
            for (unit, count) in active.iter().flat_map(|vector| vector.0).enumerate() {
                if count / *samples < DEAD && step <= FIRST_STEPS {
                    network.change(incoming.clone(), unit, |_| random_weight(&mut self.dice));
                    match head {
                        None => network.mute(unit),
                        Some(head) => network.change(head.readout..head.end, unit, |_| 0.0),
                    }
                } else if count / *samples < RARE {
                    network.change(bias.clone(), unit, |weight| weight + INTERVAL as f32 * rate);
                }
            }
            *samples = 0.0;
            active.fill(Vector::default());
        }
    }
}

impl Network {
    /// Changes one unit's weight in each of some rows.
    fn change(&mut self, rows: Range<usize>, unit: usize, mut to: impl FnMut(f32) -> f32) {
        for row in rows {
            let weight = &mut self.rows[row * self.width + unit / LANES].0[unit % LANES];
            *weight = to(*weight);
        }
    }

    /// Clears the weights out of a unit of the first layer.
    fn mute(&mut self, unit: usize) {
        for head in self.heads.into_iter().flatten() {
            for block in (head.own..head.readout).step_by(self.units()) {
                self.rows[(block + unit) * self.width..][..self.width].fill(Vector::default());
            }
        }
    }
}
