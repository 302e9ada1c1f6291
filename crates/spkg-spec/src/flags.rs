//! Compiler flags in a spec: `cflags="-O3 -g"`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Name;
use crate::quoting::quoted;

/// Which tool a flag is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FlagKind {
    Cflags,
    Cppflags,
    Cxxflags,
    Fflags,
    Ldflags,
    Ldlibs,
}

impl FlagKind {
    /// Every kind, alphabetically.
    pub const ALL: [Self; 6] = [
        Self::Cflags,
        Self::Cppflags,
        Self::Cxxflags,
        Self::Fflags,
        Self::Ldflags,
        Self::Ldlibs,
    ];

    /// The name used in specs and files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cflags => "cflags",
            Self::Cppflags => "cppflags",
            Self::Cxxflags => "cxxflags",
            Self::Fflags => "fflags",
            Self::Ldflags => "ldflags",
            Self::Ldlibs => "ldlibs",
        }
    }

    /// The kind called `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

impl fmt::Display for FlagKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One option with its arguments, such as `-O3` or `-isystem /opt/include`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Flag {
    pub kind: FlagKind,
    pub value: Name,
    /// `cflags==`: also wanted of link and run dependencies.
    pub propagate: bool,
}

/// The flags of one spec, by kind and then in the order given. Dereferences to a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Flags(Vec<Flag>);

impl Flags {
    /// No flags.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// The flags of one kind, in order.
    pub fn of(&self, kind: FlagKind) -> impl Iterator<Item = &Flag> {
        self.iter().filter(move |flag| flag.kind == kind)
    }

    /// Adds a flag after the others of its kind.
    pub fn push(&mut self, flag: Flag) {
        let at = self.partition_point(|other| other.kind <= flag.kind);
        self.0.insert(at, flag);
    }

    /// Adds the flags of a command line. A word with no leading `-` belongs to the flag before it.
    pub fn push_text(&mut self, kind: FlagKind, text: &str, propagate: bool) {
        let words: Vec<&str> = text.split_whitespace().collect();
        for flag in words.chunk_by(|_, next| !next.starts_with('-')) {
            self.push(Flag {
                kind,
                value: flag.join(" ").into(),
                propagate,
            });
        }
    }

    /// Whether every flag of `other` is here.
    pub fn satisfies(&self, other: &Self) -> bool {
        other
            .iter()
            .all(|wanted| self.of(wanted.kind).any(|flag| flag.value == wanted.value))
    }

    /// Adds the flags that only `other` has. A shared flag propagates only if it does in both.
    pub(crate) fn narrow(&mut self, other: &Self) {
        let mut missing = Vec::new();
        for theirs in other {
            let same = |ours: &&mut Flag| ours.kind == theirs.kind && ours.value == theirs.value;
            match self.0.iter_mut().find(same) {
                Some(ours) => ours.propagate &= theirs.propagate,
                None => missing.push(theirs.clone()),
            }
        }
        missing.into_iter().for_each(|flag| self.push(flag));
    }
}

impl std::ops::Deref for Flags {
    type Target = [Flag];

    fn deref(&self) -> &[Flag] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Flags {
    type Item = &'a Flag;
    type IntoIter = std::slice::Iter<'a, Flag>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl FromIterator<Flag> for Flags {
    fn from_iter<I: IntoIterator<Item = Flag>>(flags: I) -> Self {
        let mut flags: Vec<Flag> = flags.into_iter().collect();
        flags.sort_by_key(|flag| flag.kind);
        Self(flags)
    }
}

/// With a space before and after, so that a following `+variant` is not read as part of a flag.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for flags in self.chunk_by(|a, b| a.kind == b.kind) {
            for (propagate, sign) in [(false, "="), (true, "==")] {
                let chosen = flags.iter().filter(|flag| flag.propagate == propagate);
                let values: Vec<&str> = chosen.map(|flag| flag.value.as_str()).collect();
                // In one text, a flag with no leading `-` would be read as part of the one before.
                for values in values.chunk_by(|_, next| next.starts_with('-')) {
                    write!(f, " {}{sign}{}", flags[0].kind, quoted(&values.join(" ")))?;
                }
            }
        }
        f.write_str(if self.is_empty() { "" } else { " " })
    }
}
