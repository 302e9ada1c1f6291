//! Decides what stands in a view for one file of a package.

use std::cell::OnceCell;
use std::fs::FileType;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use super::item::{Item, Move, Source, digest};
use super::members::Member;
use super::{LinkType, View, python};
use crate::METADATA;

pub(super) struct Placer<'a> {
    view: &'a View,
    members: FxHashMap<&'a ConcreteSpec, &'a Member>,
    /// For a view of copies or hard links: what all the files of each package have in common.
    origins: FxHashMap<&'a ConcreteSpec, Origin>,
    /// The members by the real paths of their prefixes.
    by_prefix: OnceCell<FxHashMap<PathBuf, &'a Member>>,
}

struct Origin {
    /// The prefixes that a copy may name.
    moves: Arc<[Move]>,
    made_from: Arc<str>,
}

impl Origin {
    fn new(member: &Member, moves: Vec<Move>) -> Self {
        let facts = format!("{:?}", (&member.prefix, member.installed, &moves));
        Self {
            moves: moves.into(),
            made_from: digest(&facts),
        }
    }

    fn file(&self, source: Source) -> Item {
        let made_from = Arc::clone(&self.made_from);
        Item::File { source, made_from }
    }

    fn copy(&self, source: PathBuf) -> Item {
        self.file(Source::Copy(source, Arc::clone(&self.moves)))
    }
}

impl<'a> Placer<'a> {
    pub(super) fn new(view: &'a View, all: &'a [Member]) -> Self {
        let members: FxHashMap<_, _> = all.iter().map(|member| (&member.spec, member)).collect();
        let moves = |member: &Member| {
            let below = member.spec.traverse(Order::Breadth, DepTypes::ALL);
            let present = below.into_iter().filter_map(|spec| members.get(spec));
            let mut list: Vec<Move> = present
                .map(|other| (other.prefix.clone(), view.folder(&other.folder)))
                .collect();
            // With some install tree projections, one prefix starts with another.
            list.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.as_os_str().len()));
            list
        };
        let origin = |member: &'a Member| match view.link_type {
            LinkType::Symlink => None,
            LinkType::Hardlink => Some((&member.spec, Origin::new(member, Vec::new()))),
            LinkType::Copy => Some((&member.spec, Origin::new(member, moves(member)))),
        };
        Self {
            view,
            origins: all.iter().filter_map(origin).collect(),
            members,
            by_prefix: OnceCell::new(),
        }
    }

    /// The folder of the view that stands for the one that `link` leads to. A link to a folder of
    /// the store would carry there whatever is written through it.
    fn folder_in_view(&self, link: &Path) -> Option<PathBuf> {
        let target = link.is_dir().then(|| link.canonicalize().ok())??;
        let by_prefix = self.by_prefix.get_or_init(|| {
            let real = |member: &&'a Member| Some((member.prefix.canonicalize().ok()?, *member));
            self.members.values().filter_map(real).collect()
        });
        target.ancestors().find_map(|prefix| {
            let inside = target.strip_prefix(prefix).ok()?;
            let is_shown = !inside.iter().any(|name| name == METADATA);
            Some(
                by_prefix
                    .get(prefix)
                    .filter(|_| is_shown)?
                    .folder
                    .join(inside),
            )
        })
    }

    /// A link within the view, if `source` is or leads to a folder of one of its packages.
    pub(super) fn link_to_folder(&self, source: &Path, destination: &Path) -> Option<Item> {
        let folder = self.folder_in_view(source)?;
        let to_root = destination.iter().skip(1).map(|_| "..");
        let target: PathBuf = to_root.chain(["."]).collect();
        Some(Item::Link(target.join(folder).components().collect()))
    }

    /// `None` for what cannot be copied, such as a named pipe.
    pub(super) fn item(
        &self,
        member: &Member,
        source: PathBuf,
        kind: FileType,
        destination: &Path,
    ) -> io::Result<Option<Item>> {
        let origin = self.origins.get(&member.spec);
        if let Some(origin) = origin.filter(|_| self.view.link_type == LinkType::Copy) {
            if !kind.is_symlink() {
                return Ok(kind.is_file().then(|| origin.copy(source)));
            }
            let target = fs_err::read_link(source)?;
            let mut moves = origin.moves.iter();
            let moved = moves.find_map(|(old, new)| Some(new.join(target.strip_prefix(old).ok()?)));
            return Ok(Some(Item::Link(moved.unwrap_or(target))));
        }
        if kind.is_symlink()
            && let Some(link) = self.link_to_folder(&source, destination)
        {
            return Ok(Some(link));
        }
        if let Some(interpreter) = python::named_by(member, &source, &self.members) {
            let moved = (interpreter.prefix.clone(), self.view.folder(&member.folder));
            let origin = Origin::new(member, vec![moved]);
            return Ok(Some(origin.copy(fs_err::canonicalize(source)?)));
        }
        // A relative link must stay where it is to keep its meaning, so it is never hard-linked.
        Ok(Some(match origin.filter(|_| kind.is_file()) {
            Some(origin) => origin.file(Source::HardLink(source)),
            None => Item::Link(source),
        }))
    }
}
