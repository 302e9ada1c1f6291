from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.gnu import GNUMirrorPackage


class Ncurses(AutotoolsPackage, GNUMirrorPackage):
    """The terminal libraries, of which LLVM uses libtinfo."""

    homepage = "https://invisible-island.net/ncurses/"
    gnu_mirror_path = "ncurses/ncurses-6.5.tar.gz"

    version("6.5", sha256="136d91bc269a9a5785e5f9e980bc76ab57428f604ce3e5a5a90cebc767971cc6")
    version("6.4", sha256="6931283d9ac87c5073f30b6290c4c75f21632bb4fc3603ac8100812bed248159")

    depends_on("c", type="build")

    def configure_args(self) -> List[str]:
        left_out = ("ada", "cxx", "cxx-binding", "debug", "manpages", "tests")
        # Versioned symbols let the system's programs run with this library on their path.
        return [
            *("--with-shared", "--with-termlib", "--with-versioned-syms"),
            *("--disable-widec", "--enable-overwrite"),
            *(f"--without-{part}" for part in left_out),
        ]
