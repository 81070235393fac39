//! Rules, to and from the wire.

use crate::proto;
use crate::rules::spec::{self, Spec};
use crate::rules::{Rules, RulesError};

/// Pairs an enum of the spec with the protocol's of the same name.
macro_rules! paired {
    ($($name:ident { $($variant:ident),+ })+) => {$(
        impl From<spec::$name> for proto::$name {
            fn from(value: spec::$name) -> Self {
                match value { $(spec::$name::$variant => proto::$name::$variant),+ }
            }
        }

        impl Paired for spec::$name {
            fn number(self) -> i32 {
                proto::$name::from(self).into()
            }

            fn read(number: i32, field: &str) -> Result<Self, RulesError> {
                let all = [$(spec::$name::$variant),+];
                all.into_iter().find(|value| value.number() == number).ok_or_else(|| {
                    let names = all.map(|value| proto::$name::from(value).as_str_name());
                    RulesError::new(field, format!("must be one of {}", names.join(", ")))
                })
            }
        }
    )+};
}

trait Paired: Sized {
    fn number(self) -> i32;
    fn read(number: i32, field: &str) -> Result<Self, RulesError>;
}

paired! {
    TeeOffChoice { Any, Column, BottomRow }
    AfterDiscard { Nothing, Flip, FlipOrSkipLast, MayFlip }
    FirstDealer { LowestPick, LastSeat }
    Starter { LeftOfDealer, HighestTeeOff, LowestTeeOff, WentOut }
    Shape { Column, Row, Diagonal, Block }
    Likeness { Equal, Minus }
}

pub(crate) fn rules_to_proto(rules: &Rules) -> proto::Rules {
    let Spec {
        name,
        title,
        description,
        seats,
        grid,
        cards,
        deck,
        tee_off,
        turn,
        start,
        hole,
        r#match,
        patterns,
    } = rules.spec().clone();
    let spec::MatchRule { holes, target, max_holes, playoff } = r#match;
    let spec::Penalty { double, add, on_tie } = hole.penalty;
    let card = |spec::CardKind { name, value, count, aliases }| proto::CardKind {
        name,
        value: Some(value),
        count,
        aliases,
    };
    proto::Rules {
        name,
        title,
        description,
        seats: Some(proto::SeatRange { min: seats.min, max: seats.max }),
        grid: Some(proto::GridShape { rows: grid.rows, columns: grid.columns }),
        cards: cards.into_iter().map(card).collect(),
        deck: Some(proto::DeckRule { packs: deck.packs, extra_pack_at: deck.extra_pack_at }),
        tee_off: Some(proto::TeeOffRule {
            choose: tee_off.choose.number(),
            cards: tee_off.cards,
            private: tee_off.private,
        }),
        turn: Some(proto::TurnRule {
            after_discard: turn.after_discard.number(),
            flip_only: turn.flip_only,
            swap_face_down: turn.swap_face_down,
        }),
        start: Some(proto::StartRule {
            dealer: start.dealer.number(),
            first_hole: start.first_hole.number(),
            later_holes: start.later_holes.number(),
        }),
        hole: Some(proto::HoleRule {
            all_face_up: hole.all_face_up,
            knock: hole.knock,
            last_turn: hole.last_turn,
            max_turns: hole.max_turns,
            penalty: Some(proto::Penalty { double, add, on_tie }),
        }),
        r#match: Some(proto::MatchRule { holes, target, max_holes, playoff }),
        patterns: patterns.into_iter().map(pattern_to_proto).collect(),
    }
}

fn pattern_to_proto(pattern: spec::Pattern) -> proto::Pattern {
    let spec::Pattern {
        name,
        shapes,
        groups,
        cards,
        cancel,
        never_cancel,
        bonus,
        set_bonus,
        remove,
    } = pattern;
    let shapes = shapes.into_iter().map(Paired::number).collect();
    let groups = groups.into_iter().map(|slots| proto::SlotGroup { slots }).collect();
    proto::Pattern {
        name,
        shapes,
        groups,
        cards: cards.number(),
        cancel,
        never_cancel,
        bonus,
        set_bonus,
        remove,
    }
}

/// A part that is left out takes the defaults that it has in a rules file.
pub(crate) fn rules_from_proto(rules: proto::Rules) -> Result<Rules, RulesError> {
    let mut spec = Spec {
        name: rules.name,
        title: rules.title,
        description: rules.description,
        ..Spec::default()
    };
    if let Some(proto::SeatRange { min, max }) = rules.seats {
        spec.seats = spec::SeatRange { min, max };
    }
    if let Some(proto::GridShape { rows, columns }) = rules.grid {
        spec.grid = spec::GridShape { rows, columns };
    }
    for proto::CardKind { name, value, count, aliases } in rules.cards {
        let value = value.ok_or_else(|| RulesError::new("cards", "every card needs a value"))?;
        spec.cards.push(spec::CardKind { name, value, count, aliases });
    }
    if let Some(proto::DeckRule { packs, extra_pack_at }) = rules.deck {
        spec.deck = spec::DeckRule { packs, extra_pack_at };
    }
    if let Some(proto::TeeOffRule { choose, cards, private }) = rules.tee_off {
        spec.tee_off =
            spec::TeeOffRule { choose: Paired::read(choose, "tee_off.choose")?, cards, private };
    }
    if let Some(proto::TurnRule { after_discard, flip_only, swap_face_down }) = rules.turn {
        let after_discard = Paired::read(after_discard, "turn.after_discard")?;
        spec.turn = spec::TurnRule { after_discard, flip_only, swap_face_down };
    }
    if let Some(start) = rules.start {
        spec.start = spec::StartRule {
            dealer: Paired::read(start.dealer, "start.dealer")?,
            first_hole: Paired::read(start.first_hole, "start.first_hole")?,
            later_holes: Paired::read(start.later_holes, "start.later_holes")?,
        };
    }
    if let Some(proto::HoleRule { all_face_up, knock, last_turn, max_turns, penalty }) = rules.hole
    {
        let proto::Penalty { double, add, on_tie } = penalty.unwrap_or_default();
        let penalty = spec::Penalty { double, add, on_tie };
        spec.hole = spec::HoleRule { all_face_up, knock, last_turn, max_turns, penalty };
    }
    if let Some(proto::MatchRule { holes, target, max_holes, playoff }) = rules.r#match {
        spec.r#match = spec::MatchRule { holes, target, max_holes, playoff };
    }
    spec.patterns = rules.patterns.into_iter().map(pattern_from_proto).collect::<Result<_, _>>()?;
    Rules::new(spec)
}

fn pattern_from_proto(pattern: proto::Pattern) -> Result<spec::Pattern, RulesError> {
    let proto::Pattern {
        name,
        shapes,
        groups,
        cards,
        cancel,
        never_cancel,
        bonus,
        set_bonus,
        remove,
    } = pattern;
    let shapes = shapes
        .into_iter()
        .map(|shape| Paired::read(shape, "patterns.shapes"))
        .collect::<Result<_, _>>()?;
    let groups = groups.into_iter().map(|group| group.slots).collect();
    let cards = Paired::read(cards, "patterns.cards")?;
    Ok(spec::Pattern {
        name,
        shapes,
        groups,
        cards,
        cancel,
        never_cancel,
        bonus,
        set_bonus,
        remove,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Catalog;

    #[test]
    fn every_game_survives_the_wire() {
        for rules in Catalog::built_in().iter() {
            assert_eq!(rules_from_proto(rules_to_proto(rules)).as_ref(), Ok(&**rules));
        }
    }

    #[test]
    fn an_unset_choice_is_refused_with_the_choices() {
        let mut rules = rules_to_proto(&Catalog::built_in().get("skyjo").unwrap());
        rules.turn = Some(proto::TurnRule::default());
        let error = rules_from_proto(rules).unwrap_err().to_string();
        assert!(
            error.contains("turn.after_discard") && error.contains("AFTER_DISCARD_MAY_FLIP"),
            "{error}"
        );
    }
}
