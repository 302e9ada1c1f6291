//! Making an environment.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use spkg_config::{Config, Document, MANIFEST, Node, Origin, Position, Scope, yaml};
use spkg_host::tree::{Links, Walk, copy_tree};

use crate::{DEFAULT_GROUP, Error, LOCKFILE, Lockfile, ROOTS, Result, STATE_FOLDER};

const EMPTY_MANIFEST: &str = "\
# The packages of this environment, and any configuration for them.
spack:
  specs: []
  view: true
";

/// What a new environment starts with.
#[derive(Debug, Default)]
pub struct Blueprint {
    /// The absolute path of a manifest, a lockfile, or another environment's folder.
    pub source: Option<PathBuf>,
    /// Leaves the relative paths in the source as they are, though they may then lead elsewhere.
    pub keep_relative: bool,
    /// `concretizer:unify`, unless there is a manifest to start from.
    pub unify: Option<Node>,
    /// The value of `view`.
    pub view: Option<Node>,
    /// Other environments' lockfiles.
    pub included_lockfiles: Vec<PathBuf>,
}

/// The manifest, and what to copy beside it: from an absolute path to a relative one.
struct Content {
    manifest: Document,
    copies: Vec<(PathBuf, PathBuf)>,
}

impl Blueprint {
    /// Makes the environment. The manifest is written last, so a failure leaves none.
    pub fn create(&self, folder: &Path, config: &Config) -> Result<()> {
        ensure_vacant(folder)?;
        let Content {
            mut manifest,
            copies,
        } = match &self.source {
            None => self.empty(folder)?,
            Some(source) if source.is_dir() => self.copy_of_environment(source, folder)?,
            Some(source)
                if source
                    .extension()
                    .is_some_and(|end| end == "lock" || end == "json") =>
            {
                self.roots_of_lockfile(source, folder)?
            }
            Some(source) => self.copy_of_manifest(source, false)?,
        };
        if let Some(view) = &self.view {
            manifest.set(&["view"], view.clone())?;
        }
        for lockfile in &self.included_lockfiles {
            manifest.push(&["include"], &*lockfile.to_string_lossy(), Position::Last)?;
        }
        spkg_host::create_shared_folder(folder)?;
        let transaction = config.lock_environment(folder)?;
        ensure_vacant(folder)?;
        let mut lockfile = None;
        for (from, to) in copies {
            match to == Path::new(LOCKFILE) {
                true => lockfile = Some(fs_err::read(from)?),
                false => copy_shared(&from, &folder.join(to))?,
            }
        }
        if let Some(bytes) = lockfile {
            transaction.write(&folder.join(LOCKFILE), bytes)?;
        }
        let written = transaction.write(&folder.join(MANIFEST), manifest.text().into());
        if written.is_err() {
            transaction.undo()?;
        }
        Ok(written?)
    }

    fn empty(&self, folder: &Path) -> Result<Content> {
        let origin = Origin::new(folder.join(MANIFEST));
        let mut manifest = Document::new(EMPTY_MANIFEST.to_owned(), origin, &["spack"])?;
        if let Some(unify) = &self.unify {
            manifest.set(&["concretizer", "unify"], unify.clone())?;
        }
        Ok(Content {
            manifest,
            copies: Vec::new(),
        })
    }

    fn roots_of_lockfile(&self, source: &Path, folder: &Path) -> Result<Content> {
        let lockfile = Lockfile::read(source)?.unwrap_or_default();
        let mut groups: IndexMap<&str, Vec<String>> = IndexMap::new();
        for root in &lockfile.roots {
            groups
                .entry(&root.group)
                .or_default()
                .push(root.spec.to_string());
        }
        let plain = groups.shift_remove(DEFAULT_GROUP).unwrap_or_default();
        let named = groups
            .iter()
            .map(|(group, specs)| serde_json::json!({"group": group, "specs": specs}));
        let specs: serde_json::Value = plain.into_iter().map(Into::into).chain(named).collect();
        let mut content = self.empty(folder)?;
        content.manifest.set(&[ROOTS], specs)?;
        for other in &lockfile.included {
            let path = other.folder.join(LOCKFILE);
            content
                .manifest
                .push(&["include"], &*path.to_string_lossy(), Position::Last)?;
        }
        content.copies.push((source.to_owned(), LOCKFILE.into()));
        Ok(content)
    }

    fn copy_of_environment(&self, source: &Path, folder: &Path) -> Result<Content> {
        let mut content = self.copy_of_manifest(&source.join(MANIFEST), true)?;
        for entry in fs_err::read_dir(source)? {
            let entry = entry?;
            let name = entry.file_name();
            if name != MANIFEST && name != STATE_FOLDER && !folder.starts_with(entry.path()) {
                content.copies.push((entry.path(), name.into()));
            }
        }
        Ok(content)
    }

    /// With `whole`, all that is beside the manifest is copied too, so paths to it can stay.
    fn copy_of_manifest(&self, source: &Path, whole: bool) -> Result<Content> {
        let base = source.parent().unwrap_or(source);
        let mut manifest = Scope::manifest_document(source)?;
        let mut copies = Vec::new();
        for (keys, written) in relative_paths(&manifest) {
            let keys: Vec<_> = keys.iter().map(String::as_str).collect();
            let is_inside = !written
                .components()
                .any(|part| part == Component::ParentDir);
            let path = base.join(&written);
            if is_inside && keys[0] == "include" && !whole {
                copies.extend(path.exists().then_some((path, written)));
            } else if !(self.keep_relative || is_inside && whole) {
                let absolute = spkg_shell::normalize_path(&path.to_string_lossy());
                manifest.set(&keys, absolute.as_str())?;
            }
        }
        Ok(Content { manifest, copies })
    }
}

fn ensure_vacant(folder: &Path) -> Result<()> {
    match folder.join(MANIFEST).exists() || folder.join(LOCKFILE).exists() {
        true => Err(Error::Exists(folder.to_owned())),
        false => Ok(()),
    }
}

/// A folder that was there before is the user's, and so is each file in it: none is replaced.
fn copy_shared(from: &Path, to: &Path) -> Result<()> {
    if to.symlink_metadata().is_ok() {
        if from.is_dir() && to.is_dir() {
            for entry in fs_err::read_dir(from)? {
                let name = entry?.file_name();
                copy_shared(&from.join(&name), &to.join(name))?;
            }
        } else if fs_err::read(from)? != fs_err::read(to)? {
            let problem = format!("a copy of `{}` would replace this file", from.display());
            let remark = Origin::new(to).remark(problem);
            return Err(remark.hint("move it away, or choose another folder").into());
        }
        return Ok(());
    }
    spkg_host::create_shared_folder(to.parent().unwrap_or(to))?;
    copy_tree(from, to, Links::Resolved)?;
    Ok(Walk::of(to).try_for_each(|entry| spkg_host::share_with_group(&entry?.path))?)
}

/// The relative paths of includes, repositories and working copies, each with its keys.
pub fn relative_paths(manifest: &Document) -> Vec<(Vec<String>, PathBuf)> {
    let mut found = Vec::new();
    for section in ["include", "include_concrete", "repos", "develop"] {
        let Some(node) = manifest.get(&[section]) else {
            continue;
        };
        let children: Vec<(String, &Node)> = match &node.value {
            yaml::Value::List(items) => items
                .iter()
                .enumerate()
                .map(|(i, item)| (i.to_string(), item))
                .collect(),
            _ => node
                .entries()
                .map(|(name, child)| (name.to_owned(), child))
                .collect(),
        };
        for (key, child) in children {
            let mut keys = vec![section.to_owned(), key];
            keys.extend(child.get("path").map(|_| "path".to_owned()));
            let written = child.get("path").unwrap_or(child).as_str();
            let relative =
                written.filter(|text| !text.starts_with(['/', '$', '~']) && !text.contains("://"));
            found.extend(relative.map(|text| (keys, text.into())));
        }
    }
    found
}
