from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Bison(BuildTool, AutotoolsPackage, GNUMirrorPackage):
    """The GNU parser generator."""

    homepage = "https://www.gnu.org/software/bison/"
    gnu_mirror_path = "bison/bison-3.8.2.tar.gz"

    executables = ["^bison$"]
    version_pattern = r"\(GNU Bison\) (\S+)"

    version("3.8.2", sha256="06c9e13bdf7eb24d4ceb6b59205a4f67c2c7e7213119644430fe82fbd14a0abb")

    depends_on("c", type="build")
    depends_on("m4", type=("build", "run"))

    provides("yacc")
