"""Sources published by the GNU project."""

from typing import List, Optional

from spack.package import PackageBase


class GNUMirrorPackage(PackageBase):
    """Downloads `gnu_mirror_path` from the nearest GNU mirror, or else from the main site."""

    gnu_mirror_path: Optional[str] = None
    base_mirrors = ["https://ftpmirror.gnu.org/", "https://ftp.gnu.org/gnu/"]

    @property
    def urls(self) -> List[str]:
        """One address of the archive on each mirror."""
        if not self.gnu_mirror_path:
            raise AttributeError(f"the recipe of {self.name} must set `gnu_mirror_path`")
        return [mirror + self.gnu_mirror_path.lstrip("/") for mirror in self.base_mirrors]
