//! A large store, as a site has after years: the same software, solved under changing settings.
//!
//! It is a stand-in with a database and no prefixes, which a solve never opens.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use indexmap::IndexSet;
use spkg_host::parallel::map_in_order;
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use crate::isolated::output;
use crate::site::cores;

const ROOTS: [&str; 20] = [
    "hdf5",
    "hdf5~mpi",
    "hdf5+fortran+hl",
    "hdf5+cxx+szip",
    "hdf5@1.12",
    "hdf5@1.10",
    "netcdf-fortran",
    "petsc",
    "trilinos",
    "gromacs",
    "lammps",
    "quantum-espresso",
    "openfoam",
    "gdal",
    "paraview",
    "py-matplotlib",
    "py-pandas",
    "py-jupyterlab",
    "r-tidyverse",
    "octave",
];

/// Each generation of the store takes one setting from each row.
const SETTINGS: [&[&str]; 5] = [
    &[
        "all:target:[x86_64_v3]",
        "all:target:[x86_64_v2]",
        "all:target:[x86_64]",
    ],
    &["gmake:version:['4.4']", "gmake:version:['4.3']"],
    &["all:providers:mpi:[openmpi]", "all:providers:mpi:[mpich]"],
    &[
        "all:providers:zlib-api:[zlib-ng]",
        "all:providers:zlib-api:[zlib]",
    ],
    &["ncurses:variants:~symlinks", "ncurses:variants:+symlinks"],
];

/// Writes a store at `root` with at least `size` installed specs, solved by `spkg`.
pub(super) fn write(root: &Path, size: usize, spkg: impl Fn() -> Command + Sync) -> Result<()> {
    crate::database::write(root, solve(size, spkg)?.iter(), |_| false)
}

/// At least `size` specs, each after its dependencies.
pub(super) fn solve(
    size: usize,
    spkg: impl Fn() -> Command + Sync,
) -> Result<IndexSet<ConcreteSpec>> {
    let mut specs = IndexSet::new();
    for generation in 0..SETTINGS.iter().map(|row| row.len()).product() {
        let solve = |(): &mut (), request: &&str| {
            let mut command = spkg();
            let mut rest: usize = generation;
            for row in SETTINGS {
                command.args(["-c", &format!("packages:{}", row[rest % row.len()])]);
                rest /= row.len();
            }
            let json = output(command.args(["spec", "--json", request]))?;
            anyhow::Ok(ConcreteSpec::from_json(&json)?)
        };
        for solved in map_in_order(&ROOTS, cores(), || (), solve) {
            let solved = solved?;
            specs.extend(
                solved
                    .traverse(Order::Post, DepTypes::ALL)
                    .into_iter()
                    .cloned(),
            );
            if specs.len() >= size {
                return Ok(specs);
            }
        }
    }
    bail!("all the settings give only {} specs", specs.len())
}
