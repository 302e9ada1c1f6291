"""Copies files and trees. To install is to copy and then give the usual permissions."""

from __future__ import annotations

import errno
import glob
import os
import shutil
from collections.abc import Callable, Iterator
from typing import Optional

from spack import tty
from spack.error import SpackError
from spack.util.files import Path, mkdirp, path_contains_subdirectory

#: Says, from a path relative to the tree's root, whether to leave it out.
Ignore = Optional[Callable[[str], bool]]


def _matches(pattern: Path) -> list[str]:
    text = os.fspath(pattern)
    found = sorted(glob.glob(text)) or [text] * os.path.exists(text)
    if not found:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), text)
    return found


def _publish(source: str, copied: str) -> None:
    """Makes a copy readable by all, and executable for those who could run its source."""
    executable = 0o111 if os.path.isdir(copied) else os.stat(source).st_mode & 0o111
    os.chmod(copied, 0o644 | executable)


def _copy_files(src: Path, dest: Path) -> list[tuple[str, str]]:
    sources = _matches(src)
    if len(sources) > 1 and not os.path.isdir(dest):
        raise ValueError(f"{src} matches several files, but {dest} is not a folder")
    return [(source, shutil.copy(source, os.fspath(dest))) for source in sources]


def copy(src: Path, dest: Path) -> None:
    """Copies the files that a pattern matches, to a new name or into a folder."""
    tty.debug(f"Copying {src} to {dest}")
    _copy_files(src, dest)


def install(src: Path, dest: Path) -> None:
    """Like `copy`, with the permissions of installed files."""
    tty.debug(f"Installing {src} to {dest}")
    for source, copied in _copy_files(src, dest):
        _publish(source, copied)


def _walk(root: str, ignore: Ignore, follow_links: bool, relative: str = "") -> Iterator[str]:
    """The relative path of everything in a tree, each folder before its content."""
    if ignore and ignore(relative):
        return
    yield relative
    path = os.path.join(root, relative)
    if os.path.isdir(path) and (follow_links or not os.path.islink(path)):
        for name in sorted(os.listdir(path)):
            yield from _walk(root, ignore, follow_links, os.path.join(relative, name))


def _copy_trees(src: Path, dest: Path, symlinks: bool, ignore: Ignore, publish: bool) -> None:
    new_root = os.path.join(os.path.abspath(dest), "")
    for match in _matches(src):
        root = os.path.join(os.path.abspath(match), "")
        if path_contains_subdirectory(new_root, root):
            raise ValueError(f"cannot copy {root} into {new_root}, which lies inside it")
        if not os.path.isdir(root):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), match)
        for relative in _walk(root, ignore, follow_links=not symlinks):
            source, copied = root + relative, new_root + relative
            if symlinks and os.path.islink(source):
                _copy_link(source, copied, root, new_root, ignore)
                continue
            if os.path.isdir(source):
                mkdirp(copied)
            else:
                shutil.copy2(source, copied)
            if publish:
                _publish(source, copied)


def _copy_link(source: str, copied: str, root: str, new_root: str, ignore: Ignore) -> None:
    """Copies a link. One that leads into the tree by an absolute path leads into the copy."""
    target = os.readlink(source)
    if ignore and ignore(target):
        return
    os.symlink(new_root + target[len(root) :] if target.startswith(root) else target, copied)


def copy_tree(src: Path, dest: Path, symlinks: bool = True, ignore: Ignore = None) -> None:
    """Merges the content of the folders that a pattern matches into `dest`."""
    tty.debug(f"Copying {src} to {dest}")
    _copy_trees(src, dest, symlinks, ignore, publish=False)


def install_tree(src: Path, dest: Path, symlinks: bool = True, ignore: Ignore = None) -> None:
    """Like `copy_tree`, with the permissions of installed files."""
    tty.debug(f"Installing {src} to {dest}")
    _copy_trees(src, dest, symlinks, ignore, publish=True)


class LinkTree:
    """Shows a tree in another place, as real folders that hold a link for each file."""

    def __init__(self, source_root: Path) -> None:
        self._root = os.path.join(_matches(glob.escape(os.fspath(source_root)))[0], "")

    def get_file_map(self, dest_root: Path, ignore: Ignore = None) -> dict[str, str]:
        """Where the link to each file would go."""
        found = _walk(self._root, ignore, follow_links=False)
        pairs = ((self._root + relative, os.path.join(dest_root, relative)) for relative in found)
        return {old: new for old, new in pairs if os.path.islink(old) or not os.path.isdir(old)}

    def merge(
        self,
        dest_root: Path,
        ignore_conflicts: bool = False,
        ignore: Ignore = None,
        link: Callable[[str, str], None] = os.symlink,
        relative: bool = False,
    ) -> None:
        """Makes the links. A file that is in the way is an error, or stays if that is asked for."""
        links = self.get_file_map(dest_root, ignore)
        taken = {new for new in links.values() if os.path.lexists(new)}
        if taken and not ignore_conflicts:
            raise SpackError(f"cannot link {self._root} into {dest_root}: {min(taken)} exists")
        for folder in _walk(self._root, ignore, follow_links=False):
            if self._root + folder not in links:
                mkdirp(os.path.join(dest_root, folder))
        for old, new in links.items():
            if new not in taken:
                link(os.path.relpath(old, os.path.dirname(new)) if relative else old, new)
