//! The limits on rules. They bound the size of a game's state, and the work of one move.

/// The most seats at a table.
pub const SEATS: usize = 16;
/// The most slots in a grid.
pub const SLOTS: usize = 32;
/// The most cards in all grids together.
pub const DEALT: usize = 240;
/// The most cards in a deck.
pub const DECK: usize = 512;
/// The most kinds of card.
pub const KINDS: usize = 60;
/// The greatest size of a card's value, a bonus or a penalty, plus or minus.
pub const VALUE: i32 = 1000;
/// The most patterns.
pub const PATTERNS: usize = 16;
/// The most groups of slots that one pattern looks at.
pub const GROUPS: usize = 64;
/// The most powers.
pub const POWERS: usize = 16;
/// The most steps in one power.
pub const STEPS: usize = 8;
/// The most cards in all grids together, under rules by which a seat chooses among them. It keeps
/// the number of every action within a byte.
pub const TARGETS: usize = 120;
/// The most adjustments.
pub const ADJUSTMENTS: usize = 16;
/// The most adjustments that count how often a seat has met them.
pub const COUNTERS: usize = 4;
/// The greatest size of a seat's adjusted strokes for one hole, plus or minus.
pub const STROKES: i32 = 10_000_000;
/// The highest cap on a seat's turns in a hole.
pub const TURNS: u32 = 1000;
/// The highest cap on holes.
pub const HOLES: u32 = 1000;
/// The highest total that a match can be played to.
pub const TARGET: i32 = 1_000_000;
/// The most other names for one card.
pub const ALIASES: usize = 8;
/// The most characters in the name of a card or a pattern.
pub const WORD: usize = 24;
/// The most characters in a game's name or title.
pub const NAME: usize = 64;
/// The most characters in a game's description.
pub const DESCRIPTION: usize = 1000;
/// The most bytes in a rules file.
pub const FILE: usize = 64 * 1024;
/// The most files in a chain of `extends`.
pub const EXTENDS: usize = 16;
/// The most bytes in a typed hand.
pub const HAND: usize = 4096;
