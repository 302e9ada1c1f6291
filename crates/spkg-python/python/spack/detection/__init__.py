"""The defaults with which a recipe recognises its software among the files of a machine."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import spack.spec

DETECTABLE_TAG = "detectable"


class Detectable:
    """A recipe opts in with `executables` or `libraries`, and a `determine_version` method."""

    name: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        tags = list(getattr(cls, "tags", []))
        is_detectable = hasattr(cls, "executables") or hasattr(cls, "libraries")
        if not is_detectable:
            return
        # These are not plain methods, which would hide those of a mixin later among the bases.
        defaults: dict[str, Any] = {
            "determine_spec_details": classmethod(_specs_from_versions),
            "determine_variants": classmethod(lambda cls, files, version: ""),
        }
        additions = {name: method for name, method in defaults.items() if not hasattr(cls, name)}
        additions["tags"] = list(dict.fromkeys([*tags, DETECTABLE_TAG]))
        for name, value in additions.items():
            setattr(cls, name, value)

    @classmethod
    def platform_executables(cls) -> list[str]:
        return list(getattr(cls, "executables", []))


def by_path(packages: list[str], path_hints: Iterable[str] | None = None) -> dict[str, list[Any]]:
    """The installations of each package that has any, in `path_hints` or the usual places."""
    from spack.detection.search import Search  # Only detection needs it.

    hints = None if path_hints is None else list(path_hints)
    found = {name.rpartition(".")[2]: Search(name).run(hints) for name in packages}
    return {name: specs for name, specs in found.items() if specs}


def _specs_from_versions(cls: Any, prefix: str, files: list[str]) -> list[Any]:
    """What a recipe without its own `determine_spec_details` finds among the files of a prefix."""
    if hasattr(cls, "filter_detected_exes"):
        files = list(cls.filter_detected_exes(prefix, files))
    from spack.detection.versions import versions_of  # Only detection needs it.

    by_version: dict[str, list[str]] = {}
    for path, found in zip(files, versions_of(cls, files)):
        if found:
            by_version.setdefault(found, []).append(path)
    return [spec for found in by_version.items() for spec in _specs_of_version(cls, *found)]


def _specs_of_version(cls: Any, version: str, files: list[str]) -> list[Any]:
    answer = cls.determine_variants(files, version)
    specs = []
    for choice in answer if isinstance(answer, list) else [answer]:
        pair: Any = (choice, {}) if isinstance(choice, str) else choice
        variants, attributes = pair
        spec = spack.spec.Spec.from_detection(
            f"{cls.name}@{version} {variants}",
            external_path=attributes.pop("prefix", None),
            external_modules=attributes.pop("modules", None),
            extra_attributes=attributes,
        )
        specs.append(spec)
    return specs
