//! What each package may depend on, and what may provide each virtual, as one table of numbers.
//!
//! A solve follows it to thousands of packages, so it is read without being decoded. It holds the
//! count of names, their sorted hashes, where the edges of each start, and then the edges.

use std::collections::BTreeMap;

use spkg_spec::{DepTypes, Name};

use super::setters::hash;
use crate::LANGUAGES;

type Number = [u8; 4];

/// An edge is the position of its end, shifted past this bit. Only tests need what it leads to.
const FOR_TESTS: u32 = 1;

/// The table for each package with its dependencies, and each virtual with its providers.
pub(super) fn table<'a>(
    packages: impl Iterator<Item = (&'a Name, &'a [(Name, DepTypes)])>,
    providers: &BTreeMap<Name, Vec<Name>>,
) -> Vec<u8> {
    let mut edges = Vec::new();
    for (package, dependencies) in packages {
        let from = hash(package.as_str());
        // A compiler is concrete, so nothing below it is chosen in the solve.
        let chosen = (dependencies.iter()).filter(|(name, _)| !LANGUAGES.contains(&name.as_str()));
        edges.extend(chosen.map(|(to, types)| (from, hash(to.as_str()), *types == DepTypes::TEST)));
    }
    for (name, packages) in providers {
        let from = hash(name.as_str());
        edges.extend(packages.iter().map(|to| (from, hash(to.as_str()), false)));
    }
    edges.sort_unstable_by_key(|&(from, ..)| u32::from_be_bytes(from));
    let mut names: Vec<_> = edges.iter().flat_map(|&(from, to, _)| [from, to]).collect();
    names.sort_unstable_by_key(|&name| u32::from_be_bytes(name));
    names.dedup();
    let starts = (names.iter()).map(|name| edges.partition_point(|edge| edge.0 < *name));
    let starts = starts.chain([edges.len()]).map(|start| start as u32);
    let ends = (edges.iter())
        .map(|(_, to, for_tests)| (position_in(&names, *to) as u32) << 1 | u32::from(*for_tests));
    let mut numbers = vec![(names.len() as u32).to_le_bytes()];
    numbers.extend(&names);
    numbers.extend(starts.chain(ends).map(u32::to_le_bytes));
    numbers.into_flattened()
}

fn position_in(names: &[Number], name: Number) -> usize {
    names.partition_point(|&it| u32::from_be_bytes(it) < u32::from_be_bytes(name))
}

/// One repository's table, and which of its names have been come to.
struct Table<'a> {
    names: &'a [Number],
    starts: &'a [Number],
    edges: &'a [Number],
    is_reached: Vec<bool>,
}

impl<'a> Table<'a> {
    fn new(bytes: &'a [u8]) -> Option<Self> {
        let (count, rest) = bytes.as_chunks().0.split_first()?;
        let count = u32::from_le_bytes(*count) as usize;
        let (names, rest) = rest.split_at_checked(count)?;
        let (starts, edges) = rest.split_at_checked(count + 1)?;
        Some(Self {
            names,
            starts,
            edges,
            is_reached: vec![false; count],
        })
    }

    /// Goes on from `name`, and adds what is new to `found`.
    fn spread(&mut self, name: Number, with_tests: bool, found: &mut Vec<Number>) -> Option<()> {
        let first = position_in(self.names, name);
        if *self.names.get(first)? != name || std::mem::replace(&mut self.is_reached[first], true) {
            return None;
        }
        let mut pending = vec![first];
        while let Some(from) = pending.pop() {
            let [start, end] = [from, from + 1].map(|at| u32::from_le_bytes(self.starts[at]));
            for edge in self.edges.get(start as usize..end as usize)? {
                let edge = u32::from_le_bytes(*edge);
                let to = (edge >> 1) as usize;
                if (with_tests || edge & FOR_TESTS == 0)
                    && !std::mem::replace(self.is_reached.get_mut(to)?, true)
                {
                    found.push(self.names[to]);
                    pending.push(to);
                }
            }
        }
        Some(())
    }
}

/// The packages and virtuals that could be in a graph. It may hold some that could not, such as
/// the dependencies of a recipe that another hides.
pub struct Possible<'a> {
    starts: Vec<Number>,
    tables: Vec<Table<'a>>,
}

impl<'a> Possible<'a> {
    pub(crate) fn new(tables: &[&'a [u8]], starts: &[&str], with_tests: bool) -> Self {
        let starts: Vec<_> = starts.iter().map(|&name| hash(name)).collect();
        let mut tables: Vec<_> = tables.iter().filter_map(|it| Table::new(it)).collect();
        let mut found = starts.clone();
        // For each table, how many of those it has gone on from.
        let mut done = vec![0; tables.len()];
        while let Some(behind) = done.iter().position(|&it| it < found.len()) {
            for at in done[behind]..found.len() {
                tables[behind].spread(found[at], with_tests, &mut found);
            }
            done[behind] = found.len();
        }
        Self { starts, tables }
    }

    pub fn contains(&self, name: &str) -> bool {
        let name = hash(name);
        let has = |table: &Table<'_>| {
            let at = position_in(table.names, name);
            table.names.get(at) == Some(&name) && table.is_reached[at]
        };
        self.starts.contains(&name) || self.tables.iter().any(has)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table_of(packages: &[(&str, &[(&str, DepTypes)])], providers: &[(&str, &str)]) -> Vec<u8> {
        let named = |&(name, types): &(&str, DepTypes)| (Name::from(name), types);
        let packages: Vec<(Name, Vec<_>)> = (packages.iter())
            .map(|&(name, needs)| (name.into(), needs.iter().map(named).collect()))
            .collect();
        let providers = providers.iter();
        let providers = providers.map(|&(name, by)| (name.into(), vec![by.into()]));
        let packages = packages.iter().map(|(name, needs)| (name, &needs[..]));
        table(packages, &providers.collect())
    }

    #[test]
    fn it_follows_dependencies_and_providers_back_and_forth_between_repositories() {
        let (link, test) = (DepTypes::LINK, DepTypes::TEST);
        let overlay = table_of(
            &[("app", &[("hdf5", link)]), ("site-mpi", &[("ucx", link)])],
            &[("mpi", "site-mpi")],
        );
        let builtin = table_of(
            &[
                ("hdf5", &[("mpi", link), ("c", link), ("check", test)]),
                ("ucx", &[("numactl", link)]),
                ("netcdf", &[("hdf5", link)]),
            ],
            &[("c", "gcc")],
        );
        let tables = [&overlay[..], &builtin];
        let possible = Possible::new(&tables, &["app", "alone"], false);
        for name in ["app", "alone", "hdf5", "mpi", "site-mpi", "ucx", "numactl"] {
            assert!(possible.contains(name), "{name}");
        }
        for name in ["netcdf", "check", "gcc", "unknown"] {
            assert!(!possible.contains(name), "{name}");
        }
        assert!(Possible::new(&tables, &["app"], true).contains("check"));
    }
}
