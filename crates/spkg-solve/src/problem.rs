//! Everything that a solve depends on, apart from the request.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use spkg_config::{Concretizer, Packages};
use spkg_recipe::{LANGUAGES, Recipe, RuntimeRule, VariantDefinition};
use spkg_spec::{Arch, ConcreteSpec, DepTypes, Name, Node, Spec};

/// Why a [`Catalog`] could not answer.
pub type CatalogError = Box<dyn std::error::Error + Send + Sync>;

/// A set of names, as the question whether it has one.
pub type Names<'a> = Box<dyn Fn(&str) -> bool + 'a>;

/// The recipes, and the few facts about them that only their code or their sources can tell.
pub trait Catalog: Sync {
    /// The recipe for `name`, from the first repository that has one or else from `namespace`.
    fn recipe(
        &self,
        name: &str,
        namespace: Option<&str>,
    ) -> Result<Option<Arc<Recipe>>, CatalogError>;

    /// The packages that may provide `name`, sorted. Empty unless `name` is a virtual.
    fn providers(&self, name: &str) -> Vec<Name>;

    /// Whether `name` has providers and no recipe.
    fn is_virtual(&self, name: &str) -> bool;

    /// All that some chain of dependencies and providers leads to from `starts`, apart from
    /// compilers. It may hold more. That can be thousands of packages, so it is worth answering
    /// without reading a recipe.
    fn possible_from(&self, starts: &[&str], with_tests: bool) -> Result<Names<'_>, CatalogError> {
        let mut pending: Vec<Name> = starts.iter().map(|&name| name.into()).collect();
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            if seen.insert(name.clone()) {
                pending.extend(self.providers(&name));
                let recipe = self.recipe(&name, None).ok().flatten();
                let dependencies = recipe.iter().flat_map(|recipe| &recipe.dependencies);
                let counted = dependencies.filter(|it| with_tests || it.types != DepTypes::TEST);
                let names = counted.filter_map(|it| it.spec.name.clone());
                pending.extend(names.filter(|it| !LANGUAGES.contains(&it.as_str())));
            }
        }
        Ok(Box::new(move |name| seen.contains(name)))
    }

    /// The packages that may give the `variant` of `package` this value, or with none, any value.
    /// It may name too many. Asked of many variants at once, so worth answering without reading a recipe.
    fn setters(
        &self,
        package: &str,
        variant: &str,
        value: Option<&str>,
    ) -> Result<Vec<Name>, CatalogError> {
        let sets_it = |spec: &Spec| {
            let set = spec.variants.value(variant);
            spec.name_or_empty() == package
                && set.is_some_and(|set| value.is_none_or(|value| set.contains(value)))
        };
        let mut names = self.names();
        names.retain(|name| {
            let recipe = self.recipe(name, None).ok().flatten();
            recipe.is_some_and(|recipe| recipe.imposed_specs().any(sets_it))
        });
        Ok(names)
    }

    /// Every package and virtual, for near matches.
    fn names(&self) -> Vec<Name>;

    /// The hash of the recipe as it applies to `node`.
    fn package_hash(&self, node: &Node) -> Result<Name, CatalogError>;

    /// Why the validator function of `variant` rejects `values`, if it does.
    fn check_variant(
        &self,
        _recipe: &Recipe,
        _variant: &VariantDefinition,
        _values: &[Name],
    ) -> Result<Option<String>, CatalogError> {
        Ok(None)
    }

    /// Where an external lies that names only modules.
    fn external_prefix(&self, _spec: &ConcreteSpec) -> Result<Option<PathBuf>, CatalogError> {
        Ok(None)
    }

    /// The commit at which the branch or tag of `node` stands, if that can be found out. It is an
    /// error if the recipe does not say where the repository is.
    fn commit(&self, _node: &Node) -> Result<Option<Name>, CatalogError> {
        Ok(None)
    }

    /// This machine's values for `amdgpu_target` or `cuda_arch`. Asked only for a refusal's advice.
    fn gpu_targets(&self, _variant: &str) -> Vec<Name> {
        Vec::new()
    }
}

/// Specs that are already concrete, and may stand in for a build.
pub trait Reusable: Sync {
    /// Those of the package `name`, in any order.
    fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>, CatalogError>;
}

impl Reusable for Vec<ConcreteSpec> {
    fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>, CatalogError> {
        Ok(self
            .iter()
            .filter(|spec| spec.name == name)
            .cloned()
            .collect())
    }
}

/// An external or installed compiler that works.
#[derive(Clone, Debug)]
pub struct Compiler {
    pub spec: ConcreteSpec,
    /// The C library that it links to, as an external.
    pub libc: Option<ConcreteSpec>,
    /// What its recipe imposes on the packages that it builds.
    pub rules: Vec<RuntimeRule>,
}

/// Whose test dependencies belong in the graph.
#[derive(Clone, Debug, Default)]
pub enum Tests {
    #[default]
    None,
    Of(Vec<Name>),
    All,
}

impl Tests {
    pub(crate) fn include(&self, package: &str) -> bool {
        match self {
            Self::None => false,
            Self::Of(names) => names.iter().any(|name| name == package),
            Self::All => true,
        }
    }
}

/// The world in which requests are solved. [`Problem::new`] gives one with nothing installed.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub recipes: &'a dyn Catalog,
    pub packages: &'a Packages,
    pub concretizer: &'a Concretizer,
    pub host: &'a Arch,
    pub externals: &'a dyn Reusable,
    /// Candidates whatever `concretizer:reuse` says: each spec that a request names by hash, with
    /// all below it.
    pub given: &'a [ConcreteSpec],
    pub compilers: &'a [Compiler],
    /// The compilers whose configured flags are not passed on to what they build.
    pub without_flags: &'a [ConcreteSpec],
    pub reusable: &'a dyn Reusable,
    /// Packages under development, each with its `dev_path`.
    pub develop: &'a [Spec],
    /// Named specs that hold for their package wherever it is in the graph.
    pub pins: &'a [Spec],
    /// Preferences beside those of the configuration, each for the package or virtual named.
    pub preferences: &'a [(Name, Spec)],
    pub tests: &'a Tests,
    pub allow_deprecated: bool,
    /// Sees what each graph would build, before it is returned. Its error ends the solve.
    pub confirm: &'a (dyn Fn(&[ConcreteSpec]) -> Result<(), CatalogError> + Sync),
    /// Asked often. Once it says yes, the solve ends with [`Error::Interrupted`](crate::Error).
    pub stop: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Problem<'a> {
    pub fn new(
        recipes: &'a dyn Catalog,
        packages: &'a Packages,
        concretizer: &'a Concretizer,
        host: &'a Arch,
    ) -> Self {
        static NOTHING: Vec<ConcreteSpec> = Vec::new();
        Self {
            recipes,
            packages,
            concretizer,
            host,
            externals: &NOTHING,
            given: &[],
            compilers: &[],
            without_flags: &[],
            reusable: &NOTHING,
            develop: &[],
            pins: &[],
            preferences: &[],
            tests: &Tests::None,
            allow_deprecated: false,
            confirm: &|_| Ok(()),
            stop: &|| false,
        }
    }

    /// Whether the node's recipe has deprecated its version.
    pub fn is_deprecated(&self, node: &Node) -> bool {
        let recipe = self
            .recipes
            .recipe(&node.name, Some(&node.namespace))
            .ok()
            .flatten();
        recipe.is_some_and(|it| it.version(&node.version).is_some_and(|it| it.deprecated))
    }
}
