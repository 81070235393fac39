//! The checks on a spec's named lists: patterns, powers and adjustments.

use super::{Checked, SCORES, VALUES, at_most, refuse, text, within};
use crate::rules::limits;
use crate::rules::pattern::{groups, shape_groups};
use crate::rules::settle::PENALTY;
use crate::rules::spec::{Adjustment, Likeness, Pattern, Shape, Spec};
use crate::rules::words::{counted, excerpt, fold, suggest};

/// Checks a list's length and names, and then each item, given the path of its field.
fn each_named<T>(
    (noun, example): (&str, &str),
    items: &[T],
    limit: usize,
    name: fn(&T) -> &str,
    check: impl Fn(&T, &str) -> Checked,
) -> Checked {
    let list = format!("{noun}s");
    at_most(&list, items.len(), limit, &list)?;
    for (index, item) in items.iter().enumerate() {
        let field = format!("{list}.{}", excerpt(name(item)));
        text(&field, name(item), limits::WORD)?;
        if name(item).trim().is_empty() {
            return refuse(list, format!("each needs a name, such as \"{example}\""));
        }
        if items[..index].iter().any(|other| fold(name(other)) == fold(name(item))) {
            return refuse(field, format!("another {noun} has this name"));
        }
        check(item, &field)?;
    }
    Ok(())
}

fn known_cards(spec: &Spec, field: &str, named: &[String]) -> Checked {
    at_most(field, named.len(), limits::KINDS, "cards")?;
    let names = || spec.cards.iter().map(|kind| kind.name.as_str());
    match named.iter().find(|name| !names().any(|card| card == *name)) {
        Some(name) => refuse(
            field,
            format!("there is no card \"{}\"; {}", excerpt(name), suggest(name, names())),
        ),
        None => Ok(()),
    }
}

pub(super) fn patterns(spec: &Spec) -> Checked {
    let check = |pattern: &Pattern, field: &str| {
        places(spec, pattern, field)?;
        effects(spec, pattern, field)
    };
    each_named(("pattern", "pair"), &spec.patterns, limits::PATTERNS, |it| &it.name, check)
}

/// Where on the grid a pattern looks.
fn places(spec: &Spec, pattern: &Pattern, field: &str) -> Checked {
    let (rows, columns) = (spec.grid.rows, spec.grid.columns);
    let (shapes, listed) = (format!("{field}.shapes"), format!("{field}.groups"));
    at_most(&shapes, pattern.shapes.len(), limits::GROUPS, "shapes")?;
    at_most(&listed, pattern.groups.len(), limits::GROUPS, "groups")?;
    if let Some(cards) = pattern.anywhere {
        let field = format!("{field}.anywhere");
        if !pattern.shapes.is_empty() || !pattern.groups.is_empty() || pattern.shrinks_to.is_some()
        {
            return refuse(field, "looks at no groups; drop shapes, groups and shrinks_to");
        }
        if pattern.cards != Likeness::Equal {
            return refuse(field, "needs cards = \"equal\"");
        }
        return within(&field, cards, 1 + u32::from(pattern.remove)..=rows * columns);
    }
    within(&format!("{field}.shrinks_to"), pattern.shrinks_to.unwrap_or(2), 2..=rows * columns)?;
    for &shape in &pattern.shapes {
        if shape_groups(shape, spec.grid).first().is_none_or(|group| group.len() < 2) {
            let need = match shape {
                Shape::Column => "a column needs at least 2 rows",
                Shape::Row => "a row needs at least 2 columns",
                Shape::Diagonal => "a diagonal needs a square grid",
                Shape::Block => "a block needs at least 2 rows and 2 columns",
            };
            let remedy = "drop the shape, or list slots in groups";
            return refuse(shapes, format!("{need}, and this one is {rows} × {columns}; {remedy}"));
        }
    }
    for group in &pattern.groups {
        // A group longer than the grid fails within that many slots, one way or the other.
        for (index, slot) in group.iter().enumerate() {
            if *slot >= rows * columns {
                let range = format!("slots run from 0 to {}, row by row", rows * columns - 1);
                return refuse(
                    listed,
                    format!("slot {slot} is off the {rows} × {columns} grid; {range}"),
                );
            }
            if group[..index].contains(slot) {
                return refuse(listed, format!("slot {slot} is in one group twice"));
            }
        }
        if group.len() < 2 {
            let has = counted(group.len(), "slot");
            return refuse(listed, format!("a group has {has}, and needs at least 2"));
        }
    }
    match groups(pattern, spec.grid).len() {
        0 => refuse(field, "looks at no slots; give it shapes = [\"column\"] or groups = [[0, 1]]"),
        count => at_most(field, count, limits::GROUPS, "groups"),
    }
}

/// What a pattern does to the cards that make it.
fn effects(spec: &Spec, pattern: &Pattern, field: &str) -> Checked {
    let sets = format!("{field}.set_bonus");
    within(&format!("{field}.bonus"), pattern.bonus, VALUES)?;
    at_most(&sets, pattern.set_bonus.len(), limits::GROUPS, "entries")?;
    pattern.set_bonus.iter().try_for_each(|&bonus| within(&sets, bonus, VALUES))?;
    let lists = [
        ("never_cancel", &pattern.never_cancel),
        ("only", &pattern.only),
        ("except", &pattern.except),
        ("wild", &pattern.wild),
    ];
    for (key, names) in lists {
        known_cards(spec, &format!("{field}.{key}"), names)?;
    }

    let has_sets = pattern.set_bonus.iter().any(|&bonus| bonus != 0);
    let pays = pattern.bonus != 0 || has_sets;
    if pattern.cards != Likeness::Equal && (has_sets || pattern.remove) {
        return refuse(format!("{field}.cards"), "must be \"equal\" for set_bonus or remove");
    }
    if pattern.remove && (pays || !pattern.never_cancel.is_empty()) {
        let problem = "cards that leave the grid count nothing";
        let remedy = "drop bonus, set_bonus and never_cancel, or use cancel instead";
        return refuse(format!("{field}.remove"), format!("{problem}; {remedy}"));
    }
    if !(pattern.cancel || pattern.remove || pays) {
        return refuse(field, "changes nothing; set cancel, bonus, set_bonus or remove");
    }
    Ok(())
}

pub(super) fn powers(spec: &Spec) -> Checked {
    each_named(
        ("power", "peek"),
        &spec.powers,
        limits::POWERS,
        |it| &it.name,
        |power, field| {
            let (cards, steps) = (format!("{field}.cards"), format!("{field}.steps"));
            known_cards(spec, &cards, &power.cards)?;
            at_most(&steps, power.steps.len(), limits::STEPS, "steps")?;
            if power.cards.is_empty() {
                return refuse(
                    cards,
                    "no card has this power; list some, or set the power to false",
                );
            }
            if power.steps.is_empty() {
                return refuse(steps, "there are none; give some, as in [\"look-own\"]");
            }
            for other in spec.powers.iter().take_while(|other| other.name != power.name) {
                if let Some(card) = power.cards.iter().find(|card| other.cards.contains(card)) {
                    let problem = format!("{card} has the power {} already", other.name);
                    return refuse(
                        cards,
                        format!("{problem}; a card has one, which may have several steps"),
                    );
                }
            }
            Ok(())
        },
    )
}

pub(super) fn adjustments(spec: &Spec) -> Checked {
    let (all, check) = (&spec.adjustments, |rule: &_, field: &str| adjustment(spec, rule, field));
    each_named(("adjustment", "winner"), all, limits::ADJUSTMENTS, |it| &it.name, check)?;
    let counted = all.iter().filter(|adjustment| adjustment.nth.is_some()).count();
    at_most("adjustments", counted, limits::COUNTERS, "with an nth")
}

fn adjustment(spec: &Spec, rule: &Adjustment, field: &str) -> Checked {
    let (key, slots) = (|key| format!("{field}.{key}"), spec.grid.rows * spec.grid.columns);
    if fold(&rule.name) == PENALTY && (spec.hole.penalty.double || spec.hole.penalty.add > 0) {
        return refuse(field, "hole.penalty has this name; choose another, or set that to false");
    }
    for (name, number) in [("min", rule.min), ("max", rule.max), ("set", rule.set)] {
        within(&key(name), number.unwrap_or(0), SCORES)?;
    }
    if let Some((min, max)) = rule.min.zip(rule.max).filter(|(min, max)| min > max) {
        return refuse(field, format!("min is {min}, but max is only {max}"));
    }
    known_cards(spec, &key("hand"), &rule.hand)?;
    at_most(&key("hand"), rule.hand.len(), slots as usize, "cards")?;
    let shrinks = spec.turn.swap_several || spec.patterns.iter().any(|pattern| pattern.remove);
    if !shrinks && (1..slots as usize).contains(&rule.hand.len()) {
        let has = counted(rule.hand.len(), "card");
        return refuse(key("hand"), format!("has {has}, but every hand has {slots}"));
    }
    within(&key("of_a_kind"), rule.of_a_kind.unwrap_or(2), 2..=slots)?;
    within(&key("nth"), rule.nth.unwrap_or(1), 1..=100)?;
    within(&key("add"), rule.add, VALUES)?;
    if rule.multiply.is_some_and(|factor| !(-100.0..=100.0).contains(&factor)) {
        return refuse(key("multiply"), "must be from -100 to 100");
    }
    if rule.take_worst && rule.set.is_some() {
        return refuse(key("set"), "would undo take_worst; give one of them");
    }
    if !rule.changes_score() && !rule.drop_out {
        return refuse(field, "changes nothing; give add, multiply, set, take_worst or drop_out");
    }
    Ok(())
}
