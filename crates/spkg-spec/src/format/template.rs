//! The syntax of format strings: `{[sigil][^dependency.]attribute[.attribute...]}`.

use anstyle::{AnsiColor, Style};

use super::HASH_STYLE;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Literal(String),
    Field(Field),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Field {
    /// Printed before the value if there is one: `@`, `%`, `/` or `key=`.
    pub(super) sigil: String,
    pub(super) dependency: Option<String>,
    pub(super) path: Vec<String>,
    /// The 7 of `{hash:7}`.
    pub(super) hash_length: Option<usize>,
}

pub(super) fn parse(text: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => literal.push(characters.next().unwrap_or('\\')),
            '}' => return Err("a `}` closes nothing".to_owned()),
            '{' => {
                let (field, rest) = characters
                    .as_str()
                    .split_once('}')
                    .ok_or("a `{` is never closed")?;
                if literal.ends_with('$') && field.bytes().all(|b| b.is_ascii_uppercase()) {
                    return Err(format!(
                        "`${{{field}}}` is the syntax of Spack before 0.13: write fields like `{{name}}`"
                    ));
                }
                pieces.push(Piece::Literal(std::mem::take(&mut literal)));
                pieces.push(Piece::Field(Field::parse(field)?));
                characters = rest.chars();
            }
            _ => literal.push(character),
        }
    }
    pieces.push(Piece::Literal(literal));
    Ok(pieces)
}

fn split_sigil(text: &str) -> (&str, &str) {
    let unspaced = text.strip_prefix(' ').unwrap_or(text);
    let after_key = text.trim_start_matches(|c: char| c.is_alphanumeric() || "_ -".contains(c));
    let rest = unspaced
        .strip_prefix(['@', '%', '/'])
        .or_else(|| after_key.strip_prefix('='));
    text.split_at(text.len() - rest.unwrap_or(text).len())
}

impl Field {
    fn parse(text: &str) -> Result<Self, String> {
        let (sigil, rest) = split_sigil(text);
        let (dependency, attribute) =
            match rest.strip_prefix('^').and_then(|rest| rest.split_once('.')) {
                Some((dependency, attribute)) => (Some(dependency.to_owned()), attribute),
                None => (None, rest),
            };
        let (attribute, hash_length) = match attribute.split_once(':') {
            Some((hash, length)) if hash.eq_ignore_ascii_case("hash") => (
                hash,
                Some(
                    length
                        .parse()
                        .map_err(|_| format!("`{length}` is not a length of a hash"))?,
                ),
            ),
            _ => (attribute, None),
        };
        let path: Vec<String> = attribute.split('.').map(str::to_owned).collect();
        if path.iter().any(String::is_empty) {
            return Err(format!("`{{{text}}}` lacks the name of an attribute"));
        }
        let field = Self {
            sigil: sigil.to_owned(),
            dependency,
            path,
            hash_length,
        };
        let fitting: &[&str] = match sigil {
            "@" => &["version", "versions"],
            "%" => &["compiler"],
            "/" => &["hash", "abstract_hash"],
            _ => return Ok(field),
        };
        if !field.mentions(fitting) {
            return Err(format!("`{sigil}` goes only before `{}`", fitting[0]));
        }
        Ok(field)
    }

    pub(super) fn style(&self) -> Style {
        if self.mentions(&["hash"]) {
            HASH_STYLE
        } else if self.mentions(&["architecture", "arch"]) {
            AnsiColor::Magenta.on_default()
        } else if self.mentions(&["variants"]) || self.sigil.ends_with('=') {
            AnsiColor::BrightBlue.on_default()
        } else if self.mentions(&["compiler", "compilers", "compiler_flags"]) {
            AnsiColor::Green.on_default()
        } else if self.mentions(&["version", "versions"]) {
            AnsiColor::Cyan.on_default()
        } else {
            Style::new()
        }
    }

    fn mentions(&self, names: &[&str]) -> bool {
        self.path
            .iter()
            .any(|part| names.iter().any(|name| part.eq_ignore_ascii_case(name)))
    }
}
