from spack.package import *
from spack_repo.bundled.build_systems.machine import MachinePackage


class Musl(MachinePackage):
    """The musl C library, as found through the compiler."""

    homepage = "https://musl.libc.org"
    tags = ["runtime"]

    provides("libc")
    provides("iconv")

    # The compiler finds them itself; naming the folders would put /usr ahead of dependencies.
    libs = property(lambda self: LibraryList([]))
    headers = property(lambda self: HeaderList([]))
