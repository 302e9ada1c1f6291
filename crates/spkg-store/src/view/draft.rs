//! Lays a view out as links in a temporary folder, lets hooks change it, and reads it back.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;
use spkg_host::tree::{Walk, stays_below};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, traverse};

use super::hooks::{Draft, Offer, Places, ViewHooks};
use super::inventory::{Content, RECORDS};
use super::item::{Item, Items, Source, digest, relocated};
use super::members::{self, Member};
use super::place::Placer;
use super::{LinkType, Result, View, ViewError, ViewRecipes, for_all_files};

/// The packages of a view that have hooks, in the view's order.
pub(super) struct Hooked<'a> {
    view: &'a View,
    hooks: &'a dyn ViewHooks,
    members: Vec<&'a Member>,
    specs: Vec<ConcreteSpec>,
    folders: BTreeMap<Name, PathBuf>,
    /// Each destination is from the root.
    places: Vec<Places>,
}

impl<'a> Hooked<'a> {
    /// `None` if no package has a hook.
    pub(super) fn among(
        view: &'a View,
        all: &'a [Member],
        recipes: &'a dyn ViewRecipes,
    ) -> Result<Option<Self>> {
        let Some(hooks) = recipes.hooks() else {
            return Ok(None);
        };
        let members: Vec<_> = all.iter().filter(|it| hooks.has_hooks(&it.spec)).collect();
        if members.is_empty() {
            return Ok(None);
        }
        let specs: Vec<_> = members.iter().map(|member| member.spec.clone()).collect();
        // A projection need not make sense for a dependency that is not in the view.
        let folder = |spec: &ConcreteSpec| {
            let folder = members::project(view, recipes.extendee(spec).unwrap_or(spec), recipes);
            Some((spec.dag_hash().into(), folder.ok()?))
        };
        let below = traverse(&specs, Order::Pre, DepTypes::ALL).into_iter();
        let mut hooked = Self {
            view,
            hooks,
            members,
            folders: below.filter_map(folder).collect(),
            specs,
            places: Vec::new(),
        };
        hooked.places = hooked.with_draft(|draft| {
            let places = hooks
                .places(draft, &hooked.specs)
                .map_err(ViewError::Hook)?;
            let from_root = |(member, places): (&&Member, Places)| {
                let inside = places.destination.strip_prefix(&draft.root).ok();
                let inside = inside.filter(|it| it.as_os_str().is_empty() || stays_below(it));
                let outside = || ViewError::HookEscapes(member.spec.clone());
                Ok(Places {
                    destination: inside.ok_or_else(outside)?.to_owned(),
                    source: places.source,
                })
            };
            hooked.members.iter().zip(places).map(from_root).collect()
        })?;
        Ok(Some(hooked))
    }

    /// An empty offer for each package.
    pub(super) fn offers(&self) -> Vec<Offer> {
        self.specs.iter().map(|_| Offer::default()).collect()
    }

    /// A member's position among those with hooks, and what of it goes where.
    pub(super) fn find(&self, member: &Member) -> Option<(usize, &Places)> {
        let position = self.specs.iter().position(|spec| *spec == member.spec)?;
        Some((position, self.places.get(position)?))
    }

    /// Has the hooks add `offers` to `items`. Returns all that the view then holds, and the files
    /// that are left out as conflicts.
    pub(super) fn run(
        &self,
        items: Items,
        offers: &[Offer],
        placer: &Placer,
    ) -> Result<(Items, Vec<PathBuf>)> {
        self.with_draft(|draft| {
            let reading = Reading {
                real: &self.view.root,
                draft: &draft.root,
                is_copied: self.view.link_type == LinkType::Copy,
                placer,
            };
            reading.lay_out(&items)?;
            let added = self.hooks.add_files(draft, &self.specs, offers);
            let (mut linked, mut conflicts) = (FxHashMap::default(), Vec::new());
            for (member, added) in self.members.iter().zip(added.map_err(ViewError::Hook)?) {
                linked.extend(added.linked.into_iter().map(|path| (path, *member)));
                conflicts.extend(added.conflicts);
            }
            Ok((reading.read_back(items, &linked)?, conflicts))
        })
    }

    fn with_draft<T>(&self, work: impl FnOnce(&Draft) -> Result<T>) -> Result<T> {
        let temporary = tempfile::Builder::new().prefix(".spkg-draft-").tempdir()?;
        let scratch = fs_err::canonicalize(temporary.path())?;
        // A path in a binary can be replaced only by one that is no longer.
        let mut root = scratch.join("draft");
        while root.as_os_str().len() < self.view.root.as_os_str().len() {
            root.push("padding-for-the-real-root");
        }
        fs_err::create_dir_all(&root)?;
        work(&Draft {
            scratch: &scratch,
            root,
            link_type: match self.view.link_type {
                LinkType::Symlink => "symlink",
                LinkType::Hardlink => "hardlink",
                LinkType::Copy => "copy",
            },
            folders: &self.folders,
        })
    }
}

/// Translates between the items of a view and the files of its draft.
struct Reading<'a, 'members> {
    real: &'a Path,
    draft: &'a Path,
    is_copied: bool,
    placer: &'a Placer<'members>,
}

impl Reading<'_, '_> {
    fn lay_out(&self, items: &Items) -> io::Result<()> {
        let mut links = Vec::new();
        for (path, item) in items {
            match self.target_for(item) {
                Some(target) => links.push((target, self.draft.join(path))),
                None if matches!(item, Item::Folder) => fs_err::create_dir(self.draft.join(path))?,
                None => {}
            }
        }
        for_all_files(&links, |(target, path)| {
            fs_err::os::unix::fs::symlink(target, path)
        })
        .map(drop)
    }

    /// Where the link that stands for an item leads.
    fn target_for(&self, item: &Item) -> Option<PathBuf> {
        match item {
            // Only in a view of copies do links name the root. In others they lead to a store.
            Item::Link(target) if self.is_copied => Some(moved(target, self.real, self.draft)),
            Item::Link(target) => Some(target.clone()),
            Item::File {
                source: Source::HardLink(file) | Source::Copy(file, _),
                ..
            } => Some(file.clone()),
            Item::File { .. } | Item::Folder => None,
        }
    }

    /// `linked` has the package for which `view.link` made each of its paths.
    fn read_back(&self, mut before: Items, linked: &FxHashMap<PathBuf, &Member>) -> Result<Items> {
        let mut items = Items::default();
        for entry in Walk::below(self.draft) {
            let entry = entry?;
            let path = entry.relative_to(self.draft);
            if RECORDS.iter().any(|record| path.starts_with(record)) {
                continue;
            }
            let item = if entry.kind.is_dir() {
                Some(Item::Folder)
            } else if entry.kind.is_symlink() {
                let target = fs_err::read_link(&entry.path)?;
                match before.swap_remove(path) {
                    Some(item) if self.target_for(&item).as_ref() == Some(&target) => Some(item),
                    _ => self.link(path, target, linked.get(&entry.path).copied())?,
                }
            } else {
                entry
                    .kind
                    .is_file()
                    .then(|| self.file(&entry.path))
                    .transpose()?
            };
            items.extend(item.map(|item| (path.to_owned(), item)));
        }
        Ok(items)
    }

    fn link(&self, path: &Path, target: PathBuf, owner: Option<&Member>) -> Result<Option<Item>> {
        let mut reached = self.draft.join(path);
        reached.pop();
        for step in target.components() {
            match step {
                Component::ParentDir => drop(reached.pop()),
                step => reached.push(step),
            }
        }
        if reached.starts_with(self.draft) {
            return Ok(Some(Item::Link(moved(&target, self.draft, self.real))));
        }
        let kind = reached.symlink_metadata().map(|found| found.file_type());
        Ok(match (owner, kind) {
            (Some(member), Ok(kind)) if !kind.is_dir() => {
                self.placer.item(member, reached, kind, path)?
            }
            _ => self
                .placer
                .link_to_folder(&reached, path)
                .or(Some(Item::Link(reached))),
        })
    }

    fn file(&self, file: &Path) -> io::Result<Item> {
        let moves = [(self.draft.to_owned(), self.real.to_owned())];
        let bytes = relocated(&fs_err::read(file)?, &moves);
        let mode = fs_err::metadata(file)?.permissions().mode();
        Ok(Item::File {
            made_from: digest(&format!("{:?} {mode}", Content::of(&bytes))),
            source: Source::Written(bytes, mode),
        })
    }
}

/// `path` with its start replaced, if it has that start.
fn moved(path: &Path, old: &Path, new: &Path) -> PathBuf {
    match path.strip_prefix(old) {
        Ok(rest) => new.iter().chain(rest).collect(),
        Err(_) => path.to_owned(),
    }
}
