//! What a recipe declares, as far as a solve needs it.
//!
//! Lists keep the order in which Spack visits the same facts, and directives that Spack merges
//! (two `depends_on` of one package under one condition) are merged here too.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use spkg_spec::{DepTypes, Name, Spec, Version};

use crate::SharedSpec;

/// The virtual packages that compilers provide.
pub const LANGUAGES: [&str; 3] = ["c", "cxx", "fortran"];

/// The declarations of one package, those of its base classes included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub name: Name,
    pub namespace: Name,
    /// The files that [`Location`]s point into. The first is the recipe's own `package.py`.
    pub files: Vec<PathBuf>,
    /// The line of its `class` statement.
    pub line: u32,
    pub generation: Generation,
    pub tags: Vec<Name>,
    /// False for a bundle, which has no sources.
    pub has_code: bool,
    /// The recipe is from before languages were declared, and may use any of C, C++ and Fortran.
    /// [`Self::dependencies`] then has those that some compiler provides.
    pub implies_languages: bool,
    /// Whether [`Recipes::runtime_rules`](crate::Recipes::runtime_rules) can have anything to say.
    pub has_runtime_rules: bool,
    /// Whether the recipe moves the prefix of an external, with `external_prefix`.
    pub has_external_prefix: bool,
    /// In order of declaration.
    pub versions: Vec<DeclaredVersion>,
    /// Sorted by name, then by rising precedence: of a name's definitions whose conditions hold,
    /// the last one counts. Definitions that a later one wholly hides are left out.
    pub variants: Vec<VariantDefinition>,
    pub dependencies: Vec<Dependency>,
    pub extendees: Vec<Extendee>,
    pub provided: Vec<Provided>,
    pub provided_together: Vec<ProvidedTogether>,
    pub conflicts: Vec<Conflict>,
    pub requirements: Vec<Requirement>,
    pub patches: Vec<Patch>,
    pub splices: Vec<Splice>,
}

impl Recipe {
    /// The file and line of a directive, for a message.
    pub fn place(&self, at: Location) -> Place {
        let file = self
            .files
            .get(usize::from(at.file))
            .cloned()
            .unwrap_or_default();
        Place {
            file,
            line: at.line,
        }
    }

    pub fn version(&self, version: &Version) -> Option<&DeclaredVersion> {
        self.versions
            .iter()
            .find(|declared| declared.version == *version)
    }

    /// The definitions of one variant, by rising precedence.
    pub fn variant_definitions(&self, name: &str) -> &[VariantDefinition] {
        // Solves ask this all the time. Most names differ in their first byte, so a loop is quicker
        // than the call to `memcmp` that comparing strings makes.
        let is_before = |variant: &VariantDefinition| variant.name.bytes().lt(name.bytes());
        let rest = &self.variants[self.variants.partition_point(is_before)..];
        &rest[..rest.iter().take_while(|it| it.name == name).count()]
    }

    /// What the recipe may ask of other packages: by a dependency, a requirement, or the condition
    /// of a variant's value.
    pub fn imposed_specs(&self) -> impl Iterator<Item = &Spec> {
        let values = self.variants.iter().flat_map(|variant| &variant.values);
        let conditions = values.filter_map(|value| match &value.condition {
            ValueCondition::When(when) => Some(&**when),
            _ => None,
        });
        let required = self.requirements.iter().flat_map(|it| &it.specs);
        let edges = required.chain(conditions).flat_map(|it| &it.dependencies);
        let needed = self.dependencies.iter().map(|it| &*it.spec);
        needed
            .chain(edges.map(|edge| &edge.spec))
            .flat_map(Spec::nodes)
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

/// Which Spack a recipe was written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Generation {
    /// Before Spack 1.0, when compilers were no dependencies. Asking for a deprecated version of
    /// such a recipe is not an error.
    Legacy,
    #[default]
    Current,
}

/// Where a directive stands. [`Recipe::place`] spells it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// An index into [`Recipe::files`].
    pub file: u16,
    pub line: u32,
}

/// A file and a line in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

/// A `version` directive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredVersion {
    pub version: Version,
    pub preferred: bool,
    pub deprecated: bool,
    /// It has a checksum or a full commit, so its sources can be verified.
    pub checksummed: bool,
    /// It names a commit, tag or branch, so its node may carry a `commit` variant.
    pub needs_commit: bool,
    /// The commit that the recipe gives for it.
    pub commit: Option<SmolStr>,
    pub at: Location,
}

impl DeclaredVersion {
    /// The one of these that a solve takes if nothing asks for another.
    pub fn preferred<'a>(among: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        among.into_iter().max_by_key(|it| {
            let is_release = (!it.version.is_develop(), !it.version.is_prerelease());
            (!it.deprecated, it.preferred, is_release, &it.version)
        })
    }

    /// A checksummed release with nothing special about it.
    pub fn new(version: Version) -> Self {
        Self {
            version,
            preferred: false,
            deprecated: false,
            checksummed: true,
            needs_commit: false,
            commit: None,
            at: Location::default(),
        }
    }
}

/// A `variant` directive. Python's `True` and `False` are the values [`TRUE`] and [`FALSE`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VariantDefinition {
    pub name: Name,
    pub when: SharedSpec,
    pub kind: VariantKind,
    /// One value, or for a multi-valued variant any number, sorted.
    pub default: Vec<Name>,
    /// The values in the recipe's order. Empty if [`Self::validator`] decides which are allowed.
    pub values: Vec<AllowedValue>,
    pub validator: Validator,
    /// Whether the recipe also checks the chosen values as a group, in Python. Disjoint sets are
    /// not counted: see [`AllowedValue::set`].
    pub has_group_validator: bool,
    pub sticky: bool,
    pub at: Location,
}

/// The value of a boolean variant that is on.
pub const TRUE: &str = "True";
/// The value of a boolean variant that is off.
pub const FALSE: &str = "False";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum VariantKind {
    #[default]
    Bool,
    Single,
    Multi,
}

/// What decides whether a variant may take a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validator {
    /// It must be among [`VariantDefinition::values`].
    #[default]
    Listed,
    Anything,
    /// A Python function or type. Ask [`Recipes::check_variant`](crate::Recipes::check_variant).
    Function,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AllowedValue {
    pub value: Name,
    pub condition: ValueCondition,
    /// For disjoint sets, the set that holds the value. Values of different sets exclude each other.
    pub set: Option<u16>,
}

/// The `when` of a `conditional` value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ValueCondition {
    #[default]
    Always,
    /// Choosing the value imposes this on the node.
    When(SharedSpec),
    /// `when=False`: the value is listed, and refused.
    Never,
}

/// All `depends_on` and `extends` directives for one package under one condition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    pub when: SharedSpec,
    /// Always has a name.
    pub spec: SharedSpec,
    pub types: DepTypes,
    /// Patches for the dependency. Their conditions speak of the dependency's node.
    pub patches: Vec<Patch>,
    pub at: Location,
}

/// An `extends` directive. The last one for a package counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extendee {
    pub when: Spec,
    pub spec: Spec,
    pub at: Location,
}

/// One virtual of a `provides` directive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provided {
    pub when: Spec,
    /// The virtual's name and versions.
    pub spec: Spec,
    pub at: Location,
}

/// Virtuals of one `provides` directive: a dependent that takes one from here takes all it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProvidedTogether {
    pub when: Spec,
    /// Sorted.
    pub virtuals: Vec<Name>,
    pub at: Location,
}

/// A `conflicts` directive: `spec` and `when` may not both hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    pub when: SharedSpec,
    pub spec: SharedSpec,
    /// The recipe's own words, without the package's name that Spack puts before them.
    pub message: Option<String>,
    pub at: Location,
}

/// A `requires` directive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub when: Spec,
    pub specs: Vec<Spec>,
    pub policy: Policy,
    /// The recipe's own words, without the package's name that Spack puts before them.
    pub message: Option<String>,
    pub at: Location,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    #[default]
    OneOf,
    AnyOf,
}

/// A `patch` directive.
///
/// A node's patches are applied sorted by the name of the recipe that declares them, then by
/// [`Self::order`]. [`patch_order`](crate::patch_order) does that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub when: Spec,
    pub sha256: SmolStr,
    /// Its rank among the recipe's patches, and its index in
    /// [`Details::patches`](crate::Details::patches).
    pub order: u32,
    pub at: Location,
}

/// A `can_splice` directive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Splice {
    pub when: Spec,
    pub target: Spec,
    pub match_variants: MatchVariants,
    pub at: Location,
}

/// The variants that must be equal on both sides of a splice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum MatchVariants {
    #[default]
    None,
    All,
    Named(Vec<Name>),
}

/// One call that a compiler recipe's `runtime_constraints` made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RuntimeRule {
    /// Every node that satisfies `when` depends on `spec`.
    DependsOn {
        spec: Spec,
        when: Spec,
        types: DepTypes,
        description: String,
        at: Place,
    },
    /// A node that satisfies `when` must satisfy `spec`, whose version exists from now on. Both
    /// carry the package's name.
    Requires { spec: Spec, when: Spec, at: Place },
    /// Below every node that satisfies `when`, the package that `spec` names is held to its versions.
    Propagate { spec: Spec, when: Spec, at: Place },
}
