from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Libxext(XorgAutotoolsPackage):
    """Xlib's part of the common X extensions."""

    url = XORG + "lib/libXext-1.3.6.tar.gz"

    version("1.3.6", sha256="1a0ac5cd792a55d5d465ced8dbf403ed016c8e6d14380c0ea3646c4415496e3d")

    depends_on("libx11")
    depends_on("xorgproto")
