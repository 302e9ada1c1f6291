//! Which specs get a module, what it is called and where its file goes.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use spkg_host::tree::stays_below;
use spkg_spec::{ConcreteSpec, FormatContext, FormatError, Name, Node, Spec};

use crate::hierarchy::{Nesting, Place};
use crate::settings::{Pattern, Rule};
use crate::tree::index::{self, Index};
use crate::{Error, Kind, ModuleSet, Result, Site};

/// The module of one spec.
#[derive(Debug)]
pub struct Module {
    /// The spec.
    pub spec: ConcreteSpec,
    /// What a user loads.
    pub name: String,
    /// Its file, relative to the root of the tree.
    pub file: PathBuf,
    /// Whether `module avail` leaves it out.
    pub hidden: bool,
    pub(crate) rule: Rule,
    /// Empty for Tcl, which has no hierarchy.
    pub(crate) place: Place,
}

/// One module set, applied to the software of a site.
pub struct Modules<'a> {
    pub(crate) set: &'a ModuleSet,
    pub(crate) site: Site<'a>,
    known: RefCell<FxHashMap<Name, Option<Rc<Module>>>>,
    pub(crate) nesting: OnceCell<Nesting>,
    upstream_indexes: OnceCell<Vec<Index>>,
}

impl<'a> Modules<'a> {
    /// Nothing is worked out until it is asked for.
    pub fn new(set: &'a ModuleSet, site: Site<'a>) -> Self {
        let (nesting, upstream_indexes) = Default::default();
        Self {
            set,
            site,
            known: RefCell::default(),
            nesting,
            upstream_indexes,
        }
    }

    /// The module that the configuration gives `spec`, unless it excludes it.
    pub fn of(&self, spec: &ConcreteSpec) -> Result<Option<Rc<Module>>> {
        if let Some(known) = self.known.borrow().get(spec.dag_hash()) {
            return Ok(known.clone());
        }
        let module = self.describe(spec)?.map(Rc::new);
        self.known
            .borrow_mut()
            .insert(spec.dag_hash().into(), module.clone());
        Ok(module)
    }

    /// The name and absolute path of the module that a user can load for `spec`: ours, or else its
    /// upstream's. There is none for a spec that is excluded or not installed.
    pub fn find(&self, spec: &ConcreteSpec) -> Result<Option<(String, PathBuf)>> {
        let Some(install) = self.site.installs.installed(spec.dag_hash())? else {
            return Ok(None);
        };
        let own = self
            .of(spec)?
            .map(|module| (module.name.clone(), self.set.root.join(&module.file)));
        match own {
            Some((name, path)) if path.is_file() => Ok(Some((name, path))),
            _ if install.upstream.is_some() => self.upstream_module(spec),
            Some((_, path)) => Err(Error::NoModule {
                spec: spec.label(),
                path,
                kind: self.set.kind,
            }),
            None => Ok(None),
        }
    }

    /// The specs whose modules must be loaded, in this order, before that of `spec` can be seen.
    pub fn unlockers(&self, spec: &ConcreteSpec) -> Result<Vec<ConcreteSpec>> {
        let mut found = IndexSet::new();
        if let Some(module) = self.of(spec)? {
            for provider in module.place.providers() {
                found.extend(self.unlockers(provider)?);
                found.insert(provider.clone());
            }
        }
        Ok(found.into_iter().collect())
    }

    /// The entry for `spec` in the `module-index.yaml` of the upstream that has it.
    pub(crate) fn upstream_module(&self, spec: &ConcreteSpec) -> Result<Option<(String, PathBuf)>> {
        let upstream = self
            .site
            .installs
            .installed(spec.dag_hash())?
            .and_then(|i| i.upstream);
        let Some(position) = upstream else {
            return Ok(None);
        };
        let indexes = self.upstream_indexes.get_or_init(|| {
            let read =
                |root: &Option<PathBuf>| root.as_deref().map(index::read).unwrap_or_default();
            self.set.upstream_roots.iter().map(read).collect()
        });
        Ok(indexes
            .get(position)
            .and_then(|index| index.get(spec.dag_hash()))
            .cloned())
    }

    pub(crate) fn provides(&self) -> impl Fn(&Node, &Spec) -> bool {
        |node, wanted| self.site.recipes.provides(node, wanted)
    }

    pub(crate) fn satisfies_any(&self, spec: &ConcreteSpec, conditions: &[Spec]) -> bool {
        conditions
            .iter()
            .any(|condition| spec.satisfies_with(condition, &self.provides()))
    }

    /// Fills in a format string from the configuration.
    pub(crate) fn fill(&self, pattern: &Pattern, spec: &ConcreteSpec) -> Result<String> {
        let prefix = |spec: &ConcreteSpec| self.site.installs.prefix(spec).unwrap_or_default();
        let install_root = Some(self.site.store.root());
        let context = FormatContext {
            prefix: Some(&prefix),
            package: Some(&|spec, path| self.site.recipes.attribute(spec, path)),
            install_root,
            ..Default::default()
        };
        pattern
            .render(spec, &context)
            .map_err(|error| misfit(pattern, spec, error))
    }

    fn describe(&self, spec: &ConcreteSpec) -> Result<Option<Module>> {
        let set = self.set;
        let explicit = self
            .site
            .installs
            .get(spec.dag_hash())?
            .is_some_and(|found| found.explicit);
        let unwanted =
            self.satisfies_any(spec, &set.exclude) || (set.exclude_implicits && !explicit);
        if unwanted && !self.satisfies_any(spec, &set.include) {
            return Ok(None);
        }
        let place = if set.kind == Kind::Lmod {
            self.place(spec)?
        } else {
            Place::default()
        };
        let hidden = set.hide_implicits && !explicit && !place.provides_a_virtual();
        let rule = set.rule_for(spec, &self.provides());
        // A hidden module's name is never typed, and a moved one may meet its twin.
        let hash_length = match hidden || (place.is_moved && set.hash_length == 0) {
            true => 7,
            false => set.hash_length,
        };
        let name = self.name(spec, &rule, hash_length)?;
        let file = match set.kind {
            Kind::Tcl => self.arch_folder(spec).join(&name),
            Kind::Lmod => self
                .arch_folder(spec)
                .join(place.folder())
                .join(format!("{name}.lua")),
        };
        Ok(Some(Module {
            spec: spec.clone(),
            name,
            file,
            hidden,
            rule,
            place,
        }))
    }

    fn name(&self, spec: &ConcreteSpec, rule: &Rule, hash_length: usize) -> Result<String> {
        let projection = self.set.projection_for(spec, &self.provides());
        let context = FormatContext {
            package: Some(&|spec, path| self.site.recipes.attribute(spec, path)),
            ..FormatContext::default()
        };
        let projected = projection.render_path(spec, &context);
        let projected = projected.map_err(|error| misfit(projection, spec, error))?;
        let mut parts = vec![projected.to_string_lossy().into_owned()];
        let mut used = IndexSet::new();
        for (when, suffix) in &rule.suffixes {
            if spec.contains(when, &self.provides()) && used.insert(suffix.as_str()) {
                parts.push(self.fill(suffix, spec)?);
            }
        }
        parts.extend((hash_length > 0).then(|| spec.hash_prefix(hash_length).to_owned()));
        let name = parts.join("-");
        if is_loadable(&name) {
            Ok(name)
        } else {
            Err(Error::BadName {
                spec: spec.label(),
                name,
            })
        }
    }

    pub(crate) fn arch_folder(&self, spec: &ConcreteSpec) -> PathBuf {
        let spkg_spec::Arch {
            platform,
            os,
            target,
        } = &spec.arch;
        let folder = match (self.set.arch_folder, self.set.kind) {
            (false, _) => String::new(),
            (true, Kind::Tcl) => format!("{platform}-{os}-{target}"),
            (true, Kind::Lmod) => format!("{platform}-{os}-{}", target.family()),
        };
        folder.replace('/', "_").into()
    }
}

fn misfit(pattern: &Pattern, spec: &ConcreteSpec, source: FormatError) -> Error {
    Error::Format {
        origin: pattern.origin.clone(),
        spec: spec.label(),
        source,
    }
}

/// Module systems keep names in colon-separated lists, and give `default` a meaning of its own.
fn is_loadable(name: &str) -> bool {
    stays_below(Path::new(name))
        && !name.contains(|c: char| c.is_whitespace() || c.is_control() || c == ':')
        && !name.starts_with('-')
        && name
            .split('/')
            .all(|part| !["", ".", "default", index::FILE].contains(&part))
}
