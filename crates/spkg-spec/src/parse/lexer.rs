//! Splits the text of a spec into tokens.
//!
//! Several kinds of token can start at one character (`a=b`, `a/b.json`, `a.b`, `a`). The first
//! that matches wins, in the order that Spack tries them.

use std::ops::Range;

use super::ParseError;
use crate::version::COMMIT_LENGTH;

/// `c,cxx=gcc` after a dependency's sigil or attributes.
#[derive(Clone, Copy)]
pub(super) struct Assignment<'a> {
    pub(super) virtuals: &'a str,
    pub(super) package: &'a str,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// `^`, `%` or `%%`, and `[` if attributes follow.
    Dependency {
        sigil: &'a str,
        has_attributes: bool,
        assignment: Option<Assignment<'a>>,
    },
    EndAttributes(Option<Assignment<'a>>),
    Versions(&'a str),
    Switch {
        name: &'a str,
        on: bool,
        propagate: bool,
    },
    /// The value still has its quotes.
    Pair {
        name: &'a str,
        value: &'a str,
        exact: bool,
        propagate: bool,
    },
    File(&'a str),
    /// With its namespace, or `*`.
    Package(&'a str),
    Hash(&'a str),
}

#[derive(Clone)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) span: Range<usize>,
}

pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>, ParseError> {
    let lexer = Lexer { text };
    let mut tokens = Vec::new();
    let mut start = lexer.spaces(0);
    while start < text.len() {
        let (kind, end) = lexer.token(start).ok_or_else(|| unexpected(text, start))?;
        tokens.push(Token {
            kind,
            span: start..end,
        });
        start = lexer.spaces(end);
    }
    Ok(tokens)
}

fn unexpected(text: &str, at: usize) -> ParseError {
    let character = text[at..].chars().next().unwrap_or(' ');
    let message = match character {
        '@' => "expected a version after `@`".to_owned(),
        '+' | '~' | '-' => format!("expected the name of a variant after `{character}`"),
        '/' => "expected a hash after `/`".to_owned(),
        '=' if text[at + 1..].starts_with(['"', '\'']) => {
            "this value's quote is never closed".to_owned()
        }
        '=' => "`=` needs a name just before it and a value just after it".to_owned(),
        _ => format!("unexpected character `{}`", character.escape_debug()),
    };
    ParseError::new(message, text, at..at + character.len_utf8())
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether a value may hold this byte without quotes.
pub(super) fn is_in_bare_value(byte: u8) -> bool {
    is_word(byte) || b"-+*.,:=%^~/\\".contains(&byte)
}

/// Each method takes a position and gives the end of what it matches there.
struct Lexer<'a> {
    text: &'a str,
}

type Matched<'a> = Option<(Kind<'a>, usize)>;

impl<'a> Lexer<'a> {
    fn token(&self, at: usize) -> Matched<'a> {
        match self.byte(at)? {
            b'^' | b'%' => Some(self.dependency(at)),
            b']' => {
                let (assignment, end) = self.assignment(at + 1);
                Some((Kind::EndAttributes(assignment), end))
            }
            b'@' => {
                let end = self
                    .git_version(at + 1)
                    .or_else(|| self.version_list(self.spaces(at + 1)))?;
                Some((Kind::Versions(&self.text[at + 1..end]), end))
            }
            b'*' => Some((Kind::Package("*"), at + 1)),
            _ => (self
                .switch(at)
                .or_else(|| self.pair(at))
                .or_else(|| self.file(at)))
            .or_else(|| {
                self.package(at)
                    .map(|end| (Kind::Package(&self.text[at..end]), end))
            })
            .or_else(|| self.hash(at)),
        }
    }

    fn dependency(&self, at: usize) -> (Kind<'a>, usize) {
        let after = self.literal(at, "%%").unwrap_or(at + 1);
        let bracket = self.literal(after, "[");
        let (assignment, end) = bracket.map_or_else(|| self.assignment(after), |end| (None, end));
        let sigil = &self.text[at..after];
        (
            Kind::Dependency {
                sigil,
                has_attributes: bracket.is_some(),
                assignment,
            },
            end,
        )
    }

    fn assignment(&self, at: usize) -> (Option<Assignment<'a>>, usize) {
        let start = self.spaces(at);
        let matched = self.joined_identifiers(start, ",").and_then(|equals| {
            let end = self.package(self.literal(equals, "=")?)?;
            let (virtuals, package) = (&self.text[start..equals], &self.text[equals + 1..end]);
            Some((Some(Assignment { virtuals, package }), end))
        });
        matched.unwrap_or((None, at))
    }

    fn git_version(&self, at: usize) -> Option<usize> {
        let named = self
            .literal(at, "git.")
            .and_then(|start| self.word(start, b"./-"));
        let is_commit = self.run(at, |b| b.is_ascii_hexdigit()) >= at + COMMIT_LENGTH;
        let end = named.or(is_commit.then_some(at + COMMIT_LENGTH))?;
        let assigned = self
            .literal(end, "=")
            .and_then(|start| self.version_ends(start).next());
        Some(assigned.unwrap_or(end))
    }

    fn version_list(&self, at: usize) -> Option<usize> {
        let mut end = self.version_or_range(at)?;
        while let Some(next) = (self.literal(self.spaces(end), ","))
            .and_then(|after_comma| self.version_or_range(self.spaces(after_comma)))
        {
            end = next;
        }
        Some(end)
    }

    fn version_or_range(&self, at: usize) -> Option<usize> {
        let low = self.version_ends(at).next();
        let Some(after_colon) = self.literal(low.unwrap_or(at), ":") else {
            return low;
        };
        // In `@1.2:cxxstd=17` the word after the colon starts a variant.
        let mut ends = self.version_ends(after_colon);
        Some(
            ends.find(|end| self.byte(self.spaces(*end)) != Some(b'='))
                .unwrap_or(after_colon),
        )
    }

    /// The ends of words at which a version could end, furthest first.
    fn version_ends(&self, at: usize) -> impl Iterator<Item = usize> {
        let start = self.literal(at, "=").unwrap_or(at);
        let furthest = self.word(start, b".-").unwrap_or(start);
        let in_word = |at| self.byte(at).is_some_and(is_word);
        (start + 1..=furthest)
            .rev()
            .filter(move |end| in_word(end - 1) && !in_word(*end))
    }

    fn switch(&self, at: usize) -> Matched<'a> {
        let sign = self.byte(at).filter(|sign| b"+~-".contains(sign))?;
        let propagate = self.byte(at + 1) == Some(sign);
        let start = self.spaces(at + 1 + usize::from(propagate));
        let end = self.word(start, b".-")?;
        Some((
            Kind::Switch {
                name: &self.text[start..end],
                on: sign == b'+',
                propagate,
            },
            end,
        ))
    }

    fn pair(&self, at: usize) -> Matched<'a> {
        let after_name = self.word(at, b".-")?;
        let colon = self.literal(after_name, ":");
        [("==", true), ("=", false)]
            .into_iter()
            .find_map(|(sign, propagate)| {
                let start = self.literal(colon.unwrap_or(after_name), sign)?;
                let end = self.value(start)?;
                let (name, value) = (&self.text[at..after_name], &self.text[start..end]);
                Some((
                    Kind::Pair {
                        name,
                        value,
                        exact: colon.is_some(),
                        propagate,
                    },
                    end,
                ))
            })
    }

    fn value(&self, at: usize) -> Option<usize> {
        let first = self.byte(at)?;
        if first != b'"' && first != b'\'' {
            let end = self.run(at, is_in_bare_value);
            return (end > at).then_some(end);
        }
        let mut quotes = (at + 1..self.text.len()).filter(|at| self.byte(*at) == Some(first));
        let unescaped = quotes.clone().find(|at| self.byte(at - 1) != Some(b'\\'));
        unescaped
            .or_else(|| quotes.next_back())
            .map(|closing| closing + 1)
    }

    fn file(&self, at: usize) -> Matched<'a> {
        let folder = self.run(at, |b| is_word(b) || b == b'-');
        let start = self
            .literal(at, ".")
            .or_else(|| self.literal(folder, "/"))?;
        let rest = &self.text[start..self.run(start, |b| is_word(b) || b"-./".contains(&b))];
        let end = start + rest.rfind(".json").max(rest.rfind(".yaml"))? + ".json".len();
        Some((Kind::File(&self.text[at..end]), end))
    }

    fn hash(&self, at: usize) -> Matched<'a> {
        let start = self.literal(at, "/")?;
        let end = self.word(start, b"")?;
        Some((Kind::Hash(&self.text[start..end]), end))
    }

    fn package(&self, at: usize) -> Option<usize> {
        self.joined_identifiers(at, ".")
    }

    fn joined_identifiers(&self, at: usize, separator: &str) -> Option<usize> {
        let mut end = self.word(at, b"-")?;
        while let Some(next) = self
            .literal(end, separator)
            .and_then(|at| self.word(at, b"-"))
        {
            end = next;
        }
        Some(end)
    }

    /// A letter, digit or `_`, then any number of those or of `also`.
    fn word(&self, at: usize, also: &[u8]) -> Option<usize> {
        self.byte(at).filter(|first| is_word(*first))?;
        Some(self.run(at, |b| is_word(b) || also.contains(&b)))
    }

    fn spaces(&self, at: usize) -> usize {
        self.text.len() - self.text[at..].trim_start().len()
    }

    fn run(&self, at: usize, accept: impl Fn(u8) -> bool) -> usize {
        at + self.text.as_bytes()[at..]
            .iter()
            .take_while(|b| accept(**b))
            .count()
    }

    fn literal(&self, at: usize, expected: &str) -> Option<usize> {
        self.text[at..]
            .starts_with(expected)
            .then_some(at + expected.len())
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }
}
