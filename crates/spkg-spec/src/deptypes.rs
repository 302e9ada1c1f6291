//! What a dependency is needed for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// A set of dependency types. The bits are Spack's, because edges are hashed in their order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    pub struct DepTypes: u8 {
        const LINK = 1;
        const RUN = 2;
        const BUILD = 4;
        const TEST = 8;
    }
}

/// A word that is not `build`, `link`, `run` or `test`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a dependency type: use build, link, run or test")]
pub struct UnknownDepType(pub String);

const NAMES: [(&str, DepTypes); 4] = [
    ("build", DepTypes::BUILD),
    ("link", DepTypes::LINK),
    ("run", DepTypes::RUN),
    ("test", DepTypes::TEST),
];

impl DepTypes {
    /// Every type.
    pub const ALL: Self = Self::all();
    /// What `depends_on` means when it names no type.
    pub const DEFAULT: Self = Self::BUILD.union(Self::LINK);
    /// What must be present to use an installed package.
    pub const LINK_RUN: Self = Self::LINK.union(Self::RUN);

    /// The set that holds the named types.
    pub fn from_names<S: AsRef<str>>(
        names: impl IntoIterator<Item = S>,
    ) -> Result<Self, UnknownDepType> {
        names.into_iter().try_fold(Self::empty(), |all, name| {
            let name = name.as_ref();
            let found = NAMES.iter().find(|(known, _)| *known == name);
            Ok(all | found.ok_or_else(|| UnknownDepType(name.to_owned()))?.1)
        })
    }

    /// The names of the types in the set, alphabetically.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let present = NAMES.iter().filter(move |(_, flag)| self.contains(*flag));
        present.map(|(name, _)| *name)
    }

    /// Four columns of initials, such as `bl  `.
    pub fn initials(self) -> String {
        let column = |(name, flag): &(&'static str, Self)| {
            if self.contains(*flag) {
                &name[..1]
            } else {
                " "
            }
        };
        NAMES.iter().map(column).collect()
    }

    /// Whether edges of these types may lead to two different nodes of one package.
    pub(crate) fn can_diverge(self, other: Self) -> bool {
        let both_at_run_time = self.intersects(Self::LINK_RUN) && other.intersects(Self::LINK_RUN);
        !self.intersects(other) && !both_at_run_time
    }
}

/// Reads `all`, or names separated by commas.
impl FromStr for DepTypes {
    type Err = UnknownDepType;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "all" => Ok(Self::ALL),
            _ => Self::from_names(text.split(',').map(str::trim)),
        }
    }
}

impl fmt::Display for DepTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().collect::<Vec<_>>().join(","))
    }
}
