from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage


class Clfft(CMakePackage):
    """Fast Fourier transforms in OpenCL."""

    homepage = "https://github.com/clMathLibraries/clFFT"
    url = "https://github.com/clMathLibraries/clFFT/archive/v2.12.2.tar.gz"

    version("2.12.2", sha256="e7348c146ad48c6a3e6997b7702202ad3ee3b5df99edf7ef00bbacc21e897b12")

    variant("client", default=True, description="Build clFFT-client, which times transforms")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("boost@1.33:", when="+client")
    depends_on("opencl@1.2:")

    patch("no-address-of-temporary.patch")

    root_cmakelists_dir = "src"

    def cmake_args(self) -> List[str]:
        return [
            self.define_from_variant("BUILD_CLIENT", "client"),
            self.define("BUILD_EXAMPLES", False),
            # Its own search would prefer a CUDA in /usr/local to the chosen provider.
            self.define("OPENCL_ROOT", self.spec["opencl"].prefix),
        ]
