from typing import Any, List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage


class Libelf(AutotoolsPackage):
    """Reads and writes ELF files."""

    homepage = "https://directory.fsf.org/wiki/Libelf"
    urls = [
        "https://fossies.org/linux/misc/old/libelf-0.8.13.tar.gz",
        "https://ftp.osuosl.org/pub/blfs/conglomeration/libelf/libelf-0.8.13.tar.gz",
    ]

    version("0.8.13", sha256="591a9b4ec81c1f2042a97aa60564e0cb79d041c52faa7416acb38bc95bd2c76d")

    depends_on("c", type="build")

    provides("elf@0")

    # Its install rules race.
    parallel = False

    def flag_handler(self, name: str, flags: List[str]) -> Any:
        # The tests in its configure script are not valid in later C.
        return (["-std=gnu89", *flags] if name == "cflags" else flags), None, None

    def configure_args(self) -> List[str]:
        return ["--enable-shared", "--disable-debug", "--disable-nls"]
