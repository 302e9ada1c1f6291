from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Libxext(XorgAutotoolsPackage):
    """Xlib's part of the common X extensions."""

    url = XORG + "lib/libXext-1.3.4.tar.gz"

    version("1.3.4", sha256="8ef0789f282826661ff40a8eef22430378516ac580167da35cc948be9041aac1")

    depends_on("libx11")
    depends_on("xorgproto")
