from spack.package import *
from spack_repo.example.build_systems.local import LocalMakefilePackage


class Libtext(LocalMakefilePackage):
    """Reads a whole stream into memory."""

    version("1.0")
