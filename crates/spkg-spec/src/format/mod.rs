//! Format strings such as `{name}-{version}-{hash:7}`.

mod attribute;
mod template;

use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

use crate::{ConcreteSpec, Spec, Variant};
use attribute::Value;
use template::{Field, Piece};

/// A node as it is written in a request.
pub const DEFAULT_FORMAT: &str = "{name}{@versions}{compiler_flags}{variants}\
    { namespace=namespace_if_anonymous}{ platform=architecture.platform}\
    { os=architecture.os}{ target=architecture.target}{/abstract_hash}";

/// A concrete node as `spec` prints it.
pub const DISPLAY_FORMAT: &str = "{name}{@version}{compiler_flags}{variants}\
    { namespace=namespace_if_anonymous}{ platform=architecture.platform}\
    { os=architecture.os}{ target=architecture.target}{/abstract_hash}{compilers}";

pub(crate) const HASH_STYLE: Style = AnsiColor::BrightBlack.on_default();
const HIGHLIGHT: Style = AnsiColor::BrightRed.on_default().underline();

/// Says whether a variant of a spec stands out or, given no variant, whether its version does.
type Highlights<'a> = &'a dyn Fn(&ConcreteSpec, Option<&Variant>) -> bool;

/// A format string that is malformed, or that asks for what a spec does not have.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the format `{format}`: {reason}")]
pub struct FormatError {
    pub format: String,
    pub reason: String,
}

/// Gives the attribute of a spec's recipe at the end of a path of names, or the reason why not.
pub type PackageAttribute<'a> = &'a dyn Fn(&ConcreteSpec, &[&str]) -> Result<String, String>;

/// What a format may ask for that a spec does not know.
#[derive(Clone, Copy, Default)]
pub struct FormatContext<'a> {
    /// Gives `{prefix}`.
    pub prefix: Option<&'a dyn Fn(&ConcreteSpec) -> PathBuf>,
    /// Gives `{package.homepage}` and the like.
    pub package: Option<PackageAttribute<'a>>,
    /// Gives `{spack_install}`: the root of the install tree.
    pub install_root: Option<&'a Path>,
    /// Gives `{spack_root}`.
    pub spack_root: Option<&'a Path>,
    /// Whether to use terminal colours.
    pub color: bool,
    /// Picks the versions and variants that get a colour of their own.
    pub highlights: Option<Highlights<'a>>,
}

/// A parsed format string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    text: String,
    pieces: Vec<Piece>,
}

impl Format {
    /// Checks the syntax. Whether an attribute exists shows when a spec is rendered.
    pub fn parse(text: &str) -> Result<Self, FormatError> {
        let error = |reason| FormatError {
            format: text.to_owned(),
            reason,
        };
        Ok(Self {
            pieces: template::parse(text).map_err(error)?,
            text: text.to_owned(),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Fills in the fields, and trims white space from both ends.
    pub fn render(
        &self,
        spec: &ConcreteSpec,
        context: &FormatContext<'_>,
    ) -> Result<String, FormatError> {
        self.fill(&Value::Concrete(spec), context)
    }

    /// As [`Self::render`], for a request. What it leaves open prints as nothing.
    pub fn render_request(
        &self,
        spec: &Spec,
        context: &FormatContext<'_>,
    ) -> Result<String, FormatError> {
        self.fill(&Value::Request(spec), context)
    }

    /// Renders a projection. Only the format's own `/` separate folders, and in each name any
    /// character but letters, digits and `_+.-` becomes `_`.
    pub fn render_path(
        &self,
        spec: &ConcreteSpec,
        context: &FormatContext<'_>,
    ) -> Result<PathBuf, FormatError> {
        let context = FormatContext {
            color: false,
            ..*context
        };
        let mut names = vec![String::new()];
        for piece in &self.pieces {
            let (text, is_literal) = match piece {
                Piece::Literal(text) => (text.clone(), true),
                Piece::Field(field) if field.sigil == "/" => {
                    return Err(self.error("a path cannot hold `{/hash}`: write `/{hash}`"));
                }
                Piece::Field(field) => {
                    (self.field(field, &Value::Concrete(spec), &context)?, false)
                }
            };
            for (index, part) in text.split(|c| is_literal && c == '/').enumerate() {
                match names.last_mut() {
                    Some(name) if index == 0 => name.push_str(part),
                    _ => names.push(part.to_owned()),
                }
            }
        }
        let is_safe = |c: char| c.is_ascii_alphanumeric() || "_+.-".contains(c);
        let mut path = PathBuf::from(if self.text.starts_with('/') { "/" } else { "" });
        let names = names
            .iter()
            .map(|name| name.trim())
            .filter(|name| !["", "."].contains(name));
        path.extend(names.map(|name| name.replace(|c| !is_safe(c), "_")));
        Ok(path)
    }

    fn fill(
        &self,
        subject: &Value<'_>,
        context: &FormatContext<'_>,
    ) -> Result<String, FormatError> {
        let mut text = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Literal(literal) => text += literal,
                Piece::Field(field) => text += &self.field(field, subject, context)?,
            }
        }
        Ok(text.trim().to_owned())
    }

    fn field(
        &self,
        field: &Field,
        subject: &Value<'_>,
        context: &FormatContext<'_>,
    ) -> Result<String, FormatError> {
        let is_own = context.color && field.dependency.is_none() && field.path.len() == 1;
        let style = |variant: Option<&Variant>| match (subject, context.highlights) {
            (Value::Concrete(spec), Some(stands_out)) if stands_out(spec, variant) => HIGHLIGHT,
            _ => field.style(),
        };
        Ok(
            match attribute::evaluate(field, subject, context)
                .map_err(|reason| self.error(reason))?
            {
                Value::Nothing => String::new(),
                Value::NoCompiler => "none".to_owned(),
                Value::Version(version) if is_own => {
                    paint(&format!("{}{version}", field.sigil), style(None), true)
                }
                Value::Variants(all) if is_own && context.highlights.is_some() => {
                    let (switches, others): (Vec<_>, _) = all.iter().partition(|it| it.is_switch());
                    let shown = |it: &Variant| paint(&it.to_string(), style(Some(it)), true);
                    let others = others.into_iter().map(|it| format!(" {}", shown(it)));
                    let parts = switches.into_iter().map(shown).chain(others);
                    format!("{}{}", field.sigil, parts.collect::<String>())
                }
                value => paint(
                    &format!("{}{value}", field.sigil),
                    field.style(),
                    context.color,
                ),
            },
        )
    }

    fn error(&self, reason: impl Into<String>) -> FormatError {
        FormatError {
            format: self.text.clone(),
            reason: reason.into(),
        }
    }
}

pub(crate) fn paint(text: &str, style: Style, color: bool) -> String {
    if color && !text.is_empty() {
        format!("{style}{text}{style:#}")
    } else {
        text.to_owned()
    }
}

impl ConcreteSpec {
    /// Renders a format string that needs no [`FormatContext`].
    pub fn format(&self, format: &str) -> Result<String, FormatError> {
        Format::parse(format)?.render(self, &FormatContext::default())
    }
}

impl Spec {
    /// Renders a format string that needs no [`FormatContext`].
    pub fn format(&self, format: &str) -> Result<String, FormatError> {
        Format::parse(format)?.render_request(self, &FormatContext::default())
    }
}
