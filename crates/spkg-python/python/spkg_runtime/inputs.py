"""Tracks what each repository module read while it was imported, so the index knows when to redo it.

An input is a pair of a kind and a name, as index/inputs.rs lists them: `("file", path)` for the
content of a file or folder, present or not, `("status", path)` for its metadata, `("variable", name)`,
`("program", name)`, `("machine", fact)`, and the constants below.
"""

from __future__ import annotations

from typing import Optional

Input = tuple[str, str]
Inputs = dict[Input, Optional[str]]

OTHER_REPOSITORIES: Input = ("repositories", "")
WORKER: Input = ("worker", "")
DATE: Input = ("date", "")

IS_FUNCTION = 1  # `inspect.CO_OPTIMIZED`, without the cost of importing `inspect`.

_of_module: dict[str, Inputs] = {}
_open: list[Inputs] = []


def digest(content: bytes) -> str:
    import hashlib

    return hashlib.sha256(content).hexdigest()


class paused:
    """Leave out what is read inside the block."""

    def __enter__(self) -> None:
        self.suspended = _open[:]
        _open.clear()

    def __exit__(self, *_exception: object) -> None:
        _open[:] = self.suspended


class collected:
    """Collect the inputs of the block, which count for the enclosing block too."""

    def __init__(self, module: str | None = None) -> None:
        self.module = module

    def __enter__(self) -> Inputs:
        _open.append({})
        return _open[-1]

    def __exit__(self, *_exception: object) -> None:
        found = _open.pop()
        if self.module:
            _of_module[self.module] = found
        if _open:
            _open[-1].update(found)


def is_collecting() -> bool:
    return bool(_open)


def note(source: Input, value: str | None = None) -> None:
    if _open:
        _open[-1][source] = value


def note_module(name: str) -> None:
    """Count the inputs of a module that was imported earlier, and of the packages around it."""
    while _open and name:
        _open[-1].update(_of_module.get(name, ()))
        name = name.rpartition(".")[0]
