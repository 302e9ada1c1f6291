from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
    same_release,
)


class RocprofilerDev(ROCmComponent, CMakePackage):
    """A library and tools that read the performance counters of AMD GPUs."""

    homepage = "https://github.com/ROCm-Developer-Tools/rocprofiler"

    libraries = ["librocprofiler64"]

    release_versions("rocprofiler-dev", deprecated_up_to="5.0.2")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    same_release("hsa-rocr-dev", "hsakmt-roct", "rocminfo", "roctracer-dev-api")
    depends_on("numactl", when="@4.3.1")

    patch("include-what-is-used.patch")
    patch("aqlprofile-is-optional.patch", when="@5.3.0")

    def patch(self) -> None:
        # The tests expect the headers of the runtime and of the driver interface in one folder.
        runtime = "${HSA_RUNTIME_LIB_PATH}/../include"
        both = runtime + " ${HSA_KMT_LIB_PATH}/../include"
        filter_file(runtime, both, "test/CMakeLists.txt", string=True)

    def cmake_args(self) -> List[str]:
        headers = self.spec["roctracer-dev-api"].package.extension_headers
        return [
            self.define("PROF_API_HEADER_PATH", headers),
            self.define("ROCM_ROOT_DIR", self.spec["hsakmt-roct"].prefix.include),
        ]
