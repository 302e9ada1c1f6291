from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage


class OclIcd(AutotoolsPackage):
    """libOpenCL, which passes each call to one of the machine's OpenCL drivers."""

    homepage = "https://github.com/OCL-dev/ocl-icd"
    url = "https://github.com/OCL-dev/ocl-icd/archive/v2.3.2.tar.gz"

    version("2.3.2", sha256="ec47d7dcd961ea06695b067e8b7edb82e420ddce03e0081a908c62fd0b8535c5")

    for tool in ("c", "autoconf", "automake", "libtool", "m4", "ruby"):
        depends_on(tool, type="build")
    depends_on("opencl-headers@3.0:")

    provides("opencl@:3.0")

    @property
    def libs(self) -> LibraryList:
        return find_libraries("libOpenCL", self.prefix, recursive=True)
