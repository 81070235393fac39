//! A position as one line, written and read. `docs/search.md` specifies it.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use super::{Line, Tone};
use crate::game::{GridSetup, PoolSetup, Position, PositionError, PositionSetup, SlotSetup};
use crate::rules::{Card, Catalog, Rules, Seat, Seats, Slot, counted, excerpt, limits, suggest};

/// The game of a position that names none.
const DEFAULT_GAME: &str = "play-nine";
/// The words that begin a field. Any other part of a line is a grid.
const FIELDS: [&str; 17] = [
    "pile", "held", "seat", "out", "pool", "turns", "totals", "left", "dealer", "last-out", "hole",
    "playoff", "game", "power", "turn-end", "chosen", "met",
];
/// What commands print before a position.
const LABEL: &str = "Position:";
/// Stands for the grid of a seat that was not dealt this hole.
const NO_GRID: &str = "-";

type Parsed<T> = Result<T, PositionError>;

impl Position {
    /// The most bytes in a position's text. The largest rules allow none longer.
    pub const MAX_BYTES: usize = 64 * 1024;

    /// Reads a position: each seat's grid in turn, then its fields, with `|` between them.
    ///
    /// With no `rules`, the game is the built-in one that the text names, or else Play Nine.
    ///
    /// ```
    /// use backnine::game::Position;
    ///
    /// let error = Position::parse("? ? / [K] [K] | ? ? / [?] [?] | pile K K K | game golf-4", None);
    /// assert!(error.unwrap_err().to_string().contains("5 of the card K"));
    /// ```
    ///
    /// # Errors
    ///
    /// If the text is not a position of these rules, or no match could stand at it.
    pub fn parse(text: &str, rules: Option<&Arc<Rules>>) -> Result<Position, PositionError> {
        if text.len() > Position::MAX_BYTES {
            return refuse(format!("a position has at most {} bytes", Position::MAX_BYTES));
        }
        Parts::split(text)?.read(rules)?.check()
    }

    /// As commands print it, to be copied.
    pub(crate) fn line(&self) -> Line {
        Line::toned(format!("{LABEL} {self}"), Tone::Faint)
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let setup = PositionSetup::of(&self.view(), self.seat());
        let (rules, grids) = (&*setup.rules, &setup.grids);
        let cards = |cards: &[Card]| spaced(cards.iter().map(|&card| rules.card_name(card)));
        let mut parts = Vec::from_iter(grids.iter().map(|grid| write_grid(rules, &grid.slots)));
        parts.push(format!("pile {}", cards(&setup.pile)));
        parts.extend(setup.held.map(|card| format!("held {}", cards(&[card]))));
        parts.extend(setup.power_step.map(|step| format!("power {step}")));
        parts.extend(setup.turn_end.then(|| "turn-end".into()));
        let chosen = setup.chosen.iter().map(|(seat, slot)| format!("{seat}.{slot}"));
        parts.extend((chosen.len() > 0).then(|| format!("chosen {}", spaced(chosen))));
        parts.push(format!("seat {}", setup.seat));
        parts.extend(setup.went_out.map(|seat| format!("out {seat}")));
        for pool in &setup.pools {
            let slots = pool.slots.iter().map(|(seat, slot)| format!("{seat}.{slot}"));
            let places = pool.stock.then(|| "stock".into()).into_iter().chain(slots);
            parts.push(format!("pool {} / {}", cards(&pool.cards), spaced(places)));
        }
        if grids.iter().any(|grid| grid.turns > 0) {
            parts.push(format!("turns {}", spaced(grids.iter().map(|grid| grid.turns))));
        }
        if grids.iter().any(|grid| grid.total != 0) {
            parts.push(format!("totals {}", spaced(grids.iter().map(|grid| grid.total))));
        }
        let met = || grids.iter().flat_map(|grid| &grid.times_met);
        parts.extend(met().any(|&times| times > 0).then(|| format!("met {}", spaced(met()))));
        if grids.iter().any(|grid| grid.left) {
            parts.push(format!("left {}", spaced(setup.seats(|grid| grid.left).iter())));
        }
        parts.push(format!("dealer {}", setup.dealer));
        parts.extend(setup.went_out_before.map(|seat| format!("last-out {seat}")));
        let of = fixed_holes(rules).map_or(String::new(), |holes| format!(" of {holes}"));
        parts.push(format!("hole {}{of}", setup.hole));
        parts.extend(setup.playoff.then(|| "playoff".into()));
        parts.push(format!("game {}", rules.name()));
        f.write_str(&parts.join(" | "))
    }
}

fn write_grid(rules: &Rules, slots: &[SlotSetup]) -> String {
    let slot = |slot: &SlotSetup| match (slot, rules.card_name(slot.card())) {
        (SlotSetup::Private(_), name) => format!("[{name}]"),
        (SlotSetup::Public(_), name) => format!("[[{name}]]"),
        (SlotSetup::Spied(_, knowers), name) => {
            format!("[{name}]@{}", spaced(knowers.iter()).replace(' ', "+"))
        }
        (_, name) => name.into(),
    };
    let rows = slots.chunks(rules.spec().grid.columns as usize);
    let text = Vec::from_iter(rows.map(|row| spaced(row.iter().map(slot)))).join(" / ");
    match slots.first() {
        None => NO_GRID.into(),
        // A house's card may be called like a field.
        Some(first) if field_called(&slot(first)).is_some() || slot(first) == LABEL => {
            format!("/ {text}")
        }
        Some(_) => text,
    }
}

/// The length of a match, if it is a number of holes and nothing else.
fn fixed_holes(rules: &Rules) -> Option<u32> {
    rules.spec().r#match.holes.filter(|_| rules.spec().r#match.target.is_none())
}

fn spaced(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(" ")
}

fn field_called(word: &str) -> Option<&'static str> {
    let word = word.strip_suffix(':').unwrap_or(word);
    FIELDS.into_iter().find(|field| field.eq_ignore_ascii_case(word))
}

fn refuse<T>(problem: impl ToString) -> Parsed<T> {
    Err(PositionError(problem.to_string()))
}

/// A line, cut into words. A `/` is a word of its own.
struct Parts<'a> {
    grids: Vec<Vec<&'a str>>,
    fields: Vec<(&'static str, Vec<&'a str>)>,
}

impl<'a> Parts<'a> {
    fn split(text: &'a str) -> Parsed<Parts<'a>> {
        let parts_words = |c: char| c.is_whitespace() || ",\"'“”‘’\u{feff}\u{200b}".contains(c);
        let mut parts = Parts { grids: Vec::new(), fields: Vec::new() };
        for part in text.split('|') {
            let rows =
                part.split('/').flat_map(|row| ["/"].into_iter().chain(row.split(parts_words)));
            let mut words = rows.skip(1).filter(|word| !word.is_empty()).peekable();
            // Commands print this before a position, and people copy the whole line.
            words.next_if_eq(&LABEL);
            let words = Vec::from_iter(words);
            let Some(first) = words.first() else { continue };
            match field_called(first) {
                Some(name) if name != "pool" && parts.field(name).is_some() => {
                    return refuse(format!("{name} is given twice"));
                }
                Some(name) => parts.fields.push((name, words[1..].into())),
                None if parts.field("pile").is_some() && first.contains(char::is_alphabetic) => {
                    let remedy = suggest(first, FIELDS);
                    return refuse(format!("there is no field \"{}\"; {remedy}", excerpt(first)));
                }
                None => parts.grids.push(words),
            }
        }
        Ok(parts)
    }

    fn field(&self, name: &str) -> Option<&[&'a str]> {
        self.fields.iter().find(|field| field.0 == name).map(|field| &field.1[..])
    }

    /// The value of a field that takes one.
    fn one<T>(&self, name: &str, read: impl Fn(&str) -> Parsed<T>) -> Parsed<Option<T>> {
        match self.field(name) {
            None => Ok(None),
            Some([word]) => within(name, read(word)).map(Some),
            Some(words) => refuse(format!("{name} takes one value, not {}", words.len())),
        }
    }

    fn many<T>(&self, name: &str, read: impl Fn(&str) -> Parsed<T>) -> Parsed<Vec<T>> {
        within(name, self.field(name).unwrap_or_default().iter().map(|word| read(word)).collect())
    }

    /// A number for each seat; all 0 if the field is absent.
    fn per_seat<N: FromStr + Default + Clone>(&self, name: &str) -> Parsed<Vec<N>> {
        let (numbers, seats) = (self.many(name, number)?, self.grids.len());
        match self.field(name) {
            None => Ok(vec![N::default(); seats]),
            Some(_) if numbers.len() == seats => Ok(numbers),
            Some(_) => refuse(format!("{name} takes a number for each of the {seats} seats")),
        }
    }

    fn rules(&self, given: Option<&Arc<Rules>>) -> Parsed<Arc<Rules>> {
        match (given, self.one("game", |name| Ok(name.to_lowercase()))?) {
            (Some(rules), Some(name)) if rules.name().to_lowercase() != name => {
                refuse(format!("the position is of {}, not of {}", excerpt(&name), rules.name()))
            }
            (Some(rules), _) => Ok(rules.clone()),
            (None, name) => Catalog::built_in()
                .find(name.as_deref().unwrap_or(DEFAULT_GAME))
                .or_else(|error| refuse(format!("{error} (for house rules, give their file)"))),
        }
    }

    fn read(&self, given: Option<&Arc<Rules>>) -> Parsed<PositionSetup> {
        let mut rules = self.rules(given)?;
        let hole = match self.field("hole") {
            Some([hole, of, holes]) if of.eq_ignore_ascii_case("of") => {
                let holes = within("hole", number(holes))?;
                if fixed_holes(&rules) != Some(holes) {
                    rules = Arc::new(rules.with_holes(holes).or_else(refuse)?);
                }
                within("hole", number(hole))?
            }
            _ => self.one("hole", number)?.unwrap_or(1),
        };
        let Some(last) = self.grids.len().checked_sub(1).filter(|&last| last < limits::SEATS)
        else {
            let (found, most) = (counted(self.grids.len(), "grid"), limits::SEATS);
            return refuse(format!(
                "a position has a grid for each of 2 to {most} seats, not {found}"
            ));
        };
        for flag in ["playoff", "turn-end"] {
            if self.field(flag).is_some_and(|words| !words.is_empty()) {
                return refuse(format!("{flag} takes no value"));
            }
        }
        let (met, counters) = (self.many("met", number)?, rules.counters().count());
        if self.field("met").is_some() && met.len() != counters * self.grids.len() {
            let each = counted(counters, "number");
            return refuse(format!(
                "met takes {each} for each seat: one for each adjustment with an nth"
            ));
        }
        let seat = |word: &str| match number(word)? {
            seat if seat <= last => Ok(Seat::new(seat)),
            seat => refuse(format!("there is no seat {seat}; the seats run from 0 to {last}")),
        };
        let own = self.one("seat", seat)?.unwrap_or(Seat::new(0));
        let (totals, turns) = (self.per_seat("totals")?, self.per_seat("turns")?);
        let left = self.many("left", seat)?;
        let grid = |(index, words): (usize, &Vec<&str>)| {
            let slots = read_grid(&rules, words, index == own.index(), seat);
            Ok(GridSetup {
                slots: within(&format!("seat {index}"), slots)?,
                total: totals[index],
                turns: turns[index],
                left: left.contains(&Seat::new(index)),
                times_met: met.iter().copied().skip(index * counters).take(counters).collect(),
            })
        };
        let pools = self.fields.iter().filter(|field| field.0 == "pool");
        let pools = pools.map(|(name, words)| within(name, read_pool(&rules, words, seat)));
        Ok(PositionSetup {
            seat: own,
            grids: self.grids.iter().enumerate().map(grid).collect::<Parsed<_>>()?,
            pile: self.many("pile", |word| card(&rules, word))?,
            held: self.one("held", |word| card(&rules, word))?,
            hole,
            playoff: self.field("playoff").is_some(),
            dealer: self.one("dealer", seat)?.unwrap_or(Seat::new(last)),
            went_out: self.one("out", seat)?,
            went_out_before: self.one("last-out", seat)?,
            pools: pools.collect::<Parsed<_>>()?,
            power_step: self.one("power", number)?,
            turn_end: self.field("turn-end").is_some(),
            chosen: self.many("chosen", |word| place(&rules, word, seat, "not SEAT.SLOT"))?,
            rules: rules.clone(),
        })
    }
}

/// Says in which part of the line a mistake is.
fn within<T>(part: &str, read: Parsed<T>) -> Parsed<T> {
    read.or_else(|error| refuse(format!("{part}: {error}")))
}

fn number<N: FromStr>(word: &str) -> Parsed<N> {
    let wrong = |_| refuse(format!("\"{}\" is not a whole number that fits", excerpt(word)));
    word.replace('−', "-").parse().or_else(wrong)
}

fn card(rules: &Rules, word: &str) -> Parsed<Card> {
    let card = rules.typed_card(word).filter(|card| card.is_real());
    card.map_or_else(|| refuse(rules.no_such_card(word)), Ok)
}

fn read_grid(
    rules: &Rules,
    words: &[&str],
    own: bool,
    seat: impl Fn(&str) -> Parsed<Seat>,
) -> Parsed<Vec<SlotSetup>> {
    if words == [NO_GRID] {
        return Ok(Vec::new());
    }
    fn bracketed(word: &str) -> Option<&str> {
        word.strip_prefix('[')?.strip_suffix(']')
    }
    let slot = |word: &&str| {
        if let Some((name, knowers)) = word.strip_prefix('[').and_then(|it| it.split_once("]@")) {
            let card = if name == "?" { Card::UNKNOWN } else { card(rules, name)? };
            return Ok(SlotSetup::Spied(
                card,
                knowers.split('+').map(&seat).collect::<Parsed<Seats>>()?,
            ));
        }
        Ok(match (*word, bracketed(word)) {
            ("?", _) => SlotSetup::Unseen,
            ("_", _) => SlotSetup::Gone,
            (name, None) => SlotSetup::FaceUp(card(rules, name)?),
            (_, Some("?")) => SlotSetup::Private(Card::UNKNOWN),
            (_, Some(name)) => match bracketed(name) {
                None if own => SlotSetup::Private(card(rules, name)?),
                inner => SlotSetup::Public(card(rules, inner.unwrap_or(name))?),
            },
        })
    };
    let rows = words.split(|word| *word == "/").filter(|row| !row.is_empty());
    let rows = rows.map(|row| row.iter().map(slot).collect()).collect::<Parsed<Vec<Vec<_>>>>()?;
    rules.check_shape(&rows).or_else(refuse)?;
    Ok(rows.concat())
}

/// Reads `SEAT.SLOT`. `wrong` says what any other word is.
fn place(
    rules: &Rules,
    word: &str,
    seat: impl Fn(&str) -> Parsed<Seat>,
    wrong: &str,
) -> Parsed<(Seat, Slot)> {
    let wrong = || refuse(format!("\"{}\" is {wrong}", excerpt(word)));
    let Some((owner, slot)) = word.split_once('.') else { return wrong() };
    let Some(slot) = rules.slot(number(slot)?) else { return wrong() };
    Ok((seat(owner)?, slot))
}

fn read_pool(
    rules: &Rules,
    words: &[&str],
    seat: impl Fn(&str) -> Parsed<Seat>,
) -> Parsed<PoolSetup> {
    let (cards, places) = match words.iter().position(|word| *word == "/") {
        Some(slash) => (&words[..slash], &words[slash + 1..]),
        None => (words, &["stock"][..]),
    };
    let place = |word: &&str| place(rules, word, &seat, "neither stock nor SEAT.SLOT");
    let is_stock = |word: &&str| word.eq_ignore_ascii_case("stock");
    Ok(PoolSetup {
        cards: cards.iter().map(|word| card(rules, word)).collect::<Parsed<_>>()?,
        stock: places.iter().any(is_stock),
        slots: places.iter().filter(|word| !is_stock(word)).map(place).collect::<Parsed<_>>()?,
    })
}
