from typing import List, Optional

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.tool import reported_version


class Openmpi(AutotoolsPackage):
    """Open MPI for C and C++, with its own hwloc, libevent and PMIx."""

    homepage = "https://www.open-mpi.org"
    url = "https://download.open-mpi.org/release/open-mpi/v4.1/openmpi-4.1.8.tar.bz2"

    executables = ["^ompi_info$"]

    version("4.1.8", sha256="466f68e3132a1dc02710cc2011fafced8336d98359fa2dae4dddcfd5719f12a9")

    for tool in ("c", "cxx", "perl"):
        depends_on(tool, type="build")
    depends_on("zlib")

    provides("mpi@:3.1")

    @classmethod
    def determine_version(cls, exe: str) -> Optional[str]:
        return reported_version(exe, "--version", r"Open MPI v(\S+)")

    def configure_args(self) -> List[str]:
        own = (f"--with-{library}=internal" for library in ("hwloc", "libevent", "pmix"))
        return ["--disable-mpi-fortran", f"--with-zlib={self.spec['zlib'].prefix}", *own]

    def setup_dependent_build_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        env.set("MPICC", self.prefix.bin.mpicc)
        env.set("MPICXX", self.prefix.bin.mpicxx)

    @run_after("install")
    def name_the_real_compilers(self) -> None:
        """mpicc would otherwise call the compiler wrappers, which work only during a build."""
        c, cxx = self.spec["c"].package.cc, self.spec["cxx"].package.cxx
        for name, compiler in {"mpicc": c, "mpic++": cxx}.items():
            settings = self.prefix.share.openmpi.join(f"{name}-wrapper-data.txt")
            filter_file("^compiler=.*", f"compiler={compiler}", settings)
