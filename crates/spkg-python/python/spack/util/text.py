"""Edits text files in place, as sed does."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterator
from typing import Any, Union

from spack import settings, tty
from spack.util.files import Path
from spkg_runtime.channel import Refusal, ask

Replacement = Union[str, Callable[["re.Match[str]"], str]]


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
    """Respells sed's `s` commands, quoted or alone on a line, with another delimiter.

    Recipes use this when paths hold the old one. So a further one in a replacement stays as it is.
    Each command becomes global, as recipes written for Spack expect.
    """

    def respelled(script: str) -> str:
        command, *fields = script.split(old_delim)
        if command != "s" or len(fields) < 3 or fields[-1].strip() not in ("", "g", "I", "p"):
            return script
        pattern, *replacement, _flags = fields
        return new_delim.join([command, pattern, old_delim.join(replacement), "g"])

    def in_line(line: re.Match[str]) -> str:
        return respelled("".join(map(respelled, _cut_at_quoted(line[0], f"s{old_delim}"))))

    filter_file(f"^.*s{re.escape(old_delim)}.*", in_line, *filenames)


def _cut_at_quoted(line: str, start: str) -> Iterator[str]:
    """All of `line` in pieces. What a pair of quotes holds is one piece if it begins with `start`."""
    begin, quote = 0, ""
    for index, letter in enumerate(line):
        if not quote and letter in "'\"" and line.startswith(start, index + 1):
            yield line[begin : index + 1]
            begin, quote = index + 1, letter
        elif letter == quote and line[index - 1] != "\\":
            yield line[begin:index]
            begin, quote = index, ""
    yield line[begin:]


def sbang_install_path() -> str:
    """The store's script that runs a program whose own `#!` line is too long."""
    return settings.current.sbang


def sbang_shebang_line() -> str:
    return f"#!/bin/sh {sbang_install_path()}"


def filter_shebang(path: Path) -> bool:
    """Hands a script with too long a `#!` line to sbang, and tells whether it did."""
    try:
        return bool(ask("shorten_shebang", path=os.path.realpath(path), sbang=sbang_install_path()))
    except Refusal as refusal:
        raise OSError(str(refusal)) from None
