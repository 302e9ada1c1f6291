//! Build options: `+mpi`, `build_type=Release`, `languages:=c,fortran`.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Name;
use crate::quoting::quoted;

/// Names that a recipe may not give to a variant, and that cannot be propagated.
pub const RESERVED_VARIANT_NAMES: [&str; 13] = [
    "arch",
    "architecture",
    "branch",
    "commit",
    "dev_path",
    "namespace",
    "operating_system",
    "os",
    "patches",
    "platform",
    "ref",
    "tag",
    "target",
];

pub(crate) const PATCHES: &str = "patches";
/// How much of a patch's checksum is printed.
const SHORT_CHECKSUM: usize = 7;

static TRUE: [Name; 1] = [Name::new_inline("True")];
static FALSE: [Name; 1] = [Name::new_inline("False")];

/// The values of a variant, sorted and without repeats.
pub type Values = SmallVec<[Name; 1]>;

/// What a spec says about a variant. A concrete node never uses [`Self::AtLeast`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum VariantValue {
    /// `+name`, `~name`, `name=true`.
    Bool(bool),
    /// The value of a variant known to be single-valued. The parser cannot know, and gives `AtLeast`.
    Single(Name),
    /// `name:=a,b`: these values and no other.
    Exactly(Values),
    /// `name=a,b`: these values and perhaps more. With no values it is `name=*`.
    AtLeast(Values),
}

fn sorted<V: Into<Name>>(values: impl IntoIterator<Item = V>) -> Values {
    let mut values: Values = values.into_iter().map(Into::into).collect();
    values.sort_unstable();
    values.dedup();
    values
}

impl VariantValue {
    /// [`Self::Exactly`] from values in any order.
    pub fn exactly<V: Into<Name>>(values: impl IntoIterator<Item = V>) -> Self {
        Self::Exactly(sorted(values))
    }

    /// [`Self::AtLeast`] from values in any order.
    pub fn at_least<V: Into<Name>>(values: impl IntoIterator<Item = V>) -> Self {
        Self::AtLeast(sorted(values))
    }

    /// Reads what follows `=`, or `:=` if `exact`.
    pub fn from_text(text: &str, exact: bool) -> Self {
        match parse_bool(text) {
            Some(value) => Self::Bool(value),
            None if text == "*" => Self::AtLeast(Values::new()),
            None if exact => Self::exactly(text.split(',')),
            None => Self::at_least(text.split(',')),
        }
    }

    /// The values as text. Booleans are `True` and `False`, and `name=*` has none.
    pub fn values(&self) -> &[Name] {
        match self {
            Self::Bool(true) => &TRUE,
            Self::Bool(false) => &FALSE,
            Self::Single(value) => std::slice::from_ref(value),
            Self::Exactly(values) | Self::AtLeast(values) => values,
        }
    }

    /// Whether `value` is among [`Self::values`].
    pub fn contains(&self, value: &str) -> bool {
        self.values().iter().any(|own| own == value)
    }

    /// The value of a Boolean variant.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            // A single-valued variant may list `True` beside other words.
            Self::Single(value) => parse_bool(value),
            _ => None,
        }
    }

    /// Whether no further value may be added.
    pub fn is_exact(&self) -> bool {
        !matches!(self, Self::AtLeast(_))
    }

    /// Whether this is `name=*`.
    pub fn is_any(&self) -> bool {
        matches!(self, Self::AtLeast(values) if values.is_empty())
    }

    /// Whether every setting that this allows is allowed by `other`.
    pub fn satisfies(&self, other: &Self) -> bool {
        match other {
            Self::Bool(wanted) => self.as_bool() == Some(*wanted),
            Self::AtLeast(wanted) => wanted.iter().all(|value| self.contains(value)),
            _ => self.is_exact() && self.values() == other.values(),
        }
    }

    /// Whether some setting is allowed by both.
    pub fn intersects(&self, other: &Self) -> bool {
        !(self.is_exact() || other.is_exact())
            || (self.is_exact() && self.satisfies(other))
            || (other.is_exact() && other.satisfies(self))
    }
}

fn parse_bool(text: &str) -> Option<bool> {
    let is = |word| text.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true"))
}

/// A named [`VariantValue`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub name: Name,
    pub value: VariantValue,
    /// `++name`, `name==value`: also wanted of every dependency that has the variant.
    pub propagate: bool,
}

impl Variant {
    /// A variant that does not propagate.
    pub fn new(name: impl Into<Name>, value: VariantValue) -> Self {
        Self {
            name: name.into(),
            value,
            propagate: false,
        }
    }

    /// As [`VariantValue::satisfies`], and a patch may be named by the start of its checksum.
    pub fn satisfies(&self, other: &Self) -> bool {
        match &other.value {
            VariantValue::AtLeast(wanted) if self.name == PATCHES => wanted.iter().all(|start| {
                let mut checksums = self.value.values().iter();
                checksums.any(|checksum| checksum.starts_with(start.as_str()))
            }),
            wanted => self.value.satisfies(wanted),
        }
    }

    /// Narrows to what `other`, which must intersect this variant, also allows.
    pub(crate) fn narrow(&mut self, other: &Self) {
        self.propagate &= other.propagate;
        match (&self.value, &other.value) {
            (VariantValue::AtLeast(ours), VariantValue::AtLeast(theirs)) => {
                self.value = VariantValue::at_least(ours.iter().chain(theirs).cloned());
            }
            (VariantValue::AtLeast(_), exact) => self.value = exact.clone(),
            _ => {}
        }
    }

    pub(crate) fn is_switch(&self) -> bool {
        matches!(self.value, VariantValue::Bool(_))
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        let sign = |single, double| if self.propagate { double } else { single };
        let (colon, values) = match &self.value {
            VariantValue::Bool(true) => return write!(f, "{}{name}", sign("+", "++")),
            VariantValue::Bool(false) => return write!(f, "{}{name}", sign("~", "~~")),
            VariantValue::Exactly(checksums) if name == PATCHES => {
                let short = checksums
                    .iter()
                    .map(|sum| sum.get(..SHORT_CHECKSUM).unwrap_or(sum));
                (":", short.collect::<Vec<_>>().join(","))
            }
            VariantValue::Exactly(values) => (":", values.join(",")),
            value => ("", value.values().join(",")),
        };
        let values = if self.value.values().is_empty() {
            "*"
        } else {
            &values
        };
        write!(f, "{name}{colon}{}{}", sign("=", "=="), quoted(values))
    }
}

/// The variants of one spec, sorted by name. Dereferences to a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Variants(Vec<Variant>);

impl Variants {
    /// No variants.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// The variant called `name`.
    pub fn get(&self, name: &str) -> Option<&Variant> {
        self.position(name).ok().map(|at| &self.0[at])
    }

    /// The value of the variant called `name`.
    pub fn value(&self, name: &str) -> Option<&VariantValue> {
        self.get(name).map(|variant| &variant.value)
    }

    /// Adds a variant, and returns the one that it replaces.
    pub fn insert(&mut self, variant: Variant) -> Option<Variant> {
        match self.position(&variant.name) {
            Ok(at) => Some(std::mem::replace(&mut self.0[at], variant)),
            Err(at) => {
                self.0.insert(at, variant);
                None
            }
        }
    }

    /// Takes out the variant called `name`.
    pub fn remove(&mut self, name: &str) -> Option<Variant> {
        self.position(name).ok().map(|at| self.0.remove(at))
    }

    /// Keeps the variants that `keep` accepts.
    pub fn retain(&mut self, keep: impl FnMut(&Variant) -> bool) {
        self.0.retain(keep);
    }

    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0
            .binary_search_by(|variant| variant.name.as_str().cmp(name))
    }
}

impl std::ops::Deref for Variants {
    type Target = [Variant];

    fn deref(&self) -> &[Variant] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Variants {
    type Item = &'a Variant;
    type IntoIter = std::slice::Iter<'a, Variant>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// Of two variants with one name, the first is kept.
impl FromIterator<Variant> for Variants {
    fn from_iter<I: IntoIterator<Item = Variant>>(variants: I) -> Self {
        let mut variants: Vec<Variant> = variants.into_iter().collect();
        if !variants.is_sorted_by(|a, b| a.name < b.name) {
            variants.sort_by(|a, b| a.name.cmp(&b.name));
            variants.dedup_by(|a, b| a.name == b.name);
        }
        Self(variants)
    }
}

/// Switches first and unspaced, then each other variant after a space.
impl fmt::Display for Variants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut switches = self.iter().filter(|variant| variant.is_switch());
        switches.try_for_each(|variant| write!(f, "{variant}"))?;
        let mut others = self.iter().filter(|variant| !variant.is_switch());
        others.try_for_each(|variant| write!(f, " {variant}"))
    }
}
