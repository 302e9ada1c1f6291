from spack.package import *
from spack_repo.bundled.build_systems.xorg import XORG, XorgAutotoolsPackage


class Xorgproto(XorgAutotoolsPackage):
    """The headers of the X protocol and its extensions."""

    url = XORG + "proto/xorgproto-2024.1.tar.gz"

    version("2024.1", sha256="4f6b9b4faf91e5df8265b71843a91fc73dc895be6210c84117a996545df296ce")
