//! The arithmetic of a network. Every sum has a fixed order, so the result is the same on every
//! machine, however wide its vectors.

use super::features::Input;

/// The units in each layer.
pub(super) const WIDTH: usize = 64;

/// The weights from one input to a layer, or a layer's units.
pub(super) type Row = [f32; WIDTH];

/// Adds each input's row, times its size.
#[inline]
pub(super) fn gather<const N: usize>(
    mut sum: [f32; N],
    rows: &[[f32; N]],
    inputs: &[Input],
) -> [f32; N] {
    for &(row, size) in inputs {
        add(&mut sum, size, &rows[row as usize]);
    }
    sum
}

#[inline(always)]
pub(super) fn add<const N: usize>(sum: &mut [f32; N], size: f32, row: &[f32; N]) {
    for unit in 0..N {
        sum[unit] += size * row[unit];
    }
}

#[inline]
pub(super) fn dot(a: &Row, b: &Row) -> f32 {
    let mut lanes = [0.0; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        for lane in 0..16 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let quarter: [f32; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// A layer's units that are above 0, as inputs to the next.
pub(super) struct ActiveUnits {
    inputs: [Input; WIDTH],
    len: usize,
}

impl ActiveUnits {
    #[inline]
    pub fn of(units: &Row) -> ActiveUnits {
        let (mut inputs, mut len) = ([(0, 0.0); WIDTH], 0);
        for (unit, &size) in (0..).zip(units) {
            // Writing first and counting after spares a branch that cannot be predicted.
            inputs[len % WIDTH] = (unit, size);
            len += usize::from(size > 0.0);
        }
        ActiveUnits { inputs, len }
    }

    #[inline]
    pub fn inputs(&self) -> &[Input] {
        &self.inputs[..self.len]
    }
}
