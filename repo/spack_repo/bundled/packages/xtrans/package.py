from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Xtrans(XorgAutotoolsPackage):
    """The network code that X libraries compile into themselves."""

    url = XORG + "lib/xtrans-1.4.0.tar.gz"

    version("1.4.0", sha256="48ed850ce772fef1b44ca23639b0a57e38884045ed2cbb18ab137ef33ec713f9")
