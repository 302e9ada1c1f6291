//! Writing the local form of an index.

use std::collections::BTreeMap;
use std::io;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use spkg_spec::{ConcreteSpec, Name, Node};

use super::compact::{Address, Block, Directory, EdgeKind, MAGIC, Record};

/// `specs` holds the dependencies of each of its specs, and says of each whether it is cached.
pub(super) fn compile(specs: &[(ConcreteSpec, bool)], checksum: &str) -> io::Result<Vec<u8>> {
    let mut by_name = BTreeMap::<&Name, Vec<_>>::new();
    for entry in specs {
        by_name.entry(&entry.0.name).or_default().push(entry);
    }
    let mut tables = Tables::default();
    for (package, entries) in by_name.values().enumerate() {
        let addresses = entries
            .iter()
            .enumerate()
            .map(|(position, (spec, _))| (spec.dag_hash(), Address(package, position)));
        tables.addresses.extend(addresses);
    }
    let (mut blocks, mut packages) = (Vec::new(), Vec::new());
    for (name, entries) in by_name {
        let start = blocks.len() as u64;
        blocks = postcard::to_extend(&tables.block(&entries)?, blocks).map_err(io::Error::other)?;
        packages.push((name.clone(), start..blocks.len() as u64));
    }
    let directory = Directory {
        checksum: checksum.to_owned(),
        architectures: tables.architectures.into_iter().collect(),
        edge_kinds: tables.edge_kinds.into_iter().collect(),
        packages,
    };
    let directory = postcard::to_stdvec(&directory).map_err(io::Error::other)?;
    Ok([
        &MAGIC[..],
        &(directory.len() as u64).to_le_bytes(),
        &directory,
        &blocks,
    ]
    .concat())
}

/// What the blocks refer to by number.
#[derive(Default)]
struct Tables<'a> {
    addresses: FxHashMap<&'a str, Address>,
    architectures: IndexSet<String>,
    edge_kinds: IndexSet<EdgeKind>,
}

impl Tables<'_> {
    fn block(&mut self, entries: &[&(ConcreteSpec, bool)]) -> io::Result<Block> {
        let (mut bodies, mut records) = (IndexSet::new(), Vec::new());
        for (spec, is_cached) in entries {
            let mut edges = Vec::new();
            for edge in &spec.dependencies {
                let kind = EdgeKind {
                    deptypes: edge.deptypes,
                    virtuals: edge.virtuals.clone(),
                    direct: edge.direct,
                };
                edges.push((
                    self.address(&edge.spec)?,
                    self.edge_kinds.insert_full(kind).0,
                ));
            }
            let bare = Node {
                dependencies: Vec::new(),
                build_spec: None,
                ..spec.node().clone()
            };
            records.push(Record {
                hash: spec.dag_hash().into(),
                is_cached: *is_cached,
                architecture: self.architectures.insert_full(spec.arch.to_string()).0,
                body: bodies
                    .insert_full(serde_json::to_string(
                        &ConcreteSpec::with_hash(bare, "-").node_json(),
                    )?)
                    .0,
                edges,
                build_spec: spec
                    .build_spec
                    .as_ref()
                    .map(|built| self.address(built))
                    .transpose()?,
            });
        }
        Ok(Block {
            bodies: bodies.into_iter().collect(),
            records,
        })
    }

    fn address(&self, spec: &ConcreteSpec) -> io::Result<Address> {
        let address = self.addresses.get(spec.dag_hash()).copied();
        address.ok_or_else(|| io::Error::other(format!("the index lacks {}", spec.label())))
    }
}
