"""The job that finds installations of a package."""

from __future__ import annotations

from typing import Any

from spack.detection.search import Search


def find(package: str, hints: list[str] | None) -> dict[str, Any]:
    """The externals of `package` in or below the `hints`, or else in the usual places."""
    search = Search(package)
    externals = [_external(spec) for spec in search.run(hints)]
    return {"externals": externals, "failures": search.failures}


def _external(spec: Any) -> dict[str, Any]:
    return {
        "spec": str(spec),
        "prefix": spec.external_path,
        "modules": spec.external_modules or [],
        "extra_attributes": spec.extra_attributes,
    }
