//! The tables of a rules file whose keys are names: cards, patterns, powers and adjustments.

use super::{Applied, set, set_or_drop};
use crate::rules::entry::TomlEntry;
use crate::rules::error::RulesError;
use crate::rules::limits;
use crate::rules::spec::{
    Adjustment, Affects, CardKind, Likeness, Pattern, Power, PowerStep, Rank, Score, Shape, Spec,
    Who,
};
use crate::rules::words::{fold, suggest};

pub(super) const CARD: [&str; 3] = ["value", "count", "aliases"];
pub(super) const PATTERN: [&str; 14] = [
    "shapes",
    "groups",
    "cards",
    "cancel",
    "never_cancel",
    "bonus",
    "set_bonus",
    "remove",
    "anywhere",
    "only",
    "except",
    "wild",
    "uses_up",
    "shrinks_to",
];
pub(super) const POWER: [&str; 2] = ["cards", "steps"];
pub(super) const ADJUSTMENT: [&str; 15] = [
    "on",
    "who",
    "when",
    "exactly",
    "min",
    "max",
    "hand",
    "of_a_kind",
    "nth",
    "affects",
    "take_worst",
    "set",
    "multiply",
    "add",
    "drop_out",
];

const SHAPES: [(&str, Shape); 4] = [
    ("column", Shape::Column),
    ("row", Shape::Row),
    ("diagonal", Shape::Diagonal),
    ("block", Shape::Block),
];
const LIKENESSES: [(&str, Likeness); 2] = [("equal", Likeness::Equal), ("minus", Likeness::Minus)];
const STEPS: [(&str, PowerStep); 5] = [
    ("look-own", PowerStep::LookOwn),
    ("look-other", PowerStep::LookOther),
    ("look-any", PowerStep::LookAny),
    ("exchange", PowerStep::Exchange),
    ("exchange-any", PowerStep::ExchangeAny),
];
const SCORES: [(&str, Score); 2] = [("hole", Score::Hole), ("total", Score::Total)];
const WHO: [(&str, Who); 3] =
    [("anyone", Who::Anyone), ("went-out", Who::WentOut), ("not-out", Who::NotOut)];
const RANKS: [(&str, Rank); 8] = [
    ("always", Rank::Always),
    ("lowest", Rank::Lowest),
    ("sole-lowest", Rank::SoleLowest),
    ("tied", Rank::Tied),
    ("winner", Rank::Winner),
    ("beaten", Rank::Beaten),
    ("beaten-or-tied", Rank::BeatenOrTied),
    ("highest", Rank::Highest),
];
const AFFECTED: [(&str, Affects); 2] = [("them", Affects::Them), ("others", Affects::Others)];

/// The entries of a list: enough to drop all that there are, and add as many.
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

pub(super) fn cards(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    for entry in named(table, "A = { value = 1, count = 4 }", limits::KINDS)? {
        let known = spec.cards.iter().position(|kind| fold(&kind.name) == fold(entry.key));
        let names = spec.cards.iter().map(|kind| kind.name.as_str());
        if entry.drops() {
            let dropped = spec.cards.remove(known.ok_or_else(|| nothing_to_drop(&entry, names))?);
            forget(spec, &dropped.name);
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

/// Takes a dropped card out of the lists that can do without it. Any other list that names it is
/// then refused.
fn forget(spec: &mut Spec, card: &str) {
    let of_patterns = spec.patterns.iter_mut();
    let of_patterns =
        of_patterns.flat_map(|it| [&mut it.never_cancel, &mut it.except, &mut it.wild]);
    let of_powers = spec.powers.iter_mut().map(|power| &mut power.cards);
    of_patterns.chain(of_powers).for_each(|names| names.retain(|name| name != card));
}

/// Drops, changes or appends an item of a list for each entry.
fn merge<T: Default>(
    items: &mut Vec<T>,
    entries: Vec<TomlEntry<'_>>,
    name: fn(&mut T) -> &mut String,
    read: impl Fn(&mut T, &TomlEntry<'_>) -> Applied,
) -> Applied {
    for entry in entries {
        let known = items.iter_mut().position(|item| fold(name(item)) == fold(entry.key));
        match known {
            Some(index) if entry.drops() => drop(items.remove(index)),
            Some(index) => read(&mut items[index], &entry)?,
            None if entry.drops() => {
                return Err(nothing_to_drop(&entry, items.iter_mut().map(|item| &**name(item))));
            }
            None => {
                let mut item = T::default();
                *name(&mut item) = entry.key.into();
                read(&mut item, &entry)?;
                items.push(item);
            }
        }
    }
    Ok(())
}

/// A list of cards, each by its own name. One that the game lacks is left for validation to refuse.
fn card_names(spec: &Spec, list: &TomlEntry<'_>) -> Result<Vec<String>, RulesError> {
    list.list(|entry| {
        let name = entry.card_name()?;
        Ok(spec.kind_called(&fold(&name)).map_or(name, |index| spec.cards[index].name.clone()))
    })
}

pub(super) fn patterns(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let entries =
        named(table, "pair = { shapes = [\"column\"], cancel = true }", limits::PATTERNS)?;
    let mut all = std::mem::take(&mut spec.patterns);
    merge(&mut all, entries, |it| &mut it.name, |it, entry| pattern(spec, it, entry))?;
    spec.patterns = all;
    Ok(())
}

fn pattern(spec: &Spec, pattern: &mut Pattern, table: &TomlEntry<'_>) -> Applied {
    let [shapes, groups, cards, cancel, never_cancel, bonus, set_bonus, remove, rest @ ..] =
        table.fields(PATTERN)?;
    let [anywhere, only, except, wild, uses_up, shrinks_to] = rest;
    let names = |entry: &TomlEntry<'_>| card_names(spec, entry);
    // Whoever writes `anywhere` means it in place of the parent's groups.
    if anywhere.as_ref().is_some_and(|entry| !entry.drops()) {
        (pattern.shapes, pattern.groups) = (Vec::new(), Vec::new());
    }
    set(&mut pattern.shapes, shapes, |entry| entry.list(|shape| shape.choice(&SHAPES)))?;
    set(&mut pattern.groups, groups, |entry| entry.list(|group| group.list(TomlEntry::count)))?;
    set(&mut pattern.cards, cards, |entry| entry.choice(&LIKENESSES))?;
    set(&mut pattern.cancel, cancel, TomlEntry::flag)?;
    set(&mut pattern.never_cancel, never_cancel, names)?;
    set(&mut pattern.bonus, bonus, TomlEntry::signed)?;
    set(&mut pattern.set_bonus, set_bonus, |entry| entry.list(TomlEntry::signed))?;
    set(&mut pattern.remove, remove, TomlEntry::flag)?;
    set_or_drop(&mut pattern.anywhere, anywhere, TomlEntry::count)?;
    set(&mut pattern.only, only, names)?;
    set(&mut pattern.except, except, names)?;
    set(&mut pattern.wild, wild, names)?;
    set(&mut pattern.uses_up, uses_up, TomlEntry::flag)?;
    set_or_drop(&mut pattern.shrinks_to, shrinks_to, TomlEntry::count)
}

pub(super) fn powers(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let entries = named(table, "peek = { cards = [7], steps = [\"look-own\"] }", limits::POWERS)?;
    let mut all = std::mem::take(&mut spec.powers);
    merge(&mut all, entries, |it| &mut it.name, |it, entry| power(spec, it, entry))?;
    spec.powers = all;
    Ok(())
}

fn power(spec: &Spec, power: &mut Power, table: &TomlEntry<'_>) -> Applied {
    let [cards, steps] = table.fields(POWER)?;
    set(&mut power.cards, cards, |entry| card_names(spec, entry))?;
    set(&mut power.steps, steps, |entry| entry.list(|step| step.choice(&STEPS)))
}

pub(super) fn adjustments(spec: &mut Spec, table: &TomlEntry<'_>) -> Applied {
    let entries = named(table, "winner = { when = \"lowest\", set = 0 }", limits::ADJUSTMENTS)?;
    let mut all = std::mem::take(&mut spec.adjustments);
    merge(&mut all, entries, |it| &mut it.name, |it, entry| adjustment(spec, it, entry))?;
    spec.adjustments = all;
    Ok(())
}

fn adjustment(spec: &Spec, rule: &mut Adjustment, table: &TomlEntry<'_>) -> Applied {
    let [on, who, when, exactly, min, max, hand, of_a_kind, nth, effects @ ..] =
        table.fields(ADJUSTMENT)?;
    let [affects, take_worst, becomes, multiply, add, drop_out] = effects;
    if let Some(exactly) = exactly.as_ref().filter(|_| min.is_some() || max.is_some()) {
        return Err(exactly.error("stands for both min and max; give it or them"));
    }
    set(&mut rule.on, on, |entry| entry.choice(&SCORES))?;
    set(&mut rule.who, who, |entry| entry.choice(&WHO))?;
    set(&mut rule.when, when, |entry| entry.choice(&RANKS))?;
    set_or_drop(&mut rule.min, min.or(exactly.clone()), TomlEntry::signed)?;
    set_or_drop(&mut rule.max, max.or(exactly), TomlEntry::signed)?;
    set(&mut rule.hand, hand, |entry| card_names(spec, entry))?;
    set_or_drop(&mut rule.of_a_kind, of_a_kind, TomlEntry::count)?;
    set_or_drop(&mut rule.nth, nth, TomlEntry::count)?;
    set(&mut rule.affects, affects, |entry| entry.choice(&AFFECTED))?;
    set(&mut rule.take_worst, take_worst, TomlEntry::flag)?;
    set_or_drop(&mut rule.set, becomes, TomlEntry::signed)?;
    set_or_drop(&mut rule.multiply, multiply, TomlEntry::real)?;
    set(&mut rule.add, add, TomlEntry::signed)?;
    set(&mut rule.drop_out, drop_out, TomlEntry::flag)
}
