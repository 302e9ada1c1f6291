//! Finds the [`Era`] of the recipes of API v1.
//!
//! Their repositories state no version, and Spack's own build systems changed under them. So
//! landmarks among the well-known recipes of `builtin` decide, for its overlays too.

use crate::{Era, Generation, Repository};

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
