"""Where old build systems differ by the Spack that `builtin` was written for. See era.rs."""

from __future__ import annotations

from spkg_runtime import repositories

SPACK = min(repository.era for repository in repositories.configured)

USES_PIP = SPACK >= (0, 18)
HAS_BUILD_SYSTEM_VARIANT = SPACK >= (0, 19)
#: With this, builds also began to leave out debug information.
HAS_GENERATOR_VARIANT = SPACK >= (0, 20)
HAS_COMPILER_NODES = SPACK >= (1, 0)
