from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class XcbProto(XorgAutotoolsPackage):
    """The X protocol in XML, from which libxcb is generated."""

    url = XORG + "proto/xcb-proto-1.17.0.tar.xz"

    version("1.17.0", sha256="2c1bacd2110f4799f74de6ebb714b94cf6f80fb112316b1219480fd22562148c")

    depends_on("python", type="build")
