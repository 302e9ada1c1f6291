from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Xtrans(XorgAutotoolsPackage):
    """The network code that X libraries compile into themselves."""

    url = XORG + "lib/xtrans-1.6.0.tar.gz"

    version("1.6.0", sha256="936b74c60b19c317c3f3cb1b114575032528dbdaf428740483200ea874c2ca0a")
