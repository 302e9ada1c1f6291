//! What each section may hold, and the check of a file against that.

mod automation;
mod check;
mod common;
mod describe;
mod modules;
mod packages;
mod sections;

pub(crate) use check::check;
pub(crate) use common::TEXTS;
pub use describe::{Setting, settings_of};
pub(crate) use sections::{SPECS, of};

/// The form of a value.
#[derive(Debug)]
pub(crate) enum Shape {
    Any,
    Bool,
    /// A whole number, at least this.
    Count(u64),
    Text,
    /// One of these words.
    Word(&'static [&'static str]),
    List(&'static Shape),
    /// A mapping with these keys only.
    Fields(Fields),
    /// The same, but Spack lets other keys pass, so one that is no misspelling is only a warning.
    Loose(Fields),
    /// A mapping with these keys, and any others with values of one shape.
    Open(Fields, &'static Shape),
    /// The first of these that fits.
    Either(&'static [Shape]),
    /// A field that must be present.
    Required(&'static Shape),
    /// A key that spkg does not act on: the values that describe what it does anyway, and why not.
    Ignored(&'static [&'static str], &'static str),
}

pub(crate) type Fields = &'static [(&'static str, Shape)];

impl Shape {
    /// The shape of the value under a key, if a mapping with that key fits.
    pub(crate) fn field(&'static self, key: &str) -> Option<&'static Shape> {
        let named = |fields: Fields| fields.iter().find(|(name, _)| *name == key).map(|f| &f.1);
        match self {
            Self::Any | Self::Ignored(..) => Some(&Self::Any),
            Self::Fields(fields) | Self::Loose(fields) => named(fields),
            Self::Open(fields, other) => named(fields).or(Some(other)),
            Self::Either(shapes) => shapes.iter().find_map(|shape| shape.field(key)),
            Self::Required(shape) => shape.field(key),
            _ => None,
        }
    }

    /// Whether the value can only be a mapping.
    pub(crate) fn is_mapping(&self) -> bool {
        matches!(self, Self::Fields(_) | Self::Loose(_) | Self::Open(..))
    }

    /// Whether the usual form of the value is a list.
    pub(crate) fn is_list(&self) -> bool {
        match self {
            Self::List(_) => true,
            Self::Either([first, ..]) => first.is_list(),
            Self::Required(shape) => shape.is_list(),
            _ => false,
        }
    }
}
