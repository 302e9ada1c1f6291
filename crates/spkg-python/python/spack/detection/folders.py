"""The folders in which installed programs and libraries are looked for."""

from __future__ import annotations

import functools
import glob
import os
import sys
from collections.abc import Iterable

from spack.util.elf import ElfParsingError, get_elf_compat

_LOADER_CONFIGURATION = "/etc/ld.so.conf"
_LOADER_DEFAULTS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")


def for_programs(hints: list[str] | None) -> list[str]:
    roots = _from_variable("PATH") if hints is None else hints
    return _distinct(os.path.join(root, below) for root in roots for below in ("", "bin"))


def for_libraries(hints: list[str] | None) -> list[str]:
    if hints is None:
        configured = _configured(_LOADER_CONFIGURATION, seen=set())
        return _distinct([*_from_variable("LD_LIBRARY_PATH"), *configured, *_LOADER_DEFAULTS])
    # Debian keeps libraries one folder down, under the name of the architecture.
    below = ("", "lib", "lib64", f"lib/{os.uname().machine}-linux-gnu")
    return _distinct(os.path.join(root, folder) for root in hints for folder in below)


def prefix_of(folder: str, markers: tuple[str, ...]) -> str:
    """The installation that a folder belongs to: what precedes its last `bin` or `lib`."""
    parts = folder.split(os.sep)
    marked = [position for position, part in enumerate(parts) if part.lower() in markers]
    return (os.sep.join(parts[: marked[-1]]) or os.sep) if marked else folder


@functools.cache
def files_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if os.path.isfile(entry))
    except OSError:
        return []


def is_foreign(path: str) -> bool:
    """Whether `path` is an ELF file for another kind of machine."""
    kind = _elf_kind(path)
    return kind is not None and kind != _elf_kind(sys.executable)


def _elf_kind(path: str) -> tuple[bool, bool, int] | None:
    try:
        return get_elf_compat(path)
    except (OSError, ElfParsingError):
        return None


def _from_variable(name: str) -> list[str]:
    return [folder for folder in os.environ.get(name, "").split(os.pathsep) if folder]


def _configured(path: str, seen: set[str]) -> list[str]:
    """The folders that a configuration file of the dynamic loader lists."""
    if path in seen or not os.access(path, os.R_OK):
        return []
    seen.add(path)
    folders = []
    with open(path, errors="replace") as stream:
        for words in (line.partition("#")[0].split() for line in stream):
            if words[:1] != ["include"]:
                folders += [word for word in words if os.path.isabs(word)]
                continue
            for pattern in words[1:]:
                for included in sorted(glob.glob(os.path.join(os.path.dirname(path), pattern))):
                    folders += _configured(included, seen)
    return folders


def _distinct(folders: Iterable[str]) -> list[str]:
    """The folders that exist, once each, under their real name if that is among them."""
    by_real_path: dict[str, str] = {}
    for folder in map(os.path.abspath, folders):
        real = os.path.realpath(folder)
        if os.path.isdir(real) and (real == folder or real not in by_real_path):
            by_real_path[real] = folder
    return list(by_real_path.values())
