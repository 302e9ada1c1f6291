"""Finds the version in a download URL, so that the URLs of other versions can be derived.

Recipes give one URL and rely on these guesses for the rest, so the guesses must be Spack's.
"""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from spack.error import SpackError
from spack.version import Version

_ARCHIVE = re.compile(
    r"\.((?:tar|TAR)\.(?:gz|bz2|xz|Z)|tar|TAR|gz|bz2|xz|Z|zip|tgz|tbz2|tbz|txz|whl)$"
)
_SOURCEFORGE_DOWNLOAD = re.compile(r"(?:sourceforge|sf)\.net/.*(/download)$")

# Words that may follow the version in a file's name. Each is taken off once, in this order.
_MACHINES = "ia32 intel amd64 linux64 x64 64bit x86[_-]64 i586_64 x86 i[36]86 ppc64(le)?"
_TRAILING_WORDS = rf"""
    [Ii]nstall all code [Ss]ources? file full single with[a-zA-Z_-]+ rock src(_0)? public
    bin binary run [Uu]niversal jar complete dynamic oss gem tar sh
    release bin stable [Ff]inal rel orig dist \+ gpl
    {_MACHINES} armv?(7l|6l|64) cpp gtk incubating
    [Ll]inux(_64)? LINUX [Uu]ni?x [Ss]un[Oo][Ss] [Mm]ac[Oo][Ss][Xx]? [Oo][Ss][Xx] [Dd]arwin(64)?
    [Aa]pple [Ww]indows [Ww]in(64|32)? [Cc]ygwin(64|32)? [Mm]ingw centos
    {_MACHINES} armv?(7l|6l|64)? -(?:py|cp)[23].*
""".split()

# The shapes of a file's name, most certain first. Each gives the marks that the name may hold
# besides letters (0 stands for digits), what joins name and version, and the version's marks.
_NAME_SHAPES = (
    ("", "", ""),
    ("-", "", "-"),
    ("_", "", "_"),
    (".", "", "."),
    ("0-", "-v?", "."),
    ("0-", "-v?", "_"),
    ("0_", "_v?", "."),
    ("0_", r"\.v?", "."),
    ("0", "_r?", "-"),
    ("0-", None, ".-"),
    ("", "v?", ".-"),
    ("0_", "-v?", "."),
    ("0.", "_v?", ".-"),
    ("0-", "-v?", "._"),
    ("0._", "-v?", "."),
    ("-", "(?:)", "._"),
    ("0_-", "-v?", "."),
)


def _shape(name_marks: str, joint: str | None, version_marks: str) -> str:
    """The pattern of one shape. Its name is optional where the joint is empty or None."""
    name = "[a-zA-Z+" + name_marks.replace("0", r"\d") + "]"
    version = rf"(\d[\da-zA-Z{version_marks}]*)$"
    if joint is None:
        return f"^(?:{name}+-)?v?{version}"
    return f"^{name}+{joint}{version}" if joint else f"^{name}*{version}"


@functools.cache
def _version_patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Where to look for a version and how, in order."""
    loose = r"(\d[\da-zA-Z._-]*)"
    patterns = [
        ("stem", r"^(?:[a-zA-Z+._-]+[._-])?v?(\d[\d._-]*)$"),
        *(("stem", _shape(*shape)) for shape in _NAME_SHAPES),
        ("stem", f"bzr{loose}$"),
        ("query", rf"[?&](?:sha|ref|version)=[a-zA-Z\d+-]*[_-]?v?{loose}$"),
        ("stem", r"[?&](?:filename|f|get)=[a-zA-Z\d+-]+[_-]v?(\d[\da-zA-Z.]*)"),
        ("path", rf"github\.com/[^/]+/[^/]+/releases/download/[a-zA-Z+._-]*v?{loose}/"),
        ("path", rf"gitlab\.com/[^/]+/.+/-/releases/[a-zA-Z+._-]*v?{loose}/downloads/"),
        ("path", f"{loose}/[^/]+$"),
    ]
    return [(place, re.compile(pattern)) for place, pattern in patterns]


class UrlParseError(SpackError):
    """A URL does not show what was looked for."""


class UndetectableVersionError(UrlParseError):
    def __init__(self, url: str) -> None:
        super().__init__(f"no version can be made out in {url}")


class _Parts(NamedTuple):
    """A URL cut before its archive extension. `query` is all that follows the extension."""

    path: str
    extension: str
    query: str


def _split(url: str) -> _Parts:
    download = _SOURCEFORGE_DOWNLOAD.search(url)
    end = download.start(1) if download else len(url)
    if not _ARCHIVE.search(url[:end]):
        end = len(re.split("[?#]", url[:end])[0])
    archive = _ARCHIVE.search(url[:end])
    cut = archive.start() if archive else end
    return _Parts(url[:cut], url[cut:end], url[end:])


@functools.lru_cache(maxsize=256)
def _find_version(url: str) -> tuple[int, int] | None:
    """The start and end of the version in `url`."""
    parts = _split(url)
    folder, slash, stem = parts.path.rpartition("/")
    for word in _TRAILING_WORDS:
        stem = re.sub(f"[._-]?{word}$", "", stem)
    places = {
        "stem": (stem, len(folder + slash)),
        "query": (parts.query, len(parts.path + parts.extension)),
        "path": (parts.path, 0),
    }
    for place, pattern in _version_patterns():
        text, offset = places[place]
        found = pattern.search(text)
        if found:
            return offset + found.start(1), offset + found.end(1)
    return None


def _names_a_project(url: str, version: str) -> bool:
    """Whether `url` has a recognisable name in it, besides its version."""
    parts = _split(url)
    stem = re.sub(rf"[._-]?(?:[._-][rv]|V)?{re.escape(version)}.*", "", parts.path.split("/")[-1])
    filler = (
        "install|[Ss]rc|(?:open)?[Ss]ources?|Software|release|snapshot|distrib|everywhere|latest"
        "|Linux(?:64)?|x86_64|gpl"
    )
    stem = re.sub(f"(?:[._-]?(?:{filler}))+$", "", stem)
    hosted = (
        r"(?:github\.com|gitlab[^/]+|bitbucket\.org)/[^/]+/[^/]|[^/]/download\.php$"
        r"|pypi\.(?:python\.org|io)/packages/source/\w/[^/]"
    )
    return bool(
        re.search(hosted, parts.path)
        or re.search(r"^[\w+.-]+$|\?(?:filename|f)=[A-Za-z\d+-]+$", stem)
        or re.search(r"\?package=[A-Za-z\d]", stem + parts.query)
    )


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
    if _names_a_project(url, url[start:end]):
        return url.replace(url[start:end], str(new_version))
    return url[:start] + str(new_version) + url[end:]
