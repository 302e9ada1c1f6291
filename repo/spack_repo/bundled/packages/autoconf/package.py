from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Autoconf(BuildTool, AutotoolsPackage, GNUMirrorPackage):
    """Generates configure scripts."""

    homepage = "https://www.gnu.org/software/autoconf/"
    gnu_mirror_path = "autoconf/autoconf-2.72.tar.gz"

    executables = ["^autoconf$"]
    version_pattern = r"\(GNU Autoconf\) (\S+)"
    commands = ("autoconf", "autoheader", "autom4te", "autoreconf")

    version("2.72", sha256="afb181a76e1ee72832f6581c0eddf8df032b83e2e0239ef79ebedc4467d92d6e")

    depends_on("m4", type=("build", "run"))
    depends_on("perl", type=("build", "run"))
