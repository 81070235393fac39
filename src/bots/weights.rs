//! Trained weights: their file format, the rules that they fit, and those that `expert` can find.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use sha2::{Digest, Sha256};

use super::fingerprint::fingerprint;
use super::layout::Layout;
use super::network::{Network, UNITS};
use crate::rules::Rules;

/// The format's version, which changes whenever the network's inputs do. Format 1 is still read.
const VERSION: u8 = 2;
/// The magic, the version, a checksum, the rules' fingerprint, two seat counts and three floats.
/// After it come the units in a layer, except in format 1, and the weights, in 16 bits each.
const HEADER: usize = 8 + 8 + 8 + 2 + 12;

/// Each game's files for two, three and four seats, and for the given larger tables.
macro_rules! shipped {
    ($($game:literal $larger:literal,)*) => {
        &[$(
            include_bytes!(concat!("weights/", $game, "-2.weights")),
            include_bytes!(concat!("weights/", $game, "-3.weights")),
            include_bytes!(concat!("weights/", $game, "-4.weights")),
            include_bytes!(concat!("weights/", $game, "-", $larger, ".weights")),
        )*]
    };
}

/// `weights/train` makes them.
const SHIPPED: &[&[u8]] = shipped! {
    "golf-4" "5-8",
    "golf-6" "5-8",
    "golf-8" "5-6",
    "golf-9" "5-6",
    "play-nine" "5-6",
    "rook-golf" "5-8",
    "skyjo" "5-8",
};

/// Each of [`SHIPPED`], once a table has needed it.
static READ: [OnceLock<Option<Arc<Weights>>>; SHIPPED.len()] = [const { OnceLock::new() }; _];

/// The newest last.
static REGISTERED: RwLock<Vec<Arc<Weights>>> = RwLock::new(Vec::new());

/// What `expert` has learnt about one game. They fit any rules under which a hole is played and
/// scored alike, whatever the game's name and however long the match.
#[derive(Debug)]
pub struct Weights {
    fingerprint: [u8; 8],
    seats: RangeInclusive<usize>,
    /// A seat's mean strokes in a hole.
    pub(super) hole_strokes: f32,
    /// The variance of one seat's lead over another in a hole.
    pub(super) hole_variance: f32,
    /// The quantisation step: the weight that 1 in `steps` stands for.
    step: f32,
    steps: Vec<i16>,
    /// The units in a layer; none in format 1.
    units: Option<u16>,
    network: OnceLock<Option<Arc<Network>>>,
}

/// Why bytes are not weights.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}; `backnine train` makes weights")]
pub struct WeightsError(&'static str);

impl Weights {
    /// What every weights file starts with.
    pub(crate) const MAGIC: &[u8] = b"B9WGHTS";
    /// The size that no weights file exceeds.
    pub(crate) const MAX_BYTES: usize = 8 << 20;

    pub(super) fn new(
        rules: &Rules,
        seats: RangeInclusive<usize>,
        network: &Network,
        hole_strokes: f32,
        hole_variance: f32,
    ) -> Weights {
        let (weights, units) = (network.weights(), Some(network.units() as u16));
        let largest =
            weights.iter().fold(f32::MIN_POSITIVE, |largest, weight| weight.abs().max(largest));
        let step = largest / f32::from(i16::MAX);
        let steps = weights.iter().map(|weight| (weight / step).round() as i16).collect();
        let (fingerprint, network) = (fingerprint(rules), OnceLock::new());
        Weights { fingerprint, seats, hole_strokes, hole_variance, step, steps, units, network }
    }

    /// Reads a weights file.
    ///
    /// ```
    /// use backnine::bots::{Expert, Weights};
    /// use backnine::rules::Catalog;
    ///
    /// let weights = Weights::from_bytes(&std::fs::read("src/bots/weights/skyjo-2.weights")?)?;
    /// let rules = Catalog::built_in().find("skyjo")?;
    /// assert!(weights.fit(&rules));
    /// assert!(Expert::with_weights(&rules, 2, &weights).is_trained());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are not a weights file, are damaged, or are in a later version of the format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Weights, WeightsError> {
        if !bytes.starts_with(Weights::MAGIC) || bytes.len() > Weights::MAX_BYTES {
            return Err(WeightsError("this is not a weights file"));
        }
        let damaged = WeightsError("the weights file is damaged or cut short");
        let (header, body) = bytes.split_first_chunk::<HEADER>().ok_or(damaged.clone())?;
        if !(1..=VERSION).contains(&header[7]) {
            return Err(WeightsError("the weights are for another version of Backnine"));
        }
        let float = |at: usize| f32::from_le_bytes(std::array::from_fn(|byte| header[at + byte]));
        let [hole_strokes, hole_variance, step] = [26, 30, 34].map(float);
        let sane =
            hole_strokes.is_finite() && (0.0..1e12).contains(&hole_variance) && step.abs() < 1.0;
        let (units, body) = match body.split_first_chunk() {
            Some((&units, body)) if header[7] > 1 => (Some(u16::from_le_bytes(units)), body),
            _ => (None, body),
        };
        let shaped = units.map_or(header[7] == 1, |units| UNITS.contains(&units.into()))
            && (2..=header[25]).contains(&header[24]);
        if header[8..16] != digest(&bytes[16..]) || !sane || !shaped {
            return Err(damaged);
        }
        Ok(Weights {
            fingerprint: std::array::from_fn(|byte| header[16 + byte]),
            seats: header[24].into()..=header[25].into(),
            hole_strokes,
            hole_variance,
            step,
            steps: body.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect(),
            units,
            network: OnceLock::new(),
        })
    }

    /// The weights file.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut body = self.fingerprint.to_vec();
        body.extend([*self.seats.start() as u8, *self.seats.end() as u8]);
        body.extend(
            [self.hole_strokes, self.hole_variance, self.step].map(f32::to_le_bytes).as_flattened(),
        );
        body.extend(self.units.iter().flat_map(|units| units.to_le_bytes()));
        body.extend(self.steps.iter().flat_map(|step| step.to_le_bytes()));
        let version = if self.units.is_some() { VERSION } else { 1 };
        [Weights::MAGIC, &[version], &digest(&body)[..], &body].concat()
    }

    /// Whether they were trained for these rules, at some size of table.
    pub fn fit(&self, rules: &Rules) -> bool {
        self.fingerprint == fingerprint(rules)
    }

    /// The sizes of table that they were trained for.
    pub fn seats(&self) -> RangeInclusive<usize> {
        self.seats.clone()
    }

    /// Lets every `expert`, hint and review in this process use them from now on, wherever they
    /// fit, in preference to any that it had.
    pub fn register(self) {
        let mut known = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
        known.retain(|old| (old.fingerprint, &old.seats) != (self.fingerprint, &self.seats));
        known.push(Arc::new(self));
    }

    /// The shipped or registered weights for a table.
    pub(super) fn find(rules: &Rules, seats: usize) -> Option<Arc<Weights>> {
        let wanted = fingerprint(rules);
        let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
        let fits = |one: &&Arc<Weights>| one.fingerprint == wanted && one.seats.contains(&seats);
        registered.iter().rfind(fits).cloned().or_else(|| {
            let (bytes, read) = SHIPPED.iter().zip(&READ).find(|(bytes, _)| {
                bytes[16..24] == wanted && (bytes[24].into()..=bytes[25].into()).contains(&seats)
            })?;
            read.get_or_init(|| Weights::from_bytes(bytes).ok().map(Arc::new)).clone()
        })
    }

    /// The network, if they fit these rules.
    pub(super) fn network(&self, layout: &Layout) -> Option<Arc<Network>> {
        if !self.fit(&layout.rules) {
            return None;
        }
        let unpack = || {
            let weights = Vec::from_iter(self.steps.iter().map(|&it| f32::from(it) * self.step));
            match self.units {
                Some(units) => Network::blank(layout, &self.seats, units.into()).filled(&weights),
                None => Network::from_format_1(layout, &weights),
            }
        };
        self.network.get_or_init(|| unpack().map(Arc::new)).clone()
    }
}

pub(super) fn digest(bytes: &[u8]) -> [u8; 8] {
    let hash = Sha256::digest(bytes);
    std::array::from_fn(|byte| hash[byte])
}
