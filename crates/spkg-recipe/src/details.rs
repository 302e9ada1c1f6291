//! What a recipe declares that no solve needs. It is decoded only when asked for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use spkg_spec::{Name, Spec};

/// The rest of a recipe's declarations. See [`Recipes::details`](crate::Recipes::details).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub about: About,
    /// One for each of [`Recipe::variants`](crate::Recipe::variants).
    pub variants: Vec<VariantText>,
    pub licenses: Vec<License>,
    pub resources: Vec<Resource>,
    pub redistribution: Vec<Redistribution>,
    /// The recipe's own patches and those for its dependencies, indexed by
    /// [`Patch::order`](crate::Patch::order).
    pub patches: Vec<PatchDetails>,
}

/// The descriptive attributes of a recipe's class.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// The docstring, as written.
    pub description: String,
    pub homepage: Option<String>,
    /// Such as `CMakePackage`.
    pub build_system_class: String,
    /// Whether other packages may extend it.
    pub extendable: bool,
    pub maintainers: Vec<String>,
    /// Python regular expressions for the names of programs by which the package is detected.
    pub executables: Vec<String>,
    /// The same for libraries.
    pub libraries: Vec<String>,
    /// Who distributes it, in the words of SPDX, such as `Organization: Lean FRO`.
    pub supplier: Option<String>,
    /// Whether it has a `test_*` method.
    pub has_tests: bool,
    /// Its `test_requires_compiler`.
    pub tests_need_compiler: bool,
    /// Whether it has a hook for views, other than those for Python whose work spkg does itself.
    pub has_view_hooks: bool,
}

/// What a recipe says about a variant in words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VariantText {
    pub description: String,
    /// What its validator allows, where no list says so.
    pub rule: String,
}

/// A `license` directive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct License {
    pub when: Spec,
    pub identifier: String,
}

/// A `resource` directive, in short. [`Recipes::sources`](crate::Recipes::sources) has all of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub when: Spec,
    pub name: String,
    pub url: String,
    pub checksum: Option<String>,
    pub destination: String,
}

/// A `redistribute` directive: what may go into a public mirror where `when` holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Redistribution {
    pub when: Spec,
    pub source: bool,
    pub binary: bool,
}

/// How to get and apply a patch. Its JSON is that of `spkg_fetch::Patch`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatchDetails {
    pub location: PatchLocation,
    pub sha256: SmolStr,
    pub level: u32,
    pub working_dir: String,
    pub reverse: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PatchLocation {
    File(PathBuf),
    Url {
        url: String,
        /// Of the download, if that is compressed.
        archive_sha256: Option<String>,
        /// The package whose recipe declares the patch.
        owner: Name,
    },
}
