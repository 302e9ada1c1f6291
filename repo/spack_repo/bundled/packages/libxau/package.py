from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Libxau(XorgAutotoolsPackage):
    """Reads the files that authorize X connections."""

    url = XORG + "lib/libXau-1.0.11.tar.gz"

    version("1.0.11", sha256="3a321aaceb803577a4776a5efe78836eb095a9e44bbc7a465d29463e1a14f189")

    depends_on("xorgproto")
