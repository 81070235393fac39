//! The adjustments that settle a hole, as people write them.

/// One change to the scores once the hands are counted. A seat meets it if all its conditions hold.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Adjustment {
    /// Its name in events, the scorecard and the rules sheet.
    pub name: String,
    /// The score that it tests and changes.
    pub on: Score,
    /// The seats that can meet it.
    pub who: Who,
    /// Where the seat must stand, before any adjustment of that score.
    pub when: Rank,
    /// The least that the seat's score may be by now.
    pub min: Option<i32>,
    /// The most that the seat's score may be by now.
    pub max: Option<i32>,
    /// The seat's very cards, in any order; any hand if there are none.
    pub hand: Vec<String>,
    /// The seat's hand must have this many equal cards.
    pub of_a_kind: Option<u32>,
    /// Only this time in a match that the seat meets the other conditions, counting from 1.
    pub nth: Option<u32>,
    /// Whose score changes.
    pub affects: Affects,
    /// The score becomes the highest at the table, before any adjustment of it.
    pub take_worst: bool,
    /// The score becomes this.
    pub set: Option<i32>,
    /// The score is then multiplied by this, and rounded, halves away from 0.
    pub multiply: Option<f64>,
    /// The score then rises by this.
    pub add: i32,
    /// The seat plays no more holes.
    pub drop_out: bool,
}

impl Adjustment {
    /// Whether it can change a score, rather than only drop a seat.
    pub(crate) fn changes_score(&self) -> bool {
        self.take_worst || self.set.is_some() || self.multiply.is_some() || self.add != 0
    }
}

/// The score that an [`Adjustment`] tests and changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Score {
    /// The strokes for this hole.
    #[default]
    Hole,
    /// The total, once this hole's adjusted strokes are in it.
    Total,
}

/// The seats that can meet an [`Adjustment`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Who {
    /// Every seat.
    #[default]
    Anyone,
    /// The seat that went out or knocked.
    WentOut,
    /// Every seat but that one.
    NotOut,
}

/// Where a seat's score stands among the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rank {
    /// Anywhere.
    #[default]
    Always,
    /// No other is lower.
    Lowest,
    /// Every other is higher.
    SoleLowest,
    /// It shares the lowest score.
    Tied,
    /// No other is lower, and it is not tied with the seat that went out.
    Winner,
    /// Some other is lower.
    Beaten,
    /// Some other is lower or the same.
    BeatenOrTied,
    /// No other is higher, and some other is lower.
    Highest,
}

/// Whose score an [`Adjustment`] changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Affects {
    /// That of each seat that meets it.
    #[default]
    Them,
    /// That of each seat that does not, if any seat does.
    Others,
}
