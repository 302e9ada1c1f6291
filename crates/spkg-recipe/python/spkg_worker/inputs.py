"""Tracks what each repository module read while it was imported, so the index knows when to redo it.

An input is a pair: `("file", path)` for a file or folder, present or not; `("variable", name)`
for the environment; `("repositories", "")` for the choice of other repositories.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Optional

Input = tuple[str, str]
Inputs = dict[Input, Optional[str]]

OTHER_REPOSITORIES: Input = ("repositories", "")

_of_module: dict[str, Inputs] = {}
_open: list[Inputs] = []
_ignored_folders = (os.path.dirname(os.path.dirname(__file__)), os.path.dirname(os.__file__))
_ignored_folders += ("/proc/", "/sys/", "/dev/")


def digest(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()


def digest_of_path(path: str) -> str | None:
    """The digest of a file's bytes or of a folder's names, as index/inputs.rs computes it."""
    with paused():
        try:
            if os.path.isdir(path):
                return digest(b"\0".join(sorted(os.listdir(os.fsencode(path)))))
            if os.path.isfile(path):
                with open(path, "rb") as stream:
                    return digest(stream.read())
        except OSError:
            pass
        return None


@contextmanager
def paused() -> Iterator[None]:
    """Leave out what is read inside the block."""
    suspended = _open[:]
    _open.clear()
    try:
        yield
    finally:
        _open[:] = suspended


@contextmanager
def collected(module: str | None = None) -> Iterator[Inputs]:
    """Collect the inputs of the block, which count for the enclosing block too."""
    found: Inputs = {}
    _open.append(found)
    try:
        yield found
    finally:
        _open.pop()
        if module:
            _of_module[module] = found
        if _open:
            _open[-1].update(found)


def is_tracking() -> bool:
    return bool(_open)


def note(source: Input, value: str | None = None) -> None:
    if _open:
        _open[-1][source] = value


def note_module(name: str) -> None:
    """Count the inputs of a module that was imported earlier, and of the packages around it."""
    while _open and name:
        _open[-1].update(_of_module.get(name, ()))
        name = name.rpartition(".")[0]


def watch_files_and_environment() -> None:
    """From now on, note each file, folder and environment variable that recipe code reads."""

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir") and _open:
            _note_path(arguments[0])

    lookup = type(os.environ).__getitem__

    def watched_lookup(environment: Any, name: Any) -> Any:
        value = None
        try:
            value = lookup(environment, name)
            return value
        finally:
            if isinstance(name, str) and not _called_by_library():
                note(("variable", name), value)

    sys.addaudithook(on_event)
    setattr(type(os.environ), "__getitem__", watched_lookup)  # noqa: B010


def _called_by_library() -> bool:
    """Whether the innermost import is that of a module which is no part of a repository."""
    frame: Any = sys._getframe(1)
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return not frame or frame.f_code.co_filename.startswith((*_ignored_folders, "<"))


def _note_path(argument: Any) -> None:
    if isinstance(argument, (str, os.PathLike)):
        path = os.path.abspath(argument)
        if not path.startswith(_ignored_folders) and not _called_by_library():
            note(("file", path), digest_of_path(path))
