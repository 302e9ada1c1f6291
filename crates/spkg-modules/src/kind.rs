//! The two module systems.

use std::fmt;

/// A language of module files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A flat tree, for Environment Modules or Lmod.
    Tcl,
    /// A hierarchy of Lua files.
    Lmod,
}

impl Kind {
    /// Its key in the configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tcl => "tcl",
            Self::Lmod => "lmod",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
