from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.debug_info import SeparateDebugInfo


class Taopencl(SeparateDebugInfo, AutotoolsPackage):
    """Task-aware OpenCL: lets OmpSs-2 tasks wait for OpenCL work without blocking.

    Its repository is private. A site with a copy sets `git` in the package's `package_attributes`.
    """

    git = "git@gitlab-internal.bsc.es:task-awareness/taopencl/taopencl.git"

    version("develop", commit="c3b7b32ae8fa4af7ceff598532a881f8f1490aaf")

    for tool in ("c", "cxx", "autoconf", "automake", "libtool", "m4"):
        depends_on(tool, type="build")
    for library in ("boost", "mpi", "ocl-icd", "opencl-headers"):
        depends_on(library)

    force_autoreconf = True

    def configure_args(self) -> List[str]:
        return [
            f"--with-opencl-lib={self.spec['ocl-icd'].prefix.lib}",
            f"--with-opencl-include={self.spec['opencl-headers'].prefix.include}",
            "--enable-static",
        ]
