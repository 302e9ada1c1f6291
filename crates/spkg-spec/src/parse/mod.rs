//! The spec grammar.

mod lexer;
mod node;
mod parser;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use parser::Parser;

use crate::quoting::{is_plain, quoted};
use crate::{FlagKind, Spec};

/// How many characters of a long spec are shown on each side of an error.
const CONTEXT: usize = 60;

/// Text that is not a spec. It prints as the reason, the text, and a line that points into it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ParseError {
    pub message: String,
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub span: Range<usize>,
}

impl ParseError {
    fn new(message: impl fmt::Display, text: &str, span: Range<usize>) -> Self {
        Self {
            message: message.to_string(),
            text: text.to_owned(),
            span,
        }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |span| {
            self.text
                .get(span)
                .map_or(0, |part: &str| part.chars().count())
        };
        let (before, width) = (
            count(0..self.span.start),
            count(self.span.clone()).clamp(1, CONTEXT),
        );
        let skipped = before.saturating_sub(CONTEXT);
        let shown = self
            .text
            .chars()
            .take(before + width + CONTEXT)
            .skip(skipped);
        let line: String = shown
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        let (indent, carets) = (" ".repeat(before - skipped), "^".repeat(width));
        write!(f, "{}\n    {line}\n    {indent}{carets}", self.message)
    }
}

/// Reads exactly one spec. Empty text is the spec that asks nothing.
impl FromStr for Spec {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Parser::new(text, &mut refuse_file)?.only_spec()
    }
}

fn refuse_file(_: &str) -> Result<Spec, String> {
    Err("a spec file cannot be used here".to_owned())
}

impl Spec {
    /// Reads any number of specs: `zlib hdf5 +mpi` is two.
    pub fn parse_many(text: &str) -> Result<Vec<Spec>, ParseError> {
        Parser::new(text, &mut refuse_file)?.all_specs()
    }

    /// Reads the specs of a command line, where the shell has removed the quotes of `cflags="-O3 -g"`.
    pub fn parse_args<S: AsRef<str>>(args: &[S]) -> Result<Vec<Spec>, ParseError> {
        Self::parse_args_with_files(args, refuse_file)
    }

    /// As [`Self::parse_args`]; `load` gives the spec that stands for a path such as `./spec.json`.
    pub fn parse_args_with_files<S: AsRef<str>>(
        args: &[S],
        mut load: impl FnMut(&str) -> Result<Spec, String>,
    ) -> Result<Vec<Spec>, ParseError> {
        let args: Vec<Cow<'_, str>> = args.iter().map(|arg| requote(arg.as_ref())).collect();
        Parser::new(&args.join(" "), &mut load)?.all_specs()
    }
}

/// An argument that is one `key=value` keeps its whole value, spaces and all.
fn requote(arg: &str) -> Cow<'_, str> {
    let Some((key, value)) = arg.split_once('=') else {
        return arg.into();
    };
    let (sign, value) = value
        .strip_prefix('=')
        .map_or(("=", value), |value| ("==", value));
    let name = key.strip_suffix(':').unwrap_or(key);
    let is_name = name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    // `"build_type=Debug +mpi"` is two variants, where `"cflags=-O3 -g"` is one value.
    let is_spec = FlagKind::from_name(name).is_none() && arg.parse::<Spec>().is_ok();
    // The shell splits `^[virtuals=mpi deptypes=link]`, and that last bracket is no part of a value.
    let is_word = value.chars().all(|c| is_plain(c) || "[]".contains(c));
    if !is_name || is_spec || is_word || value.starts_with(['"', '\'']) {
        return arg.into();
    }
    format!("{key}{sign}{}", quoted(value)).into()
}
