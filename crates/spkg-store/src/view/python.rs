//! Makes a view a Python virtual environment, so that its interpreter and scripts find the
//! extensions that are merged into it.

use std::fs::FileType;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use spkg_spec::ConcreteSpec;

use super::inventory::{Inventory, Stamp};
use super::item::{Item, Items, Source, digest};
use super::members::Member;
use super::{LinkType, View};

const PYTHON: &str = "python";
const VENV: &str = "python-venv";
pub(super) const VENV_FILE: &str = "pyvenv.cfg";
const CACHE: &str = "__pycache__";

/// The package whose prefix must be replaced in `file`, if it is a script that would otherwise
/// start or activate an interpreter outside the view.
pub(super) fn named_by<'a>(
    member: &Member,
    file: &Path,
    members: &FxHashMap<&ConcreteSpec, &'a Member>,
) -> Option<&'a Member> {
    let spec = &member.spec;
    if spec.name == VENV
        && file
            .file_name()?
            .to_ascii_lowercase()
            .as_bytes()
            .starts_with(b"activate")
    {
        return members.get(spec).copied();
    }
    if !member.extends_python || !file.starts_with(member.prefix.join("bin")) || !is_script(file) {
        return None;
    }
    let interpreter = spec
        .direct_dependency(VENV)
        .or_else(|| spec.direct_dependency(PYTHON))?;
    members.get(interpreter).copied()
}

fn is_script(file: &Path) -> bool {
    let mut start = [0; 2];
    file.is_file()
        && std::fs::File::open(file)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start == *b"#!"
}

/// Adds a `pyvenv.cfg` for each Python that `python-venv` has not given one. A copied Python
/// needs none, since it looks for packages beside itself.
pub(super) fn mark_virtual_environments(view: &View, members: &[Member], items: &mut Items) {
    let needs_one =
        |member: &&Member| member.spec.name == PYTHON && view.link_type != LinkType::Copy;
    for python in members.iter().filter(needs_one) {
        let (home, version) = (python.prefix.join("bin"), &python.spec.version);
        let home = home.display();
        let text =
            format!("home = {home}\ninclude-system-site-packages = false\nversion = {version}\n");
        items
            .entry(python.folder.join(VENV_FILE))
            .or_insert(Item::File {
                made_from: digest(&text),
                source: Source::Text(text),
            });
    }
}

/// The stamp of a cache that Python made for the view's own files. Left behind when its package
/// goes, it would keep the package's folder, which Python would go on importing.
pub(super) fn stamp_of_bytecode(
    path: &Path,
    kind: FileType,
    inventory: &Inventory,
) -> Option<Stamp> {
    let source = inventory.stamps(&cached_for(path)?);
    match path.ends_with(CACHE) {
        true => (kind.is_dir() && source.contains(&Stamp::Folder)).then_some(Stamp::Folder),
        false => (kind.is_file() && !source.is_empty()).then_some(Stamp::Bytecode),
    }
}

/// Whether `path` is Python's cache of something that stays in the view.
pub(super) fn is_still_cached(path: &Path, items: &Items) -> bool {
    cached_for(path).is_some_and(|source| items.contains_key(&source))
}

/// `a` for `a/__pycache__`, and `a/b.py` for `a/__pycache__/b.cpython-312.pyc`.
fn cached_for(path: &Path) -> Option<PathBuf> {
    let (parent, name) = (path.parent()?, path.file_name()?.to_str()?);
    if name == CACHE {
        return Some(parent.to_owned());
    }
    let (module, _) = name.strip_suffix(".pyc")?.split_once('.')?;
    parent
        .ends_with(CACHE)
        .then(|| parent.with_file_name(format!("{module}.py")))
}
