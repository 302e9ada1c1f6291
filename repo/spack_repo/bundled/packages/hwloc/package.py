from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage


class Hwloc(AutotoolsPackage):
    """Describes a machine's processors, caches and memory."""

    homepage = "https://www.open-mpi.org/projects/hwloc/"
    url = "https://download.open-mpi.org/release/hwloc/v2.9/hwloc-2.9.3.tar.gz"

    version("2.9.3", sha256="5985db3a30bbe51234c2cd26ebe4ae9b4c3352ab788b1a464c40c0483bf4de59")

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")

    def configure_args(self) -> List[str]:
        # Each of these would link whatever the machine happens to have.
        return ["--disable-cairo", "--disable-io", "--disable-libudev", "--disable-libxml2"]
