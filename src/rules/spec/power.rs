//! Power cards, as people write them.

/// What a seat may do after it discards one of some cards, having drawn it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Power {
    /// Its name in the rules sheet.
    pub name: String,
    /// The cards that have it.
    pub cards: Vec<String>,
    /// What the seat may do, in order. It may stop at any point.
    pub steps: Vec<PowerStep>,
}

/// One thing that a [`Power`] allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PowerStep {
    /// Look at one of its own face-down cards.
    LookOwn,
    /// Look at a face-down card of another seat.
    LookOther,
    /// Look at any face-down card.
    LookAny,
    /// Exchange one of its own cards with one of another seat.
    Exchange,
    /// Exchange two cards of any two seats.
    ExchangeAny,
}

impl PowerStep {
    /// Whether it moves two cards, rather than showing one.
    pub fn exchanges(self) -> bool {
        matches!(self, PowerStep::Exchange | PowerStep::ExchangeAny)
    }
}
