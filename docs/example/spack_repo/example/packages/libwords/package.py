from spack.package import *
from spack_repo.example.build_systems.local import LocalMakefilePackage


class Libwords(LocalMakefilePackage):
    """Counts the words of a text."""

    version("1.0")

    depends_on("libtext@1")
