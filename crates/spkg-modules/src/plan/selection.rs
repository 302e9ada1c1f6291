//! Which modules are written and which files go.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::{ConcreteSpec, Name};
use spkg_store::State;

use super::Request;
use crate::autoload::Needs;
use crate::tree::index::{self, Index};
use crate::tree::{Owner, Tree, is_companion};
use crate::{Clash, Error, Module, Modules, Result, Warning};

/// How Spack's templates begin.
const SPACKS_HEADER: &str = "Module file created by spack";

/// The outcome of a request, before any text is rendered.
pub(super) struct Selection {
    pub(super) tree: Tree,
    pub(super) index: Index,
    /// The modules to render, by hash.
    pub(super) wanted: IndexMap<Name, (Rc<Module>, Needs)>,
    /// Our files that go, unless a wanted module takes their place.
    pub(super) leaving: BTreeSet<PathBuf>,
    pub(super) warnings: Vec<Warning>,
}

struct Selector<'a> {
    modules: &'a Modules<'a>,
    request: &'a Request,
    /// The files of this set and store, by hash.
    existing: FxHashMap<Name, Vec<PathBuf>>,
    /// The hash that the index gives for each file, which is all that is known of Spack's.
    indexed: FxHashMap<PathBuf, Name>,
    /// The specs that get no module, whatever the configuration says.
    barred: FxHashSet<Name>,
    selection: Selection,
}

impl Selection {
    /// The specs in `skipped` get no new module, and keep any that they have.
    pub(super) fn of<'a>(
        modules: &Modules,
        request: &'a Request,
        tree: Tree,
        skipped: impl Iterator<Item = &'a ConcreteSpec>,
    ) -> Result<Self> {
        let mut existing = FxHashMap::<Name, Vec<PathBuf>>::default();
        for (file, owner) in tree.owned().filter(|(_, owner)| modules.is_ours(owner)) {
            existing
                .entry(owner.hash.clone())
                .or_default()
                .push(file.clone());
        }
        let index = index::parse(tree.text(Path::new(index::FILE)).unwrap_or_default());
        let indexed = index.iter().filter_map(|(hash, (_, path))| {
            Some((
                path.strip_prefix(&modules.set.root).ok()?.to_owned(),
                hash.into(),
            ))
        });
        let indexed = indexed.collect();
        let (wanted, leaving, warnings) = Default::default();
        let selection = Self {
            tree,
            index,
            wanted,
            leaving,
            warnings,
        };
        let barred = request
            .remove
            .iter()
            .chain(skipped)
            .map(|spec| spec.dag_hash().into())
            .collect();
        let mut selector = Selector {
            modules,
            request,
            existing,
            indexed,
            barred,
            selection,
        };
        // Leaving a module out changes how those that need it are written, so start over.
        loop {
            selector.select()?;
            if !selector.bar_clashes()? {
                return Ok(selector.selection);
            }
        }
    }

    /// The specs whose changes to the environment the wanted modules make.
    pub(super) fn described(&self) -> Vec<ConcreteSpec> {
        let wanted = self.wanted.values();
        let modules = wanted.flat_map(|(own, needs)| needs.absorbed.iter().chain([own]));
        let specs: IndexSet<_> = modules.map(|module| &module.spec).collect();
        specs.into_iter().cloned().collect()
    }

    /// The owner of a file that spkg wrote and that is not going away.
    pub(super) fn staying(&self, file: &Path) -> Option<&Owner> {
        self.tree
            .owner(file)
            .filter(|_| !self.leaving.contains(file))
    }
}

impl Modules<'_> {
    pub(super) fn is_ours(&self, owner: &Owner) -> bool {
        owner.set == self.set.name && owner.store == self.site.store.unpadded_root()
    }
}

impl Selector<'_> {
    fn select(&mut self) -> Result<()> {
        self.selection.wanted.clear();
        self.selection.leaving = self.unwanted_files();
        for spec in self.request.write.iter().chain(&self.heirs()?) {
            self.want(spec)?;
        }
        // The two steps feed each other: a dependency that is added may itself have moved.
        let (mut resolved, mut followed) = (0, 0);
        while resolved < self.selection.wanted.len() || followed < self.selection.leaving.len() {
            followed = self.selection.leaving.len();
            self.want_dependents_of_leavers()?;
            while resolved < self.selection.wanted.len() {
                self.resolve(resolved)?;
                resolved += 1;
            }
        }
        Ok(())
    }

    fn unwanted_files(&self) -> BTreeSet<PathBuf> {
        let is_gone =
            |hash: &str| self.request.prune && !self.modules.site.installs.is_installed(hash);
        let named: FxHashSet<_> = self.request.remove.iter().map(|it| it.dag_hash()).collect();
        let goes = |owner: &Owner| {
            let removed = named.contains(owner.hash.as_str());
            self.request.delete_tree
                || (self.modules.is_ours(owner) && (removed || is_gone(&owner.hash)))
        };
        let files = self.selection.tree.owned().filter(|(_, owner)| goes(owner));
        files.map(|(file, _)| file.clone()).collect()
    }

    /// The specs that were left out for a clash with one that has now been uninstalled.
    fn heirs(&self) -> Result<Vec<ConcreteSpec>> {
        let mut heirs = Vec::new();
        let Selection { tree, leaving, .. } = &self.selection;
        let is_uninstalled = |owner: &Owner| !self.modules.site.installs.is_installed(&owner.hash);
        let is_vacated = |file: &&PathBuf| tree.owner(file).is_some_and(is_uninstalled);
        let vacated: FxHashSet<_> = leaving.iter().filter(is_vacated).collect();
        if self.request.skip_clashes && !vacated.is_empty() {
            let own = self.modules.site.installs.of_tree(None)?.into_iter();
            for install in own.filter(|install| install.state == State::Installed) {
                let module = self.modules.of(&install.spec).ok().flatten();
                if module.is_some_and(|module| vacated.contains(&module.file)) {
                    heirs.push(install.spec);
                }
            }
        }
        Ok(heirs)
    }

    fn want(&mut self, spec: &ConcreteSpec) -> Result<()> {
        let hash = spec.dag_hash();
        if self.barred.contains(hash) || self.selection.wanted.contains_key(hash) {
            return Ok(());
        }
        let module = self.modules.of(spec)?;
        let old = self.existing.get(hash).into_iter().flatten();
        let elsewhere =
            old.filter(|file| module.as_ref().is_none_or(|module| module.file != **file));
        self.selection.leaving.extend(elsewhere.cloned());
        let Some(module) = module else { return Ok(()) };
        self.selection.tree.look_for(
            &self.modules.set.root,
            self.modules.set.kind,
            &module.file,
        )?;
        self.selection
            .wanted
            .insert(hash.into(), (Rc::clone(&module), Needs::default()));
        // Whoever has the file now either moves on or clashes.
        self.occupant(&module)?
            .map_or(Ok(()), |occupant| self.want(&occupant))
    }

    /// Another installed spec of ours, whose module lies where `module` is to go.
    fn occupant(&self, module: &Module) -> Result<Option<ConcreteSpec>> {
        let Selection { tree, leaving, .. } = &self.selection;
        let hash = match tree.owner(&module.file) {
            Some(owner) => Some(&owner.hash).filter(|_| self.modules.is_ours(owner)),
            None => tree
                .content(&module.file)
                .and(self.indexed.get(&module.file)),
        };
        let hash =
            hash.filter(|hash| *hash != module.spec.dag_hash() && !leaving.contains(&module.file));
        let Some(hash) = hash else { return Ok(None) };
        Ok(self
            .modules
            .site
            .installs
            .installed(hash)?
            .map(|install| install.spec))
    }

    /// A module that names one which is renamed or removed must be written again.
    fn want_dependents_of_leavers(&mut self) -> Result<()> {
        let installs = self.modules.site.installs;
        let mut leavers = Vec::new();
        for owner in self
            .selection
            .leaving
            .iter()
            .filter_map(|file| self.selection.tree.owner(file))
        {
            leavers.extend(installs.get(&owner.hash)?.map(|install| install.spec));
        }
        if leavers.is_empty() || self.request.delete_tree {
            return Ok(());
        }
        for dependent in installs.dependents(&leavers)? {
            if self.existing.contains_key(dependent.spec.dag_hash()) {
                self.want(&dependent.spec)?;
            }
        }
        Ok(())
    }

    /// Works out what one wanted module needs, and wants those of them that are not there yet.
    fn resolve(&mut self, position: usize) -> Result<()> {
        let module = Rc::clone(&self.selection.wanted[position].0);
        let needs = self.modules.needs(&module, &|other| {
            self.is_there(other) || self.can_add(other)
        })?;
        let mut required = needs.named.clone();
        for provider in module.place.providers() {
            required.extend(self.modules.of(provider)?);
        }
        self.selection.wanted[position].1 = needs;
        for other in required {
            if !self.is_there(&other) && self.can_add(&other) {
                self.want(&other.spec)?;
            }
        }
        Ok(())
    }

    fn is_there(&self, module: &Module) -> bool {
        let hash = module.spec.dag_hash();
        self.selection.wanted.contains_key(hash)
            || self
                .selection
                .staying(&module.file)
                .is_some_and(|owner| owner.hash == hash)
    }

    fn can_add(&self, module: &Module) -> bool {
        let hash = module.spec.dag_hash();
        let install = self.modules.site.installs.installed(hash).ok().flatten();
        !self.barred.contains(hash) && install.is_some_and(|install| install.upstream.is_none())
    }

    /// Fails if a wanted module cannot have its file, or, if the request allows, leaves it out.
    /// Returns whether any was left out.
    fn bar_clashes(&mut self) -> Result<bool> {
        let mut by_file = BTreeMap::<&Path, Vec<&ConcreteSpec>>::new();
        for (module, _) in self.selection.wanted.values() {
            by_file.entry(&module.file).or_default().push(&module.spec);
        }
        let (mut clashes, mut problems, mut losers) = (Vec::new(), Vec::new(), Vec::new());
        for (file, specs) in &by_file {
            if let Some(problem) = self.obstacle(file, specs[0], &by_file) {
                problems.push(problem);
                losers.extend(specs.iter().copied());
            } else if specs.len() > 1 {
                let holder = self
                    .selection
                    .tree
                    .owner(file)
                    .map(|o| &o.hash)
                    .or(self.indexed.get(*file));
                let winner = specs
                    .iter()
                    .find(|spec| holder.is_some_and(|hash| hash == spec.dag_hash()));
                losers.extend(
                    specs
                        .iter()
                        .filter(|spec| *spec != winner.unwrap_or(&specs[0])),
                );
                let mut specs: Vec<_> = specs.iter().copied().cloned().collect();
                specs.sort();
                clashes.push(Clash {
                    file: file.to_path_buf(),
                    specs,
                });
            }
        }
        if !clashes.is_empty() {
            problems.insert(0, Error::Clashes(clashes));
        }
        if !self.request.skip_clashes {
            return problems.into_iter().next().map_or(Ok(false), Err);
        }
        self.barred
            .extend(losers.iter().map(|spec| Name::from(spec.dag_hash())));
        let skipped = problems
            .iter()
            .map(|problem| Warning::Skipped(problem.to_string()));
        self.selection.warnings.extend(skipped);
        Ok(!problems.is_empty())
    }

    /// What, other than another of our modules, keeps `spec` from having `file`.
    fn obstacle<T>(
        &self,
        file: &Path,
        spec: &ConcreteSpec,
        wanted: &BTreeMap<&Path, T>,
    ) -> Option<Error> {
        let Selection { tree, leaving, .. } = &self.selection;
        let root = &self.modules.set.root;
        let stays = |path: &Path| tree.entries.contains_key(path) && !leaving.contains(path);
        let is_file =
            |path: &&Path| wanted.contains_key(path) || (stays(path) && !root.join(path).is_dir());
        let below = tree.entries.range(file.to_owned()..).map(|(path, _)| path);
        let mut below = below
            .take_while(|path| path.starts_with(file))
            .filter(|path| *path != file);
        let holds_others = below.any(|path| stays(path) && !is_companion(path));
        if let Some(both) = file
            .ancestors()
            .skip(1)
            .find(is_file)
            .or(holds_others.then_some(file))
        {
            return Some(Error::FileAndFolder(root.join(both)));
        }
        match self.selection.staying(file) {
            Some(owner) if self.modules.is_ours(owner) || owner.hash == spec.dag_hash() => None,
            Some(Owner { set, store, .. }) => Some(Error::OtherOwner {
                path: root.join(file),
                set: set.clone(),
                store: store.clone(),
            }),
            None => {
                let is_spacks =
                    |text: &str| text.contains(SPACKS_HEADER) || self.indexed.contains_key(file);
                (stays(file) && !tree.text(file).is_some_and(is_spacks))
                    .then(|| Error::Foreign(root.join(file)))
            }
        }
    }
}
