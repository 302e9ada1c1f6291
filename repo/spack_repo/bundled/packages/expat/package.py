from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage


class Expat(AutotoolsPackage):
    """A streaming XML parser."""

    homepage = "https://libexpat.github.io"
    url = "https://github.com/libexpat/libexpat/releases/download/R_2_8_1/expat-2.8.1.tar.bz2"

    version("2.8.1", sha256="f5833dd2e1cd7739ec9182804a1a29c4f0cc7c2f26b633d3a2188b7766a88ecb")

    depends_on("c", type="build")
    depends_on("cxx", type="build")

    def configure_args(self) -> List[str]:
        return ["--without-docbook", "--without-examples", "--without-tests"]
