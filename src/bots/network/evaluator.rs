//! A network applied to the grids that one turn can lead to.

use std::cell::{OnceCell, RefCell};

use arrayvec::ArrayVec;
use fearless_simd::{Level, dispatch};

use super::features::{GridReader, Neighbours, Tally, unit};
use super::rows::{Active, Input, LANES, Vector, dot, gather, gather_with, transpose};
use super::sample::{Discard, Sample};
use super::table::{WANTS, lead_inputs, next_wants, table};
use super::{Context, Head, Network, OtherUnits};
use crate::bots::lookahead::Evaluator;
use crate::bots::odds::PerCard;
use crate::bots::position::{BotPosition, KnownGrid};
use crate::rules::{Card, Slot, limits};

/// A network, with the sums cached that all of one turn's positions share.
pub(in crate::bots) struct NetworkEvaluator<'a> {
    network: &'a Network,
    position: &'a BotPosition<'a>,
    reader: GridReader<'a>,
    context: Context,
    head: Head,
    /// A rough count of the others' mean strokes.
    others_strokes: f32,
    wants: [PerCard; WANTS],
    /// The second layer's sums, short of the seat's own grid.
    joined: Vec<Vector>,
    /// A row for each unit, with its weight for each card, in strokes.
    readouts: Vec<Vector>,
    buffers: RefCell<Buffers>,
    endgame_correction: [OnceCell<f32>; 2],
}

struct Buffers {
    inputs: Vec<Input>,
    /// The first layer's sums, the second's, and the leads.
    sums: Vec<Vector>,
    /// For each slot, once it is needed, what the seat's grid adds up to away from it.
    tallies: Vec<Option<Tally>>,
    away: Vec<Vector>,
}

impl<'a> NetworkEvaluator<'a> {
    pub fn new(network: &'a Network, position: &'a BotPosition<'a>) -> NetworkEvaluator<'a> {
        let (layout, width) = (position.layout, network.width);
        let mut reader = GridReader::new(&network.features, position);
        let inputs = Vec::with_capacity(48 * position.others.len());
        let table = table(position, &reader.surplus, false);
        let mut context = Context { table, inputs, ends: ArrayVec::new(), nearest: 0 };
        let mut tallies = ArrayVec::<Tally, { limits::SEATS }>::new();
        let (mut sum, mut nearest) = (0.0, (usize::MAX, 0.0));
        for (place, grid) in position.others.iter().enumerate() {
            let (strokes, tally) = reader.grid(grid, &mut context.inputs);
            if (grid.down.len(), strokes) < nearest {
                (context.nearest, nearest) = (place, (grid.down.len(), strokes));
            }
            sum += strokes;
            tallies.push(tally);
            context.ends.push(context.inputs.len() as u16);
        }
        reader.neighbours = Neighbours::new(position, &tallies);

        let (head, wants) = (network.head(&context), next_wants(position, &tallies[0]));
        let vectors = |count| vec![Vector::default(); count];
        let (mut joined, mut by_card) = (vectors(width), vectors(layout.kinds * width));
        network.join(&context, &mut OtherUnits::default(), &mut joined);
        let unit = unit(layout);
        for (top, weights) in by_card.chunks_mut(width).enumerate() {
            let inputs = readout(&wants, top).map(|(row, size)| (row, size * unit));
            gather(weights, network.matrix(head.readout..head.end), &inputs[..]);
        }
        let (leads, slots) = (layout.kinds.div_ceil(LANES), layout.rules.grid_size());
        let mut readouts = vectors(network.units() * leads);
        transpose(&mut readouts, &by_card, width);
        NetworkEvaluator {
            buffers: RefCell::new(Buffers {
                inputs: Vec::with_capacity(64),
                sums: vectors(2 * width + leads),
                tallies: vec![None; slots],
                away: vectors(slots * width),
            }),
            endgame_correction: Default::default(),
            others_strokes: sum / tallies.len() as f32,
            network,
            position,
            reader,
            context,
            head,
            wants,
            joined,
            readouts,
        }
    }

    /// What to learn from if the turn ends with this grid and this card on the pile, and the
    /// strokes that the network adds to. A closing turn is read before its change, as in
    /// [`Evaluator::endgame_correction`].
    pub fn sample(&self, own: &KnownGrid, top: Option<usize>, out: bool) -> (Sample, f32) {
        let mut inputs = Vec::with_capacity(48);
        let (strokes, _) = self.reader.grid(own, &mut inputs);
        let (layout, lead) = (self.position.layout, self.others_strokes - strokes);
        let discard = |card: Card| Discard {
            wants: std::array::from_fn(|want| self.wants[want][card.index()]),
            chance: layout.deck.of(card),
            strokes: 0.0,
        };
        let discards = top.map_or(Vec::new(), |_| layout.rules.cards().map(discard).collect());
        let (unit, mut table) = (unit(layout), table(self.position, &self.reader.surplus, out));
        table.extend(lead_inputs(layout, lead / unit));
        let context = Context { table, ..self.context.clone() };
        (Sample { context, own: inputs, discards, top, unit, strokes: 0.0 }, lead)
    }

    /// The slot in which a grid differs from the seat's present one, if there is just one.
    #[inline]
    fn changed_slot(&self, own: &KnownGrid) -> Option<Slot> {
        let pairs = own.hand.iter().zip(self.position.own.hand.iter()).enumerate();
        let changed = pairs.fold(0_u64, |bits, (slot, (a, b))| bits | u64::from(a != b) << slot);
        changed.is_power_of_two().then(|| Slot::new(changed.trailing_zeros() as usize))
    }
}

/// The rows that read out the lead with this card on the pile.
fn readout(wants: &[PerCard; WANTS], top: usize) -> [Input; WANTS + 2] {
    std::array::from_fn(|place| match place {
        0 => (0, 1.0),
        1..=WANTS => (place as u32, wants[place - 1][top]),
        _ => ((place + top) as u32, 1.0),
    })
}

impl Evaluator for NetworkEvaluator<'_> {
    fn evaluate(&self, own: &KnownGrid, row: &mut [f32]) {
        let Buffers { inputs, sums, tallies, away } = &mut *self.buffers.borrow_mut();
        let (network, width) = (self.network, self.network.width);
        let (first, rest) = sums.split_at_mut(width);
        let (second, leads) = rest.split_at_mut(width);
        inputs.clear();
        let (strokes, away) = if let Some(slot) = self.changed_slot(own) {
            let away = &mut away[slot.index() * width..][..width];
            let tally = tallies[slot.index()].get_or_insert_with(|| {
                let tally = self.reader.away_from(own, slot, inputs);
                gather(away, &network.rows, &inputs[..]);
                inputs.clear();
                tally
            });
            (self.reader.around(own, slot, tally, inputs), Some(&*away))
        } else {
            first.fill(Vector::default());
            (self.reader.grid(own, inputs).0, None)
        };
        let joining = network.matrix(self.head.own..self.head.others);
        let (layout, rough) = (self.position.layout, self.others_strokes - strokes);
        let lead = lead_inputs(layout, rough * self.reader.per_unit);
        let table = network.matrix(self.head.table..self.head.own);
        dispatch!(Level::new(), simd => {
            gather_with(simd, first, away, &network.rows, &inputs[..]);
            network.activation.apply(first);
            gather_with(simd, second, Some(&self.joined), table, &lead[..]);
            gather_with(simd, second, None, joining, Active::of(first));
            network.activation.apply(second);
            leads.fill(Vector([rough; _]));
            gather_with(simd, leads, None, &self.readouts, Active::of(second));
        });
        for (row, leads) in row.chunks_mut(LANES).zip(leads) {
            row.copy_from_slice(&leads.0[..row.len()]);
        }
    }

    /// Where cards are secret, the others' moves tell something of them.
    fn endgame_correction(&self, out: bool) -> f32 {
        if !self.position.layout.secrets {
            return 0.0;
        }
        *self.endgame_correction[usize::from(out)].get_or_init(|| {
            let (sample, _) = self.sample(&self.position.own, None, out);
            let (network, head) = (self.network, self.head);
            let mut sums = vec![Vector::default(); 2 * network.width];
            let (first, second) = sums.split_at_mut(network.width);
            network.forward(&sample, &mut OtherUnits::default(), first, second);
            sample.unit * dot(second, network.matrix(head.readout..head.readout + 1))
        })
    }
}
