from typing import Any

from spack.package import *
from spack_repo.bundled.build_systems.generic import Package
from spack_repo.bundled.build_systems.tool import BuildTool


class Ninja(BuildTool, Package):
    """The Ninja build tool."""

    homepage = "https://ninja-build.org"
    url = "https://github.com/ninja-build/ninja/archive/v1.13.2.tar.gz"

    executables = ["^ninja$"]

    version("1.13.2", sha256="974d6b2f4eeefa25625d34da3cb36bdcebe7fbce40f4c16ac0835fd1c0cbae17")
    version("1.12.1", sha256="821bdff48a3f683bc4bb3b6f0b5fe7b2d647cf65d52aeb63328c91a6c6df285a")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("python", type="build")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        spec["python"].command("configure.py", "--bootstrap")
        mkdirp(prefix.bin)
        install("ninja", prefix.bin)

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        module.ninja = MakeExecutable(
            self.prefix.bin.ninja,
            jobs=determine_number_of_jobs(parallel=dependent_spec.package.parallel),
            supports_jobserver=self.spec.satisfies("@1.13:"),
        )
