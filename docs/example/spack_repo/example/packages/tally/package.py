from typing import List

from spack.package import *
from spack_repo.example.build_systems.local import LocalMakefilePackage


class Tally(LocalMakefilePackage):
    """Prints how many lines and words its input has."""

    version("1.0")

    variant("words", default=True, description="Count words too")

    depends_on("liblines")
    depends_on("libtext")
    depends_on("libwords", when="+words")

    @property
    def build_targets(self) -> List[str]:
        return ["WORDS=yes"] if self.spec.satisfies("+words") else []
