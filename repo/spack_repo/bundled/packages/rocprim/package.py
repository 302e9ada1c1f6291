from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm import AMDGPU_TARGETS
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
    same_release,
)


class Rocprim(ROCmComponent, CMakePackage):
    """Parallel primitives for AMD GPUs, such as scans, sorts and reductions, in headers."""

    homepage = "https://github.com/ROCmSoftwarePlatform/rocPRIM"

    release_versions("rocprim")

    variant(
        "amdgpu_target",
        values=auto_or_any_combination_of(*AMDGPU_TARGETS),
        description="The GPU architectures to generate code for",
    )

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.5.1:")
        depends_on("cmake@3.10.2:", when="@4.2:")
        # Without it, the project downloads its newest version.
        same_release("rocm-cmake")
    same_release("comgr", "hip", "hsa-rocr-dev")
    same_release("rocm-device-libs", last="4.2.0")
    same_release("hip-rocclr", first="4.1.0", last="4.2.0")
    same_release("llvm-amdgpu", first="4.3.0")
    depends_on("numactl", when="@3.7:")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("CXX", self.spec["hip"].package.hipcc)

    def cmake_args(self) -> List[str]:
        arguments = self.defines(
            {
                "@3.5:": {
                    "ONLY_INSTALL": True,
                    "BUILD_BENCHMARK": False,
                    "BUILD_EXAMPLE": False,
                    "BUILD_TEST": False,
                },
                "@:5.1": {"CMAKE_MODULE_PATH": self.spec["hip"].package.cmake_modules},
                "@5.2:": {"BUILD_FILE_REORG_BACKWARD_COMPATIBILITY": True},
                # These take hipcc for a compiler of its own kind, which they then mishandle.
                "%cmake@3.21.0:3.21.2": {"__skip_rocmclang": True},
            }
        )
        if not self.spec.satisfies("amdgpu_target=auto"):
            arguments.append(self.define_from_variant("AMDGPU_TARGETS", "amdgpu_target"))
        return arguments
