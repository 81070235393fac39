//! Patterns, powers and adjustments, to and from the wire.

use super::Paired;
use crate::proto;
use crate::rules::{RulesError, spec};

fn read_all<T: Paired>(numbers: Vec<i32>, field: &str) -> Result<Vec<T>, RulesError> {
    numbers.into_iter().map(|number| T::read(number, field)).collect()
}

pub(super) fn pattern_to_proto(pattern: spec::Pattern) -> proto::Pattern {
    proto::Pattern {
        shapes: pattern.shapes.into_iter().map(Paired::number).collect(),
        groups: pattern.groups.into_iter().map(|slots| proto::SlotGroup { slots }).collect(),
        cards: pattern.cards.number(),
        name: pattern.name,
        cancel: pattern.cancel,
        never_cancel: pattern.never_cancel,
        bonus: pattern.bonus,
        set_bonus: pattern.set_bonus,
        remove: pattern.remove,
        anywhere: pattern.anywhere,
        only: pattern.only,
        excluded: pattern.except,
        wild: pattern.wild,
        uses_up: pattern.uses_up,
        shrinks_to: pattern.shrinks_to,
    }
}

pub(super) fn pattern_from_proto(pattern: proto::Pattern) -> Result<spec::Pattern, RulesError> {
    Ok(spec::Pattern {
        shapes: read_all(pattern.shapes, "patterns.shapes")?,
        groups: pattern.groups.into_iter().map(|group| group.slots).collect(),
        cards: Paired::read(pattern.cards, "patterns.cards")?,
        name: pattern.name,
        cancel: pattern.cancel,
        never_cancel: pattern.never_cancel,
        bonus: pattern.bonus,
        set_bonus: pattern.set_bonus,
        remove: pattern.remove,
        anywhere: pattern.anywhere,
        only: pattern.only,
        except: pattern.excluded,
        wild: pattern.wild,
        uses_up: pattern.uses_up,
        shrinks_to: pattern.shrinks_to,
    })
}

pub(super) fn power_to_proto(spec::Power { name, cards, steps }: spec::Power) -> proto::Power {
    proto::Power { name, cards, steps: steps.into_iter().map(Paired::number).collect() }
}

pub(super) fn power_from_proto(power: proto::Power) -> Result<spec::Power, RulesError> {
    let proto::Power { name, cards, steps } = power;
    Ok(spec::Power { name, cards, steps: read_all(steps, "powers.steps")? })
}

pub(super) fn adjustment_to_proto(rule: spec::Adjustment) -> proto::Adjustment {
    proto::Adjustment {
        name: rule.name,
        on: rule.on.number(),
        who: rule.who.number(),
        when: rule.when.number(),
        min: rule.min,
        max: rule.max,
        hand: rule.hand,
        of_a_kind: rule.of_a_kind,
        nth: rule.nth,
        affects: rule.affects.number(),
        take_worst: rule.take_worst,
        set: rule.set,
        multiply: rule.multiply,
        add: rule.add,
        drop_out: rule.drop_out,
    }
}

pub(super) fn adjustment_from_proto(
    rule: proto::Adjustment,
) -> Result<spec::Adjustment, RulesError> {
    Ok(spec::Adjustment {
        name: rule.name,
        on: Paired::read_optional(rule.on, "adjustments.on")?.unwrap_or_default(),
        who: Paired::read_optional(rule.who, "adjustments.who")?.unwrap_or_default(),
        when: Paired::read_optional(rule.when, "adjustments.when")?.unwrap_or_default(),
        min: rule.min,
        max: rule.max,
        hand: rule.hand,
        of_a_kind: rule.of_a_kind,
        nth: rule.nth,
        affects: Paired::read_optional(rule.affects, "adjustments.affects")?.unwrap_or_default(),
        take_worst: rule.take_worst,
        set: rule.set,
        multiply: rule.multiply,
        add: rule.add,
        drop_out: rule.drop_out,
    })
}
