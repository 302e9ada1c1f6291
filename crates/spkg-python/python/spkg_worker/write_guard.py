"""Keeps view hooks from writing into the store, to which the links of a draft lead.

Python announces each change of a file before it happens. A link that would be written through is
first replaced by a copy, and a change outside the scratch folder is refused.
"""

from __future__ import annotations

import errno
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any

#: Their first argument is a file that is changed, even through a link.
_CHANGES = {"os.chmod", "os.chown", "os.removexattr", "os.setxattr", "os.truncate", "os.utime"}
#: The positions of the arguments that name what is made or removed in a folder.
_ENTRIES = {
    "os.link": (1,),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rename": (0, 1),
    "os.rmdir": (0,),
    "os.symlink": (1,),
    "shutil.rmtree": (0,),
}
_STARTS = {"os.posix_spawn", "os.system", "subprocess.Popen"}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class WriteGuard:
    """It lasts as long as the process. `own_links` gives those of the hook that is running."""

    def __init__(self, scratch: str, own_links: Callable[[], list[str]]) -> None:
        self._inside = os.path.join(scratch, "")
        self._own_links = own_links
        #: For each link that became a copy, where it led and what the copy was like at first.
        self._copies: dict[str, tuple[str, tuple[int, ...]]] = {}
        sys.addaudithook(self._before)

    def restore_unchanged(self) -> None:
        """Puts back the links whose copies nobody has changed."""
        while self._copies:
            path, (target, state) = self._copies.popitem()
            if os.path.lexists(path) and _state(path) == state:
                os.remove(path)
                os.symlink(target, path)

    def _before(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _CHANGES or (event == "open" and arguments[2] & _WRITING):
            # A descriptor was checked when it was opened.
            if not isinstance(arguments[0], int) and arguments[0] != os.devnull:
                self._make_own(self._entry(arguments[0]))
        elif event in _STARTS:
            # What a program writes cannot be seen from here, so it gets copies to work on.
            for path in self._own_links():
                if os.path.isfile(path):
                    self._make_own(path)
        else:
            for position in _ENTRIES.get(event, ()):
                self._entry(arguments[position])

    def _entry(self, path: Any) -> str:
        """The path with the links in its folders resolved, which must be in the scratch folder."""
        folder, name = os.path.split(os.path.abspath(os.fsdecode(path)))
        entry = os.path.join(os.path.realpath(folder), name)
        if not entry.startswith(self._inside):
            raise PermissionError(errno.EACCES, "a view hook may change only the view", entry)
        return entry

    def _make_own(self, path: str) -> None:
        """Sees to it that a change to `path` reaches nothing outside the scratch folder."""
        real = os.path.realpath(path)
        if not os.path.isfile(real):
            self._entry(real)
        elif not real.startswith(self._inside) or os.stat(real).st_nlink > 1:
            target = os.readlink(path) if os.path.islink(path) else None
            aside = f"{path}.spkg-copy"
            shutil.copy2(real, aside)
            os.replace(aside, path)
            if target:
                self._copies[path] = (target, _state(path))


def _state(path: str) -> tuple[int, ...]:
    found = os.lstat(path)
    return found.st_ino, found.st_size, found.st_mode, found.st_mtime_ns
