//! Gives each spec its place in Lmod's hierarchy.

use rustc_hash::FxHashSet;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec};

use crate::hierarchy::{Level, Nesting, Place, folder_name};
use crate::settings::COMPILER;
use crate::{Modules, Result};

const LANGUAGES: [&str; 3] = ["c", "cxx", "fortran"];

impl Modules<'_> {
    pub(crate) fn place(&self, spec: &ConcreteSpec) -> Result<Place> {
        let set = self.set;
        let fills = |token: &str| match token {
            COMPILER => self.site.recipes.is_compiler(&spec.name),
            _ => spec.name == token || self.site.recipes.provides(spec, &Spec::named(token)),
        };
        let filled = set.hierarchy.iter().filter(|token| fills(token));
        let provides = filled.map(|token| self.level(token, spec)).collect();

        // Lmod loads one module of a name, and must never be led in a circle.
        let mut compiler = self.outer_compiler(spec);
        let is_moved = match compiler.filter(|_| fills(COMPILER)) {
            Some(outer) => self.is_core(spec) || self.nesting()?.leads(&spec.name, &outer.name),
            None => false,
        };
        compiler = compiler.filter(|_| !is_moved);
        let is_core_spec = self.satisfies_any(spec, &set.core_specs);
        let mut filters = set.hierarchy_filters.iter();
        let filter = filters.find(|(when, _)| spec.satisfies_with(when, &self.provides()));
        let required = |token: &String| {
            if token == COMPILER {
                return Some(compiler.map_or_else(Level::core, |found| self.level(token, found)));
            }
            let is_filtered = filter.is_some_and(|(_, tokens)| tokens.contains(token));
            let provider = spec
                .find(token)
                .filter(|_| !is_core_spec && !is_filtered && !fills(token));
            provider.map(|provider| self.level(token, provider))
        };
        Ok(Place {
            requires: set.hierarchy.iter().filter_map(required).collect(),
            provides,
            is_moved,
        })
    }

    fn level(&self, token: &str, provider: &ConcreteSpec) -> Level {
        if token == COMPILER && self.is_core(provider) {
            return Level::core();
        }
        let mut folder = format!(
            "{}/{}",
            provider.name,
            folder_name(provider.version.as_str())
        );
        // Two builds of one MPI are not interchangeable, but two of one compiler are.
        if token != COMPILER {
            folder = format!("{folder}-{}", provider.short_hash());
        }
        Level {
            token: token.to_owned(),
            folder,
            provider: Some(provider.clone()),
        }
    }

    /// The compiler in whose folder `spec` belongs, or `None` for `Core`.
    fn outer_compiler<'s>(&self, spec: &'s ConcreteSpec) -> Option<&'s ConcreteSpec> {
        let used = spec.compiler_for(LANGUAGES[0]).or_else(|| {
            let nodes = spec.traverse(Order::Pre, DepTypes::LINK_RUN);
            let first_user = |language| nodes.iter().find_map(|node| node.compiler_for(language));
            LANGUAGES.into_iter().find_map(first_user)
        });
        used.filter(|used| !self.is_core(used) && !self.satisfies_any(spec, &self.set.core_specs))
    }

    /// Without `core_compilers`, the system's own compilers are the core ones.
    fn is_core(&self, compiler: &ConcreteSpec) -> bool {
        if !self.set.core_compilers.is_empty() {
            return self.satisfies_any(compiler, &self.set.core_compilers);
        }
        let prefix = compiler
            .external
            .as_ref()
            .and_then(|external| external.path.as_ref());
        prefix.is_some_and(|prefix| spkg_shell::is_system_path(&prefix.to_string_lossy()))
    }

    fn nesting(&self) -> Result<&Nesting> {
        if let Some(nesting) = self.nesting.get() {
            return Ok(nesting);
        }
        let mut edges = FxHashSet::default();
        let names = self.site.installs.names()?;
        for name in names
            .iter()
            .filter(|name| self.site.recipes.is_compiler(name))
        {
            for inner in self.site.installs.named(name)? {
                edges.extend(
                    self.outer_compiler(&inner)
                        .map(|outer| (outer.name.clone(), name.clone())),
                );
            }
        }
        Ok(self.nesting.get_or_init(|| Nesting(edges)))
    }
}
