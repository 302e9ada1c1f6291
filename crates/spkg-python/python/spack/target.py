"""Processor targets, and the machine that spkg concretizes for."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from spack.services import recall
from spack.version import Version
from spkg_runtime import context


class Target:
    """A microarchitecture. It compares with another, or with a name, by ancestry."""

    def __init__(self, name: object) -> None:
        self.name = str(name)

    def _fact(self, name: str) -> Any:
        return recall("target", name=self.name)[name]

    @property
    def vendor(self) -> str:
        return str(self._fact("vendor"))

    @property
    def features(self) -> set[str]:
        return set(self._fact("features"))

    @property
    def ancestors(self) -> list[Target]:
        """Every target whose code runs on this one, nearest first."""
        return [Target(name) for name in self._fact("ancestors")]

    @property
    def family(self) -> Target:
        return Target(self._fact("family"))

    @property
    def generic(self) -> Target:
        """The best vendor-neutral target whose code runs on this one."""
        return Target(self._fact("generic"))

    def optimization_flags(self, compiler: str, version: object) -> str:
        """The flags that tune for this target. Raises ValueError if the compiler is too old."""
        answer = recall("target_flags", name=self.name, compiler=compiler, version=str(version))
        if answer is None:
            raise ValueError(f"{compiler}@{version} cannot compile for {self.name}")
        return str(answer)

    def __contains__(self, feature: str) -> bool:
        return bool(recall("target_has", name=self.name, feature=feature))

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Target({self.name!r})"

    def __format__(self, layout: str) -> str:
        return format(self.name, layout)

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (str, Target)) and self.name == str(other)

    def __gt__(self, other: Target | str) -> bool:
        return str(other) in self._fact("ancestors")

    def __lt__(self, other: Target | str) -> bool:
        return Target(other) > self

    def __ge__(self, other: Target | str) -> bool:
        return self == other or self > other

    def __le__(self, other: Target | str) -> bool:
        return self == other or self < other


class Architecture:
    """The platform, operating system and target of a spec. An abstract spec may lack any."""

    def __init__(self, platform: str | None, os: str | None, target: str | None) -> None:
        self.platform = platform
        self.os = os
        self.target = Target(target) if target else None

    def __str__(self) -> str:
        return f"{self.platform}-{self.os}-{self.target}"

    def __contains__(self, text: str) -> bool:
        return text in str(self) or (self.target is not None and text in self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Architecture) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def satisfies(self, other: object) -> bool:
        """Whether it matches a triple such as `linux-debian12-x86_64:`."""
        return bool(recall("satisfies", spec=f"arch={self}", other=f"arch={other}"))


class Platform(NamedTuple):
    """A host: its platform's name, its operating system, and its target as `default`."""

    name: str
    default_os: str
    default: str

    def __str__(self) -> str:
        return self.name

    @property
    def targets(self) -> dict[str, Target]:
        return {name: Target(name) for name in recall("targets")}

    def default_target(self) -> Target:
        return Target(self.default)

    def target(self, name: str) -> Target:
        """How old recipes ask for a target: by its name, or by one of several words for the host's."""
        is_host = name in ("default_target", "frontend", "fe", "backend", "be")
        return Target(self.default if is_host else name)

    def default_operating_system(self) -> str:
        return self.default_os


def host_platform() -> Platform:
    """This machine, or the one that `SPKG_HOST` names."""
    return Platform(context.host["platform"], context.host["os"], context.host["target"])


def kernel_version() -> Version:
    """The running kernel's version, without the distribution's suffix."""
    import platform  # Few recipes ask, and every worker imports this module.

    return Version(re.split(r"[^\d.]", platform.release())[0].rstrip("."))


def microarchitecture_flags_from_target(target: Target, compiler: Any) -> str:
    """The flags with which a compiler tunes for a target; none if it does not know the target."""
    try:
        name = compiler.package.archspec_name()
        return target.optimization_flags(name, compiler.version.dotted_numeric_string)
    except ValueError:
        return ""


def microarchitecture_flags(spec: Any, language: str) -> str:
    """The flags with which a spec's compiler for `language` tunes for its target."""
    for compiler in spec.dependencies(virtuals=language):
        return microarchitecture_flags_from_target(spec.target, compiler)
    raise ValueError(f"{spec.name} has no {language} compiler")
