//! The top-level keys of configuration.

use std::fmt;
use std::str::FromStr;

use spkg_spec::Hinted;

use crate::{Node, Origin, schema};

macro_rules! sections {
    ($($variant:ident => $name:literal,)*) => {
        /// A top-level key. In a folder scope, each has a file of its own name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Section {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl Section {
            /// Every section.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The key.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

sections! {
    Bootstrap => "bootstrap",
    Cdash => "cdash",
    Ci => "ci",
    Compilers => "compilers",
    Concretizer => "concretizer",
    Config => "config",
    Container => "container",
    Definitions => "definitions",
    Develop => "develop",
    EnvVars => "env_vars",
    Include => "include",
    Mirrors => "mirrors",
    Modules => "modules",
    Packages => "packages",
    Repos => "repos",
    Slurm => "slurm",
    Toolchains => "toolchains",
    Upstreams => "upstreams",
    View => "view",
}

impl Section {
    /// Every section's key.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|section| section.name())
    }

    /// A list or a mapping with nothing in it, whichever the section is.
    pub fn empty_value(self, origin: &Origin) -> Node {
        match schema::of(self).is_list() {
            true => Node::list([], origin),
            false => Node::map([], origin),
        }
    }

    pub(crate) fn file_name(self) -> String {
        format!("{self}.yaml")
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Section {
    type Err = UnknownSection;

    fn from_str(name: &str) -> Result<Self, UnknownSection> {
        let found = Self::ALL.iter().find(|section| section.name() == name);
        found
            .copied()
            .ok_or_else(|| UnknownSection(name.to_owned()))
    }
}

/// A name that no section has.
#[derive(Debug, thiserror::Error)]
#[error("there is no configuration section `{0}`")]
pub struct UnknownSection(String);

impl Hinted for UnknownSection {
    fn hints(&self) -> Vec<String> {
        vec![match spkg_spec::near_match(&self.0, Section::names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`spkg config list` shows the sections".to_owned(),
        }]
    }
}
