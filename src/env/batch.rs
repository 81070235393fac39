//! The arrays that a reset or a step gives.

/// Every match, at the caller's next decision. Where an episode has just ended, that is the first
/// decision of the next one.
///
/// Arrays are row-major, and their shapes are in brackets. An observation's bytes are to be read
/// as `i8`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EnvBatch {
    /// `[matches]`: the seat that decides.
    pub seats: Vec<u8>,
    /// `[matches, observation_size]`: what that seat knows.
    pub observations: Vec<u8>,
    /// `[matches, actions]`: 1 for each legal action, else 0.
    pub action_masks: Vec<u8>,
    /// `[matches, seats]`: what each seat earned in this step.
    pub rewards: Vec<f32>,
    /// `[matches]`: 1 where an episode was played out.
    pub terminated: Vec<u8>,
    /// `[matches]`: 1 where the cap on turns or holes ended one.
    pub truncated: Vec<u8>,
    /// `[episodes that ended, the caller's seats, observation_size]`: their last observations.
    pub final_observations: Vec<u8>,
    /// If asked for, `[matches, the caller's seats, observation_size]`: what each of them knows.
    pub seat_observations: Vec<u8>,
    /// With a teacher, `[matches, actions]`: each action's [cost](crate::bots::Analyst::costs), or
    /// infinity if it is illegal.
    pub action_costs: Vec<f32>,
}
