//! One entry of a TOML file, which knows its line and its path, and so can say what is wrong.

use toml::de::{DeTable, DeValue};

use super::error::RulesError;
use super::words::{excerpt, fold, printable, suggest};

type Read<T> = Result<T, RulesError>;

/// A key and its value, or an item of a list.
#[derive(Clone)]
pub(super) struct TomlEntry<'a> {
    source: &'a str,
    /// Where it starts in `source`.
    offset: usize,
    /// The keys that lead to it, with dots between.
    path: String,
    pub key: &'a str,
    value: &'a DeValue<'a>,
}

/// Parses a file into the value of its top table.
pub(super) fn document(source: &str) -> Read<DeValue<'_>> {
    let table = DeTable::parse(source).map_err(|error| {
        let line = error.span().map(|span| line_at(source, span.start));
        let text = line.and_then(|line| source.lines().nth(line - 1)).unwrap_or_default().trim();
        let hint = if text.contains(['“', '”', '‘', '’', '−', '–']) {
            "; use plain quotes and minus signs, not a word processor's"
        } else {
            ""
        };
        let problem = format!("{} in `{}`{hint}", printable(error.message()), excerpt(text));
        RulesError::new("", problem).on_line(line)
    })?;
    Ok(DeValue::Table(table.into_inner()))
}

fn line_at(source: &str, offset: usize) -> usize {
    source.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Keys and fixed words read the same in any letter case, and with `-` or `_`.
fn same_word(typed: &str, word: &str) -> bool {
    fold(typed).replace('_', "-") == fold(word).replace('_', "-")
}

impl<'a> TomlEntry<'a> {
    pub fn top(source: &'a str, value: &'a DeValue<'a>) -> TomlEntry<'a> {
        TomlEntry { source, offset: 0, path: String::new(), key: "", value }
    }

    pub fn error(&self, problem: impl Into<String>) -> RulesError {
        RulesError::new(&self.path, problem).on_line(Some(line_at(self.source, self.offset)))
    }

    fn expected(&self, what: &str) -> RulesError {
        let found = match self.value {
            DeValue::String(text) => format!("the text \"{}\"", excerpt(text)),
            DeValue::Integer(number) => excerpt(&number.to_string()),
            DeValue::Float(number) => excerpt(&number.to_string()),
            DeValue::Boolean(flag) => flag.to_string(),
            DeValue::Datetime(_) => "a date".into(),
            DeValue::Array(_) => "a list".into(),
            DeValue::Table(_) => "a table".into(),
        };
        self.error(format!("must be {what}, not {found}"))
    }

    /// The line of the entry at a dotted path, or else of the nearest table around it.
    pub fn line_of(&self, path: &str) -> Option<usize> {
        self.entries("").ok()?.into_iter().find_map(|entry| {
            let ends = path.match_indices('.').map(|(end, _)| end).chain([path.len()]);
            let leads_there = ends.into_iter().any(|end| same_word(&entry.path, &path[..end]));
            leads_there.then(|| entry.line_of(path).unwrap_or(line_at(self.source, entry.offset)))
        })
    }

    /// The entries of a table, in the file's order. `example` shows one, should this be no table.
    pub fn entries(&self, example: &str) -> Read<Vec<TomlEntry<'a>>> {
        let DeValue::Table(table) = self.value else {
            return Err(self.expected(&format!("a table, such as {{ {example} }}")));
        };
        let dot = if self.path.is_empty() { "" } else { "." };
        let entries = table.iter().map(|(key, value)| TomlEntry {
            source: self.source,
            offset: key.span().start,
            path: format!("{}{dot}{}", self.path, excerpt(key.get_ref())),
            key: key.get_ref(),
            value: value.get_ref(),
        });
        Ok(entries.collect())
    }

    /// The entries of a table that may have these keys and no other.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Read<[Option<TomlEntry<'a>>; N]> {
        let mut found = [const { None }; N];
        for entry in self.entries(&format!("{} = …", keys[0]))? {
            let Some(index) = keys.iter().position(|key| same_word(entry.key, key)) else {
                let remedy = misplaced(&entry).unwrap_or_else(|| suggest(entry.key, keys));
                return Err(entry.error(format!("there is no such key; {remedy}")));
            };
            if found[index].replace(entry.clone()).is_some() {
                return Err(entry.error("is given twice"));
            }
        }
        Ok(found)
    }

    /// Whether it is `false`, which drops what the parent has under this key.
    pub fn drops(&self) -> bool {
        self.value.as_bool() == Some(false)
    }

    pub fn flag(&self) -> Read<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn signed(&self) -> Read<i32> {
        let number = self.value.as_integer().ok_or_else(|| self.expected("a whole number"))?;
        i32::from_str_radix(number.as_str(), number.radix())
            .map_err(|_| self.expected("a number of ordinary size"))
    }

    pub fn count(&self) -> Read<u32> {
        self.signed()?.try_into().map_err(|_| self.expected("0 or more"))
    }

    /// A number that may have a fraction.
    pub fn real(&self) -> Read<f64> {
        match self.value {
            DeValue::Float(number) => {
                number.as_str().parse().map_err(|_| self.expected("a number"))
            }
            DeValue::Integer(_) => self.signed().map(f64::from),
            _ => Err(self.expected("a number")),
        }
    }

    /// None if it is `false`.
    pub fn unless_dropped<T>(&self, read: impl Fn(&Self) -> Read<T>) -> Read<Option<T>> {
        (!self.drops()).then(|| read(self)).transpose()
    }

    pub fn text(&self) -> Read<String> {
        let text = self.value.as_str().ok_or_else(|| self.expected("text in quotes"))?;
        Ok(text.trim().into())
    }

    /// A card's name, which needs no quotes if it is a number.
    pub fn card_name(&self) -> Read<String> {
        if self.value.is_integer() { Ok(self.signed()?.to_string()) } else { self.text() }
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Read<T> {
        let words = || choices.iter().map(|&(word, _)| word);
        let typed = self
            .text()
            .map_err(|_| self.expected(&format!("one of {:?}", Vec::from_iter(words()))))?;
        let chosen = choices.iter().find(|(word, _)| same_word(&typed, word));
        chosen.map(|&(_, choice)| choice).ok_or_else(|| {
            self.error(format!("cannot be \"{}\"; {}", excerpt(&typed), suggest(&typed, words())))
        })
    }

    pub fn list<T>(&self, read: impl Fn(&TomlEntry<'a>) -> Read<T>) -> Read<Vec<T>> {
        let DeValue::Array(items) = self.value else { return Err(self.expected("a list in [ ]")) };
        let item = |value: &'a toml::Spanned<DeValue<'a>>| {
            read(&TomlEntry { offset: value.span().start, value: value.get_ref(), ..self.clone() })
        };
        items.iter().map(item).collect()
    }
}

/// Where a key belongs that is spelt well, but stands in the wrong table.
fn misplaced(entry: &TomlEntry<'_>) -> Option<String> {
    let mut homes = super::overlay::KEYS.iter();
    let (home, _) = homes.find(|(_, keys)| keys.iter().any(|key| same_word(entry.key, key)))?;
    Some(match *home {
        "" => "it belongs at the top of the file, above every [table]".into(),
        home => format!("it belongs under [{home}]"),
    })
}
