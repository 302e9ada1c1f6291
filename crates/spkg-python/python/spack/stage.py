"""Where a package is built. spkg has fetched and unpacked everything before a recipe runs."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from typing import Any

from spack.error import FetchError

_MARK = ".spkg-lock"


class Stage:
    """The folders of one source. Index 0 is the package's own; its resources follow."""

    def __init__(
        self,
        path: str,
        source_path: str,
        archive_file: str | None = None,
        name: str = "",
        resources: Iterable[dict[str, Any]] = (),
    ) -> None:
        self.path = path
        self.source_path = source_path
        self.archive_file = archive_file
        self.name = name or os.path.basename(path)
        self.resources = [Stage(**resource) for resource in resources]

    def __iter__(self) -> Iterator[Stage]:
        return iter([self, *self.resources])

    def __len__(self) -> int:
        return 1 + len(self.resources)

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    @property
    def expanded(self) -> bool:
        return os.path.exists(self.source_path)

    def fetch(self) -> None:
        """Confirms that the sources are there: a recipe cannot ask for others."""
        if not self.expanded:
            raise FetchError(f"no sources are staged in {self.path}")

    expand_archive = fetch

    def destroy(self) -> None:
        """Removes all but the file that marks and locks the stage, which spkg removes itself."""
        if not os.path.exists(os.path.join(self.path, _MARK)):
            shutil.rmtree(self.path, ignore_errors=True)
            return
        for entry in list(os.scandir(self.path)):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, ignore_errors=True)
            elif entry.name != _MARK:
                with contextlib.suppress(OSError):
                    os.unlink(entry.path)
