//! Rules that passed validation, with their tables worked out.

use std::ops::RangeInclusive;

use super::card::{Card, TABLE};
use super::error::RulesError;
use super::pattern::{CompiledPattern, shape_groups};
use super::place::{Slot, Slots};
use super::settle::in_order;
use super::spec::{Adjustment, KnockRule, KnockTime, Power, Shape, Spec, TeeOffChoice};
use super::validate::validate;

/// A game that can be played to its end.
///
/// Get one from a [`Catalog`](super::Catalog), or from a [`Spec`] with [`Rules::new`].
///
/// ```
/// use backnine::rules::Catalog;
///
/// let rules = Catalog::built_in().find("golf-6")?;
/// assert_eq!((rules.grid_size(), rules.deck(2).len()), (6, 52));
/// assert!(rules.seat_counts().contains(&4));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    spec: Spec,
    values: [i16; TABLE],
    slots: Slots,
    grid_size: usize,
    columns: Vec<Slots>,
    /// The unshuffled deck for each seat count, from the fewest.
    decks: Vec<Vec<Card>>,
    /// The sum of the values of each of `decks`.
    deck_values: Vec<i32>,
    /// Those that remove cards come first, as they do in play.
    pub(super) patterns: Vec<CompiledPattern>,
    removes: bool,
    plain_patterns: bool,
    /// The penalty's, then those on the hole, then those on totals.
    adjustments: Vec<Adjustment>,
    /// For each card, the place of its power in the spec.
    powers: [Option<u8>; TABLE],
    limits_turns: bool,
    plain_turns: bool,
}

impl Rules {
    /// The kinds of move that only some rules have.
    pub const EXTRA_MOVES: [&str; 2] = ["pass", "choose"];

    /// Checks a spec.
    ///
    /// ```
    /// use backnine::rules::{Catalog, Rules};
    ///
    /// let rules = Catalog::built_in().find("play-nine")?;
    /// let mut spec = rules.spec().clone();
    /// spec.turn.flip_only = true;
    /// assert!(Rules::new(spec.clone()).is_ok());
    /// spec.grid.rows = 0;
    /// assert!(Rules::new(spec).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a value is past its [limit](super::limits), or the game could not be dealt or finished.
    /// The error names the field.
    pub fn new(spec: Spec) -> Result<Rules, RulesError> {
        validate(&spec)?;
        let mut values = [0; TABLE];
        for (value, kind) in values.iter_mut().zip(&spec.cards) {
            *value = kind.value as i16;
        }
        let deck = |seats| {
            let copies = |(index, kind): (usize, &super::spec::CardKind)| {
                std::iter::repeat_n(
                    Card::new(index),
                    (u64::from(kind.count) * packs(&spec, seats)) as usize,
                )
            };
            spec.cards.iter().enumerate().flat_map(copies).collect()
        };
        let mut patterns: Vec<_> =
            (0..spec.patterns.len()).map(|i| CompiledPattern::new(&spec, i)).collect();
        patterns.sort_by_key(|pattern| !pattern.remove);
        let grid_size = (spec.grid.rows * spec.grid.columns) as usize;
        let mut powers = [None; TABLE];
        for (power, kind) in powers.iter_mut().zip(&spec.cards) {
            let place = spec.powers.iter().position(|power| power.cards.contains(&kind.name));
            *power = place.map(|place| place as u8);
        }
        let (turn, removes) = (spec.turn, patterns.iter().any(|pattern| pattern.remove));
        let limits_turns = turn.lock_face_up
            || turn.swap_several
            || !spec.powers.is_empty()
            || spec.knocking != KnockRule::default();
        let follows = turn.face_up_if.is_some() || spec.hole.ends_with_stock;
        let decks: Vec<Vec<Card>> = (spec.seats.min..=spec.seats.max).map(deck).collect();
        let value = |deck: &Vec<Card>| deck.iter().map(|it| i32::from(values[it.index()])).sum();
        Ok(Rules {
            values,
            slots: Slots::below(grid_size),
            grid_size,
            columns: shape_groups(Shape::Column, spec.grid),
            deck_values: decks.iter().map(value).collect(),
            decks,
            removes,
            plain_patterns: patterns.iter().all(CompiledPattern::is_plain),
            adjustments: in_order(&spec),
            powers,
            limits_turns,
            plain_turns: !(removes || limits_turns || follows),
            patterns,
            spec,
        })
    }

    /// The same game over exactly this many holes, and any playoff.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let rules = Catalog::built_in().find("skyjo")?;
    /// let short = rules.with_holes(3)?;
    /// assert_eq!((short.spec().r#match.holes, short.spec().r#match.target), (Some(3), None));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `holes` is 0, or over [`limits::HOLES`](super::limits::HOLES).
    pub fn with_holes(&self, holes: u32) -> Result<Rules, RulesError> {
        let mut spec = self.spec.clone();
        (spec.r#match.holes, spec.r#match.target) = (Some(holes), None);
        spec.r#match.max_holes = spec.r#match.max_holes.max(holes.min(super::limits::HOLES));
        Rules::new(spec)
    }

    /// The rules as written.
    #[inline]
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The game's short name.
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// The name that people read; the short name if there is no other.
    pub fn title(&self) -> &str {
        if self.spec.title.is_empty() { &self.spec.name } else { &self.spec.title }
    }

    /// The numbers of seats that may play.
    pub fn seat_counts(&self) -> RangeInclusive<usize> {
        self.spec.seats.min as usize..=self.spec.seats.max as usize
    }

    /// The number of slots in a grid.
    #[inline]
    pub fn grid_size(&self) -> usize {
        self.grid_size
    }

    /// Every slot of a grid.
    #[inline]
    pub fn slots(&self) -> Slots {
        self.slots
    }

    /// The slot with this number, if the grid has one.
    pub fn slot(&self, number: u32) -> Option<Slot> {
        ((number as usize) < self.grid_size).then(|| Slot::new(number as usize))
    }

    /// The column that a slot is in.
    #[inline]
    pub fn column_of(&self, slot: Slot) -> Slots {
        self.columns[slot.index() % self.columns.len()]
    }

    /// The row that a slot is in.
    pub fn row_of(&self, slot: Slot) -> Slots {
        let start = slot.index() - slot.index() % self.columns.len();
        Slots::below(start + self.columns.len()) - Slots::below(start)
    }

    /// The adjustments in the order in which they apply, beginning with any for the penalty.
    pub fn adjustments(&self) -> &[Adjustment] {
        &self.adjustments
    }

    /// The power that a card has when it is drawn and discarded.
    pub fn power(&self, card: Card) -> Option<&Power> {
        self.powers[card.index()].map(|place| &self.spec.powers[usize::from(place)])
    }

    /// Whether the move `choose` can be legal.
    pub fn has_choose(&self) -> bool {
        self.spec.turn.swap_several || !self.spec.powers.is_empty()
    }

    /// Whether the move `pass` can be legal.
    pub fn has_pass(&self) -> bool {
        let knocks_last = self.spec.hole.knock && self.spec.knocking.at != KnockTime::TurnStart;
        knocks_last || !self.spec.powers.is_empty()
    }

    /// Which of `"pass"` and `"choose"` can be legal. A remote bot must claim these.
    pub fn extra_moves(&self) -> impl Iterator<Item = &'static str> + use<> {
        let used = [self.has_pass(), self.has_choose()];
        Rules::EXTRA_MOVES.into_iter().zip(used).filter_map(|(name, used)| used.then_some(name))
    }

    /// Whether every pattern looks at fixed groups of cards that are simply alike.
    #[inline]
    pub(crate) fn has_plain_patterns(&self) -> bool {
        self.plain_patterns
    }

    /// Whether a card can be known while it lies face down.
    pub(crate) fn has_secrets(&self) -> bool {
        self.spec.tee_off.private || self.spec.turn.swap_face_down || self.has_choose()
    }

    /// Whether a card can move from one grid to another.
    pub(crate) fn has_exchanges(&self) -> bool {
        self.spec.powers.iter().flat_map(|power| &power.steps).any(|step| step.exchanges())
    }

    /// Whether a turn's moves depend on more than which slots there are, and which lie face down.
    #[inline]
    pub(crate) fn limits_turns(&self) -> bool {
        self.limits_turns
    }

    /// Whether all that can follow a turn's move is going out, or the next turn.
    #[inline]
    pub(crate) fn has_plain_turns(&self) -> bool {
        self.plain_turns
    }

    /// Every group of slots that some pattern looks at, with that pattern's place in the spec.
    pub fn groups(&self) -> impl Iterator<Item = (usize, Slots)> + '_ {
        self.patterns
            .iter()
            .flat_map(|pattern| pattern.groups.iter().map(|&group| (pattern.index, group)))
    }

    /// One bit for each card that can make the pattern at this place in the spec.
    pub(crate) fn eligible(&self, pattern: usize) -> u64 {
        self.patterns.iter().find(|it| it.index == pattern).map_or(0, |it| it.eligible)
    }

    /// How many cards each seat opens with.
    #[inline]
    pub fn tee_off_cards(&self) -> usize {
        tee_off_cards(&self.spec) as usize
    }

    /// Each kind of card, in order.
    pub fn cards(&self) -> impl ExactSizeIterator<Item = Card> + Clone + use<> {
        (0..self.spec.cards.len()).map(Card::new)
    }

    /// The card with exactly this name.
    pub fn card(&self, name: &str) -> Option<Card> {
        self.spec.cards.iter().position(|kind| kind.name == name).map(Card::new)
    }

    /// A card's name: `?` if unknown, and `_` for a slot that is gone.
    pub fn card_name(&self, card: Card) -> &str {
        match self.spec.cards.get(card.index()) {
            Some(kind) => &kind.name,
            None if card == Card::GONE => "_",
            None => "?",
        }
    }

    /// The strokes that a card counts by itself; 0 for the two markers.
    #[inline]
    pub fn value(&self, card: Card) -> i32 {
        self.values[card.index()].into()
    }

    /// The unshuffled deck for this many seats.
    ///
    /// # Panics
    ///
    /// Unless `seats` is one of [`Rules::seat_counts`].
    #[inline]
    pub fn deck(&self, seats: usize) -> &[Card] {
        &self.decks[seats - self.spec.seats.min as usize]
    }

    /// The sum of the values of the cards of [`Rules::deck`].
    #[inline]
    pub(crate) fn deck_value(&self, seats: usize) -> i32 {
        self.deck_values[seats - self.spec.seats.min as usize]
    }

    /// Whether a pattern can take cards from a grid.
    #[inline]
    pub(crate) fn removes(&self) -> bool {
        self.removes
    }
}

/// The packs in the deck at a table of this many seats.
pub(super) fn packs(spec: &Spec, seats: u32) -> u64 {
    let extra = spec.deck.extra_pack_at.iter().filter(|&&from| from <= seats).count();
    u64::from(spec.deck.packs) + extra as u64
}

#[inline]
pub(super) fn tee_off_cards(spec: &Spec) -> u32 {
    match spec.tee_off.choose {
        TeeOffChoice::Any => spec.tee_off.cards,
        TeeOffChoice::Column => spec.grid.rows,
        TeeOffChoice::BottomRow => spec.grid.columns,
    }
}
