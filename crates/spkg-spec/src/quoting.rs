//! The quotes around a value in a spec.

use std::borrow::Cow;

/// Whether a character needs no quotes in a value. Brackets do, since they enclose an edge's attributes.
pub(crate) fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || ",/_.-".contains(character)
}

/// `value` as it is written in a spec: in quotes unless it is plainly one word.
pub(crate) fn quoted(value: &str) -> Cow<'_, str> {
    if !value.is_empty() && value.chars().all(is_plain) {
        value.into()
    } else if value.contains('\'') {
        format!("\"{}\"", value.replace('"', "\\\"")).into()
    } else {
        format!("'{value}'").into()
    }
}

pub(crate) fn unquoted(value: &str) -> Cow<'_, str> {
    for (quote, escaped) in [("'", "\\'"), ("\"", "\\\"")] {
        if let Some(inner) = value
            .strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote))
        {
            return inner.replace(escaped, quote).into();
        }
    }
    value.into()
}
