"""Edits text files in place, as sed does."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from typing import Any, Union

from spack import settings, tty
from spack.util.files import Path

Replacement = Union[str, Callable[["re.Match[str]"], str]]

#: The longest first line that every kernel honours.
_SHEBANG_LIMIT = 127


def _expander(template: str) -> Callable[[re.Match[str]], str]:
    r"""In a replacement only `\1` to `\9` and `\\` are special, so `\n` stays two characters."""
    pieces = re.split(r"\\([1-9])", template.replace("\\\\", "\\"))

    def expand(match: re.Match[str]) -> str:
        return "".join((match[int(p)] or "") if i % 2 else p for i, p in enumerate(pieces))

    return expand


def _rewrite(path: Path, content: bytes) -> None:
    """Replaces a file's content, even if it is read-only, keeping its mode and its links."""
    mode = os.stat(path).st_mode
    if os.access(path, os.W_OK):
        with open(path, "wb") as file:
            file.write(content)
        return
    os.chmod(path, mode | 0o200)
    try:
        with open(path, "wb") as file:
            file.write(content)
    finally:
        os.chmod(path, mode)


def _section(lines: list[str], start_at: str | None, stop_at: str | None) -> range:
    """The indices of the lines between the two markers."""
    bare = [line.strip() for line in lines] if start_at or stop_at else []
    if start_at is None:
        start = 0
    else:
        start = bare.index(start_at) + 1 if start_at in bare else len(lines)
    found = stop_at is not None and stop_at in bare[start:]
    return range(start, bare.index(str(stop_at), start) if found else len(lines))


def filter_file(
    regex: str,
    repl: Replacement,
    *filenames: Path,
    string: bool = False,
    backup: bool = False,
    ignore_absent: bool = False,
    start_at: str | None = None,
    stop_at: str | None = None,
    encoding: str = "utf-8",
) -> None:
    """Replaces a pattern, or with `string` a literal text, in each line of the files.

    `start_at` and `stop_at` are whole lines that bound the part to edit. `backup` leaves the old
    content under the file's name with `~` added.
    """
    pattern = re.compile(re.escape(regex) if string else regex)
    replace = repl if callable(repl) else _expander(repl)
    for path in filenames:
        if ignore_absent and not os.path.exists(path):
            continue
        tty.debug(f'FILTER FILE: {path} [replacing "{pattern.pattern}"]')
        with open(path, encoding=encoding, errors="surrogateescape", newline="") as file:
            lines = file.readlines()
        for index in _section(lines, start_at, stop_at):
            if pattern.search(lines[index]):  # Much quicker than a `sub` that finds nothing.
                lines[index] = pattern.sub(replace, lines[index])
        if backup:
            shutil.copy(path, f"{path}~")
        _rewrite(path, "".join(lines).encode(encoding, "surrogateescape"))


class FileFilter:
    """Applies `filter_file` to the same files again and again."""

    def __init__(self, *filenames: Path) -> None:
        self.filenames = filenames

    def filter(self, regex: str, repl: Replacement, string: bool = False, **options: Any) -> None:
        filter_file(regex, repl, *self.filenames, string=string, **options)


def change_sed_delimiter(old_delim: str, new_delim: str, *filenames: Path) -> None:
    """Respells sed's `s` commands, quoted or alone on a line, with another delimiter."""
    mark = re.escape(old_delim)
    for quote in "'\"":
        inside = rf"(?:\\{quote}|[^{quote}{mark}])*", rf"(?:\\{quote}|[^{quote}])*"
        pattern = rf"{quote}s{mark}({inside[0]}){mark}({inside[1]}){mark}[gIp]?{quote}"
        filter_file(pattern, new_delim.join([f"{quote}s", r"\1", r"\2", f"g{quote}"]), *filenames)
    alone = rf"^s{mark}([^{mark}]*){mark}(.*){mark}[gIp]$"
    filter_file(alone, new_delim.join(["s", r"\1", r"\2", "g"]), *filenames)


def sbang_install_path() -> str:
    """The store's script that runs a program whose own `#!` line is too long."""
    return settings.current.sbang


def sbang_shebang_line() -> str:
    return f"#!/bin/sh {sbang_install_path()}"


def filter_shebang(path: Path) -> bool:
    """Hands a script with too long a `#!` line to sbang, and tells whether it did."""
    with open(path, "rb") as file:
        first = file.readline(4096)
        relay = os.fsencode(sbang_shebang_line()) + b"\n"
        words = first[2:].split()
        if (
            not first.startswith(b"#!")
            or len(first) <= _SHEBANG_LIMIT
            or first == relay
            or not words
        ):
            return False
        rest = file.read()
    # On the second line, `#!` is a comment only in languages that take `#` for one.
    language = os.path.basename(words[0])
    if language in (b"lua", b"luajit", b"node"):
        first = (b"//" if language == b"node" else b"--") + first[1:]
    elif language == b"php":
        first = b"<?php " + first + b" ?>"
    _rewrite(path, relay + first + rest)
    return True
