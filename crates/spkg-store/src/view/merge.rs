//! Walks all prefixes side by side, one folder of the view at a time.

use std::collections::{BTreeMap, btree_map};
use std::ffi::OsString;
use std::fs::FileType;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use spkg_host::tree::if_found;

use super::draft::Hooked;
use super::hooks::Offer;
use super::inventory::RECORDS;
use super::item::{Item, Items};
use super::members::Member;
use super::place::Placer;
use super::{LinkType, Result, View, ViewError, ViewRecipes, python};
use crate::METADATA;

/// How deep in a prefix a link to a folder (`lib64 -> lib`) is merged like a folder. The limit
/// keeps a link to a parent from being followed for ever.
const FOLLOW_DEPTH: usize = 2;

/// Something that a package puts at one place in the view.
struct Source<'a> {
    member: &'a Member,
    /// Its package's position among those with hooks, if they decide about it.
    hook: Option<usize>,
    path: PathBuf,
    kind: Kind,
}

enum Kind {
    /// A file, or a link that is not followed.
    File(FileType),
    /// A folder, this many levels below the prefix.
    Folder(usize),
    /// A folder of a projection: `path` belongs this much further down.
    Above(PathBuf),
}

impl Kind {
    fn above(rest: &Path) -> Self {
        if rest.as_os_str().is_empty() {
            Self::Folder(0)
        } else {
            Self::Above(rest.to_owned())
        }
    }
}

/// What the packages of a view come to.
#[derive(Default)]
pub(super) struct Merged {
    pub(super) items: Items,
    /// The files that others of their name have hidden.
    pub(super) hidden: Vec<PathBuf>,
}

/// Reads the prefixes, and writes nothing in the view. A folder that `stays_real` is never linked whole.
pub(super) fn merge(
    view: &View,
    members: &[Member],
    recipes: &dyn ViewRecipes,
    stays_real: &dyn Fn(&Path) -> bool,
) -> Result<Merged> {
    let hooked = Hooked::among(view, members, recipes)?;
    let mut merger = Merger::new(view, members, hooked.as_ref(), stays_real)?;
    let mut merged = Merged {
        items: merger.by_ref().collect::<Result<_>>()?,
        hidden: merger.hidden,
    };
    if let Some(hooked) = &hooked {
        let (items, conflicts) = hooked.run(merged.items, &merger.offers, &merger.placer)?;
        merged.items = items;
        merged.hidden.extend(conflicts);
    }
    python::mark_virtual_environments(view, members, &mut merged.items);
    Ok(merged)
}

/// Yields what the packages put in a view, in the order of the paths. It holds only the folders on
/// the way to the last one.
pub(super) struct Merger<'a> {
    placer: Placer<'a>,
    link_dirs: bool,
    stays_real: &'a dyn Fn(&Path) -> bool,
    /// Each folder, with the names in it that are still to come.
    open: Vec<(PathBuf, btree_map::IntoIter<OsString, Vec<Source<'a>>>)>,
    hidden: Vec<PathBuf>,
    /// The files that are left to hooks.
    offers: Vec<Offer>,
}

impl Iterator for Merger<'_> {
    type Item = Result<(PathBuf, Item)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (folder, names) = self.open.last_mut()?;
            let Some((name, sources)) = names.next() else {
                self.open.pop();
                continue;
            };
            let destination = folder.join(name);
            if let Some(item) = self.item(&destination, sources).transpose() {
                return Some(item.map(|item| (destination, item)));
            }
        }
    }
}

impl<'a> Merger<'a> {
    pub(super) fn new(
        view: &'a View,
        members: &'a [Member],
        hooked: Option<&Hooked>,
        stays_real: &'a dyn Fn(&Path) -> bool,
    ) -> Result<Self> {
        let mut sources = Vec::new();
        for member in members {
            let records = member.folder.join(METADATA).join(&member.spec.name);
            let found = hooked.and_then(|hooked| hooked.find(member));
            let places = found.map(|(_, places)| (&places.source, &places.destination));
            let (source, destination) = places.unwrap_or((&member.prefix, &member.folder));
            sources.push(Source {
                member,
                hook: found.map(|(position, _)| position),
                path: source.clone(),
                kind: Kind::above(destination),
            });
            sources.push(Source {
                member,
                hook: None,
                path: member.prefix.join(METADATA),
                kind: Kind::above(&records),
            });
        }
        let mut merger = Self {
            placer: Placer::new(view, members),
            link_dirs: view.link_dirs && view.link_type == LinkType::Symlink,
            stays_real,
            open: Vec::new(),
            hidden: Vec::new(),
            offers: hooked.map(Hooked::offers).unwrap_or_default(),
        };
        merger.enter(Path::new(""), &sources)?;
        Ok(merger)
    }

    fn enter(&mut self, destination: &Path, folders: &[Source<'a>]) -> Result<()> {
        let mut by_name: BTreeMap<OsString, Vec<Source<'a>>> = BTreeMap::new();
        for folder in folders {
            for (name, source) in folder.children()? {
                by_name.entry(name).or_default().push(source);
            }
        }
        self.open
            .push((destination.to_owned(), by_name.into_iter()));
        Ok(())
    }

    fn item(&mut self, destination: &Path, sources: Vec<Source<'a>>) -> Result<Option<Item>> {
        let (files, folders): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .partition(|source| matches!(source.kind, Kind::File(_)));
        let Some(folder) = folders.first() else {
            return self.file(destination, &files);
        };
        let is_alias = |file: &&Source<'_>| {
            folders
                .iter()
                .any(|folder| is_same(&file.path, &folder.path))
        };
        if let Some(file) = files.iter().find(|file| !is_alias(file)) {
            return Err(ViewError::FileAndFolder {
                file: file.path.clone(),
                folder: folder.path.clone(),
            });
        }
        // `bin`, `lib` and the like stay real folders.
        let is_linkable =
            folders.len() == 1 && folder.hook.is_none() && matches!(folder.kind, Kind::Folder(2..));
        if self.link_dirs && is_linkable && !(self.stays_real)(destination) {
            return Ok(Some(Item::Link(folder.path.clone())));
        }
        self.enter(destination, &folders)?;
        Ok(Some(Item::Folder))
    }

    /// The first file wins; if it only links to a later one, that one is used.
    fn file(&mut self, destination: &Path, files: &[Source<'_>]) -> Result<Option<Item>> {
        let [first, rest @ ..] = files else {
            return Ok(None);
        };
        let mut chosen = first;
        for other in rest {
            if !is_same(&first.path, &other.path) {
                match other.hook.and_then(|hook| self.offers.get_mut(hook)) {
                    Some(offer) => offer
                        .clashing
                        .push((other.path.clone(), destination.into())),
                    None => self.hidden.push(other.path.clone()),
                }
            } else if chosen.path.is_symlink() && !other.path.is_symlink() {
                chosen = other;
            }
        }
        if let Some(offer) = chosen.hook.and_then(|hook| self.offers.get_mut(hook)) {
            offer.files.push((chosen.path.clone(), destination.into()));
        } else if let Kind::File(kind) = chosen.kind {
            let source = chosen.path.clone();
            return Ok(self.placer.item(chosen.member, source, kind, destination)?);
        }
        Ok(None)
    }
}

impl<'a> Source<'a> {
    fn children(&self) -> Result<Vec<(OsString, Source<'a>)>> {
        let (member, hook) = (self.member, self.hook);
        let depth = match &self.kind {
            Kind::File(_) => return Ok(Vec::new()),
            Kind::Folder(depth) => depth + 1,
            Kind::Above(rest) => {
                let mut rest = rest.iter();
                let name = rest.next().unwrap_or_default().to_owned();
                return Ok(vec![(
                    name,
                    Source {
                        member,
                        hook,
                        path: self.path.clone(),
                        kind: Kind::above(rest.as_path()),
                    },
                )]);
            }
        };
        let mut children = Vec::new();
        for entry in if_found(fs_err::read_dir(&self.path))?
            .into_iter()
            .flatten()
        {
            let entry = entry?;
            let (name, path, file_type) = (entry.file_name(), entry.path(), entry.file_type()?);
            let is_followed = file_type.is_symlink()
                && depth <= FOLLOW_DEPTH
                && is_folder_within(&path, &self.path);
            let kind = if file_type.is_dir() || is_followed {
                Kind::Folder(depth)
            } else {
                Kind::File(file_type)
            };
            if name != METADATA && !RECORDS.iter().any(|record| name == *record) {
                children.push((
                    name,
                    Source {
                        member,
                        hook,
                        path,
                        kind,
                    },
                ));
            }
        }
        Ok(children)
    }
}

fn is_folder_within(link: &Path, parent: &Path) -> bool {
    let real = link.canonicalize().ok().zip(parent.canonicalize().ok());
    real.is_some_and(|(target, parent)| target.is_dir() && target.starts_with(parent))
}

/// Whether two paths lead to one file.
fn is_same(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| Some(a) == identity(b))
}
