//! Reads lockfiles of versions 2 to 7. They differ in their nodes, which `spkg_spec` reads.

use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use serde::de::IgnoredAny;
use spkg_spec::{ConcreteSpec, Name, NodeRecord, Spec, link_nodes};

use super::commits::Extension;
use super::{Included, LockedRoot, Lockfile, Outline, OutlinedRoot, VERSION_WITH_GROUPS};
use crate::{DEFAULT_GROUP, Error, Result};

const VERSIONS: RangeInclusive<u32> = 2..=VERSION_WITH_GROUPS;

/// A lockfile, or an included one inside it, whose nodes are read as `N`.
#[derive(Deserialize)]
#[serde(bound = "N: Deserialize<'de>")]
struct File<N> {
    #[serde(rename = "_meta")]
    meta: Option<Meta>,
    roots: Vec<Root>,
    concrete_specs: IndexMap<Name, N, FxBuildHasher>,
    #[serde(default)]
    include_concrete: IndexMap<PathBuf, File<N>>,
    spkg: Option<serde_json::Value>,
}

/// All that an [`Outline`] needs of a node.
#[derive(Deserialize)]
struct Skimmed {
    external: Option<IgnoredAny>,
    build_spec: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Header {
    #[serde(rename = "_meta")]
    meta: Meta,
}

#[derive(Deserialize)]
struct Meta {
    #[serde(rename = "lockfile-version")]
    version: u32,
}

#[derive(Deserialize)]
struct Root {
    hash: Name,
    spec: String,
    group: Option<Name>,
}

impl Lockfile {
    /// Reads a lockfile; `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(mut file) = File::<NodeRecord>::read(path)? else {
            return Ok(None);
        };
        let mut records = Vec::new();
        file.take_records(&mut records);
        let specs = link_nodes(records).map_err(|why| damaged(path, &why))?;
        file.resolve(&specs)
            .map(Some)
            .map_err(|why| damaged(path, &why))
    }
}

impl Outline {
    /// Reads a lockfile's outline; `None` if there is no such file, or its keys are not the hashes
    /// of its specs. They are not in an old file, nor in one that holds the originals of splices.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>> {
        let is_keyed = |file: &File<_>| file.meta.as_ref().is_some_and(|meta| meta.version >= 4);
        let Some(mut file) = File::<Skimmed>::read(path)?.filter(is_keyed) else {
            return Ok(None);
        };
        let mut records = Vec::new();
        file.take_records(&mut records);
        if records.iter().any(|(_, node)| node.build_spec.is_some()) {
            return Ok(None);
        }
        let is_external = |(hash, node): (Name, Skimmed)| (hash, node.external.is_some());
        let nodes: FxHashMap<_, _> = records.into_iter().map(is_external).collect();
        let outlined = |root: &Root| {
            let is_external = *nodes.get(&root.hash).ok_or_else(|| root.unrecorded())?;
            let (group, spec) = root.request()?;
            let hash = root.hash.clone();
            Ok(OutlinedRoot {
                group,
                spec,
                hash,
                is_external,
            })
        };
        let outline = |roots: Vec<&Root>| {
            let all: Result<_, String> = roots.into_iter().map(outlined).collect();
            all.map_err(|why| damaged(path, &why))
        };
        Ok(Some(Self {
            roots: outline(file.roots.iter().collect())?,
            included_roots: outline(file.included_roots())?,
            hashes: nodes.into_keys().collect(),
        }))
    }
}

impl Root {
    fn request(&self) -> Result<(Name, Spec), String> {
        let spec = self
            .spec
            .parse()
            .map_err(|why| format!("a root is no spec: {why}"))?;
        Ok((self.group.clone().unwrap_or(DEFAULT_GROUP.into()), spec))
    }

    fn unrecorded(&self) -> String {
        let Self { spec, hash, .. } = self;
        format!("the root `{spec}` is locked as `{hash}`, which is not recorded")
    }
}

impl<N: for<'de> Deserialize<'de>> File<N> {
    fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = match fs_err::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let text = str::from_utf8(&bytes).map_err(|why| damaged(path, &why))?;
        let text = text.trim_start_matches('\u{feff}');
        let file = serde_json::from_str::<Self>(text);
        let version = match &file {
            Ok(file) => file.meta.as_ref().map(|meta| meta.version),
            // A format that spkg does not know need not parse.
            Err(_) => serde_json::from_str::<Header>(text)
                .ok()
                .map(|header| header.meta.version),
        };
        match (file, version) {
            (_, Some(version)) if !VERSIONS.contains(&version) => {
                let path = path.to_owned();
                Err(Error::LockfileVersion { path, version })
            }
            (Ok(file), Some(_)) => Ok(Some(file)),
            (Ok(_), None) => Err(damaged(path, &"it has no `_meta`")),
            (Err(_), _) if text.lines().any(|line| line.starts_with("<<<<<<<")) => {
                Err(damaged(path, &"it has the marks of a merge conflict"))
            }
            (Err(why), _) => Err(damaged(path, &why)),
        }
    }

    /// A node is written once, under the first included environment that has it.
    fn take_records(&mut self, records: &mut Vec<(Name, N)>) {
        records.extend(self.concrete_specs.drain(..));
        for included in self.include_concrete.values_mut() {
            included.take_records(records);
        }
    }

    fn included_roots(&self) -> Vec<&Root> {
        let included = self.include_concrete.values();
        included
            .flat_map(|file| file.roots.iter().chain(file.included_roots()))
            .collect()
    }

    fn resolve(self, specs: &IndexMap<Name, ConcreteSpec>) -> Result<Lockfile, String> {
        let root = |root: Root| {
            let concrete = specs
                .get(&root.hash)
                .ok_or_else(|| root.unrecorded())?
                .clone();
            let (group, spec) = root.request()?;
            Ok::<_, String>(LockedRoot {
                group,
                spec,
                concrete,
            })
        };
        let included = |(folder, file): (PathBuf, Self)| {
            let lockfile = file.resolve(specs)?;
            Ok::<_, String>(Included { folder, lockfile })
        };
        // A record that cannot be read only means a search for the recipes.
        let extension = self.spkg.and_then(|it| Extension::deserialize(it).ok());
        Ok(Lockfile {
            recipes: extension.unwrap_or_default().recipes,
            roots: self.roots.into_iter().map(root).collect::<Result<_, _>>()?,
            included: self
                .include_concrete
                .into_iter()
                .map(included)
                .collect::<Result<_, _>>()?,
        })
    }
}

fn damaged(path: &Path, why: &dyn ToString) -> Error {
    Error::DamagedLockfile {
        path: path.to_owned(),
        why: why.to_string(),
    }
}
