from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Pkgconf(BuildTool, AutotoolsPackage):
    """Reports the flags that a library's .pc file asks for."""

    homepage = "http://pkgconf.org"
    url = "https://distfiles.ariadne.space/pkgconf/pkgconf-2.3.0.tar.xz"

    executables = ["^pkgconf$"]

    version("2.3.0", sha256="3a9080ac51d03615e7c1910a0a2a8df08424892b5f13b0628a204d3fcce0ea8b")

    provides("pkgconfig")

    depends_on("c", type="build")

    @run_after("install")
    def answer_to_the_old_name(self) -> None:
        symlink("pkgconf", self.prefix.bin.join("pkg-config"))
