from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
)


class RocmCmake(ROCmComponent, CMakePackage):
    """The CMake modules that ROCm's projects share."""

    homepage = "https://github.com/RadeonOpenCompute/rocm-cmake"

    release_versions("rocm-cmake")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.6:", type="build")

    def cmake_args(self) -> List[str]:
        return [self.define("ROCM_DISABLE_LDCONFIG", True)]
