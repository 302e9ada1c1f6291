from typing import Any

from spack.package import *
from spack_repo.bundled.build_systems.generic import Package
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Gmake(BuildTool, Package, GNUMirrorPackage):
    """GNU Make."""

    homepage = "https://www.gnu.org/software/make/"
    gnu_mirror_path = "make/make-4.4.1.tar.gz"

    executables = ["^make$"]
    version_pattern = r"GNU Make (\S+)"

    version("4.4.1", sha256="dd16fb1d67bfab79a72f5e8390735c49e3e8e70b4945a15ab1f81ddb78658fb3")

    depends_on("c", type="build")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        # There is no make yet, so the project's shell script compiles it.
        options = ["--disable-dependency-tracking", "--disable-nls", "--without-guile"]
        Executable("./configure")(f"--prefix={prefix}", *options)
        Executable("./build.sh")()
        mkdirp(prefix.bin)
        install("make", prefix.bin)

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        jobs = determine_number_of_jobs(parallel=dependent_spec.package.parallel)
        module.make = module.gmake = MakeExecutable(self.prefix.bin.make, jobs=jobs)
