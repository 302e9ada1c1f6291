from spack.package import *
from spack_repo.bundled.build_systems.generic import Package


class Zlib(Package):
    """The DEFLATE compression library."""

    homepage = "https://zlib.net"
    url = "https://zlib.net/fossils/zlib-1.3.1.tar.gz"

    version("1.3.1", sha256="9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23")

    depends_on("c", type="build")
    depends_on("gmake", type="build")

    provides("zlib-api")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        Executable("./configure")(f"--prefix={prefix}", extra_env={"CFLAGS": "-O2 -fPIC"})
        make()
        make("install")
