from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Libx11(XorgAutotoolsPackage):
    """Xlib, the classic client library of X."""

    url = XORG + "lib/libX11-1.8.12.tar.gz"

    version("1.8.12", sha256="220fbcf54b6e4d8dc40076ff4ab87954358019982490b33c7802190b62d89ce1")

    depends_on("xtrans", type="build")
    depends_on("libxcb")
    depends_on("xorgproto")
