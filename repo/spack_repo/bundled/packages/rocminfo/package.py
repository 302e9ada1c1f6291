from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
    same_release,
)


class Rocminfo(ROCmComponent, CMakePackage):
    """Lists the machine's AMD GPUs, for people and for hipcc."""

    homepage = "https://github.com/RadeonOpenCompute/rocminfo"

    executables = ["^rocminfo$"]

    release_versions("rocminfo")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    same_release("hsakmt-roct", "hsa-rocr-dev")

    def cmake_args(self) -> List[str]:
        return [self.define("ROCM_DIR", self.spec["hsa-rocr-dev"].prefix)]
