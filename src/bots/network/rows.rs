//! The arithmetic of a network, in the widest vectors that the processor has. Each lane is a sum of
//! its own, in a fixed order and with no fused multiply-add, so every machine gets the same bits.
//!
//! A row is the weights from one input to a layer. A matrix is its rows, one after another.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

pub(super) const LANES: usize = 16;
/// How many vectors are summed together, so that no addition waits for the one before.
const GROUP: usize = 4;
/// An unoptimised build makes several calls for each vector instruction, and is much faster with
/// none. The bits are the same.
const VECTORISED: bool = !cfg!(debug_assertions);

/// Part of a row, or of a layer's units. It fills one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub(super) struct Vector(pub [f32; LANES]);

/// A row's index, and how much of it to add.
pub(super) type Input = (u32, f32);

/// A sparse vector.
pub(super) trait Inputs: Copy {
    /// Visits each index that is set with its size, in a fixed order.
    fn each<S: Simd>(self, simd: S, visit: impl FnMut(usize, f32));
}

impl Inputs for &[Input] {
    #[inline(always)]
    fn each<S: Simd>(self, _: S, mut visit: impl FnMut(usize, f32)) {
        for &(row, size) in self {
            visit(row as usize, size);
        }
    }
}

/// A size for each of a layer's units that is above 0.
#[derive(Clone, Copy)]
pub(super) struct Active<'a> {
    pub units: &'a [Vector],
    pub sizes: &'a [Vector],
}

impl Active<'_> {
    /// The units as their own sizes.
    pub fn of(units: &[Vector]) -> Active<'_> {
        Active { units, sizes: units }
    }
}

impl Inputs for Active<'_> {
    #[inline(always)]
    fn each<S: Simd>(self, simd: S, mut visit: impl FnMut(usize, f32)) {
        let (units, sizes) = (self.units.as_chunks::<GROUP>().0, self.sizes.as_chunks::<GROUP>().0);
        for (group, (units, sizes)) in units.iter().zip(sizes).enumerate() {
            let mut bits = 0;
            for (place, units) in units.iter().enumerate() {
                bits |= load(simd, units).simd_gt(0.0).to_bitmask() << (place * LANES);
            }
            while bits != 0 {
                let unit = bits.trailing_zeros() as usize;
                visit(group * GROUP * LANES + unit, sizes[unit / LANES].0[unit % LANES]);
                bits &= bits - 1;
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, vector: &Vector) -> f32x16<S> {
    f32x16::load_array_ref(simd, &vector.0)
}

/// Adds each input's row, times its size. A row is as long as `sum`.
pub(super) fn gather(sum: &mut [Vector], matrix: &[Vector], inputs: impl Inputs) {
    dispatch!(Level::new(), simd => gather_with(simd, sum, None, matrix, inputs));
}

/// The same within a `dispatch!`. The sum begins as `start`, if that is given.
#[inline(always)]
pub(super) fn gather_with<S: Simd>(
    simd: S,
    sum: &mut [Vector],
    start: Option<&[Vector]>,
    matrix: &[Vector],
    inputs: impl Inputs,
) {
    if VECTORISED {
        return gather_vectors(simd, sum, start, matrix, inputs);
    }
    start.inspect(|start| sum.copy_from_slice(start));
    inputs.each(simd, |row, size| add_lanes(sum, &matrix[row * sum.len()..], size));
}

/// Adds the start of `rows`, times `size`, one lane at a time.
fn add_lanes(sum: &mut [Vector], rows: &[Vector], size: f32) {
    let mut place = 0;
    while place < sum.len() {
        let (sum, row) = (&mut sum[place].0, &rows[place].0);
        macro_rules! unrolled {
            ($($lane:literal)*) => { $(sum[$lane] += row[$lane] * size;)* };
        }
        unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        place += 1;
    }
}

#[inline(always)]
fn gather_vectors<S: Simd>(
    simd: S,
    sum: &mut [Vector],
    start: Option<&[Vector]>,
    matrix: &[Vector],
    inputs: impl Inputs,
) {
    let width = sum.len();
    for first in (0..width / GROUP).map(|group| group * GROUP) {
        let from = &start.unwrap_or(sum)[first..first + GROUP];
        let mut sums = [
            load(simd, &from[0]),
            load(simd, &from[1]),
            load(simd, &from[2]),
            load(simd, &from[3]),
        ];
        inputs.each(
            simd,
            #[inline(always)]
            |row, size| {
                let start = row * width + first;
                let (row, size) = (&matrix[start..start + GROUP], f32x16::splat(simd, size));
                sums[0] += load(simd, &row[0]) * size;
                sums[1] += load(simd, &row[1]) * size;
                sums[2] += load(simd, &row[2]) * size;
                sums[3] += load(simd, &row[3]) * size;
            },
        );
        let to = &mut sum[first..first + GROUP];
        [to[0].0, to[1].0, to[2].0, to[3].0] = [*sums[0], *sums[1], *sums[2], *sums[3]];
    }
    for place in width / GROUP * GROUP..width {
        let mut total = load(simd, &start.unwrap_or(sum)[place]);
        inputs.each(
            simd,
            #[inline(always)]
            |row, size| total += load(simd, &matrix[row * width + place]) * size,
        );
        sum[place].0 = *total;
    }
}

/// Adds `slope`, times each input's size, to that input's row. It is a whole number of groups.
pub(super) fn scatter(matrix: &mut [Vector], inputs: impl Inputs, slope: &[Vector]) {
    let width = slope.len();
    dispatch!(Level::new(), simd => if VECTORISED {
        scatter_vectors(simd, matrix, inputs, slope);
    } else {
        inputs.each(simd, |row, size| add_lanes(&mut matrix[row * width..][..width], slope, size));
    });
}

#[inline(always)]
fn scatter_vectors<S: Simd>(simd: S, matrix: &mut [Vector], inputs: impl Inputs, slope: &[Vector]) {
    for (group, [a, b, c, d]) in slope.as_chunks::<GROUP>().0.iter().enumerate() {
        let slopes = [load(simd, a), load(simd, b), load(simd, c), load(simd, d)];
        inputs.each(
            simd,
            #[inline(always)]
            |row, size| {
                let start = row * slope.len() + group * GROUP;
                let (row, size) = (&mut matrix[start..start + GROUP], f32x16::splat(simd, size));
                row[0].0 = *(load(simd, &row[0]) + slopes[0] * size);
                row[1].0 = *(load(simd, &row[1]) + slopes[1] * size);
                row[2].0 = *(load(simd, &row[2]) + slopes[2] * size);
                row[3].0 = *(load(simd, &row[3]) + slopes[3] * size);
            },
        );
    }
}

/// Sets each number to a function of it and of the other's number in the same place.
pub(super) fn combine(to: &mut [Vector], other: &[Vector], with: impl Fn(f32, f32) -> f32) {
    dispatch!(Level::new(), _ => {
        for (to, other) in to.iter_mut().zip(other) {
            let mut lanes = to.0;
            for (lane, &other) in lanes.iter_mut().zip(&other.0) {
                *lane = with(*lane, other);
            }
            to.0 = lanes;
        }
    });
}

/// The sum of the units, each times its weight.
#[inline(always)]
pub(super) fn dot(units: &[Vector], weights: &[Vector]) -> f32 {
    let mut sums = [0.0; LANES];
    for (units, weights) in units.iter().zip(weights) {
        for ((sum, unit), weight) in sums.iter_mut().zip(units.0).zip(weights.0) {
            *sum += unit * weight;
        }
    }
    let quarter = |i: usize| (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}

/// What a unit makes of its sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Activation {
    /// That of weights in format 1.
    Relu,
    /// A ReLU whose slope rises evenly from 0 to 1, as the sum does.
    Smooth,
}

impl Activation {
    #[inline(always)]
    pub fn apply(self, sums: &mut [Vector]) {
        for vector in sums {
            for sum in &mut vector.0 {
                let above = if *sum > 0.0 { *sum } else { 0.0 };
                let slope = if above < 1.0 { above } else { 1.0 };
                *sum = if self == Activation::Relu { above } else { slope * (above - 0.5 * slope) };
            }
        }
    }

    /// The slope of a smooth unit that has this value.
    #[inline(always)]
    pub fn slope_at(unit: f32) -> f32 {
        if unit < 0.5 { (2.0 * unit).sqrt() } else { 1.0 }
    }
}

/// Writes a matrix whose rows have `width` vectors into one whose rows are its columns.
pub(super) fn transpose(to: &mut [Vector], matrix: &[Vector], width: usize) {
    let height = to.len() / (width * LANES);
    for (row, vectors) in matrix.chunks(width).enumerate() {
        for (vector, columns) in vectors.iter().zip(to.chunks_mut(height * LANES)) {
            for (lane, &number) in vector.0.iter().enumerate() {
                columns[lane * height + row / LANES].0[row % LANES] = number;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Dice;

    #[test]
    fn every_width_of_vector_gives_the_bits_of_a_plain_loop() {
        let mut dice = Dice::new(1);
        let mut random = |count| {
            let vector = |_| Vector(std::array::from_fn(|_| dice.unit() as f32 - 0.5));
            Vec::from_iter((0..count).map(vector))
        };
        let (units, matrix, start) = (random(8), random(128 * 9), random(9));
        let mut plain = start.clone();
        for (row, size) in units.iter().flat_map(|vector| vector.0).enumerate() {
            for (sum, weights) in plain.iter_mut().zip(&matrix[row * 9..]) {
                sum.0.iter_mut().zip(weights.0).for_each(|(sum, by)| *sum += by * size.max(0.0));
            }
        }
        let (inputs, mut sum, mut scattered) = (Active::of(&units), start.clone(), matrix.clone());
        gather(&mut sum, &matrix, inputs);
        assert_eq!(sum, plain);
        scatter(&mut scattered, inputs, &start[..8]);
        let mut levels = vec![Level::baseline(), Level::new()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        for level in levels {
            let mut sum = start.clone();
            dispatch!(level, simd => gather_vectors(simd, &mut sum, None, &matrix, inputs));
            assert_eq!(sum, plain, "{level:?}");
            let mut rows = matrix.clone();
            dispatch!(level, simd => scatter_vectors(simd, &mut rows, inputs, &start[..8]));
            assert!(rows == scattered && rows != matrix, "{level:?}");
        }
    }
}
