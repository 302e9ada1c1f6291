//! The local form of an index, of which a solve reads only the packages that it meets.
//!
//! The file is [`MAGIC`], the length of the [`Directory`], the directory, and a [`Block`] for each
//! package. Builds of a package mostly differ in their dependencies alone, so a block has each
//! distinct node once, and its records are little more than numbers.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use fs_err::os::unix::fs::FileExt;
use serde::{Deserialize, Serialize};
use spkg_spec::{Arch, ConcreteSpec, DepTypes, Dependency, Name, Node, NodeRecord};

use crate::{Error, Result};

/// Its last byte is the version of the format.
pub(super) const MAGIC: &[u8; 8] = b"spkgidx1";

/// Deeper than any graph that can be written; it stops the walk of a damaged file.
const DEEPEST: usize = 1024;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Directory {
    /// Of the published index that this was made from.
    pub(super) checksum: String,
    pub(super) architectures: Vec<String>,
    pub(super) edge_kinds: Vec<EdgeKind>,
    /// Sorted by name, with the place of each block after the directory.
    pub(super) packages: Vec<(Name, Range<u64>)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct EdgeKind {
    pub(super) deptypes: DepTypes,
    pub(super) virtuals: Vec<Name>,
    pub(super) direct: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Block {
    /// Nodes without dependencies, as JSON.
    pub(super) bodies: Vec<String>,
    pub(super) records: Vec<Record>,
}

/// Its numbers are positions in the lists of the block and the directory.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) hash: Name,
    pub(super) is_cached: bool,
    pub(super) architecture: usize,
    pub(super) body: usize,
    /// Each with its kind.
    pub(super) edges: Vec<(Address, usize)>,
    pub(super) build_spec: Option<Address>,
}

/// The position of a package, and of a record in its block.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Address(pub(super) usize, pub(super) usize);

/// A block in memory, with what has been decoded of it.
#[derive(Debug)]
struct Loaded {
    block: Block,
    nodes: Vec<OnceLock<Option<Node>>>,
    specs: Vec<OnceLock<ConcreteSpec>>,
}

#[derive(Debug)]
pub(super) struct Index {
    path: PathBuf,
    /// Kept open, so that another process may replace the file meanwhile.
    file: fs_err::File,
    blocks_at: u64,
    directory: Directory,
    architectures: Vec<Arch>,
    blocks: Vec<OnceLock<Option<Loaded>>>,
}

impl Index {
    /// `None` if the file is absent, of another version or cut short.
    pub(super) fn open(path: &Path) -> Option<Self> {
        let file = fs_err::File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let start = read(&file, 0..16)?;
        let length = u64::from_le_bytes(start.strip_prefix(MAGIC)?.try_into().ok()?);
        let blocks_at = length.checked_add(16).filter(|end| *end <= size)?;
        let directory: Directory = postcard::from_bytes(&read(&file, 16..blocks_at)?).ok()?;
        if directory
            .packages
            .iter()
            .any(|(_, place)| place.end > size - blocks_at)
        {
            return None;
        }
        let architectures = directory
            .architectures
            .iter()
            .map(|text| text.parse().ok())
            .collect::<Option<_>>()?;
        let blocks = directory.packages.iter().map(|_| OnceLock::new()).collect();
        Some(Self {
            path: path.to_owned(),
            file,
            blocks_at,
            directory,
            architectures,
            blocks,
        })
    }

    pub(super) fn checksum(&self) -> &str {
        &self.directory.checksum
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &Name> {
        self.directory.packages.iter().map(|(name, _)| name)
    }

    /// The cached specs of a package whose hash and architecture are acceptable.
    pub(super) fn select(
        &self,
        name: &str,
        accept: &dyn Fn(&str, &Arch) -> bool,
    ) -> Result<Vec<ConcreteSpec>> {
        let Ok(package) = self
            .directory
            .packages
            .binary_search_by(|(other, _)| other.as_str().cmp(name))
        else {
            return Ok(Vec::new());
        };
        let is_wanted = |record: &Record| {
            record.is_cached
                && self
                    .architectures
                    .get(record.architecture)
                    .is_some_and(|arch| accept(&record.hash, arch))
        };
        let specs = self.block(package).and_then(|loaded| {
            let wanted = loaded
                .block
                .records
                .iter()
                .enumerate()
                .filter(|(_, record)| is_wanted(record));
            wanted
                .map(|(position, _)| self.spec(Address(package, position), 0))
                .collect()
        });
        specs.ok_or_else(|| Error::DamagedIndex(self.path.clone()))
    }

    fn block(&self, package: usize) -> Option<&Loaded> {
        let load = || {
            let (_, place) = self.directory.packages.get(package)?;
            let bytes = read(
                &self.file,
                self.blocks_at.checked_add(place.start)?..self.blocks_at + place.end,
            )?;
            let block: Block = postcard::from_bytes(&bytes).ok()?;
            let nodes = block.bodies.iter().map(|_| OnceLock::new()).collect();
            let specs = block.records.iter().map(|_| OnceLock::new()).collect();
            Some(Loaded {
                block,
                nodes,
                specs,
            })
        };
        self.blocks.get(package)?.get_or_init(load).as_ref()
    }

    fn spec(&self, Address(package, position): Address, depth: usize) -> Option<ConcreteSpec> {
        let Loaded {
            block,
            nodes,
            specs,
        } = self.block(package).filter(|_| depth < DEEPEST)?;
        if let Some(spec) = specs.get(position)?.get() {
            return Some(spec.clone());
        }
        let record = &block.records[position];
        let decode = || {
            Some(
                serde_json::from_str::<NodeRecord>(&block.bodies[record.body])
                    .ok()?
                    .node,
            )
        };
        let mut node = nodes.get(record.body)?.get_or_init(decode).clone()?;
        node.dependencies.reserve_exact(record.edges.len());
        for (address, kind) in &record.edges {
            let EdgeKind {
                deptypes,
                virtuals,
                direct,
            } = self.directory.edge_kinds.get(*kind)?.clone();
            node.dependencies.push(Dependency {
                spec: self.spec(*address, depth + 1)?,
                deptypes,
                virtuals,
                direct,
            });
        }
        if let Some(address) = record.build_spec {
            node.build_spec = Some(self.spec(address, depth + 1)?);
        }
        Some(
            specs[position]
                .get_or_init(|| ConcreteSpec::with_hash(node, record.hash.clone()))
                .clone(),
        )
    }
}

fn read(file: &fs_err::File, range: Range<u64>) -> Option<Vec<u8>> {
    let mut bytes = vec![0; range.end.checked_sub(range.start)?.try_into().ok()?];
    file.read_exact_at(&mut bytes, range.start).ok()?;
    Some(bytes)
}
