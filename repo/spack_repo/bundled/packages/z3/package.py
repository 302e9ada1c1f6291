from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage


class Z3(CMakePackage):
    """The Z3 theorem prover, which Clang's static analyzer can use."""

    homepage = "https://github.com/Z3Prover/z3"
    url = "https://github.com/Z3Prover/z3/archive/z3-4.11.2.tar.gz"

    version("4.11.2", sha256="e3a82431b95412408a9c994466fad7252135c8ed3f719c986cd75c8c5f234c7e")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.4:")
        depends_on("python")

    def cmake_args(self) -> List[str]:
        return [self.define(f"Z3_INCLUDE_GIT_{part}", False) for part in ("DESCRIBE", "HASH")]
