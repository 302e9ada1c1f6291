import os
from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.debug_info import SeparateDebugInfo
from spack_repo.bundled.build_systems.edits import must_replace

#: The start of an Autoconf check for cuInit, up to the action that it takes on success.
DRIVER_PROBE = (
    r"AC_(CHECK_LIB\([^,()]*,\s*\[?cuInit\]?"
    r"|SEARCH_LIBS\(\s*\[?cuInit\]?\s*,[^,()]*"
    r"|CHECK_FUNCS?\(\s*\[?cuInit\]?)"
)


class Tacuda(SeparateDebugInfo, AutotoolsPackage):
    """Task-aware CUDA: lets OmpSs-2 and OpenMP tasks wait for CUDA work without blocking."""

    homepage = "https://github.com/bsc-pm/tacuda"
    git = "https://github.com/bsc-pm/tacuda.git"

    version(
        "main",
        git="git@gitlab-internal.bsc.es:task-awareness/tacuda/tacuda.git",
        branch="main",
        commit="35234f9445e6149a2bd38d119841e2485d6ee05e",
    )
    # A tag can be moved, so spkg asks before it builds this one.
    version("2.1.0", tag="2.1.0")

    for tool in ("c", "cxx", "autoconf", "automake", "libtool", "m4"):
        depends_on(tool, type="build")
    depends_on("boost")
    depends_on("cuda")

    force_autoreconf = True

    def patch(self) -> None:
        # Build machines have no driver. The check becomes a macro that expands to its own action
        # on success.
        must_replace("m4/cuda.m4", DRIVER_PROBE, "SPKG_DRIVER_IS_THERE([]")
        must_replace(
            "m4/cuda.m4", r"\A", "AC_DEFUN([SPKG_DRIVER_IS_THERE], [m4_default([$2], [:])])\n"
        )

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        # This path is for linking only. In an RPATH, the stub would hide the real driver.
        env.prepend_path("LIBRARY_PATH", os.path.dirname(self.spec["cuda"].package.driver_library))

    def configure_args(self) -> List[str]:
        return [f"--with-cuda-include={self.spec['cuda'].prefix.include}"]
