//! From the modules that are wanted to the files that must change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, traverse};
use spkg_store::Modes;

use super::selection::Selection;
use super::{Plan, Request};
use crate::render::{Contents, Templates};
use crate::run::RecipeEnvironments;
use crate::tree::{Content, DEFAULT_LINK, Edit, Owner, index, is_companion, modulerc};
use crate::{Error, Module, Modules, Result, Warning};

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// The modules of one folder that a plan touches.
#[derive(Default)]
struct Folder<'a> {
    wanted: Vec<&'a Module>,
    leaving: Vec<(&'a Path, &'a Owner)>,
}

struct Planner<'a> {
    modules: &'a Modules<'a>,
    request: &'a Request,
    /// What each touched path is to hold.
    contents: BTreeMap<PathBuf, (Option<Content>, Modes)>,
    modes: FxHashMap<Name, Modes>,
}

pub(super) fn plan(
    modules: &Modules,
    request: &Request,
    mut selection: Selection,
    recipes: &RecipeEnvironments,
) -> Result<Plan> {
    let (contents, modes) = Default::default();
    let mut planner = Planner {
        modules,
        request,
        contents,
        modes,
    };
    for file in &selection.leaving {
        planner.put(file.clone(), None, "all")?;
    }
    planner.render(&mut selection, recipes)?;
    planner.companions(&selection)?;
    let mut warnings = std::mem::take(&mut selection.warnings);
    warnings.extend(planner.kept_strangers(&selection));
    warnings.sort();
    warnings.dedup();

    let (mut edits, mut unchanged) = (Vec::new(), Vec::new());
    for (file, (after, modes)) in planner.contents {
        let before = selection
            .tree
            .entries
            .remove(&file)
            .map(|entry| entry.content);
        if before != after {
            edits.push(Edit {
                file,
                before,
                after,
                modes,
            });
        } else if after.is_some() && !is_companion(&file) {
            unchanged.push((file, modes));
        }
    }
    edits.sort_by_key(|edit| (edit.after.is_some(), is_companion(&edit.file)));
    Ok(Plan {
        root: modules.set.root.clone(),
        order: safe_order(&edits, &selection),
        edits,
        warnings,
        unchanged,
        debris: selection.tree.debris,
    })
}

/// The order in which somebody who loads a module meanwhile always finds one that works: a module
/// comes after those that it loads, and old ones go last, unless they are in a new one's way.
fn safe_order(edits: &[Edit], selection: &Selection) -> Vec<usize> {
    let specs = selection.wanted.values().map(|(module, _)| &module.spec);
    let file_of = |spec: &ConcreteSpec| Some(&*selection.wanted.get(spec.dag_hash())?.0.file);
    let files = traverse(specs, Order::Post, DepTypes::ALL)
        .into_iter()
        .filter_map(file_of);
    let ranks: FxHashMap<&Path, usize> = files.zip(0..).collect();
    let folders: FxHashSet<_> = ranks.keys().flat_map(|file| file.ancestors()).collect();
    let is_in_the_way = |file: &Path| {
        folders.contains(file) || file.ancestors().any(|above| ranks.contains_key(above))
    };
    let mut order: Vec<usize> = (0..edits.len()).collect();
    order.sort_by_cached_key(|&at| match (&*edits[at].file, &edits[at].after) {
        (file, None) if is_in_the_way(file) => (0, 0),
        (file, Some(_)) => (1, ranks.get(file).copied().unwrap_or(usize::MAX)),
        (file, None) => (2, usize::from(!is_companion(file))),
    });
    order
}

impl Planner<'_> {
    /// A module is as readable as its package.
    fn put(&mut self, file: PathBuf, content: Option<Content>, package: &str) -> Result<()> {
        let rules = &self.modules.site.store.settings().permissions;
        let package = if rules.packages.contains_key(package) {
            package
        } else {
            "all"
        };
        let modes = match self.modes.get(package) {
            Some(modes) => *modes,
            None => *self
                .modes
                .entry(package.into())
                .or_insert(rules.of(package).resolve()?),
        };
        self.contents.insert(file, (content, modes));
        Ok(())
    }

    fn render(&mut self, selection: &mut Selection, recipes: &RecipeEnvironments) -> Result<()> {
        let Modules { set, site, .. } = *self.modules;
        let templates = Templates::new(set.template_dirs.clone());
        for (module, needs) in selection.wanted.values_mut() {
            let changes = self.modules.changes(module, needs, recipes)?;
            let contents = Contents {
                needs,
                changes: &changes,
                recipe: recipes.get(module.spec.dag_hash()),
            };
            let text = templates.render(self.modules, module, &contents)?;
            let text = Owner::new(
                module.spec.dag_hash(),
                &module.name,
                &module.file,
                &set.name,
                site.store.unpadded_root(),
            )
            .sign(set.kind, &text)?;
            self.put(
                module.file.clone(),
                Some(Content::Text(text)),
                &module.spec.name,
            )?;
            selection.warnings.append(&mut needs.warnings);
        }
        Ok(())
    }

    fn companions(&mut self, selection: &Selection) -> Result<()> {
        let mut folders = BTreeMap::<&Path, Folder>::new();
        for (module, _) in selection.wanted.values() {
            folders
                .entry(folder_of(&module.file))
                .or_default()
                .wanted
                .push(module);
        }
        for file in &selection.leaving {
            let owner = selection
                .tree
                .owner(file)
                .map(|owner| (file.as_path(), owner));
            folders
                .entry(folder_of(file))
                .or_default()
                .leaving
                .extend(owner);
        }
        for (path, folder) in &folders {
            self.hide(selection, path, folder)?;
            self.choose_default(selection, path, folder)?;
        }
        if !folders.is_empty() {
            self.update_index(selection)?;
        }
        let chosen = self
            .request
            .default
            .as_ref()
            .map(|spec| self.modules.of(spec))
            .transpose()?;
        match chosen.flatten() {
            Some(module) => self.link(selection, folder_of(&module.file), Some(&module.file)),
            None => Ok(()),
        }
    }

    fn hide(&mut self, selection: &Selection, path: &Path, folder: &Folder) -> Result<()> {
        let kind = self.modules.set.kind;
        let shown = folder
            .leaving
            .iter()
            .map(|(_, owner)| (owner.name.as_str(), false));
        let hidden = shown.chain(
            folder
                .wanted
                .iter()
                .map(|module| (module.name.as_str(), module.hidden)),
        );
        let file = path.join(modulerc::file_name(kind));
        let old = selection.tree.text(&file);
        let new = modulerc::updated(kind, old, &hidden.collect());
        if new.as_deref() == old {
            return Ok(());
        }
        if old.is_none() && selection.tree.content(&file).is_some() {
            return Err(Error::Foreign(self.modules.set.root.join(file)));
        }
        self.put(file, new.map(Content::Text), "all")
    }

    /// Of the modules that `defaults` names, the newest wins. Otherwise a link that was made by
    /// `setdefault` follows its module.
    fn choose_default(
        &mut self,
        selection: &Selection,
        path: &Path,
        folder: &Folder,
    ) -> Result<()> {
        if let Some(file) = self.configured_default(selection, path, folder)? {
            return self.link(selection, path, Some(&file));
        }
        let Some(Content::Link(target)) = selection.tree.content(&path.join(DEFAULT_LINK)) else {
            return Ok(());
        };
        let root = &self.modules.set.root;
        let target = root.join(path).join(target);
        let Some((_, owner)) = folder
            .leaving
            .iter()
            .find(|(file, _)| root.join(file) == target)
        else {
            return Ok(());
        };
        let moved = folder
            .wanted
            .iter()
            .find(|module| module.spec.dag_hash() == owner.hash);
        let moved = moved.filter(|_| !self.request.delete_tree);
        self.link(selection, path, moved.map(|module| module.file.as_path()))
    }

    fn configured_default(
        &self,
        selection: &Selection,
        path: &Path,
        folder: &Folder,
    ) -> Result<Option<PathBuf>> {
        let Modules { set, site, .. } = *self.modules;
        if set.defaults.is_empty() {
            return Ok(None);
        }
        let mut candidates: BTreeSet<(ConcreteSpec, &PathBuf)> = folder
            .wanted
            .iter()
            .map(|module| (module.spec.clone(), &module.file))
            .collect();
        let below = selection
            .tree
            .entries
            .range(path.to_owned()..)
            .map(|(file, _)| file);
        for file in below
            .take_while(|file| file.starts_with(path))
            .filter(|file| folder_of(file) == path)
        {
            if let Some(owner) = selection
                .staying(file)
                .filter(|owner| self.modules.is_ours(owner))
            {
                candidates.extend(
                    site.installs
                        .installed(&owner.hash)?
                        .map(|found| (found.spec, file)),
                );
            }
        }
        let mut newest_first = candidates.into_iter().rev();
        let chosen = newest_first.find(|(spec, _)| self.modules.satisfies_any(spec, &set.defaults));
        Ok(chosen.map(|(_, file)| file.clone()))
    }

    fn link(&mut self, selection: &Selection, folder: &Path, target: Option<&Path>) -> Result<()> {
        let (root, file) = (&self.modules.set.root, folder.join(DEFAULT_LINK));
        if matches!(
            selection.tree.content(&file),
            Some(Content::Text(_) | Content::Opaque)
        ) {
            return Err(Error::Foreign(root.join(file)));
        }
        self.put(
            file,
            target.map(|target| Content::Link(root.join(target))),
            "all",
        )
    }

    fn update_index(&mut self, selection: &Selection) -> Result<()> {
        let root = &self.modules.set.root;
        let mut entries = selection.index.clone();
        entries.retain(|_, (_, path)| {
            let file = path.strip_prefix(root).unwrap_or(path);
            selection.tree.entries.contains_key(file) && !self.contents.contains_key(file)
        });
        for (hash, (module, _)) in &selection.wanted {
            entries.insert(
                hash.to_string(),
                (module.name.clone(), root.join(&module.file)),
            );
        }
        self.put(
            index::FILE.into(),
            Some(Content::Text(index::text(&entries))),
            "all",
        )
    }

    /// After `--delete-tree`, the files that are still there because they are somebody else's.
    fn kept_strangers(&self, selection: &Selection) -> Option<Warning> {
        let is_kept = |file: &&PathBuf| !self.contents.contains_key(*file) && !is_companion(file);
        let count = self
            .request
            .delete_tree
            .then(|| selection.tree.entries.keys().filter(is_kept).count())?;
        (count > 0).then(|| Warning::ForeignKept {
            root: self.modules.set.root.clone(),
            count,
        })
    }
}
