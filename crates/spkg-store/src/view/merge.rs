//! Walks all prefixes side by side, one folder of the view at a time.

use std::collections::BTreeMap;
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
    let mut sources = Vec::new();
    for member in members {
        let records = member.folder.join(METADATA).join(&member.spec.name);
        let found = hooked.as_ref().and_then(|hooked| hooked.find(member));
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
    let link_dirs = view.link_dirs && view.link_type == LinkType::Symlink;
    let mut merger = Merger {
        placer: Placer::new(view, members),
        link_dirs,
        stays_real,
        merged: Merged::default(),
        offers: hooked.as_ref().map(Hooked::offers).unwrap_or_default(),
    };
    merger.fill(Path::new(""), &sources)?;
    let mut merged = merger.merged;
    if let Some(hooked) = &hooked {
        let (items, conflicts) = hooked.run(merged.items, &merger.offers, &merger.placer)?;
        merged.items = items;
        merged.hidden.extend(conflicts);
    }
    python::mark_virtual_environments(view, members, &mut merged.items);
    Ok(merged)
}

struct Merger<'a> {
    placer: Placer<'a>,
    link_dirs: bool,
    stays_real: &'a dyn Fn(&Path) -> bool,
    merged: Merged,
    /// The files that are left to hooks.
    offers: Vec<Offer>,
}

impl Merger<'_> {
    fn fill(&mut self, destination: &Path, folders: &[Source<'_>]) -> Result<()> {
        let mut by_name: BTreeMap<OsString, Vec<Source<'_>>> = BTreeMap::new();
        for folder in folders {
            for (name, source) in folder.children()? {
                by_name.entry(name).or_default().push(source);
            }
        }
        by_name
            .into_iter()
            .try_for_each(|(name, sources)| self.add(&destination.join(name), sources))
    }

    fn add(&mut self, destination: &Path, sources: Vec<Source<'_>>) -> Result<()> {
        let (files, folders): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .partition(|source| matches!(source.kind, Kind::File(_)));
        let Some(folder) = folders.first() else {
            return self.add_file(destination, &files);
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
        let (items, path) = (&mut self.merged.items, destination.to_owned());
        if self.link_dirs && is_linkable && !(self.stays_real)(destination) {
            items.insert(path, Item::Link(folder.path.clone()));
            return Ok(());
        }
        items.insert(path, Item::Folder);
        self.fill(destination, &folders)
    }

    /// The first file wins; if it only links to a later one, that one is used.
    fn add_file(&mut self, destination: &Path, files: &[Source<'_>]) -> Result<()> {
        let [first, rest @ ..] = files else {
            return Ok(());
        };
        let mut chosen = first;
        for other in rest {
            if !is_same(&first.path, &other.path) {
                match other.hook.and_then(|hook| self.offers.get_mut(hook)) {
                    Some(offer) => offer
                        .clashing
                        .push((other.path.clone(), destination.into())),
                    None => self.merged.hidden.push(other.path.clone()),
                }
            } else if chosen.path.is_symlink() && !other.path.is_symlink() {
                chosen = other;
            }
        }
        if let Some(offer) = chosen.hook.and_then(|hook| self.offers.get_mut(hook)) {
            offer.files.push((chosen.path.clone(), destination.into()));
        } else if let Kind::File(kind) = chosen.kind
            && let Some(item) =
                self.placer
                    .item(chosen.member, chosen.path.clone(), kind, destination)?
        {
            self.merged.items.insert(destination.to_owned(), item);
        }
        Ok(())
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
