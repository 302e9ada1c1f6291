from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Autoconf(BuildTool, AutotoolsPackage, GNUMirrorPackage):
    """Generates configure scripts."""

    homepage = "https://www.gnu.org/software/autoconf/"
    gnu_mirror_path = "autoconf/autoconf-2.71.tar.gz"

    executables = ["^autoconf$"]
    version_pattern = r"\(GNU Autoconf\) (\S+)"
    commands = ("autoconf", "autoheader", "autom4te", "autoreconf")

    version("2.71", sha256="431075ad0bf529ef13cb41e9042c542381103e80015686222b8a9d4abef42a1c")

    depends_on("m4", type=("build", "run"))
    depends_on("perl", type=("build", "run"))
