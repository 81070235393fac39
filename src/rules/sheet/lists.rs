//! A rules sheet's words for one pattern, power or adjustment.

use crate::rules::spec::{
    Adjustment, Affects, Likeness, Pattern, Power, PowerStep, Rank, Score, Shape, Who,
};
use crate::rules::words::{counted, list};

/// `Equal cards that fill a row or a column`.
pub(super) fn subject(pattern: &Pattern) -> String {
    let shapes = pattern.shapes.iter().map(|shape| match shape {
        Shape::Column => "a column".into(),
        Shape::Row => "a row".into(),
        Shape::Diagonal => "a diagonal".into(),
        Shape::Block => "a 2 × 2 block".into(),
    });
    let slots = |group: &Vec<u32>| Vec::from_iter(group.iter().map(u32::to_string)).join("+");
    let groups = pattern.groups.iter().map(|group| format!("slots {}", slots(group)));
    let cards = match pattern.cards {
        Likeness::Equal => "Equal cards",
        Likeness::Minus => "Minus cards, equal or not,",
    };
    let mut text = match pattern.anywhere {
        Some(1) => "Single cards".into(),
        Some(size) => format!("Any {size} equal cards in the grid"),
        None => format!("{cards} that fill {}", list(shapes.chain(groups), "or")),
    };
    let limits = [("only", &pattern.only), ("not", &pattern.except)];
    for (word, names) in limits.iter().filter(|(_, names)| !names.is_empty()) {
        text += &format!(" ({word} {})", list(*names, "or"));
    }
    text
}

pub(super) fn scoring(pattern: &Pattern) -> String {
    let mut effects = Vec::new();
    if pattern.remove {
        effects.push("have left the grid, and count nothing".into());
    } else if pattern.cancel {
        effects.push("count 0".into());
    }
    if pattern.bonus != 0 {
        effects.push(format!("earn {:+}", pattern.bonus));
    }
    if effects.is_empty() {
        effects.push("keep their strokes".into());
    }
    let mut text = format!("{}: {} {}.", pattern.name, subject(pattern), effects.join(" and "));
    if pattern.cancel && !pattern.never_cancel.is_empty() {
        text += &format!(" Any {} keeps its strokes even so.", list(&pattern.never_cancel, "or"));
    }
    if !pattern.wild.is_empty() {
        text += &format!(" Any {} may stand for another card.", list(&pattern.wild, "or"));
    }
    if let Some(fewest) = pattern.shrinks_to {
        text += &format!(" A group that has lost slots still counts, down to {fewest} cards.");
    }
    if pattern.uses_up {
        text += " Those cards then make no other group, here or below.";
    } else if pattern.anywhere.is_some_and(|size| size > 1) {
        text += " No card is in two such groups.";
    }
    let sets = pattern.set_bonus.iter().zip(1..).filter(|(bonus, _)| **bonus != 0);
    let sets: Vec<String> = sets
        .map(|(bonus, count)| {
            let or_more = if count == pattern.set_bonus.len() { " or more" } else { "" };
            format!("{bonus:+} for {count}{or_more}")
        })
        .collect();
    if !sets.is_empty() {
        let sets = list(sets, "and");
        text += &format!(" Such groups of one card, anywhere in the grid, earn in all {sets}.");
    }
    text
}

pub(super) fn empowering(power: &Power) -> String {
    let steps = power.steps.iter().map(|step| match step {
        PowerStep::LookOwn => "look at one of your own cards",
        PowerStep::LookOther => "look at one of another player's cards",
        PowerStep::LookAny => "look at anyone's card",
        PowerStep::Exchange => "exchange one of your cards with another player's",
        PowerStep::ExchangeAny => "exchange two cards of any two players",
    });
    let steps = Vec::from_iter(steps).join(", then ");
    format!("{}: with {}, {steps}.", power.name, list(&power.cards, "or"))
}

/// `kamikaze: If your cards are exactly 12 12 13 13, your score becomes 0.`
pub(in crate::rules) fn adjusting(rule: &Adjustment) -> String {
    let (noun, ranked) = match rule.on {
        Score::Hole => ("score", "hand"),
        Score::Total => ("total", "total"),
    };
    let who = match rule.who {
        Who::Anyone => None,
        Who::WentOut => Some("you went out".into()),
        Who::NotOut => Some("you did not go out".into()),
    };
    let rank = match rule.when {
        Rank::Always => None,
        Rank::Lowest => Some("is the lowest, alone or tied"),
        Rank::SoleLowest => Some("is lower than every other"),
        Rank::Tied => Some("is tied for the lowest"),
        Rank::Winner => Some("is the lowest (whoever went out wins a tie)"),
        Rank::Beaten => Some("is higher than another"),
        Rank::BeatenOrTied => Some("is not lower than every other"),
        Rank::Highest => Some("is the highest, and higher than another"),
    };
    let range = match (rule.min, rule.max) {
        (Some(min), Some(max)) if min == max => Some(format!("exactly {min}")),
        (Some(min), Some(max)) => Some(format!("from {min} to {max}")),
        (Some(min), None) => Some(format!("{min} or more")),
        (None, max) => max.map(|max| format!("{max} or less")),
    };
    let conditions = [
        who,
        rank.map(|rank| format!("your {ranked} {rank}")),
        range.map(|range| format!("your {noun} is {range}")),
        (!rule.hand.is_empty()).then(|| format!("your cards are exactly {}", rule.hand.join(" "))),
        rule.of_a_kind.map(|equal| format!("you have {equal} equal cards")),
    ];
    let conditions = list(conditions.into_iter().flatten(), "and");
    let opening = if conditions.is_empty() { "Always".into() } else { format!("If {conditions}") };

    let changes = [
        rule.take_worst.then(|| format!("becomes that of the highest {ranked}")),
        rule.set.map(|strokes| format!("becomes {strokes}")),
        rule.multiply.map(|factor| format!("is multiplied by {factor}")),
        (rule.add > 0).then(|| format!("rises by {}", rule.add)),
        (rule.add < 0).then(|| format!("falls by {}", -rule.add)),
    ];
    let changes = Vec::from_iter(changes.into_iter().flatten()).join(", then ");
    let (whose, drops) = match rule.affects {
        Affects::Them => ("your", "you drop out of the match"),
        Affects::Others => ("everyone else's", "everyone else drops out of the match"),
    };
    let changed = rule.changes_score().then(|| format!("{whose} {noun} {changes}"));
    let effects = list(changed.into_iter().chain(rule.drop_out.then(|| drops.into())), "and");
    let once = match rule.nth {
        None => String::new(),
        Some(1) => " This happens only the first time in a match.".into(),
        Some(nth) => {
            format!(" This happens only once, after {} with no effect.", counted(nth - 1, "time"))
        }
    };
    format!("{}: {opening}, {effects}.{once}", rule.name)
}
