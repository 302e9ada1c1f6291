//! Text in Lua and Tcl. Whatever the text, it stays text.

use std::fmt::Write;

/// A Lua string literal.
pub(crate) fn lua_string(text: &str) -> String {
    quoted(text, "\"\\", |literal, code| write!(literal, "\\{code:03}"))
}

/// A Tcl word, in braces where they suffice.
pub(crate) fn tcl_string(text: &str) -> String {
    if !text.contains(|c: char| "{}\\".contains(c) || c.is_ascii_control()) {
        return format!("{{{text}}}");
    }
    // Braces are escaped too, since the word may stand inside a `proc`.
    quoted(text, "\"\\$[]{}", |literal, code| {
        write!(literal, "\\{code:03o}")
    })
}

/// A Tcl word, bare where that is safe.
pub(crate) fn tcl_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_+./@=,-".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        tcl_string(text)
    }
}

fn quoted(text: &str, special: &str, control: fn(&mut String, u32) -> std::fmt::Result) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '\n' => literal.push_str("\\n"),
            _ if character.is_ascii_control() => drop(control(&mut literal, character.into())),
            _ if special.contains(character) => literal.extend(['\\', character]),
            _ => literal.push(character),
        }
    }
    literal + "\""
}
