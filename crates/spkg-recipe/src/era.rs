//! Which Spack the recipes of API v1 were written for.

use serde::Serialize;

/// A release of Spack, as its first two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Era(pub u32, pub u32);

impl Era {
    /// Python packages are installed by their `setup.py`.
    pub(crate) const SETUP_PY: Self = Self(0, 16);
    /// They are installed by pip.
    pub(crate) const PIP: Self = Self(0, 18);
    /// A variant picks among a recipe's build systems.
    pub(crate) const BUILDERS: Self = Self(0, 19);
    /// CMake's generator is a variant. This is assumed where there is no landmark.
    pub(crate) const GENERATORS: Self = Self(0, 20);
    /// Python packages are built in a virtual environment.
    pub(crate) const PYTHON_VENV: Self = Self(0, 22);
    /// Compilers are dependencies.
    pub(crate) const COMPILER_NODES: Self = Self(1, 0);
}
