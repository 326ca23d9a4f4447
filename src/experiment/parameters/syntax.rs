//! The syntax of values: lists, `[1, 2]`, `{mean: 2}`, `Fixed(2)`, `Normal { mean: 2, sd: 1 }`, and so JSON.

use std::collections::HashSet;

use super::error::ValueError;
use super::number::{self, Number};
use super::value::Value;

const MAX_DEPTH: usize = 32;

/// Lists the byte offsets of the `separators` outside brackets and quotes, and whether all of those are closed.
fn find_separators(text: &str, separators: &[char]) -> (Vec<usize>, bool) {
    let (mut offsets, mut closers) = (Vec::new(), Vec::new());
    let (mut quote, mut is_escaped, mut previous) = (None, false, ',');
    for (offset, c) in text.char_indices() {
        match (quote, c) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), _) if c == open => quote = None,
            (Some(_), _) => {}
            (None, '"') => quote = Some(c),
            // An apostrophe inside a word is a letter.
            (None, '\'') if ",:=[{(".contains(previous) => quote = Some(c),
            (None, '[') => closers.push(']'),
            (None, '{') => closers.push('}'),
            (None, '(') => closers.push(')'),
            (None, _) if closers.last() == Some(&c) => _ = closers.pop(),
            (None, _) if closers.is_empty() && separators.contains(&c) => offsets.push(offset),
            _ => {}
        }
        if !c.is_whitespace() {
            previous = c;
        }
    }
    (offsets, quote.is_none() && closers.is_empty())
}

/// Splits at the first of the ASCII `separators` that is outside brackets and quotes.
pub(crate) fn split_pair<'a>(text: &'a str, separators: &[char]) -> Option<(&'a str, &'a str)> {
    let offset = *find_separators(text, separators).0.first()?;
    Some((&text[..offset], &text[offset + 1..]))
}

/// Splits at the commas outside brackets and quotes, and trims the items. A comma may follow the last one.
pub(crate) fn split_list(text: &str) -> Result<Vec<&str>, ValueError> {
    let (offsets, is_closed) = find_separators(text, &[',']);
    if !is_closed {
        return Err(ValueError::Unclosed);
    }
    let starts = [0].into_iter().chain(offsets.iter().map(|offset| offset + 1));
    let ends = offsets.iter().copied().chain([text.len()]);
    let mut items: Vec<&str> = starts.zip(ends).map(|(start, end)| text[start..end].trim()).collect();
    items.pop_if(|item| item.is_empty());
    if items.contains(&"") { Err(ValueError::EmptyItem) } else { Ok(items) }
}

/// As [`split_list`], but rejects a comma that can only be inside a number, as in `1,000` or `0,05`.
fn split_values(text: &str) -> Result<Vec<&str>, ValueError> {
    let items = split_list(text)?;
    let splits_number = |[left, right]: &[&str; 2]| {
        Number::parse(left.trim_start_matches('+')).is_ok()
            && !number::has_leading_zero(left)
            && number::has_leading_zero(right)
    };
    if items.array_windows().any(splits_number) { Err(ValueError::CommaInNumber) } else { Ok(items) }
}

/// Splits the values of a sweep. `1,500` is rejected too, as likelier one number than two.
pub(super) fn split_sweep(text: &str) -> Result<Vec<&str>, ValueError> {
    let integer = text.trim().trim_start_matches('-').split('.').next().unwrap_or_default();
    if let [b'1'..=b'9', b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] = integer.as_bytes()
        && text.matches(',').count() == 1
    {
        return Err(ValueError::CommaInNumber);
    }
    let items = split_values(text)?;
    Ok(if items.is_empty() { vec![""] } else { items })
}

/// Parses one value. Its scalars stay tokens until a type reads them.
pub(super) fn parse_value(text: &str) -> Result<Value, ValueError> {
    parse_nested(text, 0)
}

fn parse_nested(text: &str, depth: usize) -> Result<Value, ValueError> {
    let text = text.trim();
    if let Some(string) = remove_quotes(text) {
        return Ok(Value::String(string));
    }
    let (Some(open), true) = (text.find(['[', '{', '(']), text.ends_with([']', '}', ')'])) else {
        return Ok(Value::Token(text.to_owned()));
    };
    if depth == MAX_DEPTH {
        return Err(ValueError::TooDeep(MAX_DEPTH));
    }
    let (variant, items) = (text[..open].trim(), split_values(&text[open + 1..text.len() - 1])?);
    let parse_item = |item: &str| parse_nested(item, depth + 1);
    let data = match (text.as_bytes()[open], &items[..]) {
        (b'{', _) => parse_entries(&items, parse_item)?,
        (b'(', [item]) if !variant.is_empty() => parse_item(item)?,
        _ => Value::List(items.into_iter().map(parse_item).collect::<Result<_, _>>()?),
    };
    Ok(match variant {
        "" => data,
        "Some" | "some" => Value::Some(Box::new(data)),
        _ => Value::Map(vec![(Value::Token(variant.to_owned()), data)]),
    })
}

fn parse_entries(
    items: &[&str],
    parse_item: impl Fn(&str) -> Result<Value, ValueError>,
) -> Result<Value, ValueError> {
    let (mut entries, mut keys) = (Vec::new(), HashSet::new());
    for item in items {
        let (key, value) =
            split_pair(item, &[':', '=']).ok_or_else(|| ValueError::Entry((*item).to_owned()))?;
        let key = parse_item(key)?;
        if !keys.insert(key.to_string()) {
            return Err(ValueError::DuplicateKey(key.to_string()));
        }
        entries.push((key, parse_item(value)?));
    }
    Ok(Value::Map(entries))
}

fn remove_quotes(text: &str) -> Option<String> {
    let strip_quotes = |quote| Some(text.strip_prefix(quote)?.strip_suffix(quote)?.to_owned());
    serde_json::from_str(text).ok().or_else(|| strip_quotes('"')).or_else(|| strip_quotes('\''))
}
