from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Libxcb(XorgAutotoolsPackage):
    """The C binding of the X protocol."""

    url = XORG + "lib/libxcb-1.17.0.tar.xz"

    version("1.17.0", sha256="599ebf9996710fea71622e6e184f3a8ad5b43d0e5fa8c4e407123c88a59a6d55")

    depends_on("python", type="build")
    depends_on("xcb-proto@1.17:", type="build")
    depends_on("libxau")
