//! How a module gets at its dependencies, so that it can always be loaded.
//!
//! A dependency is normally loaded by name. Where that would fail, or would evict the user's
//! compiler, the module makes that dependency's changes to the environment itself.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use crate::hierarchy::Level;
use crate::run::{modules_of, site_modules};
use crate::settings::Reach;
use crate::{Kind, Module, Modules, Result, Warning};

/// What one module does about other modules.
#[derive(Default)]
pub(crate) struct Needs {
    /// Our modules that it names, which must exist.
    pub(crate) named: Vec<Rc<Module>>,
    /// The names to load, in order.
    pub(crate) loads: IndexSet<String>,
    pub(crate) prerequisites: IndexSet<String>,
    /// The modules whose changes it makes itself, each after its own dependencies.
    pub(crate) absorbed: Vec<Rc<Module>>,
    pub(crate) warnings: Vec<Warning>,
}

/// Says whether the tree has, or is going to have, a file for a module.
pub(crate) type Present<'a> = &'a dyn Fn(&Module) -> bool;

/// How one dependency can be had.
enum Route {
    Named(Rc<Module>),
    Upstream(String),
    Absorbed(Rc<Module>),
    Unavailable,
}

struct Resolver<'a> {
    modules: &'a Modules<'a>,
    module: &'a Module,
    present: Present<'a>,
    /// Providers of virtuals that the module loads, and that make more folders visible.
    providers: Vec<Rc<Module>>,
    seen: FxHashSet<&'a str>,
    needs: Needs,
}

fn dependencies(spec: &ConcreteSpec, reach: Reach) -> Vec<&ConcreteSpec> {
    let direct = |types| spec.dependencies_of(types).map(|edge| &edge.spec).collect();
    match reach {
        Reach::None => Vec::new(),
        Reach::Run => direct(DepTypes::RUN),
        Reach::Direct => direct(DepTypes::LINK_RUN),
        Reach::All => spec
            .traverse(Order::Topological, DepTypes::LINK_RUN)
            .split_off(1),
    }
}

fn autoloaded(module: &Module) -> Vec<&ConcreteSpec> {
    dependencies(&module.spec, module.rule.autoload.unwrap_or(Reach::Direct))
}

/// Whether two modules are versions of one, so that loading either unloads or refuses the other.
fn are_rivals(one: &str, other: &str) -> bool {
    one.split('/').next() == other.split('/').next()
}

impl Modules<'_> {
    pub(crate) fn needs(&self, module: &Module, present: Present<'_>) -> Result<Needs> {
        let (seen, needs) = Default::default();
        let mut resolver = Resolver {
            modules: self,
            module,
            present,
            providers: Vec::new(),
            seen,
            needs,
        };
        // The site's module of a compiler would evict ours, or ours that one.
        let own = modules_of(&module.spec);
        if !self.site.recipes.is_compiler(&module.spec.name) {
            resolver.load_from_site(own);
        }
        let wanted = autoloaded(module);
        for dependency in &wanted {
            let provider = self
                .of(dependency)?
                .filter(|found| found.place.provides_a_virtual());
            resolver
                .providers
                .extend(provider.filter(|found| resolver.can_name(found)));
        }
        for dependency in wanted {
            resolver.load(dependency)?;
        }
        for dependency in dependencies(
            &module.spec,
            module.rule.prerequisites.unwrap_or(Reach::None),
        ) {
            resolver.require(dependency)?;
        }
        let mut needs = resolver.needs;
        needs.loads.extend(module.rule.load.iter().cloned());
        needs.warnings.extend(self.unreachable(module)?);
        Ok(needs)
    }

    /// Whether loading the module of `spec` could unload the user's compiler. In a hierarchy any
    /// compiler evicts another; in a flat tree, only one of the same name.
    pub fn evicts_compiler(&self, spec: &ConcreteSpec) -> bool {
        let has_twin = || {
            self.site
                .installs
                .named(&spec.name)
                .is_ok_and(|all| all.len() > 1)
        };
        self.site.recipes.is_compiler(&spec.name) && (self.set.kind == Kind::Lmod || has_twin())
    }

    /// Whether the module has the whole name of one of the site's that its external needs. Lmod can
    /// then run the site's file as a part of ours.
    pub(crate) fn inherits(&self, module: &Module) -> bool {
        self.set.kind == Kind::Lmod
            && !self.site.recipes.is_compiler(&module.spec.name)
            && modules_of(&module.spec).contains(&module.name)
    }

    /// Any build of a compiler's version opens its folder.
    fn has_build_of(&self, provider: &ConcreteSpec, level: &Level) -> Result<bool> {
        let installs = self.site.installs;
        if installs.is_installed(provider.dag_hash()) {
            return Ok(true);
        }
        let builds = installs.named(&provider.name)?;
        Ok(level.is_compiler() && builds.iter().any(|b| b.version == provider.version))
    }

    /// Why no sequence of loads would make `module` visible, if that is so.
    fn unreachable(&self, module: &Module) -> Result<Option<Warning>> {
        let folder =
            |level: Option<&Level>| level.map(|level| level.folder.clone()).unwrap_or_default();
        let compiler = folder(module.place.compiler());
        for level in &module.place.requires {
            let Some(provider) = &level.provider else {
                continue;
            };
            let reason = match self.of(provider)? {
                None => format!("{} is excluded", provider.label()),
                Some(_) if !self.has_build_of(provider, level)? => {
                    format!("{} is not installed", provider.label())
                }
                Some(found) if !level.is_compiler() => {
                    let own = found
                        .place
                        .provides
                        .iter()
                        .find(|level| level.is_compiler());
                    match folder(own.or(found.place.compiler())) {
                        other if other == compiler => continue,
                        other => format!("`{}` belongs to `{other}`, not `{compiler}`", found.name),
                    }
                }
                Some(_) => continue,
            };
            return Ok(Some(Warning::Unreachable {
                module: module.file.clone(),
                reason,
            }));
        }
        Ok(None)
    }
}

impl<'a> Resolver<'a> {
    fn load(&mut self, dependency: &'a ConcreteSpec) -> Result<()> {
        if !self.seen.insert(dependency.dag_hash()) {
            return Ok(());
        }
        let route = self.route(dependency)?;
        match self.with_site_modules(dependency, route)? {
            Route::Named(found) => {
                self.needs.loads.insert(found.name.clone());
                self.needs.named.push(found);
            }
            Route::Upstream(name) => drop(self.needs.loads.insert(name)),
            Route::Absorbed(found) => {
                for next in dependencies(dependency, found.rule.autoload.unwrap_or(Reach::Direct)) {
                    self.load(next)?;
                }
                self.needs.loads.extend(found.rule.load.iter().cloned());
                self.needs.absorbed.push(found);
            }
            Route::Unavailable => {}
        }
        Ok(())
    }

    fn load_from_site(&mut self, names: &[String]) {
        let others = names.iter().filter(|it| !are_rivals(it, &self.module.name));
        self.needs.loads.extend(others.cloned());
    }

    /// Loads the site's modules that a dependency needs and that no module of ours will load. Where
    /// one of them is the rival of our module for that dependency, ours gives way if it can.
    fn with_site_modules(&mut self, dependency: &ConcreteSpec, route: Route) -> Result<Route> {
        let names = match route {
            Route::Unavailable => site_modules(std::slice::from_ref(dependency)),
            _ => modules_of(dependency).to_vec(),
        };
        if names.is_empty() || self.modules.evicts_compiler(dependency) {
            return Ok(route);
        }
        let rivalry = self.modules.of(dependency)?.and_then(|ours| {
            let site = names.iter().find(|name| are_rivals(name, &ours.name))?;
            Some((site.clone(), ours))
        });
        match rivalry {
            Some((_, ours)) if self.modules.inherits(&ours) && matches!(route, Route::Named(_)) => {
                Ok(route)
            }
            // Ours opens the folder that this module lies in, so it has to stay.
            Some((site, ours)) if !ours.place.provides.is_empty() => {
                self.needs.warnings.push(Warning::SiteModuleEvicts {
                    module: self.module.file.clone(),
                    site,
                    own: ours.name.clone(),
                });
                Ok(route)
            }
            Some((_, ours)) => {
                self.load_from_site(&names);
                Ok(Route::Absorbed(ours))
            }
            None => {
                self.load_from_site(&names);
                Ok(route)
            }
        }
    }

    fn require(&mut self, dependency: &'a ConcreteSpec) -> Result<()> {
        match self.route(dependency)? {
            Route::Named(found) => {
                self.needs.prerequisites.insert(found.name.clone());
                self.needs.named.push(found);
            }
            Route::Upstream(name) => drop(self.needs.prerequisites.insert(name)),
            Route::Absorbed(_) => self.load(dependency)?,
            Route::Unavailable => {}
        }
        Ok(())
    }

    fn route(&mut self, dependency: &ConcreteSpec) -> Result<Route> {
        let Some(found) = self.modules.of(dependency)? else {
            return Ok(Route::Unavailable);
        };
        let module = self.module.file.clone();
        if !self
            .modules
            .site
            .installs
            .is_installed(dependency.dag_hash())
        {
            self.needs.warnings.push(Warning::Uninstalled {
                module,
                dependency: dependency.label(),
            });
            return Ok(Route::Unavailable);
        }
        if self.modules.evicts_compiler(dependency) {
            return Ok(Route::Absorbed(found));
        }
        if !(self.present)(&found) {
            let upstream = self.modules.upstream_module(dependency)?;
            return Ok(upstream.map_or(Route::Absorbed(found), |(name, _)| Route::Upstream(name)));
        }
        if self.sees(&found, &[]) {
            return Ok(Route::Named(found));
        }
        let dependency = found.file.clone();
        let levels: Vec<&Level> = self
            .providers
            .iter()
            .flat_map(|p| &p.place.provides)
            .collect();
        if !self.sees(&found, &levels) {
            self.needs
                .warnings
                .push(Warning::Invisible { module, dependency });
            return Ok(Route::Absorbed(found));
        }
        for provider in self
            .providers
            .iter()
            .filter(|p| found.place.providers().any(|s| *s == p.spec))
        {
            self.needs.loads.insert(provider.name.clone());
            let (module, dependency, provider) =
                (module.clone(), dependency.clone(), provider.name.clone());
            self.needs.warnings.push(Warning::SeenThrough {
                module,
                dependency,
                provider,
            });
        }
        Ok(Route::Named(found))
    }

    fn can_name(&self, other: &Module) -> bool {
        self.sees(other, &[]) && (self.present)(other) && !self.modules.evicts_compiler(&other.spec)
    }

    fn sees(&self, other: &Module, also: &[&Level]) -> bool {
        let arch = |module: &Module| self.modules.arch_folder(&module.spec);
        self.modules.set.kind == Kind::Tcl
            || (self.module.place.sees(&other.place, also) && arch(self.module) == arch(other))
    }
}
