from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class M4(BuildTool, AutotoolsPackage, GNUMirrorPackage):
    """The GNU macro processor."""

    homepage = "https://www.gnu.org/software/m4/"
    gnu_mirror_path = "m4/m4-1.4.20.tar.gz"

    executables = ["^m4$"]
    version_pattern = r"GNU M4\)? (\S+)"
    commands = ("m4",)

    version("1.4.20", sha256="6ac4fc31ce440debe63987c2ebbf9d7b6634e67a7c3279257dc7361de8bdb3ef")

    depends_on("c", type="build")
