"""What the example's recipes share."""

import os
from typing import List

from spack.package import Prefix, Spec, depends_on, install_tree
from spack_repo.bundled.build_systems.makefile import MakefilePackage


class LocalMakefilePackage(MakefilePackage):
    """A C project whose sources lie beside its recipe, in `src`, and so are not downloaded."""

    has_code = False

    depends_on("c", type="build")

    def edit(self, spec: Spec, prefix: Prefix) -> None:
        """Build in a copy, unless a developer has one already."""
        if not spec.is_develop:
            install_tree(os.path.join(self.package_dir, "src"), self.stage.source_path)

    @property
    def install_targets(self) -> List[str]:
        """The makefiles take the prefix as a variable."""
        return ["install", f"PREFIX={self.prefix}"]
