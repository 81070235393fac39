//! A rules sheet that people could play from, written from the rules' data alone.

use super::checked::Rules;
use super::spec::{AfterDiscard, FirstDealer, Likeness, Pattern, Shape, Starter, TeeOffChoice};
use super::words::{counted, list};

const WIDTH: usize = 78;

impl Rules {
    /// The whole game in plain text, for a terminal of 80 columns.
    ///
    /// ```
    /// use backnine::rules::Catalog;
    ///
    /// let rules = Catalog::built_in().find("skyjo")?;
    /// assert!(rules.sheet().lines().all(|line| line.chars().count() <= 80));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sheet(&self) -> String {
        let heading = match (self.title(), self.name()) {
            (title, name) if title == name => name.into(),
            (title, name) => format!("{title} ({name})"),
        };
        let mut lines = vec![heading];
        lines.extend(wrap(&self.spec().description, "", ""));
        let sections = [
            ("Cards", self.cards_section()),
            ("The deal", self.deal_section()),
            ("A turn", self.turn_section()),
            ("The end of a hole", paragraph(&self.hole_sentences())),
            ("Scoring", self.scoring_section()),
            ("The match", paragraph(&self.match_sentences())),
        ];
        for (heading, body) in sections {
            lines.extend([String::new(), heading.into()]);
            lines.extend(body);
        }
        lines.join("\n") + "\n"
    }

    fn cards_section(&self) -> Vec<String> {
        let (spec, fewest) = (self.spec(), *self.seat_counts().start());
        let mut sentences = vec![format!("The deck has {} cards.", self.deck(fewest).len())];
        for seats in self.seat_counts().skip(1) {
            let size = self.deck(seats).len();
            if size != self.deck(seats - 1).len() {
                sentences.push(format!("From {seats} players it has {size}, in like proportion."));
            }
        }
        let mut lines = paragraph(&sentences);
        let names = spec.cards.iter().map(|kind| kind.name.chars().count());
        let width = names.fold("card".len(), usize::max);
        let also = spec.cards.iter().any(|kind| !kind.aliases.is_empty()).then_some("also called");
        let row = |name: &str, value: &str, copies: &str, also: &str| {
            format!("    {name:>width$}  {value:>7}  {copies:>6}  {also}").trim_end().to_owned()
        };
        lines.push(row("card", "strokes", "copies", also.unwrap_or_default()));
        for (card, kind) in self.cards().zip(&spec.cards) {
            let copies = self.deck(fewest).iter().filter(|&&other| other == card).count();
            let (value, copies) = (kind.value.to_string(), copies.to_string());
            lines.push(row(&kind.name, &value, &copies, &kind.aliases.join(", ")));
        }
        lines
    }

    fn deal_section(&self) -> Vec<String> {
        let (spec, start) = (self.spec(), self.spec().start);
        let players = match (spec.seats.min, spec.seats.max) {
            (min, max) if min == max => min.to_string(),
            (min, max) => format!("{min} to {max}"),
        };
        let dealer = match start.dealer {
            FirstDealer::LowestPick => {
                "Everyone picks a card, and the one that counts least deals first; those tied pick again"
            }
            FirstDealer::LastSeat => "The last seat deals first",
        };
        let (size, rows) = (self.grid_size(), counted(spec.grid.rows, "row"));
        let mut lines = paragraph(&[
            format!("For {players} players. {dealer}. The deal passes left after each hole."),
            format!("Shuffle, and deal each player {size} cards face down and unseen,"),
            format!("in {rows} of {}. The slots are numbered:", spec.grid.columns),
        ]);
        let numbers: Vec<String> = self.slots().iter().map(|slot| slot.to_string()).collect();
        lines.extend(self.rows(&numbers).iter().map(|row| format!("    {row}")));

        let mut sentences =
            vec!["Turn up one card to start the pile; the rest is the stock.".into()];
        sentences.extend(self.tee_off_sentence());
        // Before the first hole, nobody has gone out.
        let first = match start.first_hole {
            Starter::WentOut => Starter::LeftOfDealer,
            starter => starter,
        };
        sentences.push(if first == start.later_holes {
            format!("The first turn goes to {}.", starter(first))
        } else {
            let (first, later) = (starter(first), starter(start.later_holes));
            format!("In the first hole, the first turn goes to {first}. Later it goes to {later}.")
        });
        sentences.push("Play passes left.".into());
        lines.extend(paragraph(&sentences));
        lines
    }

    fn tee_off_sentence(&self) -> Option<String> {
        let rule = self.spec().tee_off;
        let which = match rule.choose {
            TeeOffChoice::Any if rule.cards == 0 => return None,
            TeeOffChoice::Any => format!("any {} of their cards", rule.cards),
            TeeOffChoice::Column => "any one of their columns".into(),
            TeeOffChoice::BottomRow => "their bottom row".into(),
        };
        Some(if rule.private {
            format!("To tee off, everyone takes one private look at {which}.")
        } else {
            format!("To tee off, everyone turns up {which}.")
        })
    }

    fn turn_section(&self) -> Vec<String> {
        let (turn, hole) = (self.spec().turn, self.spec().hole);
        let discard = match turn.after_discard {
            AfterDiscard::Nothing => "discard it.",
            AfterDiscard::Flip => "discard it and turn up one of your face-down cards.",
            AfterDiscard::MayFlip => "discard it and, if you like, turn up a face-down card.",
            AfterDiscard::FlipOrSkipLast => {
                "discard it and turn up one of your face-down cards. With just one left, you may \
                 discard and leave it face down."
            }
        };
        let mut choices = vec![
            "Take the top card of the pile, and swap it into your grid.".to_owned(),
            format!(
                "Draw from the stock, for your eyes only. Swap it into your grid, or {discard}"
            ),
        ];
        choices.extend(turn.flip_only.then(|| "Just turn up one of your face-down cards.".into()));
        choices.extend(hole.knock.then(|| "Knock, unless someone is out already.".into()));

        let lies = if turn.swap_face_down { "face down" } else { "face up" };
        let mut sentences = vec![format!(
            "A swap may replace any card, seen or not. The new card lies {lies}, and the old one \
             goes face up on the pile."
        )];
        for pattern in self.spec().patterns.iter().filter(|pattern| pattern.remove) {
            sentences.push(format!(
                "{}, once all face up, leave the grid and go on top of the pile.",
                subject(pattern)
            ));
        }
        sentences.push("To draw from an empty stock, first shuffle all of the pile but its top card into a new one.".into());
        [paragraph(&["Do one of these:".into()]), bullets(&choices), paragraph(&sentences)].concat()
    }

    fn hole_sentences(&self) -> Vec<String> {
        let hole = self.spec().hole;
        let ways = [(hole.all_face_up, "having no card face down"), (hole.knock, "knocking")];
        let ways = list(ways.iter().filter(|(way, _)| *way).map(|(_, how)| how), "or by");
        let then = if hole.last_turn {
            "Everyone else then gets one last turn."
        } else {
            "That ends the hole at once."
        };
        let removes = if self.removes() { ", which may make more cards leave" } else { "" };
        let cap = counted(hole.max_turns, "turn");
        vec![
            format!("You go out by {ways}. {then}"),
            format!("A hole also ends once everyone has had {cap} and nobody is out."),
            format!("All cards are then turned up{removes}."),
        ]
    }

    fn scoring_section(&self) -> Vec<String> {
        let mut rules: Vec<String> = self.spec().patterns.iter().map(scoring).collect();
        let penalty = self.spec().hole.penalty;
        let cost = match (penalty.double, penalty.add) {
            (false, 0) => None,
            (false, add) => Some(format!("add {}", counted(add, "stroke"))),
            (true, 0) => Some("double your score, if it is above 0".into()),
            (true, add) => Some(format!("double your score, if it is above 0, and then add {add}")),
        };
        let beaten = if penalty.on_tie { "the same as you or less" } else { "less than you" };
        rules.extend(
            cost.map(|cost| format!("If you went out and anyone else scores {beaten}, {cost}.")),
        );
        [paragraph(&["Add up the strokes of your cards.".into()]), bullets(&rules)].concat()
    }

    fn match_sentences(&self) -> Vec<String> {
        let rule = self.spec().r#match;
        let holes = counted(rule.holes.unwrap_or(rule.max_holes), "hole");
        let length = match rule.target {
            Some(target) => format!(
                "Play until a hole ends with someone's total at {target} or more, but at most {holes}."
            ),
            None => format!("Play {holes}."),
        };
        let ties = if rule.playoff {
            format!(
                "Those tied for it play on alone, and whoever loses a hole drops out, until one \
                 is left or the match has had {}.",
                counted(rule.max_holes, "hole")
            )
        } else {
            "Those tied for it share the win.".into()
        };
        vec![length, "The lowest total wins.".into(), ties]
    }
}

fn starter(starter: Starter) -> String {
    let by_sum = |end| {
        format!("whoever shows the {end} sum (on a tie, the first of them left of the dealer)")
    };
    match starter {
        Starter::LeftOfDealer => "the player left of the dealer".into(),
        Starter::HighestTeeOff => by_sum("highest"),
        Starter::LowestTeeOff => by_sum("lowest"),
        Starter::WentOut => "whoever went out in the hole before".into(),
    }
}

/// `Equal cards that fill a row or a column`.
fn subject(pattern: &Pattern) -> String {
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
    format!("{cards} that fill {}", list(shapes.chain(groups), "or"))
}

fn scoring(pattern: &Pattern) -> String {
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

fn paragraph(sentences: &[String]) -> Vec<String> {
    wrap(&sentences.join(" "), "  ", "  ")
}

fn bullets(items: &[String]) -> Vec<String> {
    items.iter().flat_map(|item| wrap(item, "  - ", "    ")).collect()
}

fn wrap(text: &str, first_indent: &str, indent: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH => {
                *line += &format!(" {word}");
            }
            Some(_) => lines.push(format!("{indent}{word}")),
            None => lines.push(format!("{first_indent}{word}")),
        }
    }
    lines
}
