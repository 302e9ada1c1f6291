from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_resource,
    release_versions,
    same_release,
)


class HipRocclr(ROCmComponent, CMakePackage):
    """ROCclr, the device layer beneath HIP. From 4.5 on, hip builds a copy of its own."""

    homepage = "https://github.com/ROCm-Developer-Tools/ROCclr"

    release_versions("hip-rocclr")
    release_resource("opencl", "opencl-on-vdi")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    same_release("comgr", "hsa-rocr-dev", "hsakmt-roct")
    depends_on("gl@4.5:")
    depends_on("libelf", when="@3.7:3.8")
    depends_on("numactl", when="@3.7:")

    patch("own-opencl-headers.patch", when="@3.5")

    def cmake_args(self) -> List[str]:
        opencl = self.source("opencl-on-vdi")
        return self.defines(
            {
                "@3.5:": {"USE_COMGR_LIBRARY": "yes", "OPENCL_DIR": opencl},
                "@4.5:": {"AMD_OPENCL_PATH": opencl},
            }
        )

    def install(self, spec: Spec, prefix: Prefix) -> None:
        if spec.satisfies("@4.5:"):
            # These releases have no install target.
            mkdirp(prefix.lib)
            install(join_path(self.build_directory, "*.a"), prefix.lib)
            return

        make("-C", self.build_directory, "install")
        # The files that tell hip about the library name the build tree, which is about to go.
        if spec.satisfies("@3.5"):
            exports, moved_to = prefix.lib.join("amdrocclr_staticTargets.cmake"), prefix.lib
            install(join_path(self.build_directory, "amdrocclr_staticTargets.cmake"), exports)
        else:
            exports, moved_to = prefix.lib.cmake.rocclr.join("ROCclrConfig.cmake"), prefix
        filter_file(self.build_directory, moved_to, exports, string=True)
