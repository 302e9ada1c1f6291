from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Automake(BuildTool, AutotoolsPackage, GNUMirrorPackage):
    """Generates makefiles for configure scripts to fill in."""

    homepage = "https://www.gnu.org/software/automake/"
    gnu_mirror_path = "automake/automake-1.16.5.tar.gz"

    executables = ["^automake$"]
    version_pattern = r"\(GNU automake\) (\S+)"
    commands = ("aclocal", "automake")

    version("1.16.5", sha256="07bd24ad08a64bc17250ce09ec56e921d6343903943e99ccf63bbf0705e34605")

    depends_on("c", type="build")
    depends_on("autoconf", type=("build", "run"))
    depends_on("perl", type=("build", "run"))
