from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Libtool(BuildTool, AutotoolsPackage, GNUMirrorPackage):
    """Builds shared libraries for Automake projects."""

    homepage = "https://www.gnu.org/software/libtool/"
    gnu_mirror_path = "libtool/libtool-2.4.7.tar.gz"

    # Debian ships the libtool program apart; projects need only libtoolize.
    executables = ["^libtoolize$"]
    version_pattern = r"\(GNU libtool\) (\S+)"
    commands = ("libtool", "libtoolize")

    version("2.4.7", sha256="04e96c2404ea70c590c546eba4202a4e12722c640016c12b9b2f1ce3d481e9a8")

    depends_on("c", type="build")
    depends_on("m4", type=("build", "run"))
