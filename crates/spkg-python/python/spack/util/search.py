"""Finds files by shell patterns."""

from __future__ import annotations

import fnmatch
import functools
import glob
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator

from spack.util.files import Path
from spack.util.lang import as_list


def _listings(
    roots: Iterable[Path], max_depth: int | None, follow_links: bool, leave_out: str = ""
) -> Iterator[tuple[str, list[str]]]:
    """Each folder with the names in it, shallowest first. None is entered twice."""
    queue = deque((os.path.abspath(root), 0) for root in roots)
    entered = set()
    while queue:
        folder, depth = queue.popleft()
        if folder == leave_out:
            continue
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in entered:
                continue
            entered.add((status.st_dev, status.st_ino))
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            continue
        yield folder, [entry.name for entry in entries]
        if max_depth is None or depth < max_depth:
            queue.extend((e.path, depth + 1) for e in entries if _is_folder(e, follow_links))


def _is_folder(entry: os.DirEntry[str], follow_links: bool) -> bool:
    return follow_links and os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


@functools.cache
def _matcher(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)")


def find(
    root: Path | Iterable[Path],
    files: str | Iterable[str],
    recursive: bool = True,
    max_depth: int | None = None,
) -> list[str]:
    """Absolute paths that match, grouped by pattern and sorted. A pattern may hold slashes."""
    if max_depth and not recursive:
        raise ValueError("`max_depth` needs a recursive search")
    found: dict[str, list[str]] = {pattern: [] for pattern in as_list(files)}
    plain = [pattern for pattern in found if "/" not in pattern]
    nested = [pattern for pattern in found if "/" in pattern]
    for folder, names in _listings(as_list(root), max_depth if recursive else 0, True):
        for name in filter(_matcher(*plain).match, names):
            first = next(pattern for pattern in plain if fnmatch.fnmatchcase(name, pattern))
            found[first].append(os.path.join(folder, name))
        for pattern in nested:
            found[pattern] += glob.glob(os.path.join(glob.escape(folder), pattern))
    return list(dict.fromkeys(path for paths in found.values() for path in sorted(paths)))


def all_names(root: Path, leave_out: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder that `find` would search, with the names in it. `leave_out` names one in `root`
    that is not entered."""
    return _listings([root], None, True, os.path.join(os.path.abspath(root), leave_out))


def find_first(root: Path, files: str | Iterable[str], bfs_depth: int = 2) -> str | None:
    """The shallowest path that matches one of the patterns. Links to folders are not followed."""
    matches = _matcher(*as_list(files)).match
    for folder, names in _listings([root], None, follow_links=False):
        for name in filter(matches, names):
            return os.path.join(folder, name)
    return None
