//! One layer of configuration.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::yaml::{self, Entry, Merge};
use crate::{Document, Node, Origin, Paths, Remark, Result, Section, Value, legacy, schema};

/// Keys of a manifest that are not sections.
const MANIFEST_KEYS: [&str; 2] = ["specs", "include_concrete"];

/// A folder with a file for each section, a file with several sections, or values in memory.
pub struct Scope {
    /// What `--scope` calls it.
    pub name: String,
    /// Whether another scope's `include` brought it in.
    pub included: bool,
    pub(crate) writable: bool,
    /// Whether changes meant for the scope that includes this one go here.
    pub(crate) prefer_modify: bool,
    pub(crate) source: Source,
    written: [OnceLock<Option<Entry>>; Section::ALL.len()],
    listing: OnceLock<Option<Vec<OsString>>>,
}

pub(crate) enum Source {
    Defaults,
    Folder(PathBuf),
    /// A file, with its sections.
    File(PathBuf, Node),
    /// A `spack.yaml`, with the key at its top and what stands under that.
    Manifest(PathBuf, &'static str, Node),
    Memory(Node),
}

impl Scope {
    fn new(name: impl Into<String>, source: Source) -> Self {
        Self {
            name: name.into(),
            included: false,
            writable: !matches!(source, Source::Defaults | Source::Memory(_)),
            prefer_modify: false,
            source,
            written: Default::default(),
            listing: OnceLock::new(),
        }
    }

    pub(crate) fn defaults() -> Self {
        Self::new("defaults", Source::Defaults)
    }

    pub(crate) fn folder(name: impl Into<String>, path: PathBuf) -> Self {
        Self::new(name, Source::Folder(path))
    }

    /// A file of sections; `root` is its content.
    pub(crate) fn file(name: impl Into<String>, path: PathBuf, root: Node) -> Result<Self> {
        check_keys(&root, Section::names())?;
        Ok(Self::new(name, Source::File(path, root)))
    }

    /// A `spack.yaml`; `root` is its content.
    pub(crate) fn manifest(name: impl Into<String>, path: PathBuf, mut root: Node) -> Result<Self> {
        let top = legacy::manifest_key(&root);
        check_keys(&root, [top].into_iter())?;
        let Some(body) = root.get_mut(top) else {
            let remark = Origin::new(&path).remark("the key `spack` is missing");
            return Err(remark
                .hint("the smallest manifest is `spack: {specs: []}`")
                .into());
        };
        let mut body = std::mem::take(body);
        legacy::manifest(&mut body);
        check_keys(&body, Section::names().chain(MANIFEST_KEYS))?;
        for (key, shape) in [
            ("specs", &schema::SPECS),
            ("include_concrete", &schema::TEXTS),
        ] {
            if let Some(node) = body.get_mut(key) {
                schema::check(node, shape, key, &mut Vec::new())?;
            }
        }
        Ok(Self::new(name, Source::Manifest(path, top, body)))
    }

    /// A manifest that is not in use, checked and opened for changes below its top key.
    pub fn manifest_document(path: &Path) -> Result<Document> {
        let (text, origin) = (yaml::read_text(path)?, Origin::new(path));
        let root = yaml::parse(&text, &origin)?;
        let top = legacy::manifest_key(&root);
        Self::manifest("", path.to_owned(), root)?;
        Document::new(text, origin, &[top])
    }

    pub(crate) fn memory(name: impl Into<String>, root: Node) -> Result<Self> {
        check_keys(&root, Section::names())?;
        Ok(Self::new(name, Source::Memory(root)))
    }

    /// The same scope, with `text` in place of the file that holds `section`.
    pub(crate) fn with_text(&self, section: Section, path: &Path, text: &str) -> Result<Self> {
        let root = yaml::parse(text, &Origin::new(path))?;
        match self.source {
            Source::Manifest(..) => Self::manifest(&self.name, path.to_owned(), root),
            Source::Folder(_) => {
                check_keys(&root, [section.name()].into_iter())?;
                Self::file(&self.name, path.to_owned(), root)
            }
            _ => Self::file(&self.name, path.to_owned(), root),
        }
    }

    /// The scope's folder or file, if it has one.
    pub fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::Folder(path) | Source::File(path, _) | Source::Manifest(path, ..) => Some(path),
            Source::Defaults | Source::Memory(_) => None,
        }
    }

    /// The file that holds a section, or would.
    pub fn file_of(&self, section: Section) -> Option<PathBuf> {
        match &self.source {
            Source::Folder(folder) => Some(folder.join(section.file_name())),
            _ => self.path().map(Path::to_owned),
        }
    }

    /// Warnings about what a folder holds that looks like configuration but is not read.
    pub(crate) fn unread_files(&self) -> Vec<Remark> {
        let Source::Folder(folder) = &self.source else {
            return Vec::new();
        };
        let files: Vec<_> = Section::ALL
            .iter()
            .map(|section| section.file_name())
            .collect();
        let remark = |path: PathBuf| {
            let name = path.file_name()?.to_str()?;
            let stem = name.strip_suffix(".yaml").or(name.strip_suffix(".yml"));
            let hint = match stem.filter(|_| !files.iter().any(|file| file == name)) {
                Some(stem) => format!(
                    "name it `{}.yaml`",
                    spkg_spec::near_match(stem, Section::names())?
                ),
                None if name == "linux" && files.iter().any(|file| path.join(file).exists()) => {
                    "add `include: [linux]` to `include.yaml` beside it".to_owned()
                }
                None => return None,
            };
            Some(Origin::new(&path).remark("this is not read").hint(hint))
        };
        let names = self.listing().into_iter().flatten();
        names.filter_map(|name| remark(folder.join(name))).collect()
    }

    /// The names in the scope's folder, if it has one that can be listed. Most sections have no
    /// file, and on a network's file system each attempt to open one takes a round trip.
    fn listing(&self) -> Option<&[OsString]> {
        let Source::Folder(folder) = &self.source else {
            return None;
        };
        let list = || match folder.read_dir() {
            Ok(entries) => entries.map(|it| Some(it.ok()?.file_name())).collect(),
            Err(error) => is_absent(&error).then(Vec::new),
        };
        self.listing.get_or_init(list).as_deref()
    }

    /// Whether commands may change it.
    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// A section as it is written.
    pub(crate) fn written(&self, section: Section) -> Result<Option<&Entry>> {
        let root = match &self.source {
            Source::File(_, root) | Source::Manifest(.., root) | Source::Memory(root) => root,
            Source::Defaults | Source::Folder(_) => {
                let cell = &self.written[section as usize];
                return Ok(spkg_host::once(cell, || self.read(section))?.as_ref());
            }
        };
        Ok(root.as_map().and_then(|map| map.get(section.name())))
    }

    fn read(&self, section: Section) -> Result<Option<Entry>> {
        let name = OsString::from(section.file_name());
        if self.listing().is_some_and(|names| !names.contains(&name)) {
            return Ok(None);
        }
        let mut root = match self.file_of(section).map(|file| yaml::read(&file)) {
            None => yaml::parse(default_text(section), &Origin::new("defaults"))?,
            Some(Err(yaml::ReadError::Io(error))) if is_absent(&error) => return Ok(None),
            Some(root) => root?,
        };
        check_keys(&root, [section.name()].into_iter())?;
        Ok(root
            .as_map_mut()
            .and_then(|map| map.swap_remove(section.name())))
    }

    /// A section in today's spelling, checked. Warnings go to the context.
    pub(crate) fn section(&self, section: Section, paths: &Paths) -> Result<Option<Entry>> {
        let mut warnings: Vec<Remark> = Vec::new();
        let entry = legacy::section(
            |section| self.written(section),
            section,
            paths,
            &mut warnings,
        )?;
        let Some(mut entry) = entry.filter(|e| !e.node.is_null() || e.merge == Merge::Override)
        else {
            return Ok(None);
        };
        schema::check(
            &mut entry.node,
            schema::of(section),
            section.name(),
            &mut warnings,
        )?;
        // A checkout's defaults are Spack's text, which the site can do nothing about.
        for warning in warnings
            .iter()
            .filter(|_| !self.name.starts_with("defaults"))
        {
            paths.context.outside.warn(warning);
        }
        Ok(Some(entry))
    }
}

fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn default_text(section: Section) -> &'static str {
    match section {
        Section::Concretizer => include_str!("../defaults/concretizer.yaml"),
        Section::Config => include_str!("../defaults/config.yaml"),
        Section::Mirrors => include_str!("../defaults/mirrors.yaml"),
        Section::Modules => include_str!("../defaults/modules.yaml"),
        Section::Packages => include_str!("../defaults/packages.yaml"),
        Section::Repos => include_str!("../defaults/repos.yaml"),
        _ => "",
    }
}

/// Checks that `root` is a mapping of the given keys, or nothing.
fn check_keys<'a>(root: &Node, allowed: impl Iterator<Item = &'a str>) -> Result<()> {
    let allowed: Vec<_> = allowed.collect();
    let expected = || match allowed[..] {
        [only] => format!("everything in this file belongs under the key `{only}`"),
        _ => format!("the keys here are `{}`", allowed.join("`, `")),
    };
    let map = match &root.value {
        Value::Null => return Ok(()),
        Value::Map(map) => map,
        _ => {
            return Err(root
                .origin
                .remark("a mapping is expected")
                .hint(expected())
                .into());
        }
    };
    match map.iter().find(|(key, _)| !allowed.contains(&key.as_str())) {
        Some((key, entry)) => {
            let remark = entry.origin.remark(format!("unknown key `{key}`"));
            Err(remark
                .hint(expected())
                .near_match(key, allowed.iter().copied())
                .into())
        }
        None => Ok(()),
    }
}
