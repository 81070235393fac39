//! The keys of a rules file. Each one that a file gives replaces that part of the rules that it
//! extends, or of the defaults.

use super::checked::tee_off_cards;
use super::entry::TomlEntry;
use super::error::RulesError;
use super::limits;
use super::spec::{
    AfterDiscard, CardKind, FirstDealer, Likeness, Pattern, Shape, Spec, Starter, TeeOffChoice,
};
use super::words::{fold, suggest};

type Applied = Result<(), RulesError>;

const TOP: [&str; 14] = [
    "extends",
    "name",
    "title",
    "description",
    "seats",
    "grid",
    "cards",
    "deck",
    "tee_off",
    "turn",
    "start",
    "hole",
    "match",
    "patterns",
];
const SEATS: [&str; 2] = ["min", "max"];
const GRID: [&str; 2] = ["rows", "columns"];
const CARD: [&str; 3] = ["value", "count", "aliases"];
const DECK: [&str; 2] = ["packs", "extra_pack_at"];
const TEE_OFF: [&str; 3] = ["choose", "cards", "private"];
const TURN: [&str; 3] = ["after_discard", "flip_only", "swap_face_down"];
const START: [&str; 3] = ["dealer", "first_hole", "later_holes"];
const HOLE: [&str; 5] = ["all_face_up", "knock", "last_turn", "max_turns", "penalty"];
const PENALTY: [&str; 3] = ["double", "add", "on_tie"];
const MATCH: [&str; 4] = ["holes", "target", "max_holes", "playoff"];
const PATTERN: [&str; 8] =
    ["shapes", "groups", "cards", "cancel", "never_cancel", "bonus", "set_bonus", "remove"];

/// Each table and its keys.
pub(super) const KEYS: [(&str, &[&str]); 12] = [
    ("", &TOP),
    ("seats", &SEATS),
    ("grid", &GRID),
    ("cards.NAME", &CARD),
    ("deck", &DECK),
    ("tee_off", &TEE_OFF),
    ("turn", &TURN),
    ("start", &START),
    ("hole", &HOLE),
    ("hole.penalty", &PENALTY),
    ("match", &MATCH),
    ("patterns.NAME", &PATTERN),
];

const TEE_OFF_CHOICES: [(&str, TeeOffChoice); 3] = [
    ("any", TeeOffChoice::Any),
    ("column", TeeOffChoice::Column),
    ("bottom-row", TeeOffChoice::BottomRow),
];
const AFTER_DISCARDS: [(&str, AfterDiscard); 4] = [
    ("nothing", AfterDiscard::Nothing),
    ("flip", AfterDiscard::Flip),
    ("flip-or-skip-last", AfterDiscard::FlipOrSkipLast),
    ("may-flip", AfterDiscard::MayFlip),
];
const DEALERS: [(&str, FirstDealer); 2] =
    [("lowest-pick", FirstDealer::LowestPick), ("last-seat", FirstDealer::LastSeat)];
const STARTERS: [(&str, Starter); 4] = [
    ("left-of-dealer", Starter::LeftOfDealer),
    ("highest-tee-off", Starter::HighestTeeOff),
    ("lowest-tee-off", Starter::LowestTeeOff),
    ("went-out", Starter::WentOut),
];
const SHAPES: [(&str, Shape); 4] = [
    ("column", Shape::Column),
    ("row", Shape::Row),
    ("diagonal", Shape::Diagonal),
    ("block", Shape::Block),
];
const LIKENESSES: [(&str, Likeness); 2] = [("equal", Likeness::Equal), ("minus", Likeness::Minus)];

/// A file's `extends`.
pub(super) fn extends<'a>(top: &TomlEntry<'a>) -> Result<Option<TomlEntry<'a>>, RulesError> {
    let [extends, ..] = top.fields(TOP)?;
    Ok(extends)
}

pub(super) fn apply(spec: &mut Spec, top: &TomlEntry<'_>) -> Applied {
    let [_, name, title, description, tables @ ..] = top.fields(TOP)?;
    set(&mut spec.name, name, TomlEntry::text)?;
    set(&mut spec.title, title, TomlEntry::text)?;
    // A long description is written over several lines, and is wrapped again wherever it is shown.
    set(&mut spec.description, description, |entry| {
        Ok(Vec::from_iter(entry.text()?.split_whitespace()).join(" "))
    })?;
    let readers = [seats, grid, cards, deck, tee_off, turn, start, hole, length, patterns];
    for (table, read) in tables.iter().zip(readers) {
        table.iter().try_for_each(|table| read(spec, table))?;
    }
    Ok(())
}

fn set<'a, T>(
    field: &mut T,
    entry: Option<TomlEntry<'a>>,
    read: impl Fn(&TomlEntry<'a>) -> Result<T, RulesError>,
) -> Applied {
    if let Some(entry) = entry {
        *field = read(&entry)?;
    }
    Ok(())
}

fn seats(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [min, max] = table.fields(SEATS)?;
    set(&mut spec.seats.min, min, TomlEntry::count)?;
    set(&mut spec.seats.max, max, TomlEntry::count)
}

fn grid(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [rows, columns] = table.fields(GRID)?;
    set(&mut spec.grid.rows, rows, TomlEntry::count)?;
    set(&mut spec.grid.columns, columns, TomlEntry::count)
}

/// The entries of `cards` or `patterns`: enough to drop all that there are, and add as many.
fn named<'a>(
    table: &TomlEntry<'a>,
    example: &str,
    limit: usize,
) -> Result<Vec<TomlEntry<'a>>, RulesError> {
    let entries = table.entries(example)?;
    if entries.len() > 2 * limit {
        return Err(table.error(format!("has {} entries; the most is {limit}", entries.len())));
    }
    for (index, entry) in entries.iter().enumerate() {
        if entries[..index].iter().any(|other| fold(other.key) == fold(entry.key)) {
            return Err(entry.error("is given twice"));
        }
    }
    Ok(entries)
}

fn nothing_to_drop<'a>(entry: &TomlEntry<'_>, names: impl Iterator<Item = &'a str>) -> RulesError {
    entry.error(format!("there is no such one to drop; {}", suggest(entry.key, names)))
}

fn cards(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    for entry in named(table, "A = { value = 1, count = 4 }", limits::KINDS)? {
        let known = spec.cards.iter().position(|kind| fold(&kind.name) == fold(entry.key));
        let names = spec.cards.iter().map(|kind| kind.name.as_str());
        if entry.drops() {
            let dropped = spec.cards.remove(known.ok_or_else(|| nothing_to_drop(&entry, names))?);
            for pattern in &mut spec.patterns {
                pattern.never_cancel.retain(|name| *name != dropped.name);
            }
            continue;
        }
        let [value, count, aliases] = entry.fields(CARD)?;
        if known.is_none() && (value.is_none() || count.is_none()) {
            let other = match spec.kind_called(&fold(entry.key)) {
                Some(index) => format!("; to change that card, call it {}", spec.cards[index].name),
                None => String::new(),
            };
            return Err(entry.error(format!("a new card needs both a value and a count{other}")));
        }
        let index = known.unwrap_or_else(|| {
            spec.cards.push(CardKind { name: entry.key.into(), ..CardKind::default() });
            spec.cards.len() - 1
        });
        let kind = &mut spec.cards[index];
        set(&mut kind.value, value, TomlEntry::signed)?;
        set(&mut kind.count, count, |count| match count.count()? {
            0 => Err(count.error("must be at least 1; to drop a card, set it to false")),
            count => Ok(count),
        })?;
        set(&mut kind.aliases, aliases, |entry| entry.list(TomlEntry::card_name))?;
    }
    Ok(())
}

fn deck(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [packs, extra_pack_at] = table.fields(DECK)?;
    set(&mut spec.deck.packs, packs, TomlEntry::count)?;
    set(&mut spec.deck.extra_pack_at, extra_pack_at, |entry| entry.list(TomlEntry::count))
}

fn tee_off(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [choose, cards, private] = table.fields(TEE_OFF)?;
    if cards.is_some() {
        spec.tee_off.choose = TeeOffChoice::Any;
    }
    set(&mut spec.tee_off.choose, choose, |entry| entry.choice(&TEE_OFF_CHOICES))?;
    set(&mut spec.tee_off.cards, cards.clone(), TomlEntry::count)?;
    let opened = tee_off_cards(spec);
    if let Some(cards) = cards.filter(|_| opened != spec.tee_off.cards) {
        let remedy = "leave this out, or set choose = \"any\"";
        return Err(cards.error(format!("that choice always opens {opened}; {remedy}")));
    }
    set(&mut spec.tee_off.private, private, TomlEntry::flag)
}

fn turn(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [after_discard, flip_only, swap_face_down] = table.fields(TURN)?;
    set(&mut spec.turn.after_discard, after_discard, |entry| entry.choice(&AFTER_DISCARDS))?;
    set(&mut spec.turn.flip_only, flip_only, TomlEntry::flag)?;
    set(&mut spec.turn.swap_face_down, swap_face_down, TomlEntry::flag)
}

fn start(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [dealer, first_hole, later_holes] = table.fields(START)?;
    set(&mut spec.start.dealer, dealer, |entry| entry.choice(&DEALERS))?;
    set(&mut spec.start.first_hole, first_hole, |entry| entry.choice(&STARTERS))?;
    set(&mut spec.start.later_holes, later_holes, |entry| entry.choice(&STARTERS))
}

fn hole(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [all_face_up, knock, last_turn, max_turns, penalty] = table.fields(HOLE)?;
    let rule = &mut spec.hole;
    set(&mut rule.all_face_up, all_face_up, TomlEntry::flag)?;
    set(&mut rule.knock, knock, TomlEntry::flag)?;
    set(&mut rule.last_turn, last_turn, TomlEntry::flag)?;
    set(&mut rule.max_turns, max_turns, TomlEntry::count)?;
    match penalty {
        Some(penalty) if penalty.drops() => rule.penalty = Default::default(),
        Some(penalty) => {
            let [double, add, on_tie] = penalty.fields(PENALTY)?;
            set(&mut rule.penalty.double, double, TomlEntry::flag)?;
            set(&mut rule.penalty.add, add, TomlEntry::count)?;
            set(&mut rule.penalty.on_tie, on_tie, TomlEntry::flag)?;
        }
        None => {}
    }
    Ok(())
}

fn length(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let [holes, target, max_holes, playoff] = table.fields(MATCH)?;
    let rule = &mut spec.r#match;
    // Whoever writes `holes = 18` means 18 holes, and not also the parent's target.
    if holes.is_some() || target.is_some() {
        rule.holes = holes.as_ref().map(TomlEntry::count).transpose()?;
        rule.target = target.as_ref().map(TomlEntry::signed).transpose()?;
    }
    set(&mut rule.max_holes, max_holes, TomlEntry::count)?;
    set(&mut rule.playoff, playoff, TomlEntry::flag)
}

fn patterns(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    for entry in named(table, "pair = { shapes = [\"column\"], cancel = true }", limits::PATTERNS)?
    {
        let known = spec.patterns.iter().position(|other| fold(&other.name) == fold(entry.key));
        let names = spec.patterns.iter().map(|pattern| pattern.name.as_str());
        if entry.drops() {
            spec.patterns.remove(known.ok_or_else(|| nothing_to_drop(&entry, names))?);
            continue;
        }
        let new = || Pattern { name: entry.key.into(), ..Pattern::default() };
        let pattern = pattern(spec, known.map_or_else(new, |i| spec.patterns[i].clone()), &entry)?;
        match known {
            Some(index) => spec.patterns[index] = pattern,
            None => spec.patterns.push(pattern),
        }
    }
    Ok(())
}

fn pattern(
    spec: &Spec,
    mut pattern: Pattern,
    table: &TomlEntry<'_>,
) -> Result<Pattern, RulesError> {
    let [shapes, groups, cards, cancel, never_cancel, bonus, set_bonus, remove] =
        table.fields(PATTERN)?;
    let card = |entry: &TomlEntry<'_>| {
        let name = entry.card_name()?;
        match spec.kind_called(&fold(&name)) {
            Some(index) => Ok(spec.cards[index].name.clone()),
            None => Ok(name),
        }
    };
    set(&mut pattern.shapes, shapes, |entry| entry.list(|shape| shape.choice(&SHAPES)))?;
    set(&mut pattern.groups, groups, |entry| entry.list(|group| group.list(TomlEntry::count)))?;
    set(&mut pattern.cards, cards, |entry| entry.choice(&LIKENESSES))?;
    set(&mut pattern.cancel, cancel, TomlEntry::flag)?;
    set(&mut pattern.never_cancel, never_cancel, |entry| entry.list(card))?;
    set(&mut pattern.bonus, bonus, TomlEntry::signed)?;
    set(&mut pattern.set_bonus, set_bonus, |entry| entry.list(TomlEntry::signed))?;
    set(&mut pattern.remove, remove, TomlEntry::flag)?;
    Ok(pattern)
}
