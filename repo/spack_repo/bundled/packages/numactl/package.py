from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage


class Numactl(AutotoolsPackage):
    """libnuma and its tools, which place memory on NUMA nodes."""

    homepage = "https://github.com/numactl/numactl"
    url = "https://github.com/numactl/numactl/archive/v2.0.16.tar.gz"

    version("2.0.16", sha256="a35c3bdb3efab5c65927e0de5703227760b1101f5e27ab741d8f32b3d5f0a44c")

    for tool in ("c", "autoconf", "automake", "libtool", "m4"):
        depends_on(tool, type="build")
