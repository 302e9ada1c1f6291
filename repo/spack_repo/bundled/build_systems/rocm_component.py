"""The parts of ROCm itself, which only work with other parts of the same release."""

import os
import re
from typing import List, Optional, Sequence, Tuple

from spack.package import PackageBase, Prefix, Spec, depends_on, resource, version

from .rocm_releases import RELEASES, archive_url


def _numbers(release: str) -> Tuple[int, ...]:
    return tuple(map(int, release.split(".")))


def releases(first: str = "0", last: str = "999") -> List[str]:
    """The releases from `first` to `last`, newest first."""
    return [one for one in RELEASES if _numbers(first) <= _numbers(one) <= _numbers(last)]


def release_versions(archive: str, deprecated_up_to: str = "0") -> None:
    """Directive: one version for each release, with its sources in `archive`."""
    for release in releases():
        version(
            release,
            url=archive_url(archive, release),
            sha256=RELEASES[release][archive],
            deprecated=release in releases(last=deprecated_up_to),
        )


def same_release(*packages: str, when: str = "", first: str = "0", last: str = "999") -> None:
    """Directive: in each release from `first` to `last`, depend on `packages` of that release."""
    for release in releases(first, last):
        for package in packages:
            depends_on(f"{package}@{release}", when=f"@{release} {when}".strip())


def release_resource(archive: str, folder: str, when: str = "", first: str = "0") -> None:
    """Directive: unpack this release's `archive` as `folder` among the sources."""
    for release in releases(first):
        resource(
            name=folder,
            placement=folder,
            url=archive_url(archive, release),
            sha256=RELEASES[release][archive],
            when=f"@{release} {when}".strip(),
        )


def bitcode_folder(component: Spec, device_libs: Prefix) -> str:
    """Where the device libraries of a component's release are, within the prefix that has them."""
    if os.path.basename(device_libs) == "llvm":
        # AMD's installer puts them beside the compiler's prefix.
        device_libs = Prefix(os.path.dirname(device_libs))
    return str(device_libs.amdgcn.bitcode if component.satisfies("@3.9:") else device_libs.lib)


class ROCmComponent(PackageBase):
    """A part of ROCm."""

    tags: Sequence[str] = ["rocm"]

    @classmethod
    def determine_version(cls, path: str) -> Optional[str]:
        """The release that a library or program found on the machine comes from."""
        real = os.path.realpath(path)
        # AMD ends a library's name in the release, so that `.so.1.0.50300` is 5.3.0,
        # and installs into /opt/rocm-X.Y.Z.
        for pattern in (r"\.so\.\d+\.\d+\.([3-9])(\d\d)(\d\d)$", r"/rocm-(\d+)\.(\d+)\.(\d+)/"):
            found = re.search(pattern, real)
            if found:
                return ".".join(str(int(number)) for number in found.groups())
        return None
