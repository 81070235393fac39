//! The measurements behind `docs/strategy.md`, from holes of Play Nine between two seats.
//!
//! `strategy TOPIC [HOLES]`, where the topic is `tee-off`, `take`, `keep`, `go-out` or `habits`.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use backnine::bots::Analyst;
use backnine::game::{Event, Match, Move, Phase, Seed, Seeded, View, Viewer};
use backnine::rules::{Card, Catalog, Rules, Seat, Slot};

/// A seat's decision, with the expert's cost for each move, best first.
struct Choice<'a> {
    view: View<'a>,
    seat: Seat,
    costs: Vec<(Move, f64)>,
}

/// The moves that a player allows itself. It makes the best of them.
type Habit = fn(&Choice<'_>, Move) -> bool;

/// Samples, by the heading of their row and a number within it.
type Table = BTreeMap<(&'static str, i32), Vec<f64>>;

impl Choice<'_> {
    fn value(&self, card: Card) -> i32 {
        self.view.rules().value(card)
    }

    fn top(&self) -> Card {
        self.view.pile().last().copied().unwrap_or(Card::UNKNOWN)
    }

    fn at(&self, slot: Slot) -> Card {
        self.view.hand(self.seat).at(slot)
    }

    /// The card above or below a slot.
    fn partner(&self, slot: Slot) -> Card {
        self.at(Slot::new((slot.index() + 4) % 8))
    }

    /// Whether a card can make a new pair.
    fn pairs(&self, card: Card) -> bool {
        self.view
            .slots(self.seat)
            .iter()
            .any(|slot| self.partner(slot) == card && self.at(slot) != card)
    }

    fn face_down(&self) -> usize {
        self.view.face_down(self.seat).len()
    }

    /// What a seat shows, with 5 for each face-down card.
    fn showing(&self, seat: Seat) -> i32 {
        self.view.rules().strokes(&self.view.hand(seat))
            + 5 * self.view.face_down(seat).len() as i32
    }

    /// The cost of the best of some moves.
    fn cost(&self, among: impl Fn(Move) -> bool) -> f64 {
        self.costs.iter().find(|(mv, _)| among(*mv)).map_or(f64::NAN, |(_, cost)| *cost)
    }
}

fn percent(yes: bool) -> f64 {
    100.0 * f64::from(yes)
}

fn tee_off(choice: &Choice<'_>, table: &mut Table) {
    let first = choice.view.hand(choice.seat).iter().copied().find(|card| card.is_real());
    let Some(first) = first.filter(|_| choice.view.phase() == Phase::TeeOff) else { return };
    let same = |mv: Move| mv.slot().is_some_and(|slot| choice.partner(slot).is_real());
    let loss = choice.cost(same) - choice.cost(|mv| !same(mv));
    let heading = "strokes lost by a second card in the same column, by the first card";
    table.entry((heading, choice.value(first))).or_default().push(loss);
}

fn take(choice: &Choice<'_>, table: &mut Table) {
    if choice.view.phase() == Phase::Turn
        && choice.face_down() > 1
        && choice.view.went_out().is_none()
    {
        let heading = match choice.pairs(choice.top()) {
            true => "% of pile cards taken that make a pair, by card",
            false => "% of other pile cards taken, by card",
        };
        let taken = percent(choice.costs[0].0 != Move::DrawStock);
        table.entry((heading, choice.value(choice.top()))).or_default().push(taken);
    }
}

fn keep(choice: &Choice<'_>, table: &mut Table) {
    let open = choice.face_down() > 1 && choice.view.went_out().is_none();
    let Some(held) = choice.view.held().filter(|&held| open && !choice.pairs(held)) else { return };
    let kept = matches!(choice.costs[0].0, Move::Swap(_));
    let twice = |slot| choice.at(slot) == held && choice.partner(slot) == held;
    let heading = match choice.view.slots(choice.seat).iter().any(twice) {
        true => "% of drawn cards kept that start a second pair of a number, by card",
        false => "% of other drawn cards kept that make no pair, by card",
    };
    table.entry((heading, choice.value(held))).or_default().push(percent(kept));
    let unpaired =
        |&slot: &Slot| choice.at(slot).is_real() && choice.at(slot) != choice.partner(slot);
    let worst = choice
        .view
        .slots(choice.seat)
        .iter()
        .filter(unpaired)
        .map(|slot| choice.value(choice.at(slot)))
        .max();
    if let (Move::Swap(slot), Some(worst), ..=3) = (choice.costs[0].0, worst, choice.value(held)) {
        let heading = "% of kept cards up to 3 laid on a face-up card, by the worst one showing";
        table.entry((heading, worst)).or_default().push(percent(choice.at(slot).is_real()));
    }
}

fn go_out(choice: &Choice<'_>, table: &mut Table) {
    let (view, rules) = (&choice.view, choice.view.rules());
    let open = choice.face_down() == 1 && view.went_out().is_none();
    let (Some(held), Some(last), true) = (view.held(), view.face_down(choice.seat).first(), open)
    else {
        return;
    };
    let (best, other) = (choice.costs[0].0, view.seats().left_of(choice.seat));
    if best == Move::Discard || best.slot() == Some(last) {
        let heading = match view.face_down(other).len() {
            1 => "% out and not skipping, by the card's cost; the other seat has 1 face down",
            _ => "% out and not skipping, by the card's cost; the other seat has more",
        };
        let hand = view.hand(choice.seat);
        let added = rules.strokes(&hand.with(last, held)) - rules.strokes(&hand);
        table.entry((heading, added.clamp(0, 8))).or_default().push(percent(best != Move::Discard));
        let lead = choice.showing(other) - choice.showing(choice.seat);
        let heading = match added {
            ..=0 => "% out with a card that adds nothing, by the lead showing (from, in fives)",
            1..=4 => "% out with a card that adds 1 to 4, by the lead showing (from, in fives)",
            _ => "% out with a worse card, by the lead showing (from, in fives)",
        };
        let band = lead.div_euclid(5).clamp(-3, 5) * 5;
        table.entry((heading, band)).or_default().push(percent(best != Move::Discard));
    }
}

const HABITS: &[(&str, Habit)] = &[
    ("strokes lost a hole by never skipping", |_, mv| mv != Move::Discard),
    ("strokes lost a hole by never taking from the pile", |_, mv| {
        !matches!(mv, Move::TakeDiscard(_))
    }),
    ("strokes lost a hole by going out only on a pair", |choice, mv| {
        let out = choice.face_down() == 1 && choice.view.went_out().is_none();
        let card = choice.view.held().unwrap_or(choice.top());
        mv.slot().is_none_or(|slot| {
            let pair = choice.partner(slot) == card && !matches!(mv, Move::DiscardAndFlip(_));
            !out || choice.at(slot).is_real() || pair
        })
    }),
];

/// Plays a hole in which seat 0 keeps a habit. Gives its lead, with the luck taken out.
fn play(
    rules: &Arc<Rules>,
    number: u64,
    habit: Habit,
    mut watch: impl FnMut(&Choice<'_>),
) -> Result<f64, Box<dyn Error>> {
    let analyst = Analyst::new(rules, 2);
    let mut game = Match::with_dealer(rules.clone(), 2, number as u32 % 2)?;
    let (mut chance, mut luck) = (Seeded::without_nonces(&Seed::from_number(number), 2), 0.0);
    loop {
        let event = match game.deciding().first() {
            None => game.due(&mut chance).ok_or("the match ended before its first hole")?,
            Some(seat) => {
                let view = game.view(Viewer::Seat(seat));
                let choice = Choice { view, seat, costs: analyst.costs(&view) };
                watch(&choice);
                let mut moves = choice.costs.iter().map(|&(mv, _)| mv);
                let mv = moves.find(|&mv| seat.index() == 1 || habit(&choice, mv));
                game.decide(seat, mv.unwrap_or(choice.costs[0].0), &mut chance)?
            }
        };
        luck += analyst.luck(&game, &event)[0];
        if let Event::HoleScored(hole) = event {
            return Ok(f64::from(hole.scores[1].strokes - hole.scores[0].strokes) - luck);
        }
        game.apply(&event);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let holes: u64 = args.get(1).map_or(Ok(1000), |holes| holes.parse())?;
    let rules = Catalog::built_in().get("play-nine").ok_or("play-nine is built in")?;
    let count: Option<fn(&Choice<'_>, &mut Table)> = match args.first().map(String::as_str) {
        Some("tee-off") => Some(tee_off),
        Some("take") => Some(take),
        Some("keep") => Some(keep),
        Some("go-out") => Some(go_out),
        Some("habits") => None,
        _ => return Err("usage: strategy tee-off|take|keep|go-out|habits [HOLES]".into()),
    };
    let mut table = Table::new();
    for number in 0..holes {
        if let Some(count) = count {
            play(&rules, number, |_, _| true, |choice| count(choice, &mut table))?;
            continue;
        }
        for &(heading, habit) in HABITS {
            table.entry((heading, 0)).or_default().push(-play(&rules, number, habit, |_| {})?);
        }
    }
    let mut above = "";
    for ((heading, number), samples) in table {
        if std::mem::replace(&mut above, heading) != heading {
            println!("{heading}");
        }
        let size = samples.len() as f64;
        let mean = samples.iter().sum::<f64>() / size;
        let squares: f64 = samples.iter().map(|sample| (sample - mean) * (sample - mean)).sum();
        let label = count.map(|_| number.to_string()).unwrap_or_default();
        println!("{label:>5} {mean:8.2} ± {:5.2}  ({size} times)", 1.96 * squares.sqrt() / size);
    }
    Ok(())
}
