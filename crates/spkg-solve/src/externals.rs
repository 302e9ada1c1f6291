//! Turns the `externals` of the configuration into concrete specs, a package at a time.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use spkg_config::{Concretizer, External, ExternalDependency, Origin, Packages, Requirement};
use spkg_recipe::{Recipe, TRUE, VariantDefinition, VariantKind};
use spkg_spec::{
    Arch, ConcreteSpec, DepTypes, Dependency, Hinted, Name, Node, Spec, Target, Variant,
    VariantValue, VersionList,
};

use crate::{Catalog, CatalogError, Reusable};

/// An entry of `externals` that cannot be understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: the external `{spec}` {problem}")]
pub struct ExternalError {
    /// The package that is left without this external.
    pub package: Name,
    origin: Origin,
    spec: String,
    problem: String,
    hint: Option<&'static str>,
}

impl Hinted for ExternalError {
    fn hints(&self) -> Vec<String> {
        Vec::from_iter(self.hint.map(str::to_owned))
    }
}

fn fault(entry: &External, problem: String) -> CatalogError {
    fault_with_hint(entry, problem, None)
}

fn fault_with_hint(entry: &External, problem: String, hint: Option<&'static str>) -> CatalogError {
    Box::new(ExternalError {
        package: entry.spec.name_or_empty().into(),
        origin: entry.origin.clone(),
        spec: entry.spec.to_string(),
        problem,
        hint,
    })
}

/// The externals. A site may declare thousands, so each is completed when first asked for.
pub struct Externals<'a> {
    recipes: &'a dyn Catalog,
    packages: &'a Packages,
    complete_variants: bool,
    host: &'a Arch,
    entries: Vec<&'a External>,
    /// By index into `entries`. `None` for one that this solve cannot use.
    done: Mutex<FxHashMap<usize, Option<ConcreteSpec>>>,
    /// The entries that were asked for and cannot be understood, by index.
    faults: Mutex<BTreeMap<usize, ExternalError>>,
}

impl<'a> Externals<'a> {
    /// Those of `packages`, then `implicit` ones such as the compilers' C libraries.
    pub fn new(
        recipes: &'a dyn Catalog,
        packages: &'a Packages,
        concretizer: &Concretizer,
        host: &'a Arch,
        implicit: &'a [External],
    ) -> Self {
        let entries = packages.externals().chain(implicit).collect();
        let complete_variants = concretizer.complete_external_variants;
        Self {
            recipes,
            packages,
            complete_variants,
            host,
            entries,
            done: Mutex::default(),
            faults: Mutex::default(),
        }
    }

    /// The entries that are passed over because they give no version.
    pub fn unversioned(&self) -> impl Iterator<Item = &'a External> + '_ {
        self.entries
            .iter()
            .copied()
            .filter(|entry| entry.spec.versions.as_version().is_none())
    }

    /// What is wrong with the entries that [`named`](Reusable::named) has left out so far. A solve
    /// looks at far more packages than it uses, so the caller decides which of them matter.
    pub fn faults(&self) -> Vec<ExternalError> {
        let faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
        faults.values().cloned().collect()
    }

    /// The spec for one of the entries that this was made from.
    pub fn of_entry(&self, entry: &External) -> Result<Option<ConcreteSpec>, CatalogError> {
        let index = self
            .entries
            .iter()
            .position(|&known| std::ptr::eq(known, entry));
        index.map_or(Ok(None), |index| self.get(index, &[]))
    }

    /// `above` are the entries that wait for this one as a dependency.
    fn get(&self, index: usize, above: &[usize]) -> Result<Option<ConcreteSpec>, CatalogError> {
        let done = || self.done.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = done().get(&index) {
            return Ok(known.clone());
        }
        let entry = self.entries[index];
        if above.contains(&index) {
            return Err(fault(entry, "depends on itself".into()));
        }
        let recipe = self
            .recipes
            .recipe(entry.spec.name_or_empty(), entry.spec.namespace.as_deref())?;
        let mut spec = None;
        if let Some(recipe) = recipe
            && let Some(mut node) = self.node(entry, &recipe)
        {
            let above = [above, &[index]].concat();
            for wanted in self.declared_dependencies(entry, &recipe) {
                let (written, child) = self.find(entry, &wanted, &above)?;
                let edge = self
                    .edge(&node, &recipe, &wanted, written, child)
                    .map_err(|why| fault(entry, why))?;
                node.dependencies.push(edge);
            }
            node.package_hash = Some(self.recipes.package_hash(&node)?);
            spec = Some(ConcreteSpec::new(node));
        }
        done().insert(index, spec.clone());
        Ok(spec)
    }

    fn node(&self, entry: &External, recipe: &Recipe) -> Option<Node> {
        let spec = &entry.spec;
        let arch = Arch {
            platform: spec
                .arch
                .platform
                .clone()
                .unwrap_or_else(|| self.host.platform.clone()),
            os: spec.arch.os.clone().unwrap_or_else(|| self.host.os.clone()),
            target: self.target(spec)?,
        };
        let mut node = Node::new(
            recipe.name.clone(),
            recipe.namespace.clone(),
            spec.versions.as_version()?.clone(),
            arch,
        );
        node.flags = spec.flags.clone();
        node.external = Some(spkg_spec::External {
            path: entry.prefix.clone(),
            modules: entry.modules.clone(),
            extra_attributes: entry.extra_attributes.clone(),
        });
        for setting in spec.variants.iter() {
            let kind = recipe
                .variant_definitions(&setting.name)
                .last()
                .filter(|_| self.complete_variants)
                .map(|it| it.kind);
            let value = match (&setting.value, kind) {
                (VariantValue::Bool(_), _) => setting.value.clone(),
                (value, kind) => typed(kind.unwrap_or(VariantKind::Multi), value.values()),
            };
            node.variants
                .insert(Variant::new(setting.name.clone(), value));
        }
        // A default can bring another variant into being.
        while let Some(definition) =
            missing_variant(recipe, &node).filter(|_| self.complete_variants)
        {
            node.variants.insert(Variant::new(
                definition.name.clone(),
                typed(definition.kind, &definition.default),
            ));
        }
        Some(node)
    }

    /// The entry's own target, or the one that is required of its package, or the host's family.
    /// `None` if the first two disagree.
    fn target(&self, spec: &Spec) -> Option<Target> {
        let only_target = |rules: &[Requirement]| {
            let plain = rules
                .iter()
                .filter(|rule| rule.when.is_none() && rule.specs.len() == 1);
            // `target=:x86_64_v3` sets only a ceiling, which says nothing of what an external is.
            let ranges = plain.filter_map(|rule| rule.specs[0].arch.target.as_ref());
            let ranges = ranges.filter(|range| !range.as_str().starts_with(':'));
            let mut targets = ranges.filter_map(|range| range.named_targets().next());
            targets.next().filter(|_| targets.next().is_none())
        };
        let own = self
            .packages
            .get(spec.name_or_empty())
            .and_then(|it| only_target(&it.require));
        match (
            &spec.arch.target,
            own.or_else(|| only_target(&self.packages.all.require)),
        ) {
            (Some(range), Some(required)) => range.contains(&required).then_some(required),
            (Some(range), None) => range.named_targets().next(),
            (None, required) => Some(required.unwrap_or_else(|| self.host.target.family())),
        }
    }

    fn declared_dependencies(&self, entry: &External, recipe: &Recipe) -> Vec<ExternalDependency> {
        let by_spec = |spec: Spec, deptypes: DepTypes, virtuals: Vec<Name>| ExternalDependency {
            id: None,
            spec: Some(spec),
            deptypes: deptypes.names().map(str::to_owned).collect(),
            virtuals,
            origin: entry.origin.clone(),
        };
        let inline = entry
            .spec
            .dependencies
            .iter()
            .map(|it| by_spec(it.spec.clone(), it.deptypes, it.virtuals.clone()));
        let mut all: Vec<_> = entry.dependencies.iter().cloned().chain(inline).collect();
        // A Python extension is of no use without its interpreter, so the only one is implied.
        let is_python = |spec: &Spec| spec.name_or_empty() == "python";
        let pythons = self.entries.iter().filter(|it| is_python(&it.spec)).count();
        if all.is_empty()
            && pythons == 1
            && recipe
                .extendees
                .iter()
                .any(|it| is_python(&it.spec) && it.when.variants.get("python").is_none())
        {
            all.push(by_spec(
                Spec::named("python"),
                DepTypes::empty(),
                Vec::new(),
            ));
        }
        all
    }

    /// The one external that `wanted` means, with its spec as the site wrote it.
    fn find(
        &self,
        entry: &External,
        wanted: &ExternalDependency,
        above: &[usize],
    ) -> Result<(&'a Spec, ConcreteSpec), CatalogError> {
        let mut found = Vec::new();
        for (index, other) in self.entries.iter().enumerate() {
            let child = match (&wanted.id, &wanted.spec) {
                (Some(_), _) if other.id == wanted.id => self.get(index, above)?,
                (None, Some(spec))
                    if other.spec.name == spec.name && Some(&index) != above.last() =>
                {
                    self.get(index, above)?.filter(|it| it.satisfies(spec))
                }
                _ => None,
            };
            found.extend(child.map(|child| (&other.spec, child)));
        }
        found.dedup_by(|a, b| a.1 == b.1);
        let name = wanted
            .id
            .clone()
            .or(wanted.spec.as_ref().map(Spec::to_string))
            .unwrap_or_default();
        match found.as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(fault(
                entry,
                format!("depends on `{name}`, which is not among the externals"),
            )),
            _ => Err(fault_with_hint(
                entry,
                format!("depends on `{name}`, which several externals match"),
                Some("give one an `id`"),
            )),
        }
    }

    /// The edge to `child`. The recipe supplies types and virtuals where the entry gives neither.
    fn edge(
        &self,
        node: &Node,
        recipe: &Recipe,
        wanted: &ExternalDependency,
        written: &Spec,
        child: ConcreteSpec,
    ) -> Result<Dependency, String> {
        let deptypes =
            DepTypes::from_names(&wanted.deptypes).map_err(|error| format!("has an {error}"))?;
        let mut edge = Dependency {
            virtuals: wanted.virtuals.clone(),
            ..Dependency::new(child, deptypes)
        };
        if deptypes.is_empty() && !edge.virtuals.is_empty() {
            edge.deptypes = DepTypes::DEFAULT;
        } else if deptypes.is_empty() {
            let provider = self
                .recipes
                .recipe(&edge.spec.name, None)
                .ok()
                .flatten()
                .unwrap_or_default();
            // `languages=c,c++` leaves other values open, so Spack takes that gcc for Fortran too.
            let may_hold = |when: &Spec| {
                let mut when = when.clone();
                when.variants.retain(|wanted| {
                    let is_open = |own: &VariantValue| !own.is_exact() && own.as_bool().is_none();
                    let is_multi = |it: &VariantDefinition| it.kind == VariantKind::Multi;
                    !(written.variants.value(&wanted.name).is_some_and(is_open)
                        && provider
                            .variant_definitions(&wanted.name)
                            .iter()
                            .any(is_multi))
                });
                edge.spec.satisfies(&when)
            };
            let provides = |name: &str| {
                provider
                    .provided
                    .iter()
                    .any(|it| it.spec.name_or_empty() == name && may_hold(&it.when))
            };
            for directive in recipe
                .dependencies
                .iter()
                .filter(|it| node.satisfies(&it.when))
            {
                let name = directive.spec.name_or_empty();
                if name == edge.spec.name || provides(name) {
                    edge.deptypes |= directive.types;
                    edge.virtuals.extend(provides(name).then(|| name.into()));
                }
            }
        }
        Ok(edge)
    }
}

impl Reusable for Externals<'_> {
    fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>, CatalogError> {
        let indices = (0..self.entries.len())
            .filter(|&index| self.entries[index].spec.name_or_empty() == name);
        let mut specs = Vec::new();
        for index in indices {
            match self.get(index, &[]) {
                Ok(spec) => specs.extend(spec),
                Err(error) => {
                    let fault = ExternalError {
                        package: name.into(),
                        ..*error.downcast()?
                    };
                    let mut faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
                    faults.insert(index, fault);
                }
            }
        }
        Ok(specs)
    }
}

/// A variant that the node lacks and should have.
fn missing_variant<'r>(recipe: &'r Recipe, node: &Node) -> Option<&'r VariantDefinition> {
    recipe
        .variants
        .iter()
        .find(|it| node.variants.get(&it.name).is_none() && node.satisfies(&it.when))
}

fn typed(kind: VariantKind, values: &[Name]) -> VariantValue {
    match (kind, values) {
        (VariantKind::Bool, [value]) => VariantValue::Bool(value == TRUE),
        (VariantKind::Single, [value]) => VariantValue::Single(value.clone()),
        _ => VariantValue::exactly(values.iter().cloned()),
    }
}

/// The entry for a C library that a compiler was found to use.
pub fn libc_entry(name: &str, version: spkg_spec::Version, prefix: std::path::PathBuf) -> External {
    External {
        spec: Spec {
            versions: VersionList::exactly(version),
            ..Spec::named(name)
        },
        prefix: Some(prefix),
        modules: Vec::new(),
        extra_attributes: Default::default(),
        environment: Default::default(),
        id: None,
        dependencies: Vec::new(),
        origin: Origin::new("the compiler's C library"),
    }
}
