//! Names as people type them, and the small phrases of messages and rules sheets.

use std::fmt::Display;

/// The form in which names are compared: lower case, with every kind of dash as `-`.
pub(super) fn fold(name: &str) -> String {
    name.to_lowercase().replace(['−', '–', '—', '‐', '‑'], "-")
}

/// Whether a character could move a terminal's cursor, or reorder the text around it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Outside text with its control characters escaped.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if is_control(c) { c.escape_default().collect() } else { c.to_string() })
        .collect()
}

/// Outside text, printable and short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// What would work in place of a wrong name: the nearest one if any is near, and else all of them.
pub(crate) fn suggest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let (wrong, names) = (fold(&excerpt(wrong)), Vec::from_iter(names));
    let likeness = |name: &str| strsim::jaro_winkler(&wrong, &fold(name));
    // Among names of a letter or two, such as most cards', any one is as near as another.
    let nearest = (names.iter().filter(|name| name.len() > 2 && likeness(name) > 0.84))
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(name) => format!("did you mean \"{name}\"?"),
        None if names.is_empty() => "there are none".into(),
        None => format!("use {}", list(names, "or")),
    }
}

/// `a, b and c`.
pub(super) fn list(items: impl IntoIterator<Item = impl Display>, last: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((end, rest)) if !rest.is_empty() => format!("{} {last} {end}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `1 card`, `2 cards`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}
