"""Specs as recipes see them. Parsing and matching happen in spkg."""

from __future__ import annotations

import copy
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from spack.error import SpecError, UnsatisfiableSpecError
from spack.services import recall
from spack.target import Architecture
from spack.util.lang import cached_property
from spack.version import Version, VersionList
from spkg_runtime import repositories
from spkg_runtime.old_syntax import in_current_syntax

FLAG_KINDS = ("cflags", "cxxflags", "fflags", "ldflags", "ldlibs", "cppflags")


class VariantValue:
    """The setting of one variant: `value` is a bool, a string, or a tuple if it is multi-valued."""

    def __init__(self, name: str, value: Any) -> None:
        self.name = name
        self.value = tuple(value) if isinstance(value, list) else value

    @property
    def values(self) -> tuple[Any, ...]:
        """The value as a tuple, whatever the variant's kind."""
        return self.value if isinstance(self.value, tuple) else (self.value,)

    def __contains__(self, value: object) -> bool:
        return value in self.values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, VariantValue) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.name, self.value))

    def __str__(self) -> str:
        if isinstance(self.value, bool):
            return "~+"[self.value] + self.name
        sign = ":=" if isinstance(self.value, tuple) else "="
        return self.name + sign + ",".join(map(str, self.values))


class VariantMap(dict[str, VariantValue]):
    """A spec's variants by name."""

    def __missing__(self, name: str) -> NoReturn:
        raise KeyError(f"the spec has no variant `{name}`")

    @property
    def dict(self) -> VariantMap:
        return self

    def __str__(self) -> str:
        texts = [str(value) for _, value in sorted(self.items())]
        switches = "".join(text for text in texts if text[0] in "~+")
        return " ".join([switches, *(text for text in texts if text[0] not in "~+")])


class FlagMap(dict[str, list[str]]):
    """A spec's compiler flags by kind."""

    @staticmethod
    def valid_compiler_flags() -> tuple[str, ...]:
        return FLAG_KINDS


class Spec:
    """A request or a condition. Making one costs nothing: it is parsed on first use."""

    concrete = False

    def __init__(
        self,
        spec_like: object = "",
        *,
        external_path: str | None = None,
        external_modules: Iterable[str] | None = None,
    ) -> None:
        #: How questions name this spec: as it was written, or `/hash` for a concrete one.
        self.text: str = spec_like.text if isinstance(spec_like, Spec) else str(spec_like or "")
        self.external_path = external_path
        self.external_modules = list(external_modules) if external_modules else None
        self.extra_attributes: dict[str, Any] = {}

    @staticmethod
    def from_detection(
        spec_str: str,
        *,
        external_path: str | None = None,
        external_modules: Iterable[str] | None = None,
        extra_attributes: Mapping[str, Any] | None = None,
    ) -> Spec:
        """Describes an installation that a recipe has found on the system."""
        spec = Spec(spec_str, external_path=external_path, external_modules=external_modules)
        spec.extra_attributes.update(extra_attributes or {})
        return spec

    @property
    def _facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = recall("spec", text=self.text)
        return facts

    @property
    def name(self) -> str:
        return str(self._facts["name"] or "")

    @property
    def namespace(self) -> str | None:
        return self._facts["namespace"] or None

    @property
    def fullname(self) -> str:
        return f"{self.namespace}.{self.name}" if self.namespace else self.name

    @property
    def versions(self) -> VersionList:
        return VersionList(self._facts["versions"])

    @property
    def version(self) -> Version:
        """The version, if the spec names just one."""
        versions = self._facts["versions"]
        if set(versions) & set(":,"):
            raise SpecError(f"`{self}` does not name a single version")
        return Version(versions.lstrip("="))

    @cached_property
    def variants(self) -> VariantMap:
        settings = self._facts["variants"].items()
        return VariantMap({name: VariantValue(name, value) for name, value in settings})

    @cached_property
    def compiler_flags(self) -> FlagMap:
        return FlagMap({kind: list(self._facts["flags"].get(kind, ())) for kind in FLAG_KINDS})

    @property
    def architecture(self) -> Architecture:
        return Architecture(self._facts["platform"], self._facts["os"], self._facts["target"])

    @property
    def platform(self) -> Any:
        return self.architecture.platform

    @property
    def os(self) -> Any:
        return self.architecture.os

    @property
    def target(self) -> Any:
        return self.architecture.target

    @property
    def external(self) -> bool:
        return bool(self.external_path or self.external_modules)

    @property
    def is_develop(self) -> bool:
        return "dev_path" in self.variants

    def satisfies(self, other: Spec | str, deps: bool = True, strict: bool = True) -> bool:
        """Whether all that matches this spec also matches `other`. Old recipes say `strict`."""
        if deps and self.concrete and isinstance(other, Spec) and other.concrete:
            return self.text == other.text
        text = as_text(other) if deps else Spec(other).format()
        return bool(recall("satisfies", spec=self.text, other=text))

    def intersects(self, other: Spec | str) -> bool:
        """Whether something can match both."""
        return bool(recall("intersects", spec=self.text, other=as_text(other)))

    def __contains__(self, other: Spec | str) -> bool:
        return bool(recall("contains", spec=self.text, other=as_text(other)))

    def constrain(self, other: Spec | str) -> bool:
        """Narrows this spec to what also matches `other`, and tells whether that changed it."""
        before = str(self)
        try:
            self.text = recall("constrain", spec=self.text, other=Spec(other).text)
        except SpecError as error:
            raise UnsatisfiableSpecError(error.message) from None
        for stale in ("variants", "compiler_flags"):
            vars(self).pop(stale, None)
        return str(self) != before

    def copy(self) -> Spec:
        return copy.copy(self)

    def format(self, format_string: str | None = None, color: object = None) -> str:
        """Fills in a template such as `{name}-{version}`; by default, the node without its edges."""
        return str(recall("format", spec=self.text, template=format_string))

    cformat = format

    def format_path(self, format_string: str) -> str:
        """Like `format`, with characters that are awkward in a file's name made underscores."""
        parts = (self.format(part) for part in format_string.split(os.sep))
        return os.sep.join(re.sub(r"[^\w+.-]", "_", part, flags=re.ASCII) for part in parts)

    def __str__(self) -> str:
        return str(self._facts["text"])

    def __repr__(self) -> str:
        return f"Spec({self.text!r})"

    def __hash__(self) -> int:
        return hash(str(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and (self.text == other.text or str(self) == str(other))

    def __lt__(self, other: Spec) -> bool:
        return self._sort_key() < other._sort_key()

    def _sort_key(self) -> tuple[str, Version, str]:
        return self.name, self.versions.lowest(), self.text


def as_text(spec: Spec | str) -> str:
    """A condition as a question spells it. In a string, `%` means what it did in its recipe's day."""
    if isinstance(spec, Spec):
        return spec.text
    frame: Any = sys._getframe(1) if "%" in spec else None
    while frame is not None and frame.f_code.co_filename not in repositories.loaded_files:
        frame = frame.f_back
    return in_current_syntax(spec, frame.f_code.co_filename) if frame else spec
