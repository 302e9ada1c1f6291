"""The parts of ROCm itself, which only work with other parts of the same release."""

import glob
import os
import re
from typing import Any, List, Optional, Sequence, Tuple

from spack.package import PackageBase, Prefix, Spec, depends_on, resource, version, which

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
    return str(device_libs.amdgcn.bitcode if component.satisfies("@3.9:") else device_libs.lib)


def _release_in_library_name(path: str) -> Optional[str]:
    """AMD's packages end a library's name in the release: `.so.1.0.50300` is 5.3.0."""
    found = re.search(r"\.so\.\d+\.\d+\.([3-9])(\d\d)(\d\d)$", os.path.realpath(path))
    return ".".join(str(int(part)) for part in found.groups()) if found else None


def _release_of_tree(path: str) -> Optional[str]:
    """AMD's installer makes /opt/rocm-X.Y.Z."""
    found = re.search(r"/rocm-(\d+\.\d+\.\d+)/", os.path.realpath(path))
    return found.group(1) if found else None


def _release_in_debian(path: str) -> Optional[str]:
    """Debian's libraries have other numbers in their names, but its packages have ROCm's."""
    query = which("dpkg-query")
    if not query or not path.startswith("/usr/"):
        return None
    quietly: Any = {"output": str, "error": os.devnull, "fail_on_error": False}
    owner = query("--search", os.path.realpath(path), **quietly).partition(": ")[0]
    report = owner and query("--show", "--showformat=${source:Upstream-Version}", owner, **quietly)
    found = re.match(r"\d+\.\d+\.\d+", report)
    return found.group() if found else None


class ROCmComponent(PackageBase):
    """A part of ROCm. `spkg external find` knows it by `libraries` or `executables`."""

    tags: Sequence[str] = ["rocm"]

    #: For a part without a library or program, which is looked for beside another part's:
    #: a pattern within the prefix that shows it is there.
    telltale: Optional[str] = None

    @classmethod
    def filter_detected_exes(cls, prefix: str, files: List[str]) -> List[str]:
        """Of the files found in a folder, those that belong to an installation of this part."""
        if cls.telltale is None:
            return files
        return [path for path in files if cls._telltales(path)]

    @classmethod
    def _telltales(cls, path: str) -> List[str]:
        prefix = os.path.dirname(os.path.dirname(path))
        return glob.glob(os.path.join(glob.escape(prefix), cls.telltale or ""))

    @classmethod
    def determine_version(cls, path: str) -> Optional[str]:
        """The release that a file found on the machine comes from."""
        own = cls._telltales(path)[0] if cls.telltale else path
        return _release_in_library_name(own) or _release_of_tree(own) or _release_in_debian(own)
