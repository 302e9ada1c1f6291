from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    bitcode_folder,
    release_versions,
    same_release,
)


class HsaRocrDev(ROCmComponent, CMakePackage):
    """ROCr, the HSA runtime that starts kernels on AMD GPUs."""

    homepage = "https://github.com/RadeonOpenCompute/ROCR-Runtime"

    libraries = ["libhsa-runtime64"]

    release_versions("hsa-rocr-dev")

    variant("shared", default=True, description="Build a shared library, not a static one")
    variant("image", default=True, when="@3.7:", description="Support images and samplers")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("pkgconfig", when="@5.3:")
        depends_on("xxd", when="+image")
    same_release("hsakmt-roct")
    same_release("llvm-amdgpu", first="3.7.0")
    same_release("rocm-device-libs", last="4.2.0")
    same_release("rocm-device-libs", first="4.3.0", when="^llvm-amdgpu~rocm-device-libs")
    depends_on("libelf")

    patch("keep-rpath-3.5.patch", when="@3.5")
    patch("keep-rpath-3.7.patch", when="@3.7:")

    root_cmakelists_dir = "src"

    def cmake_args(self) -> List[str]:
        arguments = [
            self.define("LIBELF_INCLUDE_DIRS", self.spec["libelf"].prefix.include.libelf),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
        ]
        if self.spec.satisfies("@3.7:"):
            holder = "rocm-device-libs" if "rocm-device-libs" in self.spec else "llvm-amdgpu"
            bitcode = bitcode_folder(self.spec, self.spec[holder].prefix)
            arguments.append(self.define("BITCODE_DIR", bitcode))
            arguments.append(self.define_from_variant("IMAGE_SUPPORT", "image"))
        return arguments
