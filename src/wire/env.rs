//! An environment's layout and arrays, as messages.

use crate::env::{Encoding, EnvBatch, EnvLayout, ObservationField};
use crate::proto;

impl From<&EnvLayout> for proto::Layout {
    fn from(layout: &EnvLayout) -> proto::Layout {
        proto::Layout {
            version: layout.version,
            observation_size: layout.observation_size as u32,
            fields: layout.fields.iter().map(field).collect(),
            actions: layout.actions.iter().map(|&mv| mv.into()).collect(),
            card_values: layout.card_values.clone(),
        }
    }
}

fn field(field: &ObservationField) -> proto::ObservationField {
    let encoding = match field.encoding {
        Encoding::Number => proto::Encoding::Number,
        Encoding::Category => proto::Encoding::Category,
        Encoding::Card => proto::Encoding::Card,
    };
    proto::ObservationField {
        name: field.name.into(),
        description: field.description.into(),
        offset: Some(field.offset as u32),
        shape: field.shape.clone(),
        encoding: encoding.into(),
        low: Some(field.low),
        high: Some(field.high),
    }
}

impl From<EnvBatch> for proto::EnvBatch {
    fn from(batch: EnvBatch) -> proto::EnvBatch {
        proto::EnvBatch {
            seats: batch.seats,
            observations: batch.observations,
            action_masks: batch.action_masks,
            rewards: batch
                .rewards
                .into_iter()
                .map(f32::to_le_bytes)
                .collect::<Vec<_>>()
                .into_flattened(),
            terminated: batch.terminated,
            truncated: batch.truncated,
            final_observations: batch.final_observations,
            seat_observations: batch.seat_observations,
        }
    }
}
