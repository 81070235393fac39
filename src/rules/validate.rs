//! The checks that make a spec playable. A spec may come from anyone, so each list's length is
//! checked before its entries, and each number before any sum that uses it.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use super::checked::{packs, tee_off_cards};
use super::error::RulesError;
use super::hand::is_separator;
use super::limits;
use super::pattern::{groups, shape_groups};
use super::spec::{AfterDiscard, Likeness, Pattern, Shape, Spec, Starter, TeeOffChoice};
use super::words::{counted, excerpt, fold, is_control, suggest};

type Checked = Result<(), RulesError>;

const VALUES: RangeInclusive<i32> = -limits::VALUE..=limits::VALUE;

pub(super) fn validate(spec: &Spec) -> Checked {
    [names, table, cards, deck, tee_off, hole, length, patterns]
        .iter()
        .try_for_each(|check| check(spec))
}

fn refuse(field: impl Into<String>, problem: impl Into<String>) -> Checked {
    Err(RulesError::new(field, problem))
}

fn within<N: PartialOrd + Display>(field: &str, number: N, range: RangeInclusive<N>) -> Checked {
    if range.contains(&number) {
        return Ok(());
    }
    refuse(field, format!("must be from {} to {}, not {number}", range.start(), range.end()))
}

fn at_most(field: &str, length: usize, limit: usize, things: &str) -> Checked {
    if length <= limit {
        return Ok(());
    }
    refuse(field, format!("has {length} {things}; the most is {limit}"))
}

fn text(field: &str, text: &str, limit: usize) -> Checked {
    if text.chars().nth(limit).is_some() {
        return refuse(field, format!("\"{}\" is longer than {limit} characters", excerpt(text)));
    }
    match text.chars().find(|&c| is_control(c)) {
        Some(c) => refuse(field, format!("must be one line of plain text, without {c:?}")),
        None => Ok(()),
    }
}

/// Whether a character may be part of a game's name.
pub(super) fn fits_name(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '_'
}

fn names(spec: &Spec) -> Checked {
    text("name", &spec.name, limits::NAME)?;
    if !spec.name.starts_with(char::is_alphanumeric) || !spec.name.chars().all(fits_name) {
        let rule = "start with a letter or digit, and go on with those, - or _, like \"our-golf\"";
        return refuse("name", format!("\"{}\" must {rule}; a title is freer", spec.name));
    }
    text("title", &spec.title, limits::NAME)?;
    text("description", &spec.description, limits::DESCRIPTION)
}

fn table(spec: &Spec) -> Checked {
    let (seats, grid) = (spec.seats, spec.grid);
    within("seats.min", seats.min, 2..=limits::SEATS as u32)?;
    within("seats.max", seats.max, 2..=limits::SEATS as u32)?;
    if seats.min > seats.max {
        return refuse("seats", format!("min is {}, but max is only {}", seats.min, seats.max));
    }
    if grid.rows == 0 || grid.columns == 0 {
        return refuse("grid", "needs rows and columns, as in grid = { rows = 2, columns = 3 }");
    }
    let slots = u64::from(grid.rows) * u64::from(grid.columns);
    if !(2..=limits::SLOTS as u64).contains(&slots) {
        let (rows, columns, most) = (grid.rows, grid.columns, limits::SLOTS);
        return refuse("grid", format!("has 2 to {most} slots, and {rows} × {columns} is {slots}"));
    }
    let most = limits::DEALT as u64;
    if slots * u64::from(seats.max) > most {
        let problem = format!("{} grids of {slots} are more than {most} cards", seats.max);
        return refuse("seats.max", format!("{problem}; {} seats would fit", most / slots));
    }
    Ok(())
}

fn cards(spec: &Spec) -> Checked {
    if spec.cards.is_empty() {
        let remedy = "list them as in A = { value = 1, count = 4 }, or extend a game";
        return refuse("cards", format!("there are none; {remedy}"));
    }
    at_most("cards", spec.cards.len(), limits::KINDS, "kinds of card")?;
    let mut owners = HashMap::new();
    for kind in &spec.cards {
        let field = format!("cards.{}", excerpt(&kind.name));
        at_most(&format!("{field}.aliases"), kind.aliases.len(), limits::ALIASES, "names")?;
        for name in std::iter::once(&kind.name).chain(&kind.aliases) {
            text(&field, name, limits::WORD)?;
            if matches!(name.as_str(), "" | "_" | "?") || name.chars().any(is_separator) {
                let rule = "a name is one word, not _ or ?, with no quote or , / | ; [ ]";
                return refuse(field, format!("nobody could type \"{name}\" in a hand: {rule}"));
            }
            if let Some(owner) = owners.insert(fold(name), &kind.name) {
                return refuse(field, format!("\"{name}\" already names the card {owner}"));
            }
        }
        within(&format!("{field}.value"), kind.value, VALUES)?;
        within(&format!("{field}.count"), kind.count, 1..=limits::DECK as u32)?;
    }
    Ok(())
}

fn deck(spec: &Spec) -> Checked {
    within("deck.packs", spec.deck.packs, 1..=limits::DECK as u32)?;
    at_most("deck.extra_pack_at", spec.deck.extra_pack_at.len(), limits::SEATS, "entries")?;
    for &seats in &spec.deck.extra_pack_at {
        within("deck.extra_pack_at", seats, 2..=limits::SEATS as u32)?;
    }
    let pack: u64 = spec.cards.iter().map(|kind| u64::from(kind.count)).sum();
    let largest = pack * packs(spec, spec.seats.max);
    at_most("deck", largest as usize, limits::DECK, "cards")?;

    let slots = u64::from(spec.grid.rows * spec.grid.columns);
    for seats in spec.seats.min..=spec.seats.max {
        // One card starts the pile, and a turn must be able to draw another.
        let (needed, size) = (slots * u64::from(seats) + 2, pack * packs(spec, seats));
        if size < needed {
            let problem =
                format!("{size} cards are too few for {seats} seats, which need {needed}");
            if seats == spec.seats.min {
                let remedy = "raise deck.packs, add cards, or shrink the grid";
                return refuse("deck", format!("{problem}; {remedy}"));
            }
            let remedy = format!("set it to {}, or add {seats} to deck.extra_pack_at", seats - 1);
            return refuse("seats.max", format!("{problem}; {remedy}"));
        }
    }
    Ok(())
}

fn tee_off(spec: &Spec) -> Checked {
    let (rule, slots) = (spec.tee_off, spec.grid.rows * spec.grid.columns);
    let (opened, most) = (tee_off_cards(spec), if rule.private { slots } else { slots - 1 });
    if opened > most {
        let field =
            if rule.choose == TeeOffChoice::Any { "tee_off.cards" } else { "tee_off.choose" };
        let why = if rule.private { "" } else { ", so that one stays face down" };
        return refuse(field, format!("opens {opened} of {slots} cards; the most is {most}{why}"));
    }
    within("tee_off.cards", rule.cards, 0..=limits::SLOTS as u32)?;
    let starters = [
        ("start.first_hole", spec.start.first_hole),
        ("start.later_holes", spec.start.later_holes),
    ];
    for (field, starter) in starters {
        let by_sum = matches!(starter, Starter::HighestTeeOff | Starter::LowestTeeOff);
        if by_sum && (rule.private || opened == 0) {
            let problem = "goes by face-up cards, but the tee-off turns up none";
            return refuse(field, format!("{problem}; use \"left-of-dealer\""));
        }
    }
    Ok(())
}

fn hole(spec: &Spec) -> Checked {
    let (hole, turn) = (spec.hole, spec.turn);
    if !hole.knock && !hole.all_face_up {
        let remedy = "set hole.all_face_up = true or hole.knock = true";
        return refuse("hole", format!("no seat could ever go out; {remedy}"));
    }
    let flips = turn.flip_only || turn.after_discard != AfterDiscard::Nothing;
    if !hole.knock && turn.swap_face_down && !flips {
        let problem = "no seat could ever go out, as no move turns a card face up";
        let remedy = "set hole.knock = true, turn.flip_only = true or turn.swap_face_down = false";
        return refuse("hole", format!("{problem}; {remedy}"));
    }
    within("hole.max_turns", hole.max_turns, 1..=limits::TURNS)?;
    within("hole.penalty.add", hole.penalty.add, 0..=limits::VALUE as u32)
}

fn length(spec: &Spec) -> Checked {
    let rule = spec.r#match;
    within("match.max_holes", rule.max_holes, 1..=limits::HOLES)?;
    if let Some(holes) = rule.holes {
        within("match.holes", holes, 1..=limits::HOLES)?;
        if holes > rule.max_holes {
            let cap = rule.max_holes;
            let problem = format!("{holes} is past the cap of {cap}; raise match.max_holes too");
            return refuse("match.holes", problem);
        }
    }
    match (rule.holes, rule.target) {
        (_, Some(target)) => within("match.target", target, 1..=limits::TARGET),
        (None, None) => refuse("match", "needs an end: set match.holes or match.target"),
        (Some(_), None) => Ok(()),
    }
}

fn patterns(spec: &Spec) -> Checked {
    at_most("patterns", spec.patterns.len(), limits::PATTERNS, "patterns")?;
    for (index, pattern) in spec.patterns.iter().enumerate() {
        let field = format!("patterns.{}", excerpt(&pattern.name));
        text(&field, &pattern.name, limits::WORD)?;
        if pattern.name.trim().is_empty() {
            return refuse("patterns", "each needs a name, such as \"pair\"");
        }
        if spec.patterns[..index].iter().any(|other| fold(&other.name) == fold(&pattern.name)) {
            return refuse(field, "another pattern has this name");
        }
        places(spec, pattern, &field)?;
        effects(spec, pattern, &field)?;
    }
    Ok(())
}

/// Where on the grid a pattern looks.
fn places(spec: &Spec, pattern: &Pattern, field: &str) -> Checked {
    let (rows, columns) = (spec.grid.rows, spec.grid.columns);
    let (shapes, listed) = (format!("{field}.shapes"), format!("{field}.groups"));
    at_most(&shapes, pattern.shapes.len(), limits::GROUPS, "shapes")?;
    at_most(&listed, pattern.groups.len(), limits::GROUPS, "groups")?;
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
    let (kept, sets) = (format!("{field}.never_cancel"), format!("{field}.set_bonus"));
    within(&format!("{field}.bonus"), pattern.bonus, VALUES)?;
    at_most(&sets, pattern.set_bonus.len(), limits::GROUPS, "entries")?;
    pattern.set_bonus.iter().try_for_each(|&bonus| within(&sets, bonus, VALUES))?;
    at_most(&kept, pattern.never_cancel.len(), limits::KINDS, "cards")?;
    let names = || spec.cards.iter().map(|kind| kind.name.as_str());
    if let Some(name) = pattern.never_cancel.iter().find(|name| !names().any(|card| card == *name))
    {
        return refuse(
            kept,
            format!("there is no card \"{}\"; {}", excerpt(name), suggest(name, names())),
        );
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
