//! An arena's results so far as bytes, from which another run goes on to the very same figures.

use prost::Message;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::plan::ArenaPlan;
use super::tally::Tally;
use crate::wire;

#[derive(Deserialize, Serialize)]
pub(super) struct Checkpoint {
    fingerprint: [u8; 32],
    pub seconds: f64,
    pub tally: Tally,
}

impl Checkpoint {
    pub fn write(plan: &ArenaPlan, seconds: f64, tally: Tally) -> Vec<u8> {
        let checkpoint = Checkpoint { fingerprint: fingerprint(plan), seconds, tally };
        serde_json::to_vec(&checkpoint).expect("it holds only numbers")
    }

    /// The error says why the plan cannot go on from these bytes.
    pub fn read(plan: &ArenaPlan, bytes: &[u8]) -> Result<Checkpoint, String> {
        let damaged = || "the saved results are damaged, or from another release".to_owned();
        let checkpoint: Checkpoint = serde_json::from_slice(bytes).map_err(|_| damaged())?;
        if checkpoint.fingerprint != fingerprint(plan) {
            return Err(
                "the saved results are of an arena with other rules, bots or settings".into()
            );
        }
        let Tally { deals, matches, .. } = checkpoint.tally;
        if !checkpoint.tally.fits(plan) || deals != matches.div_ceil(plan.rotations) {
            return Err(damaged());
        }
        if matches > plan.matches {
            return Err(format!("the saved results have {matches} matches already; ask for more"));
        }
        if matches < plan.matches && !matches.is_multiple_of(plan.rotations) {
            return Err(format!(
                "the saved results end within a deal, after {matches} matches, so no more can follow"
            ));
        }
        Ok(checkpoint)
    }
}

/// A hash of all that decides a deal's result, or how it is counted.
fn fingerprint(plan: &ArenaPlan) -> [u8; 32] {
    let names: Vec<_> = plan.bots.iter().map(|bot| &bot.name).collect();
    let tables = (plan.seats(), plan.rotations, plan.gauntlet);
    let counting = (plan.until_significant, plan.margin, plan.luck.is_some());
    let settings = serde_json::json!([plan.seed, names, tables, counting]);
    let hash = Sha256::new_with_prefix(settings.to_string())
        .chain_update(plan.clock.encode_length_delimited_to_vec())
        .chain_update(wire::rules_to_proto(plan.rules()).encode_to_vec());
    hash.finalize().into()
}

/// Writes a float as its bits, since a decimal may not read back as the same one.
pub(super) mod exact {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(value: &f64, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(value.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        let value = f64::from_bits(u64::deserialize(from)?);
        if value.is_finite() { Ok(value) } else { Err(D::Error::custom("not a finite number")) }
    }
}
