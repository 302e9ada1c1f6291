from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
    same_release,
)


class RocmDeviceLibs(ROCmComponent, CMakePackage):
    """The mathematics and runtime libraries that are linked into GPU code, as LLVM bitcode."""

    homepage = "https://github.com/RadeonOpenCompute/ROCm-Device-Libs"

    release_versions("rocm-device-libs")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.13.4:", when="@3.9:")
        same_release("rocm-cmake")
    same_release("llvm-amdgpu")
    depends_on("llvm-amdgpu~rocm-device-libs", when="@4.3:")
    # Its tool prepare-builtins links what LLVM links.
    depends_on("ncurses", when="@3.9:")
    depends_on("zlib", when="@3.9:")

    def cmake_args(self) -> List[str]:
        llvm = self.spec["llvm-amdgpu"].prefix
        return [self.define("LLVM_DIR", llvm), self.define("CMAKE_C_COMPILER", llvm.bin.clang)]
