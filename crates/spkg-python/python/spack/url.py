"""Finds the version in a download URL, so that the URLs of other versions can be derived.

A file's name is read as a project's name, a version, labels such as `src` or `linux`, and an
extension. The extension and the labels are taken off. Then each number in what is left is a place
where the version may start, and the best `_Cut` wins. If the name holds no version, it is
looked for in the query, and then in the folders.

Recipes give one URL and rely on these guesses for the rest, so they must agree with Spack's.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

from spack.error import SpackError
from spack.version import Version

_SEPARATORS = "._-"
_COMPRESSIONS = ("gz", "bz2", "xz", "Z")
_ARCHIVES = ("tar", "TAR", "tgz", "tbz", "tbz2", "txz", "zip", "whl")

#: What can follow a version and is no part of it: what a file holds, how final it is, and for
#: which machine it was built.
_LABELS = frozenset(
    """+ 64bit Apple Cygwin Darwin Final Install LINUX Linux Linux_64 MacOS MacOSX Mingw OSX Source
    Sources SunOS Universal Unix Win Win32 Win64 Windows all amd64 apple arm64 armv6l armv7l bin
    binary centos code complete cpp cygwin darwin darwin64 dist dynamic file final full gem gpl gtk
    i386 i586_64 i686 ia32 incubating install intel jar linux linux64 linux_64 macOS macos macosx
    mingw orig oss osx ppc64 ppc64le public rel release rock run sh single source sources src src_0
    stable sunos tar universal unix win win32 win64 windows x64 x86 x86-64 x86_64""".split()
)
_LONGEST_LABEL = max(map(len, _LABELS))

#: Hosts whose addresses name the project in a folder, so that its files need not.
_FORGES = ("bitbucket.org/", "github.com/", "gitlab")

#: The keys of a query whose value is a version, or the name of a file.
_VERSION_KEYS = ("ref", "sha", "version")
_FILE_KEYS = ("f", "filename", "get")


class UrlParseError(SpackError):
    """A URL does not show what was looked for."""


class UndetectableVersionError(UrlParseError):
    def __init__(self, url: str) -> None:
        super().__init__(f"no version can be made out in {url}")


def _without_extension(name: str) -> str:
    for kinds in (_COMPRESSIONS, _ARCHIVES):
        stem, _, extension = name.rpartition(".")
        if stem and extension in kinds:
            name = stem
    return name


def _without_labels(stem: str) -> str:
    stem = re.split(r"-(?:py|cp)[23]", stem)[0]  # A wheel's tags.
    stem = re.sub(r"[._-]?with[A-Za-z_-]+$", "", stem)
    while True:
        ends = (stem[-length:] for length in range(_LONGEST_LABEL, 0, -1))
        label = next((end for end in ends if end in _LABELS), None)
        if label is None:
            return stem
        stem = stem.removesuffix(label)
        stem = stem[:-1] if stem.endswith(tuple(_SEPARATORS)) else stem


class _Cut(IntEnum):
    """How well a file's name divides into the project's name and a version, best first."""

    #: At the first number, and nothing speaks against it: `zlib-1.3`, `jpeg9`, `tbb_4_4rc1`.
    PLAIN = 0
    #: The two parts use different separators: `hdf5-1.14.3`, `lp_solve_5.5`.
    CLEAN = 1
    #: After the only dot of the name: `bzip2_src.v1.0`.
    AFTER_DOT = 2
    #: The version is mixed: `fftw3-3.3-pl2`, `otf1.2-beta`, `lme4_2.0-1`.
    MIXED_VERSION = 3
    #: The name is mixed: `gdk_pixbuf2-2.42`, `org.Hs.db_3.8`.
    MIXED_NAME = 4
    #: In the middle of a word, before a version with underscores: `sra-tools2.1_p3`.
    FORCED = 5


def _separators(text: str) -> set[str]:
    return set(text).intersection(_SEPARATORS)


def _judge(name: str, version: str) -> _Cut | None:
    """How well the two parts fit their roles. None if they cannot be a name and a version."""
    name = re.sub(r"(?<![A-Za-z\d])v$|(?<=_)r$", "", name)
    joint = name[-1] if name.endswith(tuple(_SEPARATORS)) else ""
    in_name, in_version = _separators(name.removesuffix(joint)), _separators(version)
    is_set_off = bool(joint) or not name
    if not any(map(str.isdigit, name)):
        is_numeric = not any(map(str.isalpha, version))
        if (is_set_off and is_numeric) or len(_separators(name + version)) <= 1:
            return _Cut.PLAIN
    elif not is_set_off:
        return None
    if joint == ".":
        splits_a_number = re.search(r"(^|[_v])\d+\.$", name)
        fits = in_name <= {"_"} and in_version <= {"."} and not splits_a_number
        return _Cut.AFTER_DOT if fits else None
    if joint and in_name <= {joint} and joint not in in_version and len(in_version) <= 1:
        return _Cut.CLEAN
    if in_version >= {"-", "_"}:
        return None
    if joint == "_":
        if not in_name <= {"."} or "_" in in_version:
            return None
        return _Cut.MIXED_VERSION if re.match(r"\w+\..*-", version) else _Cut.MIXED_NAME
    if in_name <= {"-"} and not joint and "_" in in_version:
        return _Cut.FORCED
    if in_name <= {"-"}:
        return None if in_name & in_version and not joint else _Cut.MIXED_VERSION
    return _Cut.MIXED_NAME if joint and in_version <= {"."} and not in_name >= {".", "-"} else None


def _version_in_name(stem: str) -> str | None:
    """Of two cuts that are equally good, the later one counts."""
    if not re.fullmatch(r"[\w.+-]+", stem, re.ASCII):
        return None
    starts = (number.start() for number in re.finditer(r"\d+", stem))
    cuts = [(_judge(stem[:at], stem[at:]), -at) for at in starts if "+" not in stem[at:]]
    possible = [(cut, at) for cut, at in cuts if cut is not None]
    if possible:
        return stem[-min(possible)[1] :]
    return _from_first_digit(stem.partition("bzr")[2])  # A revision of Bazaar.


def _from_first_digit(text: str) -> str | None:
    found = re.search(r"\d[\w.-]*$", text, re.ASCII)
    return found[0] if found else None


def _guesses(url: str) -> Iterator[tuple[str | None, int]]:
    """Each place's version, if it has one, and where in `url` that ends."""
    address = url.removesuffix("/download") if re.search(r"(sourceforge|sf)\.net/", url) else url
    if _without_extension(address) == address:
        address = re.split("[?#]", address)[0]
    folder, slash, name = _without_extension(address).rpartition("/")
    stem = _without_labels(name)
    yield _version_in_name(stem), len(folder + slash + stem)

    for field in re.finditer(r"[?&](\w+)=([^&]*)", url):
        key, value = field.groups()
        if key in _VERSION_KEYS and field.start() >= len(address):
            yield _from_first_digit(value), field.end()
        elif key in _FILE_KEYS and field.start() < len(address):
            words = re.finditer(r"(?<=[_-])v?([^_-]+)", _without_labels(_without_extension(value)))
            numbered = (word for word in words if word[1][0].isdigit())
            yield from ((word[1], field.start(2) + word.end()) for word in numbered)

    if "/-/releases/" in folder:  # On GitLab, further folders follow that of the release.
        folder = folder.partition("/downloads")[0]
    yield _from_first_digit(folder) if name else None, len(folder)


@functools.lru_cache(maxsize=256)
def _find_version(url: str) -> tuple[int, int] | None:
    """The start and end of the version in `url`."""
    return next(((end - len(found), end) for found, end in _guesses(url) if found), None)


def has_version(url: str) -> bool:
    return _find_version(url) is not None


def parse_version(url: str) -> Any:
    span = _find_version(url)
    if span is None:
        raise UndetectableVersionError(url)
    return Version(url[span[0] : span[1]])


def substitute_version(url: str, new_version: Any) -> str:
    """`url` for another version. Where no version can be made out, that is `url` itself."""
    span = _find_version(url)
    if span is None:
        return url
    start, end = span
    is_bare = re.search("/[vV]?$", url[:start]) and "/" not in url[end:]
    if is_bare and not any(forge in url for forge in _FORGES):
        # A file named only `2.zip` gives no cause to take another `2` for the version.
        return url[:start] + str(new_version) + url[end:]
    return url.replace(url[start:end], str(new_version))
