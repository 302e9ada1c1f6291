"""The recipe repositories in use, and the files that were loaded from them."""

from __future__ import annotations

import keyword
import os
from collections.abc import Iterator
from typing import Any, Callable

from spkg_runtime import inputs

CURRENT_ROOT = "spack_repo"
LEGACY_ROOT = "spack.pkg"


class Repository:
    """A configured repository, as repository.rs describes it."""

    def __init__(
        self, namespace: str, root: str, packages: str, api: list[int], era: list[int]
    ) -> None:
        self.namespace = namespace
        self.root = root
        self.packages_path = packages
        self.package_api = tuple(api)
        self.era = tuple(era)
        self.is_legacy = self.package_api < (2, 0)
        self.module = f"{LEGACY_ROOT if self.is_legacy else CURRENT_ROOT}.{namespace}"

    def folder_name(self, package: str) -> str:
        if self.is_legacy:
            return package
        folder = package.replace("-", "_")
        return "_" + folder if folder[:1].isdigit() or keyword.iskeyword(folder) else folder

    def filename_for_package_name(self, package: str) -> str:
        return os.path.join(self.packages_path, self.folder_name(package), "package.py")

    def exists(self, package: str) -> bool:
        return is_file(self.filename_for_package_name(package))

    def module_name(self, package: str) -> str:
        if self.is_legacy:
            return f"{self.module}.{package}"
        subdirectory = os.path.basename(self.packages_path)
        return f"{self.module}.{subdirectory}.{self.folder_name(package)}.package"


class _Configured(list[Repository]):
    #: A script's session gets them on first use, since that may take a clone and an index.
    fetch: Callable[[], list[dict[str, Any]]] | None = None

    def __iter__(self) -> Iterator[Repository]:
        if self.fetch:
            self.extend([Repository(**entry) for entry in self.fetch()])
            self.fetch = None
        return super().__iter__()


#: The configured repositories, in order of precedence.
configured = _Configured()
#: Repositories that can be imported from though they are not configured: the bundled one.
libraries: list[Repository] = []
#: Each file that was loaded from a repository, and that repository.
loaded_files: dict[str, Repository] = {}


def is_file(path: str) -> bool:
    """Whether `path` is a file. If not, its absence is something that the importing code relied on."""
    if os.path.isfile(path):
        return True
    inputs.note(("file", path))
    return False
