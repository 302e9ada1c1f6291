"""Versions and sets of versions. This module spells them; spkg orders them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, Union

from spack.services import recall

_PIECE = re.compile(r"(\d+|[A-Za-z]+)([._-]*)")
_NUMBER = re.compile(r"\d+")


class _Ordered:
    """Derives the comparisons from `_compare`, which gives a sign, or None for another type."""

    __slots__ = ()

    def _compare(self, other: object) -> int | None:
        raise NotImplementedError

    def _ranks(self, other: object, *signs: int) -> Any:
        sign = self._compare(other)
        return NotImplemented if sign is None else sign in signs

    def __lt__(self, other: object) -> Any:
        return self._ranks(other, -1)

    def __le__(self, other: object) -> Any:
        return self._ranks(other, -1, 0)

    def __gt__(self, other: object) -> Any:
        return self._ranks(other, 1)

    def __ge__(self, other: object) -> Any:
        return self._ranks(other, 0, 1)


class Word(_Ordered, str):
    """A component made of letters. It can be compared with a numeric one."""

    __slots__ = ()

    def _compare(self, other: object) -> int | None:
        return Version(self)._compare(Version(other)) if isinstance(other, (int, str)) else None


Component = Union[int, Word]


class Version(_Ordered):
    """One version, such as `1.2.3`. Making one costs nothing: it is parsed on first use."""

    __slots__ = ("string",)

    def __init__(self, text: object) -> None:
        self.string = str(text)

    def __str__(self) -> str:
        return self.string

    def __repr__(self) -> str:
        return f'Version("{self.string}")'

    def __format__(self, layout: str) -> str:
        return format(self.string, layout)

    def __bool__(self) -> bool:
        return True

    def __hash__(self) -> int:
        # Equal versions may differ in their separators, but never in their numbers.
        return hash(tuple(map(int, _NUMBER.findall(self.string))))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and self._compare(other) == 0

    def _compare(self, other: object) -> int | None:
        if isinstance(other, VersionList):
            # A range ranks just above its own lower end.
            return (self._compare(other.lowest()) or -1) if other.lowest().string else 1
        if not isinstance(other, Version):
            return None
        if self.string == other.string:
            return 0
        return int(recall("compare_versions", left=self.string, right=other.string))

    def _fact(self, name: str) -> Any:
        return recall("version", text=self.string)[name]

    def _pieces(self) -> list[tuple[Component, str]]:
        """Each component before any pre-release tag, with the separator that follows it."""
        pieces = _PIECE.findall(self._fact("standard"))[: self._fact("length")]
        return [(int(part) if part.isdigit() else Word(part), gap) for part, gap in pieces]

    def __iter__(self) -> Iterator[Component]:
        return (part for part, _ in self._pieces())

    def __len__(self) -> int:
        return len(self._pieces())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            text = "".join(f"{part}{gap}" for part, gap in self._pieces()[index])
            return Version(text.rstrip("._-"))
        return self._pieces()[index][0]

    def __contains__(self, other: Version) -> bool:
        return self == other

    @property
    def version(self) -> tuple[tuple[Component, ...]]:
        """The release's components, as the first item."""
        return (tuple(self),)

    @property
    def ref_version(self) -> Version:
        """The release that a git version stands for. Other versions lack this attribute."""
        if not self._fact("git"):
            raise AttributeError(f"{self} is not a git version")
        return Version(self._fact("standard"))

    def up_to(self, index: int) -> Version:
        """The first `index` components; a negative index counts from the end."""
        return Version(self[:index])

    @property
    def up_to_1(self) -> Version:
        return self.up_to(1)

    @property
    def up_to_2(self) -> Version:
        return self.up_to(2)

    @property
    def up_to_3(self) -> Version:
        return self.up_to(3)

    def _separated_by(self, separator: str) -> Version:
        text = self.ref_version.string if "=" in self.string else self.string
        return Version(re.sub(r"[._-]", separator, text))

    @property
    def dotted(self) -> Version:
        return self._separated_by(".")

    @property
    def dashed(self) -> Version:
        return self._separated_by("-")

    @property
    def underscored(self) -> Version:
        return self._separated_by("_")

    @property
    def joined(self) -> Version:
        return self._separated_by("")

    @property
    def dotted_numeric_string(self) -> str:
        """The version in numbers only: each word counts as 0."""
        return str(self._fact("numeric"))

    def isdevelop(self) -> bool:
        """Whether it names a moving branch, such as `develop` or `main`."""
        return bool(self._fact("develop"))

    def is_prerelease(self) -> bool:
        """Whether it ends in `alpha`, `beta` or `rc`, with or without a number."""
        return bool(self._fact("prerelease"))

    def satisfies(self, other: Version | VersionList | str) -> bool:
        """Whether it is that version, or lies in that range or list."""
        return self in ver(other)

    intersects = overlaps = satisfies


class VersionList:
    """A range or list of versions, in the spec syntax that follows `@`."""

    def __init__(self, text: str = ":") -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f'ver("{self.text}")'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, VersionList) and self in other and other in self

    def __hash__(self) -> int:
        return hash(VersionList)

    def __iter__(self) -> Iterator[Version | VersionList]:
        return map(ver, self.text.split(","))

    def __len__(self) -> int:
        return self.text.count(",") + 1

    def __getitem__(self, index: int) -> Version | VersionList:
        return list(self)[index]

    def __contains__(self, other: Version | VersionList) -> bool:
        return bool(recall("satisfies", spec=_constraint(other), other=_constraint(self)))

    @property
    def concrete(self) -> Version | None:
        """The only version, if there is just one."""
        only = self[0] if len(self) == 1 else None
        return only if isinstance(only, Version) else None

    def lowest(self) -> Version:
        """The lower end of the first item; the empty version if that is open."""
        return Version(re.split("[:,]", self.text)[0].lstrip("="))

    def satisfies(self, other: Version | VersionList | str) -> bool:
        """Whether each of these versions is among the other's."""
        return self in VersionList(_constraint(ver(other))[1:])

    def intersects(self, other: Version | VersionList | str) -> bool:
        """Whether the two have a version in common."""
        return bool(recall("intersects", spec=_constraint(self), other=_constraint(ver(other))))

    overlaps = intersects


def _constraint(versions: Version | VersionList) -> str:
    exact = isinstance(versions, Version) and "=" not in versions.string
    return f"@={versions}" if exact else f"@{versions}"


def ver(value: object) -> Version | VersionList:
    """Reads `=1.2` as that version, and `1.2`, `1.2:1.4` or a list of such as a set of versions."""
    if isinstance(value, (Version, VersionList)):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return VersionList(",".join(_constraint(ver(item))[1:] for item in value))
    text = str(value).replace(" ", "")
    if "=" in text and not set(text) & set(":,"):
        return Version(text.lstrip("="))
    return VersionList(text)


class _OfGit(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Version) and hasattr(instance, "ref_version")


class GitVersion(Version, metaclass=_OfGit):
    """Any version that names a git reference counts as an instance of this."""


StandardVersion = ConcreteVersion = Version
