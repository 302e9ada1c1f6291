from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Flex(BuildTool, AutotoolsPackage):
    """The lexer generator."""

    homepage = "https://github.com/westes/flex"
    url = "https://github.com/westes/flex/releases/download/v2.6.3/flex-2.6.3.tar.gz"

    executables = ["^flex$"]

    version("2.6.3", sha256="68b2742233e747c462f781462a2a1e299dc6207401dac8f0bbb316f48565c2aa")

    depends_on("c", type="build")
    depends_on("bison", type="build")
    depends_on("m4", type=("build", "run"))

    def configure_args(self) -> List[str]:
        return ["--disable-nls"]
