//! Module trees.

mod at_sites;
mod converging;
mod refresh;
mod systems;
mod templates;

use std::collections::BTreeMap;
use std::path::Path;

use spkg_spec::ConcreteSpec;

use crate::harness::TestContext;
use crate::stock::{acting_as, builds_with, external, links, runs, spec};

/// Lays `settings`, in YAML's flow style, over the defaults of one kind. The tree is `tree/`.
fn configure(context: &TestContext, kind: &str, settings: &str) {
    context.configure(
        "modules",
        &format!(
            "modules:\n  default:\n    enable: [{kind}]\n    arch_folder: false\n    \
             roots: {{{kind}: '[ROOT]/tree'}}\n    {kind}: {{{settings}}}\n"
        ),
    );
}

/// The text of each file below `tree/`, or for a link its target.
fn tree(context: &TestContext) -> BTreeMap<String, String> {
    let (root, mut files) = (context.path("tree"), BTreeMap::new());
    let name = |path: &Path| path.strip_prefix(&root).unwrap().display().to_string();
    let mut visit = |path: &Path, metadata: &std::fs::Metadata| {
        if metadata.is_symlink() {
            files.insert(name(path), name(&path.read_link()?));
        } else if metadata.is_file() && !path.ends_with("module-index.yaml") {
            files.insert(name(path), context.read(path));
        }
        Ok(())
    };
    if root.exists() {
        spkg_store::walk(&root, &mut visit).unwrap();
    }
    files
}

/// The names of those files, on one line.
fn files(context: &TestContext) -> String {
    tree(context).into_keys().collect::<Vec<_>>().join(" ")
}

/// A small site, and all its specs: two GCCs, of which the system's built the other, each with two
/// MPIs and an HDF5 for both; a Python stack; and a library that needs two further compilers.
fn site() -> (TestContext, Vec<ConcreteSpec>) {
    let context = TestContext::new();
    let compiler = "tags = ['compiler']\nprovides('c')\n\
                    def setup_run_environment(self, env):\n    env.set('CC', self.prefix.bin.cc)";
    let recipes = [
        ("gcc llvm llvm-amdgpu", compiler),
        ("mpich openmpi", "provides('mpi')"),
        ("openblas", "provides('lapack')"),
        ("zlib hdf5 petsc rocprim python py-a py-b py-c py-d", "pass"),
    ];
    for (names, body) in recipes {
        names
            .split(' ')
            .for_each(|name| _ = context.recipe(name, body));
    }
    let by = |compiler: &ConcreteSpec| acting_as("c", builds_with(compiler));
    let system = external("gcc@12", context.path("system-gcc"));
    let gcc = spec("gcc@14", [by(&system)]);
    let mut roots = Vec::new();
    for compiler in [&system, &gcc] {
        let zlib = spec("zlib@1", [by(compiler)]);
        let lapack = acting_as("lapack", links(&spec("openblas@1", [by(compiler)])));
        for mpi in ["mpich@4", "openmpi@5"] {
            let mpi = acting_as("mpi", links(&spec(mpi, [by(compiler), links(&zlib)])));
            let hdf5 = spec("hdf5@1 +mpi", [by(compiler), links(&zlib), mpi.clone()]);
            roots.push(spec(
                "petsc@3",
                [by(compiler), links(&hdf5), mpi, lapack.clone()],
            ));
        }
    }
    let mut stack = vec![spec("python@3", [by(&gcc)])];
    for name in ["py-a@1", "py-b@1", "py-c@1", "py-d@1"] {
        stack.push(spec(name, stack.iter().map(runs)));
    }
    roots.extend(stack.pop());
    let llvm = spec("llvm@20", [by(&gcc)]);
    let amd = spec("llvm-amdgpu@7", [by(&gcc)]);
    roots.push(spec("rocprim@7", [by(&gcc), links(&llvm), links(&amd)]));
    roots.iter().for_each(|root| _ = context.stock(root));
    let all = spkg_spec::traverse(&roots, spkg_spec::Order::Post, spkg_spec::DepTypes::ALL);
    (context, all.into_iter().cloned().collect())
}
