//! Pages of lists, as AIP-158 has them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::host::limits::PAGE;
use crate::host::{Error, Result};

const DEFAULT_SIZE: u32 = 50;
const MAX_SIZE: u32 = 500;

/// A request for one page. Its token holds a cursor, and the list and filters that it is for.
pub(super) struct Page {
    scope: String,
    pub size: u32,
    pub cursor: Option<String>,
}

impl Page {
    pub fn new(scope: String, size: u32, token: &str) -> Result<Page> {
        let read = || {
            let text = String::from_utf8(URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
            Some(
                text.strip_prefix(&scope)?
                    .strip_prefix('\n')
                    .filter(|cursor| !cursor.contains('\0'))?
                    .to_owned(),
            )
        };
        let cursor = if token.is_empty() { None } else { Some(read().ok_or_else(Page::foreign)?) };
        Ok(Page { scope, size: Page::size(size), cursor })
    }

    /// The most items that a request for this many gets.
    pub fn size(asked: u32) -> u32 {
        if asked == 0 { DEFAULT_SIZE } else { asked.min(MAX_SIZE) }
    }

    /// The token of the page that starts at this cursor.
    pub fn token(&self, cursor: &str) -> String {
        URL_SAFE_NO_PAD.encode(format!("{}\n{cursor}", self.scope))
    }

    pub fn foreign() -> Error {
        Error::invalid("page_token is not from this list with these filters")
    }

    /// How many items to fetch: one more than a page, which is where the next page starts.
    pub fn limit(&self) -> u32 {
        self.size + 1
    }

    /// Like [`Page::cut`], for items that can be large. The page may then be short.
    pub fn cut_messages<T: prost::Message>(
        mut self,
        items: &mut Vec<T>,
        cursor: impl Fn(&T) -> String,
    ) -> String {
        let mut bytes = 0;
        let is_last = |item: &T| {
            bytes += item.encoded_len();
            bytes >= PAGE
        };
        let fitting = items.iter().position(is_last).map_or(items.len(), |last| last + 1);
        self.size = self.size.min(fitting as u32);
        self.cut(items, cursor)
    }

    /// Cuts fetched items down to a page, and gives the next page's token.
    pub fn cut<T>(&self, items: &mut Vec<T>, cursor: impl Fn(&T) -> String) -> String {
        let token = items.get(self.size as usize).map(|next| self.token(&cursor(next)));
        items.truncate(self.size as usize);
        token.unwrap_or_default()
    }
}
