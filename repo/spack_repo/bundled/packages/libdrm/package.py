from typing import Any, List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage


class Libdrm(AutotoolsPackage):
    """The user-space interface to the kernel's GPU drivers, here for amdgpu alone."""

    homepage = "https://dri.freedesktop.org/libdrm/"
    url = "https://dri.freedesktop.org/libdrm/libdrm-2.4.100.tar.gz"

    version("2.4.100", sha256="6a5337c054c0c47bc16607a21efa2b622e08030be4101ef4a241c5eb05b6619b")

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")

    def flag_handler(self, name: str, flags: List[str]) -> Any:
        # Its headers define variables, which GCC 10 stopped merging.
        return (["-fcommon", *flags] if name == "cflags" else flags), None, None

    def configure_args(self) -> List[str]:
        left_out = ("intel", "nouveau", "radeon", "vmwgfx", "cairo-tests", "manpages", "valgrind")
        return ["--enable-amdgpu", *(f"--disable-{part}" for part in left_out)]
