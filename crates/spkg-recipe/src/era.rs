//! Which Spack the recipes of API v1 were written for.
//!
//! Their repositories state no version, and Spack's own build systems changed under them. So
//! landmarks among the well-known recipes of `builtin` decide, for its overlays too.

use serde::Serialize;

use crate::{Generation, Repository};

/// A release of Spack, as its first two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Era(pub u32, pub u32);

impl Era {
    /// Python packages are installed by their `setup.py`.
    const SETUP_PY: Self = Self(0, 16);
    /// They are installed by pip.
    const PIP: Self = Self(0, 18);
    /// A variant picks among a recipe's build systems.
    const BUILDERS: Self = Self(0, 19);
    /// CMake's generator is a variant. This is assumed where there is no landmark.
    const GENERATORS: Self = Self(0, 20);
    /// Python packages are built in a virtual environment.
    pub(crate) const PYTHON_VENV: Self = Self(0, 22);
    /// Compilers are dependencies.
    pub(crate) const COMPILER_NODES: Self = Self(1, 0);
}

/// Gives each repository of API v1 the era of `builtin`.
pub(crate) fn date(repositories: &mut [Repository]) {
    let builtin = repositories.iter().find(|it| it.namespace == "builtin");
    let era = builtin.map_or(Era::GENERATORS, by_landmarks);
    for repository in repositories {
        if repository.generation() == Generation::Legacy {
            repository.era = era;
        }
    }
}

fn by_landmarks(builtin: &Repository) -> Era {
    let has = |package| builtin.recipe_file(package).is_file();
    let says = |package, words| {
        let source = std::fs::read(builtin.recipe_file(package)).ok()?;
        Some(String::from_utf8_lossy(&source).contains::<&str>(words))
    };
    if builtin.generation() == Generation::Current || has("compiler-wrapper") {
        Era::COMPILER_NODES
    } else if has("python-venv") {
        Era::PYTHON_VENV
    } else if says("py-pip", "class PyPip(PythonPackage)") == Some(true) {
        Era::SETUP_PY
    } else if says("zlib", "build_system(") == Some(false) {
        Era::PIP
    } else if says("llvm", "generator(\"ninja\")") == Some(false) {
        Era::BUILDERS
    } else {
        Era::GENERATORS
    }
}
