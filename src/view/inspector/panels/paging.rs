//! Searching and paging the rows of a list.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::{NamedProcess, view::inspector::protocol::Page};

impl Page {
    /// Keeps the items whose text has every word of the search, in any case. `#7` finds no `#70`.
    pub(super) fn filter<T>(
        &self,
        items: &mut Vec<T>,
        mut text_of: impl FnMut(&T, &mut String) -> std::fmt::Result,
    ) {
        let search = self.search.to_lowercase();
        let words: Vec<_> = search.split_whitespace().collect();
        if words.is_empty() {
            return;
        }
        let has = |text: &str, word: &str| match word.strip_prefix('#').map(str::parse::<u64>) {
            Some(Ok(_)) => text.split_whitespace().any(|own| own == word),
            _ => text.contains(word),
        };
        let mut text = String::new();
        items.retain(|item| {
            text.clear();
            let _ = text_of(item, &mut text);
            let text = text.to_lowercase();
            words.iter().all(|word| has(&text, word))
        });
    }

    /// The range of a list of `total` items that is shown: the last page, if the list has shrunk.
    pub(super) fn range(&self, total: usize) -> std::ops::Range<usize> {
        let limit = usize::from(self.limit).max(1);
        let start = if self.offset < total { self.offset } else { total.saturating_sub(1) / limit * limit };
        start..total.min(start + limit)
    }

    pub(super) fn cut<T>(&self, items: &[T], rows: impl FnOnce(&[T]) -> Value) -> Value {
        let range = self.range(items.len());
        json!({ "total": items.len(), "offset": range.start, "limit": self.limit, "rows": rows(&items[range]) })
    }

    pub(super) fn rows<T>(&self, items: &[T], row: impl FnMut(&T) -> Value) -> Value {
        self.cut(items, |shown| shown.iter().map(row).collect())
    }
}

pub(super) fn write_process(text: &mut String, process: Option<&NamedProcess>) -> std::fmt::Result {
    process.map_or(Ok(()), |process| write!(text, "{process} "))
}
