//! A hole's phase, to the wire.

use crate::game::Phase;
use crate::proto;

impl From<Phase> for proto::Phase {
    #[inline]
    fn from(phase: Phase) -> proto::Phase {
        match phase {
            Phase::Waiting => proto::Phase::Waiting,
            Phase::TeeOff => proto::Phase::TeeOff,
            Phase::Turn => proto::Phase::Turn,
            Phase::Holding => proto::Phase::Holding,
            Phase::Scoring => proto::Phase::Scoring,
            Phase::Ended => proto::Phase::Ended,
            Phase::Power => proto::Phase::Power,
            Phase::TurnEnd => proto::Phase::TurnEnd,
        }
    }
}
