"""Lists of libraries and headers that can spell themselves as compiler flags."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from spack.util.files import Path
from spack.util.lang import as_list, dedupe
from spack.util.search import all_names, find

L = TypeVar("L", bound="FileList")

library_extensions = ["a", "la", "so", "tbd", "dylib"]

_HEADER_EXTENSIONS = ("h", "hpp", "hxx", "hh", "H", "txx", "tcc", "icc", "mod", "inc")
_SYSTEM_LIBRARY_DIRS = [
    f"{p}/{lib}" for p in ("", "/usr", "/usr/local") for lib in ("lib64", "lib")
]


class FileList(Sequence[str]):
    """Paths in order, without repeats."""

    def __init__(self, files: str | Iterable[str]) -> None:
        self.files: list[str] = list(dedupe(as_list(files)))

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Any) -> Any:
        return type(self)(self.files[index]) if isinstance(index, slice) else self.files[index]

    def __add__(self: L, other: Iterable[str]) -> L:
        return type(self)([*self.files, *other])

    __radd__ = __add__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FileList) and self.files == other.files

    __hash__ = None  # type: ignore[assignment]

    def __str__(self) -> str:
        return self.joined()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.files})"

    def joined(self, separator: str = " ") -> str:
        return separator.join(self.files)

    @property
    def directories(self) -> list[str]:
        return list(dedupe(filter(None, map(os.path.dirname, self.files))))

    @property
    def basenames(self) -> list[str]:
        return list(dedupe(map(os.path.basename, self.files)))


def _flags(option: str, values: Iterable[str]) -> str:
    return " ".join(option + value for value in values)


def _stems(pattern: str, names: Iterable[str]) -> list[str]:
    """The first group of each name that matches, and other names whole."""
    return list(dedupe(re.sub(pattern, r"\1", name) for name in names))


class LibraryList(FileList):
    """What `spec[name].libs` gives."""

    @property
    def libraries(self) -> list[str]:
        return self.files

    @property
    def names(self) -> list[str]:
        """What follows `-l` for each: `libz.so.1` gives `z`."""
        bare = (name.removeprefix("lib") for name in self.basenames)
        return _stems(r"^(.*)\.(?:dylib|so|a)\b.*", bare)

    @property
    def search_flags(self) -> str:
        return _flags("-L", self.directories)

    @property
    def link_flags(self) -> str:
        return _flags("-l", self.names)

    @property
    def ld_flags(self) -> str:
        return f"{self.search_flags} {self.link_flags}"


class HeaderList(FileList):
    """What `spec[name].headers` gives."""

    def __init__(self, files: str | Iterable[str]) -> None:
        super().__init__(files)
        self._macros: list[str] = []
        self._chosen_directories: list[str] | None = None

    @property
    def headers(self) -> list[str]:
        return self.files

    @property
    def directories(self) -> list[str]:
        """What follows `-I`: each header's folder, cut after `include`. It can be assigned."""
        if self._chosen_directories is not None:
            return list(self._chosen_directories)
        return _stems(r"^(.*?\binclude\b).*", super().directories)

    @directories.setter
    def directories(self, folders: str | Iterable[str] | None) -> None:
        self._chosen_directories = list(dedupe(map(os.path.normpath, as_list(folders or []))))

    @property
    def names(self) -> list[str]:
        return _stems(r"^(.*)\.(?:cuh|h).*", self.basenames)

    @property
    def include_flags(self) -> str:
        return _flags("-I", self.directories)

    def add_macro(self, macro: str) -> None:
        self._macros.append(macro)

    @property
    def macro_definitions(self) -> str:
        return " ".join(self._macros)

    @property
    def cpp_flags(self) -> str:
        return " ".join([self.include_flags, *self._macros])


def find_headers(headers: str | Iterable[str], root: Path, recursive: bool = False) -> HeaderList:
    """Finds C, C++ and Fortran headers by patterns that lack the extension."""
    patterns = [f"{stem}.{ending}" for stem in as_list(headers) for ending in _HEADER_EXTENSIONS]
    return HeaderList(find(root, patterns, recursive))


def find_all_headers(root: Path) -> HeaderList:
    return find_headers("*", root, recursive=True)


def find_libraries(
    libraries: str | Iterable[str],
    root: Path,
    shared: bool = True,
    recursive: bool = False,
    runtime: bool = True,
    max_depth: int | None = None,
) -> LibraryList:
    """Finds libraries by patterns that lack the extension, such as `libz`.

    A recursive search stops at `lib` or `lib64` if anything there matches.
    """
    patterns = [f"{stem}.{'so' if shared else 'a'}" for stem in as_list(libraries)]
    for usual in ("lib", "lib64") if recursive else ():
        if found := find(os.path.join(root, usual), patterns, recursive=False):
            return LibraryList(found)
    return LibraryList(find(root, patterns, recursive, max_depth))


def find_installed_library(stem: str, prefix: Path, extensions: Iterable[str]) -> LibraryList:
    """As a recursive `find_libraries` for each extension in turn. `?` is the only wildcard.

    Every build asks this of all that it links, and many packages have no such library. So the
    prefix is walked only once, and without its metadata, which has a folder for each dependency.
    """
    everything: list[tuple[str, list[str]]] = []

    def places() -> Iterator[list[tuple[str, list[str]]]]:
        for usual in ("lib", "lib64"):
            folder = os.path.abspath(os.path.join(prefix, usual))
            with contextlib.suppress(OSError):
                yield [(folder, os.listdir(folder))]
        if not everything:
            everything.extend(all_names(prefix, leave_out=".spack"))
        yield everything

    for extension in extensions:
        pattern = f"{stem}.{extension}"
        for place in places():
            found = [
                os.path.join(folder, name)
                for folder, names in place
                for name in names
                # The first two tests spare most searches the compiling of a pattern.
                if len(name) == len(pattern)
                and name.endswith(f".{extension}")
                and (name == pattern or fnmatch.fnmatchcase(name, pattern))
            ]
            if found:
                return LibraryList(sorted(found))
    return LibraryList([])


def find_all_libraries(root: Path, recursive: bool = False) -> LibraryList:
    """The shared libraries, then the static ones."""
    return find_libraries("*", root, True, recursive) + find_libraries("*", root, False, recursive)


def find_system_libraries(libraries: str | Iterable[str], shared: bool = True) -> LibraryList:
    """Finds each library in the first of the system's folders that has it."""
    found = LibraryList([])
    for stem in as_list(libraries):
        attempts = (find_libraries(stem, root, shared, True) for root in _SYSTEM_LIBRARY_DIRS)
        found += next(filter(None, attempts), [])
    return found
