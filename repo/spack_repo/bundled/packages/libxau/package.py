from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Libxau(XorgAutotoolsPackage):
    """Reads the files that authorize X connections."""

    url = XORG + "lib/libXau-1.0.12.tar.gz"

    version("1.0.12", sha256="2402dd938da4d0a332349ab3d3586606175e19cb32cb9fe013c19f1dc922dcee")

    depends_on("xorgproto")
