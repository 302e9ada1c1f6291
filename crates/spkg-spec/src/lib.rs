//! The vocabulary of spkg: versions, variants, targets, specs and concrete graphs.
//!
//! A [`Spec`] is a request or a condition, such as `hdf5@1.14: +mpi %gcc`. A [`ConcreteSpec`] is
//! one fully decided node with all that it depends on, identified by Spack's DAG hash. Nothing
//! here reads a file, the environment or a recipe.

mod arch;
mod concrete;
mod deptypes;
pub mod draw;
mod flags;
mod format;
mod hint;
mod near_match;
mod parse;
mod quoting;
mod spec;
mod target;
mod tree;
mod variant;
mod version;

pub use arch::{Arch, ArchSpec, InvalidArch, TargetRange};
pub use concrete::{
    Annotations, ConcreteSpec, Dependency, DependencyRecord, Difference, External, Fact, Node,
    NodeJson, NodeRecord, Order, Provides, SPECFILE_VERSION, SpecFileError, VirtualsOf, link_nodes,
    link_nodes_with, reachable, same_splices, to_build, traverse, with_originals,
};
pub use deptypes::{DepTypes, UnknownDepType};
pub use flags::{Flag, FlagKind, Flags};
pub use format::{
    DEFAULT_FORMAT, DISPLAY_FORMAT, Format, FormatContext, FormatError, PackageAttribute,
};
pub use hint::Hinted;
pub use near_match::{near_match, near_matches};
pub use parse::ParseError;
pub use spec::{Conflict, Edge, Spec, compiler_package_name, legacy_compiler_name};
pub use target::{Target, UnsupportedTarget};
pub use tree::{Cover, InstallStatus, Tree};
pub use variant::{RESERVED_VARIANT_NAMES, Values, Variant, VariantValue, Variants};
pub use version::{Component, Version, VersionError, VersionItem, VersionList, VersionRange};

/// A short immutable string. Up to 23 bytes need no allocation, and cloning never does.
pub type Name = smol_str::SmolStr;
