"""Tracks what each repository module read while it was imported, so the index knows when to redo it.

An input is a pair of a kind and a name, as index/inputs.rs lists them: `("file", path)` for a file
or folder, present or not, `("variable", name)`, `("program", name)`, and the constants below.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any, Callable, Optional

Input = tuple[str, str]
Inputs = dict[Input, Optional[str]]

OTHER_REPOSITORIES: Input = ("repositories", "")
WORKER: Input = ("worker", "")
DATE: Input = ("date", "")

IS_FUNCTION = 1  # `inspect.CO_OPTIMIZED`, without the cost of importing `inspect`.

_of_module: dict[str, Inputs] = {}
_open: list[Inputs] = []
_is_watching = False
_being_copied: set[str] = set()
_ignored_folders = (
    os.path.dirname(os.path.dirname(__file__)),
    os.path.dirname(os.__file__),
    *("/proc/", "/sys/", "/dev/"),
)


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
    _being_copied.clear()
    _open.append(found)
    try:
        yield found
    finally:
        _open.pop()
        if module:
            _of_module[module] = found
        if _open:
            _open[-1].update(found)


def is_watching() -> bool:
    return _is_watching


def note(source: Input, value: str | None = None) -> None:
    if _open:
        _open[-1][source] = value


def note_module(name: str) -> None:
    """Count the inputs of a module that was imported earlier, and of the packages around it."""
    while _open and name:
        _open[-1].update(_of_module.get(name, ()))
        name = name.rpartition(".")[0]


def note_use_of_date(code: CodeType) -> None:
    """Some recipes name a version after today. The clock raises no event, so look at the code."""
    if not {"today", "now"}.isdisjoint(code.co_names):
        note(DATE)
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and not inner.co_flags & IS_FUNCTION:
            note_use_of_date(inner)


def watch_files_and_environment() -> None:
    """From now on, note each file, folder and environment variable that recipe code reads."""
    global _is_watching
    _is_watching = True

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir") and _open:
            note_path(arguments[0])

    lookup, iterate = type(os.environ).__getitem__, type(os.environ).__iter__

    def watched_iterate(environment: Any) -> Any:
        # Whatever starts a program copies the whole environment. If that counted, any `cd` would
        # have the recipe loaded again.
        _being_copied.update(iterate(environment))
        return iterate(environment)

    def watched_lookup(environment: Any, name: Any) -> Any:
        value = None
        try:
            value = lookup(environment, name)
            return value
        finally:
            if name in _being_copied:
                _being_copied.remove(name)
            elif isinstance(name, str) and not _called_by_library():
                note(("variable", name), value)

    sys.addaudithook(on_event)
    for test in ("exists", "isdir", "isfile"):  # These raise no event.
        setattr(os.path, test, _watched(getattr(os.path, test)))
    setattr(type(os.environ), "__getitem__", watched_lookup)  # noqa: B010
    setattr(type(os.environ), "__iter__", watched_iterate)  # noqa: B010


def _watched(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    def watched_test(path: Any) -> bool:
        if _open and not _is_library(sys._getframe(1)):
            note_path(path)
        return test(path)

    return watched_test


def _is_library(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith((*_ignored_folders, "<")))


def _called_by_library() -> bool:
    """Whether the innermost import is that of a module which is no part of a repository.

    What `platform` does to learn about the machine is left out too: the index is one host's anyway.
    """
    frame: Any = sys._getframe(1)
    while frame and frame.f_code.co_name != "<module>":
        if frame.f_globals.get("__name__") == "platform":
            return True
        frame = frame.f_back
    return not frame or _is_library(frame)


def note_path(argument: Any) -> None:
    """Count a file or folder as an input, unless it is Python's or spkg's own."""
    if _open and isinstance(argument, (str, os.PathLike)):
        path = os.path.abspath(argument)
        if not path.startswith(_ignored_folders) and not _called_by_library():
            note(("file", path), digest_of_path(path))
